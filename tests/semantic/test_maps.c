/* Sparse maps, against loops over their definitions. */
#include "support/functions.h"

#include "semantic/back/map.h"

#include <math.h>
#include <string.h>

#define MOST 64

static const double *image(const hx_map *map, const double *x)
{
    double *y = numbers_of(random_tensor(0, &map->rows, 1));
    memset(y, 0, map->rows * sizeof *y);
    hx_map_accumulate(map, x, y);
    return y;
}

static hx_map *dense(const double *numbers, size_t rows, size_t columns)
{
    return kept(hx_map_strided(&(hx_strided){.shape = hx_batch_of(&rows, 1),
                                             .taps = columns,
                                             .reads.strides = {0, 1},
                                             .weights.strides = {(int64_t)columns, 1},
                                             .numbers = numbers}));
}

static void composing_is_the_matrix_product(void **state)
{
    (void)state;
    for (int round = 0; round < 50; round++) {
        size_t r = 1 + random_below(8), k = 1 + random_below(8), c = 1 + random_below(8);
        const double *a = numbers_of(random_tensor(1, EXTENTS(r, c)));
        const double *b = numbers_of(random_tensor(1, EXTENTS(r, k)));
        const double *d = numbers_of(random_tensor(1, EXTENTS(k, c)));
        const double *x = numbers_of(random_tensor(1, EXTENTS(c)));
        const hx_map *all = kept(hx_map_compose(dense(a, r, c), dense(b, r, k), dense(d, k, c), c));
        assert_int_equal(all->count, r * c);
        const double *y = image(all, x);
        for (size_t i = 0; i < r; i++) {
            double expected = 0;
            for (size_t j = 0; j < c; j++) {
                expected += a[i * c + j] * x[j];
                for (size_t m = 0; m < k; m++)
                    expected += b[i * k + m] * d[m * c + j] * x[j];
            }
            assert_true(fabs(y[i] - expected) < 1e-12);
        }
    }
}

static void a_band_shifts_and_adds_along_one_axis(void **state)
{
    (void)state;
    const double x[] = {1, 2, 3, 4, 5, 6};
    hx_band roll = {hx_batch_of(EXTENTS(2, 3)), 1, 3, .shift = 1, .taps = 1, .wraps = true};
    assert_memory_equal(image(kept(hx_map_band(&roll)), x), ((double[]){3, 1, 2, 6, 4, 5}),
                        sizeof x);
    hx_band scan = {hx_batch_of(EXTENTS(3, 2)), 0, 3, .taps = 3, .spacing = 1};
    assert_memory_equal(image(kept(hx_map_band(&scan)), x), ((double[]){1, 2, 4, 6, 9, 12}),
                        sizeof x);
    hx_band part = {hx_batch_of(EXTENTS(2, 3)), 1, 1, .shift = 1, .taps = 1};
    assert_memory_equal(image(kept(hx_map_band(&part)), x), ((double[]){0, 1, 0, 0, 2, 0}),
                        sizeof x);
}

static void a_walk_is_recognised_and_nothing_else_is(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        hx_strided pattern = {.shape = hx_batch_of(EXTENTS(2 + random_below(3), 3, 2)),
                              .reads.offset = MOST};
        for (size_t axis = 0; axis < 3; axis++)
            pattern.reads.strides[axis] = (int64_t)random_below(9) - 4;
        hx_map *map = kept(hx_map_strided(&pattern));
        hx_walk found;
        assert_true(hx_map_is_walk(map, &pattern.shape, &found));
        assert_memory_equal(&found, &pattern.reads, sizeof found);
        map->columns[random_below(map->count)]++;
        assert_false(hx_map_is_walk(map, &pattern.shape, &found));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(composing_is_the_matrix_product),
        test_keeping(a_band_shifts_and_adds_along_one_axis),
        test_keeping(a_walk_is_recognised_and_nothing_else_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
