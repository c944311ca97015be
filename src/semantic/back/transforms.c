/* One linear transform for each part, so that its terms share their baby and giant steps. */
#include "base/progress.h"
#include "semantic/back/circuit.h"

typedef struct gathering {
    HX_ARRAY(hx_diagonal) diagonals;
    HX_ARRAY(double *) weights; /* which those point into */
} gathering;

static void clear_gathering(gathering *g)
{
    for (size_t i = 0; i < g->weights.count; i++)
        hx_free(g->weights.items[i]);
    hx_free(g->weights.items);
    hx_free(g->diagonals.items);
}

static hx_status gather(gathering *g, hx_part *part, const hx_slot_term *term, double *taken,
                        size_t lanes)
{
    if (!taken || !hx_append(&g->weights, taken)) {
        hx_free(taken);
        return hx_failure();
    }
    hx_diagonal next = {.values = taken, .length = part->period * lanes};
    for (size_t i = 0; i < term->diagonals.count; i++) {
        const hx_slot_diagonal *d = &term->diagonals.items[i];
        if (d->is_direct)
            continue;
        next.step = (int)(d->step * lanes);
        next.input =
            hx_intern(&part->feeds, &(hx_slot_feed){term->vertex, d->input}, sizeof(hx_slot_feed));
        next.output = hx_intern(&part->targets, &d->output, sizeof d->output);
        if (next.input == HX_NONE || next.output == HX_NONE || !hx_append(&g->diagonals, next))
            return hx_failure();
        next.values += next.length;
    }
    return HX_OK;
}

static hx_status make_transform(const hx_slot_circuit *circuit, const hx_slot_vertex *sum,
                                size_t index, size_t lanes, bool fewer_keys)
{
    HX_TRY(hx_poll_interrupt());
    hx_part *part = &sum->parts.items[index];
    HX_CLEANUP(clear_gathering) gathering g = {0};
    for (size_t i = 0; i < sum->vertex->sum.terms.count; i++)
        if (sum->terms[i].part == index && !sum->terms[i].is_exact)
            HX_TRY(gather(&g, part, &sum->terms[i], hx_diagonal_weights(circuit, sum, i, lanes),
                          lanes));
    if (g.diagonals.count == 0)
        return HX_OK;
    part->transform =
        hx_transform_from_diagonals(g.diagonals.items, g.diagonals.count, part->period * lanes,
                                    HX_TRANSFORM_OPTIONS(.fewer_keys = fewer_keys));
    return part->transform ? HX_OK : hx_failure();
}

hx_status hx_make_transforms(hx_slot_circuit *circuit, size_t lanes, bool fewer_keys)
{
    HX_FOR_EACH_LIVE (v, circuit)
        for (size_t i = 0; i < v->parts.count; i++)
            HX_TRY(make_transform(circuit, v, i, lanes, fewer_keys));
    return HX_OK;
}
