#include "semantic/back/lattice.h"

#include "ops/semantic_windows.h"
#include "semantic/client/packing.h"

#define MOST_WASTE 64 /* places for each entry, past which an image gets a canvas of its own */

static size_t entries_in(const hx_lattice *lattice)
{
    return lattice->channels * lattice->extents[0] * lattice->extents[1];
}

/* The places that the row-major layout gives an image. */
static hx_lattice own_canvas(const hx_batch *shape)
{
    size_t height = shape->rank == 3 ? shape->shape[1] : 1, width = shape->shape[shape->rank - 1];
    return (hx_lattice){
        shape->shape[0], {height, width}, {hx_power_up(height), hx_power_up(width)}, {1, 1}};
}

/* Whether a value has the lattice's own axes, as it may not after a reshape. */
static bool has_axes_of(const hx_lattice *lattice, const hx_batch *shape)
{
    if (shape->rank != 2 && shape->rank != 3)
        return false;
    hx_lattice own = own_canvas(shape);
    return own.channels == lattice->channels && own.extents[0] == lattice->extents[0] &&
           own.extents[1] == lattice->extents[1];
}

static hx_lattice strided(const hx_lattice *from, const hx_batch *shape, const size_t strides[2])
{
    hx_lattice own = own_canvas(shape), kept = own;
    for (size_t a = 0; a < 2; a++) {
        kept.canvas[a] = from->canvas[a];
        kept.gaps[a] = HX_MIN(from->gaps[a] * strides[a], from->canvas[a]);
        if (kept.extents[a] * kept.gaps[a] > kept.canvas[a])
            return own;
    }
    return hx_lattice_span(&kept) <= MOST_WASTE * entries_in(&kept) ? kept : own;
}

/* Indices that a pooling has bent at the ends still have its stride in the middle. */
static size_t stride_of(const hx_front_value *value)
{
    const hx_attribute *given = value->op->attributes;
    if (value->code != HX_SEM_TAKE)
        return value->code == HX_SEM_SLICE ? (size_t)HX_MAX(given[HX_SEM_STEP].integer, 1) : 1;
    const hx_dense *indices = given[HX_SEM_INDICES].dense;
    double stride = 1;
    for (size_t i = 1; i < indices->shape.shape[0]; i++)
        stride = HX_MAX(stride, indices->numbers[i] - indices->numbers[i - 1]);
    return (size_t)stride;
}

/* A convolution starts a lattice, and so does the picking that a pooling has become. */
static hx_lattice after_operand(const hx_front *front, const hx_front_value *value, hx_id operand,
                                hx_lattice from)
{
    const hx_batch *shape = &value->type->batch, *before = &front->values[operand].type->batch;
    bool is_image = has_axes_of(&from, before);
    size_t strides[] = {1, 1};
    switch (value->code) {
    case HX_SEM_CONVOLVE: {
        hx_window window = hx_window_of(front->program, value->op);
        from = is_image ? from : own_canvas(before);
        return strided(&from, shape, (size_t[]){window.axes[0].stride, window.axes[1].stride});
    }
    case HX_SEM_TAKE:
    case HX_SEM_SLICE:
    case HX_SEM_CONCATENATE: {
        size_t axis = hx_semantic_axis(value->op->attributes, shape->rank);
        if (!is_image && !(value->code == HX_SEM_TAKE && axis > 0 && shape->rank <= 3))
            return (hx_lattice){0};
        if (axis > 0)
            strides[2 + axis - shape->rank] = stride_of(value);
        from = is_image ? from : own_canvas(before);
        return strided(&from, shape, strides);
    }
    case HX_SEM_SWAP_AXES: /* the image's rows and columns are no longer its axes */
    case HX_SEM_MATMUL:
    case HX_SEM_FINISH: /* a client reads no lattice */
    case HX_SEM_OUTPUT:
        return (hx_lattice){0};
    default:
        return entries_in(&from) == hx_batch_size(shape) ? from : (hx_lattice){0};
    }
}

hx_lattice hx_lattice_of(const hx_front *front, hx_id id, const hx_lattice *earlier)
{
    const hx_front_value *value = &front->values[id];
    hx_lattice lattice = {0};
    if (!value->op || hx_has_rows(value->type))
        return lattice;
    for (size_t k = 0; lattice.channels == 0 && k < value->op->operand_count; k++)
        lattice =
            after_operand(front, value, value->op->operands[k], earlier[value->op->operands[k]]);
    return lattice;
}

/* The step in places of each bit of a channel's number that goes into the gaps, from the highest.
 * The finest gaps come first, so a pooling moves no bit that is in a gap already. */
static size_t list_gap_steps(const hx_lattice *lattice, size_t *steps)
{
    size_t count = 0, bits = (size_t)__builtin_ctzll(hx_power_up(lattice->channels));
    for (size_t step = 1; 2 * step <= HX_MAX(lattice->gaps[0], lattice->gaps[1]); step *= 2)
        for (size_t a = 2; a-- > 0;)
            if (2 * step <= lattice->gaps[a] && count < bits)
                steps[count++] = a == 1 ? step : step * lattice->canvas[1];
    return count;
}

#define MOST_GAP_STEPS 32

size_t hx_lattice_span(const hx_lattice *lattice)
{
    size_t steps[MOST_GAP_STEPS];
    size_t canvases = hx_power_up(lattice->channels) >> list_gap_steps(lattice, steps);
    return HX_MIN(canvases, lattice->channels) * lattice->canvas[0] * lattice->canvas[1];
}

uint32_t *hx_lattice_places(const hx_lattice *lattice)
{
    size_t steps[MOST_GAP_STEPS], in_gaps = list_gap_steps(lattice, steps);
    size_t all = hx_power_up(lattice->channels), width = lattice->canvas[1];
    uint32_t *places = hx_allocate(entries_in(lattice), sizeof *places), *next = places;
    for (size_t channel = 0; places && channel < lattice->channels; channel++) {
        size_t corner = channel % (all >> in_gaps) * lattice->canvas[0] * width;
        for (size_t bit = 0; bit < in_gaps; bit++)
            corner += channel & all >> (bit + 1) ? steps[bit] : 0;
        for (size_t y = 0; y < lattice->extents[0]; y++)
            for (size_t x = 0; x < lattice->extents[1]; x++)
                *next++ = (uint32_t)(corner + y * lattice->gaps[0] * width + x * lattice->gaps[1]);
    }
    return places;
}
