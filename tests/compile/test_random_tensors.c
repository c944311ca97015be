/* Seeded random tensor expressions give the bits of a plain loop on every device, whether they are
 * fused or run one operation at a time. */
#include "support/devices.h"
#include "support/ir.h"
#include "support/party.h"
#include "support/views.h"

#include "ops/catalogue.h"

#include <math.h>
#include <string.h>

#define INPUTS 6
#define MAX_VALUES 128

static party p;

typedef struct expression {
    hx_program *program;
    double *numbers[MAX_VALUES]; /* by value, broadcast to `shape` */
    hx_batch shape;
    bool is_read[MAX_VALUES];
} expression;

/* A double holds twice a float's digits and two more, so rounding twice is rounding once. */
static double rounded(hx_dtype dtype, double x)
{
    return dtype == HX_FLOAT32 ? (float)x : x;
}

static double random_number(hx_dtype dtype)
{
    static const double edges[] = {0, -0.0, INFINITY, -NAN, 0x1p-140, 0x1p-1060, 0x1p127};
    return rounded(dtype, random_below(64) == 0 ? edges[random_below(HX_COUNT(edges))]
                                                : 2 * random_unit());
}

/* Where an element of the whole shape lies in a row-major tensor that broadcasts to it. */
static size_t index_in(const hx_batch *own, const hx_batch *whole, size_t element)
{
    size_t index = 0, stride = 1;
    for (size_t back = 1; back <= own->rank; back++) {
        size_t extent = own->shape[own->rank - back];
        index += element % whole->shape[whole->rank - back] % extent * stride;
        element /= whole->shape[whole->rank - back];
        stride *= extent;
    }
    return index;
}

/* A result has no NaN but the positive one. */
static hx_tensor *tensor_of(const expression *e, hx_id id, bool is_result)
{
    const hx_state *type = hx_type_of(e->program, id);
    hx_tensor *tensor =
        hx_tensor_allocate(hx_host(), type->dtype, type->batch.shape, type->batch.rank, HX_PUBLIC);
    assert_made(tensor);
    for (size_t i = 0; i < hx_batch_size(&e->shape); i++) {
        double x = is_result && isnan(e->numbers[id][i]) ? NAN : e->numbers[id][i];
        size_t index = index_in(&type->batch, &e->shape, i);
        if (type->dtype == HX_FLOAT32)
            ((float *)tensor->data)[index] = (float)x;
        else
            ((double *)tensor->data)[index] = x;
    }
    return tensor;
}

static double *room_for(expression *e, hx_id id)
{
    assert_in_range(id, 0, MAX_VALUES - 1);
    e->numbers[id] = hx_allocate(hx_batch_size(&e->shape), sizeof(double));
    assert_made(e->numbers[id]);
    return e->numbers[id];
}

/* The first two have the whole shape, and are one value. */
static void add_input(expression *e, hx_dtype dtype)
{
    size_t number = e->program->inputs.count;
    size_t rank = number < 2 ? e->shape.rank : number == 2 ? 0 : random_below(e->shape.rank + 1);
    hx_state type = {.kind = HX_TENSOR, .dtype = dtype, .params = p.params->id, .batch.rank = rank};
    for (size_t axis = 0; axis < rank; axis++)
        type.batch.shape[axis] =
            number < 2 || random_below(3) ? e->shape.shape[e->shape.rank - rank + axis] : 1;
    double *numbers = room_for(e, hx_add_input(e->program, &type));
    HX_LOCAL double *drawn = hx_allocate(hx_batch_size(&type.batch), sizeof *drawn);
    assert_made(drawn);
    for (size_t i = 0; i < hx_batch_size(&type.batch); i++)
        drawn[i] = number == 1 ? e->numbers[0][i] : random_number(dtype);
    for (size_t i = 0; i < hx_batch_size(&e->shape); i++)
        numbers[i] = drawn[index_in(&type.batch, &e->shape, i)];
}

static double evaluate(const expression *e, const hx_op *op, size_t i)
{
    if (op->def == &hx_op_tensor_constant)
        return op->attributes[HX_CONSTANT_VALUE].real;
    const double *a = e->numbers[op->operands[0]];
    const double *b = e->numbers[op->operands[op->operand_count - 1]];
    if (op->def == &hx_op_tensor_roll) {
        int64_t length = (int64_t)e->shape.shape[e->shape.rank - 1], column = (int64_t)i % length;
        int64_t from = (column - op->attributes[0].integer % length + length) % length;
        return a[(int64_t)i - column + from];
    }
    return op->def == &hx_op_tensor_add        ? a[i] + b[i]
           : op->def == &hx_op_tensor_subtract ? a[i] - b[i]
           : op->def == &hx_op_tensor_multiply ? a[i] * b[i]
           : op->def == &hx_op_tensor_negate   ? -a[i]
                                               : a[i];
}

static hx_id apply(expression *e, const hx_op_def *def, const hx_id *operands, size_t count,
                   const hx_attribute *attributes)
{
    hx_id id = hx_apply(e->program, def, operands, count, attributes);
    double *numbers = room_for(e, id);
    const hx_op *op = &e->program->ops.items[e->program->ops.count - 1];
    for (size_t i = 0; i < hx_batch_size(&e->shape); i++)
        numbers[i] = rounded(hx_type_of(e->program, id)->dtype, evaluate(e, op, i));
    for (size_t k = 0; k < count; k++)
        e->is_read[operands[k]] = true;
    return id;
}

static hx_id converted(expression *e, hx_id x, hx_dtype dtype)
{
    return apply(e, &hx_op_tensor_convert, &x, 1, (hx_attribute[]){hx_integer(dtype)});
}

static hx_id any_value(expression *e, hx_dtype dtype)
{
    if (random_below(6) == 0)
        return apply(e, &hx_op_tensor_constant, NULL, 0,
                     (hx_attribute[]){hx_integer(dtype), hx_real(random_unit())});
    hx_id x = (hx_id)random_below(e->program->values.count);
    return hx_type_of(e->program, x)->dtype == dtype ? x : converted(e, x, dtype);
}

static hx_id rolled(expression *e, hx_id x)
{
    int64_t shift = random_below(4) ? (int64_t)random_below(19) - 9 : (int64_t)random_bits();
    return hx_type_of(e->program, x)->batch.rank == 0
               ? x
               : apply(e, &hx_op_tensor_roll, &x, 1, (hx_attribute[]){hx_integer(shift)});
}

static hx_id grow(expression *e, hx_id x)
{
    static const hx_op_def *const binary[] = {&hx_op_tensor_add, &hx_op_tensor_subtract,
                                              &hx_op_tensor_multiply};
    hx_dtype dtype = hx_type_of(e->program, x)->dtype;
    uint64_t choice = random_below(10);
    if (choice == 0)
        return rolled(e, x);
    if (choice == 1)
        return apply(e, &hx_op_tensor_negate, &x, 1, NULL);
    if (choice == 2)
        return converted(e, x, dtype == HX_FLOAT32 ? HX_FLOAT64 : HX_FLOAT32);
    hx_id other = any_value(e, dtype);
    other = choice < 5 ? rolled(e, other) : other;
    return apply(e, binary[random_below(3)], choice % 2 ? (hx_id[]){x, other} : (hx_id[]){other, x},
                 2, NULL);
}

/* Its results have one shape if it is `one_region`. */
static expression random_expression(hx_dtype dtype, bool one_region)
{
    static const hx_batch shapes[] = {
        {2, {3, 300}},           {1, {1}},    {1, {257}},
        {3, {2, 3, 5}},          {2, {7, 1}}, {3, {2, 9, 999}},
        {6, {2, 3, 1, 2, 2, 3}},
    };
    expression e = {hx_program_create(p.params), .shape = shapes[random_below(HX_COUNT(shapes))]};
    assert_made(e.program);
    for (size_t i = 0; i < INPUTS; i++)
        add_input(&e, dtype);
    hx_id x = 0;
    for (uint64_t steps = one_region ? 14 : 1 + random_below(36); steps > 0; steps--) {
        if (!one_region && random_below(8) == 0)
            x = (hx_id)random_below(e.program->values.count);
        x = grow(&e, x);
        if (random_below(5) == 0 && x >= INPUTS)
            assert_ok(hx_add_output(e.program, x));
    }
    assert_ok(hx_add_output(e.program, apply(&e, &hx_op_tensor_negate, &x, 1, NULL)));
    for (hx_id id = INPUTS; id < e.program->values.count; id++)
        if (!e.is_read[id])
            assert_ok(hx_add_output(e.program, id));
    return e;
}

static hx_values *place_inputs(const expression *e, hx_device *device)
{
    hx_values *inputs = hx_values_create(INPUTS);
    assert_made(inputs);
    for (hx_id id = 0; id < INPUTS; id++) {
        HX_AUTO hx_tensor *packed = tensor_of(e, id, false);
        spacing how = {.padding = random_below(2)};
        how.step = random_below(3);
        bool stays = packed->rank == 0 && random_below(2);
        HX_AUTO hx_tensor *view = spaced_copy(packed, how, stays ? hx_host() : device);
        inputs->items[id] =
            id == 1 ? hx_retain(inputs->items[0]) : hx_value_from_tensor(p.params, view);
    }
    return inputs;
}

static void check_run(const expression *e, const hx_program *program, hx_device *device)
{
    HX_AUTO hx_values *inputs = place_inputs(e, device);
    HX_AUTO hx_plan *plan = hx_link(p.engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, device);
    HX_AUTO hx_values *results = hx_run(runner, hx_values_items(inputs), INPUTS, p.keys);
    assert_made(results);
    for (size_t r = 0; r < results->count; r++) {
        HX_AUTO hx_tensor *expected = tensor_of(e, e->program->outputs.items[r], true);
        const hx_tensor *found = results->items[r]->tensor;
        assert_true(found->rank == 0 || found->device == device);
        if (!same_elements(found, expected))
            fail_msg("result %zu is wrong on %s:\n%s", r, device->name,
                     hx_text_chars(hx_program_print(program)));
    }
}

static void expressions_give_the_bits_of_a_plain_loop(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t d = 0, count = test_devices(devices); d < count; d++) {
        bool is_slow = devices[d]->kind != HX_DEVICE_CPU && cuda_is_standin();
        for (size_t i = 0; i < cases_on(devices[d], 40, 24, 2); i++) {
            bool one_region = is_slow || i % 4 < 2;
            expression e = random_expression(i % 2 ? HX_FLOAT32 : HX_FLOAT64, one_region);
            HX_AUTO hx_program *fused = hx_program_transform(p.engine, e.program, "fuse");
            assert_made(fused);
            assert_in_range(count_operations(fused, "fusion.region"), 1, one_region ? 2 : SIZE_MAX);
            check_run(&e, fused, devices[d]);
            if (!is_slow)
                check_run(&e, e.program, devices[d]);
            for (size_t id = 0; id < MAX_VALUES; id++)
                hx_free(e.numbers[id]);
            hx_release(e.program);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(expressions_give_the_bits_of_a_plain_loop)};
    p = party_of_config(&nested_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
