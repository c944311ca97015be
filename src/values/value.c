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
static const hx_class values_class = {.name = "hx_values", .destroy = destroy_values};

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
    hx_release(tensor);
    hx_release(program);
}

hx_value *hx_value_move(const hx_value *value, hx_device *device)
{
    HX_AUTO hx_tensor *tensor = hx_tensor_to(value->tensor, device);
    hx_value *moved = hx_value_wrap(value->params, &value->state, tensor);
    if (moved)
        moved->origin = value->origin;
    return moved;
}

hx_value *hx_value_allocate(const hx_params *params, const hx_state *state, hx_device *device,
                            hx_secrecy secrecy)
{
    size_t shape[HX_MAX_RANK];
    size_t rank = state->batch.rank;
    memcpy(shape, state->batch.shape, rank * sizeof *shape);
    shape[rank++] = state->components;
    shape[rank++] = hx_basis_count(state->primes);
    shape[rank++] = params->n >> state->log_gap;
    hx_dtype dtype = params->word_bits == 32 ? HX_UINT32 : HX_UINT64;
    HX_AUTO hx_tensor *tensor = hx_tensor_allocate(device, dtype, shape, rank, secrecy);
    return hx_value_wrap(params, state, tensor);
}

/* All zero for a bad handle. */
static const hx_state *state_of(const char *call, const hx_value *value)
{
    static const hx_state nothing;
    return hx_check(call, value, &hx_value_class) ? &value->state : &nothing;
}

static bool check_concrete(const char *call, const hx_value *value)
{
    return hx_check(call, value, &hx_value_class) &&
           (value->tensor ||
            hx_fail_false(HX_ERROR_STATE,
                          "%s: the value is symbolic and has no words; run its Program first",
                          call));
}

const hx_params *hx_value_params(const hx_value *value)
{
    return hx_check("value_params", value, &hx_value_class) ? value->params : NULL;
}

hx_kind hx_value_kind(const hx_value *value)
{
    return state_of("value_kind", value)->kind;
}

unsigned hx_value_depth(const hx_value *value)
{
    return state_of("value_depth", value)->depth;
}

double hx_value_scale(const hx_value *value)
{
    return state_of("value_scale", value)->scale;
}

hx_domain hx_value_domain(const hx_value *value)
{
    return state_of("value_domain", value)->domain;
}

hx_form hx_value_form(const hx_value *value)
{
    return state_of("value_form", value)->form;
}

size_t hx_value_components(const hx_value *value)
{
    return state_of("value_components", value)->components;
}

size_t hx_value_rows(const hx_value *value)
{
    return hx_basis_count(state_of("value_rows", value)->primes);
}

size_t hx_value_prime_id(const hx_value *value, size_t row)
{
    if (!hx_check("value_prime_id", value, &hx_value_class) ||
        !hx_check_index("value_prime_id", "row", row, hx_value_rows(value)))
        return 0;
    return hx_prime_of_row(value->state.primes, row);
}

size_t hx_value_batch_rank(const hx_value *value)
{
    return state_of("value_batch_rank", value)->batch.rank;
}

size_t hx_value_batch_extent(const hx_value *value, size_t axis)
{
    if (!hx_check("value_batch_extent", value, &hx_value_class) ||
        !hx_check_index("value_batch_extent", "batch axis", axis, value->state.batch.rank))
        return 0;
    return value->state.batch.shape[axis];
}

bool hx_value_is_symbolic(const hx_value *value)
{
    return hx_check("value_is_symbolic", value, &hx_value_class) && value->program;
}

hx_device *hx_value_device(const hx_value *value)
{
    return check_concrete("value_device", value) ? value->tensor->device : NULL;
}

hx_tensor *hx_value_words(const hx_value *value)
{
    return check_concrete("value_words", value) ? hx_retain(value->tensor) : NULL;
}

hx_value *hx_value_slice(const hx_value *value, size_t axis, size_t start, size_t count,
                         size_t step)
{
    if (!check_concrete("value_slice", value) ||
        !hx_check_index("value_slice", "batch axis", axis, value->state.batch.rank))
        return NULL;
    HX_AUTO hx_tensor *view = hx_tensor_slice(value->tensor, axis, start, count, step);
    hx_state state = value->state;
    state.batch.shape[axis] = count;
    return hx_value_wrap(value->params, &state, view);
}

hx_value *hx_value_to(const hx_value *value, hx_device *device)
{
    if (!check_concrete("value_to", value) || !hx_check("value_to", device, &hx_device_class))
        return NULL;
    return hx_value_move(value, device);
}

const hx_params *hx_key_params(const hx_key *key)
{
    return hx_check("key_params", key, &hx_key_class) ? key->value.params : NULL;
}

hx_kind hx_key_kind(const hx_key *key)
{
    return hx_check("key_kind", key, &hx_key_class) ? key->value.state.kind : 0;
}

hx_tensor *hx_key_words(const hx_key *key)
{
    return hx_check("key_words", key, &hx_key_class) ? hx_retain(key->value.tensor) : NULL;
}

hx_values *hx_values_create(size_t count)
{
    hx_values *values = hx_object_create(&values_class, sizeof *values + count * sizeof(void *));
    if (values)
        values->count = count;
    return values;
}

size_t hx_values_count(const hx_values *values)
{
    return hx_check("values_count", values, &values_class) ? values->count : 0;
}

const hx_value *hx_values_at(const hx_values *values, size_t index)
{
    if (!hx_check("values_at", values, &values_class) ||
        !hx_check_index("values_at", "value", index, values->count))
        return NULL;
    return values->items[index];
}
