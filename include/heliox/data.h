/* Tables of plain numbers, as CSV or NumPy's .npy, streamed a few rows at a time.
 * docs/data.md says what is read, and what is refused. Nothing depends on the locale.
 *
 * Readers and writers are for one thread at a time. A bad file fails with HX_ERROR_FORMAT, naming
 * the row and column. Messages spell an option as the command does: --decimal for `decimal`. */
#ifndef HELIOX_DATA_H
#define HELIOX_DATA_H

#include <heliox/io.h>

HX_BEGIN_DECLARATIONS

/* ---- Reading ---- */

typedef enum hx_csv_header {
    HX_HEADER_FOUND = 0,
    HX_HEADER = 1,
    HX_NO_HEADER = 2
} hx_csv_header;

/* How a CSV file is written. What is left zero is worked out from its first rows. */
typedef struct hx_csv_options {
    size_t size;
    char delimiter; /* a space stands for any run of blanks */
    char decimal;   /* '.' or ',' */
    hx_csv_header header;
    size_t skip;                /* rows at the top that are no part of the table */
    const char *const *ignored; /* columns that do not count, where the others are taken in order */
    size_t ignored_count;
    bool skip_blank; /* in a table of one column, a blank line is no empty cell */
} hx_csv_options;
#define HX_CSV_OPTIONS(...) HX_OPTIONS(hx_csv_options, __VA_ARGS__)

/* What a row must hold. */
typedef struct hx_columns {
    size_t size;
    size_t count; /* 0 takes all that the file has */
    const char *const
        *names;         /* to find in a CSV file's header; without them, columns go in order */
    bool or_in_order;   /* a file without a header will do too */
    const char *advice; /* ends the message if a name is missing; may be NULL */
    const double *low, *high; /* each column's range; without them, any finite number */
    const size_t *shape;      /* of a row, whose product is the count: an array's axes must agree */
    size_t rank;
} hx_columns;
#define HX_COLUMNS(...) HX_OPTIONS(hx_columns, __VA_ARGS__)

typedef struct hx_data_reader hx_data_reader;

/* The file's first bytes tell its format. It may be a pipe, and "-" is standard input. */
HX_API HX_CHECKED hx_data_reader *hx_data_open(const char *path, const hx_columns *columns,
                                               const hx_csv_options *options);
HX_API size_t hx_data_columns(const hx_data_reader *reader);

/* Borrowed, from the header; NULL, without an error, if that has no name for it. */
HX_API const char *hx_data_column_name(const hx_data_reader *reader, size_t column);

/* Fills up to `room` rows, and counts them: fewer only at the end. After a failure it only fails.
 */
HX_API HX_CHECKED hx_status hx_data_read(hx_data_reader *reader, double *values, size_t room,
                                         size_t *rows);

/* One column of a CSV file, as UTF-8 text. An id lasts until the next; it is NULL at the end. */
HX_API HX_CHECKED hx_data_reader *hx_data_open_ids(const char *path, const char *column,
                                                   const hx_csv_options *options);
HX_API HX_CHECKED hx_status hx_data_read_id(hx_data_reader *reader, const char **id);

/* ---- Writing ---- */

typedef enum hx_data_format {
    HX_FORMAT_OF_PATH = 0, /* .npy if the draft's path ends so, and otherwise CSV */
    HX_CSV = 1,
    HX_NPY = 2
} hx_data_format;

typedef struct hx_write_options {
    size_t size;
    hx_data_format format;

    const char *const *names;    /* CSV: a header, with a name for each column */
    const char *id_name;         /* CSV: a first column of text, which needs the names too */
    unsigned significant_digits; /* CSV: by default, enough to lose nothing */

    const size_t *shape; /* .npy: of a row; by default one axis, or none for one column */
    size_t rank;
    bool one_row; /* .npy: the array is that row, with no axis before it */
} hx_write_options;
#define HX_WRITE_OPTIONS(...) HX_OPTIONS(hx_write_options, __VA_ARGS__)

typedef struct hx_data_writer hx_data_writer;

/* Writes to an empty draft, which can be committed once the writer has finished. */
HX_API HX_CHECKED hx_data_writer *hx_data_create(hx_file_draft *draft, size_t columns,
                                                 const hx_write_options *options);

/* The numbers must be finite. The second is for a writer with an id_name. */
HX_API HX_CHECKED hx_status hx_data_write(hx_data_writer *writer, const double *values,
                                          size_t rows);
HX_API HX_CHECKED hx_status hx_data_write_with_id(hx_data_writer *writer, const char *id,
                                                  const double *row);
HX_API HX_CHECKED hx_status hx_data_finish(hx_data_writer *writer);

HX_END_DECLARATIONS
#endif
