/* Lowerings from outside: circuits of engine calls on symbols. */
#include "compile/extend/site.h"
#include "compile/lowerings.h"
#include "engine/capture.h"

#define CALL "extensions_add_lowering"

/* In an engine's own extensions, each has a stand-in that also knows the backend. */
typedef struct lowering {
    hx_lowering_definition given;
    hx_backend *backend; /* not retained, since it holds those extensions */
    hx_lowering entry;
} lowering;

typedef struct added_lowering {
    hx_addition addition;
    lowering own;
} added_lowering;

typedef struct attached_lowering {
    hx_object object;
    const void *addition;
    lowering own;
} attached_lowering;

hx_status hx_record_circuit(hx_engine *engine, hx_program *program, const hx_invocation *call,
                            const hx_id *operands, const char *name, hx_site_callback *write,
                            void *context, hx_id *results)
{
    HX_SITE *site = hx_site_create(HX_RECORDING, call, engine);
    if (!site)
        return hx_failure();
    for (size_t i = 0; i < call->operand_count; i++) {
        site->operands->items[i] = hx_symbol_of(program, operands[i]);
        if (!site->operands->items[i])
            return hx_failure();
    }
    HX_TRY(hx_site_call(site, name, write, context));
    for (size_t i = 0; i < site->results->count; i++) {
        const hx_value *result = hx_site_result(site, name, i);
        if (!result)
            return hx_failure();
        if (result->program != program)
            return hx_fail(HX_ERROR_STATE,
                           "%s: result %zu is no symbol of this Program; compute it from the "
                           "operands",
                           name, i);
        results[i] = result->id;
    }
    return HX_OK;
}

static hx_status write_lowering(const void *context, hx_program *program, const hx_invocation *call,
                                const hx_id *operands, const hx_state *states, hx_id *results)
{
    (void)states;
    const lowering *own = context;
    HX_AUTO hx_engine *engine = hx_engine_over(call->params, own->backend);
    return engine ? hx_record_circuit(engine, program, call, operands, own->entry.name,
                                      own->given.write, own->given.context, results)
                  : hx_failure();
}

static void destroy_attached(void *object)
{
    hx_release(((attached_lowering *)object)->addition);
}

static const hx_class attached_class = {.name = "attached_lowering", .destroy = destroy_attached};

hx_status hx_attach_lowerings(const hx_engine *engine)
{
    for (size_t i = 0; i < engine->extensions->entries.count; i++) {
        hx_extension *entry = &engine->extensions->entries.items[i];
        if (entry->kind != HX_EXTENSION_LOWERING)
            continue;
        attached_lowering *attached = hx_object_create(&attached_class, sizeof *attached);
        if (!attached)
            return hx_failure();
        attached->addition = entry->owner;
        attached->own = ((const added_lowering *)entry->owner)->own;
        attached->own.backend = engine->backend;
        attached->own.entry.context = &attached->own;
        entry->definition = &attached->own.entry;
        entry->owner = attached;
    }
    return HX_OK;
}

static hx_status check_new(const hx_extensions *extensions, const hx_op_def *def,
                           const hx_lowering *added)
{
    if (hx_find_lowering(extensions, def, added->name))
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": %s for %s is there already; choose another name",
                       added->name, def->name);
    const hx_lowering *usual = hx_find_lowering(extensions, def, NULL);
    if (added->is_default && usual && usual->is_default)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": %s is the default for %s already; keep one",
                       usual->name, def->name);
    return HX_OK;
}

hx_status hx_extensions_add_lowering(hx_extensions *extensions,
                                     const hx_lowering_definition *definition)
{
    hx_lowering_definition given;
    HX_AUTO added_lowering *added =
        hx_addition_create(CALL, extensions, definition, &given, sizeof given, sizeof *added);
    const hx_op_def *def = added ? hx_require_operation(CALL, extensions, given.operation) : NULL;
    const char *name = def ? hx_keep_name(CALL, &added->addition, given.name, "_-") : NULL;
    if (!name || !hx_check_pointer(CALL, "`write`", given.write))
        return hx_failure();
    added->own = (lowering){
        .given = given,
        .entry = {.name = name, .is_default = given.is_default, .write = write_lowering}};
    HX_TRY(check_new(extensions, def, &added->own.entry));
    hx_extension entry = {HX_EXTENSION_LOWERING, def->name, name, &added->own.entry, NULL};
    return hx_register(extensions, &added->addition, entry, given.context, given.release);
}

const char *hx_lowering_name(const hx_engine *engine, const char *operation, size_t index)
{
    const char *call = "lowering_name";
    const hx_op_def *def = hx_check(call, engine, &hx_engine_class)
                               ? hx_require_operation(call, engine->extensions, operation)
                               : NULL;
    const hx_lowering *found = def ? hx_lowering_at(engine->extensions, def, index) : NULL;
    return found ? found->name : NULL;
}
