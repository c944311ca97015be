#include "arrangements.h"

#include <string.h>

/* Above every lazy range, and no finite message, so whatever reads one goes wrong. */
#define GUARD_BYTE 0xff

// clang-format off
const arrangement arrangements[ARRANGEMENTS] = {
    {"sliced",     {1, {2}},    {1, {2}},    {1, {2}},    .step = 2, .padding = 16},
    {"plain",      {0, {0}},    {0, {0}},    {0, {0}},    .step = 1},
    {"batched",    {2, {2, 3}}, {2, {2, 3}}, {2, {2, 3}}, .step = 1},
    {"broadcast",  {2, {2, 1}}, {1, {2}},    {2, {2, 2}}, .step = 1},
    {"repeated",   {1, {2}},    {0, {0}},    {1, {2}},    .step = 0},
    {"misaligned", {1, {2}},    {1, {2}},    {1, {2}},    .step = 1, .padding = 1},
    {"aliased",    {0, {0}},    {0, {0}},    {0, {0}},    .step = 1, .aliased = true},
};
// clang-format on

static bool has_batch_axes(const hx_state *state)
{
    return state->kind != 0 && state->kind <= HX_TENSOR && !hx_is_scalar(state);
}

hx_state in_batch(hx_state one, hx_batch shape)
{
    for (size_t axis = 0; axis < one.batch.rank; axis++)
        shape.shape[shape.rank++] = one.batch.shape[axis];
    one.batch = shape;
    return one;
}

static hx_batch batch_of(const arrangement *how, const example *e, size_t operand)
{
    if (!has_batch_axes(&e->operands[operand]))
        return (hx_batch){0};
    for (size_t earlier = 0; earlier < operand; earlier++)
        if (has_batch_axes(&e->operands[earlier]))
            return how->others;
    return how->first;
}

hx_batch result_batch(const arrangement *how, const example *e)
{
    size_t batched = 0;
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        batched += has_batch_axes(&e->operands[i]);
    return batched == 0 ? (hx_batch){0} : batched == 1 ? how->first : how->result;
}

/* No shift, reversal or transposition of a batch keeps this pattern. */
static size_t draw_of_entry(const arrangement *how, size_t index)
{
    const size_t pattern[] = {0, 1, 1, 0, 0, 0};
    return how->step == 0 ? 0 : pattern[index];
}

size_t draw_at(const arrangement *how, const example *e, size_t operand, size_t result_entry)
{
    hx_batch own = batch_of(how, e, operand), whole = result_batch(how, e);
    size_t index = 0, stride = 1;
    for (size_t back = 1; back <= own.rank; back++) {
        size_t extent = own.shape[own.rank - back], whole_extent = whole.shape[whole.rank - back];
        index += result_entry % whole_extent % extent * stride;
        stride *= extent;
        result_entry /= whole_extent;
    }
    return draw_of_entry(how, index);
}

size_t source_of(const arrangement *how, const example *e, size_t operand)
{
    for (size_t i = 0; how->aliased && has_batch_axes(&e->operands[operand]) && i < operand; i++)
        if (same_state(&e->operands[i], &e->operands[operand]))
            return i;
    return operand;
}

/* The shape and strides of a batch of such entries. Returns the elements that it spans. */
static size_t lay_out(hx_tensor *out, const arrangement *how, const hx_batch *shape,
                      const hx_tensor *one)
{
    *out = (hx_tensor){.dtype = one->dtype, .rank = shape->rank + one->rank};
    memcpy(out->shape, shape->shape, shape->rank * sizeof(size_t));
    memcpy(out->shape + shape->rank, one->shape, one->rank * sizeof(size_t));
    size_t span = 1;
    for (size_t axis = out->rank; axis-- > 0;) {
        out->strides[axis] = axis + 1 == shape->rank ? span * how->step : span;
        span = HX_MAX(span, out->strides[axis] * out->shape[axis]) + how->padding;
    }
    return how->padding + span;
}

static void fill_rows(const hx_tensor *layout, const arrangement *how, size_t entries,
                      hx_tensor *const draws[DRAWS])
{
    size_t row_bytes = layout->shape[layout->rank - 1] * hx_dtype_bytes(layout->dtype);
    size_t rows = 1;
    for (size_t axis = 0; axis + 1 < draws[0]->rank; axis++)
        rows *= draws[0]->shape[axis];
    for (size_t index = 0; index < entries; index++) {
        const hx_tensor *from = draws[draw_of_entry(how, index)];
        for (size_t row = 0; row < rows; row++)
            memcpy(hx_tensor_entry(layout, layout->rank - 1, index * rows + row),
                   hx_tensor_entry(from, from->rank - 1, row), row_bytes);
    }
}

static placed place_on_cpu(const bench *b, const hx_state *state, const hx_tensor *words,
                           hx_device *device)
{
    hx_tensor *memory = hx_tensor_to(words, device->kind == HX_DEVICE_CPU ? device : hx_host());
    return (placed){hx_value_wrap(b->p.params, state, memory), memory, elements_of(memory)};
}

placed place(const bench *b, const arrangement *how, const example *e, size_t operand,
             hx_tensor *const draws[DRAWS], hx_device *device)
{
    hx_state state = e->operands[operand];
    if (state.kind == HX_SECRET_KEY || hx_is_scalar(&state))
        return place_on_cpu(b, &state, draws[0], device);
    state.batch = batch_of(how, e, operand);
    hx_tensor layout;
    size_t span = lay_out(&layout, how, &state.batch, draws[0]);
    size_t element = hx_dtype_bytes(layout.dtype);
    char *image = hx_allocate(span, element);
    assert_made(image);
    memset(image, GUARD_BYTE, span * element);
    layout.data = image + how->padding * element;
    fill_rows(&layout, how, hx_batch_size(&state.batch), draws);

    HX_AUTO hx_tensor *on_host = hx_tensor_create(layout.dtype, image, &span, 1);
    hx_tensor *memory = hx_tensor_to(on_host, device);
    assert_made(memory);
    HX_AUTO hx_tensor *words =
        hx_tensor_wrap(device, layout.dtype, (char *)memory->data + how->padding * element,
                       layout.shape, layout.rank, HX_WRAP_OPTIONS(.strides = layout.strides));
    assert_made(words);
    state = in_batch(e->operands[operand], state.batch);
    return (placed){hx_value_wrap(b->p.params, &state, words), memory, image};
}

bool release_unchanged(const placed *operand)
{
    HX_LOCAL void *after = elements_of(operand->memory);
    bool unchanged = memcmp(after, operand->before, hx_tensor_bytes(operand->memory)) == 0;
    hx_release(operand->value);
    hx_release(operand->memory);
    hx_free(operand->before);
    return unchanged;
}
