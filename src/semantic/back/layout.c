/* Giving each entry its place, and finding the diagonals of each map between places. */
#include "base/progress.h"
#include "semantic/back/circuit.h"

#include <math.h>
#include <string.h>

#define MAX_DIRECT_STEPS 4 /* beyond which baby and giant steps are worth a depth */

static void clear_vertex(hx_slot_vertex *v)
{
    for (size_t i = 0; v->terms && i < v->vertex->sum.terms.count; i++) {
        hx_interner_clear(&v->terms[i].numbers);
        hx_free(v->terms[i].diagonals.items);
    }
    for (size_t i = 0; i < v->parts.count; i++) {
        hx_release(v->parts.items[i].transform);
        hx_interner_clear(&v->parts.items[i].feeds);
        hx_interner_clear(&v->parts.items[i].targets);
    }
    hx_free(v->parts.items);
    hx_free(v->terms);
    hx_free(v->places);
    hx_free(v->occupied);
}

static void destroy_circuit(void *object)
{
    hx_slot_circuit *circuit = object;
    for (size_t i = 0; i < circuit->count; i++)
        clear_vertex(&circuit->vertices[i]);
    for (size_t i = 0; i < HX_MAX_BOOTSTRAPPERS; i++)
        hx_release(circuit->bootstrappers[i]);
    hx_release(circuit->graph);
}

static const hx_class circuit_class = {.name = "hx_slot_circuit", .destroy = destroy_circuit};

/* The axis of a frame that is number `inner` from the innermost. */
static size_t axis_at(const hx_tensor_frame *frame, bool by_columns, size_t inner)
{
    size_t rank = frame->shape.rank;
    if (!by_columns)
        return rank - 1 - inner;
    return frame->sums_first_axis ? (inner + 1) % rank : inner;
}

static const hx_lattice *lattice_of(const hx_slot_vertex *v, hx_layout_choice choice)
{
    const hx_lattice *lattice = &v->vertex->frame.lattice;
    return choice.order == HX_ON_LATTICES && lattice->channels > 0 ? lattice : NULL;
}

/* Sets the view and the grid, and gives the step in places along each axis of the frame. */
static void arrange(hx_slot_vertex *v, hx_layout_choice choice, int64_t *steps)
{
    const hx_tensor_frame *frame = &v->vertex->frame;
    hx_walk walk = v->vertex->walk;
    if (v->vertex->kind != HX_VERTEX_VIEW)
        hx_row_major_strides(&frame->shape, walk.strides);
    hx_slot_view view = {.source = v->vertex->source, .offset = walk.offset};
    if (v->spread > 1)
        view.extents[view.rank++] = v->spread;
    size_t position[HX_MAX_RANK];
    for (size_t inner = 0; inner < frame->shape.rank; inner++) {
        size_t axis = axis_at(frame, choice.order == HX_BY_COLUMNS, inner);
        position[axis] = view.rank;
        if (frame->shape.shape[axis] == 1)
            continue;
        view.extents[view.rank] = frame->shape.shape[axis];
        view.strides[view.rank++] = walk.strides[axis];
    }
    v->view = view;
    v->grid = hx_grid_of(&view, choice.width);
    for (size_t inner = 0; inner < frame->shape.rank; inner++) {
        size_t axis = axis_at(frame, choice.order == HX_BY_COLUMNS, inner);
        steps[axis] = v->grid.steps[position[axis]];
    }
    if (lattice_of(v, choice)) {
        hx_slot_view all = {.rank = 1, .extents = {hx_lattice_span(&frame->lattice)}};
        v->grid = hx_grid_of(&all, choice.width);
        v->grid.entries = hx_batch_size(&frame->shape);
    }
}

/* With each entry in g neighbouring places, a row can take the copy that is a multiple of g away.
 * So a dense map has g times fewer diagonals, as long as g is within its result's period. */
static void choose_spreads(hx_slot_circuit *circuit)
{
    for (size_t i = 0; i < circuit->count; i++) {
        hx_slot_vertex *v = &circuit->vertices[i];
        if (!v->vertex)
            continue;
        int64_t steps[HX_MAX_RANK];
        arrange(v, circuit->choice, steps);
        v->spread = v->vertex->may_spread ? circuit->choice.width / v->grid.period : 1;
        for (size_t k = 0; k < v->vertex->sum.terms.count; k++) {
            hx_slot_vertex *read = &circuit->vertices[v->vertex->sum.terms.items[k].vertex];
            read->spread = HX_MIN(read->spread, v->grid.period);
        }
    }
}

static hx_status find_places(hx_slot_circuit *circuit, hx_slot_vertex *v)
{
    const hx_batch *shape = &v->vertex->frame.shape;
    int64_t steps[HX_MAX_RANK];
    arrange(v, circuit->choice, steps);
    if (v->grid.blocks * v->grid.period > HX_MAX_ENTRIES)
        return hx_fail(HX_ERROR_STATE,
                       "compile: a tensor shaped %s is too large; use smaller ones, or make their "
                       "rows samples",
                       hx_batch_text(shape).chars);
    const hx_lattice *lattice = lattice_of(v, circuit->choice);
    v->places = lattice ? hx_lattice_places(lattice)
                        : hx_affine_indices(shape->shape, steps, shape->rank, 0);
    v->occupied = hx_allocate(v->grid.blocks, sizeof *v->occupied);
    if (!v->places || !v->occupied)
        return hx_failure();
    int shift = __builtin_ctzll(v->grid.period);
    for (size_t i = 0, size = hx_batch_size(shape); i < size; i++)
        v->occupied[v->places[i] >> shift] += (uint32_t)v->spread;
    return HX_OK;
}

/* Where one weight of a map goes. */
typedef struct route {
    uint32_t diagonal[3]; /* output, input and step */
    size_t position;
} route;

/* If the input's period is the longer one, the weight goes to the nearest of the positions that
 * will be folded onto its row's. So no term has more steps than the shorter period. */
static inline route route_of(const hx_slot_vertex *to, size_t row, const hx_slot_vertex *from,
                             size_t column)
{
    size_t out = to->grid.period, in = from->grid.period;
    size_t target = to->places[row], source = from->places[column] + (target & (from->spread - 1));
    size_t step = (source - target) & (HX_MIN(in, out) - 1);
    return (route){{(uint32_t)(target >> __builtin_ctzll(out)),
                    (uint32_t)(source >> __builtin_ctzll(in)), (uint32_t)step},
                   in > out ? (source - step) & (in - 1) : target & (out - 1)};
}

/* `latest` is the diagonal of the weight before, which most weights share. */
static hx_slot_diagonal *diagonal_for(hx_slot_term *term, const route *way,
                                      hx_slot_diagonal *latest)
{
    const uint32_t *key = way->diagonal;
    if (latest && latest->output == key[0] && latest->input == key[1] && latest->step == key[2])
        return latest;
    uint32_t number = hx_intern(&term->numbers, key, sizeof way->diagonal);
    hx_slot_diagonal fresh = {key[0], key[1], key[2], .is_scalar = true};
    if (number == HX_NONE ||
        (number == term->diagonals.count && !hx_append(&term->diagonals, fresh)))
        return NULL;
    return &term->diagonals.items[number];
}

static hx_status find_diagonals(hx_slot_term *term, const hx_map *map, const hx_slot_vertex *to,
                                const hx_slot_vertex *from)
{
    hx_slot_diagonal *diagonal = NULL;
    for (size_t row = 0; row < map->rows; row++)
        for (size_t k = map->starts[row]; k < map->starts[row + 1]; k++) {
            if (map->weights[k] == 0)
                continue;
            route way = route_of(to, row, from, map->columns[k]);
            diagonal = diagonal_for(term, &way, diagonal);
            if (!diagonal)
                return hx_failure();
            if (diagonal->count++ == 0)
                diagonal->weight = map->weights[k];
            diagonal->is_scalar &= diagonal->weight == map->weights[k];
        }
    return HX_OK;
}

static hx_status classify(hx_slot_term *term, const hx_slot_vertex *from, size_t period, bool masks)
{
    HX_LOCAL bool *is_step = hx_allocate(from->grid.period, sizeof *is_step);
    if (!is_step)
        return hx_failure();
    for (size_t i = 0; i < term->diagonals.count; i++) {
        uint32_t step = term->diagonals.items[i].step;
        term->steps += step != 0 && !is_step[step];
        is_step[step] = true;
    }
    term->is_exact = true;
    for (size_t i = 0; i < term->diagonals.count; i++) {
        hx_slot_diagonal *d = &term->diagonals.items[i];
        d->is_scalar &=
            !masks && d->count == from->occupied[d->input] * (period / from->grid.period);
        d->is_direct = d->is_scalar && (d->step == 0 || term->steps <= MAX_DIRECT_STEPS);
        term->is_exact &= d->is_direct && d->weight == rint(d->weight) && fabs(d->weight) < 0x1p53;
    }
    return HX_OK;
}

static hx_status lay_out_terms(hx_slot_circuit *circuit, hx_slot_vertex *v)
{
    HX_TRY(hx_poll_interrupt());
    const hx_affine *sum = &v->vertex->sum;
    v->terms = hx_allocate(sum->terms.count, sizeof *v->terms);
    if (!v->terms)
        return hx_failure();
    bool masks = circuit->choice.masks_trips && v->vertex->ends_trip && hx_unused_places(v) > 0;
    for (size_t i = 0; i < sum->terms.count; i++) {
        hx_slot_term *term = &v->terms[i];
        term->vertex = sum->terms.items[i].vertex;
        const hx_slot_vertex *from = &circuit->vertices[term->vertex];
        hx_part part = {.period = HX_MAX(from->grid.period, v->grid.period)};
        while (term->part < v->parts.count && v->parts.items[term->part].period != part.period)
            term->part++;
        if (term->part == v->parts.count && !hx_append(&v->parts, part))
            return hx_failure();
        HX_TRY(find_diagonals(term, sum->terms.items[i].map, v, from));
        HX_TRY(classify(term, from, part.period, masks));
    }
    return HX_OK;
}

hx_slot_circuit *hx_lay_out(const hx_tensor_graph *graph, hx_layout_choice choice)
{
    size_t count = graph->vertices.count;
    HX_AUTO hx_slot_circuit *circuit =
        hx_object_create(&circuit_class, sizeof *circuit + count * sizeof(hx_slot_vertex));
    if (!circuit)
        return NULL;
    circuit->graph = hx_retain(graph);
    circuit->choice = choice;
    circuit->count = count;
    for (size_t i = 0; i < count; i++)
        if (graph->vertices.items[i].readers > 0)
            circuit->vertices[i].vertex = &graph->vertices.items[i];
    choose_spreads(circuit);
    for (hx_slot_vertex *v = circuit->vertices; v < circuit->vertices + count; v++)
        if (v->vertex && (find_places(circuit, v) != HX_OK || lay_out_terms(circuit, v) != HX_OK))
            return NULL;
    circuit->choice.width = 1;
    HX_FOR_EACH_LIVE (v, circuit)
        circuit->choice.width = HX_MAX(circuit->choice.width, v->grid.period);
    hx_place_depths(circuit);
    return hx_take(&circuit);
}

double *hx_diagonal_weights(const hx_slot_circuit *circuit, const hx_slot_vertex *sum, size_t term,
                            size_t lanes)
{
    const hx_slot_term *laid = &sum->terms[term];
    const hx_map *map = sum->vertex->sum.terms.items[term].map;
    size_t length = sum->parts.items[laid->part].period * lanes, count = 0;
    HX_LOCAL size_t *starts = hx_allocate(laid->diagonals.count, sizeof *starts);
    for (size_t i = 0; starts && i < laid->diagonals.count; i++)
        starts[i] = laid->diagonals.items[i].is_direct ? SIZE_MAX : length * count++;
    double *weights = starts ? hx_allocate(count, length * sizeof *weights) : NULL;
    for (size_t row = 0; weights && count > 0 && row < map->rows; row++)
        for (size_t k = map->starts[row]; k < map->starts[row + 1]; k++) {
            if (map->weights[k] == 0)
                continue;
            route way = route_of(sum, row, &circuit->vertices[laid->vertex], map->columns[k]);
            size_t start =
                starts[hx_interner_find(&laid->numbers, way.diagonal, sizeof way.diagonal)];
            for (size_t lane = 0; start != SIZE_MAX && lane < lanes; lane++)
                weights[start + way.position * lanes + lane] = map->weights[k];
        }
    return weights;
}

hx_slot_view hx_output_view(const hx_slot_circuit *circuit, size_t output)
{
    hx_vertex whole = {.frame =
                           circuit->graph->vertices.items[circuit->graph->outputs[output]].frame};
    hx_slot_vertex v = {.vertex = &whole};
    int64_t steps[HX_MAX_RANK];
    arrange(&v, circuit->choice, steps);
    return v.view;
}

bool hx_same_places(const hx_slot_view *a, const hx_slot_view *b)
{
    return a->source == b->source && a->offset == b->offset && a->rank == b->rank &&
           memcmp(a->extents, b->extents, a->rank * sizeof *a->extents) == 0 &&
           memcmp(a->strides, b->strides, a->rank * sizeof *a->strides) == 0;
}
