#include "support/functions.h"

#include "base/json.h"
#include "device/tensor.h"

#include <math.h>
#include <string.h>

#define MAX_INPUTS 8

static HX_ARRAY(const void *) objects;

void *kept(const void *object)
{
    assert_made(object);
    assert_true(hx_append(&objects, object));
    return (void *)object;
}

int release_kept(void **state)
{
    (void)state;
    while (objects.count > 0)
        hx_release(objects.items[--objects.count]);
    hx_free(hx_take(&objects.items));
    objects.capacity = 0;
    return 0;
}

hx_value *unit_input(hx_program *f, const char *name, hx_role role, const size_t *shape,
                     size_t rank)
{
    return kept(hx_semantic_input(
        f, name,
        HX_SEMANTIC_INPUT(.shape = shape, .rank = rank, .role = role, .low = -1, .high = 1)));
}

double *numbers_of(const hx_tensor *tensor)
{
    return hx_tensor_data(tensor);
}

static size_t count_of(const hx_tensor *tensor)
{
    return hx_tensor_bytes(tensor) / sizeof(double);
}

hx_tensor *random_tensor(double magnitude, const size_t *shape, size_t rank)
{
    hx_tensor *tensor = kept(hx_tensor_allocate(hx_host(), HX_FLOAT64, shape, rank, HX_PUBLIC));
    for (size_t i = 0; i < count_of(tensor); i++)
        numbers_of(tensor)[i] = magnitude * random_unit();
    return tensor;
}

hx_value *random_weights(hx_program *f, double magnitude, const size_t *shape, size_t rank)
{
    return kept(hx_semantic_constant(f, random_tensor(magnitude, shape, rank)));
}

hx_value *literal(hx_program *f, double number)
{
    return kept(hx_semantic_number(f, number));
}

hx_program *with_output(hx_program *f, const char *name, const hx_value *value)
{
    assert_made(hx_semantic_output(f, name, value));
    return f;
}

hx_tensor *random_input(const hx_port *port, size_t samples, size_t rows)
{
    size_t shape[HX_MAX_RANK] = {samples}, rank = hx_port_per_sample(port);
    for (size_t axis = 0; axis < hx_port_rank(port); axis++)
        shape[rank++] = axis == 0 && hx_port_has_rows(port) ? rows : hx_port_extent(port, axis);
    hx_tensor *tensor = random_tensor(0.5, shape, rank);
    for (size_t i = 0; i < count_of(tensor); i++) {
        size_t column = i % hx_port_columns(port);
        double low = hx_port_low(port, column), high = hx_port_high(port, column);
        numbers_of(tensor)[i] = low + (numbers_of(tensor)[i] + 0.5) * (high - low);
    }
    return tensor;
}

static double distance(const hx_value *a, const hx_value *b)
{
    HX_AUTO hx_tensor *x = hx_value_tensor(a), *y = hx_value_tensor(b);
    assert_int_equal(hx_tensor_rank(x), hx_tensor_rank(y));
    for (size_t axis = 0; axis < hx_tensor_rank(x); axis++)
        assert_int_equal(hx_tensor_extent(x, axis), hx_tensor_extent(y, axis));
    double most = 0;
    for (size_t i = 0; i < count_of(x); i++) {
        assert_true(isfinite(numbers_of(x)[i]));
        most = fmax(most, fabs(numbers_of(x)[i] - numbers_of(y)[i]));
    }
    return most;
}

double check_plan_on(const hx_plan *plan, const hx_program *f, const hx_tensor *const *inputs,
                     hx_device *device)
{
    size_t count = hx_client_input_count(hx_plan_client(plan));
    hx_values *expected = kept(hx_semantic_evaluate(f, inputs, count));
    hx_values *found = kept(hx_plan_evaluate(
        plan, inputs, count, HX_EVALUATE_OPTIONS(.device = device, .public_key = true)));
    assert_int_equal(hx_values_count(found), hx_values_count(expected));
    double bits = 0;
    for (size_t i = hx_values_count(found); i-- > 0;) {
        double error = distance(hx_values_at(found, i), hx_values_at(expected, i));
        double predicted = hx_plan_predicted_error(plan, i);
        if (error > predicted)
            fail_msg("output %zu is off by %g, and %g was predicted\n%s", i, error, predicted,
                     hx_text_chars(kept(hx_explain(plan, HX_EXPLAIN_OPTIONS()))));
        bits = log2(predicted / error);
    }
    return bits;
}

double check_plan(const hx_plan *plan, const hx_program *f, size_t samples, size_t rows)
{
    const hx_client *client = hx_plan_client(plan);
    const hx_tensor *inputs[MAX_INPUTS];
    assert_in_range(hx_client_input_count(client), 1, MAX_INPUTS);
    for (size_t i = 0; i < hx_client_input_count(client); i++)
        inputs[i] = random_input(hx_client_input(client, i), samples, rows);
    return check_plan_on(plan, f, inputs, hx_host());
}

double explained(const void *plan_or_client, const char *path)
{
    const char *text =
        hx_text_chars(kept(hx_explain(plan_or_client, HX_EXPLAIN_OPTIONS(.json = true))));
    HX_JSON json_t *all = json_loads(text, 0, NULL);
    const json_t *at = all;
    assert_non_null(all);
    for (size_t length; *path; path += length + (path[length] == '.')) {
        length = strcspn(path, ".");
        at = json_is_array(at) ? json_array_get(at, (size_t)(*path - '0'))
                               : json_object_getn(at, path, length);
    }
    return json_is_array(at) ? (double)json_array_size(at) : json_number_value(at);
}
