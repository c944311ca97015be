/* Part of avx2_32.c: butterflies on signed words.
 *
 * Where q = 1 + h*2^16, a product with a twiddle w takes three 16-bit multiply-adds and no shuffle.
 * Write y = y0 + y1*2^16 in signed digits, and store w0 = w*2^16 and w1 = w*2^32 mod q, centred,
 * in signed digits too. Then T = y0*w0 + y1*w1 is y*w*2^16 mod q. One multiply-add gives its part L
 * from the low digits of w0 and w1, and another its part H from the high ones: T = L + H*2^16. With
 * L = L0 + L1*2^16, Montgomery's reduction by 2^16 is the third:
 *
 *     (T - L0*q) / 2^16 = H + L1 - L0*h
 *
 * Both |T| and |L0*q| are at most 2^15*q, the first strictly, so the product is in (-q, q).
 * |y| < 2q + 2^15 keeps |y1| below 2^15, so L + 2^15 fits a word.
 *
 * Any other prime takes Shoup's product, with the quotient rounded to nearest. */

/* The signed digits of x are the halves of (x + DIGIT_BIAS) ^ DIGIT_BIAS. */
#define DIGIT_BIAS 0x8000

/* The flags are constants wherever this is inlined. */
typedef struct transform {
    bool inverse, by_digits;
    const twiddle *twiddles;
    vector q;
    vector reducer; /* the digits -h and 1 */
} transform;

static bool suits_digits(uint64_t q)
{
    return q % 0x10000 == 1;
}

static word signed_digits(int64_t x)
{
    return (word)(x + DIGIT_BIAS) ^ DIGIT_BIAS;
}

/* The low and the high digits of w0 and w1; or else w, centred, and round(w * 2^32 / q). */
static twiddle twiddle_of(uint64_t w, uint64_t q)
{
    if (!suits_digits(q))
        return (twiddle){(word)hx_mod_centre(w, q), (word)(((w << 32) + q / 2) / q)};
    word w0 = signed_digits(hx_mod_centre((w << 16) % q, q));
    word w1 = signed_digits(hx_mod_centre((w << 32) % q, q));
    return (twiddle){(w0 & 0xffff) | w1 << 16, w0 >> 16 | (w1 & 0xffff0000)};
}

AVX2_INLINE transform transform_of(const hx_cpu_prime *prime, const void *twiddles, bool inverse,
                                   bool by_digits)
{
    return (transform){.inverse = inverse,
                       .by_digits = by_digits,
                       .twiddles = twiddles,
                       .q = broadcast(prime->q),
                       .reducer = broadcast(0x20000 - (prime->q >> 16))};
}

/* What multiply expects to have been added to its operand. */
AVX2_INLINE vector operand_bias(transform t)
{
    return broadcast(t.by_digits ? DIGIT_BIAS : 0);
}

/* (y - operand_bias) * w mod q, in (-q, q). */
AVX2_INLINE vector multiply(transform t, vector y, factor w)
{
    if (t.by_digits) {
        vector bias = broadcast(DIGIT_BIAS), digits = _mm256_xor_si256(y, bias);
        vector low = _mm256_madd_epi16(digits, w.first), high = _mm256_madd_epi16(digits, w.second);
        return plus(high, _mm256_madd_epi16(_mm256_xor_si256(plus(low, bias), bias), t.reducer));
    }
    vector half = _mm256_set1_epi64x(INT64_C(1) << 31);
    wide_vector scaled = add_signed_product((wide_vector){half, half}, y, w.second);
    return minus(_mm256_mullo_epi32(y, w.first),
                 _mm256_mullo_epi32(high_words(scaled.even, scaled.odd), t.q));
}

/* x moved towards zero by q: from (-2q, 2q) into (-q, q). */
AVX2_INLINE vector shrink(transform t, vector x)
{
    return minus(x, _mm256_sign_epi32(t.q, x));
}

/* Hides how x was made. Compilers otherwise spread its sum over both its uses. */
AVX2_INLINE vector opaque(vector x)
{
    __asm__ volatile("" : "+x"(x));
    return x;
}

/* Within a forward transform, every word carries operand_bias, which butterflies pass on from x to
 * both results. Words are in (-2q, 2q + bias). */
AVX2_INLINE vector enter_forward(transform t, vector below_4q)
{
    return plus(below_4q, minus(operand_bias(t), plus(t.q, t.q)));
}

/* At the edge, it gives plain words below 4q. */
AVX2_INLINE void forward_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    vector product = opaque(multiply(t, *y, w)), middle = shrink(t, *x);
    if (place.edge && t.by_digits)
        middle = shrink(t, minus(middle, operand_bias(t)));
    middle = opaque(place.edge ? plus(middle, plus(t.q, t.q)) : middle);
    *x = plus(middle, product);
    *y = minus(middle, product);
}

/* Words are in [-q, q), but at the edge it takes them below 2q. */
AVX2_INLINE void inverse_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    vector sum = plus(*x, *y), difference = minus(*x, *y);
    *y = opaque(multiply(t, plus(difference, operand_bias(t)), w));
    *x = opaque(shrink(t, place.edge ? minus(sum, plus(t.q, t.q)) : sum));
}

AVX2_INLINE vector leave_inverse(transform t, vector x)
{
    return plus(x, t.q);
}

/* An 8 x 8 transpose. */
AVX2_INLINE void into_lanes(vector *x)
{
    vector y[LANES];
    HX_UNROLLED
    for (size_t k = 0; k < LANES; k += 2) {
        y[k] = _mm256_unpacklo_epi32(x[k], x[k + 1]);
        y[k + 1] = _mm256_unpackhi_epi32(x[k], x[k + 1]);
    }
    vector z[LANES];
    HX_UNROLLED
    for (size_t k = 0; k < LANES; k += 2) {
        size_t source = k / 4 * 4 + k / 2 % 2;
        z[k] = _mm256_unpacklo_epi64(y[source], y[source + 2]);
        z[k + 1] = _mm256_unpackhi_epi64(y[source], y[source + 2]);
    }
    HX_UNROLLED
    for (size_t k = 0; k < 4; k++) {
        x[k] = _mm256_permute2x128_si256(z[k], z[k + 4], 0x20);
        x[k + 4] = _mm256_permute2x128_si256(z[k], z[k + 4], 0x31);
    }
}

AVX2_INLINE void out_of_lanes(vector *x)
{
    into_lanes(x);
}
