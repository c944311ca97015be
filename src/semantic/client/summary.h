/* All that hx_explain says, as JSON. */
#ifndef HX_SEMANTIC_CLIENT_SUMMARY_H
#define HX_SEMANTIC_CLIENT_SUMMARY_H

#include "base/json.h"
#include "semantic/contract.h"

/* `terms` is NULL for a client alone. Bytes are those of words in memory. NULL when memory ran out,
 * without an error. */
HX_CHECKED json_t *hx_summarize(const hx_client *client, const hx_terms *terms);

#endif
