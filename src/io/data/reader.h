/* What the readers of both formats share. */
#ifndef HX_IO_DATA_READER_H
#define HX_IO_DATA_READER_H

#include "base/object.h"
#include "io/data/input.h"

#include <heliox/data.h>

#define HX_MAX_COLUMNS ((size_t)1 << 26)

typedef struct hx_format_reader {
    /* Settles the reader's `columns`, and makes its `state`. */
    hx_status (*open)(hx_data_reader *reader, const hx_columns *wanted,
                      const hx_csv_options *options);
    hx_status (*read_row)(hx_data_reader *reader, double *row, bool *found);
    void (*close)(void *state);
} hx_format_reader;

extern const hx_format_reader hx_csv_reader, hx_npy_reader;

struct hx_data_reader {
    hx_object object;
    hx_input input;
    const hx_format_reader *format;
    void *state;
    size_t columns;
    double *low, *high; /* may be NULL */
    bool reads_ids, failed;
};

HX_CHECKED hx_data_reader *hx_data_open_for(const char *call, const char *path,
                                            const hx_columns *columns,
                                            const hx_csv_options *options);

HX_CHECKED hx_data_reader *hx_data_open_ids_for(const char *call, const char *path,
                                                const char *column, const hx_csv_options *options);

/* For the rows to come: each column's range. */
HX_CHECKED hx_status hx_data_set_ranges(hx_data_reader *reader, const double *low,
                                        const double *high, size_t count);

HX_CHECKED hx_status hx_csv_read_id(hx_data_reader *reader, const char **id);
const char *hx_csv_column_name(const hx_data_reader *reader, size_t column); /* "" for none */

typedef struct hx_objection {
    char chars[192];
} hx_objection;

/* Whether a column may hold the number; if not, why. */
bool hx_column_takes(const hx_data_reader *reader, size_t column, double value, hx_objection *why);

#endif
