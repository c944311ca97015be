/* Selecting, reshaping and stacking. */
#include "support/party.h"
#include "support/reach.h"

#include "values/value.h"

static const void *address_of(const hx_value *value)
{
    HX_AUTO hx_tensor *words = hx_value_words(value);
    assert_made(words);
    return hx_tensor_data(words);
}

/* `part` has this batch, these entries of `whole`, the rest of its state, and no seed. */
static void assert_part(const hx_value *part, const hx_value *whole, hx_batch shape,
                        const size_t *entries)
{
    assert_made(part);
    hx_state expected = whole->state;
    expected.batch = shape;
    assert_memory_equal(&part->state, &expected, sizeof expected);
    assert_ptr_equal(hx_value_device(part), hx_value_device(whole));
    assert_false(part->origin.seeded);
    HX_LOCAL char *all = elements_of(whole->tensor);
    HX_LOCAL char *found = elements_of(part->tensor);
    size_t bytes = hx_tensor_bytes(whole->tensor) / batch_entries(whole);
    size_t count = 1;
    for (size_t axis = 0; axis < shape.rank; axis++)
        count *= shape.shape[axis];
    for (size_t i = 0; i < count; i++)
        assert_memory_equal(found + i * bytes, all + entries[i] * bytes, bytes);
}

static void check_views(const hx_value *x)
{
    assert_true(x->origin.seeded);
    HX_AUTO hx_value *row = hx_value_select(x, 0, 1);
    HX_AUTO hx_value *column = hx_value_select(x, 1, 0);
    HX_AUTO hx_value *single = hx_value_select(row, 0, 2);
    assert_part(row, x, (hx_batch){1, {4}}, (size_t[]){4, 5, 6, 7});
    assert_part(column, x, (hx_batch){1, {2}}, (size_t[]){0, 4});
    assert_part(single, x, (hx_batch){0}, (size_t[]){6});
    assert_ptr_equal(address_of(column), address_of(x));

    HX_AUTO hx_value *even = hx_value_slice(x, 1, 0, 2, 2);
    HX_AUTO hx_value *left = hx_value_slice(x, 1, 0, 2, 1);
    HX_AUTO hx_value *viewed = hx_value_reshape(even, (size_t[]){1, 4}, 2);
    HX_AUTO hx_value *copied = hx_value_reshape(left, (size_t[]){4}, 1);
    assert_part(viewed, x, (hx_batch){2, {1, 4}}, (size_t[]){0, 2, 4, 6});
    assert_part(copied, x, (hx_batch){1, {4}}, (size_t[]){0, 1, 4, 5});
    assert_ptr_equal(address_of(viewed), address_of(x));
    assert_ptr_not_equal(address_of(copied), address_of(x));
    advance(&single, hx_value_reshape(single, (size_t[]){1, 1}, 2));
    advance(&single, hx_value_reshape(single, NULL, 0));
    assert_part(single, x, (hx_batch){0}, (size_t[]){6});

    const hx_value *both[] = {even, left};
    const size_t entries[][8] = {
        {0, 2, 4, 6, 0, 1, 4, 5}, {0, 2, 0, 1, 4, 6, 4, 5}, {0, 0, 2, 1, 4, 4, 6, 5}};
    for (size_t axis = 0; axis < HX_COUNT(entries); axis++) {
        HX_AUTO hx_value *stack = hx_value_stack(both, 2, axis);
        assert_part(stack, x, (hx_batch){3, {2, 2, 2}}, entries[axis]);
    }
}

static void views_keep_words_and_state_on_any_device(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *plain = random_plaintext(&p, 1, BATCH(2, 4));
    HX_AUTO hx_value *x = hx_encrypt(p.engine, plain, p.secret);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_value *placed = hx_value_to(x, devices[i]);
        check_views(placed);
    }
    party_free(&p);
}

static void a_stack_is_an_operand_like_any_other(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *a = random_ciphertext(&p, 0, BATCH(3));
    HX_AUTO hx_value *b = random_ciphertext(&p, 0, BATCH(3));
    const hx_value *parts[] = {a, b};
    HX_AUTO hx_value *stack = hx_value_stack(parts, 2, 1);
    advance(&stack, hx_rotate(p.engine, stack, LEFT_STEP, p.keys));
    for (size_t i = 0; i < 2; i++) {
        HX_AUTO hx_value *expected = hx_rotate(p.engine, parts[i], LEFT_STEP, p.keys);
        HX_AUTO hx_value *found = hx_value_select(stack, 1, i);
        assert_true(same_value(found, expected));
    }
    party_free(&p);
}

static void copies_of_a_secret_are_secret(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *plain = random_plaintext(&p, 0, BATCH(2));
    HX_AUTO hx_value *x = hx_encrypt(p.engine, plain, p.secret);
    advance(&x, hx_decrypt(p.engine, x, p.secret));
    advance(&x, hx_value_stack((const hx_value *[]){plain, x}, 2, 1));
    assert_int_equal(x->tensor->buffer->secrecy, HX_SECRET);
    HX_AUTO hx_value *flat = hx_value_reshape(x, (size_t[]){4}, 1);
    assert_ptr_not_equal(address_of(flat), address_of(x));
    assert_int_equal(flat->tensor->buffer->secrecy, HX_SECRET);
    party_free(&p);
}

static void assert_no_stack(const hx_value *a, hx_value *b, const char *text)
{
    assert_made(b);
    assert_refused(!hx_value_stack((const hx_value *[]){a, a, b}, 3, 0), HX_ERROR_STATE, text);
    hx_release(b);
}

static void only_equal_states_stack(void **state)
{
    party p = party_of_config(*state), stranger = party_of_config(*state);
    party foreign = party_of_config(&nested_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(2));
    HX_AUTO hx_value *plain = random_plaintext(&p, 0, BATCH(2));
    HX_AUTO hx_program *program = hx_program_create(p.params);
    assert_no_stack(x, random_ciphertext(&p, 1, BATCH(2)),
                    "value 2 is a 2-component ciphertext at depth 1");
    assert_no_stack(x, random_ciphertext(&p, 0, BATCH(1)), "batch shape [1]");
    assert_no_stack(x, hx_retain(plain), "plaintext");
    assert_no_stack(x, hx_multiply_plain(p.engine, x, plain), "scale");
    assert_no_stack(x, hx_to_coefficient_domain(p.engine, x), "coefficient domain");
    assert_no_stack(x, random_ciphertext(&stranger, 0, BATCH(2)), "another key set");
    assert_no_stack(x, random_ciphertext(&foreign, 0, BATCH(2)), "different parameters");
    assert_no_stack(x, hx_program_input(program, x), "symbolic");
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++)
        if (devices[i] != hx_value_device(x))
            assert_no_stack(x, hx_value_to(x, devices[i]), "hx_value_to");
    party_free(&p);
    party_free(&stranger);
    party_free(&foreign);
}

static void shapes_are_checked(void **state)
{
    party p = party_of_config(*state);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, BATCH(6));
    const hx_value *list[] = {x};
    const size_t many[] = {1, 2, 1, 3, 1, 1};
    const size_t wrong[][2] = {{2, 2}, {6, 2}, {0, 6}, {3, 1}, {SIZE_MAX / 2 + 4, 2}};
    for (size_t i = 0; i < HX_COUNT(wrong); i++)
        assert_refused(!hx_value_reshape(x, wrong[i], 2), HX_ERROR_ARGUMENT, "multiply to 6");
    assert_refused(!hx_value_reshape(x, many, 6), HX_ERROR_ARGUMENT, "5 batch axes, not 6");
    assert_refused(!hx_value_select(x, 1, 0), HX_ERROR_ARGUMENT, "batch axis 1");
    assert_refused(!hx_value_select(x, 0, 6), HX_ERROR_ARGUMENT, "entry 6");
    assert_refused(!hx_value_stack(list, 0, 0), HX_ERROR_ARGUMENT, "empty");
    assert_refused(!hx_value_stack(list, 1, 2), HX_ERROR_ARGUMENT, "batch axis 2");
    HX_AUTO hx_value *widest = hx_value_reshape(x, many, 5);
    assert_made(widest);
    assert_refused(!hx_value_stack((const hx_value *[]){widest}, 1, 0), HX_ERROR_ARGUMENT, "not 6");
    party_free(&p);
}

static void assert_numbers(hx_value *made, size_t rank, const double *expected, size_t count)
{
    HX_AUTO const hx_value *value = made;
    HX_AUTO hx_tensor *tensor = hx_value_tensor(value);
    double found[8];
    assert_ok(hx_tensor_read(tensor, found, sizeof found));
    assert_int_equal(hx_value_batch_rank(value), rank);
    assert_int_equal(hx_tensor_bytes(tensor), count * sizeof *found);
    assert_memory_equal(found, expected, count * sizeof *found);
}

static void all_axes_of_an_ordinary_tensor_are_batch_axes(void **state)
{
    HX_AUTO hx_params *params = hx_params_from_config(*state);
    HX_AUTO hx_tensor *numbers = hx_tensor_vector((double[]){1, 2, 3, 4}, 4);
    HX_AUTO const hx_value *x = hx_value_from_tensor(params, numbers);
    assert_numbers(hx_value_slice(x, 0, 1, 2, 2), 1, (double[]){2, 4}, 2);
    assert_numbers(hx_value_select(x, 0, 1), 0, (double[]){2}, 1);
    assert_numbers(hx_value_reshape(x, (size_t[]){2, 2}, 2), 2, (double[]){1, 2, 3, 4}, 4);
    assert_numbers(hx_value_stack((const hx_value *[]){x, x}, 2, 1), 2,
                   (double[]){1, 1, 2, 2, 3, 3, 4, 4}, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_chain(views_keep_words_and_state_on_any_device, exchanging_32),
        on_chain(views_keep_words_and_state_on_any_device, nested_64),
        on_chain(a_stack_is_an_operand_like_any_other, exchanging_32),
        on_chain(copies_of_a_secret_are_secret, exchanging_32),
        on_chain(only_equal_states_stack, exchanging_32),
        on_chain(shapes_are_checked, exchanging_32),
        on_chain(all_axes_of_an_ordinary_tensor_are_batch_axes, exchanging_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
