/* Choosing a file's delimiter, and telling its title and header from its data. */
#ifndef HX_IO_DATA_CSV_HEADER_H
#define HX_IO_DATA_CSV_HEADER_H

#include "io/data/csv_sample.h"

#include <heliox/data.h>

typedef struct hx_csv_table {
    hx_csv_sample sample;
    size_t top; /* the row of the sample where the title ends */
    bool has_header;
} hx_csv_table;

/* The input's first row has this number. The caller frees the sample, even after a failure. */
HX_CHECKED hx_status hx_csv_find_table(const hx_input *in, size_t number, const hx_columns *wanted,
                                       const hx_csv_options *options, hx_csv_table *table);

#endif
