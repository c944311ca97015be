/* The parser, for those who have no engine. */
#ifndef HX_COMPILE_PARSE_H
#define HX_COMPILE_PARSE_H

#include "ops/catalogue.h"

/* As hx_program_parse. */
HX_CHECKED hx_program *hx_parse(const char *call, const hx_params *params,
                                const hx_extensions *extensions, const char *text);

#endif
