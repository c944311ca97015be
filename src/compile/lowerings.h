/* Named ways to write an operation as others, by operation and name. They are chosen apart from
 * implementations. An operation's recipe is its lowering "recipe", a key switch also has "coarse",
 * and each HX_EXTENSION_LOWERING entry has an hx_lowering as its definition. */
#ifndef HX_COMPILE_LOWERINGS_H
#define HX_COMPILE_LOWERINGS_H

#include "ops/catalogue.h"

#define HX_MAX_LOWERING_DEPTH 16 /* of lowerings of what lowerings wrote */

typedef struct hx_lowering {
    const char *name;
    bool is_default; /* it goes before the recipe */

    /* As hx_recipe. No operand has an unknown fact. */
    hx_status (*write)(const void *context, hx_program *program, const hx_invocation *call,
                       const hx_id *operands, const hx_state *states, hx_id *results);
    const void *context;
} hx_lowering;

/* What it writes has no lowerings of the library's own, and no materials. */
extern const hx_lowering hx_recipe_lowering;

/* An operation's lowerings in turn, the built-in ones first; then NULL. */
const hx_lowering *hx_lowering_at(const hx_extensions *extensions, const hx_op_def *def,
                                  size_t index);

/* By name; or for NULL the first marked as the default, else the recipe, else the only one. Gives
 * NULL without an error where there is none. */
const hx_lowering *hx_find_lowering(const hx_extensions *extensions, const hx_op_def *def,
                                    const char *name);

/* The same, with an error that lists the candidates. */
HX_CHECKED const hx_lowering *hx_resolve_lowering(const hx_extensions *extensions,
                                                  const hx_op_def *def, const char *name);

/* Why an operation must stay whole whatever its lowerings, as a clause; NULL if it need not. */
const char *hx_why_whole(const hx_program *program, const hx_op *op);

/* Adds what stands for the operation, and gives the ids of its results. */
HX_CHECKED hx_status hx_add_lowered(hx_program *program, const hx_lowering *lowering,
                                    const hx_op *op, hx_id *results);

/* The same in a new Program, with an input for each of the operation's operands in `program`, and
 * an output for each result. */
HX_CHECKED hx_program *hx_lower_apart(const hx_program *program, const hx_lowering *lowering,
                                      const hx_op *op);

/* Whether lowering it to the end, as it asks or by default, would give a transform. */
HX_CHECKED hx_status hx_lowers_to_transforms(const hx_extensions *extensions,
                                             const hx_program *program, const hx_op *op, bool *out);

#endif
