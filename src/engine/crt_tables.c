#include "engine/crt_tables.h"

#include "device/requirements.h"
#include "kernel/crt/crt_layout.cuh"
#include "math/modular.h"

#include <inttypes.h>

static void destroy_tables(void *object)
{
    hx_crt_tables *tables = object;
    for (size_t i = 0; i < HX_CRT_TABLES; i++)
        hx_release(tables->items[i]);
}

const hx_class hx_crt_tables_class = {.name = "hx_crt_tables", .destroy = destroy_tables};

static uint64_t *entries(const hx_crt_tables *tables, hx_crt_table table)
{
    return tables->items[table]->tensor->data;
}

static void fill_side(const hx_crt_tables *tables, hx_crt_table parameters,
                      hx_crt_table reciprocals)
{
    uint64_t *row = entries(tables, parameters), *reciprocal = entries(tables, reciprocals);
    HX_FOR_EACH_PRIME (id, tables->items[parameters]->state.primes) {
        const hx_prime *prime = &tables->items[parameters]->params->primes[id];
        row[HX_CRT_Q] = prime->q;
        row[HX_CRT_Q_INVERSE] = hx_word_inverse(prime->q);
        row[HX_CRT_R_SQUARED] = hx_mod_multiply(prime->r, prime->r, prime->q);
        row += HX_CRT_PARAMETERS;
        *reciprocal++ = UINT64_MAX / prime->q; /* an odd prime does not divide 2^64 */
    }
}

/* With the matrix and the normalizers left to fill. */
static hx_crt_tables *begin_tables(const char *call, const hx_params *params, const size_t *sources,
                                   size_t source_count, const size_t *targets, size_t target_count)
{
    hx_basis from, to;
    if (!hx_check(call, params, &hx_params_class) ||
        hx_basis_from_ids(call, params, "the list of sources", sources, source_count, &from) !=
            HX_OK ||
        hx_basis_from_ids(call, params, "the list of targets", targets, target_count, &to) != HX_OK)
        return NULL;
    HX_AUTO hx_crt_tables *tables = hx_object_create(&hx_crt_tables_class, sizeof *tables);
    if (!tables)
        return NULL;
    for (hx_crt_table table = 0; table < HX_CRT_TABLES; table++) {
        hx_state state = hx_crt_table_state(params, table, from, to);
        const size_t shape[] = {hx_basis_count(state.primes), state.components};
        size_t rank = table <= HX_CRT_MATRIX ? 2 : 1;
        HX_AUTO hx_tensor *tensor =
            hx_tensor_allocate(hx_host(), HX_UINT64, shape, rank, HX_PUBLIC);
        tables->items[table] = hx_value_wrap(params, &state, tensor);
        if (!tables->items[table])
            return NULL;
    }
    fill_side(tables, HX_CRT_SOURCE_PARAMETERS, HX_CRT_SOURCE_RECIPROCALS);
    fill_side(tables, HX_CRT_TARGET_PARAMETERS, HX_CRT_TARGET_RECIPROCALS);
    return hx_take(&tables);
}

/* u[i] goes into the normalizers, or else into the matrix. */
static void fill_lift(const hx_crt_tables *tables, hx_crt_method method)
{
    const hx_params *params = tables->items[HX_CRT_MATRIX]->params;
    hx_basis sources = tables->items[HX_CRT_SOURCE_PARAMETERS]->state.primes;
    uint64_t *weight = entries(tables, HX_CRT_MATRIX);
    uint64_t *normalizer = entries(tables, HX_CRT_SOURCE_NORMALIZERS);
    HX_FOR_EACH_PRIME (source, sources) {
        hx_basis others = hx_basis_minus(sources, hx_basis_range(source, 1));
        uint64_t u =
            hx_mod_inverse(hx_product_mod(params, others, source), params->primes[source].q);
        *normalizer++ = method == HX_CRT_RAW ? 1 : u;
        HX_FOR_EACH_PRIME (target, tables->items[HX_CRT_TARGET_PARAMETERS]->state.primes) {
            const hx_prime *p = &params->primes[target];
            uint64_t cofactor = hx_mod_multiply(hx_product_mod(params, others, target), p->r, p->q);
            *weight++ = method == HX_CRT_RAW ? hx_mod_multiply(cofactor, u, p->q) : cofactor;
        }
    }
}

hx_crt_tables *hx_crt_tables_create(const hx_params *params, const size_t *sources,
                                    size_t source_count, const size_t *targets, size_t target_count,
                                    hx_crt_method method)
{
    const char *call = "crt_tables_create";
    HX_AUTO hx_crt_tables *tables =
        begin_tables(call, params, sources, source_count, targets, target_count);
    if (!tables)
        return NULL;
    if (method != HX_CRT_RAW && method != HX_CRT_NORMALIZED)
        return hx_fail_null(HX_ERROR_ARGUMENT, "%s: %d is not an hx_crt_method", call, (int)method);
    fill_lift(tables, method);
    return hx_take(&tables);
}

/* `ids` has the prime of each position on the table's last axis. */
static hx_status copy_table(const char *call, const char *name, const hx_tensor *given,
                            const hx_params *params, const size_t *ids, const hx_tensor *table)
{
    if (!hx_check(call, given, &hx_tensor_class))
        return hx_failure();
    if (given->buffer->secrecy == HX_SECRET)
        return hx_fail(HX_ERROR_SECURITY, "%s: %s is secret, and tables are public", call, name);
    HX_TRY(hx_require_like(call, name, given, HX_UINT64, table->shape, table->rank));
    size_t bytes = hx_tensor_bytes(table);
    HX_TRY(hx_tensor_read(given, table->data, bytes));
    const uint64_t *copied = table->data;
    for (size_t i = 0; i < bytes / sizeof *copied; i++) {
        uint64_t q = params->primes[ids[i % table->shape[table->rank - 1]]].q;
        if (copied[i] >= q)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: entry %zu of %s is %" PRIu64
                           "; reduce it modulo its prime %" PRIu64,
                           call, i, name, copied[i], q);
    }
    return HX_OK;
}

hx_crt_tables *hx_crt_tables_from_matrix(const hx_params *params, const size_t *sources,
                                         size_t source_count, const size_t *targets,
                                         size_t target_count, const hx_tensor *matrix,
                                         const hx_tensor *normalizers)
{
    const char *call = "crt_tables_from_matrix";
    HX_AUTO hx_crt_tables *tables =
        begin_tables(call, params, sources, source_count, targets, target_count);
    if (!tables ||
        copy_table(call, "the matrix", matrix, params, targets,
                   tables->items[HX_CRT_MATRIX]->tensor) != HX_OK ||
        copy_table(call, "the list of normalizers", normalizers, params, sources,
                   tables->items[HX_CRT_SOURCE_NORMALIZERS]->tensor) != HX_OK)
        return NULL;
    return hx_take(&tables);
}

hx_crt_tables *hx_crt_tables_to(const hx_crt_tables *tables, hx_device *device)
{
    if (!hx_check("crt_tables_to", tables, &hx_crt_tables_class) ||
        !hx_check("crt_tables_to", device, &hx_device_class))
        return NULL;
    HX_AUTO hx_crt_tables *moved = hx_object_create(&hx_crt_tables_class, sizeof *moved);
    for (size_t i = 0; moved && i < HX_CRT_TABLES; i++) {
        moved->items[i] = hx_value_move(tables->items[i], device);
        if (!moved->items[i])
            return NULL;
    }
    return hx_take(&moved);
}

hx_tensor *hx_crt_tables_get(const hx_crt_tables *tables, hx_crt_table table)
{
    if (!hx_check("crt_tables_get", tables, &hx_crt_tables_class) ||
        !hx_check_index("crt_tables_get", "table", table, HX_CRT_TABLES))
        return NULL;
    return hx_retain(tables->items[table]->tensor);
}
