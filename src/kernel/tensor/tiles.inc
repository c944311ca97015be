/* The loops over `count` real numbers of the type NUMBER, whose arithmetic is done in WRAPPING. */

static void OF_TYPE(gather)(void *to, const void *from, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((NUMBER *)to)[i] = ((const NUMBER *)from)[i * stride];
}

static void OF_TYPE(compute)(const hx_formula_term *term, void *restrict out, const void *first,
                             const void *second, size_t count)
{
    const NUMBER *a = first, *b = second;
    if (term->code == HX_TERM_ADD)
        FILL(NUMBER, (WRAPPING)a[i] + (WRAPPING)b[i]);
    else if (term->code == HX_TERM_SUBTRACT)
        FILL(NUMBER, (WRAPPING)a[i] - (WRAPPING)b[i]);
    else if (term->code == HX_TERM_MULTIPLY)
        FILL(NUMBER, (WRAPPING)a[i] * (WRAPPING)b[i]);
    else if (term->code == HX_TERM_NEGATE)
        FILL(NUMBER, -(WRAPPING)a[i]);
    else if (term->code == HX_TERM_COMPARE)
        FILL(int64_t, holds(term->relation, a[i] < b[i], a[i] == b[i], b[i] < a[i]));
    else if (term->dtype == HX_FLOAT32)
        FILL(float, a[i]);
    else
        FILL(double, a[i]);
}

static void OF_TYPE(store)(void *restrict out, const void *from, size_t count)
{
    const NUMBER *a = from;
    FILL(NUMBER, STORED(a[i]));
}

#undef NUMBER
#undef WRAPPING
#undef STORED
#undef OF_TYPE
