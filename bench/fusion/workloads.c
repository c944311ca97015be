#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Ten pointwise operations: (x + y + p)*q - 3*(x - y)*p + 1/2 + x*y. */
static hx_value *chain(const material *m, const hx_value *const *inputs)
{
    hx_engine *engine = m->engine;
    HX_AUTO hx_value *sum = hx_add(engine, inputs[0], inputs[1]);
    HX_AUTO hx_value *difference = hx_subtract(engine, inputs[0], inputs[1]);
    HX_AUTO hx_value *shifted = hx_add_plain(engine, sum, m->plaintexts[0]);
    HX_AUTO hx_value *tripled = hx_multiply_integer(engine, difference, 3);
    HX_AUTO hx_value *left = hx_multiply_plain(engine, shifted, m->plaintexts[1]);
    HX_AUTO hx_value *right = hx_multiply_plain(engine, tripled, m->plaintexts[0]);
    HX_AUTO hx_value *linear = hx_subtract(engine, left, right);
    HX_AUTO hx_value *affine = hx_add_scalar(engine, linear, 0.5);
    HX_AUTO hx_value *product = hx_multiply(engine, inputs[0], inputs[1]);
    return hx_add(engine, affine, product);
}

static double chain_at(const material *m, size_t slot)
{
    double x = m->slots[0][slot], y = m->slots[1][slot];
    double p = m->weights[0][slot], q = m->weights[1][slot];
    return (x + y + p) * q - 3 * (x - y) * p + 0.5 + x * y;
}

/* Takes over the term, and the sum unless the term is its first. */
static hx_value *add_term(hx_engine *engine, hx_value *sum, hx_value *term, bool first)
{
    if (first)
        return term;
    hx_value *total = hx_add(engine, sum, term);
    hx_release(sum);
    hx_release(term);
    return total;
}

/* The sum over g of rotate(sum over b of d[g + b] * rotate(x, b), g), for g = 0, 16, ... */
static hx_value *matrix(const material *m, const hx_value *const *inputs)
{
    hx_value *babies[BABY_STEPS] = {hx_retain(inputs[0])};
    for (int b = 1; b < BABY_STEPS; b++)
        babies[b] = hx_rotate(m->engine, inputs[0], b, m->keys);
    HX_AUTO hx_value *total = NULL;
    for (int g = 0; g < PERIOD; g += BABY_STEPS) {
        HX_AUTO hx_value *inner = NULL;
        for (int b = 0; b < BABY_STEPS; b++) {
            hx_value *product = hx_multiply_plain(m->engine, babies[b], m->plaintexts[g + b]);
            inner = add_term(m->engine, inner, product, b == 0);
        }
        hx_value *giant = g == 0 ? hx_take(&inner) : hx_rotate(m->engine, inner, g, m->keys);
        total = add_term(m->engine, total, giant, g == 0);
    }
    for (int b = 0; b < BABY_STEPS; b++)
        hx_release(babies[b]);
    return hx_rescale(m->engine, total);
}

static double matrix_at(const material *m, size_t slot)
{
    double sum = 0;
    for (size_t k = 0; k < PERIOD; k++)
        sum +=
            m->weights[k][(slot + k - k % BABY_STEPS) % PERIOD] * m->slots[0][(slot + k) % PERIOD];
    return sum;
}

static hx_value *polynomial(const material *m, const hx_value *const *inputs)
{
    return hx_apply_polynomial(m->engine, inputs[0], m->polynomial, 0, m->keys);
}

static double polynomial_at(const material *m, size_t slot)
{
    double sum = 0;
    for (int k = 0; k <= DEGREE; k++)
        sum += m->weights[0][k] * cos(k * acos(m->slots[0][slot]));
    return sum;
}

const workload *workload_named(const char *name)
{
    static const workload all[] = {
        {"chain", 2, 2, false, false, chain, chain_at},
        {"matrix", 1, PERIOD, false, true, matrix, matrix_at},
        {"compressed-matrix", 1, PERIOD, true, true, matrix, matrix_at},
        {"polynomial", 1, 0, false, false, polynomial, polynomial_at},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i].name, name) == 0)
            return &all[i];
    return NULL;
}

static hx_value *encode(const material *m, const double *slots, unsigned depth, bool compressed)
{
    HX_AUTO hx_tensor *message = hx_tensor_vector(slots, PERIOD);
    return hx_encode(m->engine, message,
                     HX_ENCODE_OPTIONS(.depth = depth, .slots = PERIOD, .compressed = compressed));
}

static bool replace(hx_value **place, const hx_value *value, hx_device *device)
{
    hx_release(*place);
    *place = hx_value_to(value, device);
    return *place != NULL;
}

bool make_operands(material *m, const workload *work, unsigned depth, size_t batch,
                   hx_device *device)
{
    bool made = true;
    for (size_t i = 0; made && i < work->inputs; i++) {
        HX_AUTO hx_value *plaintext = encode(m, m->slots[i], depth, false);
        HX_AUTO hx_value *x = hx_encrypt(m->engine, plaintext, m->secret);
        const hx_value *copies[PERIOD];
        for (size_t k = 0; k < batch; k++)
            copies[k] = x;
        HX_AUTO hx_value *all = batch > 1 ? hx_value_stack(copies, batch, 0) : hx_retain(x);
        made = replace(&m->inputs[i], all, device);
    }
    for (size_t i = 0; made && i < work->plaintexts; i++) {
        HX_AUTO hx_value *plaintext = encode(m, m->weights[i], depth, work->compressed);
        made = replace(&m->plaintexts[i], plaintext, device);
    }
    return made;
}

bool make_material(material *m, const workload *work, const char *preset, hx_device *device)
{
    unsigned short state[3] = {1, 2, 3};
    for (size_t k = 0; k < PERIOD; k++) {
        for (size_t i = 0; i < MAX_INPUTS; i++)
            m->slots[i][k] = 2 * erand48(state) - 1;
        for (size_t i = 0; i < PERIOD; i++)
            m->weights[i][k] = (2 * erand48(state) - 1) / BABY_STEPS;
    }
    int steps[2 * BABY_STEPS];
    size_t count = 0;
    for (int step = 1; work->rotates && step < PERIOD; step += step < BABY_STEPS ? 1 : BABY_STEPS)
        steps[count++] = step;
    HX_AUTO hx_params *params = hx_params_preset(preset);
    m->engine = hx_engine_create(params);
    m->secret = hx_secret_key(m->engine);
    HX_AUTO hx_keys *keys =
        hx_evaluation_keys(m->engine, steps, count, m->secret, HX_KEY_OPTIONS());
    m->keys = hx_keys_to(keys, device);
    m->polynomial = hx_polynomial_create(HX_CHEBYSHEV_BASIS, m->weights[0], DEGREE + 1, -1, 1);
    return m->keys && m->polynomial && make_operands(m, work, 0, 1, device);
}

void clear_material(const material *m)
{
    for (size_t i = 0; i < MAX_INPUTS; i++)
        hx_release(m->inputs[i]);
    for (size_t i = 0; i < PERIOD; i++)
        hx_release(m->plaintexts[i]);
    hx_release(m->polynomial);
    hx_release(m->keys);
    hx_release(m->secret);
    hx_release(m->engine);
}

hx_plan *compile_workload(const material *m, const workload *work, bool opt_in)
{
    HX_AUTO hx_program *program = hx_program_create(hx_engine_params(m->engine));
    hx_value *symbols[MAX_INPUTS] = {0};
    for (size_t i = 0; i < work->inputs; i++)
        symbols[i] = hx_program_input(program, m->inputs[i]);
    HX_AUTO hx_value *result = work->circuit(m, (const hx_value *const *)symbols);
    for (size_t i = 0; i < work->inputs; i++)
        hx_release(symbols[i]);
    if (!opt_in)
        return hx_compile(m->engine, hx_program_output(program, result));
    HX_AUTO hx_program *shared =
        hx_program_transform(m->engine, hx_program_output(program, result), "share-division");
    return hx_compile(m->engine, shared);
}

double error_of(const material *m, const workload *work, const hx_value *result)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(m->engine, result, m->secret);
    HX_AUTO hx_tensor *decoded = hx_decode(m->engine, plaintext);
    if (!decoded)
        return INFINITY;
    const double *found = hx_tensor_data(decoded);
    double worst = 0;
    for (size_t slot = 0; slot < PERIOD; slot++) {
        double expected = work->expected(m, slot);
        for (size_t k = slot; k < hx_tensor_bytes(decoded) / sizeof(double); k += PERIOD)
            worst = fabs(found[k] - expected) <= worst ? worst : fabs(found[k] - expected);
    }
    return worst;
}
