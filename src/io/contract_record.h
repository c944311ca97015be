/* A contract in a file: its plain fields, and the digest that they must have. */
#ifndef HX_IO_CONTRACT_RECORD_H
#define HX_IO_CONTRACT_RECORD_H

#include "base/container.h"
#include "semantic/contract.h"

#define HX_CONTRACT_RECORD "contract"

json_t *hx_contract_record(const hx_client *client);

/* Checks every field, and then the digest. */
HX_CHECKED hx_client *hx_read_contract_record(const hx_container *file, const hx_params *params);

/* For hx_describe_file: the ports, without their layouts. */
json_t *hx_describe_contract(const hx_client *client);

#endif
