/* How many kernels a GPU needs as the batch and the depth change. Their text is enough to tell. */
#include "support/circuits.h"

#include "base/interner.h"
#include "values/value.h"

#include <string.h>

#define STEPS 16 /* baby steps, and giant steps */
#define DIAGONALS (STEPS * STEPS)

/* Of in[0], with the diagonals after it. */
static CIRCUIT(matrix_product)
{
    HX_AUTO hx_values *babies = hx_values_create(STEPS);
    for (int b = 0; b < STEPS; b++)
        babies->items[b] = b == 0 ? hx_retain(in[0]) : hx_rotate(engine, in[0], b, keys);
    HX_AUTO hx_value *total = NULL;
    for (int g = 0; g < DIAGONALS; g += STEPS) {
        HX_AUTO hx_value *inner = hx_multiply_plain(engine, babies->items[0], in[1 + g]);
        for (int b = 1; b < STEPS; b++) {
            HX_AUTO hx_value *term = hx_multiply_plain(engine, babies->items[b], in[1 + g + b]);
            advance(&inner, hx_add(engine, inner, term));
        }
        if (g > 0)
            advance(&inner, hx_rotate(engine, inner, g, keys));
        advance(&total, g == 0 ? hx_retain(inner) : hx_add(engine, total, inner));
    }
    return only(hx_rescale(engine, total));
}

/* Adds the text of each of its kernels, and returns how many are known then. */
static size_t add_kernels(hx_interner *known, const party *p, unsigned depth, batch shape)
{
    HX_AUTO hx_value *x = random_ciphertext(p, depth, shape);
    HX_AUTO hx_value *diagonal = random_plaintext(p, depth, SINGLE);
    const hx_value *examples[1 + DIAGONALS];
    for (size_t i = 0; i < HX_COUNT(examples); i++)
        examples[i] = i == 0 ? x : diagonal;
    HX_AUTO hx_program *program =
        capture_circuit(p, matrix_product, NULL, examples, HX_COUNT(examples));
    HX_AUTO hx_plan *plan = hx_compile(p->engine, program);
    HX_AUTO hx_text *source = hx_plan_source(plan, "cuda");
    assert_made(source);
    const char *heading = "\n// ---- kernel ";
    for (const char *next = strstr(hx_text_chars(source), heading); next;) {
        const char *start = strchr(next + 1, '\n');
        next = strstr(start, heading);
        assert_non_null(
            hx_intern_text(known, start, next ? (size_t)(next - start) : strlen(start)));
    }
    return known->entries.count;
}

static void batches_add_no_kernel_and_depths_few(void **state)
{
    (void)state;
    party p = party_of_preset("n14-s40-d7");
    int steps[2 * (STEPS - 1)];
    for (int i = 1; i < STEPS; i++) {
        steps[2 * i - 2] = i;
        steps[2 * i - 1] = i * STEPS;
    }
    hx_release(p.keys);
    p.keys = hx_evaluation_keys(p.engine, steps, HX_COUNT(steps), p.secret, HX_KEY_OPTIONS());

    HX_CLEANUP(hx_interner_clear) hx_interner known = {0};
    size_t of_one = add_kernels(&known, &p, 0, SINGLE);
    assert_in_range(of_one, 5, 16);
    assert_int_equal(add_kernels(&known, &p, 0, BATCH(3)), of_one);
    for (unsigned depth = 1; depth < p.last_depth; depth++)
        assert_in_range(add_kernels(&known, &p, depth, SINGLE), of_one, 3 * of_one);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_add_no_kernel_and_depths_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
