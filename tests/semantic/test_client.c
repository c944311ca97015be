/* Keys, chunks and servers; and contracts that are not what they should be. */
#include "support/functions.h"

#include "semantic/contract.h"

#include <math.h>
#include <string.h>

#define MOST_ROWS 6

/* scores = table * query + offset, and their mean. */
typedef struct sides {
    hx_plan *plan;
    const hx_client *client;
    hx_client_key *secret, *public_key, *keys;
    hx_server *server;
} sides;

static sides make_sides(double max_error)
{
    hx_program *f = kept(hx_semantic_create());
    hx_value *table = kept(hx_semantic_input(
        f, "table",
        HX_SEMANTIC_INPUT(.shape = (size_t[]){MOST_ROWS, 2}, .rank = 2, .role = HX_ROLE_TABLE,
                          .lows = (double[]){0, -1}, .highs = (double[]){9, 1},
                          .columns = (const char *[]){"age", "mood"})));
    hx_value *query = unit_input(f, "query", HX_ROLE_SAMPLE, EXTENTS(2));
    hx_value *offset = kept(hx_semantic_input(
        f, "offset", HX_SEMANTIC_INPUT(.role = HX_ROLE_SHARED, .is_public = true, .high = 1)));
    hx_value *scores = kept(hx_semantic_add(kept(hx_semantic_matmul(table, query)), offset));
    with_output(f, "scores", scores);
    with_output(f, "mean", kept(hx_semantic_mean(scores, 0)));
    sides s = {.plan =
                   kept(hx_compile_automatic(f, TINY_OPTIONS(.batch = 4, .max_error = max_error)))};
    s.client = hx_plan_client(s.plan);
    s.secret = kept(hx_client_secret_key(s.client));
    s.public_key = kept(hx_client_public_key(s.client, s.secret));
    s.keys = kept(hx_client_evaluation_keys(s.client, s.secret, HX_KEYGEN_OPTIONS()));
    s.server = kept(hx_server_create(s.plan, s.keys, hx_host()));
    return s;
}

static hx_tensor *pairs(const double *numbers, size_t count)
{
    return kept(hx_tensor_create(HX_FLOAT64, numbers, EXTENTS(count, 2)));
}

static hx_chunk *encrypted(const sides *s, const char *name, const double *numbers, size_t count)
{
    return kept(hx_client_encrypt(s->client, name, pairs(numbers, count), s->public_key,
                                  HX_ENCRYPT_OPTIONS()));
}

static void load_table(const sides *s, size_t rows)
{
    hx_tensor *half = kept(hx_tensor_create(HX_FLOAT64, &(double){0.5}, NO_EXTENTS));
    assert_made(hx_server_input(
        s->server, kept(hx_client_encode(s->client, "offset", half, HX_ENCRYPT_OPTIONS()))));
    assert_made(
        hx_server_input(s->server, encrypted(s, "table", (double[]){1, 1, 2, 0, 6, -1}, rows)));
}

static hx_chunk *ask(const sides *s, const char *output, const double *queries, size_t count)
{
    hx_server *ready = hx_server_input(s->server, encrypted(s, "query", queries, count));
    return kept(hx_server_output(hx_server_run(ready), output));
}

static void assert_numbers(const sides *s, const hx_chunk *chunk, const double *expected,
                           size_t count)
{
    hx_tensor *found = kept(hx_client_decrypt(s->client, chunk, s->secret));
    assert_int_equal(hx_tensor_bytes(found), count * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(numbers_of(found)[i] - expected[i]) < 1e-3);
}

static void a_table_stays_resident_while_queries_come(void **state)
{
    (void)state;
    sides s = make_sides(1e-3);
    load_table(&s, 3);
    hx_chunk *scores = ask(&s, "scores", (double[]){1, 0, 0, 1}, 2);
    assert_true(hx_chunk_is_output(scores) && strcmp(hx_chunk_name(scores), "scores") == 0);
    assert_true(hx_chunk_samples(scores) == 2 && hx_chunk_rows(scores) == 3);
    assert_numbers(&s, scores, (double[]){1.5, 2.5, 6.5, 1.5, 0.5, -0.5}, 6);
    assert_numbers(&s, ask(&s, "mean", (double[]){-1, 0}, 1), (double[]){-2.5}, 1);
    assert_refused(!hx_server_run(s.server), HX_ERROR_STATE, "lacks the input \"query\"");
    load_table(&s, 1);
    assert_numbers(&s, ask(&s, "mean", (double[]){-1, 0}, 1), (double[]){-0.5}, 1);
    assert_numbers(&s, scores, (double[]){1.5, 2.5, 6.5, 1.5, 0.5, -0.5}, 6);
}

static void refuse_numbers(const sides *s, const char *name, const hx_tensor *numbers,
                           const char *text)
{
    assert_refused(!hx_client_encrypt(s->client, name, numbers, s->secret,
                                      HX_ENCRYPT_OPTIONS(.first_row = 100)),
                   HX_ERROR_ARGUMENT, text);
}

static void bad_numbers_are_refused_with_their_place(void **state)
{
    (void)state;
    sides s = make_sides(1e-3);
    refuse_numbers(&s, "table", pairs((double[]){1, 1, 5, 1.5}, 2),
                   "row 102, column 2 (\"mood\") of \"table\" is 1.5, outside its range [-1, 1]");
    refuse_numbers(&s, "query", pairs((double[]){NAN, 0}, 1), "row 101, column 1 of \"query\"");
    refuse_numbers(&s, "table", random_tensor(0, EXTENTS(MOST_ROWS + 1, 2)), "has 7 rows");
    refuse_numbers(&s, "query", random_tensor(1, EXTENTS(5, 2)), "a chunk holds 4");
    refuse_numbers(&s, "query", random_tensor(1, EXTENTS(2, 3)), "given float64 [2, 3]");
    refuse_numbers(&s, "query", kept(hx_tensor_create(HX_INT64, (int64_t[]){0, 1}, EXTENTS(2))),
                   "given int64");
    refuse_numbers(&s, "offset", random_tensor(0, NO_EXTENTS), "is public");
    refuse_numbers(&s, "mean", random_tensor(0, NO_EXTENTS), "it has \"table\", \"query\"");
    assert_refused(
        !hx_client_encode(s.client, "query", random_tensor(1, EXTENTS(2)), HX_ENCRYPT_OPTIONS()),
        HX_ERROR_ARGUMENT, "is secret");
}

static void mix_ups_are_refused_by_name(void **state)
{
    (void)state;
    sides s = make_sides(1e-3), other = make_sides(2e-3), stranger = make_sides(1e-3);
    assert_string_equal(hx_client_digest(s.client), hx_client_digest(stranger.client));
    assert_string_not_equal(hx_client_digest(s.client), hx_client_digest(other.client));
    const double query[] = {1, 0};
    assert_refused(!hx_server_output(s.server, "mean"), HX_ERROR_STATE, "no result yet");
    assert_refused(!hx_server_run(s.server), HX_ERROR_STATE, "\"table\", \"query\", \"offset\"");
    load_table(&s, 2);
    hx_chunk *in = encrypted(&s, "query", query, 1), *out = ask(&s, "mean", query, 1);
    assert_refused(!hx_client_decrypt(s.client, in, s.secret), HX_ERROR_STATE, "not an output");
    assert_refused(!hx_server_input(s.server, out), HX_ERROR_STATE, "not an input");
    assert_refused(!hx_client_decrypt(s.client, out, stranger.secret), HX_ERROR_STATE,
                   "another secret key");
    assert_refused(!hx_server_input(stranger.server, in), HX_ERROR_STATE, "another secret key");
    assert_refused(!hx_client_decrypt(s.client, out, s.public_key), HX_ERROR_ARGUMENT,
                   "was given the public key");
    assert_refused(!hx_server_create(s.plan, s.secret, hx_host()), HX_ERROR_ARGUMENT,
                   "was given the secret key");
    assert_refused(!hx_client_decrypt(other.client, out, other.secret), HX_ERROR_STATE,
                   "another contract");
    assert_refused(!hx_server_input(other.server, in), HX_ERROR_STATE, "another contract");
    assert_refused(!hx_server_create(s.plan, other.keys, hx_host()), HX_ERROR_STATE,
                   "another contract");

    hx_chunk_label label = out->label;
    label.samples = 5;
    hx_chunk *forged = kept(hx_chunk_create(&label, out->blocks));
    assert_refused(!hx_client_decrypt(s.client, forged, s.secret), HX_ERROR_FORMAT, "laid out");
    forged = kept(hx_chunk_create(&out->label, in->blocks));
    assert_refused(!hx_client_decrypt(s.client, forged, s.secret), HX_ERROR_FORMAT, "laid out");
    assert_numbers(&s, out, (double[]){2}, 1);
}

static void inputs_must_agree_in_their_samples(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *a = unit_input(f, "a", HX_ROLE_SAMPLE, NO_EXTENTS);
    with_output(f, "y", kept(hx_semantic_add(a, unit_input(f, "b", HX_ROLE_SAMPLE, NO_EXTENTS))));
    hx_plan *plan = kept(hx_compile_automatic(f, TINY_OPTIONS()));
    const hx_client *client = hx_plan_client(plan);
    const hx_tensor *inputs[] = {random_tensor(1, EXTENTS(2)), random_tensor(1, EXTENTS(3))};
    assert_refused(!hx_plan_evaluate(plan, inputs, 2, HX_EVALUATE_OPTIONS()), HX_ERROR_ARGUMENT,
                   "\"b\" has 3 samples");
    hx_client_key *secret = kept(hx_client_secret_key(client));
    hx_server *server = kept(hx_server_create(
        plan, kept(hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS())), hx_host()));
    for (size_t i = 0; i < 2; i++)
        assert_made(hx_server_input(server, kept(hx_client_encrypt(client, i ? "b" : "a", inputs[i],
                                                                   secret, HX_ENCRYPT_OPTIONS()))));
    assert_refused(!hx_server_run(server), HX_ERROR_STATE, "\"b\" has 3 samples");
}

static void an_overflow_is_refused(void **state)
{
    (void)state;
    sides s = make_sides(1e-3);
    load_table(&s, 2);
    hx_chunk *out = ask(&s, "mean", (double[]){1, 0}, 1);
    double high = hx_port_high(hx_client_find_output(s.client, "mean"), 0);
    const char *const texts[] = {"is outside its range", "has an imaginary part"};
    for (int imaginary = 0; imaginary < 2; imaginary++) {
        const hx_value *moved = kept(hx_add_complex(s.client->engine, out->blocks->items[0],
                                                    imaginary ? 0 : high, imaginary));
        hx_chunk *spoiled = kept(hx_chunk_create(&out->label, kept(hx_values_of(&moved, 1))));
        assert_refused(!hx_client_decrypt(s.client, spoiled, s.secret), HX_ERROR_STATE,
                       texts[imaginary]);
    }
}

/* A contract whose first input, its first view, and its first key can be changed. */
typedef struct editable {
    hx_contract contract;
    hx_port inputs[3];
    hx_slot_view view;
    hx_key_need key;
} editable;

static void reset(editable *e, const hx_client *client)
{
    e->contract = client->contract;
    memcpy(e->inputs, e->contract.inputs, sizeof e->inputs);
    e->view = e->inputs->views[0];
    e->key = e->contract.keys[0];
    e->inputs->views = &e->view;
    e->inputs->view_count = 1;
    e->contract.inputs = e->inputs;
    e->contract.keys = &e->key;
    e->contract.key_count = 1;
}

static void a_contract_is_checked_and_all_of_it_is_in_the_digest(void **state)
{
    (void)state;
    sides s = make_sides(1e-3);
    editable e;
#define assert_flaw(change, text) \
    (reset(&e, s.client), change, \
     assert_refused(!hx_client_create(&e.contract), HX_ERROR_FORMAT, text))
    assert_flaw(e.contract.lanes = 3, "lanes");
    assert_flaw(e.contract.width = (size_t)1 << 60, "lanes");
    assert_flaw(e.contract.max_error = NAN, "max_error");
    assert_flaw(e.inputs->name = "a\033b", "bad name");
    assert_flaw(e.inputs->name = "query", "one name");
    assert_flaw(e.inputs->shape.shape[1] = SIZE_MAX, "bad shape");
    assert_flaw(e.inputs->shape.shape[0] = MOST_ROWS + 1, "differ in their rows");
    assert_flaw(e.inputs->range_count = 0, "range");
    assert_flaw(e.inputs->highs = (const double[2]){-5}, "range is empty");
    assert_flaw(e.view.offset = 1, "leaves its tensor");
    assert_flaw(e.view.strides[0] = INT64_MIN, "leaves its tensor");
    assert_flaw(e.view.extents[0] = 0, "empty");
    assert_flaw(e.view.rank = 100, "too large");
    assert_flaw(e.view.depth = 100, "last depth");
    assert_flaw(e.key.step = 1, "bad kind");

    reset(&e, s.client);
    const hx_client *plain = kept(hx_client_create(&e.contract));
#define assert_counts(change)                                                       \
    (reset(&e, s.client), change,                                                   \
     assert_string_not_equal(hx_client_digest(kept(hx_client_create(&e.contract))), \
                             hx_client_digest(plain)))
    assert_counts(e.contract.lanes = 1);
    assert_counts(e.inputs->is_public = true);
    assert_counts(e.inputs->column_names = NULL);
    assert_counts(e.inputs->range_count = 1);
    assert_counts(e.view.strides[0] = 0);
    assert_counts(e.view.depth++);
    assert_counts(e.key.depth++);

    const hx_terms *terms = s.plan->terms;
    assert_refused(
        !hx_plan_from_terms(kept(hx_client_create(&e.contract)), terms->program, terms->errors),
        HX_ERROR_FORMAT, "its keys do not fit");
    e.view.depth++;
    assert_refused(
        !hx_plan_from_terms(kept(hx_client_create(&e.contract)), terms->program, terms->errors),
        HX_ERROR_FORMAT, "its inputs do not fit");
}

static void an_explanation_gives_the_real_sizes(void **state)
{
    (void)state;
    sides s = make_sides(1e-3);
    double bytes = 0;
    for (size_t i = 0; i < hx_keys_count(s.keys->keys); i++)
        bytes += (double)hx_tensor_bytes(kept(hx_key_words(hx_keys_at(s.keys->keys, i))));
    assert_true(bytes > 0 && explained(s.client, "keys.bytes") == bytes);
    const hx_values *blocks = encrypted(&s, "query", (double[]){0, 0}, 1)->blocks;
    assert_true(explained(s.plan, "inputs.1.bytes") ==
                (double)(blocks->count * hx_tensor_bytes(kept(hx_value_words(blocks->items[0])))));
    assert_true(explained(s.plan, "plan.predicted_errors.1") == hx_plan_predicted_error(s.plan, 1));
    const char *whole = hx_text_chars(kept(hx_explain(s.plan, HX_EXPLAIN_OPTIONS())));
    const char *part = hx_text_chars(kept(hx_explain(s.client, HX_EXPLAIN_OPTIONS())));
    assert_true(strstr(part, "INSECURE") && strstr(whole, "Memory") && !strstr(part, "Predicted"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(a_table_stays_resident_while_queries_come),
        test_keeping(bad_numbers_are_refused_with_their_place),
        test_keeping(mix_ups_are_refused_by_name),
        test_keeping(inputs_must_agree_in_their_samples),
        test_keeping(an_overflow_is_refused),
        test_keeping(a_contract_is_checked_and_all_of_it_is_in_the_digest),
        test_keeping(an_explanation_gives_the_real_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
