/* Sparse linear maps between tensors, whose entries are counted in row-major order. Every linear
 * operation is one. They are immutable objects. */
#ifndef HX_SEMANTIC_BACK_MAP_H
#define HX_SEMANTIC_BACK_MAP_H

#include "ops/semantic_windows.h"

/* y[r] is the sum of weights[k] * x[columns[k]], for k from starts[r] up to starts[r + 1]. A weight
 * of 0 keeps its place, so that the pattern does not depend on a model's numbers. */
typedef struct hx_map {
    hx_object object;
    size_t rows, count;
    uint32_t *starts, *columns;
    double *weights;

    bool is_identity; /* column r alone in each row r, with the weight 1 */
    bool is_uniform;  /* all weights are equal */
    double largest;   /* magnitude of a weight */
    double gain;      /* the largest sum of the magnitudes of a row's weights */
    double energy;    /* and of their squares */
} hx_map;

/* A walk through a tensor, along the axes of hx_strided. */
typedef struct hx_walk {
    size_t offset;
    int64_t strides[HX_MAX_RANK];
} hx_walk;

/* Each entry of `shape` is a sum of `taps` terms, which make one more axis. A term is
 * factor * numbers[by `weights`] * x[by `reads`]. */
typedef struct hx_strided {
    hx_batch shape;
    size_t taps; /* 0 is 1 */
    hx_walk reads, weights;
    const double *numbers; /* NULL for ones */
    double factor;         /* 0 is 1 */
} hx_strided;

HX_CHECKED hx_map *hx_map_strided(const hx_strided *pattern);

/* Along one axis, y[i] is the sum of x[i - shift - j * spacing] for j below `taps`. An index
 * outside the `extent` of x wraps around, or else is left out. */
typedef struct hx_band {
    hx_batch shape; /* of y */
    size_t axis, extent;
    size_t shift, taps, spacing;
    bool wraps;
} hx_band;

HX_CHECKED hx_map *hx_map_band(const hx_band *band);

/* y[r] is x[columns[r]]. */
HX_CHECKED hx_map *hx_map_picking(const uint32_t *columns, size_t rows);

HX_CHECKED hx_map *hx_map_convolution(const hx_window *window, const double *weights);

/* The diagonal factor * weights[r], or factor alone if `weights` is NULL. */
HX_CHECKED hx_map *hx_map_diagonal(size_t size, const double *weights, double factor);

HX_CHECKED hx_map *hx_map_divided(const hx_map *map, double divisor);

/* addend + outer * inner, where `inner` reads `size` entries. `addend` may be NULL. */
HX_CHECKED const hx_map *hx_map_compose(const hx_map *addend, const hx_map *outer,
                                        const hx_map *inner, size_t size);

/* The products that composing them takes. */
size_t hx_map_work(const hx_map *outer, const hx_map *inner);

/* y += map * x. */
void hx_map_accumulate(const hx_map *map, const double *x, double *y);

/* Whether each entry of `shape` reads one entry, and those are a walk. */
bool hx_map_is_walk(const hx_map *map, const hx_batch *shape, hx_walk *walk);

#endif
