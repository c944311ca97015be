/* Basis extension by a matrix that is an operand. */
#include "ops/crt.h"

#include "ops/rules.h"

#include <string.h>

hx_state hx_crt_table_state(const hx_params *params, hx_crt_table table, hx_basis sources,
                            hx_basis targets)
{
    bool by_target = table == HX_CRT_TARGET_PARAMETERS || table == HX_CRT_TARGET_RECIPROCALS;
    hx_state state = {.kind = HX_TABLE,
                      .components = 1,
                      .primes = by_target ? targets : sources,
                      .params = params->id};
    if (table == HX_CRT_MATRIX)
        state.components = hx_basis_count(targets);
    if (table == HX_CRT_SOURCE_PARAMETERS || table == HX_CRT_TARGET_PARAMETERS)
        state.components = HX_CRT_PARAMETER_COLUMNS;
    return state;
}

static hx_status check_tables(const hx_invocation *call, hx_basis sources, hx_basis targets)
{
    for (hx_crt_table table = 0; table < HX_CRT_TABLES; table++) {
        hx_state wanted = hx_crt_table_state(call->params, table, sources, targets);
        const hx_state *given = call->operands[1 + table];
        if (memcmp(given, &wanted, HX_LAYOUT_BYTES) != 0 || given->batch.rank > 0)
            return hx_refuse(call, HX_ERROR_STATE,
                             "operand %u does not fit the other tables; take all from one "
                             "hx_crt_tables",
                             table + 2);
    }
    return HX_OK;
}

static hx_status check_source(const hx_invocation *call, hx_basis sources)
{
    const hx_state *source = call->operands[0];
    if (source->domain != HX_COEFFICIENT_DOMAIN)
        return hx_refuse(call, HX_ERROR_STATE, "%s",
                         "the source is in the NTT domain, and must be in the coefficient domain; "
                         "use hx_ntt_inverse");
    if (source->form != HX_STANDARD_FORM)
        return hx_refuse(call, HX_ERROR_STATE, "%s",
                         "the source is in Montgomery form; use hx_rns_from_montgomery");
    hx_basis odd = hx_basis_minus(hx_basis_union(source->primes, sources),
                                  hx_basis_common(source->primes, sources));
    if (hx_basis_is_empty(odd))
        return HX_OK;
    unsigned id = hx_basis_next(odd, 0);
    return hx_refuse(call, HX_ERROR_STATE,
                     "prime %u is in the %s alone; make tables for exactly the source's primes", id,
                     hx_basis_has(sources, id) ? "tables" : "source");
}

static hx_status infer_extend(const hx_invocation *call, hx_state *result)
{
    if (call->operand_count != 1 + HX_CRT_TABLES)
        return hx_refuse(call, HX_ERROR_ARGUMENT, "takes %d operands, not %zu", 1 + HX_CRT_TABLES,
                         call->operand_count);
    hx_basis sources = call->operands[1 + HX_CRT_SOURCE_PARAMETERS]->primes;
    hx_basis targets = call->operands[1 + HX_CRT_TARGET_PARAMETERS]->primes;
    HX_TRY(check_tables(call, sources, targets));
    HX_TRY(check_source(call, sources));
    hx_take_layout(result, call->operands[0]);
    result->primes = targets;
    result->form = HX_MONTGOMERY_FORM;
    result->lazy = false;
    return HX_OK;
}

const hx_op_def hx_op_rns_crt_extend = {
    .name = "rns.crt_extend",
    .summary = "Normalize the source rows, and multiply by a matrix modulo each target prime.",
    .operands = {HX_A_POLYNOMIAL, HX_KIND(HX_TABLE)},
    .repeats = 1,
    .effects = HX_PURE,
    .dependency = hx_combines_rows,
    .infer = infer_extend,
};
