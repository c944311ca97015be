/* Which positions of an operand a position of a result may read. */
#ifndef HX_IR_DEPENDENCY_H
#define HX_IR_DEPENDENCY_H

#include <stddef.h>

typedef enum hx_axis {
    HX_AXIS_SLOT,        /* of the numbers that a plaintext, ciphertext or secret tensor holds */
    HX_AXIS_COEFFICIENT, /* the words of a row: coefficients, or evaluations in the NTT domain */
    HX_AXIS_LIMB,        /* the rows */
    HX_AXIS_TENSOR_POSITION,
    HX_AXIS_COUNT
} hx_axis;

/* Zero is the cautious value. Each of the others allows all that those before it do. */
typedef enum hx_reads {
    HX_UNKNOWN_READS = 0,
    HX_ELEMENT,   /* the same position */
    HX_REINDEXED, /* one position, by selection, permutation or broadcast */
    HX_MIXING     /* several positions */
} hx_reads;

/* Of one result on one operand. */
typedef struct hx_dependency {
    hx_reads along[HX_AXIS_COUNT];
} hx_dependency;

struct hx_invocation;

/* Pure. The call has passed its state rule, but its operands may have unknown facts. */
typedef hx_dependency hx_dependency_rule(const struct hx_invocation *call, size_t result,
                                         size_t operand);

/* By the definition's rule; unknown without one, and for a pair that is out of range. */
hx_dependency_rule hx_dependency_of;

/* The rule of an operation that runs its first region once, on its operands. Relations compose
 * along each path and merge where paths meet. Unknown where there is no path, or no memory. */
hx_dependency_rule hx_through_region;

#endif
