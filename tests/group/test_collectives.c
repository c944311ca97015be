/* Collectives among threads. tests/dist runs the same scenarios over MPI. */
#include "support/devices.h"

#include "base/memory.h"
#include "group/labels.h"
#include "scenarios.h"
#include "threads.h"

#include <string.h>

static void words_are_those_of_one_process(void **state)
{
    (void)state;
    static const unsigned counts[] = {1, 2, 3, 5, 8};
    for (size_t i = 0; i < HX_COUNT(counts); i++)
        RUN_RANKS(.ranks = counts[i], .word_bits = i % 2 ? 32 : 64,
                  .on_rank = collectives_give_the_same_words);
}

static void ranks_fail_together(void **state)
{
    (void)state;
    for (unsigned ranks = 2; ranks <= 3; ranks++)
        RUN_RANKS(.ranks = ranks, .on_rank = disagreements_stop_every_rank);
}

/* A piece ends within a word, and on a GPU it goes through pinned memory. */
static void long_messages_go_in_pieces(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t d = 0, count = test_devices(devices); d < count; d++)
        assert_int_equal(
            RUN_RANKS(.ranks = 2, .on_rank = collectives_give_the_same_words,
                      .options = {.device = hx_device_name(devices[d]), .piece_bytes = 20001}),
            20001);
}

/* ---- Damage on the way ---- */

static _Thread_local struct {
    size_t bytes; /* of the message to change */
    size_t offset;
    uint64_t word;
    size_t word_bytes;
} damage;

static void do_damage(unsigned number, void *data, size_t bytes)
{
    (void)number;
    if (bytes == damage.bytes)
        memcpy((char *)data + damage.offset, &damage.word, damage.word_bytes);
}

/* The last word becomes its own prime, which is the least that is out of range. */
static void spoil_words(const rank *r)
{
    HX_AUTO hx_value *x = MADE(r, .batch = 2);
    HX_AUTO hx_tensor *words = hx_value_words(x);
    size_t last_prime = hx_value_prime_id(x, hx_value_rows(x) - 1);
    damage.bytes = r->number == 2 ? hx_tensor_bytes(words) : 0;
    damage.word_bytes = r->params->word_bits / 8;
    damage.offset = hx_tensor_bytes(words) - damage.word_bytes;
    damage.word = r->params->primes[last_prime].q;
    CHECK_STOPS(r, !hx_dist_broadcast(r->engine, x, 1), HX_ERROR_FORMAT,
                "the ciphertext from rank 1 is out of range");
    damage.word--;
    HX_AUTO hx_value *in_range = hx_dist_broadcast(r->engine, x, 1);
    CHECK(in_range);
}

static void words_out_of_range_are_refused(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t d = 0, count = test_devices(devices); d < count; d++)
        for (unsigned word_bits = 32; word_bits <= 64; word_bits += 32)
            RUN_RANKS(.ranks = 3, .word_bits = word_bits, .on_rank = spoil_words,
                      .tamper = do_damage, .options.device = hx_device_name(devices[d]));
}

#define FIELD(name, value)                     \
    {                                          \
        offsetof(hx_parcel_label, name), value \
    }

static void spoil_labels(const rank *r)
{
    static const struct {
        size_t offset;
        uint32_t word;
    } fields[] = {
        FIELD(state.kind, HX_SECRET_KEY), FIELD(state.kind, 99),       FIELD(state.domain, 3),
        FIELD(state.components, 4),       FIELD(state.depth, 1),       FIELD(state.depth, 1000),
        FIELD(state.log_gap, 40),         FIELD(state.unknown, 1),     FIELD(state.primes, 0),
        FIELD(state.digit_of, 1),         FIELD(state.params, 0),      FIELD(state.batch.rank, 1),
        FIELD(state.batch.rank, 7),       FIELD(state.batch.shape, 2), FIELD(to, 2)};
    HX_AUTO hx_value *x = MADE(r, .seed = 1);
    damage.bytes = r->count * sizeof(hx_parcel_label);
    damage.word_bytes = sizeof(uint32_t);
    for (size_t i = 0; i < HX_COUNT(fields); i++) {
        damage.offset = fields[i].offset;
        damage.word = fields[i].word;
        CHECK_STOPS(r, !hx_dist_broadcast(r->engine, x, 0), HX_ERROR_FORMAT,
                    "what rank 0 offers is not valid");
    }
}

static void bad_states_are_refused(void **state)
{
    (void)state;
    RUN_RANKS(.ranks = 2, .on_rank = spoil_labels, .tamper = do_damage);
}

/* ---- Groups ---- */

static void meet_badly(const hx_transport *transport)
{
    bool odd = transport->rank == 1;
    CHECK(!hx_group_create(transport, HX_GROUP_OPTIONS(.device = odd ? "abacus" : "cpu")));
    CHECK(strstr(hx_error_message(), "abacus"));
    CHECK(!hx_group_create(transport, HX_GROUP_OPTIONS(.piece_bytes = odd ? 100 : 200)));
    CHECK(strstr(hx_error_message(), "different piece_bytes (200 and 100)"));
    CHECK(!hx_group_create(transport, HX_GROUP_OPTIONS(.piece_bytes = (size_t)odd << 31)));
    CHECK(strstr(hx_error_message(), "at most"));
}

static void bad_options_fail_every_rank(void **state)
{
    (void)state;
    RUN_RANKS(.ranks = 2, .on_transport = meet_badly);
}

static const char *cut(void *context, void *data, size_t bytes, unsigned root)
{
    (void)context, (void)data, (void)bytes, (void)root;
    return "the cable is cut";
}

static void lose_the_transport(const hx_transport *whole)
{
    hx_transport transport = *whole;
    transport.broadcast = cut;
    rank r = rank_create(&transport, HX_GROUP_OPTIONS(), 32);
    HX_AUTO hx_value *x = MADE(&r, .seed = 1);
    CHECK(!hx_dist_broadcast(r.engine, x, 0) && hx_error_code() == HX_ERROR_SYSTEM);
    CHECK(hx_group_resume(r.group) == HX_ERROR_SYSTEM &&
          strstr(hx_error_message(), "cable is cut"));
    CHECK(hx_group_agree(r.group, HX_OK) == HX_ERROR_SYSTEM);
    hx_release(r.engine);
    hx_release(r.params);
    hx_release(r.group);
}

static void a_lost_group_cannot_resume(void **state)
{
    (void)state;
    RUN_RANKS(.ranks = 2, .on_transport = lose_the_transport);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_those_of_one_process),
        cmocka_unit_test(ranks_fail_together),
        cmocka_unit_test(long_messages_go_in_pieces),
        cmocka_unit_test(words_out_of_range_are_refused),
        cmocka_unit_test(bad_states_are_refused),
        cmocka_unit_test(bad_options_fail_every_rank),
        cmocka_unit_test(a_lost_group_cannot_resume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
