/* Every pointer argument of every public function, in turn, is NULL or of the wrong type. */
#include "support/functions.h"
#include "support/party.h"

#include "values/keys.h"
#include <stdio.h>

#include <string.h>

typedef enum spoiler {
    FRESH_NULL,
    NULL_AFTER_AN_ERROR, /* which must stay the error */
    WRONG_TYPE,
    SPOILER_COUNT
} spoiler;

/* One call is made many times: first as written, then with one argument spoiled. */
static struct {
    size_t seen;  /* arguments so far, in this attempt */
    size_t round; /* 0 for the call as written */
    bool spoiled;
} attempt;

static party p;
static hx_device *cpu;
static hx_tensor *message;
static hx_value *plain, *x, *product, *coefficients;
static hx_key *rotation;
static hx_text *text;

static spoiler current_spoiler(void)
{
    return (spoiler)((attempt.round - 1) % SPOILER_COUNT);
}

static bool is_next_to_spoil(void)
{
    size_t position = attempt.seen++;
    return attempt.round > 0 && position == (attempt.round - 1) / SPOILER_COUNT;
}

/* Marks an argument that is an object. */
static void *handle(const void *good)
{
    if (!is_next_to_spoil())
        return (void *)good;
    attempt.spoiled = true;
    if (current_spoiler() != WRONG_TYPE)
        return NULL;
    /* Keys and values are the likeliest to be mixed up. */
    const hx_class *type = ((const hx_object *)good)->type;
    return type == &hx_key_class || type == &hx_keys_class ? (void *)x : (void *)p.secret;
}

/* Marks any other pointer. */
static void *pointer(const void *good)
{
    if (!is_next_to_spoil() || current_spoiler() != FRESH_NULL)
        return (void *)good;
    attempt.spoiled = true;
    return NULL;
}

static bool next_attempt(void)
{
    bool more = attempt.round <= attempt.seen * SPOILER_COUNT;
    attempt.seen = 0;
    attempt.spoiled = false;
    hx_error_clear();
    if (more && attempt.round > 0 && current_spoiler() == NULL_AFTER_AN_ERROR)
        assert_null(hx_params_from_config(HX_CONFIG(.log_n = 10, .depth = 1)));
    return more;
}

static void judge(bool failed, const char *call)
{
    const char *const texts[] = {[FRESH_NULL] = "NULL",
                                 [NULL_AFTER_AN_ERROR] = "budget",
                                 [WRONG_TYPE] = "but was given an hx_"};
    bool right = failed == attempt.spoiled;
    if (right && failed) {
        spoiler how = current_spoiler();
        right =
            strstr(hx_error_message(), texts[how]) &&
            hx_error_code() == (how == NULL_AFTER_AN_ERROR ? HX_ERROR_SECURITY : HX_ERROR_ARGUMENT);
    }
    if (!right)
        fail_msg("%s %s in round %zu, with error %d: %s", call, failed ? "failed" : "succeeded",
                 attempt.round, hx_error_code(), hx_error_message());
    attempt.round++;
}

static bool is_no_object(const void *object)
{
    hx_release(object);
    return !object;
}

static bool is_the_error(hx_status status)
{
    assert_true(status == HX_OK || status == hx_error_code());
    return status != HX_OK;
}

#define check_call(failed, call)             \
    for (attempt.round = 0; next_attempt();) \
    judge(failed, call)

#define check_maker(call) check_call(is_no_object(call), #call)
#define check_status(call) check_call(is_the_error(call), #call)

/* The operands are chosen so that every good answer is other than 0. */
#define check_query(call) check_call((call) == 0, #call)

#define LIST(...) ((const hx_value *[]){__VA_ARGS__})

static int make_operands(void **state)
{
    (void)state;
    p = party_of_config(&exchanging_32);
    cpu = hx_device_get("cpu");
    message = random_message(&p, BATCH(2));
    plain = encode_at(&p, message, 1);
    x = hx_encrypt(p.engine, plain, p.secret);
    product = hx_multiply(p.engine, x, x);
    coefficients = hx_to_coefficient_domain(p.engine, x);
    rotation = hx_rotation_key(p.engine, 2, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_program *program = hx_program_create(p.params);
    text = hx_program_print(program);
    return product && coefficients && rotation && text ? 0 : -1;
}

static int free_operands(void **state)
{
    (void)state;
    const void *all[] = {message, plain, x, product, coefficients, rotation, text};
    for (size_t i = 0; i < HX_COUNT(all); i++)
        hx_release(all[i]);
    party_free(&p);
    return 0;
}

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
    check_status((hx_value_is_lazy(handle(x)), attempt.spoiled ? hx_error_code() : HX_OK));
}

static void of_inventories(void **state)
{
    (void)state;
    check_status((hx_key_depth(handle(rotation)), attempt.spoiled ? hx_error_code() : HX_OK));
    check_status((hx_key_target_set(handle(rotation)), attempt.spoiled ? hx_error_code() : HX_OK));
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

static void of_the_compiler(void **state)
{
    (void)state;
    HX_AUTO hx_program *scratch = hx_program_create(p.params);
    HX_AUTO hx_value *unused = hx_program_input(scratch, x);
    check_maker(hx_program_create(handle(p.params)));
    check_maker(hx_program_input(handle(scratch), handle(x)));
    check_query(hx_program_output(handle(scratch), handle(unused)));

    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *sum = hx_add(p.engine, input, input);
    HX_AUTO hx_plan *plan = hx_compile(p.engine, hx_program_output(program, sum));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, cpu);
    check_maker(hx_program_print(handle(program)));
    HX_AUTO hx_text *printed = hx_program_print(program);
    check_maker(hx_program_parse(handle(p.engine), pointer(hx_text_chars(printed))));
    check_maker(
        hx_program_parse_params(pointer("\"heliox.program\"() ({}) {preset = \"n13-s40-d2\"}")));
    check_status(hx_program_verify(handle(program)));
    check_query(hx_program_params(handle(program)));
    check_maker(hx_program_transform(handle(p.engine), handle(program), pointer("lower")));
    check_maker(hx_link(handle(p.engine), handle(program)));
    check_maker(hx_compile(handle(p.engine), handle(program)));
    check_query(hx_plan_kernels(handle(plan)));
    check_maker(hx_runner_create(handle(plan), handle(cpu)));
    check_maker(hx_run(handle(runner), pointer((const hx_value *[]){x}), 1, handle(p.keys)));
    check_maker(hx_run(runner, (const hx_value *[]){handle(x)}, 1, p.keys));

    check_status(hx_runner_configure(handle(runner), pointer(HX_RUNNER_OPTIONS())));
    check_status(hx_runner_upload(handle(runner), 0, handle(x)));
    check_status(hx_runner_replay(handle(runner), handle(p.keys)));
    assert_ok(hx_runner_replay(runner, p.keys));
    check_status(hx_runner_wait(handle(runner)));
    check_query(hx_runner_input(handle(runner), 0));
    check_query(hx_runner_output(handle(runner), 0));
    check_query(hx_runner_arena_bytes(handle(runner)));
    check_query(hx_runner_live_bytes(handle(runner)));
    check_query(hx_runner_recordings(handle(runner)));
    const hx_profile_options *once = HX_PROFILE_OPTIONS(.rounds = 1);
    check_maker(hx_runner_profile(handle(runner), pointer((const hx_value *[]){x}), 1,
                                  handle(p.keys), pointer(once)));
    HX_AUTO hx_profile *profile =
        hx_runner_profile(runner, (const hx_value *[]){x}, 1, p.keys, once);
    check_maker(hx_profile_print(handle(profile)));
    check_maker(hx_profile_describe(handle(profile)));
    check_maker(hx_profile_trace(handle(profile)));
    check_maker(hx_plan_source(handle(plan), pointer("cpu")));
}

/* hx_save takes objects of many types, so only NULL is wrong for it here. */
static void of_files(void **state)
{
    (void)state;
    const char *path = "bad_handles.hx";
    const hx_save_options *save = HX_SAVE_OPTIONS();
    const hx_load_options *load = HX_LOAD_OPTIONS(.insecure = true);
    const hx_describe_options *describe = HX_DESCRIBE_OPTIONS();
    HX_AUTO hx_bytes *bytes = hx_save_to_memory(x, save);
    const void *data = hx_bytes_data(bytes);
    size_t size = hx_bytes_size(bytes);
    hx_file_kind kind;
    check_status(hx_save(pointer(x), pointer(path), pointer(save)));
    check_maker(hx_save_to_memory(pointer(x), pointer(save)));
    check_query(hx_bytes_data(handle(bytes)));
    check_query(hx_bytes_size(handle(bytes)));
    check_maker(hx_load(pointer(path), pointer(&kind), pointer(load)));
    check_maker(hx_load_value(pointer(path), pointer(load)));
    check_maker(hx_load_from_memory(pointer(data), size, pointer(&kind), pointer(load)));
    check_maker(hx_load_value_from_memory(pointer(data), size, pointer(load)));
    check_maker(hx_describe_file(pointer(path), pointer(describe)));
    check_maker(hx_describe_memory(pointer(data), size, pointer(describe)));
    assert_int_equal(remove(path), 0);
}

/* Each attempt gets a draft that is still empty. */
static hx_file_draft *new_draft(void)
{
    static hx_file_draft *draft;
    hx_saved_error error = hx_error_save();
    hx_release(draft);
    draft = hx_file_draft_create("/dev/null", HX_FILE_DRAFT_OPTIONS(.allow_stream = true));
    hx_error_restore(&error);
    return draft;
}

static void write_column(const char *path)
{
    HX_AUTO hx_file_draft *draft = hx_file_draft_create(path, HX_FILE_DRAFT_OPTIONS());
    assert_ok(hx_file_draft_write(draft, "x\n1\n", 4));
    assert_ok(hx_file_drafts_commit(&draft, 1));
}

static void of_drafts_and_data(void **state)
{
    (void)state;
    const char *path = "bad_handles.csv", *id;
    const hx_csv_options *csv = HX_CSV_OPTIONS();
    double row = 1;
    size_t rows;
    write_column(path);
    check_maker(hx_file_draft_create(pointer(path), pointer(HX_FILE_DRAFT_OPTIONS())));
    check_status(hx_file_draft_write(handle(new_draft()), pointer(path), 1));
    check_status(hx_file_draft_save(handle(new_draft()), pointer(x), pointer(HX_SAVE_OPTIONS())));
    check_status(hx_file_drafts_commit(pointer((hx_file_draft *[]){new_draft()}), 1));
    check_status(hx_file_drafts_commit((hx_file_draft *[]){handle(new_draft())}, 1));
    check_query(hx_file_draft_temporary_path(handle(new_draft())));

    HX_AUTO hx_data_reader *reader = hx_data_open(path, HX_COLUMNS(), csv);
    HX_AUTO hx_data_reader *ids = hx_data_open_ids(path, "x", csv);
    check_maker(hx_data_open(pointer(path), pointer(HX_COLUMNS()), pointer(csv)));
    check_maker(hx_data_open_ids(pointer(path), pointer("x"), pointer(csv)));
    check_query(hx_data_columns(handle(reader)));
    check_query(hx_data_column_name(handle(reader), 0));
    check_status(hx_data_read(handle(reader), pointer(&row), 1, pointer(&rows)));
    check_status(hx_data_read_id(handle(ids), pointer(&id)));

    HX_AUTO hx_data_writer *writer = hx_data_create(new_draft(), 1, HX_WRITE_OPTIONS());
    HX_AUTO hx_data_writer *labelled =
        hx_data_create(new_draft(), 1, HX_WRITE_OPTIONS(.names = &path, .id_name = "id"));
    check_maker(hx_data_create(handle(new_draft()), 1, pointer(HX_WRITE_OPTIONS())));
    check_status(hx_data_write(handle(writer), pointer(&row), 1));
    check_status(hx_data_write_with_id(handle(labelled), pointer("a"), pointer(&row)));
    check_status(hx_data_finish(handle(writer)));
    assert_int_equal(remove(path), 0);
}

static void of_streams(void **state)
{
    (void)state;
    const char *in = "bad_handles.in", *out = "bad_handles.out";
    const hx_data_file data = {.path = "bad_handles.csv"};
    const hx_stream_options *options = HX_STREAM_OPTIONS();
    const hx_formula_variable variable = {.name = "x", .high = 1};
    HX_AUTO hx_program *f = hx_semantic_formula(
        "y = x + x", HX_FORMULA_OPTIONS(.variables = &variable, .variable_count = 1));
    HX_AUTO hx_plan *plan = hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.insecure_log_n = 10));
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    HX_AUTO hx_file_draft *inputs = hx_file_draft_create(in, HX_FILE_DRAFT_OPTIONS());
    HX_AUTO hx_file_draft *outputs = hx_file_draft_create(out, HX_FILE_DRAFT_OPTIONS());
    write_column(data.path);
    assert_ok(hx_encrypt_files(client, &data, 1, secret, inputs, options));
    assert_ok(hx_file_drafts_commit(&inputs, 1));
    assert_ok(hx_run_files(plan, &in, 1, keys, outputs, options));
    assert_ok(hx_file_drafts_commit(&outputs, 1));

    check_status(hx_encrypt_files(handle(client), pointer(&data), 1, handle(secret),
                                  handle(new_draft()), pointer(options)));
    check_status(hx_run_files(handle(plan), pointer(&in), 1, handle(keys), handle(new_draft()),
                              pointer(options)));
    check_status(hx_decrypt_file(handle(client), pointer(out), handle(secret),
                                 &(hx_result_file){.draft = handle(new_draft())}, 1,
                                 pointer(options)));
    check_status(hx_evaluate_files(handle(plan), pointer(&data), 1,
                                   pointer(&(hx_result_file){.draft = new_draft()}), 1,
                                   pointer(options)));
    check_status(hx_semantic_evaluate_files(handle(f), &(hx_data_file){.path = pointer(data.path)},
                                            1, &(hx_result_file){.draft = new_draft()}, 1,
                                            pointer(options)));
    check_maker(hx_semantic_calibrate_files(handle(f), pointer(&data), 1,
                                            pointer(HX_CALIBRATE_OPTIONS()), pointer(options)));
    const hx_load_options *load = HX_LOAD_OPTIONS(.insecure = true);
    assert_ok(hx_save(plan, in, HX_SAVE_OPTIONS()));
    assert_ok(hx_save(keys, out, HX_SAVE_OPTIONS()));
    check_query(hx_file_kind_of(pointer(in)));
    check_maker(hx_load_client(pointer(in), pointer(load)));
    check_maker(hx_load_plan(pointer(in), pointer(load)));
    check_maker(hx_load_client_key(pointer(out), pointer(load)));
    assert_true(remove(in) == 0 && remove(out) == 0 && remove(data.path) == 0);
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

static hx_values *last_argument(hx_engine *engine, const hx_keys *keys,
                                const hx_value *const *arguments, size_t count, void *context)
{
    (void)engine, (void)keys, (void)context;
    return hx_values_of(&arguments[count - 1], 1);
}

/* Marks an argument that is a function. */
static hx_circuit *function(void)
{
    return pointer(x) ? last_argument : NULL;
}

static void of_control_flow_and_callables(void **state)
{
    (void)state;
    hx_engine *engine = p.engine;
    const hx_callable_options *options = HX_CALLABLE_OPTIONS();
    HX_AUTO hx_value *one = hx_integer_scalar(p.params, 1);
    HX_AUTO hx_callable *callable = hx_callable_create(engine, last_argument, NULL, options);
    check_maker(hx_values_of(pointer(LIST(handle(x))), 1));
    check_maker(hx_for(handle(engine), handle(one), pointer(LIST(handle(x))), 1, handle(p.keys),
                       function(), NULL));
    check_maker(hx_if(handle(engine), handle(one), pointer(LIST(handle(x))), 1, handle(p.keys),
                      function(), function(), NULL));
    check_maker(hx_call_function(handle(engine), pointer("f"), pointer(LIST(handle(x))), 1,
                                 handle(p.keys), function(), NULL));
    check_maker(hx_callable_create(handle(engine), function(), NULL, pointer(options)));
    check_maker(hx_callable_prepare(handle(callable), pointer(LIST(handle(x))), 1, handle(p.keys)));
    check_maker(hx_callable_run(handle(callable), pointer(LIST(handle(x))), 1, handle(p.keys)));
    check_maker(hx_callable_profile(handle(callable), pointer(LIST(handle(x))), 1, handle(p.keys),
                                    pointer(HX_PROFILE_OPTIONS(.rounds = 1))));
    check_query(hx_callable_hits(handle(callable)));
    check_query(hx_callable_specializations(handle(callable)));
}

static void of_materials(void **state)
{
    (void)state;
    const hx_input_options *options = HX_INPUT_OPTIONS();
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_material(program, "x", x);
    HX_AUTO hx_keys *keys = hx_keys_create((const hx_key *[]){rotation}, 1);
    HX_AUTO hx_value *rotated = hx_rotate(p.engine, symbol, 2, keys);
    HX_AUTO hx_plan *plan = hx_link(p.engine, hx_program_output(program, rotated));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, cpu);
    check_maker(hx_program_open_input(handle(program), handle(x), pointer(options)));
    check_maker(hx_program_material(handle(program), pointer("x"), handle(x)));
    check_query(hx_program_material_count(handle(program)));
    check_query(hx_program_material_name(handle(program), 0));
    check_query(hx_program_is_bound(handle(program), pointer("x")));
    check_status(hx_program_unbind(handle(program), pointer("x")));
    check_status(hx_program_bind(handle(program), pointer("x"), handle(x)));
    check_status(hx_program_bind_key(handle(program), pointer("rotation.2"), handle(rotation)));
    check_status(hx_runner_bind(handle(runner), pointer("x"), handle(x)));
    check_status(hx_runner_bind_key(handle(runner), pointer("rotation.2"), handle(rotation)));
    check_maker(hx_link_problems(handle(p.engine), handle(program)));
    check_query(hx_plan_program(handle(plan)));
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
    check_maker(hx_semantic_assert_range(handle(v), 0, 1));
    check_maker(hx_semantic_apply(HX_FN_EXP, handle(v)));
    check_maker(
        hx_semantic_for(pointer(LIST(handle(v))), 1, unchanged, NULL, pointer(HX_SEMANTIC_LOOP())));
    check_maker(hx_semantic_concatenate(pointer(LIST(handle(v), handle(v))), 2, 0));
    assert_refused(!hx_semantic_custom(v, NULL, NULL, 0, 1), HX_ERROR_ARGUMENT, "NULL");
}

static const char *fresh_name(void)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "n%zu", attempt.round);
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
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(hx_semantic_passes());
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
    check_query(hx_plan_client(handle(plan)));
    check_query(hx_plan_predicted_error(handle(plan), 0));
    check_query(hx_dry_run_error(handle(run)));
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
    check_maker(hx_server_create(handle(plan), handle(keys), handle(cpu)));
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
        cmocka_unit_test(of_base),
        cmocka_unit_test(of_devices_and_tensors),
        cmocka_unit_test(of_parameters),
        cmocka_unit_test(of_values_and_keys),
        cmocka_unit_test(of_the_client),
        cmocka_unit_test(of_operations),
        cmocka_unit_test(of_the_compiler),
        cmocka_unit_test(of_files),
        test_keeping(of_networks),
        test_keeping(of_contracts),
        cmocka_unit_test(of_drafts_and_data),
        cmocka_unit_test(of_streams),
        cmocka_unit_test(of_ordinary_numbers),
        cmocka_unit_test(of_control_flow_and_callables),
        cmocka_unit_test(of_materials),
        cmocka_unit_test(of_views),
        cmocka_unit_test(of_inventories),
        cmocka_unit_test(of_transforms_and_extensions),
        cmocka_unit_test(of_sums_and_scalars),
        cmocka_unit_test(of_states_and_key_switches),
        cmocka_unit_test(of_calls_in_place),
        cmocka_unit_test(of_linear_transforms),
        cmocka_unit_test(of_polynomials_and_approximations),
        test_keeping(of_bootstrapping),
        cmocka_unit_test(of_semantic_operations),
        cmocka_unit_test(of_semantic_programs),
        cmocka_unit_test(of_rns_rows),
        cmocka_unit_test(of_rns_bases),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
