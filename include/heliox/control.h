/* Loops, conditions and functions, from ordinary C callbacks. On concrete values each callback runs
 * as often as the control flow says. If a count, condition or argument is symbolic, it is called on
 * symbols instead, perhaps more than once, and becomes a region of the Program. So it must not
 * depend on how often it is called.
 *
 * A callback may use keys, constants and symbols from outside. Its own symbols end with it. */
#ifndef HELIOX_CONTROL_H
#define HELIOX_CONTROL_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* Borrows its arguments, and returns its results as a new object, such as that of hx_values_of; or
 * NULL, after a call that failed. */
typedef hx_values *hx_circuit(hx_engine *engine, const hx_keys *keys,
                              const hx_value *const *arguments, size_t count, void *context);

/* `trips` is a host scalar, 0 or more. The body takes the index, a host scalar that counts from 0,
 * and then the carried values, and gives their next ones. In a Program, the facts that it changes,
 * such as depth, become unknown. */
HX_API HX_CHECKED hx_values *hx_for(hx_engine *engine, const hx_value *trips,
                                    const hx_value *const *carried, size_t count,
                                    const hx_keys *keys, hx_circuit *body, void *context);

/* Takes `then` if the host scalar `condition` is not 0. A concrete condition is decided at once,
 * and only that branch is recorded. Otherwise both must give values of the same kinds, and the
 * facts on which they differ become unknown. */
HX_API HX_CHECKED hx_values *hx_if(hx_engine *engine, const hx_value *condition,
                                   const hx_value *const *arguments, size_t count,
                                   const hx_keys *keys, hx_circuit *then, hx_circuit *otherwise,
                                   void *context);

/* Calls of one name that record the same operations on the same types share one body, which is
 * transformed and linked once. A name is of letters, digits and "_.-". */
HX_API HX_CHECKED hx_values *hx_call_function(hx_engine *engine, const char *name,
                                              const hx_value *const *arguments, size_t count,
                                              const hx_keys *keys, hx_circuit *function,
                                              void *context);

HX_END_DECLARATIONS
#endif
