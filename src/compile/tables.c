#include "compile/tables.h"

#include "backend/ntt_constraints.h"
#include "backend/registry.h"
#include "ir/unknown.h"

#include <heliox/passes.h>
#include <string.h>

/* The implementation that will run the operation, if it declares tables. Else NULL, and no error:
 * it is for linking to refuse an operation that has none. */
static const hx_implementation *table_reader(const hx_engine *engine, const hx_op *op)
{
    bool is_open = !op->implementation && (op->lowering || op->ntt_algorithm || op->ntt_width);
    if (!op->def->table_optional || is_open)
        return NULL;
    hx_saved_error before = hx_error_save();
    const hx_implementation *chosen =
        hx_registry_resolve(hx_backend_registry(engine->backend), op->def, op->implementation);
    hx_error_restore(&before);
    return chosen && chosen->require_tables ? chosen : NULL;
}

static hx_status ask(hx_engine *engine, const hx_implementation *reader, const hx_program *program,
                     const hx_op *op, hx_required_tables *tables)
{
    HX_TRY(hx_registry_check_resources(hx_backend_registry(engine->backend), reader));
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    HX_TRY(hx_infer_op(program, op, &inferred));
    inferred.call.implementation = reader->name;
    return reader->require_tables(reader, engine->backend, &inferred.call, tables);
}

/* ---- Adding ---- */

static const hx_material *material_named(const hx_program *program, const char *name)
{
    uint32_t number = hx_find_material(program, name);
    return number == HX_NONE ? NULL : &program->materials.items[number];
}

/* A material of this name from before the pass keeps its binding. */
static hx_id table_material(hx_rewriter *rewriter, const hx_required_table *table)
{
    const hx_material *old = material_named(rewriter->from, table->name);
    if (old && hx_rewritten(rewriter, old->id) == HX_NONE)
        return HX_NONE;
    hx_id id = hx_add_material(rewriter->to, table->name, &table->type, table->value);
    if (id == HX_NONE || old || !table->value)
        return id;
    const hx_value *first = material_named(rewriter->to, table->name)->value;
    const hx_tensor *entries = table->value->tensor;
    if (first && memcmp(first->tensor->data, entries->data, hx_tensor_bytes(entries)) == 0)
        return id;
    hx_set_error(HX_ERROR_STATE, "two different tables are called \"%s\"; give each its own name",
                 table->name);
    return HX_NONE;
}

/* A built-in transform's table depends on no fact of its operand. */
static const char *why_implied(const hx_rewriter *rewriter, const hx_implementation *reader,
                               const hx_op *op)
{
    for (size_t k = 0; reader->prepare_outside && k < op->operand_count; k++)
        if (hx_type_of(rewriter->from, op->operands[k])->unknown & ~(unsigned)HX_UNKNOWN_BATCH)
            return "an operand has unknown facts";
    return rewriter->in_region ? "a region has no materials" : NULL;
}

hx_status hx_rewrite_with_table(hx_rewriter *rewriter, const hx_op *op)
{
    const hx_pass_context *context = rewriter->context;
    const hx_implementation *reader = table_reader(context->engine, op);
    if (!reader)
        return hx_rewrite_copy(rewriter, op);
    size_t given = hx_table_count(op->def, op->operand_count);
    if (given > 0) {
        hx_count(context->report, "tables-kept", given);
        return hx_rewrite_copy(rewriter, op);
    }
    const char *reason = why_implied(rewriter, reader, op);
    if (reason) {
        hx_decide(context->report, "tables-implied", "%s reads its implementation's table: %s",
                  op->def->name, reason);
        return hx_rewrite_copy(rewriter, op);
    }
    HX_CLEANUP(hx_required_tables_clear) hx_required_tables tables = {0};
    HX_TRY(ask(context->engine, reader, rewriter->from, op, &tables));

    hx_op longer;
    HX_TRY(hx_rewrite_operands(rewriter, op, &longer));
    hx_id operands[HX_MAX_OPERAND_KINDS + HX_MAX_TABLES];
    memcpy(operands, longer.operands, op->operand_count * sizeof *operands);
    for (size_t i = 0; i < tables.count; i++) {
        hx_decide(context->report, "tables-added", "%s reads the material %s", op->def->name,
                  tables.items[i].name);
        operands[longer.operand_count] = table_material(rewriter, &tables.items[i]);
        if (operands[longer.operand_count++] == HX_NONE)
            return hx_failure();
    }
    longer.operands = operands;
    longer.implementation = reader->name;
    hx_id first = hx_add_op(rewriter->to, &longer);
    for (hx_id r = 0; r < op->result_count; r++)
        rewriter->ids[op->first_result + r] = first + r;
    return first == HX_NONE ? hx_failure() : HX_OK;
}

/* ---- Binding ---- */

/* A copy, since a caller can reach a material's words. */
static hx_value *own_table(hx_engine *engine, const hx_state *type)
{
    const hx_ntt_member *member = hx_ntt_best("program_bind_tables", engine->params,
                                              &(hx_ntt_constraints){.table = type->layout}, 0);
    if (!member)
        return NULL;
    hx_ntt_schedule schedule = member->schedule;
    schedule.inverse = hx_is_inverse_layout(type->layout);
    const hx_ntt_tables *tables =
        hx_services_ntt_tables(hx_backend_services(engine->backend), schedule, hx_host());
    if (!tables)
        return NULL;
    const size_t shape[] = {hx_basis_count(type->primes), type->components};
    HX_AUTO hx_tensor *entries = hx_tensor_allocate(hx_host(), HX_UINT64, shape, 2, HX_PUBLIC);
    if (!entries)
        return NULL;
    memcpy(entries->data, tables->words->data, hx_tensor_span(entries));
    return hx_value_wrap(engine->params, type, entries);
}

static bool is_ntt_table(const hx_params *params, const hx_state *type)
{
    if (type->layout == HX_NO_LAYOUT)
        return false;
    hx_state full = hx_ntt_table_state(params, type->layout);
    return memcmp(type, &full, HX_LAYOUT_BYTES) == 0;
}

static bool reads_as_table(const hx_op *op, hx_id id)
{
    for (size_t k = hx_table_count(op->def, op->operand_count); k > 0; k--)
        if (op->operands[op->operand_count - k] == id)
            return true;
    return false;
}

/* Asks the implementation of the first operation that reads it, and has one to give. */
static hx_status bind_declared(hx_engine *engine, hx_program *program, const hx_material *material)
{
    for (size_t i = 0; i < program->ops.count && !material->value; i++) {
        const hx_op *op = &program->ops.items[i];
        const hx_implementation *reader =
            reads_as_table(op, material->id) ? table_reader(engine, op) : NULL;
        if (!reader)
            continue;
        HX_CLEANUP(hx_required_tables_clear) hx_required_tables tables = {0};
        HX_TRY(ask(engine, reader, program, op, &tables));
        for (const hx_required_table *t = tables.items; t < tables.items + tables.count; t++)
            if (t->value && strcmp(t->name, material->name) == 0)
                HX_TRY(hx_program_bind(program, material->name, t->value));
    }
    return HX_OK;
}

hx_program *hx_program_bind_tables(hx_engine *engine, hx_program *program)
{
    if (!hx_check_program("program_bind_tables", engine, program))
        return NULL;
    for (size_t i = 0; i < program->materials.count; i++) {
        hx_material *material = &program->materials.items[i];
        const hx_state *type = hx_type_of(program, material->id);
        if (material->value || type->kind != HX_TABLE)
            continue;
        if (is_ntt_table(program->params, type)) {
            material->value = own_table(engine, type);
            if (!material->value)
                return NULL;
        } else if (bind_declared(engine, program, material) != HX_OK) {
            return NULL;
        }
    }
    return program;
}
