/* Every call that can take a symbol is recorded, allocates no words, and replays as it runs. */
#include "support/circuits.h"

#include "values/value.h"

#define MAX_RESULTS 96

static party p;
static hx_keys *all_keys;
static hx_key *switching;
static hx_crt_tables *tables;
static size_t low_ids[2], special_ids[1], extended_ids[3];

typedef struct collection {
    hx_value *items[MAX_RESULTS];
    size_t count;
} collection;

/* Takes the value, and lends it back. */
static hx_value *keep(collection *c, hx_value *value)
{
    assert_made(value);
    assert_true(c->count < MAX_RESULTS);
    return c->items[c->count++] = value;
}

static void arithmetic(collection *c, hx_engine *e, const hx_value *x, const hx_value *plain)
{
    keep(c, hx_add(e, x, x));
    keep(c, hx_subtract(e, x, x));
    keep(c, hx_negate(e, x));
    keep(c, hx_add_plain(e, x, plain));
    keep(c, hx_subtract_plain(e, x, plain));
    keep(c, hx_add_scalar(e, x, 0.5));
    keep(c, hx_add_complex(e, x, 0.5, 0.25));
    keep(c, hx_sum(e, VALUES(x, x, x)));
    keep(c, hx_square(e, x));
    keep(c, hx_multiply_plain(e, x, plain));
    keep(c, hx_sum_plain_products(e, (const hx_value *[]){x, x}, VALUES(plain, plain)));
    keep(c, hx_multiply_scalar(e, x, 0.5));
    keep(c, hx_multiply_complex(e, x, 0.5, 0.25));
    keep(c, hx_multiply_integer(e, x, -3));
    keep(c, hx_multiply_monomial(e, x, 5));
    hx_value *changing = keep(c, hx_negate(e, x));
    assert_made(hx_add_in_place(e, changing, x));
}

static void key_switches_and_states(collection *c, hx_engine *e, const hx_keys *keys,
                                    const hx_value *x, const hx_value *plain)
{
    const int steps[] = {LEFT_STEP, RIGHT_STEP};
    const hx_value *product = keep(c, hx_multiply(e, x, x));
    const hx_value *lower = keep(c, hx_rescale(e, keep(c, hx_relinearize(e, product, keys))));
    keep(c, hx_relinearize_rescale(e, product, keys));
    keep(c, hx_multiply_relinearize_rescale(e, x, x, keys));
    keep(c, hx_rotate(e, x, LEFT_STEP, keys));
    keep(c, first_of(hx_rotate_hoisted(e, x, steps, 2, keys)));
    keep(c, hx_sum_rotations(e, (const hx_value *[]){x, x}, steps, 2, keys));
    keep(c, hx_conjugate(e, x, keys));
    keep(c, hx_switch_key(e, x, switching));
    keep(c, hx_to_depth(e, x, 2, 0));
    keep(c, hx_align(e, x, lower));
    keep(c, hx_restrict_modulus(e, x, p.last_depth));
    keep(c, hx_reinterpret_scale(e, x, 0x1p30));
    keep(c, hx_to_ntt_domain(e, keep(c, hx_to_coefficient_domain(e, x))));
    keep(c, hx_expand(e, keep(c, hx_compress(e, plain, 1))));
    keep(c, hx_encode_value(e, keep(c, hx_decode_value(e, plain, HX_COMPLEX128)),
                            HX_ENCODE_OPTIONS()));
}

static void rows(collection *c, hx_engine *e, const hx_value *a)
{
    keep(c, hx_rns_pack(e, VALUES(a, a), 0, 0x1p30));
    keep(c, hx_rns_add(e, a, a));
    keep(c, hx_rns_subtract(e, a, a));
    keep(c, hx_rns_negate(e, a));
    keep(c, hx_rns_multiply(e, a, a));
    keep(c, hx_rns_multiply_monomial(e, a, 3));
    keep(c, hx_rns_multiply_integer(e, a, 7));
    keep(c, hx_rns_add_lazy(e, a, a));
    keep(c, hx_rns_subtract_lazy(e, a, a));
    keep(c, hx_rns_reduce(e, keep(c, hx_rns_multiply_lazy(e, a, a))));
    keep(c, hx_rns_to_montgomery(e, keep(c, hx_rns_from_montgomery(e, a))));
    keep(c, hx_rns_automorphism(e, a, 5));
}

static void bases(collection *c, hx_engine *e, const hx_keys *keys, const hx_value *a)
{
    const hx_key *key = hx_keys_get(keys, HX_RELINEARIZATION_KEY, 0);
    const hx_value *coefficients = keep(c, hx_ntt_inverse(e, a, HX_NTT_OPTIONS()));
    keep(c, hx_ntt_forward(e, coefficients, HX_NTT_OPTIONS()));
    const hx_value *low = keep(c, hx_rns_restrict(e, coefficients, low_ids, 2));
    keep(c, hx_rns_join(e, low, keep(c, hx_rns_lift(e, low, special_ids, 1))));
    keep(c, hx_rns_extend(e, low, extended_ids, 3));
    keep(c, hx_rns_rescale(e, low, low_ids, 1));
    keep(c, hx_crt_extend(e, keep(c, hx_rns_from_montgomery(e, low)), tables));
    HX_AUTO hx_values *digits = hx_rns_mod_up(e, a, key);
    assert_made(digits);
    keep(c, hx_rns_mod_down(e, keep(c, first_of(hx_rns_key_product(e, hx_values_items(digits),
                                                                   digits->count, key)))));
}

static CIRCUIT(every_call)
{
    collection c = {0};
    arithmetic(&c, engine, in[0], in[1]);
    key_switches_and_states(&c, engine, keys, in[0], in[1]);
    const hx_value *polynomial = keep(&c, hx_rns_extract(engine, in[0], 1));
    rows(&c, engine, polynomial);
    bases(&c, engine, keys, polynomial);
    hx_values *all = hx_values_of((const hx_value *const *)c.items, c.count);
    for (size_t i = 0; i < c.count; i++)
        hx_release(c.items[i]);
    return all;
}

static void make_materials(const hx_value *x)
{
    HX_AUTO hx_key *conjugation = hx_conjugation_key(p.engine, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_keys *more = hx_keys_create((const hx_key *[]){conjugation}, 1);
    HX_AUTO hx_key *other = hx_secret_key(p.engine);
    all_keys = hx_keys_merge(p.keys, more);
    switching = hx_switching_key(p.engine, p.secret, other, HX_KEY_OPTIONS());
    for (size_t row = 0; row < 2; row++)
        low_ids[row] = extended_ids[row] = hx_value_prime_id(x, row);
    special_ids[0] = extended_ids[2] = hx_key_prime_id(switching, hx_key_rows(switching) - 1);
    tables = hx_crt_tables_create(p.params, low_ids, 2, special_ids, 1, HX_CRT_RAW);
    assert_made(tables);
}

static void every_call_is_captured_and_runs_no_kernel(void **state)
{
    (void)state;
    p = party_of_config(&nested_32);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE),
                     *plain = random_plaintext(&p, 0, SINGLE);
    make_materials(x);
    party with_all_keys = p;
    with_all_keys.keys = all_keys;

    hx_device *cpu = hx_device_get("cpu");
    assert_ok(hx_device_trim(cpu));
    size_t held = hx_device_bytes(cpu);
    HX_AUTO hx_program *program =
        capture_circuit(&with_all_keys, every_call, NULL, VALUES(x, plain));
    assert_made(program);
    assert_int_equal(hx_device_peak_bytes(cpu), held);
    assert_runs_as(&with_all_keys, program, every_call, NULL, VALUES(x, plain));
    assert_true(hx_device_peak_bytes(cpu) > held);

    hx_release(tables);
    hx_release(switching);
    hx_release(all_keys);
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_call_is_captured_and_runs_no_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
