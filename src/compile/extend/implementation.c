/* Implementations from outside, behind the backend's protocol. */
#include "backend/registry.h"
#include "backend/routine.h"
#include "compile/extend/site.h"
#include "ir/unknown.h"
#include "ops/ntt.h"

#include <stdio.h>
#include <string.h>

#define CALL "extensions_add_implementation"

typedef struct implementation {
    hx_addition addition;
    hx_implementation_definition given;
    hx_implementation entry;
} implementation;

typedef struct preparation {
    hx_object object;
    const implementation *own;
    hx_backend *backend; /* not retained, since its cache holds this */
    void *made;
    hx_values *tables; /* for calls that lack those that it requires; else NULL */
} preparation;

typedef struct placement {
    hx_object object;
    const preparation *prepared;
    hx_values *tables; /* those, on this device */
} placement;

static const implementation *owner_of(const hx_implementation *entry)
{
    return (const void *)((const char *)entry - offsetof(implementation, entry));
}

static void destroy_preparation(void *object)
{
    preparation *prepared = object;
    if (prepared->made && prepared->own->given.discard)
        prepared->own->given.discard(prepared->made, prepared->own->given.context);
    hx_release(prepared->tables);
    hx_release(prepared->own);
}

static void destroy_placement(void *object)
{
    placement *placed = object;
    hx_release(placed->tables);
    hx_release(placed->prepared);
}

static const hx_class preparation_class = {.name = "preparation", .destroy = destroy_preparation};
static const hx_class placement_class = {.name = "placement", .destroy = destroy_placement};

static hx_site *preparing_site(const hx_implementation *self, hx_backend *backend,
                               const hx_invocation *call)
{
    HX_AUTO hx_engine *engine = hx_engine_over(call->params, backend);
    hx_site *site = engine ? hx_site_of_symbols(HX_PREPARING, call, engine) : NULL;
    if (site)
        site->implementation = self;
    return site;
}

static hx_status call_select_ntt(hx_site *site, void *device)
{
    const implementation *own = owner_of(site->implementation);
    return own->given.select_ntt(site, device, own->given.context);
}

static hx_status select_ntt(const hx_implementation *self, hx_backend *backend,
                            const hx_invocation *call, const char *device, hx_ntt_selection *out)
{
    HX_SITE *site = preparing_site(self, backend, call);
    if (!site)
        return hx_failure();
    site->selection = out;
    return hx_site_call(site, self->name, call_select_ntt, (void *)device);
}

static hx_status require_tables(const hx_implementation *self, hx_backend *backend,
                                const hx_invocation *call, hx_required_tables *out)
{
    const implementation *own = owner_of(self);
    hx_invocation bare = *call;
    bare.operand_count -= hx_table_count(call->def, call->operand_count);
    HX_SITE *site = preparing_site(self, backend, &bare);
    if (!site)
        return hx_failure();
    site->required = out;
    HX_TRY(hx_site_call(site, self->name, own->given.require, own->given.context));
    return out->count > 0 ? HX_OK
                          : hx_fail(HX_ERROR_STATE,
                                    "%s: it gave no table; call hx_site_require_table", self->name);
}

/* Keeps the required tables for a call that has none, and holds any others to their shapes. */
static hx_status settle_tables(preparation *prepared, const hx_invocation *call)
{
    const hx_implementation *self = &prepared->own->entry;
    HX_CLEANUP(hx_required_tables_clear) hx_required_tables required = {0};
    HX_TRY(require_tables(self, prepared->backend, call, &required));
    size_t given = hx_table_count(call->def, call->operand_count);
    if (given == 0) {
        prepared->tables = hx_values_create(required.count);
        for (size_t i = 0; prepared->tables && i < required.count; i++)
            prepared->tables->items[i] = hx_take(&required.items[i].value);
        return prepared->tables ? HX_OK : hx_failure();
    }
    if (given != required.count)
        return hx_fail(HX_ERROR_STATE,
                       "%s: it reads %zu tables, and the call has %zu; give all or none",
                       self->name, required.count, given);
    for (size_t i = 0; i < given; i++) {
        const hx_required_table *table = &required.items[i];
        if (memcmp(call->operands[call->operand_count - given + i], &table->type,
                   HX_LAYOUT_BYTES) != 0)
            return hx_fail(HX_ERROR_STATE,
                           "%s: table %zu must be like \"%s\", over its %u primes with %u columns",
                           self->name, i + 1, table->name, hx_basis_count(table->type.primes),
                           table->type.components);
    }
    return HX_OK;
}

static hx_status call_prepare(hx_site *site, void *context)
{
    preparation *prepared = context;
    void *made = NULL;
    HX_TRY(prepared->own->given.prepare(site, &made, prepared->own->given.context));
    prepared->made = made;
    return HX_OK;
}

static void *prepare(const hx_implementation *self, hx_backend *backend, const hx_invocation *call)
{
    HX_AUTO preparation *prepared = hx_object_create(&preparation_class, sizeof *prepared);
    if (!prepared)
        return NULL;
    prepared->own = hx_retain(owner_of(self));
    prepared->backend = backend;
    if ((self->select_ntt &&
         select_ntt(self, backend, call, NULL, &(hx_ntt_selection){0}) != HX_OK) ||
        (self->require_tables && settle_tables(prepared, call) != HX_OK))
        return NULL;
    if (!prepared->own->given.prepare)
        return hx_take(&prepared);
    HX_SITE *site = preparing_site(self, backend, call);
    if (!site)
        return NULL;
    return hx_site_call(site, self->name, call_prepare, prepared) == HX_OK ? hx_take(&prepared)
                                                                           : NULL;
}

static hx_status check_device(const implementation *own, const hx_device *device)
{
    if (device->kind == HX_DEVICE_CPU || own->given.any_device)
        return HX_OK;
    return hx_fail(HX_ERROR_DEVICE,
                   "%s runs on a CPU, and not on %s; move its operands, or choose another "
                   "implementation",
                   own->entry.name, device->name);
}

static void *load(const void *neutral, hx_services *services, hx_device *device)
{
    (void)services;
    const preparation *prepared = neutral;
    if (check_device(prepared->own, device) != HX_OK)
        return NULL;
    HX_AUTO placement *placed = hx_object_create(&placement_class, sizeof *placed);
    if (!placed)
        return NULL;
    placed->prepared = hx_retain(prepared);
    size_t count = prepared->tables ? prepared->tables->count : 0;
    placed->tables = hx_values_create(count);
    for (size_t i = 0; placed->tables && i < count; i++) {
        placed->tables->items[i] = hx_value_move(prepared->tables->items[i], device);
        if (!placed->tables->items[i])
            return NULL;
    }
    return placed->tables ? hx_take(&placed) : NULL;
}

/* Unlike hx_tensor_is_row_major, it allows any stride on an axis of one entry. */
static bool is_row_major(const hx_tensor *tensor)
{
    size_t stride = 1;
    for (size_t axis = tensor->rank; axis-- > 0; stride *= tensor->shape[axis])
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != stride)
            return false;
    return true;
}

static hx_secrecy secrecy_of(const hx_execution *run, size_t result)
{
    return run->states[result].kind == HX_CIPHERTEXT ? HX_PUBLIC : run->secrecy;
}

/* Whatever else can read the words holds a reference: to the tensor, as another handle, a Program
 * or a runner does, or to the buffer, as a view does. So ask before the site has its handles. */
static bool can_overwrite(const hx_execution *run)
{
    if (!run->in_place)
        return false;
    const hx_tensor *words = run->operands[0]->tensor;
    const hx_state *old = &run->operands[0]->state, *new = &run->states[0];
    for (size_t i = 1; i < run->call->operand_count; i++)
        if (run->operands[i]->tensor == words)
            return false;
    return words->object.references == 1 && words->buffer->object.references == 1 &&
           !hx_buffer_is_borrowed(words->buffer) && is_row_major(words) &&
           words->buffer->secrecy == secrecy_of(run, 0) && old->kind == new->kind &&
           old->components == new->components &&hx_basis_equal(old->primes, new->primes) &&
           hx_batch_equal(&old->batch, &new->batch);
}

/* The callback's word is not taken for anything that later kernels rely on. */
static hx_status check_result(const implementation *own, const hx_site *site, size_t index,
                              const hx_value *result)
{
    const hx_state *promised = &site->run->states[index];
    const hx_state *state = &result->state;
    const char *name = own->entry.name;
    if (!result->tensor || (!site->regions && result->tensor->device != site->run->device))
        return hx_fail(HX_ERROR_STATE, "%s: result %zu must have its words on %s", name, index,
                       site->run->device->name);
    if (!hx_state_fits(state, promised) || (state->params && state->params != promised->params))
        return hx_fail(HX_ERROR_STATE, "%s: result %zu is %s, and the rule of %s describes %s",
                       name, index, hx_state_text(state).chars, site->call->def->name,
                       hx_state_text(promised).chars);
    if (state->key_set && promised->key_set && state->key_set != promised->key_set)
        return hx_fail(HX_ERROR_STATE, "%s: result %zu belongs to another key set", name, index);
    bool in_range = own->given.trusted || !site->filled || hx_is_tensor(state->kind) ||
                    hx_check_ranges(name, site->call->params, state, result->tensor) == HX_OK;
    return in_range ? HX_OK : hx_failure();
}

static hx_status take_results(const implementation *own, const hx_site *site)
{
    const hx_execution *run = site->run;
    for (size_t i = 0; i < site->results->count; i++) {
        const hx_value *result = hx_site_result(site, own->entry.name, i);
        if (!result)
            return hx_failure();
        HX_TRY(check_result(own, site, i, result));
        /* The rule of control flow may know less than its run does. */
        bool is_control_flow = site->regions && run->call->def != &hx_op_fusion_region;
        run->results[i] = hx_value_wrap(
            run->call->params, is_control_flow ? &result->state : &run->states[i], result->tensor);
        if (!run->results[i])
            return hx_failure();
    }
    return HX_OK;
}

/* The run's, and then the tables. */
static hx_status give_operands(hx_site *site, const hx_values *tables)
{
    size_t count = site->call->operand_count;
    if (tables->count > 0) {
        hx_release(site->operands);
        site->operands = hx_values_create(count + tables->count);
    }
    for (size_t i = 0; i < tables->count; i++)
        if (!site->operands ||
            !(site->operands->items[count + i] = hx_value_share(tables->items[i])))
            return hx_failure();
    for (size_t i = 0; i < count; i++) {
        const hx_value *operand = site->run->operands[i];
        site->operands->items[i] = hx_as_value(
            is_row_major(operand->tensor) ? hx_value_share(operand) : hx_value_pack(operand));
        if (!site->operands->items[i])
            return hx_failure();
    }
    return HX_OK;
}

static hx_status execute_regions(const void *loaded, const hx_execution *run,
                                 const hx_routine *const *regions)
{
    const placement *placed = loaded;
    const preparation *prepared = placed->prepared;
    const implementation *own = prepared->own;
    if (hx_result_count(run->call) > 0 && run->results[0])
        return hx_fail(HX_ERROR_STATE, "%s cannot write into a given result", own->entry.name);
    /* With regions, operands come as they are, and the first one's device says nothing of the rest.
     */
    for (size_t i = 0; regions && i < run->call->operand_count; i++)
        HX_TRY(check_device(own, run->operands[i]->tensor->device));
    HX_AUTO hx_engine *engine = hx_engine_over(run->call->params, prepared->backend);
    HX_SITE *site = engine ? hx_site_create(HX_EXECUTING, run->call, engine) : NULL;
    if (!site)
        return hx_failure();
    site->implementation = &own->entry;
    site->run = run;
    site->regions = regions;
    site->prepared = prepared->made;
    site->in_place = own->given.in_place && can_overwrite(run);
    HX_TRY(give_operands(site, placed->tables));
    HX_TRY(hx_site_call(site, own->entry.name, own->given.execute, own->given.context));
    return take_results(own, site);
}

static hx_status execute(const void *loaded, const hx_execution *run)
{
    return execute_regions(loaded, run, NULL);
}

static size_t match_fusion(const hx_implementation *self, const hx_program *program, size_t first,
                           size_t end)
{
    const implementation *own = owner_of(self);
    size_t taken = own->given.match_fusion(program, first, end, own->given.context);
    if (taken <= end - first)
        return taken;
    hx_set_error(HX_ERROR_STATE, "%s: it takes %zu operations of the %zu that it was offered",
                 self->name, taken, end - first);
    return HX_NONE;
}

const hx_tensor *hx_site_words(hx_site *site, size_t result)
{
    if (!hx_check_site("site_words", site, HX_EXECUTING) ||
        !hx_check_index("site_words", "result", result, site->results->count))
        return NULL;
    const hx_state *state = &site->run->states[result];
    hx_value **value = &site->results->items[result];
    if (*value || state->unknown || site->regions)
        return hx_fail_null(HX_ERROR_STATE, "site_words: result %zu %s", result,
                            *value ? "has been given already" : "must come from hx_site_return");
    const hx_execution *run = site->run;
    if (result == 0 && site->in_place) {
        run->operands[0]->tensor->buffer->may_change = true;
        *value = hx_value_wrap(site->call->params, state, run->operands[0]->tensor);
    } else {
        *value = hx_value_allocate(site->call->params, state, run->device, secrecy_of(run, result));
    }
    site->filled = true;
    return *value ? (*value)->tensor : NULL;
}

bool hx_site_in_place(const hx_site *site)
{
    return hx_check_site("site_in_place", site, HX_EXECUTING) && site->in_place;
}

hx_status hx_site_select_ntt(hx_site *site, const char *algorithm, unsigned width)
{
    const char *call = "site_select_ntt";
    if (!hx_check_site(call, site, HX_PREPARING) || (algorithm && !hx_check_name(call, algorithm)))
        return hx_failure();
    const hx_invocation *given = site->call;
    hx_ntt_selection *selection = site->selection;
    if (!selection)
        return hx_fail(HX_ERROR_STATE, "%s: call it in `select_ntt`", call);
    if (width > INT32_MAX)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the width %u is over %d", call, width, INT32_MAX);
    if ((algorithm && given->ntt_algorithm && strcmp(algorithm, given->ntt_algorithm) != 0) ||
        (width && given->ntt_width && width != given->ntt_width))
        return hx_fail(HX_ERROR_STATE,
                       "%s: a constraint that is there cannot change; keep it, or refuse it", call);
    if (algorithm)
        (void)snprintf(selection->algorithm, sizeof selection->algorithm, "%s", algorithm);
    selection->width = width ? width : selection->width;
    return HX_OK;
}

void *hx_site_resource(const hx_site *site, const char *name)
{
    const char *call = "site_resource";
    if (!hx_check_site(call, site, HX_PREPARING | HX_EXECUTING) ||
        !hx_check_pointer(call, "the name", name))
        return NULL;
    for (const char *const *listed = site->implementation->resources; *listed; listed++)
        if (strcmp(*listed, name) == 0)
            return (void *)hx_extensions_find(site->engine->extensions, HX_EXTENSION_RESOURCE, "",
                                              name);
    return hx_fail_null(HX_ERROR_ARGUMENT, "%s: add \"%.64s\" to the resources of %s", call, name,
                        site->implementation->name);
}

void *hx_site_prepared(const hx_site *site)
{
    return hx_check_site("site_prepared", site, HX_EXECUTING) ? site->prepared : NULL;
}

hx_values *hx_site_run_region(const hx_site *site, size_t region, const hx_value *const *inputs,
                              size_t count)
{
    const char *call = "site_run_region";
    if (!hx_check_site(call, site, HX_EXECUTING) ||
        !hx_check_index(call, "region", region, site->call->def->region_count) ||
        !hx_check_values(call, inputs, count))
        return NULL;
    size_t wanted = site->call->regions[region]->inputs.count;
    if (count != wanted)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: the region takes %zu inputs, not %zu", call,
                            wanted, count);
    for (size_t i = 0; i < count; i++)
        if (!hx_check_concrete(call, inputs[i]))
            return NULL;
    return hx_run_region(site->regions[region], inputs, NULL);
}

static hx_status check_new(const hx_op_def *def, const char *name)
{
    const hx_implementation *builtin;
    for (size_t i = 0; (builtin = hx_registry_candidate(&hx_builtin_registry, def, i)); i++)
        if (strcmp(builtin->name, name) == 0)
            return hx_fail(HX_ERROR_ARGUMENT,
                           CALL ": %s for %s is there already; choose another name", name,
                           def->name);
    return HX_OK;
}

hx_status hx_extensions_add_implementation(hx_extensions *extensions,
                                           const hx_implementation_definition *definition)
{
    hx_implementation_definition given;
    HX_AUTO implementation *own =
        hx_addition_create(CALL, extensions, definition, &given, sizeof given, sizeof *own);
    const hx_op_def *def = own ? hx_require_operation(CALL, extensions, given.operation) : NULL;
    const char *name = def ? hx_keep_name(CALL, &own->addition, given.name, "_-") : NULL;
    if (!name || !hx_check_pointer(CALL, "`execute`", given.execute))
        return hx_failure();
    if (given.require && !def->table_optional)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": %s has no optional table; leave out `require`",
                       def->name);
    if (given.select_ntt && !hx_is_transform(def))
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": %s is no transform; leave out `select_ntt`",
                       def->name);
    HX_TRY(check_new(def, name));
    HX_TRY(hx_keep_list(CALL, &own->addition, given.resources));
    own->given = given;
    own->entry = (hx_implementation){.name = name,
                                     .resources = own->addition.list.items,
                                     .match_fusion = given.match_fusion ? match_fusion : NULL,
                                     .select_ntt = given.select_ntt ? select_ntt : NULL,
                                     .require_tables = given.require ? require_tables : NULL,
                                     .prepare_outside = prepare,
                                     .load = load,
                                     .execute = execute,
                                     .execute_regions = execute_regions};
    hx_extension entry = {HX_EXTENSION_IMPLEMENTATION, def->name, name, &own->entry, NULL};
    return hx_register(extensions, &own->addition, entry, given.context, given.release);
}
