/* Groups consecutive operations into regions, each as long as an implementation of fusion.region
 * takes it: the default one, or the first of `implementations=a+b` that takes any. A region that
 * grows too large ends where a value has just been packed, so as not to cut through what was one
 * CKKS operation. Whatever is read outside a region stays among its results. */
#include "backend/registry.h"
#include "compile/families.h"
#include "compile/uses.h"
#include "ir/unknown.h"

#include <string.h>

/* A region's independent transforms run side by side, so their size bounds its scratch memory. */
#define MAX_TRANSFORM_BYTES ((size_t)192 << 20)
#define MAX_OPERATIONS 4096

typedef struct fuser {
    hx_rewriter *rewriter;
    const hx_registry *registry;
    HX_ARRAY(const char *) matchers; /* in the caller's order; NULL is the default */
    const uint32_t *last_readers;
    hx_id *families[HX_TRAIT_COUNT]; /* NULL where all values are alike */
    hx_id *inner;                    /* by value: its id in the body being built, or HX_NONE */
    hx_ids inputs;                   /* of that body */
} fuser;

static const hx_state *result_type(const hx_program *program, size_t op)
{
    return hx_type_of(program, program->ops.items[op].first_result);
}

static bool is_read_after(const fuser *f, hx_id id, size_t end)
{
    return f->last_readers[id] != HX_NONE && f->last_readers[id] >= end;
}

static bool escapes(const fuser *f, const hx_op *op, size_t end)
{
    for (hx_id r = 0; r < op->result_count; r++)
        if (is_read_after(f, op->first_result + r, end))
            return true;
    return false;
}

/* ---- What no region may hold ---- */

static bool has_relations(const hx_invocation *call, size_t result, size_t operand)
{
    hx_dependency on = hx_dependency_of(call, result, operand);
    if (hx_is_tensor(call->operands[operand]->kind))
        return on.along[HX_AXIS_TENSOR_POSITION] != HX_UNKNOWN_READS;
    return on.along[HX_AXIS_COEFFICIENT] != HX_UNKNOWN_READS &&
           on.along[HX_AXIS_LIMB] != HX_UNKNOWN_READS;
}

/* NULL if there is none. `states` has room for the operands'. */
static const char *obstacle(const hx_rewriter *rewriter, const hx_op *op, const hx_state **states)
{
    const hx_program *program = rewriter->from;
    if (hx_op_effects(op) != HX_PURE || hx_op_changes_key_set(op))
        return "it has effects, or changes the key set";
    if (op->regions[0] || op->operand_count == 0 || op->result_count == 0)
        return "it has regions, or lacks operands or results";
    if (hx_is_assigned(rewriter, op))
        return "it is assigned";
    if (op->ntt_algorithm || op->ntt_width)
        return "its transforms are constrained";
    for (size_t k = 0; k < op->operand_count; k++) {
        states[k] = hx_type_of(program, op->operands[k]);
        if (states[k]->unknown || (op->def->scale_sets_words && states[k]->scale == 0))
            return "facts of an operand are unknown";
    }
    for (hx_id r = 0; r < op->result_count; r++)
        if (hx_lacks_scale(hx_type_of(program, op->first_result + r)))
            return "the scale of a result is unknown";
    hx_invocation call = hx_invocation_of(program->params, op, states);
    for (size_t k = 0; k < op->operand_count; k++)
        for (size_t r = 0; r < op->result_count; r++)
            if (!has_relations(&call, r, k))
                return "an element dependency is unknown";
    return NULL;
}

/* The first operation from `first` on that has an obstacle, or else the number of operations. */
static hx_status next_obstacle(const hx_rewriter *rewriter, size_t first, size_t *index,
                               const char **reason)
{
    const hx_program *program = rewriter->from;
    const hx_state **states = NULL;
    size_t capacity = 0;
    hx_status status = HX_OK;
    for (*index = first; *index < program->ops.count; ++*index) {
        const hx_op *op = &program->ops.items[*index];
        if (!hx_reserve((void *)&states, &capacity, op->operand_count, sizeof(hx_state *)))
            status = hx_failure();
        if (status != HX_OK || (*reason = obstacle(rewriter, op, states)))
            break;
    }
    hx_free((void *)states);
    return status;
}

/* ---- Where a region ends ---- */

/* The end of the longest part of a run that is small enough. */
static size_t small_end(const hx_program *program, size_t first, size_t end)
{
    size_t last_pack = first;
    size_t transform_bytes = 0;
    for (size_t i = first; i < end; i++) {
        const hx_op_def *def = program->ops.items[i].def;
        if (def == &hx_op_ntt_forward)
            transform_bytes +=
                hx_basis_count(result_type(program, i)->primes) * hx_row_bytes(program->params);
        if (i - first == MAX_OPERATIONS ||
            (transform_bytes > MAX_TRANSFORM_BYTES && last_pack > first))
            return last_pack > first ? last_pack : i;
        if (def == &hx_op_rns_pack)
            last_pack = i + 1;
    }
    return end;
}

/* Of a value that goes with any family, and escapes: it would take the region's key set or device,
 * and may yet meet another. */
#define UNATTACHED (HX_NONE - 1)

/* Whether the operation is of the families of the region so far, which it then adds to. */
static bool joins_families(const fuser *f, const hx_op *op, size_t end, hx_id *region)
{
    for (size_t trait = 0; trait < HX_TRAIT_COUNT; trait++) {
        if (!f->families[trait])
            continue;
        hx_id own = f->families[trait][op->first_result];
        if (own == HX_NONE && escapes(f, op, end))
            own = UNATTACHED;
        if (region[trait] == HX_NONE)
            region[trait] = own;
        if (own != HX_NONE && own != region[trait])
            return false;
    }
    return true;
}

/* A region runs as one batch, under one key set and on one device: all that escapes must have the
 * shape that all its values broadcast to. Returns `end` if that holds, and otherwise an earlier end
 * to try. */
static size_t uniform_end(const fuser *f, size_t first, size_t end)
{
    const hx_program *program = f->rewriter->from;
    hx_batch batch = {0};
    hx_id families[HX_TRAIT_COUNT] = {HX_NONE, HX_NONE};
    size_t last_result = first; /* the end after the latest value that escapes */
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &program->ops.items[i];
        const hx_batch *own = &result_type(program, i)->batch;
        hx_batch wider = batch;
        bool fits = hx_batch_broadcast(&wider, own) &&
                    (last_result == first || hx_batch_equal(&wider, &batch)) &&
                    (!escapes(f, op, end) || hx_batch_equal(&wider, own)) &&
                    joins_families(f, op, end, families);
        if (!fits)
            return last_result > first ? last_result : i;
        batch = wider;
        if (escapes(f, op, end))
            last_result = i + 1;
    }
    return end;
}

/* Shortens [first, *end) until both the matcher and the limits accept it as it is. */
static hx_status match(const fuser *f, const char *matcher, size_t first, size_t *end)
{
    const hx_program *program = f->rewriter->from;
    *end = HX_MIN(*end, first + MAX_OPERATIONS + 1);
    while (*end > first) {
        size_t taken = hx_registry_match_fusion(f->registry, matcher, program, first, *end);
        if (taken == HX_NONE)
            return hx_failure();
        *end = small_end(program, first, first + taken);
        for (size_t shorter; (shorter = uniform_end(f, first, *end)) < *end;)
            *end = shorter;
        if (*end == first + taken)
            break;
    }
    return HX_OK;
}

/* ---- Building regions ---- */

/* Copies an operation into the body, where a value from outside becomes an input. */
static hx_status enclose(fuser *f, const hx_op *op, hx_program *body)
{
    HX_LOCAL hx_id *operands = hx_allocate(op->operand_count, sizeof *operands);
    if (!operands)
        return hx_failure();
    for (size_t k = 0; k < op->operand_count; k++) {
        hx_id id = op->operands[k];
        if (f->inner[id] == HX_NONE) {
            if (!hx_append(&f->inputs, id))
                return hx_failure();
            f->inner[id] = hx_add_input(body, hx_type_of(f->rewriter->from, id));
        }
        operands[k] = f->inner[id];
    }
    hx_id first = hx_apply(body, op->def, operands, op->operand_count, op->attributes);
    if (first == HX_NONE)
        return hx_failure();
    for (hx_id r = 0; r < op->result_count; r++)
        f->inner[op->first_result + r] = first + r;
    return HX_OK;
}

static hx_status build_body(fuser *f, size_t first, size_t end, hx_program *body)
{
    f->inputs.count = 0;
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &f->rewriter->from->ops.items[i];
        HX_TRY(enclose(f, op, body));
        for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++)
            if (is_read_after(f, id, end))
                HX_TRY(hx_add_output(body, f->inner[id]));
    }
    for (size_t i = 0; i < f->inputs.count; i++)
        f->inner[f->inputs.items[i]] = HX_NONE;
    return HX_OK;
}

/* Taking a value apart and putting one together only index its words. */
static size_t computations(const hx_program *body)
{
    size_t count = 0;
    for (size_t i = 0; i < body->ops.count; i++) {
        const hx_op_def *def = body->ops.items[i].def;
        count += def != &hx_op_rns_extract && def != &hx_op_rns_pack && def != &hx_op_rns_pack_key;
    }
    return count;
}

static hx_status add_region(fuser *f, const char *matcher, size_t first, size_t end)
{
    hx_rewriter *rewriter = f->rewriter;
    HX_AUTO hx_program *body = hx_program_create(rewriter->from->params);
    if (!body)
        return hx_failure();
    HX_TRY(build_body(f, first, end, body));
    hx_id next_result = 0;
    if (body->outputs.count > 0) {
        hx_op region = {.def = &hx_op_fusion_region,
                        .operands = f->inputs.items,
                        .operand_count = f->inputs.count,
                        .regions = {body},
                        .implementation = matcher};
        HX_TRY(hx_rewrite_operands(rewriter, &region, &region));
        next_result = hx_add_op(rewriter->to, &region);
        if (next_result == HX_NONE)
            return hx_failure();
        hx_decide(rewriter->context->report, "regions", "a region for %s",
                  matcher ? matcher : "the default implementation");
        hx_count(rewriter->context->report, "matched", computations(body));
    }
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &rewriter->from->ops.items[i];
        for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++) {
            f->inner[id] = HX_NONE;
            if (is_read_after(f, id, end))
                rewriter->ids[id] = next_result++;
        }
    }
    return HX_OK;
}

static hx_status leave_outside(const fuser *f, size_t index, const char *reason)
{
    const hx_op *op = &f->rewriter->from->ops.items[index];
    hx_decide(f->rewriter->context->report, "kept", "%s: left outside, as %s",
              op->unknown ? op->unknown->name : op->def->name, reason);
    return hx_rewrite_copy(f->rewriter, op);
}

/* Adds what starts at *next, among operations without obstacles, and moves past it. */
static hx_status add_next(fuser *f, size_t *next, size_t limit)
{
    size_t first = *next;
    for (size_t m = 0; m < f->matchers.count; m++) {
        *next = limit;
        HX_TRY(match(f, f->matchers.items[m], first, next));
        if (*next > first)
            return add_region(f, f->matchers.items[m], first, *next);
    }
    *next = first + 1;
    return leave_outside(f, first, "no implementation takes it there");
}

static hx_status add_all(fuser *f)
{
    const hx_program *program = f->rewriter->from;
    for (size_t next = 0; next < program->ops.count; next++) {
        size_t limit;
        const char *reason = NULL;
        HX_TRY(next_obstacle(f->rewriter, next, &limit, &reason));
        while (next < limit)
            HX_TRY(add_next(f, &next, limit));
        if (reason)
            HX_TRY(leave_outside(f, limit, reason));
    }
    return HX_OK;
}

static hx_status read_matchers(fuser *f)
{
    const char *option = hx_option(f->rewriter->context, "implementations");
    if (!option)
        return hx_append(&f->matchers, NULL) ? HX_OK : hx_failure();
    HX_LOCAL char *names = hx_duplicate(option, strlen(option) + 1, 1);
    for (char *rest = names; rest;) {
        const hx_implementation *named =
            hx_registry_resolve(f->registry, &hx_op_fusion_region, strsep(&rest, "+"));
        if (!named || !hx_append(&f->matchers, named->name))
            return hx_failure();
    }
    return names ? HX_OK : hx_failure();
}

static hx_status find_families(fuser *f)
{
    for (hx_trait trait = 0; trait < HX_TRAIT_COUNT; trait++) {
        if (!hx_trait_varies(f->rewriter->outermost, trait))
            continue;
        f->families[trait] = hx_find_families(f->rewriter->from, trait);
        if (!f->families[trait])
            return hx_failure();
    }
    return HX_OK;
}

static hx_status fuse(hx_rewriter *rewriter)
{
    const hx_program *program = rewriter->from;
    HX_LOCAL uint32_t *last_readers = hx_last_readers(program);
    HX_LOCAL hx_id *inner = hx_allocate(program->values.count, sizeof *inner);
    if (!last_readers || !inner)
        return hx_failure();
    for (size_t id = 0; id < program->values.count; id++)
        inner[id] = HX_NONE;
    fuser f = {.rewriter = rewriter,
               .registry = hx_backend_registry(rewriter->context->engine->backend),
               .last_readers = last_readers,
               .inner = inner};
    hx_status status = read_matchers(&f);
    if (status == HX_OK)
        status = find_families(&f);
    if (status == HX_OK)
        status = add_all(&f);
    for (size_t trait = 0; trait < HX_TRAIT_COUNT; trait++)
        hx_free(f.families[trait]);
    hx_free((void *)f.matchers.items);
    hx_free(f.inputs.items);
    return status;
}

const hx_pass_def hx_pass_fuse = {
    .name = "fuse",
    .summary = "Group consecutive operations into regions that are planned as a whole.",
    .options = {"implementations"},
    .run = fuse,
};
