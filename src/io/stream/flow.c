#include "io/stream/flow.h"

#include "base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

hx_status hx_flow_begin(hx_flow *flow, const char *call, const hx_stream_options *options)
{
    static const hx_csv_options usual = {.size = sizeof usual};
    *flow = (hx_flow){.call = call};
    hx_stream_options *read = &flow->options;
    HX_TRY(hx_read_options(call, options, read, sizeof *read));
    if (!read->ids_path != !read->ids_column)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: give both ids_path and ids_column, or neither",
                       call);
    read->csv = read->csv ? read->csv : &usual;
    read->device = read->device ? read->device : hx_host();
    return HX_OK;
}

hx_status hx_flow_of_client(hx_flow *flow, const char *call, const hx_client *client,
                            const hx_stream_options *options)
{
    if (!hx_check(call, client, &hx_client_class))
        return hx_failure();
    HX_TRY(hx_flow_begin(flow, call, options));
    const hx_contract *contract = &client->contract;
    flow->inputs = contract->inputs;
    flow->input_count = contract->input_count;
    flow->outputs = contract->outputs;
    flow->output_count = contract->output_count;
    flow->lanes = contract->lanes;
    return HX_OK;
}

const hx_port *hx_flow_port(const hx_flow *flow, const char *name, bool is_output)
{
    return is_output ? hx_find_among(flow->call, flow->outputs, flow->output_count, name, true)
                     : hx_find_among(flow->call, flow->inputs, flow->input_count, name, false);
}

hx_status hx_flow_report(const hx_flow *flow, const char *step, size_t done, size_t total)
{
    return hx_report_progress(flow->call, &flow->options.progress, step, done, total);
}

hx_status hx_flow_blame(const hx_flow *flow, const char *format, ...)
{
    char place[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    hx_status code = hx_failure();
    const char *cause = strstr(hx_error_message(), ": ");
    return hx_fail(code, "%s: %s: %s", flow->call, place, cause ? cause + 2 : hx_error_message());
}

hx_chunk *hx_chunk_of_numbers(const hx_client *client, const hx_port *input,
                              const hx_tensor *numbers, const hx_client_key *key,
                              const hx_flow *flow)
{
    /* Samples are counted by the caller; a table may be one long step by itself. */
    const hx_encrypt_options *options =
        HX_ENCRYPT_OPTIONS(.progress =
                               input->per_sample ? (hx_progress){0} : flow->options.progress);
    return input->is_public ? hx_client_encode(client, input->name, numbers, options)
                            : hx_client_encrypt(client, input->name, numbers, key, options);
}
