/* Capture, transform, link and run:
 *
 *     HX_AUTO hx_program *program = hx_program_create(params);
 *     HX_AUTO hx_value *x = hx_program_input(program, example);
 *     HX_AUTO hx_value *y = my_circuit(engine, keys, x);
 *     HX_AUTO hx_plan *plan = hx_compile(engine, hx_program_output(program, y));
 *     HX_AUTO hx_runner *runner = hx_runner_create(plan, device);
 *     HX_AUTO hx_values *results = hx_run(runner, &input, 1, keys);
 *
 * No pass changes a word: a plan gives exactly what the same calls give eagerly. */
#ifndef HELIOX_COMPILE_H
#define HELIOX_COMPILE_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* A list of operations in SSA form. One thread at a time may record into it. A concrete operand of
 * a recorded operation becomes a material of the Program; an evaluation key leaves only its
 * description, and is supplied to each run. */
typedef struct hx_program hx_program;

HX_API HX_CHECKED hx_program *hx_program_create(const hx_params *params);

/* Adds an input with the state of `example`, but of any key set, and returns its symbol. */
HX_API HX_CHECKED hx_value *hx_program_input(hx_program *program, const hx_value *example);

/* Adds a symbol to the outputs. In place: returns `program` itself, or NULL. */
HX_API HX_CHECKED hx_program *hx_program_output(hx_program *program, const hx_value *value);

/* In MLIR's generic form, which docs/ir.md describes. Materials are named, without their words. */
HX_API HX_CHECKED hx_text *hx_program_print(const hx_program *program);

/* Reads that form, with the engine's parameters and operations. The materials are unbound. An error
 * gives its line and column. */
HX_API HX_CHECKED hx_program *hx_program_parse(const hx_engine *engine, const char *text);

/* The preset that a text names; HX_ERROR_STATE if it names none. */
HX_API HX_CHECKED hx_params *hx_program_parse_params(const char *text);

/* Checks that each value is defined once and before its uses, and applies every state rule again,
 * in all regions. */
HX_API HX_CHECKED hx_status hx_program_verify(const hx_program *program);

/* A copy that can be recorded into, and bound, apart from the original. */
HX_API HX_CHECKED hx_program *hx_program_clone(const hx_program *program);

/* A new Program, after a pipeline given as text; passes.h has the form, and the reports. */
HX_API HX_CHECKED hx_program *hx_program_transform(hx_engine *engine, const hx_program *program,
                                                   const char *passes);
HX_API const char *hx_default_passes(void);

/* A Program with an implementation prepared for each operation. Immutable and device-neutral. */
typedef struct hx_plan hx_plan;

HX_API HX_CHECKED hx_plan *hx_link(hx_engine *engine, const hx_program *program);    /* as it is */
HX_API HX_CHECKED hx_plan *hx_compile(hx_engine *engine, const hx_program *program); /* defaults */

/* The passes over memory that one run makes; on a GPU, each is a kernel. */
HX_API size_t hx_plan_kernels(const hx_plan *plan);

/* A plan on one device, with its materials moved there and its kernels built. It serves one thread
 * at a time. */
typedef struct hx_runner hx_runner;

HX_API HX_CHECKED hx_runner *hx_runner_create(const hx_plan *plan, hx_device *device);

/* Inputs and keys must be on the runner's device, of one key set, and in the captured states.
 * Every missing key is named before anything runs. */
HX_API HX_CHECKED hx_values *hx_run(hx_runner *runner, const hx_value *const *inputs, size_t count,
                                    const hx_keys *keys);

HX_END_DECLARATIONS
#endif
