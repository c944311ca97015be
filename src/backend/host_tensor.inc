/* One row of real numbers of the type NUMBER, whose arithmetic is done in WRAPPING. */

static WRAPPING ROW_OF(combine)(const hx_op_def *def, WRAPPING a, WRAPPING b)
{
    return def == &hx_op_tensor_add        ? a + b
           : def == &hx_op_tensor_subtract ? a - b
           : def == &hx_op_tensor_multiply ? a * b
                                           : -a;
}

static void ROW_OF(compute)(const row *r)
{
    const hx_op_def *def = r->call->def;
    for (size_t i = 0; i < r->length; i++) {
        NUMBER a = ((const NUMBER *)r->a)[i * r->a_step];
        NUMBER b = ((const NUMBER *)r->b)[i * r->b_step];
        if (def == &hx_op_tensor_compare)
            ((int64_t *)r->out)[i] =
                holds((hx_relation)r->call->attributes[0].integer, a < b, a == b, b < a);
        else if (def != &hx_op_tensor_convert)
            ((NUMBER *)r->out)[i] = (NUMBER)ROW_OF(combine)(def, (WRAPPING)a, (WRAPPING)b);
        else if (r->call->attributes[0].integer == HX_FLOAT32)
            ((float *)r->out)[i] = (float)a;
        else
            ((double *)r->out)[i] = (double)a;
    }
}

#undef NUMBER
#undef WRAPPING
#undef ROW_OF
