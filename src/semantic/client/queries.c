/* What a caller may ask of a client and its ports. */
#include "base/text.h"
#include "semantic/client/checks.h"

#include <string.h>

const hx_params *hx_client_params(const hx_client *client)
{
    return hx_check("client_params", client, &hx_client_class) ? client->contract.params : NULL;
}

const char *hx_client_digest(const hx_client *client)
{
    return hx_check("client_digest", client, &hx_client_class) ? client->digest_text : NULL;
}

size_t hx_client_chunk_samples(const hx_client *client)
{
    return hx_check("client_chunk_samples", client, &hx_client_class) ? client->contract.lanes : 0;
}

bool hx_client_is_calibrated(const hx_client *client)
{
    return hx_check("client_is_calibrated", client, &hx_client_class) &&
           client->contract.is_calibrated;
}

size_t hx_client_input_count(const hx_client *client)
{
    return hx_check("client_input_count", client, &hx_client_class) ? client->contract.input_count
                                                                    : 0;
}

size_t hx_client_output_count(const hx_client *client)
{
    return hx_check("client_output_count", client, &hx_client_class) ? client->contract.output_count
                                                                     : 0;
}

const hx_port *hx_client_input(const hx_client *client, size_t index)
{
    if (!hx_check("client_input", client, &hx_client_class) ||
        !hx_check_index("client_input", "input", index, client->contract.input_count))
        return NULL;
    return &client->contract.inputs[index];
}

const hx_port *hx_client_output(const hx_client *client, size_t index)
{
    if (!hx_check("client_output", client, &hx_client_class) ||
        !hx_check_index("client_output", "output", index, client->contract.output_count))
        return NULL;
    return &client->contract.outputs[index];
}

const hx_port *hx_find_among(const char *call, const hx_port *ports, size_t count, const char *name,
                             bool is_output)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(ports[i].name, name) == 0)
            return &ports[i];
    HX_AUTO hx_text *names = hx_text_create();
    for (size_t i = 0; i < count; i++)
        hx_print(names, "%s\"%s\"", i > 0 ? ", " : "", ports[i].name);
    return hx_fail_null(HX_ERROR_ARGUMENT, "%s: the contract has no %s \"%s\"; it has %s", call,
                        is_output ? "output" : "input", name, hx_text_so_far(names));
}

const hx_port *hx_find_port(const char *call, const hx_client *client, const char *name,
                            bool is_output)
{
    if (!hx_check(call, client, &hx_client_class) || !hx_check_pointer(call, "the name", name))
        return NULL;
    const hx_contract *contract = &client->contract;
    const hx_port *ports = is_output ? contract->outputs : contract->inputs;
    size_t count = is_output ? contract->output_count : contract->input_count;
    return hx_find_among(call, ports, count, name, is_output);
}

const hx_port *hx_client_find_input(const hx_client *client, const char *name)
{
    return hx_find_port("client_find_input", client, name, false);
}

const hx_port *hx_client_find_output(const hx_client *client, const char *name)
{
    return hx_find_port("client_find_output", client, name, true);
}

const char *hx_port_name(const hx_port *port)
{
    return hx_check("port_name", port, &hx_port_class) ? port->name : NULL;
}

bool hx_port_is_public(const hx_port *port)
{
    return hx_check("port_is_public", port, &hx_port_class) && port->is_public;
}

bool hx_port_per_sample(const hx_port *port)
{
    return hx_check("port_per_sample", port, &hx_port_class) && port->per_sample;
}

bool hx_port_has_rows(const hx_port *port)
{
    return hx_check("port_has_rows", port, &hx_port_class) && port->has_rows;
}

size_t hx_port_rank(const hx_port *port)
{
    return hx_check("port_rank", port, &hx_port_class) ? port->shape.rank : 0;
}

size_t hx_port_extent(const hx_port *port, size_t axis)
{
    if (!hx_check("port_extent", port, &hx_port_class) ||
        !hx_check_index("port_extent", "axis", axis, port->shape.rank))
        return 0;
    return port->shape.shape[axis];
}

size_t hx_port_columns(const hx_port *port)
{
    return hx_check("port_columns", port, &hx_port_class) ? hx_column_count(port) : 0;
}

static bool has_column(const char *call, const hx_port *port, size_t column)
{
    return hx_check(call, port, &hx_port_class) &&
           hx_check_index(call, "column", column, hx_column_count(port));
}

const char *hx_port_column_name(const hx_port *port, size_t column)
{
    return has_column("port_column_name", port, column) && port->column_names
               ? port->column_names[column]
               : NULL;
}

double hx_port_low(const hx_port *port, size_t column)
{
    return has_column("port_low", port, column) ? port->lows[column % port->range_count] : 0;
}

double hx_port_high(const hx_port *port, size_t column)
{
    return has_column("port_high", port, column) ? port->highs[column % port->range_count] : 0;
}

hx_finish hx_port_finish(const hx_port *port)
{
    return hx_check("port_finish", port, &hx_port_class) ? port->finishing.function
                                                         : HX_FINISH_NONE;
}

size_t hx_port_label_count(const hx_port *port)
{
    return hx_check("port_label_count", port, &hx_port_class) ? port->finishing.label_count : 0;
}

const char *hx_port_label(const hx_port *port, size_t index)
{
    if (!hx_check("port_label", port, &hx_port_class) ||
        !hx_check_index("port_label", "label", index, port->finishing.label_count))
        return NULL;
    return port->finishing.labels[index];
}

bool hx_port_has_text_labels(const hx_port *port)
{
    return hx_check("port_has_text_labels", port, &hx_port_class) && port->finishing.has_text;
}
