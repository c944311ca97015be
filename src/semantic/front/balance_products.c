/* Multiplies the factors of a product in the order of least depth: always the two that are ready
 * first, as in Huffman's algorithm. A product that is no shallower that way stays as it was. */
#include "ops/catalogue.h"
#include "semantic/front/emit.h"
#include "semantic/front/passes.h"
#include "semantic/front/series.h"

#include <math.h>
#include <stdlib.h>

#define FUNCTION_DEPTH 5 /* a guess, since functions are fitted later */

/* A constant far from 1 keeps its place, where it may be what holds a magnitude in check. */
#define MILD_FACTOR 256.0

typedef struct term {
    unsigned depth;
    hx_id id;
} term;

typedef struct balancer {
    hx_rewriter *rewriter;
    uint32_t *readers; /* these three are by old id */
    unsigned *depths;
    bool *is_inner; /* a product that only another product reads, and that is taken apart */
    hx_ids pending;
    HX_ARRAY(term) terms;
} balancer;

static void clear_balancer(balancer *b)
{
    hx_free(b->readers);
    hx_free(b->depths);
    hx_free(b->is_inner);
    hx_free(b->pending.items);
    hx_free(b->terms.items);
}

static unsigned own_depth(const hx_op *op)
{
    hx_semantic_code code = hx_semantic_code_of(op->def);
    if (code == HX_SEM_POLYNOMIAL || code == HX_SEM_CHEBYSHEV)
        return (unsigned)ceil(log2((double)hx_series_of(op).count));
    if (code == HX_SEM_MULTIPLY || code == HX_SEM_MATMUL || code == HX_SEM_MEAN)
        return 1;
    return code > HX_SEM_CHEBYSHEV && !hx_is_assertion(code) ? FUNCTION_DEPTH : 0;
}

/* A square stays whole, since its range is not negative. */
static bool can_regroup(const hx_program *program, const hx_op *op)
{
    if (!op || op->def != &hx_op_semantic_multiply || op->operands[0] == op->operands[1])
        return false;
    const hx_dense *dense = hx_constant_of(program, op->operands[1]);
    for (size_t i = 0; dense && i < hx_batch_size(&dense->shape); i++)
        if (fabs(dense->numbers[i]) > MILD_FACTOR || fabs(dense->numbers[i]) < 1 / MILD_FACTOR)
            return false;
    return true;
}

static hx_status collect_terms(balancer *b, const hx_op *root)
{
    b->terms.count = 0;
    if (!hx_append(&b->pending, root->first_result))
        return hx_failure();
    while (b->pending.count > 0) {
        const hx_op *op = hx_definer(b->rewriter->from, b->pending.items[--b->pending.count]);
        for (size_t k = 0; k < 2; k++) {
            hx_id id = op->operands[k];
            term leaf = {b->depths[id], hx_rewritten(b->rewriter, id)};
            if (!(b->is_inner[id] ? hx_append(&b->pending, id) : hx_append(&b->terms, leaf)))
                return hx_failure();
        }
    }
    return HX_OK;
}

/* Equal factors become neighbours, and so squares. */
static int compare_terms(const void *first, const void *second)
{
    const term *a = first, *b = second;
    return a->depth != b->depth ? (a->depth > b->depth) - (a->depth < b->depth)
                                : (a->id > b->id) - (a->id < b->id);
}

/* Products are made in the order of their depths, so they queue up in the places that are free. */
static term multiply_terms(const hx_emitter *e, term *terms, size_t count)
{
    size_t next = 0, made = 0, used = 0;
    for (; made + 1 < count; made++) {
        term pair[2];
        for (size_t k = 0; k < 2; k++)
            pair[k] = next < count && (used == made || terms[next].depth <= terms[used].depth)
                          ? terms[next++]
                          : terms[used++];
        terms[made].depth = HX_MAX(pair[0].depth, pair[1].depth) + 1;
        terms[made].id = e ? hx_emit_binary(e, HX_SEM_MULTIPLY, pair[0].id, pair[1].id) : HX_NONE;
    }
    return terms[made - 1];
}

static hx_id balance_op(void *context, const hx_emitter *e, const hx_op *op)
{
    balancer *b = context;
    const hx_op *written = hx_definer(b->rewriter->from, op->first_result);
    unsigned *depth = &b->depths[op->first_result];
    for (size_t k = 0; k < op->operand_count; k++)
        *depth = HX_MAX(*depth, b->depths[written->operands[k]]);
    *depth += own_depth(op);
    if (b->is_inner[op->first_result] || !can_regroup(b->rewriter->from, written))
        return hx_emit(e, op);
    if (collect_terms(b, written) != HX_OK)
        return HX_NONE;
    qsort(b->terms.items, b->terms.count, sizeof(term), compare_terms);
    HX_LOCAL term *trial = hx_duplicate(b->terms.items, b->terms.count, sizeof *trial);
    if (!trial)
        return HX_NONE;
    if (multiply_terms(NULL, trial, b->terms.count).depth >= *depth)
        return hx_emit(e, op);
    hx_decide(b->rewriter->context->report, "balanced", "a product of %zu factors: regrouped",
              b->terms.count);
    term product = multiply_terms(e, b->terms.items, b->terms.count);
    *depth = product.depth;
    return product.id;
}

static hx_status balance_products(hx_rewriter *rewriter)
{
    const hx_program *from = rewriter->from;
    HX_CLEANUP(clear_balancer)
    balancer b = {rewriter, hx_count_readers(from),
                  .depths = hx_allocate(from->values.count, sizeof *b.depths),
                  .is_inner = hx_allocate(from->values.count, sizeof *b.is_inner)};
    if (!b.readers || !b.depths || !b.is_inner)
        return hx_failure();
    for (size_t i = 0; i < from->ops.count; i++) {
        const hx_op *op = &from->ops.items[i];
        for (size_t k = 0; k < 2 && can_regroup(from, op); k++) {
            hx_id id = op->operands[k];
            b.is_inner[id] = b.readers[id] == 1 && can_regroup(from, hx_definer(from, id));
        }
    }
    return hx_rewrite_ops(rewriter, balance_op, &b);
}

const hx_pass_def hx_pass_balance_products = {
    .name = "balance-products",
    .summary = "Multiply the factors of each product in the order of least depth.",
    .run = balance_products,
};
