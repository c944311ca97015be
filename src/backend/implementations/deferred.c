/* `first-run`: the body of a fusion.deferred is compiled and linked when a run shows its operands'
 * states, and kept for later runs that have the same. */
#include "backend/linker.h"
#include "backend/registry.h"
#include "backend/replay/replay.h"
#include "base/lock.h"
#include "ops/catalogue.h"

#include <string.h>

/* More than a chain has depths. The one that was used longest ago makes room. */
#define MAX_VERSIONS 64

typedef struct versions {
    hx_lock lock;   /* of the list */
    hx_lock making; /* so that threads which meet new states together compile once */
    const hx_routine *latest_first[MAX_VERSIONS];
    size_t count;
} versions;

typedef struct deferred {
    hx_object object;
    hx_backend *backend;
    hx_late_compiler *compile;
    versions own, *versions; /* a run sees this object as constant */
} deferred;

static void lock_list(versions *all)
{
    if (!hx_lock_take(&all->lock))
        return;
    memset((void *)all->latest_first, 0, sizeof all->latest_first);
    all->count = 0;
}

static void destroy_deferred(void *object)
{
    deferred *region = object;
    lock_list(&region->own);
    for (size_t i = 0; i < region->own.count; i++)
        hx_release(region->own.latest_first[i]);
    hx_lock_leave(&region->own.lock);
    hx_lock_destroy(&region->own.lock);
    hx_lock_destroy(&region->own.making);
    hx_release(region->backend);
}

static const hx_class deferred_class = {.name = "deferred", .destroy = destroy_deferred};

static bool supports(const hx_op_def *def)
{
    return def == &hx_op_fusion_deferred;
}

/* ---- Linking: all that can be checked without the states ---- */

static hx_status check_body(const hx_backend *backend, const hx_program *body)
{
    for (size_t i = 0; i < body->ops.count; i++) {
        HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
        HX_TRY(hx_infer_op(body, &body->ops.items[i], &inferred));
        if (!hx_backend_resolve(backend, &inferred.call))
            return hx_failure();
    }
    return HX_OK;
}

static hx_status check_implementations(const hx_backend *backend, const char *list)
{
    HX_LOCAL char *names = hx_duplicate(list, strlen(list) + 1, 1);
    for (char *rest = *list ? names : NULL; rest;)
        if (!hx_registry_resolve(hx_backend_registry(backend), &hx_op_fusion_region,
                                 strsep(&rest, "+")))
            return hx_failure();
    return names ? HX_OK : hx_failure();
}

static void *prepare_linked(hx_linker *linker, const hx_invocation *call)
{
    if (check_body(linker->backend, call->regions[0]) != HX_OK ||
        check_implementations(linker->backend, call->attributes[0].string) != HX_OK)
        return NULL;
    deferred *region = hx_object_create(&deferred_class, sizeof *region);
    if (!region)
        return NULL;
    hx_lock_init(&region->own.lock);
    hx_lock_init(&region->own.making);
    region->versions = &region->own;
    region->backend = hx_retain(linker->backend);
    region->compile = linker->late_compiler;
    return region;
}

static void *load(const void *prepared, hx_services *services, hx_device *device)
{
    (void)services, (void)device;
    return hx_retain(prepared);
}

/* ---- Making a version ---- */

/* The body on the operands' own states, which every state rule in it must pass. */
static hx_program *with_known_facts(const hx_invocation *call)
{
    const hx_program *body = call->regions[0];
    HX_AUTO hx_program *known = hx_program_create(body->params);
    HX_LOCAL hx_id *ids = hx_allocate(body->values.count, sizeof *ids);
    if (!known || !ids)
        return NULL;
    for (size_t k = 0; k < body->inputs.count; k++) {
        ids[body->inputs.items[k]] = hx_add_input(known, call->operands[k]);
        if (ids[body->inputs.items[k]] == HX_NONE)
            return NULL;
    }
    for (size_t i = 0; i < body->ops.count; i++)
        if (hx_add_copy(known, &body->ops.items[i], ids) != HX_OK)
            return NULL;
    for (size_t i = 0; i < body->outputs.count; i++)
        if (hx_add_output(known, ids[body->outputs.items[i]]) != HX_OK)
            return NULL;
    return hx_take(&known);
}

/* A region has no materials, so the body stays whole if a lowering from outside brings some. */
static hx_routine *make_version(const deferred *region, const hx_execution *run)
{
    HX_AUTO hx_program *known = with_known_facts(run->call);
    HX_AUTO hx_program *compiled =
        known && region->compile
            ? region->compile(region->backend, known, run->call->attributes[0].string)
            : hx_retain(known);
    if (!compiled)
        return NULL;
    HX_CLEANUP(hx_linker_clear)
    hx_linker linker = {.backend = region->backend, .late_compiler = region->compile};
    HX_AUTO hx_routine *version =
        hx_link_routine(&linker, compiled->materials.count == 0 ? compiled : known);
    bool loads_itself = run->replay && run->replay->budget; /* only what its tapes need */
    bool ready = version && hx_refuse_problems(&linker) == HX_OK &&
                 (loads_itself || hx_routine_load(version, run->device) == HX_OK);
    return ready ? hx_take(&version) : NULL;
}

/* ---- Keeping versions ---- */

/* A type is a state without its key sets, so one version serves every client. */
static bool serves(const hx_routine *version, const hx_invocation *call)
{
    for (size_t k = 0; k < call->operand_count; k++) {
        const hx_state *type = hx_type_of(version->program, version->program->inputs.items[k]);
        const hx_state *state = call->operands[k];
        if (type->scale != state->scale || memcmp(type, state, HX_LAYOUT_BYTES) != 0 ||
            !hx_batch_equal(&type->batch, &state->batch))
            return false;
    }
    return true;
}

/* Overwrites entry `index`. Under the lock. */
static void put_first(versions *all, size_t index, const hx_routine *version)
{
    for (; index > 0; index--)
        all->latest_first[index] = all->latest_first[index - 1];
    all->latest_first[0] = version;
}

/* A new reference, or NULL without an error. */
static hx_routine *find_version(versions *all, const hx_invocation *call)
{
    lock_list(all);
    size_t index = 0;
    while (index < all->count && !serves(all->latest_first[index], call))
        index++;
    hx_routine *found = index < all->count ? hx_retain(all->latest_first[index]) : NULL;
    if (found)
        put_first(all, index, found);
    hx_lock_leave(&all->lock);
    return found;
}

static void keep_version(versions *all, const hx_routine *version)
{
    lock_list(all);
    const hx_routine *dropped = all->latest_first[MAX_VERSIONS - 1];
    all->count += all->count < MAX_VERSIONS;
    put_first(all, all->count - 1, hx_retain(version));
    hx_lock_leave(&all->lock);
    hx_release(dropped);
}

static hx_routine *version_for(const deferred *region, const hx_execution *run)
{
    hx_routine *version = find_version(region->versions, run->call);
    if (version)
        return version;
    hx_lock_take(&region->versions->making);
    version = find_version(region->versions, run->call);
    if (!version && (version = make_version(region, run)))
        keep_version(region->versions, version);
    hx_lock_leave(&region->versions->making);
    return version;
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    HX_AUTO hx_routine *version = version_for(loaded, run);
    HX_AUTO hx_values *results = version ? hx_run_region(version, run->operands, run) : NULL;
    for (size_t i = 0; results && i < results->count; i++)
        run->results[i] = hx_take(&results->items[i]);
    return results ? HX_OK : hx_failure();
}

const hx_implementation hx_first_run = {
    .name = "first-run",
    .supports = supports,
    .prepare_linked = prepare_linked,
    .load = load,
    .execute = execute,
    .takes_any_operands = true,
};
