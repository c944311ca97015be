/* What the parts of one call of stream.h share. */
#ifndef HX_IO_STREAM_FLOW_H
#define HX_IO_STREAM_FLOW_H

#include "semantic/client/checks.h"

#include <heliox/stream.h>

typedef struct hx_flow {
    const char *call;
    hx_stream_options options; /* with `csv` and `device` filled in */
    const hx_port *inputs, *outputs;
    size_t input_count, output_count;
    size_t lanes; /* the samples in a chunk */
} hx_flow;

/* The first leaves the ports to the caller. */
HX_CHECKED hx_status hx_flow_begin(hx_flow *flow, const char *call,
                                   const hx_stream_options *options);
HX_CHECKED hx_status hx_flow_of_client(hx_flow *flow, const char *call, const hx_client *client,
                                       const hx_stream_options *options);

/* A failure lists the names that there are. */
const hx_port *hx_flow_port(const hx_flow *flow, const char *name, bool is_output);

HX_CHECKED hx_status hx_flow_report(const hx_flow *flow, const char *step, size_t done,
                                    size_t total);

/* Puts the call and a place before the current error, in place of the call that raised it. */
hx_status hx_flow_blame(const hx_flow *flow, const char *format, ...) HX_PRINTF(2, 3);

/* `key` is NULL if the caller has none. */
HX_CHECKED hx_chunk *hx_chunk_of_numbers(const hx_client *client, const hx_port *input,
                                         const hx_tensor *numbers, const hx_client_key *key,
                                         const hx_flow *flow);

#endif
