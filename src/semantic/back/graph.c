/* Adding vertices. */
#include "semantic/back/graph.h"

#include "semantic/client/packing.h"

#include <math.h>
#include <string.h>

#define DENSE_TERMS 4 /* to a row, from which spreading a view saves diagonals */

void hx_affine_clear(hx_affine *form)
{
    for (size_t i = 0; i < form->terms.count; i++)
        hx_release(form->terms.items[i].map);
    hx_free(form->terms.items);
    hx_free(form->constant);
    *form = (hx_affine){.size = form->size};
}

static void clear_vertex(hx_vertex *vertex)
{
    hx_affine_clear(&vertex->sum);
    hx_release(vertex->polynomial);
}

static void destroy_graph(void *object)
{
    hx_tensor_graph *graph = object;
    for (size_t i = 0; i < graph->vertices.count; i++)
        clear_vertex(&graph->vertices.items[i]);
    hx_free(graph->vertices.items);
    hx_interner_clear(&graph->views);
    hx_free(graph->view_vertices.items);
    hx_free(graph->outputs);
    hx_free(graph->loops.items);
    hx_release(graph->front);
}

static const hx_class graph_class = {.name = "hx_tensor_graph", .destroy = destroy_graph};

hx_tensor_graph *hx_tensor_graph_create(const hx_front *front)
{
    HX_AUTO hx_tensor_graph *graph = hx_object_create(&graph_class, sizeof *graph);
    if (!graph)
        return NULL;
    graph->front = hx_retain(front);
    graph->outputs = hx_allocate(front->output_count, sizeof *graph->outputs);
    return graph->outputs ? hx_take(&graph) : NULL;
}

double hx_largest_of(const double *numbers, size_t count)
{
    double largest = 0;
    for (size_t i = 0; numbers && i < count; i++)
        largest = HX_MAX(largest, fabs(numbers[i]));
    return largest;
}

uint32_t hx_add_vertex(hx_tensor_graph *graph, hx_vertex vertex)
{
    if (vertex.operands[0] != HX_NONE && vertex.operands[1] != HX_NONE &&
        hx_append(&graph->vertices, vertex))
        return (uint32_t)graph->vertices.count - 1;
    clear_vertex(&vertex);
    return HX_NONE;
}

hx_status hx_add_term(const hx_tensor_graph *graph, hx_affine *form, uint32_t vertex,
                      const hx_map *outer, const hx_map *inner)
{
    if (vertex == HX_NONE || !outer || !inner)
        return hx_failure();
    size_t at = 0;
    while (at < form->terms.count && form->terms.items[at].vertex != vertex)
        at++;
    if (at == form->terms.count && !hx_append(&form->terms, ((hx_term){.vertex = vertex})))
        return hx_failure();
    hx_term *term = &form->terms.items[at];
    const hx_map *sum = hx_map_compose(term->map, outer, inner,
                                       hx_batch_size(&graph->vertices.items[vertex].frame.shape));
    hx_release(term->map);
    term->map = sum;
    if (!sum || sum->largest == 0) {
        hx_release(sum);
        *term = form->terms.items[--form->terms.count];
    }
    return sum ? HX_OK : hx_failure();
}

/* `wanted` gives the frame, the walk and the two flags. */
static uint32_t view_of(hx_tensor_graph *graph, uint32_t source, const hx_vertex *wanted)
{
    hx_vertex view = graph->vertices.items[source];
    view.kind = HX_VERTEX_VIEW;
    view.frame = wanted->frame;
    view.walk = wanted->walk;
    view.is_plaintext = wanted->is_plaintext;
    view.may_spread = wanted->may_spread;
    if (view.is_plaintext) /* it cannot change depth, so each product has its own */
        return hx_add_vertex(graph, view);
    struct {
        hx_batch shape;
        hx_walk walk;
        size_t source, sums_first_axis, may_spread;
    } key = {view.frame.shape, view.walk, source, view.frame.sums_first_axis, view.may_spread};
    uint32_t number = hx_intern(&graph->views, &key, sizeof key);
    if (number == HX_NONE || (number == graph->view_vertices.count &&
                              !hx_append(&graph->view_vertices, hx_add_vertex(graph, view))))
        return HX_NONE;
    return graph->view_vertices.items[number];
}

static uint32_t whole_view(hx_tensor_graph *graph, uint32_t source, bool may_spread)
{
    hx_vertex wanted = {.frame = graph->vertices.items[source].frame, .may_spread = may_spread};
    hx_row_major_strides(&wanted.frame.shape, wanted.walk.strides);
    for (size_t axis = 0; axis < wanted.frame.shape.rank; axis++)
        if (wanted.frame.shape.shape[axis] == 1)
            wanted.walk.strides[axis] = 0; /* as hx_map_is_walk has it */
    return view_of(graph, source, &wanted);
}

/* Adds a term to a sum. If it reads a source, its owner does the slicing and broadcasting. */
static hx_status add_through_view(hx_tensor_graph *graph, hx_vertex *sum, const hx_term *term,
                                  bool may_be_plaintext)
{
    const hx_map *map = term->map;
    const hx_vertex *read = &graph->vertices.items[term->vertex];
    HX_AUTO hx_map *identity = hx_map_diagonal(map->rows, NULL, 1);
    if (read->kind != HX_VERTEX_SOURCE)
        return hx_add_term(graph, &sum->sum, term->vertex, identity, map);
    hx_vertex wanted = {.frame = sum->frame};
    bool is_image = sum->frame.lattice.channels > 0;
    if (is_image || !hx_map_is_walk(map, &sum->frame.shape, &wanted.walk)) {
        bool is_dense = !is_image && map->count >= DENSE_TERMS * map->rows && !map->is_uniform;
        return hx_add_term(graph, &sum->sum, whole_view(graph, term->vertex, is_dense), identity,
                           map);
    }
    HX_AUTO hx_map *weights = hx_map_diagonal(map->rows, map->weights, 1);
    wanted.is_plaintext = may_be_plaintext && read->is_public && weights && weights->is_identity;
    return hx_add_term(graph, &sum->sum, view_of(graph, term->vertex, &wanted), identity, weights);
}

hx_status hx_read_as_views(hx_tensor_graph *graph, hx_affine *form, const hx_batch *shape)
{
    HX_CLEANUP(clear_vertex) hx_vertex sum = {.frame.shape = *shape, .sum.size = form->size};
    HX_AUTO hx_map *identity = hx_map_diagonal(form->size, NULL, 1);
    for (size_t i = 0; i < form->terms.count; i++) {
        const hx_term *term = &form->terms.items[i];
        hx_walk walk;
        HX_TRY(hx_map_is_walk(term->map, shape, &walk)
                   ? add_through_view(graph, &sum, term, false)
                   : hx_add_term(graph, &sum.sum, term->vertex, identity, term->map));
    }
    hx_affine old = *form;
    *form = sum.sum;
    form->constant = hx_take(&old.constant);
    sum.sum = old;
    return HX_OK;
}

bool hx_same_frame(const hx_tensor_frame *a, const hx_tensor_frame *b)
{
    return hx_batch_equal(&a->shape, &b->shape) && a->sums_first_axis == b->sums_first_axis &&
           memcmp(&a->lattice, &b->lattice, sizeof a->lattice) == 0;
}

uint32_t hx_vertex_for(hx_tensor_graph *graph, const hx_affine *form, const hx_vertex *like)
{
    HX_CLEANUP(clear_vertex)
    hx_vertex sum = {.kind = HX_VERTEX_SUM,
                     .frame = like->frame,
                     .blame = like->blame,
                     .magnitude = like->magnitude,
                     .sum.size = form->size};
    double bound = hx_largest_of(form->constant, form->size);
    bool has_constant = bound > 0;
    for (size_t i = 0; i < form->terms.count; i++) {
        const hx_term *term = &form->terms.items[i];
        bound += term->map->gain * graph->vertices.items[term->vertex].magnitude;
    }
    sum.magnitude = fmin(sum.magnitude, bound);
    bool is_lone = form->terms.count == 1 && !has_constant;
    for (size_t i = 0; i < form->terms.count; i++)
        if (add_through_view(graph, &sum, &form->terms.items[i], is_lone && like->is_plaintext) !=
            HX_OK)
            return HX_NONE;
    const hx_term *only = is_lone && sum.sum.terms.count == 1 ? sum.sum.terms.items : NULL;
    if (only && only->map->is_identity &&
        hx_same_frame(&graph->vertices.items[only->vertex].frame, &sum.frame))
        return only->vertex;
    if (has_constant) {
        sum.sum.constant = hx_duplicate(form->constant, form->size, sizeof(double));
        if (!sum.sum.constant)
            return HX_NONE;
    }
    hx_vertex moved = sum;
    sum = (hx_vertex){0};
    return hx_add_vertex(graph, moved);
}

/* Constants are added to a zero that is made from a ciphertext. */
static hx_status keep_a_ciphertext(hx_tensor_graph *graph)
{
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const hx_vertex *vertex = &graph->vertices.items[i];
        if (vertex->kind == HX_VERTEX_VIEW && vertex->readers > 0 && !vertex->is_plaintext)
            return HX_OK;
    }
    uint32_t view = whole_view(graph, 0, false); /* the first vertex is an input's */
    if (view == HX_NONE)
        return hx_failure();
    graph->vertices.items[view].readers++;
    return HX_OK;
}

hx_status hx_close_graph(hx_tensor_graph *graph)
{
    hx_vertex *vertices = graph->vertices.items;
    for (size_t i = 0; i < graph->front->output_count; i++) {
        vertices[graph->outputs[i]].readers++;
        vertices[graph->outputs[i]].is_output = true;
    }
    for (size_t i = graph->vertices.count; i-- > 0;) {
        const hx_vertex *vertex = &vertices[i];
        if (vertex->readers == 0)
            continue;
        for (size_t k = 0; k < vertex->sum.terms.count; k++)
            vertices[vertex->sum.terms.items[k].vertex].readers++;
        for (size_t k = 0; k < hx_operand_count(vertex); k++)
            vertices[vertex->operands[k]].readers++;
    }
    return keep_a_ciphertext(graph);
}
