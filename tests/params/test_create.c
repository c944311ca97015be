/* The constructor's checks, and the security table. */
#include "invariants.h"

#include "base/memory.h"
#include "math/primes.h"
#include "params/draft.h"
#include "params/security.h"

static const unsigned security_levels[] = {128, 192, 256};
static const unsigned budgets[][8] = {
    {26, 53, 106, 214, 430, 868, 1747, 3523},
    {0, 36, 73, 147, 297, 597, 1199, 2411},
    {0, 27, 56, 114, 230, 462, 929, 1866},
};

static void the_table_is_exact_at_its_boundaries(void **state)
{
    (void)state;
    for (size_t level = 0; level < HX_COUNT(security_levels); level++)
        for (unsigned log_n = 10; log_n <= 17; log_n++) {
            unsigned budget = budgets[level][log_n - 10];
            assert_int_equal(hx_modulus_budget(log_n, security_levels[level]), budget);
            if (budget == 0)
                continue;
            assert_int_equal(hx_security_level(log_n, budget), security_levels[level]);
            assert_int_equal(hx_security_level(log_n, nextafter(budget, HUGE_VAL)),
                             level > 0 ? security_levels[level - 1] : 0);
        }
    assert_int_equal(hx_security_level(10, 1), 128);
}

/* Q has `count` digits of one 24-bit prime each, and P one prime, which is left to the caller. */
static hx_draft plain_draft(unsigned log_n, unsigned count)
{
    hx_draft draft = {.call = "test",
                      .log_n = log_n,
                      .word_bits = 64,
                      .security_bits = 128,
                      .q_count = count,
                      .special_count = 1,
                      .scale_bits = 20,
                      .digit_count = count};
    draft.levels[0] = hx_basis_range(0, count);
    for (unsigned id = 0; id < count; id++) {
        hx_draft_set_prime(&draft, id,
                           hx_prime_above(id > 0 ? draft.primes[id - 1] : 1 << 23, log_n));
        draft.digits[id] = hx_basis_range(id, 1);
    }
    return draft;
}

/* The largest prime P that keeps QP within the budget passes, and the next one fails. */
static void check_boundary(unsigned log_n, size_t level)
{
    unsigned budget = budgets[level][log_n - 10];
    hx_draft draft = plain_draft(log_n, 1);
    while (budget - hx_draft_q_bits(&draft) > 59)
        draft = plain_draft(log_n, draft.q_count + 1);
    draft.security_bits = security_levels[level];
    mpz_t room;
    mpz_init(room);
    mpz_setbit(room, budget);
    for (unsigned id = 0; id < draft.q_count; id++)
        mpz_fdiv_q_ui(room, room, draft.primes[id]);
    uint64_t largest = mpz_get_ui(room);
    mpz_clear(room);

    draft.primes[draft.q_count] = hx_prime_below(largest + 1, log_n);
    HX_AUTO hx_params *within = hx_params_create(&draft);
    check_invariants(within);
    assert_int_equal(hx_params_security_bits(within), security_levels[level]);

    draft.primes[draft.q_count] = hx_prime_above(largest, log_n);
    assert_refused(!hx_params_create(&draft), HX_ERROR_SECURITY, "or set insecure");
    draft.insecure = true;
    HX_AUTO hx_params *over = hx_params_create(&draft);
    check_invariants(over);
    assert_true(over->insecure && hx_params_security_bits(over) < security_levels[level]);
}

static void the_first_prime_over_the_budget_is_refused(void **state)
{
    (void)state;
    for (size_t level = 0; level < HX_COUNT(security_levels); level++)
        for (unsigned log_n = 12; log_n <= 17; log_n++)
            check_boundary(log_n, level);
}

static hx_draft valid_draft(void)
{
    hx_draft draft = plain_draft(13, 3);
    draft.word_bits = 32;
    draft.primes[3] = hx_prime_below(1 << 30, 13);
    draft.depth = 1;
    draft.levels[1] = hx_basis_range(0, 2);
    return draft;
}

#define assert_spoiled_by(change, text) \
    (draft = valid_draft(), (change),   \
     assert_refused(!hx_params_create(&draft), HX_ERROR_ARGUMENT, text))

static void every_flaw_is_refused(void **state)
{
    (void)state;
    hx_draft draft;
    assert_spoiled_by(draft.log_n = 64, "log_n is 64");
    assert_spoiled_by(draft.special_count = 0, "3 + 0 primes");
    assert_spoiled_by(draft.q_count = UINT32_MAX, "the limits are");
    assert_spoiled_by(draft.depth = 256, "the limits are");
    assert_spoiled_by(draft.digit_count = 256, "the limits are");
    assert_spoiled_by(draft.primes[1] = 16385, "modulus 1 is 16385");
    assert_spoiled_by(draft.primes[1] = 12289, "1 mod 16384");
    assert_spoiled_by(draft.primes[3] = hx_prime_above(1 << 30, 13), "below 2^30");
    assert_spoiled_by(draft.primes[2] = draft.primes[0], "primes 0 and 2 are both");
    assert_spoiled_by(draft.levels[0] = hx_basis_range(0, 2), "depth 0 must hold");
    assert_spoiled_by(draft.levels[1] = hx_basis_range(2, 2), "depth 1 holds a prime");
    assert_spoiled_by(draft.levels[1] = draft.levels[0], "must shrink");
    assert_spoiled_by(draft.levels[1] = HX_NO_PRIMES, "below half its modulus");
    assert_spoiled_by(draft.scale_bits = UINT32_MAX, "below half its modulus");
    assert_spoiled_by(draft.digits[1] = draft.digits[0], "digit 1 must hold");
    assert_spoiled_by(draft.digit_count = 4, "digit 3 must hold");
    assert_spoiled_by(draft.digit_count = 2, "prime 2 must be in a digit");
    assert_spoiled_by(draft.primes[3] = hx_prime_below(16 * draft.primes[2], 13),
                      "at least 4 more");
}

static uint64_t id_of(const hx_draft *draft)
{
    HX_AUTO hx_params *params = hx_params_create(draft);
    assert_made(params);
    return params->id;
}

static void the_id_covers_what_gives_words_meaning(void **state)
{
    (void)state;
    enum {
        VARIANTS = 8
    };
    HX_LOCAL hx_draft *drafts = hx_allocate(VARIANTS, sizeof *drafts);
    assert_made(drafts);
    for (size_t i = 0; i < VARIANTS; i++)
        drafts[i] = valid_draft();
    drafts[1].log_n = 12;
    drafts[2].word_bits = 64;
    drafts[3].primes[3] = hx_prime_above(16 * drafts[3].primes[2], 13);
    drafts[4].levels[1] = hx_basis_range(1, 2);
    drafts[5].scale_bits++;
    drafts[6].depth = 0;
    drafts[7].digits[0] = drafts[0].digits[1];
    drafts[7].digits[1] = drafts[0].digits[0];
    for (size_t i = 0; i < VARIANTS; i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(id_of(&drafts[i]), id_of(&drafts[j]));

    drafts[1] = drafts[0];
    drafts[1].insecure = true;
    drafts[1].security_bits = 192;
    assert_int_equal(id_of(&drafts[1]), id_of(&drafts[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_exact_at_its_boundaries),
        cmocka_unit_test(the_first_prime_over_the_budget_is_refused),
        cmocka_unit_test(every_flaw_is_refused),
        cmocka_unit_test(the_id_covers_what_gives_words_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
