/* What the builder's calls share. */
#ifndef HX_SEMANTIC_FRONT_BUILD_H
#define HX_SEMANTIC_FRONT_BUILD_H

#include "ops/semantic.h"

#include <heliox/semantic.h>

/* As hx_check, for a Program that must have no parameters, and for a symbol of one. */
bool hx_check_semantic(const char *call, const hx_program *program);
bool hx_check_symbol(const char *call, const hx_value *value);

/* Checks one or more symbols, and gives the Program or the loop's body that takes an operation on
 * them. */
hx_program *hx_home_of(const char *call, const hx_value *const *operands, size_t count);

/* Checks the handles, and adds an operation on one or more symbols to their Program. */
HX_CHECKED hx_value *hx_build(hx_semantic_code code, const hx_value *const *operands, size_t count,
                              const hx_attribute *attributes);

/* A caller's names, each with its NUL, one after another. Free with hx_free. */
HX_CHECKED char *hx_join_names(const char *call, const char *const *names, size_t count,
                               size_t *bytes);

/* A caller's shape. */
bool hx_read_shape(const char *call, const size_t *shape, size_t rank, hx_batch *out);

/* The real numbers of a caller's tensor, from any device. Free with hx_free. */
HX_CHECKED double *hx_read_reals(const char *call, const hx_tensor *tensor);

#endif
