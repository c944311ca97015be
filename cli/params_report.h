/* What `heliox params` prints, as text or as JSON. Each complains if it fails. */
#ifndef CLI_PARAMS_REPORT_H
#define CLI_PARAMS_REPORT_H

#include <heliox/heliox.h>

bool list_presets(bool json);

/* The name is NULL for a set that is no preset. `bootstrapping` adds the default bootstrap. */
bool explain_params(const char *name, const hx_params *params, bool bootstrapping, bool json);

#endif
