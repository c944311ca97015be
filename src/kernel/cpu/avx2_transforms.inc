/* Part of avx2.c: transforms.
 *
 * A product with a twiddle is Shoup's, y*w - round(y*w/q)*q, but its quotient comes from the
 * floating-point units, which leaves the integer multiplier the two low products. A word y under
 * the high word of 1.0 is the double 1 + y*2^-52. With ratio = 2^20 + round(w*2^32/q)/2^32,
 *
 *     (1 + y*2^-52) * ratio + (1 - ratio) = 1 + y*ratio*2^-52
 *
 * is one FMA. It stays below 2, since y < 4q < 2^32 - 2^12, so its low word is y*ratio rounded to
 * nearest. The ratio's 2^20 puts its fraction in a word of its own, and is made up for by taking
 * w + 2^20*q for w. The two roundings err by less than 1 together, so the product is in (-q, q). */

#define ONE_HIGH_WORD 0x3ff00000
#define RATIO_HIGH_WORD 0x41300000

typedef struct twiddle {
    word fraction, value;
} twiddle;

/* Eight twiddles. The first ratio is for words 0 and 1 of each half, the second for 2 and 3. */
typedef struct factor {
    vector value;
    __m256d ratios[2], offsets[2];
} factor;

typedef struct transform {
    const twiddle *twiddles;
    vector q, twice;
    bool inverse;
} transform;

/* Entries are in order, but the last stage has each eight in the order that factor_of takes. */
static void prepare_twiddles(void *twiddles, const uint64_t *powers, size_t n, uint64_t q)
{
    static const uint8_t last_stage_order[LANES] = {0, 1, 4, 5, 2, 3, 6, 7};
    for (size_t k = 0; k < n; k++) {
        uint64_t w = powers[k < n / 2 ? k : k - k % LANES + last_stage_order[k % LANES]];
        ((twiddle *)twiddles)[k] =
            (twiddle){(word)(((w << 32) + q / 2) / q), (word)(w + (q << 20))};
    }
}

AVX2_INLINE transform transform_of(const hx_cpu_prime *prime, bool inverse)
{
    return (transform){inverse ? prime->inverse_twiddles : prime->forward_twiddles,
                       broadcast(prime->q), broadcast(2 * prime->q), inverse};
}

/* From two vectors of four table entries, one for each ratio. */
AVX2_INLINE factor factor_of(vector first, vector second)
{
    vector high = broadcast(RATIO_HIGH_WORD);
    __m256d one = _mm256_set1_pd(1);
    __m256d a = _mm256_castsi256_pd(_mm256_blend_epi32(first, high, 0xaa));
    __m256d b = _mm256_castsi256_pd(_mm256_blend_epi32(second, high, 0xaa));
    return (factor){PICK(first, second, _MM_SHUFFLE(3, 1, 3, 1)),
                    {a, b},
                    {_mm256_sub_pd(one, a), _mm256_sub_pd(one, b)}};
}

/* The twiddles for lanes that belong to 1, 2, 4 or 8 groups, from entry `index` on. */
AVX2_INLINE factor load_factor(transform t, size_t index, size_t groups)
{
    const twiddle *entries = t.twiddles + index;
    if (groups == 8)
        return factor_of(load(entries, 0), load(entries, LANES));
    vector four;
    if (groups == 4) {
        four = load(entries, 0);
    } else if (groups == 2) {
        __m256d two = _mm256_broadcast_pd((const __m128d *)entries);
        four = _mm256_castpd_si256(_mm256_permute_pd(two, 0xc));
    } else {
        four = _mm256_broadcastq_epi64(_mm_loadu_si64(entries));
    }
    return factor_of(four, four);
}

AVX2_INLINE vector quotient_pairs(vector doubles, factor w, size_t which)
{
    return _mm256_castpd_si256(
        _mm256_fmadd_pd(_mm256_castsi256_pd(doubles), w.ratios[which], w.offsets[which]));
}

/* y*w mod q, in (-q, q). Needs y < 4q. */
AVX2_INLINE vector multiply(vector y, factor w, vector q)
{
    vector one = broadcast(ONE_HIGH_WORD);
    vector first = quotient_pairs(_mm256_unpacklo_epi32(y, one), w, 0);
    vector second = quotient_pairs(_mm256_unpackhi_epi32(y, one), w, 1);
    vector quotient = PICK(first, second, _MM_SHUFFLE(2, 0, 2, 0));
    return minus(_mm256_mullo_epi32(y, w.value), _mm256_mullo_epi32(quotient, q));
}

/* Forward, words are below 4q; inverse, below 2q. */
AVX2_INLINE void butterfly(transform t, vector *x, vector *y, factor w)
{
    if (t.inverse) {
        vector difference = plus(minus(*x, *y), t.twice);
        *x = below(plus(*x, *y), t.twice);
        *y = plus(multiply(difference, w, t.q), t.q);
    } else {
        vector product = multiply(*y, w, t.q);
        vector middle = plus(below(*x, t.twice), t.q);
        *x = plus(middle, product);
        *y = minus(middle, product);
    }
}

/* A sweep over `groups` groups, whose first stage takes twiddles from `index` on. A group is two or
 * four runs of `count` words; the steps are the distances between runs. */
typedef struct pass {
    word *to;
    const word *from;
    size_t to_step, from_step;
    size_t count, groups, index;
} pass;

AVX2_INLINE void one_stage(transform t, pass p)
{
    for (size_t group = 0; group < p.groups; group++) {
        factor w = load_factor(t, p.index + group, 1);
        for (size_t i = 0; i < p.count; i += LANES) {
            vector x = load(p.from, i), y = load(p.from, p.from_step + i);
            butterfly(t, &x, &y, w);
            store(p.to, i, x);
            store(p.to, p.to_step + i, y);
        }
        p.from += 2 * p.from_step;
        p.to += 2 * p.to_step;
    }
}

AVX2_INLINE void two_stages(transform t, pass p)
{
    for (size_t index = p.index; index < p.index + p.groups; index++) {
        factor outer = load_factor(t, index, 1);
        factor left = load_factor(t, 2 * index, 1), right = load_factor(t, 2 * index + 1, 1);
        for (size_t i = 0; i < p.count; i += LANES) {
            vector x[4];
            HX_UNROLL
            for (size_t k = 0; k < 4; k++)
                x[k] = load(p.from, k * p.from_step + i);
            if (!t.inverse) {
                butterfly(t, &x[0], &x[2], outer);
                butterfly(t, &x[1], &x[3], outer);
            }
            butterfly(t, &x[0], &x[1], left);
            butterfly(t, &x[2], &x[3], right);
            if (t.inverse) {
                butterfly(t, &x[0], &x[2], outer);
                butterfly(t, &x[1], &x[3], outer);
            }
            HX_UNROLL
            for (size_t k = 0; k < 4; k++)
                store(p.to, k * p.to_step + i, x[k]);
        }
        p.from += 4 * p.from_step;
        p.to += 4 * p.to_step;
    }
}

AVX2_INLINE void swap_halves(vector *x, vector *y)
{
    vector low = _mm256_permute2x128_si256(*x, *y, 0x20);
    *y = _mm256_permute2x128_si256(*x, *y, 0x31);
    *x = low;
}

AVX2_INLINE void zip(vector *x, vector *y)
{
    vector low = _mm256_unpacklo_epi32(*x, *y);
    *y = _mm256_unpackhi_epi32(*x, *y);
    *x = low;
}

AVX2_INLINE void unzip(vector *x, vector *y)
{
    vector even = PICK(*x, *y, _MM_SHUFFLE(2, 0, 2, 0));
    *y = PICK(*x, *y, _MM_SHUFFLE(3, 1, 3, 1));
    *x = even;
}

AVX2_INLINE void inner_stage(transform t, hx_cpu_result to, const word *from, size_t root,
                             size_t groups)
{
    fold_bounds bounds = bounds_of(to);
    size_t index = root * (to.count / (2 * LANES)) * groups;
    for (size_t i = 0; i < to.count; i += 2 * LANES, index += groups) {
        vector x = load(from, i), y = load(from, i + LANES);
        if (t.inverse) {
            if (groups == 8)
                swap_halves(&x, &y);
            unzip(&x, &y);
        } else if (groups == 2) {
            swap_halves(&x, &y);
        }
        butterfly(t, &x, &y, load_factor(t, index, groups));
        if (!t.inverse) {
            zip(&x, &y);
            if (groups == 8) {
                swap_halves(&x, &y);
                x = fold(x, bounds);
                y = fold(y, bounds);
            }
        } else if (groups == 2) {
            swap_halves(&x, &y);
        }
        store(to.words, i, x);
        store(to.words, i + LANES, y);
    }
}

/* The stages that take `count` words down to groups of `last`, an odd one first. */
AVX2_INLINE void forward_stages(transform t, word *to, const word *from, size_t count, size_t last,
                                size_t root)
{
    size_t groups = 1;
    if (__builtin_ctzll(count / last) % 2 != 0) {
        count /= 2;
        one_stage(t, (pass){to, from, count, count, count, 1, root});
        groups = 2, from = to;
    }
    for (count /= 4; count >= last; count /= 4, groups *= 4, from = to)
        two_stages(t, (pass){to, from, count, count, count, groups, root * groups});
}

AVX2_INLINE void inverse_stages(transform t, word *x, size_t count, size_t last, size_t root)
{
    size_t step = last, groups = count / last;
    for (; groups >= 4; step *= 4, groups /= 4)
        two_stages(t, (pass){x, x, step, step, step, groups / 4, root * groups / 4});
    if (groups == 2)
        one_stage(t, (pass){x, x, step, step, step, 1, root});
}

static AVX2 void forward_columns(void *columns, void *tile, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    transform t = transform_of(prime, false);
    size_t width = shape->width, groups = shape->lines / 4;
    forward_stages(t, tile, tile, shape->lines * width, 4 * width, 1);
    two_stages(t, (pass){columns, tile, shape->length, width, width, groups, groups});
}

static AVX2 void forward_line(hx_cpu_result to, const void *x, const hx_cpu_shape *shape,
                              size_t line)
{
    transform t = transform_of(to.prime, false);
    size_t root = shape->lines + line;
    forward_stages(t, to.words, x, to.count, LANES, root);
    inner_stage(t, to, to.words, root, 2);
    inner_stage(t, to, to.words, root, 4);
    inner_stage(t, to, to.words, root, 8);
}

static AVX2 void inverse_line(hx_cpu_result to, const void *x, const hx_cpu_shape *shape,
                              size_t line)
{
    transform t = transform_of(to.prime, true);
    size_t root = shape->lines + line;
    inner_stage(t, to, x, root, 8);
    inner_stage(t, to, to.words, root, 4);
    inner_stage(t, to, to.words, root, 2);
    inverse_stages(t, to.words, to.count, LANES, root);
}

static AVX2 void inverse_columns(void *tile, const void *columns, const hx_cpu_shape *shape,
                                 const hx_cpu_prime *prime)
{
    transform t = transform_of(prime, true);
    size_t width = shape->width, groups = shape->lines / 4;
    two_stages(t, (pass){tile, columns, width, shape->length, width, groups, groups});
    inverse_stages(t, tile, shape->lines * width, 4 * width, 1);
}
