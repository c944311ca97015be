#include "backend/backend.h"

#include "backend/linker.h"
#include "backend/ntt_constraints.h"
#include "backend/registry.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/secrets.h"
#include "device/per_device.h"

#include <string.h>

/* Far more than a circuit has kinds of call; a full cache starts again. */
#define MAX_CACHED_CALLS 4096

typedef HX_ARRAY(hx_prepared *) prepared_list;

struct hx_backend {
    hx_object object;
    hx_registry registry;
    hx_services *services;
    hx_lock lock; /* of the cache */
    hx_interner signatures;
    prepared_list cached; /* in step with `signatures` */
};

struct hx_prepared {
    hx_object object;
    const hx_op_def *def;
    const hx_implementation *implementation;
    hx_services *services;
    void *neutral;
    const hx_routine *regions[HX_MAX_REGIONS]; /* if the implementation runs them */
    hx_per_device loaded;
    double preparing;
    _Atomic double loading; /* on the latest device */
};

static void lock_cache(hx_backend *backend)
{
    if (!hx_lock_take(&backend->lock))
        return;
    backend->signatures = (hx_interner){0};
    memset(&backend->cached, 0, sizeof backend->cached);
}

static void release_list(prepared_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        hx_release(list->items[i]);
    hx_free(list->items);
}

/* Under the lock. Release the list after it: that may run a caller's `discard`. */
static prepared_list empty_cache(hx_backend *backend)
{
    prepared_list taken = backend->cached;
    backend->cached = (prepared_list){0};
    hx_interner_clear(&backend->signatures);
    return taken;
}

static void destroy_backend(void *object)
{
    hx_backend *backend = object;
    lock_cache(backend);
    prepared_list all = empty_cache(backend);
    hx_lock_leave(&backend->lock);
    release_list(&all);
    hx_release(backend->services);
    hx_release(backend->registry.extensions);
    hx_lock_destroy(&backend->lock);
}

static void destroy_prepared(void *object)
{
    hx_prepared *prepared = object;
    hx_per_device_clear(&prepared->loaded);
    hx_release(prepared->neutral);
    for (size_t i = 0; i < HX_MAX_REGIONS; i++)
        hx_release(prepared->regions[i]);
    hx_release(prepared->services);
    hx_release(prepared->def->owner);
}

static const hx_class backend_class = {.name = "hx_backend", .destroy = destroy_backend};
static const hx_class prepared_class = {.name = "hx_prepared", .destroy = destroy_prepared};

hx_backend *hx_backend_create(const hx_params *params, const hx_extensions *extensions)
{
    HX_AUTO hx_backend *backend = hx_object_create(&backend_class, sizeof *backend);
    if (!backend)
        return NULL;
    hx_lock_init(&backend->lock);
    backend->registry = hx_builtin_registry;
    backend->registry.extensions = hx_retain(extensions);
    backend->services = hx_services_create(params);
    return backend->services ? hx_take(&backend) : NULL;
}

hx_services *hx_backend_services(const hx_backend *backend)
{
    return backend->services;
}

const hx_registry *hx_backend_registry(const hx_backend *backend)
{
    return &backend->registry;
}

const hx_implementation *hx_backend_resolve(const hx_backend *backend, const hx_invocation *call)
{
    const hx_registry *registry = &backend->registry;
    const hx_implementation *chosen =
        hx_constrains_ntt(call) ? hx_ntt_settle(registry, call)
                                : hx_registry_resolve(registry, call->def, call->implementation);
    return chosen && hx_registry_check_resources(registry, chosen) == HX_OK ? chosen : NULL;
}

static hx_prepared *prepare(hx_backend *backend, const hx_invocation *call)
{
    const hx_implementation *chosen = hx_backend_resolve(backend, call);
    HX_AUTO hx_prepared *prepared =
        chosen ? hx_object_create(&prepared_class, sizeof *prepared) : NULL;
    if (!prepared)
        return NULL;
    hx_per_device_init(&prepared->loaded);
    prepared->def = call->def;
    hx_retain(call->def->owner);
    prepared->services = hx_retain(backend->services);
    prepared->implementation = chosen;
    if (!chosen->prepare && !chosen->prepare_outside)
        return hx_take(&prepared);
    double start = hx_seconds();
    hx_invocation named = *call;
    named.implementation = chosen->name;
    prepared->neutral =
        chosen->prepare ? chosen->prepare(&named) : chosen->prepare_outside(chosen, backend, call);
    prepared->preparing = hx_seconds() - start;
    return prepared->neutral ? hx_take(&prepared) : NULL;
}

hx_prepared *hx_prepare_with_regions(hx_linker *linker, const hx_invocation *call)
{
    HX_AUTO hx_prepared *prepared = prepare(linker->backend, call);
    if (prepared && prepared->implementation->prepare_linked) {
        prepared->neutral = prepared->implementation->prepare_linked(linker, call);
        return prepared->neutral ? hx_take(&prepared) : NULL;
    }
    if (!prepared || !prepared->implementation->execute_regions)
        return hx_take(&prepared);
    for (size_t i = 0; i < call->def->region_count; i++) {
        prepared->regions[i] = hx_link_routine(linker, call->regions[i]);
        if (!prepared->regions[i])
            return NULL;
    }
    return hx_take(&prepared);
}

/* All that a preparation may depend on, as bytes. */
typedef struct signature {
    const hx_op_def *def;
    const hx_implementation *requested; /* NULL for the default */
    hx_attribute attributes[HX_MAX_ATTRIBUTES];
    uint32_t ntt_width, algorithm_bytes;
    unsigned char rest[]; /* the NTT algorithm's name, and then the operands */
} signature;

_Static_assert(offsetof(hx_state, digit_of) + HX_MAX_PRIMES == HX_LAYOUT_BYTES,
               "the digits come last");

/* Most of a layout is its table of digits, which only a key fills, and only for the primes that
 * there are. The kind comes first, so the bytes can be read in one way alone. */
static size_t layout_bytes(const hx_params *params, const hx_state *state)
{
    size_t primes = hx_switches_keys(state->kind)
                        ? hx_basis_count(hx_basis_union(params->q, params->special))
                        : 0;
    return offsetof(hx_state, digit_of) + primes;
}

static signature *sign(const hx_backend *backend, const hx_invocation *call, size_t *bytes)
{
    size_t scale_bytes = call->def->scale_sets_words ? sizeof(double) : 0;
    const char *algorithm = call->ntt_algorithm ? call->ntt_algorithm : "";
    size_t algorithm_bytes = call->ntt_algorithm ? strlen(algorithm) + 1 : 0;
    *bytes = sizeof(signature) + algorithm_bytes;
    for (size_t i = 0; i < call->operand_count; i++)
        *bytes += layout_bytes(call->params, call->operands[i]) + scale_bytes;
    signature *key = hx_allocate(1, *bytes);
    if (!key)
        return NULL;
    key->def = call->def;
    key->ntt_width = call->ntt_width;
    key->algorithm_bytes = (uint32_t)algorithm_bytes;
    if (call->implementation || hx_constrains_ntt(call)) {
        key->requested = hx_backend_resolve(backend, call);
        if (!key->requested) {
            hx_free(key);
            return NULL;
        }
    }
    for (size_t i = 0; i < hx_op_attribute_count(call->def); i++)
        if (!call->def->attributes[i].per_call)
            key->attributes[i] = call->attributes[i];
    unsigned char *next = mempcpy(key->rest, algorithm, algorithm_bytes);
    for (size_t i = 0; i < call->operand_count; i++) {
        const hx_state *operand = call->operands[i];
        next = mempcpy(next, operand, layout_bytes(call->params, operand));
        next = mempcpy(next, &operand->scale, scale_bytes);
    }
    return key;
}

/* Keeps the first that was made, where threads made several. Under the lock. */
static hx_prepared *cache(hx_backend *backend, hx_prepared *prepared, const signature *key,
                          size_t bytes)
{
    uint32_t number = hx_interner_find(&backend->signatures, key, bytes);
    if (number != HX_NONE)
        return backend->cached.items[number];
    if (!hx_append(&backend->cached, prepared))
        return NULL;
    if (hx_intern(&backend->signatures, key, bytes) == HX_NONE) {
        backend->cached.count--;
        return NULL;
    }
    return hx_retain(prepared);
}

/* Prepares without the lock, since an implementation from outside may call the engine. */
static hx_prepared *prepare_and_cache(hx_backend *backend, const hx_invocation *call,
                                      const signature *key, size_t bytes)
{
    HX_AUTO hx_prepared *made = prepare(backend, call);
    if (!made)
        return NULL;
    HX_CLEANUP(release_list) prepared_list evicted = {0};
    lock_cache(backend);
    if (backend->cached.count == MAX_CACHED_CALLS)
        evicted = empty_cache(backend);
    hx_prepared *prepared = hx_retain(cache(backend, made, key, bytes));
    hx_lock_leave(&backend->lock);
    return prepared;
}

hx_prepared *hx_backend_prepare(hx_backend *backend, const hx_invocation *call)
{
    if (call->regions[0]) {
        HX_CLEANUP(hx_linker_clear) hx_linker linker = {.backend = backend};
        HX_AUTO hx_prepared *prepared = hx_prepare_with_regions(&linker, call);
        return prepared && hx_refuse_problems(&linker) == HX_OK ? hx_take(&prepared) : NULL;
    }
    size_t bytes;
    HX_LOCAL signature *key = sign(backend, call, &bytes);
    if (!key)
        return NULL;
    lock_cache(backend);
    uint32_t number = hx_interner_find(&backend->signatures, key, bytes);
    hx_prepared *prepared = number != HX_NONE ? hx_retain(backend->cached.items[number]) : NULL;
    hx_lock_leave(&backend->lock);
    return prepared ? prepared : prepare_and_cache(backend, call, key, bytes);
}

size_t hx_prepared_kernels(const hx_prepared *prepared)
{
    const hx_implementation *implementation = prepared->implementation;
    size_t count =
        implementation->kernel_count ? implementation->kernel_count(prepared->neutral) : 0;
    for (size_t i = 0; i < HX_MAX_REGIONS && prepared->regions[i]; i++)
        count += prepared->regions[i]->kernels;
    return count;
}

static void *load(const void *context, hx_device *device)
{
    hx_prepared *prepared = (hx_prepared *)context;
    if (!prepared->implementation->load)
        return hx_retain(device);
    double start = hx_seconds();
    void *loaded = prepared->implementation->load(prepared->neutral, prepared->services, device);
    prepared->loading = hx_seconds() - start;
    return loaded;
}

size_t hx_prepared_bytes(hx_prepared *prepared, const hx_device *device)
{
    return hx_per_device_bytes(&prepared->loaded, device);
}

hx_text *hx_prepared_source(const hx_prepared *prepared)
{
    return prepared->implementation->source(prepared->neutral);
}

double hx_prepared_seconds(const hx_prepared *prepared)
{
    return prepared->preparing + prepared->loading;
}

static hx_device *running_device(const hx_prepared *prepared, hx_device *device)
{
    return prepared->def->on_host && device->kind != HX_DEVICE_CPU ? hx_host() : device;
}

hx_status hx_prepared_load(hx_prepared *prepared, hx_device *device, hx_kernel **kernel)
{
    device = running_device(prepared, device);
    const void *loaded = hx_per_device_get(&prepared->loaded, device, load, prepared);
    if (!loaded)
        return hx_failure();
    *kernel = prepared->implementation->kernel ? prepared->implementation->kernel(loaded) : NULL;
    return HX_OK;
}

const hx_routine *hx_prepared_region(const hx_prepared *prepared, size_t index)
{
    return index < HX_MAX_REGIONS ? prepared->regions[index] : NULL;
}

/* The copies are not kept, since the caller may change its memory between calls. */
static hx_status execute_staged(const hx_prepared *prepared, const void *loaded, hx_execution run)
{
    HX_AUTO hx_values *staged = hx_values_create(run.call->operand_count);
    if (!staged)
        return hx_failure();
    for (size_t i = 0; i < staged->count; i++) {
        const hx_value *operand = run.operands[i];
        staged->items[i] = hx_is_laid_out(operand) ? hx_retain(operand) : hx_value_pack(operand);
        if (!staged->items[i])
            return hx_failure();
    }
    run.operands = (const hx_value *const *)staged->items;
    return prepared->implementation->execute(loaded, &run);
}

static hx_status execute(hx_prepared *prepared, hx_execution *run)
{
    const hx_invocation *call = run->call;
    run->secrecy = call->def->effects == HX_RANDOM ? HX_SECRET : HX_PUBLIC;
    bool laid_out = true;
    for (size_t i = 0; !prepared->implementation->takes_any_operands && i < call->operand_count;
         i++) {
        const hx_tensor *tensor = run->operands[i]->tensor;
        if (tensor->device != run->device)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand 1 is on %s, and operand %zu, a %s, is on %s; move it with %s",
                             run->device->name, i + 1, hx_kind_name(call->operands[i]->kind),
                             tensor->device->name,
                             hx_is_key(call->operands[i]->kind) ? "hx_keys_to" : "hx_value_to");
        if (tensor->buffer->secrecy == HX_SECRET)
            run->secrecy = HX_SECRET;
        laid_out &= hx_is_laid_out(run->operands[i]);
    }
    const void *loaded = hx_per_device_get(&prepared->loaded, run->device, load, prepared);
    if (!loaded)
        return hx_failure();
    HX_SECRET_SCOPE(run->secrecy == HX_SECRET);
    return laid_out ? prepared->implementation->execute(loaded, run)
                    : execute_staged(prepared, loaded, *run);
}

static hx_status execute_on_host(hx_prepared *prepared, hx_execution *run)
{
    hx_device *home = run->device;
    run->device = running_device(prepared, home);
    HX_AUTO hx_values *moved = hx_values_create(run->call->operand_count);
    if (!moved)
        return hx_failure();
    for (size_t i = 0; i < moved->count; i++) {
        moved->items[i] = hx_value_move(run->operands[i], run->device);
        if (!moved->items[i])
            return hx_failure();
    }
    run->operands = (const hx_value *const *)moved->items;
    HX_TRY(execute(prepared, run));
    for (size_t i = 0; i < hx_result_count(run->call); i++) {
        const hx_value *result = run->results[i];
        bool was_decoded = result->state.kind == HX_TENSOR && moved->count > 0 &&
                           moved->items[0]->state.kind != HX_TENSOR;
        if (was_decoded || result->tensor->buffer->secrecy == HX_SECRET)
            continue;
        run->results[i] = hx_value_move(result, home);
        hx_release(result);
        if (!run->results[i])
            return hx_failure();
    }
    return HX_OK;
}

static hx_status execute_as_given(hx_prepared *prepared, const hx_execution *run)
{
    const void *loaded = hx_per_device_get(&prepared->loaded, run->device, load, prepared);
    if (!loaded)
        return hx_failure();
    return prepared->regions[0]
               ? prepared->implementation->execute_regions(loaded, run, prepared->regions)
               : prepared->implementation->execute(loaded, run);
}

hx_device *hx_device_of(const hx_value *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!hx_is_scalar(&operands[i]->state))
            return operands[i]->tensor->device;
    return count > 0 ? operands[0]->tensor->device : hx_host();
}

hx_status hx_prepared_execute(hx_prepared *prepared, hx_execution *run)
{
    const hx_invocation *call = run->call;
    run->device = hx_device_of(run->operands, call->operand_count);
    hx_status status = prepared->regions[0] || run->recorder ? execute_as_given(prepared, run)
                       : call->def->on_host                  ? execute_on_host(prepared, run)
                                                             : execute(prepared, run);
    for (size_t i = 0; status != HX_OK && i < hx_result_count(call); i++)
        hx_release_variable(&run->results[i]);
    return status;
}

hx_status hx_prepared_run(hx_prepared *prepared, const hx_invocation *call,
                          const hx_value *const *operands, const hx_state *states,
                          hx_value **results)
{
    hx_execution run = {.call = call, .operands = operands, .states = states, .results = results};
    return hx_prepared_execute(prepared, &run);
}
