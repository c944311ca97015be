/* Reading a pass's options. Each leaves `out` as it is where the option was not given. */
#ifndef HX_COMPILE_OPTIONS_H
#define HX_COMPILE_OPTIONS_H

#include "compile/pass.h"

HX_CHECKED hx_status hx_flag_option(const hx_pass_context *context, const char *key, bool *out);

/* A whole number from 1 to 65535. */
HX_CHECKED hx_status hx_count_option(const hx_pass_context *context, const char *key,
                                     unsigned *out);

#endif
