/* Recording a loop's body. Symbols from outside it become further operands, as in hx_for. */
#include "engine/capture.h"
#include "ops/catalogue.h"
#include "semantic/front/build.h"

#define CALL "semantic_for"

typedef struct recorder {
    hx_program *program, *body;
    hx_imports imports;
    hx_state *types; /* of the carried values, as the body takes them */
    size_t count;
} recorder;

static void forget_body(recorder *r)
{
    hx_imports_clear(&r->imports);
    hx_release_variable(&r->body);
}

static void clear_recorder(recorder *r)
{
    forget_body(r);
    hx_free(r->types);
}

static hx_status take_results(recorder *r, const hx_values *results)
{
    if (!hx_check(CALL, results, &hx_values_class))
        return hx_failure();
    if (results->count != r->count)
        return hx_fail(HX_ERROR_STATE,
                       CALL ": the body gives %zu values, and must give the %zu that are carried",
                       results->count, r->count);
    for (size_t i = 0; i < results->count; i++) {
        if (!hx_check_symbol(CALL, results->items[i]))
            return hx_failure();
        HX_TRY(hx_check_recordable(CALL, "result", i, r->body, results->items[i]));
        HX_TRY(hx_add_output(r->body, hx_capture(r->body, results->items[i])));
    }
    return HX_OK;
}

static hx_status record_body(recorder *r, hx_semantic_body *callback, void *context)
{
    forget_body(r);
    hx_program *body = r->body = hx_program_create(&hx_no_params);
    HX_AUTO hx_values *symbols = hx_values_create(r->count);
    if (!body || !symbols)
        return hx_failure();
    for (size_t i = 0; i < r->count; i++) {
        symbols->items[i] = hx_symbol_of(body, hx_add_input(body, &r->types[i]));
        if (!symbols->items[i])
            return hx_failure();
    }
    r->imports.first_input = r->count;
    body->recording = (hx_recording){.enclosing = r->program, .imports = &r->imports};
    r->program->recording.open_body = body;
    HX_AUTO hx_values *results = callback(hx_values_items(symbols), r->count, context);
    hx_status status = take_results(r, results);
    r->program->recording.open_body = NULL;
    body->recording = (hx_recording){.has_ended = true};
    return status;
}

/* A value that starts as a constant may become secret, or per sample. False if none has. */
static bool widen(recorder *r)
{
    bool widened = false;
    for (size_t i = 0; i < r->count; i++) {
        const hx_state *next = hx_type_of(r->body, r->body->outputs.items[i]);
        hx_state *type = &r->types[i];
        widened |= (hx_is_secret(next) && !hx_is_secret(type)) ||
                   (hx_per_sample(next) && !hx_per_sample(type));
        type->kind = hx_is_secret(next) ? next->kind : type->kind;
        type->varies |= next->varies & HX_BY_SAMPLE;
    }
    return widened;
}

static hx_values *add_loop(const recorder *r, const hx_value *const *carried,
                           const hx_attribute *attributes)
{
    size_t count = r->count + r->imports.values.count;
    HX_LOCAL hx_id *ids = hx_allocate(count, sizeof *ids);
    HX_AUTO hx_values *results = hx_values_create(r->count);
    if (!ids || !results)
        return NULL;
    for (size_t i = 0; i < count; i++)
        ids[i] = hx_capture(r->program,
                            i < r->count ? carried[i] : r->imports.values.items[i - r->count]);
    hx_id first = hx_add_op(
        r->program, &(hx_op){&hx_op_semantic_for, ids, count, attributes, .regions = {r->body}});
    for (hx_id i = 0; i < r->count; i++) {
        results->items[i] = first == HX_NONE ? NULL : hx_symbol_of(r->program, first + i);
        if (!results->items[i])
            return NULL;
    }
    return hx_take(&results);
}

hx_values *hx_semantic_for(const hx_value *const *carried, size_t count, hx_semantic_body *body,
                           void *context, const hx_semantic_loop *loop)
{
    hx_semantic_loop read;
    if (!hx_check_pointer(CALL, "the list of carried values", carried) ||
        !hx_check_pointer(CALL, "the body", body) ||
        hx_read_options(CALL, loop, &read, sizeof read) != HX_OK)
        return NULL;
    if (count == 0)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            CALL ": nothing is carried; give at least one value");
    HX_CLEANUP(clear_recorder)
    recorder r = {.program = hx_home_of(CALL, carried, count), .count = count};
    r.types = r.program ? hx_allocate(count, sizeof *r.types) : NULL;
    if (!r.types)
        return NULL;
    for (size_t i = 0; i < count; i++)
        r.types[i] = carried[i]->state;
    do {
        if (record_body(&r, body, context) != HX_OK)
            return NULL;
    } while (widen(&r));
    return add_loop(&r, carried,
                    (hx_attribute[]){hx_real(read.gain), hx_integer((int64_t)read.trips)});
}
