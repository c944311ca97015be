/* Passes from outside, and the editor that they are given. */
#include "compile/extend/site.h"
#include "compile/rewriter.h"
#include "engine/capture.h"

#include <string.h>

#define CALL "extensions_add_pass"

typedef struct pass {
    hx_addition addition;
    hx_pass_definition given;
    hx_pass_def def;
} pass;

struct hx_editor {
    hx_object object;
    hx_rewriter *rewriter; /* NULL once the pass has returned */
    size_t next;           /* the first operation that has been neither edited nor kept */
    bool editing;          /* an edit is under way, or has failed halfway */
};

static const hx_class editor_class = {.name = "hx_editor"};

static bool check_editor(const char *call, const hx_editor *editor)
{
    return hx_check(call, editor, &editor_class) &&
           (editor->rewriter ||
            hx_fail_false(HX_ERROR_STATE, "%s: the editor's pass has returned", call));
}

static hx_status check_present(hx_rewriter *rewriter, const hx_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (rewriter->ids[ids[i]] == HX_NONE && !rewriter->materials[ids[i]])
            return hx_fail(HX_ERROR_STATE,
                           "value %u is read, but its operation was dropped, or comes later",
                           ids[i]);
    return HX_OK;
}

static hx_status keep(hx_rewriter *rewriter, const hx_op *op)
{
    HX_TRY(check_present(rewriter, op->operands, op->operand_count));
    return hx_rewrite_copy(rewriter, op);
}

static hx_status keep_up_to(hx_editor *editor, size_t end)
{
    for (; editor->next < end; editor->next++)
        HX_TRY(keep(editor->rewriter, &editor->rewriter->from->ops.items[editor->next]));
    return HX_OK;
}

/* Keeps the operations before this one. */
static const hx_op *begin_edit(const char *call, hx_editor *editor, size_t operation)
{
    if (!check_editor(call, editor) ||
        !hx_check_index(call, "operation", operation, editor->rewriter->from->ops.count))
        return NULL;
    if (editor->editing)
        return hx_fail_null(HX_ERROR_STATE, "%s: another edit is under way, or has failed", call);
    if (operation < editor->next)
        return hx_fail_null(HX_ERROR_STATE,
                            "%s: operation %zu comes too late; edit in ascending order, each once",
                            call, operation);
    editor->editing = true;
    if (keep_up_to(editor, operation) != HX_OK)
        return NULL;
    return &editor->rewriter->from->ops.items[editor->next++];
}

static hx_status end_edit(hx_editor *editor, hx_status status)
{
    editor->editing = status != HX_OK;
    return status;
}

hx_status hx_editor_assign(hx_editor *editor, size_t operation, const char *implementation,
                           const char *lowering)
{
    const char *call = "editor_assign";
    if (!check_editor(call, editor) ||
        !hx_check_pointer(call, "the implementation", implementation) ||
        !hx_check_pointer(call, "the lowering", lowering))
        return hx_failure();
    const hx_op *op = begin_edit(call, editor, operation);
    if (!op)
        return hx_failure();
    hx_op assigned = *op;
    assigned.implementation = *implementation ? implementation : NULL;
    assigned.lowering = *lowering ? lowering : NULL;
    return end_edit(editor, keep(editor->rewriter, &assigned));
}

hx_status hx_editor_drop(hx_editor *editor, size_t operation)
{
    return begin_edit("editor_drop", editor, operation) ? end_edit(editor, HX_OK) : hx_failure();
}

static hx_status replace(hx_rewriter *rewriter, const hx_op *op, hx_site_callback *write,
                         void *context)
{
    HX_TRY(check_present(rewriter, op->operands, op->operand_count));
    hx_op renamed;
    HX_TRY(hx_rewrite_operands(rewriter, op, &renamed));
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_op(rewriter->to, &renamed, &inferred));
    hx_id *results = &rewriter->ids[op->first_result];
    HX_TRY(hx_record_circuit(rewriter->context->engine, rewriter->to, &inferred.call,
                             renamed.operands, "the replacement", write, context, results));
    return hx_check_stand_ins(rewriter->to, &inferred, results);
}

hx_status hx_editor_replace(hx_editor *editor, size_t operation, hx_site_callback *write,
                            void *context)
{
    const char *call = "editor_replace";
    const hx_op *op = check_editor(call, editor) && hx_check_pointer(call, "`write`", write)
                          ? begin_edit(call, editor, operation)
                          : NULL;
    return op ? end_edit(editor, replace(editor->rewriter, op, write, context)) : hx_failure();
}

hx_value *hx_editor_symbol(hx_editor *editor, hx_id id)
{
    const char *call = "editor_symbol";
    if (!check_editor(call, editor) ||
        !hx_check_index(call, "value", id, editor->rewriter->from->values.count) ||
        check_present(editor->rewriter, &id, 1) != HX_OK)
        return NULL;
    return hx_symbol_of(editor->rewriter->to, hx_rewritten(editor->rewriter, id));
}

const hx_program *hx_editor_program(const hx_editor *editor)
{
    return check_editor("editor_program", editor) ? editor->rewriter->from : NULL;
}

const char *hx_editor_option(const hx_editor *editor, const char *key)
{
    return check_editor("editor_option", editor) &&
                   hx_check_pointer("editor_option", "the key", key)
               ? hx_option(editor->rewriter->context, key)
               : NULL;
}

hx_status hx_editor_count(hx_editor *editor, const char *counter, size_t amount)
{
    const char *call = "editor_count";
    if (!check_editor(call, editor) || !hx_check_pointer(call, "the counter", counter))
        return hx_failure();
    hx_count(editor->rewriter->context->report, counter, amount);
    return HX_OK;
}

hx_status hx_editor_decide(hx_editor *editor, const char *counter, const char *decision)
{
    const char *call = "editor_decide";
    if (!check_editor(call, editor) || !hx_check_pointer(call, "the counter", counter) ||
        !hx_check_pointer(call, "the decision", decision))
        return hx_failure();
    hx_decide(editor->rewriter->context->report, counter, "%s", decision);
    return HX_OK;
}

static hx_status edit(const pass *own, hx_editor *editor)
{
    const hx_program *from = editor->rewriter->from;
    hx_saved_error before;
    HX_TRY(hx_enter_callback("run", &before));
    hx_status status = own->given.run(editor, own->given.context);
    if (status == HX_OK && editor->editing)
        status = hx_fail(hx_failure(), "it went on after an edit failed: %s", hx_error_message());
    HX_TRY(hx_leave_callback("run", &before, status));
    HX_TRY(keep_up_to(editor, from->ops.count));
    return check_present(editor->rewriter, from->outputs.items, from->outputs.count);
}

static hx_status run(hx_rewriter *rewriter)
{
    const pass *own = (const void *)((const char *)rewriter->context->def - offsetof(pass, def));
    HX_AUTO hx_editor *editor = hx_object_create(&editor_class, sizeof *editor);
    if (!editor)
        return hx_failure();
    editor->rewriter = rewriter;
    hx_status status = edit(own, editor);
    editor->rewriter = NULL;
    return status;
}

hx_status hx_extensions_add_pass(hx_extensions *extensions, const hx_pass_definition *definition)
{
    hx_pass_definition given;
    HX_AUTO pass *own =
        hx_addition_create(CALL, extensions, definition, &given, sizeof given, sizeof *own);
    const char *name = own ? hx_keep_name(CALL, &own->addition, given.name, "_-") : NULL;
    if (!name || !hx_check_pointer(CALL, "`run`", given.run))
        return hx_failure();
    for (size_t i = 0; hx_pass_name(i); i++)
        if (strcmp(hx_pass_name(i), name) == 0)
            return hx_fail(HX_ERROR_ARGUMENT, CALL ": %s is there already; choose another name",
                           name);
    HX_TRY(hx_keep_list(CALL, &own->addition, given.options));
    size_t option_count = own->addition.list.count - 1;
    if (option_count > HX_MAX_PASS_OPTIONS)
        return hx_fail(HX_ERROR_ARGUMENT, CALL ": list %d options at most", HX_MAX_PASS_OPTIONS);
    own->given = given;
    own->def = (hx_pass_def){.name = name, .summary = "", .run = run};
    for (size_t i = 0; i < option_count; i++)
        own->def.options[i] = own->addition.list.items[i];
    hx_extension entry = {HX_EXTENSION_PASS, "", name, &own->def, NULL};
    return hx_register(extensions, &own->addition, entry, given.context, given.release);
}
