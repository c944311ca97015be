/* Bad handles and pointers, given to semantic Programs and contracts. */
#include "spoiling.h"

#include <stdio.h>

static hx_values *unchanged(const hx_value *const *carried, size_t count, void *context)
{
    (void)context;
    return hx_values_of(carried, count);
}

static double halved(double number, void *context)
{
    (void)context;
    return number / 2;
}

static void of_semantic_operations(void **state)
{
    (void)state;
    const size_t shape[] = {2};
    const double series[] = {1, 2, 3};
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *v =
        hx_semantic_input(f, "v", HX_SEMANTIC_INPUT(.shape = shape, .rank = 1, .high = 1));
    check_maker(hx_semantic_add(handle(v), handle(v)));
    check_maker(hx_semantic_subtract(handle(v), handle(v)));
    check_maker(hx_semantic_multiply(handle(v), handle(v)));
    check_maker(hx_semantic_divide(handle(v), handle(v)));
    check_maker(hx_semantic_dot(handle(v), handle(v)));
    check_maker(hx_semantic_matmul(handle(v), handle(v)));
    check_maker(hx_semantic_max(handle(v), handle(v)));
    check_maker(hx_semantic_greater(handle(v), handle(v), 1));
    check_maker(hx_semantic_negate(handle(v)));
    check_maker(hx_semantic_power(handle(v), 2));
    check_maker(hx_semantic_broadcast(handle(v), pointer(shape), 1));
    check_maker(hx_semantic_reshape(handle(v), pointer(shape), 1));
    check_maker(hx_semantic_roll(handle(v), 1, 0));
    check_maker(hx_semantic_slice(handle(v), 0, 0, 1, 1));
    check_maker(hx_semantic_sum(handle(v), HX_ALL_AXES));
    check_maker(hx_semantic_mean(handle(v), 0));
    check_maker(hx_semantic_cumulative_sum(handle(v), 0));
    check_maker(hx_semantic_polynomial(handle(v), pointer(series), 3));
    check_maker(hx_semantic_chebyshev(handle(v), pointer(series), 3, 0, 1));
    check_maker(hx_semantic_sign(handle(v), 1));
    check_maker(hx_semantic_custom(handle(v), halved, NULL, 0, 1));
    check_maker(hx_semantic_within(handle(v), 0, 1));
    check_maker(hx_semantic_apply(HX_FUNCTION_EXP, handle(v)));
    check_maker(
        hx_semantic_for(pointer(LIST(handle(v))), 1, unchanged, NULL, pointer(HX_SEMANTIC_LOOP())));
    check_maker(hx_semantic_concatenate(pointer(LIST(handle(v), handle(v))), 2, 0));
    assert_refused(!hx_semantic_custom(v, NULL, NULL, 0, 1), HX_ERROR_ARGUMENT, "NULL");
}

static const char *fresh_name(void)
{
    static char name[32];
    static size_t made;
    (void)snprintf(name, sizeof name, "n%zu", made++);
    return name;
}

static void of_semantic_programs(void **state)
{
    (void)state;
    const hx_formula_variable variable = {.name = "a", .high = 1};
    const hx_formula_options *options =
        HX_FORMULA_OPTIONS(.variables = &variable, .variable_count = 1);
    HX_AUTO hx_program *f = hx_semantic_formula("y = a", options);
    HX_AUTO hx_text *printed = hx_program_print(f);
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(hx_semantic_default_passes());
    HX_AUTO hx_tensor *numbers = hx_tensor_vector((double[]){1}, 1);
    check_maker(hx_semantic_formula(pointer("y = a"), pointer(options)));
    check_maker(
        hx_semantic_formula("y = a", HX_FORMULA_OPTIONS(.variables = pointer(&(hx_formula_variable){
                                                            .name = pointer("a"), .high = 1}),
                                                        .variable_count = 1)));
    check_maker(hx_semantic_parse(pointer(hx_text_chars(printed))));
    check_query(hx_text_is_semantic(pointer(hx_text_chars(printed))));
    check_query(hx_program_is_semantic(handle(f)));
    check_maker(
        hx_semantic_pipeline_run(handle(pipeline), handle(f), pointer(HX_PIPELINE_OPTIONS())));
    check_maker(
        hx_semantic_evaluate(handle(f), pointer((const hx_tensor *[]){handle(numbers)}), 1));

    HX_AUTO hx_value *input = hx_semantic_input(f, "b", HX_SEMANTIC_INPUT(.high = 1));
    check_maker(
        hx_semantic_input(handle(f), pointer(fresh_name()), pointer(HX_SEMANTIC_INPUT(.high = 1))));
    check_maker(hx_semantic_number(handle(f), 1));
    check_maker(hx_semantic_constant(handle(f), handle(numbers)));
    HX_AUTO hx_value *weights = hx_semantic_material(f, "w", numbers);
    check_maker(hx_semantic_material(handle(f), pointer(fresh_name()), handle(numbers)));
    check_status(hx_semantic_bind(handle(f), pointer("w"), handle(numbers)));
    check_query(hx_semantic_output(handle(f), pointer(fresh_name()), handle(input)));
}

static void of_networks(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *v = unit_input(f, "v", HX_ROLE_SAMPLE, EXTENTS(1, 1));
    hx_value *w = random_weights(f, 1, EXTENTS(1, 1, 1));
    const hx_window_options *pooling = HX_WINDOW_OPTIONS(.window = {1});
    check_maker(hx_semantic_transpose(handle(v), pointer(((int[]){1, 0})), 2));
    check_maker(hx_semantic_take(handle(v), pointer((size_t[]){0}), 1, 0));
    check_maker(hx_semantic_convolve(handle(v), handle(w), pointer(HX_WINDOW_OPTIONS())));
    check_maker(hx_semantic_average_pool(handle(v), pointer(pooling)));
    check_maker(hx_semantic_max_pool(handle(v), pointer(pooling)));
    check_maker(hx_semantic_finish(
        handle(v), HX_FINISH_ARGMAX,
        pointer(HX_LABELS(.texts = (const char *[]){pointer("a")}, .count = 1))));

    hx_value *sum = kept(hx_semantic_add(v, v));
    with_output(f, "y",
                kept(hx_semantic_finish(kept(hx_semantic_power(sum, 2)), HX_FINISH_ARGMAX,
                                        HX_LABELS(.texts = (const char *[]){"a"}, .count = 1))));
    const hx_tensor *samples = random_tensor(1, EXTENTS(2, 1, 1));
    check_maker(hx_semantic_calibrate(handle(f), pointer((const hx_tensor *[]){handle(samples)}), 1,
                                      pointer(HX_CALIBRATE_OPTIONS())));
    hx_program *g = kept(hx_semantic_calibrate(f, &samples, 1, HX_CALIBRATE_OPTIONS()));
    const hx_client *client = hx_plan_client(kept(hx_compile_automatic(g, TINY_OPTIONS())));
    const hx_port *y = hx_client_output(client, 0);
    check_query(hx_client_is_calibrated(handle(client)));
    check_query(hx_port_finish(handle(y)));
    check_query(hx_port_label_count(handle(y)));
    check_query(hx_port_label(handle(y), 0));
    check_query(hx_port_has_text_labels(handle(y)));
}

static void of_contracts(void **state)
{
    (void)state;
    hx_program *f = kept(hx_semantic_create());
    hx_value *table = kept(hx_semantic_input(
        f, "t",
        HX_SEMANTIC_INPUT(.shape = (size_t[]){2}, .rank = 1, .role = HX_ROLE_TABLE, .low = 1,
                          .high = 2, .is_public = true, .columns = (const char *[]){"c"})));
    with_output(f, "y",
                kept(hx_semantic_add(table, unit_input(f, "x", HX_ROLE_SAMPLE, NO_EXTENTS))));
    const hx_automatic_options *options = TINY_OPTIONS();
    hx_plan *plan = kept(hx_compile_automatic(f, options));
    const hx_client *client = hx_plan_client(plan);
    const hx_port *t = hx_client_input(client, 0);
    const hx_tensor *inputs[] = {random_input(t, 0, 2), random_tensor(1, EXTENTS(1))};
    hx_dry_run *run = kept(hx_dry_run_create(f, inputs, 2, options));
    check_maker(hx_compile_automatic(handle(f), pointer(options)));
    check_maker(hx_dry_run_create(handle(f), pointer(inputs), 2, pointer(options)));
    check_maker(hx_explain(handle(plan), pointer(HX_EXPLAIN_OPTIONS())));
    check_maker(hx_plan_evaluate(handle(plan), pointer(inputs), 2, pointer(HX_EVALUATE_OPTIONS())));
    check_maker(
        hx_plan_evaluate(plan, inputs, 2, HX_EVALUATE_OPTIONS(.device = optional(handle(cpu)))));
    check_maker(hx_compile_automatic(f, TINY_OPTIONS(.client = optional(handle(client)))));
    check_query(hx_plan_client(handle(plan)));
    check_query(hx_plan_predicted_error(handle(plan), 0));
    check_query(hx_dry_run_predicted_error(handle(run)));
    check_query(hx_dry_run_precision_loss(handle(run)));
    check_query(hx_dry_run_range_loss(handle(run)));
    check_query(hx_dry_run_report(handle(run)));
    check_query(hx_client_params(handle(client)));
    check_query(hx_client_digest(handle(client)));
    check_query(hx_client_chunk_samples(handle(client)));
    check_query(hx_client_input_count(handle(client)));
    check_query(hx_client_output_count(handle(client)));
    check_query(hx_client_input(handle(client), 0));
    check_query(hx_client_output(handle(client), 0));
    check_query(hx_client_find_input(handle(client), pointer("x")));
    check_query(hx_client_find_output(handle(client), pointer("y")));
    check_query(hx_port_name(handle(t)));
    check_query(hx_port_is_public(handle(t)));
    check_query(hx_port_per_sample(handle(hx_client_input(client, 1))));
    check_query(hx_port_has_rows(handle(t)));
    check_query(hx_port_rank(handle(t)));
    check_query(hx_port_extent(handle(t), 0));
    check_query(hx_port_columns(handle(t)));
    check_query(hx_port_column_name(handle(t), 0));
    check_query(hx_port_low(handle(t), 0));
    check_query(hx_port_high(handle(t), 0));

    const hx_keygen_options *keygen = HX_KEYGEN_OPTIONS();
    const hx_encrypt_options *encrypt = HX_ENCRYPT_OPTIONS();
    hx_client_key *secret = kept(hx_client_secret_key(client));
    hx_client_key *keys = kept(hx_client_evaluation_keys(client, secret, keygen));
    hx_chunk *sample = kept(hx_client_encrypt(client, "x", inputs[1], secret, encrypt));
    hx_server *server = kept(hx_server_create(plan, keys, cpu));
    assert_made(hx_server_input(server, kept(hx_client_encode(client, "t", inputs[0], encrypt))));
    check_query(hx_server_input(handle(server), handle(sample)));
    check_query(hx_server_run(handle(server)));
    hx_chunk *y = kept(hx_server_output(server, "y"));
    check_maker(hx_client_secret_key(handle(client)));
    check_maker(hx_client_public_key(handle(client), handle(secret)));
    check_maker(hx_client_evaluation_keys(handle(client), handle(secret), pointer(keygen)));
    check_maker(hx_client_encrypt(handle(client), pointer("x"), handle(inputs[1]), handle(secret),
                                  pointer(encrypt)));
    check_maker(
        hx_client_encode(handle(client), pointer("t"), handle(inputs[0]), pointer(encrypt)));
    check_maker(hx_client_decrypt(handle(client), handle(y), handle(secret)));
    check_maker(hx_client_decrypt_for_publication(
        handle(client), handle(y), handle(secret),
        pointer(HX_PUBLISH_OPTIONS(.error_bound = 1e-3, .queries = 1, .statistical_bits = 1))));
    check_query(hx_chunk_ciphertexts(handle(y)));
    check_maker(hx_server_create(handle(plan), handle(keys), handle(cpu)));
    check_maker(hx_server_create_within(handle(plan), handle(keys), handle(cpu), SIZE_MAX));
    check_query(hx_server_memory(handle(server)));
    check_maker(hx_server_output(handle(server), pointer("y")));
    check_query(hx_client_key_kind_of(handle(secret)));
    check_query(hx_chunk_name(handle(y)));
    check_query(hx_chunk_is_output(handle(y)));
    check_query(hx_chunk_samples(handle(y)));
    check_query(hx_chunk_rows(handle(y)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_semantic_operations),
        cmocka_unit_test(of_semantic_programs),
        test_keeping(of_networks),
        test_keeping(of_contracts),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
