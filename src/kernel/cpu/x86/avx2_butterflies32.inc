/* Butterflies on signed 32-bit words, in AVX2. */

/* x moved towards zero by q: from (-2q, 2q) into (-q, q). */
VECTOR_INLINE vector shrink(transform t, vector x)
{
    return minus(x, _mm256_sign_epi32(t.q, x));
}

/* At the edge, it gives plain words below 4q. */
VECTOR_INLINE void forward_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    vector product = opaque(multiply(t, *y, w, false)), middle = shrink(t, *x);
    if (place.edge && t.by_digits)
        middle = shrink(t, minus(middle, operand_bias(t)));
    middle = opaque(place.edge ? plus(middle, plus(t.q, t.q)) : middle);
    *x = plus(middle, product);
    *y = minus(middle, product);
}

/* Words are in [-q, q), but at the edge it takes them below 2q. */
VECTOR_INLINE void inverse_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    vector sum = plus(*x, *y), difference = minus(*x, *y);
    *y = opaque(multiply(t, plus(difference, operand_bias(t)), w, false));
    *x = opaque(shrink(t, place.edge ? minus(sum, plus(t.q, t.q)) : sum));
}

VECTOR_INLINE vector leave_inverse(transform t, vector x)
{
    return plus(x, t.q);
}

/* An 8 x 8 transpose. */
VECTOR_INLINE void into_lanes(vector *x)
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

VECTOR_INLINE void out_of_lanes(vector *x)
{
    into_lanes(x);
}
