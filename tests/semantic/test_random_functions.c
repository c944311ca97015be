/* Random functions through the whole automatic compiler, encrypted, against their plain values.
 * HELIOX_TEST_SEEDS asks for more of them. */
#include "expressions.h"
#include "measure.h"

#include "base/memory.h"
#include "support/functions.h"

#include <inttypes.h>
#include <math.h>

#define OPERATIONS 10
#define MAX_DEPTH 14

/* Returns the bits by which the first output's prediction is above its error; NaN if it is exact.
 */
static double check_seed(uint64_t seed)
{
    static const size_t batches[] = {0, 1, 3, 40, 2000};
    random_function f = random_function_create(seed, 1 + (unsigned)(seed % OPERATIONS), MAX_DEPTH);
    HX_AUTO hx_plan *plan = hx_compile_automatic(
        f.program,
        TINY_OPTIONS(.max_error = f.max_error, .batch = batches[seed / 7 % HX_COUNT(batches)],
                     .word_bits = seed % 3 == 0 ? 64 : 32, .fewer_keys = seed % 11 == 0));
    HX_AUTO hx_values *outputs = hx_plan_evaluate(plan, f.inputs, f.input_count,
                                                  HX_EVALUATE_OPTIONS(.public_key = seed % 13 < 6));
    double bits = NAN;
    if (!outputs)
        fail_msg("seed %" PRIu64 ": %s", seed, hx_error_message());
    for (size_t i = f.output_count; i-- > 0;) {
        HX_AUTO hx_tensor *found = hx_value_tensor(hx_values_at(outputs, i));
        double measured = tensor_distance(found, f.outputs[i]),
               predicted = hx_plan_predicted_error(plan, i);
        if (measured > predicted || predicted > f.max_error)
            fail_msg("seed %" PRIu64 ": output %zu is off by %g; %g was predicted, and %g allowed",
                     seed, i, measured, predicted, f.max_error);
        bits = measured > 0 ? log2(predicted / measured) : NAN;
    }
    random_function_free(&f);
    return bits;
}

static void errors_are_as_predicted(void **state)
{
    (void)state;
    uint64_t seeds = seed_count(30);
    HX_LOCAL double *bits = hx_allocate(seeds, sizeof *bits);
    assert_made(bits);
    size_t count = 0;
    for (uint64_t i = 0; i < seeds; i++) {
        bits[count] = check_seed(first_seed() + i);
        count += isnan(bits[count]) ? 0 : 1;
    }
    double median = print_spread("predicted over measured", bits, count);
    assert_true(median <= 6 || seeds < 10); /* a seed that is tried alone may be any of them */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(errors_are_as_predicted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
