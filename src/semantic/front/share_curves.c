/* The trips of a loop are alike only if each function in its body has the same polynomials in all.
 * Curves stand for the same function of a body if they have the same origin and attributes. */
#include "ops/catalogue.h"
#include "semantic/front/expansion.h"

#include <string.h>

typedef struct sharer {
    hx_interner identities;
    uint32_t *numbers; /* of each old curve's identity, which is the index of its new one */
} sharer;

static void clear_sharer(sharer *s)
{
    hx_interner_clear(&s->identities);
    hx_free(s->numbers);
}

static bool has_loops(const hx_program *program)
{
    for (size_t i = 0; i < program->ops.count; i++)
        if (program->ops.items[i].def == &hx_op_semantic_carry)
            return true;
    return false;
}

/* A Program keeps one copy of equal coefficients. */
static uint32_t identify(sharer *s, const hx_curve *curve)
{
    struct {
        char origin[sizeof(hx_label)];
        const double *coefficients;
        double low, high, gap;
        hx_semantic_code code;
        hx_function function;
    } key;
    memset(&key, 0, sizeof key);
    memcpy(key.origin, curve->label.chars, strlen(curve->label.chars));
    key.coefficients = curve->series.coefficients;
    key.low = curve->series.low;
    key.high = curve->series.high;
    key.gap = curve->gap;
    key.code = curve->code;
    key.function = curve->function;
    return hx_intern(&s->identities, &key, sizeof key);
}

/* Leaves the first curve of each identity, on the hull of all their domains. */
static hx_status merge(sharer *s, struct hx_front_model *front)
{
    hx_curve *curves = front->curves.items;
    for (size_t i = 0; i < front->curves.count; i++)
        if ((s->numbers[i] = identify(s, &curves[i])) == HX_NONE)
            return hx_failure();
    size_t kept = 0;
    for (size_t i = 0; i < front->curves.count; i++) {
        hx_curve_clear(&curves[i]);
        curves[i].turns = curves[i].slope_turns = (hx_points){0};
        if (s->numbers[i] == kept)
            curves[kept++] = curves[i];
        hx_curve *shared = &curves[s->numbers[i]];
        shared->domain = hx_hull(shared->domain, curves[i].domain);
    }
    front->curves.count = kept;
    for (size_t i = 0; i < kept; i++)
        HX_TRY(hx_curve_place(&curves[i], curves[i].domain));
    return HX_OK;
}

static hx_id renumber(void *context, const hx_emitter *e, const hx_op *op)
{
    const sharer *s = context;
    return op->def == &hx_op_curve
               ? hx_emit_curve(e, s->numbers[op->attributes[HX_CURVE_INDEX].integer], 1,
                               op->operands, op->operand_count)
               : hx_emit(e, op);
}

hx_program *hx_share_curves(const hx_program *program, struct hx_front_model *front,
                            size_t max_rows)
{
    if (!program || front->curves.count == 0 || !has_loops(program))
        return hx_retain(program);
    HX_CLEANUP(hx_model_clear) hx_model apart = {0}; /* which gives each curve its own domain */
    HX_CLEANUP(clear_sharer)
    sharer s = {.numbers = hx_allocate(front->curves.count, sizeof *s.numbers)};
    return s.numbers && hx_model_create(program, front->curves.items, max_rows, &apart) == HX_OK &&
                   merge(&s, front) == HX_OK
               ? hx_rewrite_with(program, renumber, &s)
               : NULL;
}
