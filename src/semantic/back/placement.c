/* Depths. Every vertex is computed as low as its readers allow, and so on the fewest primes; inputs
 * are encrypted there too. Each is at its depth's default scale, so scales always match. A part
 * adds all that it can before its one relinearization and its one rescale. */
#include "semantic/back/circuit.h"

unsigned hx_term_height(const hx_slot_circuit *circuit, const hx_slot_vertex *sum,
                        const hx_slot_term *term)
{
    return sum->height + (term->is_early && !circuit->vertices[term->vertex].is_deferred);
}

unsigned hx_operand_height(const hx_slot_vertex *v)
{
    const hx_polynomial *polynomial = v->vertex->polynomial;
    return v->height + (polynomial ? hx_polynomial_profile_of(polynomial)->depth : 1);
}

size_t hx_use_count(const hx_slot_vertex *v)
{
    return v->vertex->sum.terms.count + hx_operand_count(v->vertex);
}

hx_slot_use hx_use_at(const hx_slot_circuit *circuit, const hx_slot_vertex *v, size_t index)
{
    return v->vertex->kind == HX_VERTEX_SUM
               ? (hx_slot_use){v->terms[index].vertex, hx_term_height(circuit, v, &v->terms[index])}
               : (hx_slot_use){v->vertex->operands[index], hx_operand_height(v)};
}

/* Three components cannot be rotated, and must not be relinearized once for each copy. */
static bool can_defer(const hx_slot_vertex *sum, const hx_slot_term *term,
                      const hx_slot_vertex *read)
{
    return read->vertex->kind == HX_VERTEX_PRODUCT && read->vertex->readers == 1 &&
           term->is_exact && term->steps == 0 && sum->grid.blocks <= read->grid.blocks;
}

static void order_terms(hx_slot_circuit *circuit, hx_slot_vertex *sum)
{
    for (size_t i = 0; i < sum->vertex->sum.terms.count; i++) {
        hx_slot_term *term = &sum->terms[i];
        hx_slot_vertex *read = &circuit->vertices[term->vertex];
        hx_part *part = &sum->parts.items[term->part];
        read->is_deferred = can_defer(sum, term, read);
        term->is_early = read->is_deferred || !term->is_exact;
        part->has_early |= term->is_early;
        part->has_late |= !term->is_early;
        part->has_products |=
            read->is_deferred && !circuit->vertices[read->vertex->operands[1]].vertex->is_plaintext;
    }
}

static void demand(hx_slot_vertex *read, unsigned height)
{
    read->lowest = HX_MIN(read->lowest, height);
    read->height = HX_MAX(read->height, height);
}

void hx_place_depths(hx_slot_circuit *circuit)
{
    circuit->depth = 0;
    for (size_t i = 0; i < circuit->count; i++) {
        circuit->vertices[i].lowest = UINT32_MAX;
        circuit->vertices[i].height = circuit->floor;
    }
    for (size_t i = circuit->count; i-- > 0;) {
        hx_slot_vertex *v = &circuit->vertices[i];
        if (!v->vertex)
            continue;
        if (v->vertex->is_output)
            demand(v, circuit->floor);
        if (v->is_bootstrapped)
            v->height = circuit->floor;
        v->lowest = HX_MIN(v->lowest, v->height); /* for a view that only gives zeros */
        circuit->depth = HX_MAX(circuit->depth, v->height);
        order_terms(circuit, v);
        for (size_t k = 0; k < hx_use_count(v); k++) {
            hx_slot_use read = hx_use_at(circuit, v, k);
            demand(&circuit->vertices[read.vertex], read.height);
        }
    }
}
