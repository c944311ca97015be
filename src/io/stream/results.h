/* From the numbers of each output, a chunk of samples at a time, to CSV and .npy files. */
#ifndef HX_IO_STREAM_RESULTS_H
#define HX_IO_STREAM_RESULTS_H

#include "io/stream/flow.h"

/* What a file's rows are. The later, the higher its claim when outputs share a file. */
typedef enum hx_row_meaning {
    HX_ONE_ROW,
    HX_MATRIX_ROWS,
    HX_TABLE_ROWS,
    HX_SAMPLE_ROWS
} hx_row_meaning;

typedef struct hx_result_sink {
    hx_file_draft *draft;
    HX_ARRAY(size_t) outputs;
    hx_row_meaning meaning;
    hx_data_reader *ids;    /* may be NULL */
    hx_data_writer *writer; /* made in the first round, when a table's rows are known */
    double *row;
    size_t rows; /* so far */
} hx_result_sink;

/* Start from all zero, and end with hx_results_clear. */
typedef struct hx_results {
    const hx_flow *flow;
    hx_result_sink *sinks;
    size_t sink_count;
    const hx_tensor **numbers; /* the latest of each output, row-major on the CPU */
} hx_results;

void hx_results_clear(hx_results *results);

HX_CHECKED hx_status hx_results_open(hx_results *results, const hx_flow *flow,
                                     const hx_result_file *files, size_t count);

/* Borrows the numbers, which NULL fails. A round puts each output that is per sample, and the first
 * puts the others too; then it is written. */
HX_CHECKED hx_status hx_results_put(hx_results *results, const hx_port *output,
                                    const hx_tensor *numbers);
HX_CHECKED hx_status hx_results_write(hx_results *results);
HX_CHECKED hx_status hx_results_finish(hx_results *results);

#endif
