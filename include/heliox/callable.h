/* A circuit that is captured, compiled and linked on its first call with arguments of each kind:
 *
 *     HX_AUTO hx_callable *f = hx_callable_create(engine, circuit, NULL, HX_CALLABLE_OPTIONS());
 *     HX_AUTO hx_values *results = hx_callable_run(f, arguments, 2, keys);
 *
 * A specialization serves one device, and one list of arguments' states and batch shapes and of
 * keys' layouts. It serves any key set, and any numbers in a tensor or scalar. */
#ifndef HELIOX_CALLABLE_H
#define HELIOX_CALLABLE_H

#include <heliox/compile.h>
#include <heliox/control.h>

HX_BEGIN_DECLARATIONS

/* Threads may share it. They capture one at a time. */
typedef struct hx_callable hx_callable;

typedef struct hx_callable_options {
    size_t size;
    const char *passes; /* a pipeline's text; hx_default_passes by default */
    size_t capacity;    /* specializations kept, 16 by default; the least recently used goes */
} hx_callable_options;
#define HX_CALLABLE_OPTIONS(...) HX_OPTIONS(hx_callable_options, __VA_ARGS__)

/* The context must outlive the callable, and what the circuit reads from it must not change. */
HX_API HX_CHECKED hx_callable *hx_callable_create(hx_engine *engine, hx_circuit *circuit,
                                                  void *context,
                                                  const hx_callable_options *options);

/* The circuit's results, as hx_run gives them. Given a symbol, it just calls the circuit, which is
 * then recorded in that Program. */
HX_API HX_CHECKED hx_values *hx_callable_run(hx_callable *callable,
                                             const hx_value *const *arguments, size_t count,
                                             const hx_keys *keys);

/* Does all that a run on these concrete examples would, kernels included, short of running. Returns
 * the plan. */
HX_API HX_CHECKED hx_plan *hx_callable_prepare(hx_callable *callable,
                                               const hx_value *const *examples, size_t count,
                                               const hx_keys *keys);

/* So far: the runs and preparations that found a specialization, and those that made one. */
HX_API size_t hx_callable_hits(const hx_callable *callable);
HX_API size_t hx_callable_specializations(const hx_callable *callable);

HX_END_DECLARATIONS
#endif
