/* A row's transform in plain C, for the compiler to vectorise. Define HX_WORD_BITS, ROW_TRANSFORM
 * as the function's name, and TARGET as the attribute of its instruction set. */
#include "kernel/loops.h"
#include "kernel/ntt/transform.h"
#include "math/word.h"

#include "kernel/ntt/ntt_butterflies.cuh"

/* The source is the target itself after the first pass, and apart from it before. */
typedef struct sweep {
    hx_ntt_pass pass;
    const word *table, *source;
    word *target;
} sweep;

HX_INLINE void butterfly_at(sweep s, size_t first, size_t stride, butterfly kind, const factors *f,
                            modulus q)
{
    word x[HX_NTT_MAX_WIDTH];
    HX_UNROLLED
    for (size_t j = 0; j < kind.width; j++)
        x[j] = s.source[first + j * stride];
    run_butterfly(x, kind, f, q);
    HX_UNROLLED
    for (size_t j = 0; j < kind.width; j++)
        s.target[first + j * stride] = x[j];
}

/* Vectors run along a group's stride; where that is one word, across the groups. Rounding a count
 * changes nothing, but spares the compiler a second loop for the remainder. */
HX_INLINE void sweep_groups(sweep s, butterfly kind)
{
    size_t groups = (size_t)1 << s.pass.log_groups, stride = (size_t)1 << s.pass.log_stride;
    modulus q = modulus_of(s.table);
    factors f;
    if (stride == 1) {
        HX_INDEPENDENT
        for (size_t g = 0; g < groups / HX_NTT_MAX_WIDTH * HX_NTT_MAX_WIDTH; g++) {
            load_factors(&f, kind, s.table, groups, g);
            butterfly_at(s, g * kind.width, 1, kind, &f, q);
        }
        return;
    }
    for (size_t g = 0; g < groups; g++) {
        load_factors(&f, kind, s.table, groups, g);
        HX_INDEPENDENT
        for (size_t i = 0; i < stride / kind.width * kind.width; i++)
            butterfly_at(s, g * kind.width * stride + i, stride, kind, &f, q);
    }
}

HX_INLINE void sweep_indexed(sweep s, const uint32_t *positions, bool inverse)
{
    size_t first = first_butterfly(s.pass);
    size_t end = first + ((size_t)1 << (s.pass.log_groups + s.pass.log_stride));
    modulus q = modulus_of(s.table);
    factors f;
    for (size_t b = first; b < end; b++) {
        size_t low = positions[2 * b], high = positions[2 * b + 1];
        f.stages[1] = s.table[HX_NTT_TWIDDLES + b];
        butterfly_at(s, low, high - low, (butterfly){2, false, inverse}, &f, q);
    }
}

HX_INLINE void sweep_by_width(sweep s, bool twisted, bool inverse)
{
    if (s.pass.stages == 4)
        sweep_groups(s, (butterfly){16, twisted, inverse});
    else if (s.pass.stages == 3)
        sweep_groups(s, (butterfly){8, twisted, inverse});
    else if (s.pass.stages == 2)
        sweep_groups(s, (butterfly){4, twisted, inverse});
    else if (!twisted)
        sweep_groups(s, (butterfly){2, false, inverse});
}

/* Apart, since a compiler's time grows faster than a function's size. */
#define OUTLINED static __attribute__((noinline)) TARGET

OUTLINED void compact_forward(sweep s)
{
    sweep_by_width(s, false, false);
}

OUTLINED void compact_inverse(sweep s)
{
    sweep_by_width(s, false, true);
}

OUTLINED void fixed_radix_forward(sweep s)
{
    sweep_by_width(s, true, false);
}

OUTLINED void fixed_radix_inverse(sweep s)
{
    sweep_by_width(s, true, true);
}

HX_INLINE void run_passes(const hx_transform *transform, sweep s, bool inverse)
{
    hx_ntt_schedule schedule = transform->schedule;
    const hx_params *params = transform->tables->params;
    for (unsigned i = 0; i < hx_ntt_pass_count(schedule, params->log_n); i++) {
        s.pass = hx_ntt_pass_at(schedule, params->log_n, i);
        if (schedule.algorithm == HX_NTT_RADIX2_INDEXED)
            sweep_indexed(s, transform->tables->positions->data, inverse);
        else if (schedule.algorithm == HX_NTT_RADIX2_COMPACT)
            (inverse ? compact_inverse : compact_forward)(s);
        else
            (inverse ? fixed_radix_inverse : fixed_radix_forward)(s);
        s.source = s.target;
    }
    modulus q = modulus_of(s.table);
    word scale = s.table[HX_NTT_SCALE];
    for (size_t k = 0, n = params->n; k < n; k++)
        s.target[k] = finish(s.target[k], inverse, scale, q);
}

TARGET void ROW_TRANSFORM(const hx_transform *transform, const void *table, const void *source,
                          void *target)
{
    sweep s = {.table = table, .source = source, .target = target};
    if (transform->schedule.inverse)
        run_passes(transform, s, true);
    else
        run_passes(transform, s, false);
}
