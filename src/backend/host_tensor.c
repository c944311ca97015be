/* `host-tensor`: the `tensor` dialect, one row of the last axis at a time. Every sum and product is
 * rounded by itself, and integers wrap around. */
#include "backend/implementation.h"
#include "ops/catalogue.h"

#include <heliox/tensor.h>
#include <string.h>

/* A step counts elements, and is 0 where an operand is broadcast. */
typedef struct row {
    const hx_invocation *call;
    void *out;
    const void *a, *b;
    size_t a_step, b_step, length;
} row;

static bool holds(hx_relation relation, bool less, bool equal, bool greater)
{
    const bool truth[] = {
        [HX_EQUAL] = equal,     [HX_NOT_EQUAL] = !equal,
        [HX_LESS] = less,       [HX_LESS_OR_EQUAL] = less || equal,
        [HX_GREATER] = greater, [HX_GREATER_OR_EQUAL] = greater || equal,
    };
    return truth[relation];
}

#define NUMBER float
#define WRAPPING float
#define ROW_OF(name) name##_float32
#include "backend/host_tensor.inc"

#define NUMBER double
#define WRAPPING double
#define ROW_OF(name) name##_float64
#include "backend/host_tensor.inc"

#define NUMBER int64_t
#define WRAPPING uint64_t
#define ROW_OF(name) name##_int64
#include "backend/host_tensor.inc"

static void compute_complex128(const row *r)
{
    const hx_op_def *def = r->call->def;
    for (size_t i = 0; i < r->length; i++) {
        const double *a = (const double *)r->a + 2 * i * r->a_step;
        const double *b = (const double *)r->b + 2 * i * r->b_step;
        double *out = (double *)r->out + 2 * i;
        if (def == &hx_op_tensor_multiply) {
            out[0] = a[0] * b[0] - a[1] * b[1];
            out[1] = a[0] * b[1] + a[1] * b[0];
        } else {
            out[0] = combine_float64(def, a[0], b[0]);
            out[1] = combine_float64(def, a[1], b[1]);
        }
    }
}

static void roll(const row *r)
{
    size_t bytes = hx_dtype_bytes(r->call->operands[0]->dtype);
    int64_t length = (int64_t)r->length;
    size_t moved = (size_t)((r->call->attributes[0].integer % length + length) % length) * bytes;
    size_t kept = r->length * bytes - moved;
    memcpy((char *)r->out + moved, r->a, kept);
    memcpy(r->out, (const char *)r->a + kept, moved);
}

/* The operand under the result's shape, with strides of 0 where it repeats. */
static hx_tensor *broadcast(const hx_tensor *operand, const hx_tensor *result)
{
    hx_tensor *view = hx_tensor_view(operand);
    if (!view)
        return NULL;
    view->rank = result->rank;
    for (size_t back = 1; back <= result->rank; back++) {
        bool varies = back <= operand->rank && operand->shape[operand->rank - back] > 1;
        view->shape[view->rank - back] = result->shape[result->rank - back];
        view->strides[view->rank - back] = varies ? operand->strides[operand->rank - back] : 0;
    }
    return view;
}

static hx_status compute_rows(const hx_execution *run, const hx_tensor *result)
{
    static void (*const by_dtype[])(const row *r) = {[HX_FLOAT32] = compute_float32,
                                                     [HX_FLOAT64] = compute_float64,
                                                     [HX_INT64] = compute_int64,
                                                     [HX_COMPLEX128] = compute_complex128};
    HX_AUTO hx_tensor *a = broadcast(run->operands[0]->tensor, result);
    HX_AUTO hx_tensor *b = broadcast(run->operands[run->call->operand_count - 1]->tensor, result);
    if (!a || !b)
        return hx_failure();
    size_t axes = result->rank > 0 ? result->rank - 1 : 0;
    row r = {.call = run->call,
             .a_step = a->strides[axes],
             .b_step = b->strides[axes],
             .length = result->rank > 0 ? result->shape[axes] : 1};
    for (size_t i = 0, rows = hx_batch_size(&run->states[0].batch) / r.length; i < rows; i++) {
        r.out = hx_tensor_entry(result, axes, i);
        r.a = hx_tensor_entry(a, axes, i);
        r.b = hx_tensor_entry(b, axes, i);
        (run->call->def == &hx_op_tensor_roll ? roll : by_dtype[a->dtype])(&r);
    }
    return HX_OK;
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    (void)loaded;
    const hx_invocation *call = run->call;
    const hx_state *state = &run->states[0];
    if (call->def == &hx_op_tensor_integer)
        run->results[0] = hx_integer_scalar(call->params, call->attributes[0].integer);
    else if (call->def == &hx_op_tensor_constant)
        run->results[0] =
            hx_real_scalar(call->params, state->dtype, call->attributes[HX_CONSTANT_VALUE].real);
    else
        run->results[0] = hx_value_allocate(call->params, state, run->device, run->secrecy);
    if (!run->results[0])
        return hx_failure();
    return call->operand_count > 0 ? compute_rows(run, run->results[0]->tensor) : HX_OK;
}

static bool supports(const hx_op_def *def)
{
    return !def->owner && hx_op_in_dialect(def, "tensor");
}

const hx_implementation hx_host_tensor = {
    .name = "host-tensor",
    .supports = supports,
    .execute = execute,
};
