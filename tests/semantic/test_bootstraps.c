/* Bootstraps that the automatic compiler places, on the smallest ring and the CPU.
 * HELIOX_TEST_SEEDS asks for more random functions. */
#include "expressions.h"
#include "formulas.h"
#include "measure.h"

#include "base/text.h"
#include "device/device.h"
#include "ops/catalogue.h"
#include "semantic/contract.h"
#include "support/devices.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FORCED(...) TINY_OPTIONS(.bootstrap_depth = __VA_ARGS__)

static hx_plan *compiled(const hx_program *f, const hx_automatic_options *options)
{
    return kept(hx_compile_automatic(f, options));
}

static const hx_program *program_of(const hx_plan *plan)
{
    return hx_terms_of("test", plan)->program;
}

static const char *explanation(const void *plan_or_client)
{
    return hx_text_chars(kept(hx_explain(plan_or_client, HX_EXPLAIN_OPTIONS())));
}

/* With those of its loops; and how many loops there are. */
static size_t count_operations(const hx_plan *plan, size_t *loops)
{
    const hx_program *program = program_of(plan);
    size_t count = program->ops.count;
    *loops = 0;
    for (const hx_op *op = program->ops.items; op < program->ops.items + program->ops.count; op++)
        if (op->def == &hx_op_control_for) {
            count += op->regions[0]->ops.count;
            ++*loops;
        }
    return count;
}

/* x = 0.5*x*x + offset, where the context has those two numbers. */
static hx_values *one_round(const hx_value *const *carried, size_t count, void *context)
{
    hx_value **numbers = context;
    HX_AUTO hx_value *square = hx_semantic_multiply(carried[0], carried[0]);
    HX_AUTO hx_value *half = hx_semantic_multiply(square, numbers[0]);
    HX_AUTO const hx_value *next = hx_semantic_add(half, numbers[1]);
    return hx_values_of(&next, count);
}

static hx_program *rounds(size_t count, bool as_loop, double offset)
{
    hx_program *f = kept(hx_semantic_create());
    const hx_value *x = kept(hx_semantic_input(f, "x", HX_SEMANTIC_INPUT(.low = 0, .high = 1)));
    hx_value *numbers[] = {literal(f, 0.5), literal(f, offset)};
    if (as_loop)
        x = hx_values_at(
            kept(hx_semantic_for(&x, 1, one_round, numbers, HX_SEMANTIC_LOOP(.trips = count))), 0);
    for (size_t i = 0; !as_loop && i < count; i++)
        x = hx_values_at(kept(one_round(&x, 1, numbers)), 0);
    return with_output(f, "y", x);
}

static void check_rounds(const hx_plan *plan)
{
    hx_values *outputs = kept(hx_plan_evaluate(plan, TENSORS(COLUMN(0, 1)), HX_EVALUATE_OPTIONS()));
    assert_output(outputs, 0, NUMBERS(0.2928932, 0.2928932), hx_plan_predicted_error(plan, 0));
}

static void fifty_rounds_written_out(void **state)
{
    (void)state;
    hx_program *f = rounds(50, false, 0.25);
    hx_plan *plan = compiled(f, FORCED(11, .max_error = 5e-7));
    assert_true(explained(plan, "plan.bootstraps") >= 4);
    check_rounds(plan);
}

static void fifty_rounds_as_a_loop_saved_and_loaded(void **state)
{
    (void)state;
    hx_plan *plan = compiled(rounds(50, true, 0.25), FORCED(10, .max_error = 5e-7));
    assert_int_equal(explained(plan, "plan.bootstraps"), 9); /* 100 depths */
    hx_bytes *bytes = kept(hx_save_to_memory(plan, HX_SAVE_OPTIONS()));
    assert_true(hx_bytes_size(bytes) < 50000 && explained(plan, "plan.constant_bytes") > 500000);
    hx_file_kind kind;
    hx_plan *loaded = kept(hx_load_from_memory(hx_bytes_data(bytes), hx_bytes_size(bytes), &kind,
                                               HX_LOAD_OPTIONS(.insecure = true)));
    assert_string_equal(explanation(loaded), explanation(plan));
    assert_non_null(strstr(explanation(plan), "Bootstraps  9 in a run, which fails with prob"));
    assert_non_null(strstr(explanation(plan), "raising, conjugation, relinearization and"));
    assert_non_null(strstr(explanation(hx_plan_client(plan)), "probability under 2^-128"));
    assert_true(explained(plan, "plan.failure_probability") <= 9 * 0x1p-128);
    check_rounds(loaded);
}

/* At 128-bit security and this error no chain is deep enough. Running it takes gigabytes. */
static void fifty_rounds_need_no_forcing(void **state)
{
    (void)state;
    hx_plan *plan =
        compiled(rounds(50, true, 0.25), HX_AUTOMATIC_OPTIONS(.max_error = 1e-6, .batch = 1));
    assert_int_equal(explained(plan, "security_bits"), 128);
    assert_int_equal(explained(plan, "parameters.log_n"), 16);
    assert_in_range(explained(plan, "plan.bootstraps"), 1, 6);
}

/* No chain has 256 primes' worth of depth, so these need no forcing. */
static void a_loop_does_not_grow_with_its_trips(void **state)
{
    (void)state;
    const hx_automatic_options *options = TINY_OPTIONS(.batch = 1, .max_error = 0.01);
    hx_plan *fewer = compiled(rounds(150, true, 0.25), options);
    hx_plan *more = compiled(rounds(1501, true, 0.25), options);
    size_t loops, size = count_operations(more, &loops);
    assert_int_equal(loops, 1);
    assert_true(size < 500 && size < 2 * count_operations(fewer, &loops));
    assert_true(explained(more, "plan.bootstraps") > 9 * explained(fewer, "plan.bootstraps"));
    assert_int_equal(explained(more, "plan.operations.square"), 1501);
}

/* (v, total) to (tanh(roll(v) * shared), total + mean(table * v) / 8), where `shared` is computed.
 */
static hx_values *mix(const hx_value *const *carried, size_t count, void *context)
{
    hx_value **given = context;
    HX_AUTO hx_value *shared = hx_semantic_power(given[0], 2);
    HX_AUTO hx_value *rolled = hx_semantic_roll(carried[0], 1, 0);
    HX_AUTO hx_value *product = hx_semantic_multiply(rolled, shared);
    HX_AUTO hx_value *bent = hx_semantic_apply(HX_FUNCTION_SIGMOID, product);
    HX_AUTO hx_value *weighted = hx_semantic_multiply(given[1], carried[0]);
    HX_AUTO hx_value *mean = hx_semantic_mean(weighted, 0);
    HX_AUTO hx_value *total = hx_semantic_add(carried[1], mean);
    return hx_values_of((const hx_value *[]){bent, total}, count);
}

static void a_loop_carries_several_values_past_masks(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *given[] = {unit_input(f, "a", HX_ROLE_SHARED, EXTENTS(3)),
                         unit_input(f, "table", HX_ROLE_TABLE, EXTENTS(5, 3))};
    const hx_value *start[] = {given[0], random_weights(f, 1, EXTENTS(3))};
    hx_values *last = kept(hx_semantic_for(start, 2, mix, given, HX_SEMANTIC_LOOP(.trips = 12)));
    with_output(f, "v", hx_values_at(last, 0));
    with_output(f, "sum", kept(hx_semantic_sum(hx_values_at(last, 1), 0)));
    hx_plan *plan = compiled(f, FORCED(10, .max_error = 0.05));
    size_t loops;
    count_operations(plan, &loops);
    assert_int_equal(loops, 1);
    check_plan(plan, f, 1, 3);
    check_plan(kept(hx_plan_eager(plan)), f, 1, 5);
}

static hx_values *logistic_map(const hx_value *const *carried, size_t count, void *context)
{
    (void)context;
    HX_AUTO const hx_value *next = hx_semantic_polynomial(carried[0], NUMBERS(0, 2.5, -2.5));
    return hx_values_of(&next, count);
}

/* Its entries settle at 0.6, but anything near 0 grows 2.5 times in each trip. */
static hx_program *leaving_zero(size_t length, size_t trips, bool as_loop)
{
    hx_program *f = kept(hx_semantic_create());
    const hx_value *x = kept(hx_semantic_input(
        f, "x", HX_SEMANTIC_INPUT(.shape = &length, .rank = 1, .low = 0.55, .high = 0.7)));
    if (as_loop)
        x = hx_values_at(
            kept(hx_semantic_for(&x, 1, logistic_map, NULL, HX_SEMANTIC_LOOP(.trips = trips))), 0);
    for (size_t i = 0; !as_loop && i < trips; i++)
        x = hx_values_at(kept(logistic_map(&x, 1, NULL)), 0);
    return with_output(f, "y", x);
}

static void noise_in_unused_slots_does_not_grow_out_of_range(void **state)
{
    (void)state;
    hx_program *f = leaving_zero(300, 24, true);
    hx_plan *plan = compiled(f, FORCED(12, .batch = 1));
    assert_int_equal(explained(plan, "width"), 512);
    check_plan(plan, f, 1, 0);
    compiled(f, HX_AUTOMATIC_OPTIONS(.client = hx_plan_client(plan)));

    f = leaving_zero(3, 20, false);
    check_plan(compiled(f, TINY_OPTIONS(.batch = 1)), f, 1, 0);
    assert_refused(!hx_compile_automatic(leaving_zero(301, 60, false), TINY_OPTIONS(.batch = 1)),
                   HX_ERROR_STATE, "in slots that its shape leaves unused");
}

/* The stand-in would take minutes to compile a bootstrap's kernels. */
static void a_loop_with_bootstraps_runs_on_a_gpu(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES], *gpu = NULL;
    for (size_t i = 0, count = test_devices(devices); i < count; i++)
        gpu = devices[i]->kind == HX_DEVICE_CUDA && !cuda_is_standin() ? devices[i] : gpu;
    if (!gpu)
        skip();
    hx_program *f = rounds(50, true, 0.25);
    check_plan_on(compiled(f, FORCED(10)), f, (const hx_tensor *[]){COLUMN(0, 1)}, gpu);
}

static void a_chain_of_polynomials_is_cut_inside(void **state)
{
    (void)state;
    hx_program *f = FORMULA("y = sign(x, 0.01)", VARIABLES(IN("x", -1, 1)));
    hx_plan *plan = compiled(f, FORCED(6));
    assert_true(explained(plan, "plan.bootstraps") >= 1);
    check_plan_on(plan, f, (const hx_tensor *[]){COLUMN(-1, -0.01, 0.01, 0.3)}, hx_host());
}

/* Three ciphertexts are live but at one place, and the outputs are too large for the last depth. */
static void the_narrowest_place_is_cut(void **state)
{
    (void)state;
    hx_program *f = FORMULA("let s = a^4 + b^4 + c^4; let t = (s + a)^2; y = 20000000 * t * s",
                            VARIABLES(IN("a", -1, 1), IN("b", -1, 1), IN("c", -1, 1)));
    hx_plan *plan = compiled(f, FORCED(3, .max_error = 1e6));
    assert_int_equal(explained(plan, "plan.bootstraps"), 1);
    const hx_contract *contract = &hx_plan_client(plan)->contract;
    assert_true(contract->outputs->views->depth < contract->params->depth);
    check_plan(plan, f, 5, 0);
}

static size_t occurrences(const hx_plan *plan, const char *text)
{
    size_t count = 0;
    for (const char *at = hx_text_chars(kept(hx_program_print(program_of(plan))));
         (at = strstr(at, text)); at++)
        count++;
    return count;
}

/* Where one pass is no longer precise enough, the bootstrap is most of the error. */
static void the_bootstraps_error_is_counted(void **state)
{
    (void)state;
    hx_program *f = FORMULA("y = (x^2)^2", VARIABLES(IN("x", -1, 1)));
    hx_plan *once = NULL, *plan = compiled(f, FORCED(1, .max_error = 1e-7));
    while (occurrences(plan, "mode = \"iterated\"") == 0) {
        once = plan;
        plan = compiled(f, FORCED(1, .max_error = hx_plan_predicted_error(once, 0) / 2));
    }
    check_plan(once, f, 512, 0);
    double bits =
        check_plan_on(once, f, (const hx_tensor *[]){COLUMN(1)}, hx_host()); /* all the bias */
    assert_true(bits < 6);
    check_plan(plan, f, 512, 0);
}

static void small_values_get_a_bootstrap_of_their_own(void **state)
{
    (void)state;
    hx_program *f = FORMULA("y = a^2 * c; z = (b^2)^2",
                            VARIABLES(IN("a", -300, 300), IN("b", -1, 1), IN("c", -1e-6, 1e-6)));
    hx_plan *plan = compiled(f, FORCED(1, .max_error = 1e-5));
    assert_int_equal(occurrences(plan, "range = 1.0625"), 1);
    assert_int_equal(occurrences(plan, "ckks.bootstrap"), 2);
    check_plan(plan, f, 20, 0);
}

static void a_contract_with_bootstraps_is_kept(void **state)
{
    (void)state;
    const hx_client *old = hx_plan_client(compiled(rounds(6, true, 0.25), FORCED(4, .batch = 1)));
    hx_program *f = rounds(9, true, 0.2);
    hx_plan *plan = compiled(f, HX_AUTOMATIC_OPTIONS(.client = old));
    assert_string_equal(hx_client_digest(hx_plan_client(plan)), hx_client_digest(old));
    check_plan(plan, f, 1, 0);

    /* A plan cannot bootstrap under a contract that lacks a key for it. */
    hx_contract lacking = old->contract;
    lacking.key_count--;
    assert_refused(!hx_plan_from_terms(kept(hx_client_create(&lacking)), program_of(plan),
                                       hx_terms_of("test", plan)->errors),
                   HX_ERROR_FORMAT, "its bootstraps do not fit its contract");
}

static void a_kept_contract_breaks_no_option(void **state)
{
    (void)state;
    hx_program *f = rounds(12, true, 0.25);
    const hx_client *old = hx_plan_client(compiled(f, FORCED(4, .batch = 1)));
    assert_refused(
        !hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.client = old, .no_bootstraps = true)),
        HX_ERROR_STATE, "the function needs depth 24");
    f = rounds(1, true, 0.25);
    old = hx_plan_client(compiled(f, HX_AUTOMATIC_OPTIONS(.security_bits = 192)));
    compiled(f, HX_AUTOMATIC_OPTIONS(.client = old, .security_bits = 192));
    old = hx_plan_client(compiled(f, HX_AUTOMATIC_OPTIONS()));
    assert_refused(
        !hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.client = old, .security_bits = 256)),
        HX_ERROR_SECURITY, "security_bits is 256");
}

static void assert_described(const void *object, const char *text)
{
    hx_bytes *bytes = kept(hx_save_to_memory(object, HX_SAVE_OPTIONS()));
    hx_text *description =
        kept(hx_describe_memory(hx_bytes_data(bytes), hx_bytes_size(bytes), HX_DESCRIBE_OPTIONS()));
    assert_non_null(strstr(hx_text_chars(description), text));
}

static void no_more_security_is_claimed_than_a_raising_key_has(void **state)
{
    (void)state;
    hx_params *params = kept(hx_params_from_config(
        HX_CONFIG(.log_n = 16, .depth = 1, .headroom_bits = 5, .special_primes = 2)));
    hx_contract contract = hx_plan_client(compiled(rounds(0, false, 0), TINY_OPTIONS()))->contract;
    contract.params = params;
    assert_int_equal(explained(kept(hx_client_create(&contract)), "security_bits"), 256);
    contract.keys = &(hx_key_need){.kind = HX_RAISING_KEY};
    contract.key_count = 1;
    hx_client *client = kept(hx_client_create(&contract));
    assert_int_equal(explained(client, "security_bits"), 128);
    assert_described(client, "\"security_bits\": 128");
    hx_client_key *secret = kept(hx_client_secret_key(client));
    assert_described(kept(hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS())),
                     "\"security_bits\": 128");
}

/* The plan's Program, with the first `old` in its text overwritten. */
static hx_plan *forged(const hx_plan *plan, const char *old, const char *new)
{
    const hx_terms *terms = hx_terms_of("test", plan);
    const char *text = hx_text_chars(kept(hx_program_print(terms->program))),
               *at = strstr(text, old);
    assert_non_null(at);
    hx_text *changed = hx_text_create();
    hx_print(changed, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    HX_AUTO hx_program *program =
        hx_program_parse(terms->client->engine, hx_text_chars(kept(hx_text_finish(changed))));
    return hx_plan_from_terms(terms->client, program, terms->errors);
}

static void a_plans_bootstraps_are_checked(void **state)
{
    (void)state;
    hx_plan *plan = compiled(rounds(2, true, 0.25), FORCED(2, .batch = 1));
    kept(forged(plan, "slots = 1,", "slots = 1,"));
    assert_refused(!forged(plan, "slots = 1,", "slots = 3,"), HX_ERROR_ARGUMENT, "a power of two");
    assert_refused(!forged(plan, "slots = 1,", "slots = 512,"), HX_ERROR_FORMAT,
                   "do not fit its contract");
    assert_refused(!forged(plan, "\"once\"", "\"iterated\""), HX_ERROR_FORMAT, "states another");
    assert_refused(!forged(plan, "range = ", "range = -"), HX_ERROR_STATE, "positive and finite");
}

static void refusals_say_what_to_change(void **state)
{
    (void)state;
    hx_program *f = rounds(200, true, 0.25);
    assert_refused(!hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.no_bootstraps = true)),
                   HX_ERROR_STATE, "allow bootstraps");
    assert_refused(!hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.security_bits = 192)),
                   HX_ERROR_STATE, "choose 128-bit security");
    assert_refused(!hx_compile_automatic(f, FORCED(3, .no_bootstraps = true)), HX_ERROR_ARGUMENT,
                   "leave one of them out");
    assert_refused(!hx_compile_automatic(f, FORCED(65)), HX_ERROR_ARGUMENT, "choose up to 64");
    f = rounds(4, true, 0.25);
    assert_refused(!hx_compile_automatic(f, FORCED(2, .max_error = 1e-13)), HX_ERROR_STATE,
                   "too precise for its depth");
    f = FORMULA("y = sigmoid(x)", VARIABLES(IN("x", -8, 8)));
    assert_refused(!hx_compile_automatic(f, FORCED(2)), HX_ERROR_STATE, "raise bootstrap_depth");
    hx_dry_run *run = kept(hx_dry_run_create(f, (const hx_tensor *[]){NULL}, 0, FORCED(2)));
    assert_non_null(strstr(hx_dry_run_report(run), "raise bootstrap_depth"));
}

/* False if the function needs no bootstrap, or has a polynomial that is too deep. */
static bool check_seed(uint64_t seed)
{
    random_function f = random_function_create(seed, 12, 20);
    HX_AUTO hx_plan *plan = hx_compile_automatic(
        f.program, FORCED(4 + (unsigned)(seed % 3), .max_error = f.max_error, .batch = f.samples,
                          .word_bits = seed % 4 == 0 ? 64 : 32, .fewer_keys = seed % 5 == 0));
    if (!plan && !strstr(hx_error_message(), "raise bootstrap_depth"))
        fail_msg("seed %" PRIu64 ": %s", seed, hx_error_message());
    bool counts = plan && explained(plan, "plan.bootstraps") > 0;
    HX_AUTO hx_values *outputs =
        counts ? hx_plan_evaluate(plan, f.inputs, f.input_count, HX_EVALUATE_OPTIONS()) : NULL;
    if (counts && !outputs)
        fail_msg("seed %" PRIu64 ": %s", seed, hx_error_message());
    for (size_t i = 0; counts && i < f.output_count; i++) {
        HX_AUTO hx_tensor *found = hx_value_tensor(hx_values_at(outputs, i));
        double measured = tensor_distance(found, f.outputs[i]);
        if (measured > hx_plan_predicted_error(plan, i) || measured > f.max_error)
            fail_msg("seed %" PRIu64 ": output %zu is off by %g, and %g was predicted", seed, i,
                     measured, hx_plan_predicted_error(plan, i));
    }
    random_function_free(&f);
    return counts;
}

static void random_functions_meet_their_errors(void **state)
{
    (void)state;
    uint64_t wanted = seed_count(5), found = 0;
    for (uint64_t i = 0; found < wanted && i < 20 * wanted; i++)
        found += check_seed(first_seed() + i);
    assert_int_equal(found, wanted);
}

#define BODY_STEPS 6

/* Vectors of five numbers in [-1, 1], which no step takes out of that. */
typedef struct random_body {
    const hx_value *outside[3], *matrix, *third;
    uint64_t draws[BODY_STEPS + 3];
} random_body;

static hx_value *random_step(const random_body *body, uint64_t kind, const hx_value *a,
                             const hx_value *b)
{
    switch (kind % 5) {
    case 0:
        return hx_semantic_roll(a, 1, 0);
    case 1:
        return hx_semantic_matmul(a, body->matrix);
    case 2:
        return hx_semantic_polynomial(a, NUMBERS(0.3, 0.2, 0, -0.25));
    case 3:
        return hx_semantic_multiply(kept(hx_semantic_subtract(a, b)), body->third);
    default:
        return hx_semantic_multiply(a, kept(hx_semantic_multiply(b, body->third)));
    }
}

/* The first result is a mean. The others may be anything, even what came in. */
static hx_values *random_trip(const hx_value *const *carried, size_t count, void *context)
{
    const random_body *body = context;
    const hx_value *values[6 + BODY_STEPS] = {0}, *results[3];
    size_t known = 3;
    memcpy(values, body->outside, sizeof body->outside);
    for (size_t i = count; i-- > 0;)
        values[known++] = carried[i];
    for (const uint64_t *draw = body->draws; draw < body->draws + BODY_STEPS; draw++, known++)
        values[known] = kept(random_step(body, *draw,
                                         values[*draw >> 8 & 3 ? known - 1 : (*draw >> 16) % known],
                                         values[(*draw >> 32) % known]));
    for (size_t i = 0; i < count; i++)
        results[i] = values[body->draws[BODY_STEPS + i] % known];
    hx_value *mixed = kept(hx_semantic_add(values[known - 1], carried[count - 1]));
    results[0] =
        kept(hx_semantic_multiply(kept(hx_semantic_add(mixed, body->outside[0])), body->third));
    return hx_values_of(results, count);
}

static hx_program *random_loop(random_body body, size_t count, size_t trips)
{
    hx_program *f = kept(hx_semantic_create());
    const hx_value *x = body.outside[0] = unit_input(f, "x", HX_ROLE_SAMPLE, EXTENTS(5));
    body.outside[1] =
        kept(hx_semantic_input(f, "open",
                               HX_SEMANTIC_INPUT(.shape = (size_t[]){5}, .rank = 1,
                                                 .is_public = true, .low = -1, .high = 1)));
    body.outside[2] = kept(hx_semantic_power(x, 8));
    body.matrix = random_weights(f, 0.2, EXTENTS(5, 5));
    body.third = literal(f, 1.0 / 3);
    const hx_value *start[] = {x, random_weights(f, 1, EXTENTS(5)), body.outside[1]};
    const char *const names[] = {"a", "b", "c"};
    hx_values *last =
        kept(hx_semantic_for(start, count, random_trip, &body, HX_SEMANTIC_LOOP(.trips = trips)));
    for (size_t i = 0; i < HX_MIN(count, HX_COUNT(names)); i++)
        with_output(f, names[i], kept(hx_semantic_add(hx_values_at(last, i), x)));
    return f;
}

static void random_loops_meet_their_errors(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < seed_count(3); round++) {
        random_body body = {0};
        for (size_t i = 0; i < HX_COUNT(body.draws); i++)
            body.draws[i] = random_bits();
        const hx_automatic_options *options = FORCED(4 + (unsigned)(round % 4), .batch = 2);
        hx_program *f = random_loop(body, 1 + round % 3, 12 + round % 5);
        check_plan(compiled(f, options), f, 2, 0);
        size_t loops, sizes[2];
        for (size_t i = 0; i < 2; i++)
            sizes[i] = count_operations(
                compiled(random_loop(body, 1 + round % 3, i ? 150 : 50), options), &loops);
        assert_true(sizes[1] < 2 * sizes[0]);
        release_kept(NULL);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        test_keeping(fifty_rounds_written_out),
        test_keeping(fifty_rounds_as_a_loop_saved_and_loaded),
        test_keeping(fifty_rounds_need_no_forcing),
        test_keeping(a_loop_does_not_grow_with_its_trips),
        test_keeping(a_loop_carries_several_values_past_masks),
        test_keeping(a_loop_with_bootstraps_runs_on_a_gpu),
        test_keeping(noise_in_unused_slots_does_not_grow_out_of_range),
        test_keeping(a_chain_of_polynomials_is_cut_inside),
        test_keeping(the_narrowest_place_is_cut),
        test_keeping(the_bootstraps_error_is_counted),
        test_keeping(small_values_get_a_bootstrap_of_their_own),
        test_keeping(a_contract_with_bootstraps_is_kept),
        test_keeping(a_kept_contract_breaks_no_option),
        test_keeping(no_more_security_is_claimed_than_a_raising_key_has),
        test_keeping(a_plans_bootstraps_are_checked),
        test_keeping(refusals_say_what_to_change),
        test_keeping(random_functions_meet_their_errors),
        test_keeping(random_loops_meet_their_errors)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
