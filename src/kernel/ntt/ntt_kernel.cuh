/* One pass, with a butterfly in each thread. It follows ntt_butterflies.cuh, with HX_WIDTH,
 * HX_INDEXED and HX_TWISTED defined. No two threads touch one word, so it can work in place. */

template <unsigned WIDTH, bool INVERSE> HX_INLINE void run_thread(const hx_ntt_arguments &a)
{
    const butterfly kind = {WIDTH, HX_TWISTED, INVERSE};
    const word *table = (const word *)a.tables + a.primes[blockIdx.y] * a.table_stride;
    const word *source = (const word *)a.source + blockIdx.z * a.source_batch_stride +
                         blockIdx.y * a.source_row_stride;
    word *target =
        (word *)a.target + blockIdx.z * a.target_batch_stride + blockIdx.y * a.target_row_stride;
    const unsigned index = blockIdx.x * HX_NTT_THREADS + threadIdx.x;

    factors f;
    unsigned first, stride;
    if (HX_INDEXED) {
        const size_t entry = first_butterfly(a.pass) + index;
        const uint2 pair = __ldg((const uint2 *)a.positions + entry);
        first = pair.x;
        stride = pair.y - pair.x;
        f.stages[1] = table[HX_NTT_TWIDDLES + entry];
    } else {
        const unsigned group = index >> a.pass.log_stride;
        stride = 1U << a.pass.log_stride;
        first = index + group * stride * (WIDTH - 1);
        load_factors(&f, kind, table, 1U << a.pass.log_groups, group);
    }

    const modulus q = modulus_of(table);
    const word scale = table[HX_NTT_SCALE];
    word x[WIDTH];
    HX_UNROLLED
    for (unsigned j = 0; j < WIDTH; j++)
        x[j] = source[first + j * stride];
    run_butterfly(x, kind, &f, q);
    HX_UNROLLED
    for (unsigned j = 0; j < WIDTH; j++)
        target[first + j * stride] = a.last ? finish(x[j], INVERSE, scale, q) : x[j];
}

/* Only compact radix 2 has a narrower pass, for the stages that are left over. */
template <unsigned WIDTH> HX_INLINE void run_pass(const hx_ntt_arguments &a)
{
    if constexpr (!HX_TWISTED && WIDTH > 2)
        if (1U << a.pass.stages < WIDTH)
            return run_pass<WIDTH / 2>(a);
    if (a.inverse)
        run_thread<WIDTH, true>(a);
    else
        run_thread<WIDTH, false>(a);
}

extern "C" __global__ void __launch_bounds__(HX_NTT_THREADS)
    hx_kernel(const __grid_constant__ hx_ntt_arguments arguments)
{
    run_pass<HX_WIDTH>(arguments);
}
