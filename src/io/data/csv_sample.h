/* A file's first rows that are not blank, split by one delimiter: all that its layout is told by.
 */
#ifndef HX_IO_DATA_CSV_SAMPLE_H
#define HX_IO_DATA_CSV_SAMPLE_H

#include "io/data/csv_row.h"

typedef struct hx_sample_row {
    hx_csv_row row;
    size_t offset;
    size_t data_cells;  /* that look like data */
    bool follows_blank; /* a blank row comes before it */
} hx_sample_row;

/* All zero is empty. */
typedef struct hx_csv_sample {
    char delimiter;
    HX_ARRAY(hx_sample_row) rows;
    size_t number_bytes; /* that lie in numbers, with a delimiter for each */
    size_t numbers;
    size_t cells, filled; /* as most rows with data have them */
} hx_csv_sample;

void hx_csv_sample_free(hx_csv_sample *sample);

/* Reads ahead far enough for a sample. */
HX_CHECKED hx_status hx_csv_look_ahead(hx_input *in);

/* Of what the input holds, whose first row has this number. */
HX_CHECKED hx_status hx_csv_take_sample(const hx_input *in, char delimiter, size_t number,
                                        hx_csv_sample *sample);

/* A cell as a column's name. NumPy puts "# " before a header. */
const char *hx_csv_name(const hx_csv_row *header, size_t index);

/* The column of that name; else the one whose name differs only in case, blanks, - and _.
 * Counts how many there are. */
size_t hx_csv_find(const hx_csv_row *header, const char *name, size_t *column);

#endif
