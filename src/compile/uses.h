/* What the passes that merge, move and drop operations need to know of a Program. */
#ifndef HX_COMPILE_USES_H
#define HX_COMPILE_USES_H

#include "compile/rewriter.h"

typedef struct hx_use {
    uint32_t ready;        /* the index after its operation's; 0 for an input or a material */
    uint32_t first_reader; /* the number of operations if none reads it */
    uint32_t reads;        /* as an operand */
    uint32_t unknowns;     /* operations of unknown effects up to its own; nothing crosses one */
    bool returned;
} hx_use;

/* By value. Free with hx_free. */
HX_CHECKED hx_use *hx_find_uses(const hx_program *program);

static inline bool hx_has_one_use(const hx_use *use)
{
    return use->reads == 1 && !use->returned;
}

/* Whether it names an implementation or a lowering, or has a default from the engine's extensions.
 * Another operation may not have those. */
bool hx_is_assigned(const hx_rewriter *rewriter, const hx_op *op);

/* Of two operations of one Program. */
bool hx_same_choices(const hx_op *a, const hx_op *b);

/* As hx_rewrite_copy, for an operation that was cut down to the results that are kept, by value. */
HX_CHECKED hx_status hx_rewrite_some_results(hx_rewriter *rewriter, const hx_op *op,
                                             const bool *kept);

/* Copies a ckks.rotate with only the keys of such results, if it has any. */
HX_CHECKED hx_status hx_rewrite_rotation(hx_rewriter *rewriter, const hx_op *op, const bool *kept);

#endif
