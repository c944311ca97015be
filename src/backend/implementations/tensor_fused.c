/* `tensor-fused`: one operation on ordinary numbers, or a region of them, as one kernel. It runs
 * where its first operand with an axis is, and the others come there. Secret numbers cannot leave
 * the host, so with one of those it runs on the host, and only the public results go back. */
#include "backend/implementation.h"
#include "backend/implementations/tensor_formula.h"
#include "ops/catalogue.h"

typedef struct loaded_formula {
    hx_object object;
    const hx_tensor_translation *translation;
    hx_formula_kernel *kernel;
} loaded_formula;

static void destroy_loaded(void *object)
{
    loaded_formula *loaded = object;
    hx_release(loaded->translation);
    hx_release(loaded->kernel);
}

static const hx_class loaded_class = {.name = "loaded_formula", .destroy = destroy_loaded};

static bool supports(const hx_op_def *def)
{
    return def == &hx_op_fusion_region || hx_is_tensor_arithmetic(def);
}

static size_t match_fusion(const hx_implementation *self, const hx_program *program, size_t first,
                           size_t end)
{
    (void)self;
    return hx_formula_prefix(program, first, end);
}

static void *prepare(const hx_invocation *call)
{
    HX_AUTO hx_program *body = call->regions[0] ? hx_retain(call->regions[0]) : hx_isolate(call);
    return body ? hx_translate_tensors(body) : NULL;
}

static size_t kernel_count(const void *prepared)
{
    (void)prepared;
    return 1;
}

static void *load(const void *prepared, hx_services *services, hx_device *device)
{
    (void)services;
    HX_AUTO loaded_formula *loaded = hx_object_create(&loaded_class, sizeof *loaded);
    if (!loaded)
        return NULL;
    loaded->translation = hx_retain(prepared);
    loaded->kernel = hx_formula_load(&loaded->translation->formula, device);
    return loaded->kernel ? hx_take(&loaded) : NULL;
}

static hx_text *source(const void *prepared)
{
    return hx_formula_source(&((const hx_tensor_translation *)prepared)->formula);
}

/* How far ahead these rolls read, along an axis of this length. */
static size_t shift_of(const hx_invocation *call, uint64_t rolls, size_t length)
{
    size_t ahead = 0;
    for (; rolls != 0; rolls &= rolls - 1) {
        const hx_attribute *attributes =
            call->regions[0] ? call->regions[0]->ops.items[__builtin_ctzll(rolls)].attributes
                             : call->attributes;
        ahead += (size_t)((int64_t)length - attributes[0].integer % (int64_t)length);
        ahead %= length;
    }
    return ahead;
}

/* The operand as a formula's kernel on the device can read it. */
static hx_tensor *within_reach(const hx_tensor *tensor, hx_device *device)
{
    if (tensor->device->kind == HX_DEVICE_CPU && device->kind != HX_DEVICE_CPU && tensor->rank == 0)
        return hx_retain(tensor);
    if ((uintptr_t)tensor->data % hx_dtype_bytes(tensor->dtype) != 0)
        return hx_tensor_pack(tensor, device, tensor->shape, tensor->rank);
    return hx_tensor_to(tensor, device);
}

typedef struct tensor_list {
    const hx_tensor *items[HX_FORMULA_OPERANDS];
    size_t count;
} tensor_list;

static void release_tensors(tensor_list *list)
{
    for (size_t k = 0; k < list->count; k++)
        hx_release(list->items[k]);
}

/* `secrets` has a bit for each operand that is one. */
static hx_status compute(const loaded_formula *loaded, const hx_execution *run, hx_device *device,
                         uint64_t secrets)
{
    const hx_tensor_translation *translation = loaded->translation;
    HX_CLEANUP(release_tensors) tensor_list operands = {.count = run->call->operand_count};
    for (size_t k = 0; k < operands.count; k++) {
        operands.items[k] = within_reach(run->operands[k]->tensor, device);
        if (!operands.items[k])
            return hx_failure();
    }
    const hx_tensor *results[HX_FORMULA_RESULTS] = {0};
    for (size_t r = 0; r < translation->formula.result_count; r++) {
        hx_secrecy secrecy = translation->reads[r] & secrets ? HX_SECRET : HX_PUBLIC;
        run->results[r] = hx_value_allocate(run->call->params, &run->states[r], device, secrecy);
        if (!run->results[r])
            return hx_failure();
        results[r] = run->results[r]->tensor;
    }
    const hx_batch *shape = &run->states[0].batch;
    size_t shifts[HX_FORMULA_SHIFTS] = {0};
    for (size_t s = 1; s < translation->formula.shift_count; s++)
        shifts[s] = shift_of(run->call, translation->rolls[s], shape->shape[shape->rank - 1]);
    return hx_formula_run(loaded->kernel, operands.items, shifts, results,
                          secrets ? HX_SECRET : HX_PUBLIC);
}

static hx_status compute_on_host(const hx_tensor_translation *translation, const hx_execution *run,
                                 uint64_t secrets)
{
    HX_AUTO loaded_formula *loaded = load(translation, NULL, hx_host());
    if (!loaded)
        return hx_failure();
    HX_TRY(compute(loaded, run, hx_host(), secrets));
    for (size_t r = 0; r < translation->formula.result_count; r++) {
        if (translation->reads[r] & secrets)
            continue;
        HX_AUTO hx_value *result = run->results[r];
        run->results[r] = hx_value_move(result, run->device);
        if (!run->results[r])
            return hx_failure();
    }
    return HX_OK;
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    uint64_t secrets = 0;
    for (size_t k = 0; k < run->call->operand_count; k++)
        secrets |= (uint64_t)(run->operands[k]->tensor->buffer->secrecy == HX_SECRET) << k;
    if (secrets && run->device->kind != HX_DEVICE_CPU)
        return compute_on_host(((const loaded_formula *)loaded)->translation, run, secrets);
    return compute(loaded, run, run->device, secrets);
}

const hx_implementation hx_tensor_fused = {
    .name = "tensor-fused",
    .supports = supports,
    .match_fusion = match_fusion,
    .prepare = prepare,
    .load = load,
    .execute = execute,
    .source = source,
    .takes_any_operands = true,
    .kernel_count = kernel_count,
};
