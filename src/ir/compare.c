/* Whether two bodies are the same function. */
#include "ir/program.h"

#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return bytes == 0 || memcmp(a, b, bytes) == 0;
}

static bool same_ids(const hx_ids *a, const hx_ids *b)
{
    return a->count == b->count && same_bytes(a->items, b->items, a->count * sizeof(hx_id));
}

static bool same_op(const hx_op *a, const hx_op *b)
{
    bool same = a->def == b->def && !a->unknown && a->first_result == b->first_result &&
                a->operand_count == b->operand_count &&
                same_bytes(a->operands, b->operands, a->operand_count * sizeof(hx_id)) &&
                same_bytes(a->attributes, b->attributes,
                           hx_op_attribute_count(a->def) * sizeof(hx_attribute)) &&
                same_text(a->implementation, b->implementation) &&
                same_text(a->lowering, b->lowering) &&
                same_text(a->ntt_algorithm, b->ntt_algorithm) && a->ntt_width == b->ntt_width;
    for (size_t i = 0; same && i < a->def->region_count; i++)
        same = hx_same_body(a->regions[i], b->regions[i]);
    return same;
}

bool hx_same_body(const hx_program *a, const hx_program *b)
{
    if (a == b)
        return true;
    bool same = same_text(a->name, b->name) && a->values.count == b->values.count &&
                a->ops.count == b->ops.count && same_ids(&a->inputs, &b->inputs) &&
                same_ids(&a->outputs, &b->outputs);
    for (hx_id id = 0; same && id < a->values.count; id++)
        same = same_bytes(hx_type_of(a, id), hx_type_of(b, id), sizeof(hx_state));
    for (size_t i = 0; same && i < a->ops.count; i++)
        same = same_op(&a->ops.items[i], &b->ops.items[i]);
    return same;
}
