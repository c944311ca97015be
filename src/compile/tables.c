/* Binding the table materials that select-ntt leaves open. */
#include "backend/ntt_constraints.h"
#include "engine/engine.h"

#include <heliox/passes.h>
#include <string.h>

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
    if (type->kind != HX_TABLE || type->layout == HX_NO_LAYOUT)
        return false;
    hx_state full = hx_ntt_table_state(params, type->layout);
    return memcmp(type, &full, HX_LAYOUT_BYTES) == 0;
}

hx_program *hx_program_bind_tables(hx_engine *engine, hx_program *program)
{
    if (!hx_check_program("program_bind_tables", engine, program))
        return NULL;
    for (size_t i = 0; i < program->materials.count; i++) {
        hx_material *material = &program->materials.items[i];
        const hx_state *type = hx_type_of(program, material->id);
        if (material->value || !is_ntt_table(program->params, type))
            continue;
        material->value = own_table(engine, type);
        if (!material->value)
            return NULL;
    }
    return program;
}
