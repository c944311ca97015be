/* What a callable specializes on, and its cache. */
#include "support/circuits.h"

#include <pthread.h>

#define THREADS 4
#define ROUNDS 12

static party p;
static hx_value *x, *deeper, *batched;

/* Counts its calls in its context, if it has one. */
static CIRCUIT(square_and_shift)
{
    if (context)
        ++*(size_t *)context;
    HX_AUTO hx_value *product = hx_square(engine, in[0]);
    HX_AUTO hx_value *linear = hx_relinearize(engine, product, keys);
    HX_AUTO hx_value *lower = hx_rescale(engine, linear);
    return only(hx_rotate(engine, lower, LEFT_STEP, keys));
}

/* Runs it, against Eager. */
static bool is_a_hit(hx_callable *callable, const hx_value *input, const hx_keys *keys)
{
    size_t hits = hx_callable_hits(callable), made = hx_callable_specializations(callable);
    HX_AUTO hx_values *eager = square_and_shift(p.engine, keys, &input, 1, NULL);
    HX_AUTO hx_values *compiled = hx_callable_run(callable, &input, 1, keys);
    assert_same_values(eager, compiled);
    assert_int_equal(hx_callable_hits(callable) + hx_callable_specializations(callable),
                     hits + made + 1);
    return hx_callable_hits(callable) > hits;
}

static void it_specializes_on_states_shapes_devices_and_key_layouts(void **state)
{
    (void)state;
    size_t captures = 0;
    HX_AUTO hx_callable *f =
        hx_callable_create(p.engine, square_and_shift, &captures, HX_CALLABLE_OPTIONS());
    HX_AUTO hx_value *rescaled = hx_reinterpret_scale(p.engine, x, 0x1p39);
    HX_AUTO hx_keys *shorter = hx_evaluation_keys(p.engine, (int[]){LEFT_STEP, RIGHT_STEP}, 2,
                                                  p.secret, HX_KEY_OPTIONS(.depth = 1));
    hx_device *portable = hx_device_get("cpu:portable");
    HX_AUTO hx_value *moved = hx_value_to(x, portable);
    HX_AUTO hx_keys *moved_keys = hx_keys_to(p.keys, portable);
    for (int again = 0; again < 2; again++) {
        assert_int_equal(is_a_hit(f, x, p.keys), again);
        assert_int_equal(is_a_hit(f, deeper, p.keys), again);
        assert_int_equal(is_a_hit(f, batched, p.keys), again);
        assert_int_equal(is_a_hit(f, rescaled, p.keys), again);
        assert_int_equal(is_a_hit(f, deeper, shorter), again);
        assert_int_equal(is_a_hit(f, moved, moved_keys), again || portable == hx_value_device(x));
    }
    assert_int_equal(captures, hx_callable_specializations(f));

    party stranger = party_of_config(&exchanging_32);
    HX_AUTO hx_value *theirs = random_ciphertext(&stranger, 0, SINGLE);
    assert_true(is_a_hit(f, theirs, stranger.keys));
    assert_refused(!hx_callable_run(f, VALUES(theirs), p.keys), HX_ERROR_STATE, "another key set");
    party_free(&stranger);
}

static void the_least_recently_used_goes(void **state)
{
    (void)state;
    HX_AUTO hx_callable *f =
        hx_callable_create(p.engine, square_and_shift, NULL, HX_CALLABLE_OPTIONS(.capacity = 2));
    assert_false(is_a_hit(f, x, p.keys));
    assert_false(is_a_hit(f, deeper, p.keys));
    assert_true(is_a_hit(f, x, p.keys));
    assert_false(is_a_hit(f, batched, p.keys));
    assert_true(is_a_hit(f, x, p.keys));
    assert_false(is_a_hit(f, deeper, p.keys));
}

static void preparing_gives_the_manual_plan_and_runs_nothing(void **state)
{
    (void)state;
    HX_AUTO hx_callable *f = hx_callable_create(p.engine, square_and_shift, NULL,
                                                HX_CALLABLE_OPTIONS(.passes = "lower"));
    /* A run would refuse this mixture of key sets. */
    party stranger = party_of_config(&exchanging_32);
    HX_AUTO hx_plan *plan = hx_callable_prepare(f, VALUES(x), stranger.keys);
    party_free(&stranger);
    HX_AUTO hx_program *captured = capture_circuit(&p, square_and_shift, NULL, VALUES(x));
    HX_AUTO hx_program *lowered = hx_program_transform(p.engine, captured, "lower");
    HX_AUTO hx_plan *manual = hx_link(p.engine, lowered);
    HX_AUTO hx_text *found = hx_program_print(hx_plan_program(plan));
    HX_AUTO hx_text *expected = hx_program_print(hx_plan_program(manual));
    assert_made(found);
    assert_string_equal(hx_text_chars(found), hx_text_chars(expected));
    assert_true(is_a_hit(f, x, p.keys));
}

static void a_failure_is_not_cached(void **state)
{
    (void)state;
    assert_refused(!hx_callable_create(p.engine, square_and_shift, NULL,
                                       HX_CALLABLE_OPTIONS(.passes = "absent")),
                   HX_ERROR_ARGUMENT, "absent");
    HX_AUTO hx_callable *f =
        hx_callable_create(p.engine, square_and_shift, NULL, HX_CALLABLE_OPTIONS());
    HX_AUTO hx_keys *none = hx_keys_empty();
    assert_refused(!hx_callable_run(f, VALUES(x), none), HX_ERROR_MISSING_KEY, "relinearization");
    assert_int_equal(hx_callable_specializations(f), 0);
    assert_false(is_a_hit(f, x, p.keys));
}

static CIRCUIT(run_callable)
{
    return hx_callable_run(context, in, count, keys);
}

static void on_symbols_it_is_recorded(void **state)
{
    (void)state;
    HX_AUTO hx_callable *f =
        hx_callable_create(p.engine, square_and_shift, NULL, HX_CALLABLE_OPTIONS());
    HX_AUTO hx_program *program = capture_circuit(&p, run_callable, f, VALUES(x));
    assert_runs_as(&p, program, square_and_shift, NULL, VALUES(x));
    assert_int_equal(hx_callable_specializations(f), 0);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_refused(!hx_callable_prepare(f, VALUES(symbol), p.keys), HX_ERROR_STATE, "symbolic");
}

typedef struct worker {
    pthread_t thread;
    hx_callable *callable;
    hx_values *results[ROUNDS];
} worker;

static const hx_value *input_of(size_t round)
{
    return (const hx_value *[]){x, deeper, batched}[round % 3];
}

static void *work(void *argument)
{
    worker *w = argument;
    for (size_t round = 0; round < ROUNDS; round++)
        w->results[round] = hx_callable_run(w->callable, VALUES(input_of(round)), p.keys);
    return NULL;
}

static size_t specializations_by_threads(size_t capacity)
{
    HX_AUTO hx_callable *f = hx_callable_create(p.engine, square_and_shift, NULL,
                                                HX_CALLABLE_OPTIONS(.capacity = capacity));
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].callable = f;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (size_t round = 0; round < ROUNDS; round++) {
        HX_AUTO hx_values *eager =
            square_and_shift(p.engine, p.keys, VALUES(input_of(round)), NULL);
        for (size_t i = 0; i < THREADS; i++) {
            HX_AUTO hx_values *found = workers[i].results[round];
            assert_same_values(eager, found);
        }
    }
    assert_int_equal(hx_callable_hits(f) + hx_callable_specializations(f), THREADS * ROUNDS);
    return hx_callable_specializations(f);
}

static void threads_share_it(void **state)
{
    (void)state;
    assert_int_equal(specializations_by_threads(3), 3);
    assert_true(specializations_by_threads(1) > 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_specializes_on_states_shapes_devices_and_key_layouts),
        cmocka_unit_test(the_least_recently_used_goes),
        cmocka_unit_test(preparing_gives_the_manual_plan_and_runs_nothing),
        cmocka_unit_test(a_failure_is_not_cached),
        cmocka_unit_test(on_symbols_it_is_recorded),
        cmocka_unit_test(threads_share_it),
    };
    p = party_of_config(&exchanging_32);
    x = random_ciphertext(&p, 0, SINGLE);
    deeper = random_ciphertext(&p, 1, SINGLE);
    batched = random_ciphertext(&p, 0, BATCH(2));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hx_release(x);
    hx_release(deeper);
    hx_release(batched);
    party_free(&p);
    return failures;
}
