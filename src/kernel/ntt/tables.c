/* The layouts of ntt_layout.cuh. They are built on the host, and then moved. */
#include "base/threads.h"
#include "kernel/ntt/transform.h"
#include "math/host_words.h"
#include "math/modular.h"

static void destroy_tables(void *object)
{
    hx_ntt_tables *tables = object;
    hx_release(tables->words);
    hx_release(tables->positions);
    hx_release(tables->params);
}

static const hx_class tables_class = {.name = "hx_ntt_tables", .destroy = destroy_tables};

size_t hx_ntt_layout(hx_ntt_schedule schedule)
{
    size_t layout = schedule.algorithm == HX_NTT_FIXED_RADIX
                        ? schedule.log_width
                        : schedule.algorithm == HX_NTT_RADIX2_COMPACT;
    return 2 * layout + schedule.inverse;
}

/* One prime's table, as it is filled. */
typedef struct table {
    const hx_params *params;
    const hx_prime *prime;
    const uint64_t *roots;
    void *words;
} table;

static void put(const table *t, size_t index, uint64_t value)
{
    hx_set_word(t->words, t->params->word_bits, index, value);
}

static uint64_t montgomery_form(const table *t, uint64_t factor)
{
    return hx_mod_multiply(factor, t->prime->r, t->prime->q);
}

static void fill_head(const table *t)
{
    put(t, HX_NTT_Q, t->prime->q);
    put(t, HX_NTT_Q_INVERSE, hx_word_inverse(t->prime->q));
    put(t, HX_NTT_SCALE, montgomery_form(t, hx_mod_inverse(t->params->n, t->prime->q)));
    for (size_t k = 0; k < HX_NTT_TWIDDLES - HX_NTT_ROOTS; k++)
        put(t, HX_NTT_ROOTS + k, montgomery_form(t, t->roots[k]));
}

static void fill_indexed(const table *t)
{
    size_t next = HX_NTT_TWIDDLES;
    for (size_t groups = 1; groups < t->params->n; groups *= 2)
        for (size_t g = 0; g < groups; g++) {
            uint64_t twiddle = montgomery_form(t, t->roots[groups + g]);
            for (size_t left = t->params->n / 2 / groups; left > 0; left--)
                put(t, next++, twiddle);
        }
}

static void fill_compact(const table *t)
{
    for (size_t k = 0; k < t->params->n; k++)
        put(t, HX_NTT_TWIDDLES + k, montgomery_form(t, t->roots[k]));
}

static void fill_fixed_radix(const table *t, size_t radix)
{
    for (size_t groups = 1; groups < t->params->n; groups *= radix)
        for (size_t g = 0; g < groups; g++) {
            uint64_t power = t->prime->r;
            for (size_t j = 1; j < radix; j++) {
                power = hx_mod_multiply(power, t->roots[(groups + g) * radix / 2], t->prime->q);
                put(t, HX_NTT_TWIDDLES + j * groups + g, power);
            }
        }
}

typedef struct job {
    const hx_params *params;
    hx_ntt_schedule schedule;
    uint64_t *roots; /* N for each worker */
    const hx_tensor *words;
} job;

static void fill_table(void *context, size_t id, unsigned worker)
{
    const job *j = context;
    uint64_t *roots = j->roots + worker * j->params->n;
    hx_root_powers(j->params, (unsigned)id, j->schedule.inverse, roots);
    table t = {j->params, &j->params->primes[id], roots, hx_tensor_entry(j->words, 1, id)};
    fill_head(&t);
    if (j->schedule.algorithm == HX_NTT_RADIX2_INDEXED)
        fill_indexed(&t);
    else if (j->schedule.algorithm == HX_NTT_RADIX2_COMPACT)
        fill_compact(&t);
    else
        fill_fixed_radix(&t, (size_t)1 << j->schedule.log_width);
}

static hx_tensor *make_words(const hx_params *params, hx_ntt_schedule schedule, hx_device *device)
{
    size_t twiddles =
        schedule.algorithm == HX_NTT_RADIX2_INDEXED ? params->log_n * params->n / 2 : params->n;
    const size_t shape[] = {hx_basis_count(hx_all_primes(params)), HX_NTT_TWIDDLES + twiddles};
    unsigned workers = hx_threads();
    HX_LOCAL uint64_t *roots = hx_allocate(workers * params->n, sizeof *roots);
    HX_AUTO hx_tensor *words = hx_tensor_allocate(
        hx_host(), params->word_bits == 32 ? HX_UINT32 : HX_UINT64, shape, 2, HX_PUBLIC);
    if (!roots || !words)
        return NULL;
    hx_parallel_for(shape[0], workers, fill_table, &(job){params, schedule, roots, words});
    return hx_tensor_to(words, device);
}

static hx_tensor *make_positions(const hx_params *params, hx_device *device)
{
    const size_t shape[] = {params->log_n, params->n / 2, 2};
    HX_AUTO hx_tensor *positions = hx_tensor_allocate(hx_host(), HX_UINT32, shape, 3, HX_PUBLIC);
    if (!positions)
        return NULL;
    uint32_t *next = positions->data;
    for (uint32_t half = (uint32_t)params->n / 2; half > 0; half /= 2)
        for (uint32_t low = 0; low < params->n; low++)
            if (!(low & half)) {
                *next++ = low;
                *next++ = low + half;
            }
    return hx_tensor_to(positions, device);
}

hx_ntt_tables *hx_ntt_tables_create(const hx_params *params, hx_ntt_schedule schedule,
                                    hx_device *device)
{
    HX_AUTO hx_ntt_tables *tables = hx_object_create(&tables_class, sizeof *tables);
    if (!tables)
        return NULL;
    tables->params = hx_retain(params);
    if (schedule.algorithm == HX_NTT_RADIX2_INDEXED) {
        tables->positions = make_positions(params, device);
        if (!tables->positions)
            return NULL;
    }
    tables->words = make_words(params, schedule, device);
    return tables->words ? hx_take(&tables) : NULL;
}
