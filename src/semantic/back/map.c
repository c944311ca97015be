#include "semantic/back/map.h"

#include "semantic/client/packing.h"

#include <math.h>
#include <string.h>

static void destroy_map(void *object)
{
    hx_map *map = object;
    hx_free(map->starts);
    hx_free(map->columns);
    hx_free(map->weights);
}

static const hx_class map_class = {.name = "hx_map", .destroy = destroy_map};

/* Empty, with room for `room` weights. */
static hx_map *create(size_t rows, size_t room)
{
    if (rows > HX_MAX_ENTRIES || room > HX_MAX_ENTRIES)
        return hx_fail_null(
            HX_ERROR_STATE,
            "compile: an operation has %zu terms, and the limit is %zu; use smaller "
            "tensors, or make their rows samples",
            HX_MAX(rows, room), HX_MAX_ENTRIES);
    HX_AUTO hx_map *map = hx_object_create(&map_class, sizeof *map);
    if (!map)
        return NULL;
    map->rows = rows;
    map->starts = hx_allocate(rows + 1, sizeof *map->starts);
    map->columns = hx_allocate(room, sizeof *map->columns);
    map->weights = hx_allocate(room, sizeof *map->weights);
    return map->starts && map->columns && map->weights ? hx_take(&map) : NULL;
}

static void put(hx_map *map, size_t column, double weight)
{
    map->columns[map->count] = (uint32_t)column;
    map->weights[map->count++] = weight;
}

static void end_row(hx_map *map, size_t row)
{
    map->starts[row + 1] = (uint32_t)map->count;
}

static hx_map *finish(hx_map *map)
{
    map->is_identity = map->count == map->rows;
    map->is_uniform = true;
    for (size_t row = 0; row < map->rows; row++) {
        double gain = 0, energy = 0;
        for (size_t k = map->starts[row]; k < map->starts[row + 1]; k++) {
            double weight = map->weights[k];
            map->is_identity &= k == row && map->columns[k] == row && weight == 1;
            map->is_uniform &= weight == map->weights[0];
            map->largest = HX_MAX(map->largest, fabs(weight));
            gain += fabs(weight);
            energy += weight * weight;
        }
        map->gain = HX_MAX(map->gain, gain);
        map->energy = HX_MAX(map->energy, energy);
    }
    return map;
}

hx_map *hx_map_strided(const hx_strided *pattern)
{
    size_t rank = pattern->shape.rank, extents[HX_MAX_RANK];
    size_t rows = hx_batch_size(&pattern->shape), taps = HX_MAX(pattern->taps, 1);
    memcpy(extents, pattern->shape.shape, rank * sizeof *extents);
    extents[rank] = taps;
    HX_AUTO hx_map *map = create(rows, rows * taps);
    if (!map)
        return NULL;
    const hx_walk *reads = &pattern->reads, *weights = &pattern->weights;
    HX_LOCAL uint32_t *columns =
        hx_affine_indices(extents, reads->strides, rank + 1, reads->offset);
    HX_LOCAL uint32_t *picks =
        hx_affine_indices(extents, weights->strides, rank + 1, weights->offset);
    if (!columns || !picks)
        return NULL;
    double factor = pattern->factor == 0 ? 1 : pattern->factor;
    for (size_t row = 0; row < rows; end_row(map, row++))
        for (size_t k = row * taps; k < (row + 1) * taps; k++)
            put(map, columns[k], pattern->numbers ? factor * pattern->numbers[picks[k]] : factor);
    return finish(hx_take(&map));
}

hx_map *hx_map_band(const hx_band *band)
{
    int64_t strides[HX_MAX_RANK];
    hx_row_major_strides(&band->shape, strides);
    size_t rows = hx_batch_size(&band->shape), inner = (size_t)strides[band->axis];
    size_t length = band->shape.shape[band->axis];
    hx_map *map = create(rows, rows * band->taps);
    if (!map)
        return NULL;
    for (size_t row = 0; row < rows; end_row(map, row++)) {
        size_t outer = row / inner / length, i = row / inner % length;
        for (size_t j = 0; j < band->taps; j++) {
            size_t read = i - band->shift - j * band->spacing; /* a negative one is huge */
            if (band->wraps && read >= band->extent)
                read += band->extent;
            if (read < band->extent)
                put(map, (outer * band->extent + read) * inner + row % inner, 1);
        }
    }
    return finish(map);
}

hx_map *hx_map_picking(const uint32_t *columns, size_t rows)
{
    hx_map *map = create(rows, rows);
    for (size_t row = 0; map && row < rows; end_row(map, row++))
        put(map, columns[row], 1);
    return map ? finish(map) : NULL;
}

hx_map *hx_map_convolution(const hx_window *window, const double *weights)
{
    size_t rows = hx_window_results(window);
    HX_LOCAL hx_tap *taps = hx_allocate(hx_most_taps(window), sizeof *taps);
    hx_map *map = taps ? create(rows, rows * hx_most_taps(window)) : NULL;
    for (size_t row = 0; map && row < rows; end_row(map, row++))
        for (size_t k = 0, count = hx_list_taps(window, row, taps); k < count; k++)
            put(map, taps[k].entry, weights[taps[k].weight]);
    return map ? finish(map) : NULL;
}

hx_map *hx_map_diagonal(size_t size, const double *weights, double factor)
{
    return hx_map_strided(&(hx_strided){.shape = hx_batch_of(&size, 1),
                                        .reads.strides = {1},
                                        .weights.strides = {1},
                                        .numbers = weights,
                                        .factor = factor});
}

hx_map *hx_map_divided(const hx_map *map, double divisor)
{
    hx_map *quotient = create(map->rows, map->count);
    if (!quotient)
        return NULL;
    for (size_t row = 0; row < map->rows; end_row(quotient, row++))
        for (size_t k = map->starts[row]; k < map->starts[row + 1]; k++)
            put(quotient, map->columns[k], map->weights[k] / divisor);
    return finish(quotient);
}

size_t hx_map_work(const hx_map *outer, const hx_map *inner)
{
    size_t work = 0;
    for (size_t k = 0; k < outer->count; k++)
        work += inner->starts[outer->columns[k] + 1] - inner->starts[outer->columns[k]];
    return work;
}

/* Adds a multiple of a row of `source` to the open row of `map`, which starts at `first`. `seen`
 * has, for each column, one more than the place of its latest weight. */
static void add_row(hx_map *map, size_t first, uint32_t *seen, const hx_map *source, size_t row,
                    double factor)
{
    for (size_t k = source->starts[row]; k < source->starts[row + 1]; k++) {
        uint32_t column = source->columns[k];
        if (seen[column] <= first) {
            put(map, column, 0);
            seen[column] = (uint32_t)map->count;
        }
        map->weights[seen[column] - 1] += factor * source->weights[k];
    }
}

const hx_map *hx_map_compose(const hx_map *addend, const hx_map *outer, const hx_map *inner,
                             size_t size)
{
    if (!addend && inner->is_identity)
        return hx_retain(outer);
    if (!addend && outer->is_identity && outer->rows == inner->rows)
        return hx_retain(inner);
    HX_AUTO hx_map *map =
        create(outer->rows, hx_map_work(outer, inner) + (addend ? addend->count : 0));
    HX_LOCAL uint32_t *seen = hx_allocate(size, sizeof *seen);
    if (!map || !seen)
        return NULL;
    for (size_t row = 0; row < map->rows; end_row(map, row++)) {
        size_t first = map->count;
        if (addend)
            add_row(map, first, seen, addend, row, 1);
        for (size_t k = outer->starts[row]; k < outer->starts[row + 1]; k++)
            add_row(map, first, seen, inner, outer->columns[k], outer->weights[k]);
    }
    return finish(hx_take(&map));
}

void hx_map_accumulate(const hx_map *map, const double *x, double *y)
{
    for (size_t row = 0; row < map->rows; row++)
        for (size_t k = map->starts[row]; k < map->starts[row + 1]; k++)
            y[row] += map->weights[k] * x[map->columns[k]];
}

bool hx_map_is_walk(const hx_map *map, const hx_batch *shape, hx_walk *walk)
{
    for (size_t row = 0; row <= map->rows; row++)
        if (map->starts[row] != row)
            return false;
    int64_t steps[HX_MAX_RANK];
    hx_row_major_strides(shape, steps);
    *walk = (hx_walk){.offset = map->columns[0]};
    for (size_t axis = 0; axis < shape->rank; axis++) {
        size_t step = (size_t)steps[axis];
        if (shape->shape[axis] > 1)
            walk->strides[axis] = (int64_t)map->columns[step] - map->columns[0];
        /* Every entry is reached from the first along one axis after another. */
        size_t span = step * shape->shape[axis];
        for (size_t start = 0; start < map->rows; start += span)
            for (size_t row = start + step; row < start + span; row++)
                if (map->columns[row] != map->columns[row - step] + walk->strides[axis])
                    return false;
    }
    return true;
}
