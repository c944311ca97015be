/* Checks that contracts, keys and chunks share. */
#ifndef HX_SEMANTIC_CLIENT_CHECKS_H
#define HX_SEMANTIC_CLIENT_CHECKS_H

#include "semantic/contract.h"

/* Fails with HX_ERROR_FORMAT unless every later use of the contract is in bounds. */
HX_CHECKED hx_status hx_check_contract(const hx_contract *contract);

/* A caller's key is of this contract, and of this kind. */
HX_CHECKED hx_status hx_check_client_key(const char *call, const hx_client *client,
                                         const hx_client_key *key, hx_client_key_kind kind);

/* The port of a caller's chunk, if the chunk is all that the contract says of it; else NULL. */
const hx_port *hx_port_of_chunk(const char *call, const hx_client *client, const hx_chunk *chunk,
                                bool is_output);

const hx_port *hx_find_among(const char *call, const hx_port *ports, size_t count, const char *name,
                             bool is_output);
const hx_port *hx_find_port(const char *call, const hx_client *client, const char *name,
                            bool is_output);

static inline size_t hx_column_count(const hx_port *port)
{
    return hx_batch_size(&port->shape) / (port->has_rows ? port->shape.shape[0] : 1);
}

/* A caller's numbers for an input: how many samples, or rows of a table, they have; else 1. It is
 * 0, with an error, if they are not shaped as hx_client_encrypt says. */
size_t hx_count_records(const char *call, const hx_port *port, const hx_tensor *numbers);

#endif
