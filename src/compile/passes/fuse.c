/* Groups consecutive operations into regions, each as long as an implementation of fusion.region
 * takes it: the first of `implementations=a+b` that takes any. Operations with unknown facts go
 * into a fusion.deferred, which comes back here when a run has shown them. A region that grows too
 * large ends where a value has just been packed, so as not to cut through what was one CKKS
 * operation. Whatever is read outside a region stays among its results. */
#include "backend/registry.h"
#include "compile/families.h"
#include "compile/fusibility.h"
#include "ops/ntt.h"

#include <string.h>

/* Planning a region takes time that grows faster than its length. */
#define MAX_OPERATIONS 16384

typedef struct fuser {
    hx_rewriter *rewriter;
    const hx_registry *registry;
    HX_ARRAY(const char *) matchers; /* in the caller's order; NULL is the default */
    const uint32_t *last_readers;
    const hx_fusibility *fusibility;
    hx_id *families[HX_TRAIT_COUNT]; /* NULL where all values are alike */
    bool only_tensors_stray;         /* from the device of all else */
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

/* ---- Where a region ends ---- */

/* The end of the longest part of a run that is small enough. */
static size_t small_end(const hx_program *program, size_t first, size_t end)
{
    if (end - first <= MAX_OPERATIONS)
        return end;
    for (end = first + MAX_OPERATIONS; end > first; end--)
        if (program->ops.items[end - 1].def == &hx_op_rns_pack)
            return end;
    return first + MAX_OPERATIONS;
}

/* Of a value that goes with any family, and escapes: it would take the region's key set or device,
 * and may yet meet another. */
#define UNATTACHED (HX_NONE - 1)

/* Whether the operation is of the families of the region so far, which it then adds to. */
static bool joins_families(const fuser *f, const hx_op *op, size_t end, hx_id *region)
{
    const hx_program *program = f->rewriter->from;
    for (size_t trait = 0; trait < HX_TRAIT_COUNT; trait++) {
        if (!f->families[trait] || (f->only_tensors_stray && trait == HX_BY_DEVICE &&
                                    hx_type_of(program, op->first_result)->kind != HX_TENSOR))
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
 * to try. A deferred region is not `one_batch`, since its first run cuts it by shape. */
static size_t uniform_end(const fuser *f, size_t first, size_t end, bool one_batch)
{
    const hx_program *program = f->rewriter->from;
    hx_batch batch = {0};
    hx_id families[HX_TRAIT_COUNT] = {HX_NONE, HX_NONE};
    size_t last_result = first; /* the end after the latest value that escapes */
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &program->ops.items[i];
        if (hx_precedes_region(op))
            continue;
        const hx_batch *own = one_batch ? &result_type(program, i)->batch : &batch;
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
        for (size_t shorter; (shorter = uniform_end(f, first, *end, true)) < *end;)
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
    for (size_t k = 0; k < op->operand_count; k++) {
        hx_id id = op->operands[k];
        if (f->inner[id] != HX_NONE)
            continue;
        if (!hx_append(&f->inputs, id))
            return hx_failure();
        f->inner[id] = hx_add_input(body, hx_type_of(f->rewriter->from, id));
        if (f->inner[id] == HX_NONE)
            return hx_failure();
    }
    return hx_add_copy(body, op, f->inner);
}

static hx_status build_body(fuser *f, size_t first, size_t end, hx_program *body)
{
    f->inputs.count = 0;
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &f->rewriter->from->ops.items[i];
        if (hx_precedes_region(op)) {
            HX_TRY(hx_rewrite_copy(f->rewriter, op));
            continue;
        }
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

/* `region` comes with its definition and choices. It gets no body if nothing reads its results. */
static hx_status add_region(fuser *f, hx_op *region, size_t first, size_t end, hx_program *body)
{
    hx_rewriter *rewriter = f->rewriter;
    if (!body)
        return hx_failure();
    HX_TRY(build_body(f, first, end, body));
    hx_id next_result = 0;
    if (body->outputs.count > 0) {
        region->operands = f->inputs.items;
        region->operand_count = f->inputs.count;
        region->regions[0] = body;
        HX_TRY(hx_rewrite_operands(rewriter, region, region));
        next_result = hx_add_op(rewriter->to, region);
        if (next_result == HX_NONE)
            return hx_failure();
    }
    for (size_t i = first; i < end; i++) {
        const hx_op *op = &rewriter->from->ops.items[i];
        for (hx_id id = op->first_result; id < op->first_result + op->result_count; id++) {
            f->inner[id] = HX_NONE;
            if (is_read_after(f, id, end) && !hx_precedes_region(op))
                rewriter->ids[id] = next_result++;
        }
    }
    return HX_OK;
}

static hx_status add_matched(fuser *f, const char *matcher, size_t first, size_t end)
{
    hx_report *report = f->rewriter->context->report;
    HX_AUTO hx_program *body = hx_program_create(f->rewriter->from->params);
    hx_op region = {.def = &hx_op_fusion_region, .implementation = matcher};
    HX_TRY(add_region(f, &region, first, end, body));
    if (!region.regions[0])
        return HX_OK;
    hx_decide(report, "regions", "a region for %s",
              matcher ? matcher : "the default implementation");
    hx_count(report, "matched", computations(body));
    for (size_t i = 0; i < body->ops.count; i++) {
        const hx_op *op = &body->ops.items[i];
        if (hx_is_transform(op->def) && (op->ntt_width || op->implementation))
            hx_decide(report, "regrouped", "%s stays radix2_compact, at the planner's own widths",
                      op->def->name);
    }
    return HX_OK;
}

static hx_status add_deferred(fuser *f, size_t first, size_t end)
{
    const char *option = hx_option(f->rewriter->context, "implementations");
    const char *names = option ? option : "";
    hx_attribute attribute = hx_borrowed(names, strlen(names) + 1);
    HX_AUTO hx_program *body = hx_program_create(f->rewriter->from->params);
    hx_op region = {.def = &hx_op_fusion_deferred, .attributes = &attribute};
    HX_TRY(add_region(f, &region, first, end, body));
    if (region.regions[0])
        hx_decide(f->rewriter->context->report, "deferred",
                  "a region waits for the facts of its first run");
    return HX_OK;
}

static hx_status leave_outside(const fuser *f, size_t index, const char *reason)
{
    const hx_op *op = &f->rewriter->from->ops.items[index];
    hx_decide(f->rewriter->context->report, "kept", "%s: left outside, as %s", hx_op_name(op),
              reason);
    return hx_rewrite_copy(f->rewriter, op);
}

/* One operation alone is better off with the kernels that Eager has prepared. */
static hx_status add_open(fuser *f, size_t *next)
{
    size_t first = *next;
    *next = f->fusibility[first].deferred_end;
    for (size_t shorter; (shorter = uniform_end(f, first, *next, false)) < *next;)
        *next = shorter;
    if (*next > first + 1)
        return add_deferred(f, first, *next);
    *next = first + 1;
    return leave_outside(f, first, f->fusibility[first].obstacle);
}

/* Adds what starts at *next, and moves past it. */
static hx_status add_next(fuser *f, size_t *next)
{
    size_t first = *next;
    const hx_fusibility *own = &f->fusibility[first];
    if (own->is_open)
        return add_open(f, next);
    for (size_t m = 0; m < f->matchers.count; m++) {
        const char *matcher = f->matchers.items[m];
        *next = hx_is_ntt_fused(matcher) ? own->compact_end : own->end;
        HX_TRY(match(f, matcher, first, next));
        if (*next > first)
            return add_matched(f, matcher, first, *next);
    }
    *next = first + 1;
    return leave_outside(f, first,
                         own->obstacle ? own->obstacle : "no implementation takes it there");
}

static hx_status read_matchers(fuser *f)
{
    const char *option = hx_option(f->rewriter->context, "implementations");
    if (!option)
        return hx_append(&f->matchers, NULL) && hx_append(&f->matchers, hx_tensor_fused.name)
                   ? HX_OK
                   : hx_failure();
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
    const hx_rewriter *rewriter = f->rewriter;
    f->only_tensors_stray = !hx_trait_varies(rewriter->outermost, HX_BY_DEVICE) &&
                            (rewriter->in_region || hx_tensors_may_stray(rewriter->from));
    for (hx_trait trait = 0; trait < HX_TRAIT_COUNT; trait++) {
        if (!hx_trait_varies(rewriter->outermost, trait) &&
            !(trait == HX_BY_DEVICE && f->only_tensors_stray))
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
    HX_LOCAL hx_fusibility *fusibility = hx_find_fusibility(rewriter);
    if (!last_readers || !inner || !fusibility)
        return hx_failure();
    for (size_t id = 0; id < program->values.count; id++)
        inner[id] = HX_NONE;
    fuser f = {.rewriter = rewriter,
               .registry = hx_backend_registry(rewriter->context->engine->backend),
               .last_readers = last_readers,
               .fusibility = fusibility,
               .inner = inner};
    hx_status status = read_matchers(&f);
    if (status == HX_OK)
        status = find_families(&f);
    for (size_t next = 0; status == HX_OK && next < program->ops.count;)
        status = add_next(&f, &next);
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
