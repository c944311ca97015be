/* Bad handles and pointers, given to devices, parameters, values and keys. */
#include "spoiling.h"

static void of_base(void **state)
{
    (void)state;
    hx_release(NULL);
    assert_null(hx_retain(NULL));
    hx_release_variable(NULL);
    assert_refused(!hx_take(NULL), HX_ERROR_ARGUMENT, "NULL");
    check_query(hx_text_chars(handle(text)));
}

static void of_devices_and_tensors(void **state)
{
    (void)state;
    double data[1024] = {0};
    const size_t shape[] = {2, 2};
    check_maker(hx_device_get(pointer("cpu")));
    check_query(hx_device_name(handle(cpu)));
    check_query(hx_device_description(handle(cpu)));
    check_status(hx_synchronize(handle(cpu)));
    check_query(hx_device_bytes(handle(cpu)));
    check_query(hx_device_peak_bytes(handle(cpu)));
    check_status(hx_device_trim(handle(cpu)));
    check_maker(hx_tensor_create(HX_FLOAT64, pointer(data), pointer(shape), 2));
    check_maker(hx_tensor_vector(pointer(data), 4));
    check_query(hx_tensor_dtype(handle(message)));
    check_query(hx_tensor_rank(handle(message)));
    check_query(hx_tensor_extent(handle(message), 0));
    check_query(hx_tensor_bytes(handle(message)));
    check_query(hx_tensor_device(handle(message)));
    check_status(hx_tensor_read(handle(message), pointer(data), sizeof data));
}

static void of_parameters(void **state)
{
    (void)state;
    const hx_shape *shape = HX_SHAPE(.log_n = 13, .q_primes = 4, .special_primes = 2, .digits = 4);
    HX_AUTO hx_params *params = hx_params_preset("n13-s40-d2");
    check_maker(hx_params_preset(pointer("n13-s40-d2")));
    check_maker(hx_params_from_config(pointer(&nested_64)));
    check_maker(hx_params_from_shape(pointer(shape)));
    check_query(hx_params_id(handle(params)));
    check_query(hx_params_divisor(handle(params), 0));
    check_query(hx_params_rows(handle(params), 0));
    check_query(hx_params_prime_id(handle(params), 0, 1));
    check_query(hx_params_root(handle(params), 0));
    check_query(hx_params_digit_of(handle(params), hx_params_q_primes(params) - 1));
    check_query(hx_params_log_n(handle(params)));
    check_query(hx_params_slots(handle(params)));
    check_query(hx_params_word_bits(handle(params)));
    check_query(hx_params_depth(handle(params)));
    check_query(hx_params_scale(handle(params), 0));
    check_query(hx_params_q_primes(handle(params)));
    check_query(hx_params_special_primes(handle(params)));
    check_query(hx_params_prime(handle(params), 0));
    check_query(hx_params_digits(handle(params)));
    check_query(hx_params_modulus_bits(handle(params)));
    check_query(hx_params_security_bits(handle(params)));
}

static void of_values_and_keys(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    HX_AUTO hx_values *list = hx_rotate_hoisted(p.engine, x, (int[]){LEFT_STEP}, 1, p.keys);
    HX_AUTO hx_key *square = hx_relinearization_key(p.engine, p.secret, HX_KEY_OPTIONS());
    check_query(hx_value_params(handle(x)));
    check_query(hx_value_kind(handle(x)));
    check_query(hx_value_signature(handle(x)));
    check_query(hx_value_depth(handle(x)));
    check_query(hx_value_scale(handle(x)));
    check_query(hx_value_domain(handle(x)));
    check_query(hx_value_form(handle(x)));
    check_query(hx_value_components(handle(x)));
    check_query(hx_value_rows(handle(x)));
    check_query(hx_value_prime_id(handle(x), 1));
    check_query(hx_value_batch_rank(handle(x)));
    check_query(hx_value_batch_extent(handle(x), 0));
    check_query(hx_value_is_symbolic(handle(symbol)));
    check_query(hx_value_device(handle(x)));
    check_maker(hx_value_words(handle(x)));
    check_maker(hx_value_slice(handle(x), 0, 0, 1, 1));
    check_maker(hx_value_to(handle(x), handle(cpu)));
    check_query(hx_values_count(handle(list)));
    check_query(hx_values_at(handle(list), 0));
    check_query(hx_key_params(handle(rotation)));
    check_query(hx_key_kind(handle(rotation)));
    check_maker(hx_key_words(handle(rotation)));
    check_maker(hx_keys_create(pointer((const hx_key *[]){rotation}), 1));
    check_maker(hx_keys_create((const hx_key *[]){handle(rotation), square}, 2));
    check_maker(hx_keys_create((const hx_key *[]){square, handle(rotation)}, 2));
    check_maker(hx_keys_to(handle(p.keys), handle(cpu)));
}

static void of_views(void **state)
{
    (void)state;
    const size_t shape[] = {2, 1};
    HX_AUTO hx_tensor *words = hx_value_words(plain);
    check_maker(hx_tensor_wrap(handle(cpu), HX_UINT32, pointer(shape), pointer(shape), 2,
                               pointer(HX_WRAP_OPTIONS())));
    check_query(hx_tensor_data(handle(message)));
    check_query(hx_tensor_stride(handle(message), 0));
    check_maker(hx_tensor_slice(handle(message), 0, 0, 1, 1));
    check_maker(hx_tensor_to(handle(message), handle(cpu)));
    check_maker(hx_value_from_words(handle(p.params), handle(words),
                                    pointer(HX_VALUE_OPTIONS(.kind = HX_PLAINTEXT, .depth = 1))));
    check_maker(hx_value_select(handle(x), 0, 1));
    check_maker(hx_value_reshape(handle(x), pointer(shape), 2));
    check_maker(hx_value_stack(pointer((const hx_value *[]){x}), 1, 0));
    check_maker(hx_value_stack((const hx_value *[]){handle(x), handle(x)}, 2, 0));
    check_query(hx_value_basis(handle(x)));
    check_query(hx_value_gap(handle(x)));
    check_query(hx_value_params_id(handle(x)));
    check_query(hx_value_key_set(handle(x)));
    check_status((hx_value_is_lazy(handle(x)), is_spoiled() ? hx_error_code() : HX_OK));
}

static void of_inventories(void **state)
{
    (void)state;
    check_status((hx_key_depth(handle(rotation)), is_spoiled() ? hx_error_code() : HX_OK));
    check_status((hx_key_target_set(handle(rotation)), is_spoiled() ? hx_error_code() : HX_OK));
    check_query(hx_key_step(handle(rotation)));
    check_query(hx_key_params_id(handle(rotation)));
    check_query(hx_key_set(handle(rotation)));
    check_query(hx_key_rows(handle(rotation)));
    check_query(hx_key_prime_id(handle(rotation), 1));
    check_query(hx_key_digits(handle(rotation)));
    check_query(hx_key_digit_of(handle(rotation), 0) + 1);
    check_query(hx_key_device(handle(rotation)));
    check_maker(hx_key_to(handle(rotation), handle(cpu)));
    check_query(hx_keys_count(handle(p.keys)));
    check_query(hx_keys_at(handle(p.keys), 0));
    check_query(hx_keys_get(handle(p.keys), HX_ROTATION_KEY, LEFT_STEP));
    check_maker(hx_keys_merge(handle(p.keys), handle(p.keys)));
    check_maker(hx_keys_with_options(handle(p.keys), pointer(HX_INVENTORY_OPTIONS())));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_base),       cmocka_unit_test(of_devices_and_tensors),
        cmocka_unit_test(of_parameters), cmocka_unit_test(of_values_and_keys),
        cmocka_unit_test(of_views),      cmocka_unit_test(of_inventories),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
