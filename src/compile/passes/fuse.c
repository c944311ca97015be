/* Groups consecutive `rns` and `ntt` operations into regions. A region that grows too large ends
 * where a value has just been packed, so as not to cut through what was one CKKS operation.
 * Whatever is read outside a region stays among its results. */
#include "backend/translate.h"
#include "compile/rewriter.h"

/* A region's independent transforms run side by side, so their size bounds its scratch memory. */
#define MAX_TRANSFORM_BYTES ((size_t)192 << 20)
#define MAX_OPERATIONS 4096

typedef struct fuser {
    hx_rewriter *rewriter;
    const uint32_t *last_readers, *eras;
    hx_id *inner; /* by value: its id in the body being built, or HX_NONE */
} fuser;

static const hx_state *result_type(const hx_program *program, size_t op)
{
    return hx_type_of(program, program->ops.items[op].first_result);
}

static bool escapes(const fuser *f, const hx_op *op, size_t end)
{
    uint32_t reader = f->last_readers[op->first_result];
    return reader != HX_NONE && reader >= end;
}

static bool can_fuse(const hx_op *op)
{
    return hx_op_effects(op) == HX_PURE && hx_can_translate(op->def) && !op->implementation;
}

/* The end of the longest run from `first` that is small enough. */
static size_t run_end(const hx_program *program, size_t first)
{
    size_t last_pack = first;
    size_t transform_bytes = 0;
    size_t end = first;
    for (; end < program->ops.count && can_fuse(&program->ops.items[end]); end++) {
        const hx_op_def *def = program->ops.items[end].def;
        if (def == &hx_op_ntt_forward)
            transform_bytes +=
                hx_basis_count(result_type(program, end)->primes) * hx_row_bytes(program->params);
        if (end - first == MAX_OPERATIONS ||
            (transform_bytes > MAX_TRANSFORM_BYTES && last_pack > first))
            return last_pack > first ? last_pack : end;
        if (def == &hx_op_rns_pack)
            last_pack = end + 1;
    }
    return end;
}

/* A region runs as one batch, under one key set: all that escapes must have the shape that all its
 * values broadcast to. Returns `end` if that holds, and otherwise an earlier end to try. */
static size_t uniform_end(const fuser *f, size_t first, size_t end)
{
    const hx_program *program = f->rewriter->from;
    hx_batch batch = {0};
    uint32_t era = 0;
    size_t last_result = first; /* the end after the latest value that escapes */
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &program->ops.items[i];
        const hx_batch *own = &result_type(program, i)->batch;
        uint32_t own_era = f->eras[op->first_result];
        /* It would take the region's key set, and may yet meet another. */
        if (own_era == 0 && program->changes_key_set && escapes(f, op, end))
            own_era = UINT32_MAX;
        hx_batch wider = batch;
        bool fits = hx_batch_broadcast(&wider, own) &&
                    (last_result == first || hx_batch_equal(&wider, &batch)) &&
                    (!escapes(f, op, end) || hx_batch_equal(&wider, own)) &&
                    (era == 0 || own_era == 0 || era == own_era);
        if (!fits)
            return last_result > first ? last_result : i;
        batch = wider;
        era = HX_MAX(era, own_era);
        if (escapes(f, op, end))
            last_result = i + 1;
    }
    return end;
}

/* `first` itself where no region starts. */
static size_t region_end(const fuser *f, size_t first)
{
    size_t end = run_end(f->rewriter->from, first);
    for (size_t shorter; (shorter = uniform_end(f, first, end)) < end;)
        end = shorter;
    return end;
}

static bool has_key_set(const hx_program *program, hx_id id)
{
    hx_kind kind = hx_type_of(program, id)->kind;
    return kind == HX_CIPHERTEXT || kind == HX_POLYNOMIAL || hx_is_key(kind);
}

/* Values of one era are of one key set and on one device. What comes from outside with a key set
 * is of era 1, each change of either starts another, and 0 goes with any. */
static void find_eras(const hx_program *program, uint32_t *eras)
{
    uint32_t latest = 1;
    for (size_t i = 0; i < program->inputs.count; i++)
        eras[program->inputs.items[i]] = has_key_set(program, program->inputs.items[i]);
    for (size_t i = 0; i < program->materials.count; i++)
        eras[program->materials.items[i].id] = has_key_set(program, program->materials.items[i].id);
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        uint32_t era = hx_op_changes_key_set(op) || hx_op_effects(op) == HX_TRANSFER ? ++latest : 0;
        for (size_t k = 0; k < op->operand_count; k++)
            era = HX_MAX(era, eras[op->operands[k]]);
        for (hx_id r = 0; r < op->result_count; r++)
            eras[op->first_result + r] = era;
    }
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
                        .regions = {body}};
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

static hx_status fuse(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL uint32_t *last_readers = hx_last_readers(program);
    HX_LOCAL hx_id *inner = hx_allocate(program->values.count, sizeof *inner);
    HX_LOCAL uint32_t *eras = hx_allocate(program->values.count, sizeof *eras);
    if (!last_readers || !inner || !eras)
        return hx_failure();
    for (size_t id = 0; id < program->values.count; id++)
        inner[id] = HX_NONE;
    find_eras(program, eras);
    fuser f = {rewriter, last_readers, eras, inner};
    hx_ids inputs = {0};
    hx_status status = HX_OK;
    for (size_t first = 0; status == HX_OK && first < program->ops.count;) {
        size_t end = region_end(&f, first);
        status = end > first ? add_region(&f, first, end, &inputs)
                             : hx_rewrite_copy(rewriter, &program->ops.items[end++]);
        first = end;
    }
    hx_free(inputs.items);
    return status;
}

const hx_pass_def hx_pass_fuse = {
    .name = "fuse",
    .summary = "Group RNS and NTT operations into regions that are planned as a whole.",
    .run = fuse,
};
