/* Bad handles and pointers, given to the engine's operations and circuits. */
#include "spoiling.h"

static void of_the_client(void **state)
{
    (void)state;
    const int steps[] = {LEFT_STEP};
    const hx_key_options *options = HX_KEY_OPTIONS();
    const hx_encode_options *encoding = HX_ENCODE_OPTIONS();
    hx_engine *engine = p.engine;
    check_maker(hx_engine_create(handle(p.params)));
    check_query(hx_engine_params(handle(engine)));
    check_maker(hx_secret_key(handle(engine)));
    check_maker(hx_public_key(handle(engine), handle(p.secret)));
    check_maker(hx_relinearization_key(handle(engine), handle(p.secret), pointer(options)));
    check_maker(hx_rotation_key(handle(engine), 1, handle(p.secret), pointer(options)));
    check_maker(
        hx_evaluation_keys(handle(engine), pointer(steps), 1, handle(p.secret), pointer(options)));
    check_maker(hx_encode(handle(engine), handle(message), pointer(encoding)));
    check_maker(hx_decode(handle(engine), handle(plain)));
    check_maker(hx_decode_complex(handle(engine), handle(plain)));
    check_maker(hx_encrypt(handle(engine), handle(plain), handle(p.secret)));
    check_maker(hx_decrypt(handle(engine), handle(x), handle(p.secret)));
    const hx_publish_options *publish = HX_PUBLISH_OPTIONS(.error_bound = 1e-8, .queries = 4);
    check_maker(
        hx_decrypt_for_publication(handle(engine), handle(x), handle(p.secret), pointer(publish)));
    check_query(hx_published_error(handle(p.params), pointer(publish)));
    check_maker(hx_engine_create_with(handle(p.params), pointer(HX_ENGINE_OPTIONS())));
}

static void of_operations(void **state)
{
    (void)state;
    const int steps[] = {LEFT_STEP};
    hx_engine *engine = p.engine;
    check_maker(hx_add(handle(engine), handle(x), handle(x)));
    check_maker(hx_subtract(handle(engine), handle(x), handle(x)));
    check_maker(hx_add_plain(handle(engine), handle(x), handle(plain)));
    check_maker(hx_multiply_plain(handle(engine), handle(x), handle(plain)));
    check_maker(hx_multiply(handle(engine), handle(x), handle(x)));
    check_maker(hx_relinearize(handle(engine), handle(product), handle(p.keys)));
    check_maker(hx_rescale(handle(engine), handle(product)));
    check_maker(hx_relinearize_rescale(handle(engine), handle(product), handle(p.keys)));
    check_maker(
        hx_multiply_relinearize_rescale(handle(engine), handle(x), handle(x), handle(p.keys)));
    check_maker(hx_to_depth(handle(engine), handle(x), 2, 0));
    check_maker(hx_rotate(handle(engine), handle(x), LEFT_STEP, handle(p.keys)));
    check_maker(hx_rotate(handle(engine), handle(x), 0, handle(p.keys)));
    check_maker(hx_rotate_hoisted(handle(engine), handle(x), pointer(steps), 1, handle(p.keys)));
    check_maker(hx_to_coefficient_domain(handle(engine), handle(x)));
    check_maker(hx_to_ntt_domain(handle(engine), handle(coefficients)));
}

static void of_sums_and_scalars(void **state)
{
    (void)state;
    const hx_value *terms[] = {x}, *factors[] = {plain};
    hx_engine *engine = p.engine;
    check_maker(hx_negate(handle(engine), handle(x)));
    check_maker(hx_square(handle(engine), handle(x)));
    check_maker(hx_subtract_plain(handle(engine), handle(x), handle(plain)));
    check_maker(hx_add_scalar(handle(engine), handle(x), 1));
    check_maker(hx_add_complex(handle(engine), handle(x), 1, 1));
    check_maker(hx_multiply_scalar(handle(engine), handle(x), 1));
    check_maker(hx_multiply_complex(handle(engine), handle(x), 1, 1));
    check_maker(hx_multiply_integer(handle(engine), handle(x), 2));
    check_maker(hx_multiply_monomial(handle(engine), handle(x), 1));
    check_maker(hx_sum(handle(engine), pointer(terms), 1));
    check_maker(hx_sum(engine, LIST(handle(x), handle(x)), 2));
    check_maker(hx_sum_plain_products(handle(engine), pointer(terms), pointer(factors), 1));
    check_maker(hx_sum_plain_products(engine, LIST(x, handle(x)), LIST(plain, handle(plain)), 2));
}

static void of_states_and_key_switches(void **state)
{
    (void)state;
    const int steps[] = {LEFT_STEP, 0};
    const hx_value *terms[] = {x};
    const hx_key_options *options = HX_KEY_OPTIONS();
    hx_engine *engine = p.engine;
    HX_AUTO hx_value *small = hx_compress(engine, plain, 1);
    HX_AUTO hx_key *switching = hx_switching_key(engine, p.secret, p.secret, options);
    HX_AUTO const hx_key *conjugation = hx_conjugation_key(engine, p.secret, options);
    HX_AUTO hx_keys *keys = hx_keys_create(&conjugation, 1);
    check_maker(hx_conjugation_key(handle(engine), handle(p.secret), pointer(options)));
    check_maker(
        hx_switching_key(handle(engine), handle(p.secret), handle(p.secret), pointer(options)));
    check_maker(hx_conjugate(handle(engine), handle(x), handle(keys)));
    check_maker(hx_switch_key(handle(engine), handle(x), handle(switching)));
    check_maker(
        hx_sum_rotations(handle(engine), pointer(terms), pointer(steps), 1, handle(p.keys)));
    check_maker(hx_sum_rotations(engine, LIST(handle(x), handle(x)), steps, 2, p.keys));
    check_maker(hx_align(handle(engine), handle(x), handle(plain)));
    check_maker(hx_restrict_modulus(handle(engine), handle(x), 1));
    check_maker(hx_reinterpret_scale(handle(engine), handle(x), 2));
    check_maker(hx_convert(handle(engine), handle(x), HX_NTT_DOMAIN, HX_STANDARD_FORM));
    check_maker(hx_compress(handle(engine), handle(plain), 1));
    check_maker(hx_expand(handle(engine), handle(small)));
}

static void of_calls_in_place(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    HX_AUTO hx_value *target = hx_negate(engine, x);
#define holding(value) handle(hx_assign(target, value))
    check_query(hx_assign(handle(target), handle(x)));
    check_query(hx_add_in_place(handle(engine), holding(x), handle(x)));
    check_query(hx_subtract_in_place(handle(engine), holding(x), handle(x)));
    check_query(hx_negate_in_place(handle(engine), holding(x)));
    check_query(hx_add_plain_in_place(handle(engine), holding(x), handle(plain)));
    check_query(hx_subtract_plain_in_place(handle(engine), holding(x), handle(plain)));
    check_query(hx_multiply_in_place(handle(engine), holding(x), handle(x)));
    check_query(hx_multiply_plain_in_place(handle(engine), holding(x), handle(plain)));
    check_query(hx_relinearize_in_place(handle(engine), holding(product), handle(p.keys)));
    check_query(hx_rescale_in_place(handle(engine), holding(product)));
    check_query(hx_rotate_in_place(handle(engine), holding(x), LEFT_STEP, handle(p.keys)));
    check_query(hx_convert_in_place(handle(engine), holding(x), HX_NTT_DOMAIN, HX_STANDARD_FORM));
}

static void of_rns_rows(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    HX_AUTO const hx_value *a = hx_rns_extract(engine, x, 0);
    HX_AUTO hx_value *standard = hx_rns_extract(engine, coefficients, 0);
    check_maker(hx_rns_extract(handle(engine), handle(x), 0));
    check_maker(hx_rns_extract_key(handle(engine), handle(rotation), 0));
    check_maker(hx_rns_pack(handle(engine), pointer(&a), 1, 1, 0));
    check_maker(hx_rns_pack(engine, LIST(handle(a), handle(a)), 2, 1, 0));
    check_maker(hx_rns_add(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_subtract(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_multiply(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_add_lazy(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_subtract_lazy(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_multiply_lazy(handle(engine), handle(a), handle(a)));
    check_maker(hx_rns_negate(handle(engine), handle(a)));
    check_maker(hx_rns_reduce(handle(engine), handle(a)));
    check_maker(hx_rns_multiply_monomial(handle(engine), handle(a), 1));
    check_maker(hx_rns_multiply_integer(handle(engine), handle(a), 2));
    check_maker(hx_rns_to_montgomery(handle(engine), handle(standard)));
    check_maker(hx_rns_from_montgomery(handle(engine), handle(a)));
    check_maker(hx_rns_automorphism(handle(engine), handle(a), 5));
}

static void of_rns_bases(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    const size_t ids[] = {hx_value_prime_id(x, 0), hx_value_prime_id(x, 1)};
    HX_AUTO hx_value *a = hx_rns_extract(engine, coefficients, 0);
    advance(&a, hx_rns_to_montgomery(engine, a));
    HX_AUTO hx_value *first = hx_rns_restrict(engine, a, &ids[0], 1);
    HX_AUTO hx_value *second = hx_rns_restrict(engine, a, &ids[1], 1);
    HX_AUTO hx_values *digits = hx_rns_mod_up(engine, first, rotation);
    const hx_value *digit = hx_values_at(digits, 0);
    check_maker(hx_rns_restrict(handle(engine), handle(a), pointer(ids), 2));
    check_maker(hx_rns_extend(handle(engine), handle(first), pointer(ids), 2));
    check_maker(hx_rns_join(handle(engine), handle(first), handle(second)));
    check_maker(hx_rns_lift(handle(engine), handle(second), pointer(ids), 1));
    check_maker(hx_rns_rescale(handle(engine), handle(a), pointer(ids), 2));
    check_maker(hx_rns_mod_up(handle(engine), handle(a), handle(rotation)));
    check_maker(hx_rns_key_product(handle(engine), pointer(&digit), 1, handle(rotation)));
    check_maker(hx_rns_key_product(engine, LIST(handle(digit)), 1, rotation));
    check_maker(hx_rns_mod_down(handle(engine), handle(digit)));
}

static void of_transforms_and_extensions(void **state)
{
    (void)state;
    const size_t ids[] = {0};
    hx_engine *engine = p.engine;
    const hx_ntt_options *options = HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_COMPACT);
    HX_AUTO hx_value *evaluations = hx_rns_extract(engine, x, 0);
    HX_AUTO hx_value *whole = hx_rns_extract(engine, coefficients, 0);
    check_maker(hx_ntt_forward(handle(engine), handle(whole), pointer(options)));
    check_maker(hx_ntt_inverse(handle(engine), handle(evaluations), pointer(options)));

    const size_t row[] = {hx_value_prime_id(whole, 0)};
    HX_AUTO hx_value *source = hx_rns_restrict(engine, whole, row, 1);
    HX_AUTO hx_crt_tables *tables = hx_crt_tables_create(p.params, row, 1, ids, 1, HX_CRT_RAW);
    HX_AUTO hx_tensor *matrix = hx_crt_tables_get(tables, HX_CRT_MATRIX);
    HX_AUTO hx_tensor *normalizers = hx_crt_tables_get(tables, HX_CRT_SOURCE_NORMALIZERS);
    HX_AUTO hx_value *out = hx_crt_extend(engine, source, tables);
    HX_AUTO hx_tensor *words = hx_value_words(out);
    check_maker(
        hx_crt_tables_create(handle(p.params), pointer(row), 1, pointer(ids), 1, HX_CRT_RAW));
    check_maker(hx_crt_tables_from_matrix(handle(p.params), pointer(row), 1, pointer(ids), 1,
                                          handle(matrix), handle(normalizers)));
    check_maker(hx_crt_tables_to(handle(tables), handle(cpu)));
    check_maker(hx_crt_tables_get(handle(tables), HX_CRT_MATRIX));
    check_maker(hx_crt_extend(handle(engine), handle(source), handle(tables)));
    check_query(hx_crt_extend_into(handle(engine), handle(source), handle(tables), handle(out)));
    check_query(
        hx_crt_extend_into_tensor(handle(engine), handle(source), handle(tables), handle(words)));
}

static void of_ordinary_numbers(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    const hx_encode_options *options = HX_ENCODE_OPTIONS();
    HX_AUTO hx_value *t = hx_value_from_tensor(p.params, message);
    check_maker(hx_value_from_tensor(handle(p.params), handle(message)));
    check_maker(hx_value_tensor(handle(t)));
    check_query(hx_value_dtype(handle(t)));
    check_maker(hx_integer_scalar(handle(p.params), 1));
    check_maker(hx_real_scalar(handle(p.params), HX_FLOAT32, 1));
    check_maker(hx_tensor_add(handle(engine), handle(t), handle(t)));
    check_maker(hx_tensor_subtract(handle(engine), handle(t), handle(t)));
    check_maker(hx_tensor_multiply(handle(engine), handle(t), handle(t)));
    check_maker(hx_tensor_negate(handle(engine), handle(t)));
    check_maker(hx_tensor_roll(handle(engine), handle(t), 1));
    check_maker(hx_tensor_convert(handle(engine), handle(t), HX_FLOAT32));
    check_maker(hx_tensor_compare(handle(engine), handle(t), HX_LESS, handle(t)));
    check_maker(hx_encode_value(handle(engine), handle(t), pointer(options)));
    check_maker(hx_decode_value(handle(engine), handle(plain), HX_FLOAT64));
}

static double identity(double real, void *context)
{
    (void)context;
    return real;
}

static void of_linear_transforms(void **state)
{
    (void)state;
    const hx_transform_options *options = HX_TRANSFORM_OPTIONS();
    const hx_transform_encoding *encoding = HX_TRANSFORM_ENCODING(.depth = 1);
    const double one = 1;
    const hx_diagonal diagonal = {.values = &one, .length = 1};
    HX_AUTO hx_tensor *matrix = hx_tensor_create(HX_FLOAT64, &one, (size_t[]){1, 1}, 2);
    HX_AUTO hx_linear_transform *t = hx_transform_from_matrix(matrix, 4, options);
    HX_AUTO hx_encoded_transform *encoded = hx_transform_encode(p.engine, t, encoding);
    check_maker(hx_transform_from_diagonals(pointer(&diagonal), 1, 4, pointer(options)));
    check_maker(hx_transform_from_diagonals(&(hx_diagonal){.values = pointer(&one), .length = 1}, 1,
                                            4, options));
    check_maker(hx_transform_from_matrix(handle(matrix), 4, pointer(options)));
    check_query(hx_transform_profile_of(handle(t)));
    check_maker(hx_transform_encode(handle(p.engine), handle(t), pointer(encoding)));
    check_maker(
        hx_transform_encode(p.engine, t, HX_TRANSFORM_ENCODING(.device = optional(handle(cpu)))));
    check_maker(hx_apply_transform(handle(p.engine), handle(x), handle(encoded), handle(p.keys)));
    check_maker(hx_apply_transform_blocks(handle(p.engine), pointer(LIST(handle(x))), 1,
                                          handle(encoded), handle(p.keys)));
}

static void of_bootstrapping(void **state)
{
    (void)state;
    const hx_bootstrap_options *options = HX_BOOTSTRAP_OPTIONS(.slots = 2);
    hx_engine *engine = kept(hx_engine_create(kept(hx_params_preset("n10-boot-insecure"))));
    const hx_params *params = hx_engine_params(engine);
    hx_bootstrapper *b = kept(hx_bootstrapper_create(params, options));
    hx_key *secret = kept(hx_secret_key(engine));
    hx_keys *keys = kept(hx_bootstrap_keys(engine, b, secret));

    hx_value *last = kept(hx_encrypt(
        engine,
        kept(hx_encode(engine, message, HX_ENCODE_OPTIONS(.depth = hx_params_depth(params)))),
        secret));
    hx_value *raised = kept(hx_bootstrap_raise(engine, last, b, keys));
    check_maker(hx_raising_key(handle(engine), handle(secret)));
    check_maker(hx_raise_modulus(handle(engine), handle(last), handle(keys)));
    check_maker(hx_bootstrapper_create(handle(params), pointer(options)));
    check_query(hx_bootstrap_profile_of(handle(b)));
    check_maker(hx_bootstrap_keys(handle(engine), handle(b), handle(secret)));
    check_status(hx_bootstrapper_prepare(handle(engine), handle(b), handle(cpu)));
    check_maker(hx_bootstrap(handle(engine), handle(last), handle(b), handle(keys)));
    check_maker(hx_bootstrap_raise(handle(engine), handle(last), handle(b), handle(keys)));
    check_maker(hx_coefficients_to_slots(handle(engine), handle(raised), handle(b), handle(keys)));
    check_maker(hx_reduce_slots(handle(engine), handle(raised), handle(b), handle(keys)));
    check_maker(hx_slots_to_coefficients(handle(engine), pointer(LIST(handle(raised))), 1,
                                         handle(b), handle(keys)));
}

static void of_polynomials_and_approximations(void **state)
{
    (void)state;
    const double line[] = {1, 2};
    const hx_fit_options *options = HX_FIT_OPTIONS(.low = 1, .high = 2, .max_error = 1);
    HX_AUTO hx_polynomial *f = hx_polynomial_create(HX_POWER_BASIS, line, 2, -1, 1);
    HX_AUTO hx_approximation *a = hx_approximate(HX_FUNCTION_SQRT, options);
    check_maker(hx_polynomial_create(HX_POWER_BASIS, pointer(line), 2, -1, 1));
    check_maker(hx_polynomial_stretch(handle(f), 0, 1));
    check_maker(hx_polynomial_affine(handle(f), 2, 1));
    check_query(hx_polynomial_profile_of(handle(f)));
    check_query(hx_polynomial_at(handle(f), 1));
    check_maker(hx_apply_polynomial(handle(p.engine), handle(x), handle(f), 0, handle(p.keys)));
    check_maker(hx_approximate(HX_FUNCTION_SQRT, pointer(options)));
    check_maker(hx_approximate_function(pointer(line) ? identity : NULL, NULL, pointer(options)));
    check_query(hx_approximation_profile_of(handle(a)));
    check_query(hx_approximation_at(handle(a), 1));
    check_maker(hx_apply_approximation(handle(p.engine), handle(x), handle(a), 0, handle(p.keys)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_the_client),       cmocka_unit_test(of_operations),
        cmocka_unit_test(of_sums_and_scalars), cmocka_unit_test(of_states_and_key_switches),
        cmocka_unit_test(of_calls_in_place),   cmocka_unit_test(of_rns_rows),
        cmocka_unit_test(of_rns_bases),        cmocka_unit_test(of_transforms_and_extensions),
        cmocka_unit_test(of_ordinary_numbers), cmocka_unit_test(of_linear_transforms),
        test_keeping(of_bootstrapping),        cmocka_unit_test(of_polynomials_and_approximations),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
