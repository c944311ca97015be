#include "values/value.h"

#include <string.h>

static void destroy_value(void *object)
{
    hx_value *value = object;
    hx_release(value->params);
    hx_release(value->tensor);
    hx_release(value->program);
}

static void destroy_values(void *object)
{
    hx_values *values = object;
    for (size_t i = 0; i < values->count; i++)
        hx_release(values->items[i]);
}

const hx_class hx_value_class = {.name = "hx_value", .destroy = destroy_value};
const hx_class hx_key_class = {.name = "hx_key", .destroy = destroy_value};
const hx_class hx_values_class = {.name = "hx_values", .destroy = destroy_values};

static hx_value *create(const hx_params *params, const hx_state *state)
{
    hx_value *value =
        hx_object_create(hx_is_key(state->kind) ? &hx_key_class : &hx_value_class, sizeof *value);
    if (value) {
        value->params = hx_retain(params);
        value->state = *state;
    }
    return value;
}

hx_value *hx_value_wrap(const hx_params *params, const hx_state *state, const hx_tensor *tensor)
{
    hx_value *value = tensor ? create(params, state) : NULL;
    if (value)
        value->tensor = hx_retain(tensor);
    return value;
}

hx_value *hx_value_symbol(const hx_params *params, const hx_state *state, void *program,
                          uint32_t id)
{
    hx_value *value = create(params, state);
    if (value) {
        value->program = hx_retain(program);
        value->id = id;
    }
    return value;
}

hx_value *hx_as_value(hx_value *value)
{
    if (value)
        value->object.type = &hx_value_class;
    return value;
}

hx_value *hx_value_share(const hx_value *value)
{
    if (!value)
        return NULL;
    return value->program ? hx_value_symbol(value->params, &value->state, value->program, value->id)
                          : hx_value_move(value, value->tensor->device);
}

void hx_value_replace(hx_value *value, const hx_value *replacement)
{
    hx_tensor *tensor = value->tensor;
    void *program = value->program;
    value->state = replacement->state;
    value->tensor = hx_retain(replacement->tensor);
    value->program = hx_retain(replacement->program);
    value->id = replacement->id;
    value->origin = replacement->origin;
    value->is_literal = replacement->is_literal;
    hx_release(tensor);
    hx_release(program);
}

hx_value *hx_value_move(const hx_value *value, hx_device *device)
{
    HX_AUTO hx_tensor *tensor = hx_tensor_to(value->tensor, device);
    hx_value *moved = hx_value_wrap(value->params, &value->state, tensor);
    if (moved) {
        moved->origin = value->origin;
        moved->is_literal = value->is_literal;
    }
    return moved;
}

hx_value *hx_value_pack(const hx_value *value)
{
    const hx_tensor *tensor = value->tensor;
    HX_AUTO hx_tensor *copy = hx_tensor_pack(tensor, tensor->device, tensor->shape, tensor->rank);
    return hx_value_wrap(value->params, &value->state, copy);
}

hx_value *hx_value_allocate(const hx_params *params, const hx_state *state, hx_device *device,
                            hx_secrecy secrecy)
{
    size_t shape[HX_MAX_RANK];
    size_t rank = state->batch.rank;
    memcpy(shape, state->batch.shape, rank * sizeof *shape);
    if (state->kind != HX_TENSOR) {
        shape[rank++] = state->components;
        shape[rank++] = hx_basis_count(state->primes);
        shape[rank++] = params->n >> state->log_gap;
    }
    hx_dtype dtype = state->kind == HX_TENSOR ? state->dtype : hx_word_dtype(params);
    HX_AUTO hx_tensor *tensor = hx_tensor_allocate(device, dtype, shape, rank, secrecy);
    return hx_value_wrap(params, state, tensor);
}

bool hx_check_concrete(const char *call, const hx_value *value)
{
    return hx_check(call, value, &hx_value_class) &&
           (value->tensor ||
            hx_fail_false(HX_ERROR_STATE,
                          "%s: the value is symbolic and has no words; run its Program first",
                          call));
}

hx_key *hx_key_to(const hx_key *key, hx_device *device)
{
    if (!hx_check("key_to", key, &hx_key_class) || !hx_check("key_to", device, &hx_device_class))
        return NULL;
    return (hx_key *)hx_value_move(&key->value, device);
}

hx_values *hx_values_create(size_t count)
{
    hx_values *values = hx_object_create(&hx_values_class, sizeof *values + count * sizeof(void *));
    if (values)
        values->count = count;
    return values;
}

hx_values *hx_values_share(const hx_value *const *values, size_t count)
{
    HX_AUTO hx_values *shared = hx_values_create(count);
    for (size_t i = 0; shared && i < count; i++) {
        shared->items[i] = hx_value_share(values[i]);
        if (!shared->items[i])
            return NULL;
    }
    return hx_take(&shared);
}

bool hx_check_values(const char *call, const hx_value *const *values, size_t count)
{
    bool valid = count == 0 || hx_check_pointer(call, "the list of values", values);
    for (size_t i = 0; valid && i < count; i++)
        valid = hx_check(call, values[i], &hx_value_class);
    return valid;
}

hx_values *hx_values_of(const hx_value *const *values, size_t count)
{
    return hx_check_values("values_of", values, count) ? hx_values_share(values, count) : NULL;
}

size_t hx_values_count(const hx_values *values)
{
    return hx_check("values_count", values, &hx_values_class) ? values->count : 0;
}

const hx_value *hx_values_at(const hx_values *values, size_t index)
{
    if (!hx_check("values_at", values, &hx_values_class) ||
        !hx_check_index("values_at", "value", index, values->count))
        return NULL;
    return values->items[index];
}
