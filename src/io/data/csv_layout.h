/* Where a CSV file's table starts, what parts its cells, and which of them are wanted. */
#ifndef HX_IO_DATA_CSV_LAYOUT_H
#define HX_IO_DATA_CSV_LAYOUT_H

#include "io/data/csv_row.h"

#include <heliox/data.h>

/* All zero is empty. */
typedef struct hx_csv_layout {
    char delimiter;
    hx_csv_row header; /* with no cells if there is none */
    size_t first_row;  /* the number of the next */
    size_t blank_row;  /* a blank line that is all that stands above the data; else 0 */
    size_t width;      /* a row has this many cells; then empty ones, up to `most_cells` in all */
    size_t most_cells;
    bool by_name;
    bool after_return;        /* the header ends with CR alone */
    HX_ARRAY(size_t) columns; /* the cell for each wanted column */
} hx_csv_layout;

void hx_csv_layout_free(hx_csv_layout *layout);

/* Leaves the input at the first row of data, with the rows that it has looked at still held. */
HX_CHECKED hx_status hx_csv_find_layout(hx_input *in, const hx_columns *wanted,
                                        const hx_csv_options *options, hx_csv_layout *layout);

#endif
