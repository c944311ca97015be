/* Types with unknown facts, and operations that the library does not know. */
#ifndef HX_IR_UNKNOWN_H
#define HX_IR_UNKNOWN_H

#include "ir/operation.h"

/* Stands for any operation without a definition. Its hx_op has the name, the attributes' text and
 * the results' types. Its effects are unknown, so no pass drops it or moves anything across it. */
extern const hx_op_def hx_op_unknown;

/* Zeroes the fields that the state's `unknown` names, so that equal types have equal bytes. */
void hx_forget(hx_state *state, unsigned facts);

/* Whether a value of its kind may lack the facts that it lacks. */
bool hx_can_be_type(const hx_state *type);

/* Whether it is of a kind that has a scale, and that is unknown. */
bool hx_lacks_scale(const hx_state *type);

static inline bool hx_lacks_facts(const hx_state *type)
{
    return type->unknown || hx_lacks_scale(type);
}

/* Keeps in `common` only the facts that `other` has too, and agrees with. */
void hx_meet(hx_state *common, const hx_state *other);

/* Whether a state could be one of this type: they agree on all that both know, but the key set. */
bool hx_state_fits(const hx_state *state, const hx_state *type);

/* hx_infer, where some operand has unknown facts. State rules need not know of those: this applies
 * the rule to each way of filling them in, the same way for all operands. A result's fact is known
 * if all the ways that pass agree on it, and the operation is refused if none passes. */
HX_CHECKED hx_status hx_infer_with_unknowns(const hx_invocation *call, hx_state *results);

#endif
