/* Butterflies on 32-bit words in AVX-512, which cannot multiply by a sign. */

/* From [-2q, 2q + bias) into [0, 2q + bias). */
VECTOR_INLINE vector not_negative(transform t, vector x)
{
    return below(x, minus(broadcast(0), plus(t.q, t.q)));
}

/* At the edge, it gives plain words below 4q. */
VECTOR_INLINE void forward_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    vector product = opaque(multiply(t, *y, w, false)), middle = not_negative(t, *x);
    if (place.edge && t.by_digits)
        middle = not_negative(t, minus(middle, operand_bias(t)));
    middle = opaque(place.edge ? plus(middle, t.q) : minus(middle, t.q));
    *x = plus(middle, product);
    *y = minus(middle, product);
}

/* Words are plain, and below 2q. */
VECTOR_INLINE void inverse_butterfly(transform t, vector *x, vector *y, factor w, stage_place place)
{
    (void)place;
    vector sum = opaque(plus(*x, *y)), difference = minus(*x, *y);
    *y = multiply(t, plus(difference, operand_bias(t)), w, true);
    *x = below(sum, plus(t.q, t.q));
}

VECTOR_INLINE vector leave_inverse(transform t, vector x)
{
    (void)t;
    return x;
}
