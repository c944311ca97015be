/* Groups consecutive `rns` and `ntt` operations into regions. A region ends where a value has just
 * been packed, so it never cuts through what was one CKKS operation, and its results have one
 * batch shape. Whatever is read outside a region stays among its results. */
#include "backend/translate.h"
#include "compile/rewriter.h"

/* A region's independent transforms run side by side, so their size bounds its scratch memory. */
#define MAX_TRANSFORM_BYTES ((size_t)192 << 20)
#define MAX_OPERATIONS 4096

typedef struct fuser {
    hx_rewriter *rewriter;
    const uint32_t *last_readers;
    hx_id *inner; /* by value: its id in the body being built, or HX_NONE */
} fuser;

static const hx_state *result_type(const hx_program *program, size_t op)
{
    return hx_type_of(program, program->ops.items[op].first_result);
}

/* The end of the region that starts at `first`; `first` itself if there is none. */
static size_t region_end(const hx_program *program, size_t first)
{
    size_t end = first;
    size_t transform_bytes = 0;
    for (size_t i = first; i < program->ops.count; i++) {
        const hx_op_def *def = program->ops.items[i].def;
        if (def->effects != HX_PURE || !hx_can_translate(def) ||
            program->ops.items[i].implementation)
            break;
        if (def == &hx_op_ntt_forward)
            transform_bytes +=
                hx_basis_count(result_type(program, i)->primes) * hx_row_bytes(program->params);
        if (def != &hx_op_rns_pack)
            continue;
        if (end > first && (transform_bytes > MAX_TRANSFORM_BYTES || i - first >= MAX_OPERATIONS ||
                            !hx_batch_equal(&result_type(program, i)->batch,
                                            &result_type(program, end - 1)->batch)))
            break;
        end = i + 1;
    }
    return end;
}

/* Copies an operation into the body, where a value from outside becomes an input. */
static hx_status enclose(const fuser *f, const hx_op *op, hx_program *body, hx_ids *inputs)
{
    HX_LOCAL hx_id *operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++) {
        hx_id id = op->operands[k];
        if (f->inner[id] == HX_NONE) {
            if (!hx_append(inputs, id))
                return hx_failure();
            f->inner[id] = hx_add_input(body, hx_type_of(f->rewriter->from, id));
        }
        operands[k] = f->inner[id];
    }
    f->inner[op->first_result] =
        hx_apply(body, op->def, operands, op->operand_count, op->attributes);
    return f->inner[op->first_result] == HX_NONE ? hx_failure() : HX_OK;
}

static bool escapes(const fuser *f, const hx_op *op, size_t end)
{
    uint32_t reader = f->last_readers[op->first_result];
    return reader != HX_NONE && reader >= end;
}

static hx_status add_region(const fuser *f, size_t first, size_t end, hx_ids *inputs)
{
    hx_rewriter *rewriter = f->rewriter;
    const hx_op *ops = rewriter->from->ops.items;
    HX_AUTO hx_program *body = hx_program_create(rewriter->from->params);
    if (!body)
        return hx_failure();
    inputs->count = 0;
    for (size_t i = first; i < end; i++) {
        HX_TRY(enclose(f, &ops[i], body, inputs));
        if (escapes(f, &ops[i], end))
            HX_TRY(hx_add_output(body, f->inner[ops[i].first_result]));
    }
    for (size_t i = 0; i < inputs->count; i++)
        f->inner[inputs->items[i]] = HX_NONE;

    hx_id next_result = 0;
    if (body->outputs.count > 0) {
        hx_op region = {.def = &hx_op_fusion_region,
                        .operands = inputs->items,
                        .operand_count = inputs->count,
                        .body = body};
        HX_TRY(hx_rewrite_operands(rewriter, &region, &region));
        next_result = hx_add_op(rewriter->to, &region);
    }
    for (size_t i = first; i < end; i++) {
        f->inner[ops[i].first_result] = HX_NONE;
        if (next_result != HX_NONE && escapes(f, &ops[i], end))
            rewriter->ids[ops[i].first_result] = next_result++;
    }
    return next_result == HX_NONE ? hx_failure() : HX_OK;
}

hx_status hx_pass_fuse(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL uint32_t *last_readers = hx_last_readers(program);
    HX_LOCAL hx_id *inner = hx_allocate(program->values.count, sizeof *inner);
    if (!last_readers || !inner)
        return hx_failure();
    for (size_t id = 0; id < program->values.count; id++)
        inner[id] = HX_NONE;
    fuser f = {rewriter, last_readers, inner};
    hx_ids inputs = {0};
    hx_status status = HX_OK;
    for (size_t first = 0; status == HX_OK && first < program->ops.count;) {
        size_t end = region_end(program, first);
        status = end > first ? add_region(&f, first, end, &inputs)
                             : hx_rewrite_copy(rewriter, &program->ops.items[end++]);
        first = end;
    }
    hx_free(inputs.items);
    return status;
}
