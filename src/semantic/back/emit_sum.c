/* A sum, part by part: early terms, the rescale, late terms, and the fold before or after those. */
#include "semantic/back/emitter.h"

/* A total that is NULL is 0. */
static hx_status add_to(const hx_circuit_emitter *e, hx_value **total, const hx_value *term)
{
    return hx_replace(total, *total ? hx_add(e->engine, *total, term) : hx_retain(term));
}

static hx_status add_direct(const hx_circuit_emitter *e, hx_value **total, const hx_value *block,
                            const hx_slot_diagonal *d, bool is_exact)
{
    int step = (int)(d->step * e->contract->lanes);
    HX_AUTO const hx_value *moved =
        step != 0 ? hx_rotate(e->engine, block, step, e->keys) : hx_retain(block);
    if (is_exact && d->weight == 1)
        return add_to(e, total, moved);
    if (is_exact && d->weight == -1 && *total)
        return hx_replace(total, hx_subtract(e->engine, *total, moved));
    HX_AUTO hx_value *weighted = is_exact
                                     ? hx_multiply_integer(e->engine, moved, (int64_t)d->weight)
                                     : hx_multiply_scalar(e->engine, moved, d->weight);
    return add_to(e, total, weighted);
}

static hx_status add_terms(hx_circuit_emitter *e, const hx_slot_vertex *sum, size_t part,
                           bool early, hx_values *totals)
{
    for (size_t i = 0; i < sum->vertex->sum.terms.count; i++) {
        const hx_slot_term *term = &sum->terms[i];
        if (term->part != part || term->is_early != early)
            continue;
        const hx_values *read =
            hx_blocks_at(e, term->vertex, hx_term_height(e->circuit, sum, term));
        if (!read)
            return hx_failure();
        for (size_t k = 0; k < term->diagonals.count; k++) {
            const hx_slot_diagonal *d = &term->diagonals.items[k];
            if (d->is_direct)
                HX_TRY(add_direct(e, &totals->items[d->output], read->items[d->input], d,
                                  term->is_exact));
        }
    }
    return HX_OK;
}

static hx_status add_transform(hx_circuit_emitter *e, const hx_part *part, unsigned height,
                               hx_values *totals)
{
    size_t count = part->feeds.entries.count;
    HX_LOCAL const hx_value **inputs = hx_allocate(count, sizeof(hx_value *));
    for (uint32_t i = 0; inputs && i < count; i++) {
        const hx_slot_feed *feed = hx_interned_key(&part->feeds, i);
        const hx_values *read = hx_blocks_at(e, feed->vertex, height);
        inputs[i] = read ? read->items[feed->block] : NULL;
    }
    HX_AUTO hx_encoded_transform *encoded = hx_transform_encode(
        e->engine, part->transform,
        HX_TRANSFORM_ENCODING(.depth = e->contract->params->depth - height, .unrescaled = true));
    HX_AUTO hx_values *outputs =
        inputs ? hx_apply_transform_blocks(e->engine, inputs, count, encoded, e->keys) : NULL;
    if (!outputs)
        return hx_failure();
    for (uint32_t i = 0; i < outputs->count; i++) {
        const uint32_t *block = hx_interned_key(&part->targets, i);
        HX_TRY(add_to(e, &totals->items[*block], outputs->items[i]));
    }
    return HX_OK;
}

/* Only a sum of one block has a part with a longer period. */
static hx_status fold(const hx_circuit_emitter *e, const hx_slot_vertex *sum, const hx_part *part,
                      hx_value **total)
{
    for (size_t half = sum->grid.period; half < part->period; half *= 2) {
        if (hx_value_components(*total) == 3)
            HX_TRY(hx_replace(total, hx_relinearize(e->engine, *total, e->keys)));
        size_t step = half * e->contract->lanes, hop = hx_fold_key(step, e->fewer_keys);
        HX_AUTO hx_value *moved = hx_retain(*total);
        for (size_t done = 0; done < step; done += hop)
            HX_TRY(hx_replace(&moved, hx_rotate(e->engine, moved, (int)hop, e->keys)));
        HX_TRY(add_to(e, total, moved));
    }
    return HX_OK;
}

static hx_status emit_part(hx_circuit_emitter *e, const hx_slot_vertex *sum, size_t index,
                           hx_values *totals)
{
    const hx_part *part = &sum->parts.items[index];
    if (part->transform)
        HX_TRY(add_transform(e, part, sum->height + 1, totals));
    HX_TRY(add_terms(e, sum, index, true, totals));
    if (hx_folds_early(part))
        HX_TRY(fold(e, sum, part, totals->items));
    for (size_t b = 0; b < totals->count; b++)
        if (totals->items[b])
            HX_TRY(hx_replace(&totals->items[b], hx_finish_product(e, totals->items[b])));
    HX_TRY(add_terms(e, sum, index, false, totals));
    return hx_folds_early(part) ? HX_OK : fold(e, sum, part, totals->items);
}

static hx_status add_constant(hx_circuit_emitter *e, const hx_slot_vertex *sum, hx_values *blocks)
{
    const hx_affine *form = &sum->vertex->sum;
    HX_LOCAL double *places = hx_allocate(sum->grid.blocks, sum->grid.period * sizeof *places);
    if (!places)
        return hx_failure();
    for (size_t i = 0; i < form->size; i++)
        places[sum->places[i]] = form->constant[i];
    return hx_add_places(e, sum, places, blocks);
}

/* Any block at the sum's height. Only an output can have no terms, and an input reaches the floor.
 */
static const hx_value *any_block(hx_circuit_emitter *e, const hx_slot_vertex *sum,
                                 const hx_values *blocks)
{
    for (size_t b = 0; b < blocks->count; b++)
        if (blocks->items[b])
            return blocks->items[b];
    const hx_values *anchor = hx_blocks_at(e, e->anchor, sum->height);
    return anchor ? anchor->items[0] : NULL;
}

hx_status hx_emit_sum(hx_circuit_emitter *e, const hx_slot_vertex *sum, hx_values *blocks)
{
    for (size_t i = 0; i < sum->parts.count; i++) {
        HX_AUTO hx_values *totals = hx_values_create(blocks->count);
        HX_TRY(totals ? emit_part(e, sum, i, totals) : hx_failure());
        for (size_t b = 0; b < blocks->count; b++)
            if (totals->items[b])
                HX_TRY(add_to(e, &blocks->items[b], totals->items[b]));
    }
    for (size_t b = 0; b < blocks->count; b++)
        if (!blocks->items[b])
            HX_TRY(hx_replace(&blocks->items[b],
                              hx_multiply_integer(e->engine, any_block(e, sum, blocks), 0)));
    return sum->vertex->sum.constant ? add_constant(e, sum, blocks) : HX_OK;
}
