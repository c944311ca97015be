/* A roll of an elementwise result is that operation on rolled operands, so rolls sink to the reads.
 * A value then gives one term for each set of rolls that lies between it and a result. */
#include "backend/implementations/tensor_formula.h"

#include "ops/catalogue.h"

#include <string.h>

#define MAX_OPERATIONS HX_FORMULA_RESULTS

_Static_assert(MAX_OPERATIONS <= 64 && HX_FORMULA_OPERANDS <= 64, "a set of them is one word");

static const hx_op_def *const arithmetic[] = {
    [HX_TERM_READ] = &hx_op_tensor_roll,         [HX_TERM_ADD] = &hx_op_tensor_add,
    [HX_TERM_SUBTRACT] = &hx_op_tensor_subtract, [HX_TERM_MULTIPLY] = &hx_op_tensor_multiply,
    [HX_TERM_NEGATE] = &hx_op_tensor_negate,     [HX_TERM_CONVERT] = &hx_op_tensor_convert,
    [HX_TERM_COMPARE] = &hx_op_tensor_compare,
};

static size_t code_of(const hx_op_def *def)
{
    size_t code = 0;
    while (code < HX_COUNT(arithmetic) && arithmetic[code] != def)
        code++;
    return code;
}

bool hx_is_tensor_arithmetic(const hx_op_def *def)
{
    return code_of(def) < HX_COUNT(arithmetic);
}

typedef struct source {
    hx_id id;
    uint64_t rolls, reads;
} source;

typedef struct builder {
    const hx_program *program;
    size_t first, end; /* the operations that are inside */
    hx_tensor_translation *out;
    hx_id operands[HX_FORMULA_OPERANDS];
    source sources[HX_FORMULA_TERMS]; /* by term */
} builder;

/* These give HX_NONE, without an error, when the formula is full. */

static uint32_t operand_for(builder *b, hx_id id)
{
    size_t *count = &b->out->formula.operand_count;
    for (uint32_t k = 0; k < *count; k++)
        if (b->operands[k] == id)
            return k;
    if (*count == HX_FORMULA_OPERANDS)
        return HX_NONE;
    b->operands[*count] = id;
    return (uint32_t)(*count)++;
}

static uint32_t shift_for(const builder *b, uint64_t rolls)
{
    size_t *count = &b->out->formula.shift_count;
    for (uint32_t s = 0; s < *count; s++)
        if (b->out->rolls[s] == rolls)
            return s;
    if (*count == HX_FORMULA_SHIFTS)
        return HX_NONE;
    b->out->rolls[*count] = rolls;
    return (uint32_t)(*count)++;
}

static uint32_t add_term(builder *b, hx_formula_term term, hx_id id, uint64_t rolls)
{
    hx_formula *formula = &b->out->formula;
    if (term.a == HX_NONE || term.b == HX_NONE || formula->term_count == HX_FORMULA_TERMS)
        return HX_NONE;
    uint64_t reads = term.code == HX_TERM_READ
                         ? UINT64_C(1) << term.a
                         : b->sources[term.a].reads | b->sources[term.b].reads;
    term.dtype = hx_type_of(b->program, id)->dtype;
    b->sources[formula->term_count] = (source){id, rolls, reads};
    formula->terms[formula->term_count] = term;
    return (uint32_t)formula->term_count++;
}

static uint32_t term_for(builder *b, hx_id id, uint64_t rolls)
{
    for (uint32_t t = 0; t < b->out->formula.term_count; t++)
        if (b->sources[t].id == id && b->sources[t].rolls == rolls)
            return t;
    size_t index = b->first;
    while (index < b->end && b->program->ops.items[index].first_result != id)
        index++;
    if (index == b->end || b->program->ops.items[index].def == &hx_op_tensor_constant) {
        hx_formula_term read = {
            .code = HX_TERM_READ, .a = operand_for(b, id), .b = shift_for(b, rolls)};
        return add_term(b, read, id, rolls);
    }
    const hx_op *op = &b->program->ops.items[index];
    if (op->def == &hx_op_tensor_roll)
        return term_for(b, op->operands[0], rolls | UINT64_C(1) << (index - b->first));
    hx_formula_term term = {.code = (hx_term_code)code_of(op->def)};
    if (term.code == HX_TERM_COMPARE)
        term.relation = (hx_relation)op->attributes[0].integer;
    term.a = term.b = term_for(b, op->operands[0], rolls);
    if (op->operand_count > 1 && term.a != HX_NONE)
        term.b = term_for(b, op->operands[1], rolls);
    return add_term(b, term, id, rolls);
}

static bool gives_floats(const hx_program *program, const hx_op *op)
{
    if (op->def != &hx_op_tensor_constant && !hx_is_tensor_arithmetic(op->def))
        return false;
    hx_dtype dtype = hx_type_of(program, op->first_result)->dtype;
    return dtype == HX_FLOAT32 || dtype == HX_FLOAT64;
}

size_t hx_formula_prefix(const hx_program *program, size_t first, size_t end)
{
    if (first == end || !gives_floats(program, &program->ops.items[first]))
        return 0;
    hx_tensor_translation trial = {.formula.shift_count = 1};
    builder b = {program, first, HX_MIN(end, first + MAX_OPERATIONS), .out = &trial};
    size_t next = first;
    while (next < b.end && gives_floats(program, &program->ops.items[next]) &&
           term_for(&b, program->ops.items[next].first_result, 0) != HX_NONE)
        next++;
    return next - first;
}

static hx_status check_body(const hx_program *body)
{
    for (size_t k = 0; k < body->inputs.count; k++) {
        hx_kind kind = hx_type_of(body, body->inputs.items[k])->kind;
        if (kind != HX_TENSOR)
            return hx_fail(HX_ERROR_STATE,
                           "tensor-fused: a region cannot take a %s; leave out operand %zu",
                           hx_kind_name(kind), k + 1);
    }
    for (size_t i = 0; i < body->ops.count; i++) {
        const hx_op *op = &body->ops.items[i];
        if (!hx_is_tensor_arithmetic(op->def))
            return hx_fail(HX_ERROR_STATE,
                           "tensor-fused: a region cannot hold %s; move it out of the region",
                           op->def->name);
        if (op->implementation && strcmp(op->implementation, "tensor-fused") != 0)
            return hx_fail(HX_ERROR_STATE,
                           "tensor-fused: %s is assigned to %.64s; move it out of the region",
                           op->def->name, op->implementation);
    }
    return HX_OK;
}

static bool build_formula(builder *b)
{
    const hx_program *body = b->program;
    hx_formula *formula = &b->out->formula;
    bool fits = body->ops.count <= MAX_OPERATIONS && body->outputs.count <= HX_FORMULA_RESULTS;
    for (size_t k = 0; fits && k < body->inputs.count; k++)
        fits = operand_for(b, body->inputs.items[k]) != HX_NONE;
    for (size_t r = 0; fits && r < body->outputs.count; r++) {
        uint32_t term = term_for(b, body->outputs.items[r], 0);
        fits = term != HX_NONE;
        formula->results[formula->result_count++] = term;
        b->out->reads[r] = fits ? b->sources[term].reads : 0;
    }
    return fits;
}

static const hx_class translation_class = {.name = "hx_tensor_translation"};

hx_tensor_translation *hx_translate_tensors(const hx_program *body)
{
    HX_AUTO hx_tensor_translation *out = hx_object_create(&translation_class, sizeof *out);
    if (!out || check_body(body) != HX_OK)
        return NULL;
    out->formula.shift_count = 1;
    if (!build_formula(&(builder){body, 0, body->ops.count, .out = out}))
        return hx_fail_null(HX_ERROR_STATE,
                            "tensor-fused: a region may have %d operations, %d operands, %d "
                            "distinct shifts, and %d terms once its rolls have sunk to the reads; "
                            "split it",
                            MAX_OPERATIONS, HX_FORMULA_OPERANDS, HX_FORMULA_SHIFTS,
                            HX_FORMULA_TERMS);
    return hx_take(&out);
}
