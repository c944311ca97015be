/* Which operations of a Program a region may hold, whatever its implementation. */
#ifndef HX_COMPILE_FUSIBILITY_H
#define HX_COMPILE_FUSIBILITY_H

#include "compile/rewriter.h"

/* Each end is that of the longest run from this operation on; its own index if there is none. */
typedef struct hx_fusibility {
    const char *obstacle;  /* why it has no run, as a clause; or NULL */
    uint32_t end;          /* of operations without obstacles */
    uint32_t compact_end;  /* of those, and of transforms that may be radix2_compact */
    uint32_t deferred_end; /* of those that can wait for the first run, up to the last that must */
    bool is_open;          /* it lacks facts that lowering or planning needs */
} hx_fusibility;

/* By operation. Free with hx_free. */
HX_CHECKED hx_fusibility *hx_find_fusibility(const hx_rewriter *rewriter);

/* A constant goes before the region that spans it, and becomes an operand. */
static inline bool hx_precedes_region(const hx_op *op)
{
    return op->def == &hx_op_tensor_constant;
}

#endif
