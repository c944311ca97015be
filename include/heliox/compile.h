/* Capture, transform, link and run:
 *
 *     HX_AUTO hx_program *program = hx_program_create(params);
 *     HX_AUTO hx_value *x = hx_program_input(program, example);
 *     HX_AUTO hx_value *y = my_circuit(engine, keys, x);
 *     HX_AUTO hx_plan *plan = hx_compile(engine, hx_program_output(program, y));
 *     HX_AUTO hx_runner *runner = hx_runner_create(plan, device);
 *     HX_AUTO hx_values *results = hx_run(runner, &input, 1, keys);
 *
 * Runners are in runner.h. No default pass changes a word: a plan gives exactly what the same calls
 * give eagerly. */
#ifndef HELIOX_COMPILE_H
#define HELIOX_COMPILE_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* A list of operations in SSA form. One thread at a time may record into it. A concrete operand of
 * a recorded operation becomes a material of the Program; an evaluation key leaves only its
 * description, and is supplied to each run. */
typedef struct hx_program hx_program;

HX_API HX_CHECKED hx_program *hx_program_create(const hx_params *params);
HX_API const hx_params *hx_program_params(const hx_program *program); /* borrowed */

/* Adds an input with the state of `example`, but of any key set, and returns its symbol. */
HX_API HX_CHECKED hx_value *hx_program_input(hx_program *program, const hx_value *example);

typedef struct hx_input_options {
    size_t size;
    bool any_depth; /* of a plaintext or ciphertext; and so any scale */
    bool any_scale;
    bool any_domain, any_form; /* of anything but a tensor */
    bool any_components;       /* of a ciphertext */
    bool any_batch;            /* or any shape of a tensor */
} hx_input_options;
#define HX_INPUT_OPTIONS(...) HX_OPTIONS(hx_input_options, __VA_ARGS__)

/* The same with some facts left unknown, which its symbol gives as 0. What depends on them is
 * checked, lowered and fused at the first run that has each set of states. */
HX_API HX_CHECKED hx_value *hx_program_open_input(hx_program *program, const hx_value *example,
                                                  const hx_input_options *options);

/* Adds a symbol to the outputs. In place: returns `program` itself, or NULL. */
HX_API HX_CHECKED hx_program *hx_program_output(hx_program *program, const hx_value *value);

/* Adds a material with this name and the state of `value`, bound to it, and returns its symbol. A
 * name is of letters, digits and "_.-". Asking again for one that has these words gives the same.
 */
HX_API HX_CHECKED hx_value *hx_program_material(hx_program *program, const char *name,
                                                const hx_value *value);

/* The materials' names in turn, borrowed; those that capture makes are such as "constant.3" and
 * "rotation.-1". */
HX_API size_t hx_program_material_count(const hx_program *program);
HX_API const char *hx_program_material_name(const hx_program *program, size_t index);
HX_API bool hx_program_is_bound(const hx_program *program, const char *name);

/* The value must be concrete, fit the material's type, and be no secret. A failure changes nothing,
 * and neither does a success in plans that were linked before. An evaluation key that is left
 * unbound comes with each run; any other material must be bound before linking. */
HX_API HX_CHECKED hx_status hx_program_bind(hx_program *program, const char *name,
                                            const hx_value *value);
HX_API HX_CHECKED hx_status hx_program_bind_key(hx_program *program, const char *name,
                                                const hx_key *key);
HX_API HX_CHECKED hx_status hx_program_unbind(hx_program *program, const char *name);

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

/* All that keeps hx_link from making a plan: a line for each distinct problem, with how often it
 * occurs. The text is empty if there is none. hx_link's own message has as much of it as fits. */
HX_API HX_CHECKED hx_text *hx_link_problems(hx_engine *engine, const hx_program *program);

HX_API const hx_program *hx_plan_program(const hx_plan *plan); /* borrowed */

/* The passes over memory that one run makes; on a GPU, each is a kernel. Each region counts as run
 * once, and an operation on types with unknown facts counts for nothing. */
HX_API size_t hx_plan_kernels(const hx_plan *plan);

HX_END_DECLARATIONS
#endif
