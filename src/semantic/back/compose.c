/* From the expanded Program to a graph. Each value is kept as an affine form of vertices, and a
 * linear operation only changes the form. A form becomes a vertex when a product, a polynomial or
 * an output needs it, or when carrying it on would cost more than that. */
#include "base/progress.h"
#include "semantic/back/graph.h"
#include "semantic/back/operations.h"
#include "semantic/client/packing.h"

#include <math.h>
#include <string.h>

#define SCAN_RADIX 64 /* the most terms to an entry in one stage of a cumulative sum */

/* A value, or a step on the way to one. */
typedef struct pending {
    hx_affine form;
    hx_vertex like;  /* its frame, blame and magnitude */
    uint32_t vertex; /* that has its value, once there is one */
    size_t readers;  /* that are still to come */
} pending;

typedef struct composer {
    hx_tensor_graph *graph;
    const hx_front *front;
    pending *values;   /* by id */
    int64_t loop;      /* the number of the latest one */
    size_t trip_start; /* the first vertex of its latest trip */
} composer;

static void clear_pending(pending *value)
{
    hx_affine_clear(&value->form);
}

static void clear_composer(composer *c)
{
    for (size_t id = 0; c->values && id < c->front->value_count; id++)
        clear_pending(&c->values[id]);
    hx_free(c->values);
    hx_release(c->graph);
}

static pending pending_in(hx_tensor_frame frame, hx_blame blame, double magnitude)
{
    return (pending){.form.size = hx_batch_size(&frame.shape),
                     .like = {.frame = frame, .blame = blame, .magnitude = magnitude},
                     .vertex = HX_NONE};
}

static pending pending_like(const pending *other)
{
    return pending_in(other->like.frame, other->like.blame, other->like.magnitude);
}

static pending *operand_of(const composer *c, hx_id id, size_t index)
{
    return &c->values[c->front->values[id].op->operands[index]];
}

static hx_status add_multiple(composer *c, pending *value, uint32_t vertex, double factor)
{
    HX_AUTO hx_map *scaling = hx_map_diagonal(value->form.size, NULL, factor);
    HX_AUTO hx_map *identity = hx_map_diagonal(value->form.size, NULL, 1);
    return hx_add_term(c->graph, &value->form, vertex, scaling, identity);
}

/* Makes the value a new vertex, which `own` gives the rest of. */
static hx_status become(composer *c, pending *value, hx_vertex own)
{
    own.frame = value->like.frame;
    own.blame = value->like.blame;
    own.magnitude = value->like.magnitude;
    return add_multiple(c, value, hx_add_vertex(c->graph, own), 1);
}

static uint32_t vertex_of(composer *c, pending *value)
{
    if (value->vertex == HX_NONE)
        value->vertex = hx_vertex_for(c->graph, &value->form, &value->like);
    return value->vertex;
}

/* The fraction, such as a mean's 1/n, that all weights are; or else 1. */
static double common_fraction(const hx_affine *form)
{
    double fraction = form->terms.items[0].map->largest;
    for (size_t i = 0; i < form->terms.count; i++)
        if (!form->terms.items[i].map->is_uniform || form->terms.items[i].map->largest != fraction)
            return 1;
    return fmin(fraction, 1);
}

/* Makes the terms one vertex. The constant and a common fraction stay outside, where they may yet
 * join another map for nothing. */
static hx_status settle(composer *c, pending *value)
{
    hx_affine *form = &value->form;
    double fraction = common_fraction(form);
    HX_CLEANUP(clear_pending) pending core = pending_like(value);
    core.like.blame.factor *= fraction;
    core.like.magnitude += hx_largest_of(form->constant, form->size);
    core.like.magnitude /= fraction;
    for (size_t i = 0; i < form->terms.count; i++) {
        HX_AUTO hx_map *whole = hx_map_divided(form->terms.items[i].map, fraction);
        HX_AUTO hx_map *identity = hx_map_diagonal(form->size, NULL, 1);
        HX_TRY(hx_add_term(c->graph, &core.form, form->terms.items[i].vertex, identity, whole));
    }
    double *constant = hx_take(&form->constant);
    hx_affine_clear(form);
    form->constant = constant;
    return add_multiple(c, value, vertex_of(c, &core), fraction);
}

static size_t weights_in(const hx_affine *form)
{
    size_t count = 0;
    for (size_t i = 0; i < form->terms.count; i++)
        count += form->terms.items[i].map->count;
    return count;
}

/* result += map * operand. It takes the map. */
static hx_status apply(composer *c, pending *result, hx_map *taken, pending *operand)
{
    HX_AUTO hx_map *map = taken;
    if (!map)
        return hx_failure();
    const hx_affine *form = &operand->form;
    size_t work = 0;
    for (size_t i = 0; i < form->terms.count; i++)
        work += hx_map_work(map, form->terms.items[i].map);
    if (work > map->count + weights_in(form))
        HX_TRY(settle(c, operand));
    for (size_t i = 0; i < form->terms.count; i++)
        HX_TRY(hx_add_term(c->graph, &result->form, form->terms.items[i].vertex, map,
                           form->terms.items[i].map));
    if (!form->constant)
        return HX_OK;
    if (!result->form.constant)
        result->form.constant = hx_allocate(result->form.size, sizeof(double));
    if (!result->form.constant)
        return hx_failure();
    hx_map_accumulate(map, form->constant, result->form.constant);
    return HX_OK;
}

/* result = the contraction, where factor `fixed` is a constant. */
static hx_status weigh(composer *c, pending *result, const hx_contraction *how, pending **factors,
                       size_t fixed)
{
    hx_strided pattern = {.shape = how->shape,
                          .taps = how->taps,
                          .reads = how->walks[1 - fixed],
                          .weights = how->walks[fixed],
                          .numbers = factors[fixed]->form.constant};
    return pattern.numbers ? apply(c, result, hx_map_strided(&pattern), factors[1 - fixed]) : HX_OK;
}

/* A factor, read over the frame of its product. */
static uint32_t factor_in(composer *c, const hx_tensor_frame *frame, hx_walk walk, pending *factor,
                          bool may_be_plaintext)
{
    HX_CLEANUP(clear_pending)
    pending read = pending_in(*frame, factor->like.blame, factor->like.magnitude);
    read.like.is_plaintext = may_be_plaintext;
    if (frame->sums_first_axis) {
        int64_t along_taps = walk.strides[frame->shape.rank - 1];
        memmove(walk.strides + 1, walk.strides, (frame->shape.rank - 1) * sizeof along_taps);
        walk.strides[0] = along_taps;
    } else if (!may_be_plaintext && hx_same_frame(frame, &factor->like.frame)) {
        return vertex_of(c, factor);
    }
    hx_map *map = hx_map_strided(&(hx_strided){.shape = frame->shape, .reads = walk});
    return apply(c, &read, map, factor) == HX_OK ? vertex_of(c, &read) : HX_NONE;
}

static bool is_public_source(const composer *c, const pending *value)
{
    const hx_affine *form = &value->form;
    return form->terms.count == 1 && c->graph->vertices.items[form->terms.items->vertex].is_public;
}

/* result = the contraction of two factors. */
static hx_status contract(composer *c, pending *result, const hx_contraction *how,
                          pending **factors)
{
    for (size_t i = 0; i < 2; i++)
        if (factors[i]->form.terms.count == 0)
            return weigh(c, result, how, factors, i);
    size_t entries = result->form.size;
    hx_tensor_frame frame = result->like.frame;
    if (how->taps > 1)
        frame = (hx_tensor_frame){
            hx_batch_of((size_t[]){how->taps, how->shape.shape[0], how->shape.shape[1]}, 3),
            .sums_first_axis = true};
    else
        frame.shape = how->shape;
    HX_CLEANUP(clear_pending)
    pending products = pending_in(frame, result->like.blame,
                                  factors[0]->like.magnitude * factors[1]->like.magnitude);
    products.like.blame.copies *= (double)how->taps;
    if (how->taps == 1)
        products.like.magnitude = fmin(products.like.magnitude, result->like.magnitude);

    size_t second = is_public_source(c, factors[0]) ? 0 : 1;
    hx_vertex product = {.kind = HX_VERTEX_PRODUCT};
    product.operands[0] = factor_in(c, &frame, how->walks[1 - second], factors[1 - second], false);
    product.operands[1] = factor_in(c, &frame, how->walks[second], factors[second],
                                    is_public_source(c, factors[second]));
    HX_TRY(become(c, &products, product));
    hx_strided total = {.shape = hx_batch_of(&entries, 1),
                        .taps = how->taps,
                        .reads.strides = {1, (int64_t)entries}};
    return apply(c, result, hx_map_strided(&total), &products);
}

/* masked = table * the mask or weight of each row. Its noise counts where `masked` says. */
static hx_status mask_rows(composer *c, pending *masked, pending *table, hx_view_source source)
{
    const hx_batch *shape = &table->like.frame.shape;
    HX_CLEANUP(clear_pending)
    pending mask =
        pending_in((hx_tensor_frame){.shape = hx_batch_of(shape->shape, 1)}, masked->like.blame, 1);
    mask.like.blame.factor *= table->like.magnitude;
    HX_TRY(become(c, &mask, (hx_vertex){.source = source, .is_public = true}));
    hx_contraction how = {.shape = *shape, .taps = 1, .walks[1].strides = {1}};
    hx_row_major_strides(shape, how.walks[0].strides);
    return contract(c, masked, &how, (pending *[]){table, &mask});
}

/* In stages, each of which adds up SCAN_RADIX of the windows that the one before it left. */
static hx_status scan(composer *c, pending *result, pending *operand, size_t axis)
{
    const hx_batch *shape = &result->like.frame.shape;
    hx_band band = {.shape = *shape, .axis = axis, .extent = shape->shape[axis], .spacing = 1};
    HX_CLEANUP(clear_pending) pending windows = pending_like(operand);
    for (; band.spacing * SCAN_RADIX < band.extent; band.spacing *= SCAN_RADIX) {
        band.taps = SCAN_RADIX;
        pending wider = pending_like(operand);
        wider.like.magnitude *= SCAN_RADIX;
        wider.like.blame.copies /= SCAN_RADIX; /* a result has that much fewer of these */
        hx_status status = apply(c, &wider, hx_map_band(&band), operand);
        clear_pending(&windows);
        windows = wider;
        operand = &windows;
        HX_TRY(status);
    }
    band.taps = hx_divide_up(band.extent, band.spacing);
    return apply(c, result, hx_map_band(&band), operand);
}

static hx_status compose_sum(composer *c, hx_id id)
{
    const hx_front_value *value = &c->front->values[id];
    const hx_state *type = c->front->values[value->op->operands[0]].type;
    pending *result = &c->values[id], *operand = operand_of(c, id, 0);
    size_t axis = hx_semantic_axis(value->op->attributes, type->batch.rank);
    HX_CLEANUP(clear_pending) pending masked = pending_like(operand);
    if (axis == 0 && hx_has_rows(type)) {
        if (value->code != HX_SEM_CUMULATIVE_SUM)
            masked.like.blame = (hx_blame){id, 1, (double)type->batch.shape[0]};
        HX_TRY(mask_rows(c, &masked, operand,
                         value->code == HX_SEM_MEAN ? HX_VIEW_ROW_WEIGHT : HX_VIEW_ROW_MASK));
        operand = &masked;
    }
    return value->code == HX_SEM_CUMULATIVE_SUM
               ? scan(c, result, operand, axis)
               : apply(c, result, hx_map_of_operand(c->front, id, 0), operand);
}

/* The interval has 0 in it, which is what unused slots hold. */
static hx_polynomial *polynomial_of(const hx_front *front, hx_id id)
{
    const hx_op *op = front->values[id].op;
    const hx_dense *coefficients = op->attributes[HX_SEM_COEFFICIENTS].dense;
    size_t count = hx_batch_size(&coefficients->shape);
    if (front->values[id].code == HX_SEM_CHEBYSHEV)
        return hx_polynomial_create(HX_CHEBYSHEV_BASIS, coefficients->numbers, count, -1, 1);
    hx_range range = front->values[op->operands[0]].range;
    return hx_polynomial_create(HX_POWER_BASIS, coefficients->numbers, count, fmin(range.low, 0),
                                fmax(range.high, 0x1p-20));
}

static hx_status compose_polynomial(composer *c, hx_id id)
{
    pending *result = &c->values[id], *operand = operand_of(c, id, 0);
    HX_AUTO hx_polynomial *polynomial = polynomial_of(c->front, id);
    if (!polynomial)
        return hx_failure();
    if (operand->form.terms.count > 0)
        return become(c, result,
                      (hx_vertex){.kind = HX_VERTEX_POLYNOMIAL,
                                  .operands = {vertex_of(c, operand)},
                                  .polynomial = hx_take(&polynomial)});
    const double *x = operand->form.constant;
    double *y = result->form.constant = hx_allocate(result->form.size, sizeof *y);
    for (size_t i = 0; y && i < result->form.size; i++)
        y[i] = hx_polynomial_at(polynomial, x ? x[i] : 0);
    return y ? HX_OK : hx_failure();
}

/* Each trip ends with a vertex of its own for each carried value, which alone the next one reads.
 */
static hx_status carry(composer *c, hx_id id)
{
    pending *result = &c->values[id], *operand = operand_of(c, id, 0);
    size_t size = result->form.size;
    if (operand->form.terms.count == 0)
        return apply(c, result, hx_map_diagonal(size, NULL, 1), operand);
    HX_CLEANUP(clear_pending) pending copy = pending_like(result);
    HX_TRY(add_multiple(c, &copy, vertex_of(c, operand), 1));
    hx_vertex sum = {.kind = HX_VERTEX_SUM, .ends_trip = true, .sum = copy.form};
    copy.form = (hx_affine){0};
    return become(c, result, sum);
}

/* After the last semantic.carry of those that end a trip. */
static hx_status end_trip(composer *c, int64_t number)
{
    size_t start = c->trip_start, stride = c->graph->vertices.count - start;
    bool is_first = number != c->loop;
    c->loop = number;
    c->trip_start += stride;
    if (is_first || stride == 0)
        return HX_OK;
    hx_loop *loop =
        c->graph->loops.count ? &c->graph->loops.items[c->graph->loops.count - 1] : NULL;
    if (!loop || loop->stride != stride || loop->first + loop->trips * stride != start)
        return hx_append(&c->graph->loops, ((hx_loop){start, stride, 1})) ? HX_OK : hx_failure();
    loop->trips++;
    return HX_OK;
}

static hx_status compose_carry(composer *c, hx_id id)
{
    const hx_front_value *value = &c->front->values[id], *next = value + 1; /* an output follows */
    const hx_attribute *own = value->op->attributes;
    HX_TRY(carry(c, id));
    bool is_last = next->code != HX_SEM_CARRY ||
                   next->op->attributes[HX_SEM_TRIPS].integer != own[HX_SEM_TRIPS].integer ||
                   next->op->attributes[HX_SEM_LOOP].integer != own[HX_SEM_LOOP].integer;
    return is_last ? end_trip(c, own[HX_SEM_LOOP].integer) : HX_OK;
}

/* An image's owner packs it as the lattice expects, whatever shape and order its input has. */
static hx_status compose_image(composer *c, hx_id id)
{
    pending *result = &c->values[id], *operand = operand_of(c, id, 0);
    if (result->like.frame.lattice.channels > 0)
        HX_TRY(hx_read_as_views(c->graph, &operand->form, &operand->like.frame.shape));
    return apply(c, result, hx_map_of_operand(c->front, id, 0), operand);
}

static hx_status compose_value(composer *c, hx_id id)
{
    const hx_front_value *value = &c->front->values[id];
    pending *result = &c->values[id];
    if (value->numbers) {
        result->form.constant = hx_duplicate(value->numbers, result->form.size, sizeof(double));
        return result->form.constant ? HX_OK : hx_failure();
    }
    switch (value->code) {
    case HX_SEM_INPUT:
        return HX_OK;
    case HX_SEM_MULTIPLY:
    case HX_SEM_MATMUL: {
        hx_contraction how = hx_contraction_of(c->front, id);
        return contract(c, result, &how, (pending *[]){operand_of(c, id, 0), operand_of(c, id, 1)});
    }
    case HX_SEM_SUM:
    case HX_SEM_MEAN:
    case HX_SEM_CUMULATIVE_SUM:
        return compose_sum(c, id);
    case HX_SEM_CONVOLVE:
    case HX_SEM_TAKE:
        return compose_image(c, id);
    case HX_SEM_CARRY:
        return compose_carry(c, id);
    case HX_SEM_POLYNOMIAL:
    case HX_SEM_CHEBYSHEV:
        return compose_polynomial(c, id);
    default:
        for (size_t i = 0; i < value->op->operand_count; i++)
            HX_TRY(apply(c, result, hx_map_of_operand(c->front, id, i), operand_of(c, id, i)));
        return HX_OK;
    }
}

static hx_status start(composer *c)
{
    const hx_front *front = c->front;
    HX_LOCAL hx_lattice *lattices = hx_allocate(front->value_count, sizeof *lattices);
    if (!lattices)
        return hx_failure();
    for (hx_id id = 0; id < front->value_count; id++) {
        const hx_front_value *value = &front->values[id];
        lattices[id] = hx_lattice_of(front, id, lattices);
        c->values[id] =
            pending_in((hx_tensor_frame){value->type->batch, false, lattices[id]},
                       (hx_blame){id, 1, 1}, fmax(-value->range.low, value->range.high));
        for (size_t i = 0; value->op && i < value->op->operand_count; i++)
            c->values[value->op->operands[i]].readers++;
    }
    for (size_t i = 0; i < front->input_count; i++) {
        hx_id id = front->inputs[i].id;
        HX_TRY(become(c, &c->values[id],
                      (hx_vertex){.input = i, .is_public = !hx_is_secret(front->values[id].type)}));
    }
    return HX_OK;
}

/* A form that several operations read is carried on only if it is cheap to repeat. */
static hx_status advance(composer *c, hx_id id)
{
    HX_TRY(hx_poll_interrupt());
    const hx_op *op = c->front->values[id].op;
    pending *result = &c->values[id];
    HX_TRY(compose_value(c, id));
    for (size_t i = 0; i < op->operand_count; i++)
        if (--operand_of(c, id, i)->readers == 0)
            clear_pending(operand_of(c, id, i));
    const hx_affine *form = &result->form;
    bool is_cheap = form->terms.count <= 2 && weights_in(form) <= form->terms.count * form->size;
    return result->readers > 1 && !is_cheap ? settle(c, result) : HX_OK;
}

hx_tensor_graph *hx_compose(const hx_front *front)
{
    HX_CLEANUP(clear_composer)
    composer c = {hx_tensor_graph_create(front), front,
                  hx_allocate(front->value_count, sizeof(pending)), .loop = -1};
    if (!c.graph || !c.values || start(&c) != HX_OK)
        return NULL;
    for (hx_id id = 0; id < front->value_count; id++)
        if (front->values[id].op && advance(&c, id) != HX_OK)
            return NULL;
    for (size_t i = 0; i < front->output_count; i++) {
        c.graph->outputs[i] = vertex_of(&c, &c.values[front->outputs[i].id]);
        if (c.graph->outputs[i] == HX_NONE)
            return NULL;
    }
    return hx_close_graph(c.graph) == HX_OK ? hx_take(&c.graph) : NULL;
}
