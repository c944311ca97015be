/* Which positions of an operand a position of a result may read. */
#ifndef HX_IR_DEPENDENCY_H
#define HX_IR_DEPENDENCY_H

#include <heliox/ir.h>

#define HX_AXIS_COUNT (HX_AXIS_TENSOR_POSITION + 1)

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
