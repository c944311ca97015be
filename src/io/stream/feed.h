/* From data files to the numbers of each input, a chunk of samples at a time. */
#ifndef HX_IO_STREAM_FEED_H
#define HX_IO_STREAM_FEED_H

#include "io/stream/flow.h"

/* One reader, for the inputs that take their columns from its rows. */
typedef struct hx_feed_source {
    const char *path;
    const char *column; /* in place of the name that its only input has */

    HX_ARRAY(size_t) inputs;
    size_t columns; /* of them all */
    hx_data_reader *reader;
    double *rows;
} hx_feed_source;

/* Start from all zero, and end with hx_feed_clear. */
typedef struct hx_feed {
    const hx_flow *flow;
    HX_ARRAY(hx_feed_source) sources;
    bool *given;         /* for each input */
    hx_tensor **numbers; /* for each input: of this round if it is per sample; NULL if not given */
    size_t rounds;       /* so far, this one included */
    size_t first, samples; /* of this round; there are no samples if no input is per sample */
} hx_feed;

void hx_feed_clear(hx_feed *feed);

/* Settles which file serves which input. With `all`, each input needs one. */
HX_CHECKED hx_status hx_feed_assign(hx_feed *feed, const hx_flow *flow, const hx_data_file *files,
                                    size_t count, bool all);

/* Opens the files, and reads the inputs that are not per sample. */
HX_CHECKED hx_status hx_feed_open(hx_feed *feed);

/* There is always a first round. */
HX_CHECKED hx_status hx_feed_next(hx_feed *feed, bool *found);

#endif
