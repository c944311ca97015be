#include "support/scripts.h"

#include <string.h>

static hx_value *one_of_hoisted(hx_engine *engine, const hx_value *x, size_t which,
                                const hx_keys *keys)
{
    const int steps[] = {RIGHT_STEP, 0, LEFT_STEP};
    HX_AUTO hx_values *all = hx_rotate_hoisted(engine, x, steps, HX_COUNT(steps), keys);
    return hx_retain(hx_values_at(all, which % HX_COUNT(steps)));
}

static hx_value *basic_step(step s, const hx_value *const *values, const circuit *c,
                            hx_engine *engine, const hx_keys *keys)
{
    const hx_value *a = values[s.a], *b = values[s.b];
    const hx_value *plain = hx_value_kind(b) == HX_PLAINTEXT ? b : c->constant;
    switch (s.operation) {
    case 0:
        return hx_add(engine, a, b);
    case 1:
        return hx_subtract(engine, a, b);
    case 2:
        return hx_add_plain(engine, a, plain);
    case 3:
        return hx_multiply_plain(engine, a, plain);
    case 4:
        return hx_multiply(engine, a, b);
    case 5:
        return hx_relinearize(engine, a, keys);
    case 6:
        return hx_value_scale(a) > 0x1p70 ? hx_rescale(engine, a) : NULL;
    case 7:
        return hx_relinearize_rescale(engine, a, keys);
    case 8:
        return hx_multiply_relinearize_rescale(engine, a, b, keys);
    case 9:
        return hx_to_depth(engine, a, hx_value_depth(b), hx_value_scale(b));
    case 10:
        return hx_rotate(engine, a, s.b % 2 ? LEFT_STEP : RIGHT_STEP, keys);
    case 11:
        return one_of_hoisted(engine, a, s.b, keys);
    case 12:
        return hx_to_coefficient_domain(engine, a);
    default:
        return hx_to_ntt_domain(engine, a);
    }
}

static hx_value *ckks_step(step s, const hx_value *const *values, const circuit *c,
                           hx_engine *engine, const hx_keys *keys)
{
    const hx_value *a = values[s.a], *b = values[s.b], *terms[] = {a, a, b};
    bool is_plain = hx_value_kind(b) == HX_PLAINTEXT || hx_value_kind(b) == HX_COMPRESSED_PLAINTEXT;
    const hx_value *factors[] = {is_plain ? b : c->constant, c->inputs[3], c->constant};
    switch (s.operation - BASIC_OPERATIONS) {
    case 0:
        return hx_negate(engine, a);
    case 1:
        return hx_subtract_plain(engine, a, factors[s.b % 2]);
    case 2:
        return hx_add_complex(engine, a, 0.25, (double)(s.b % 2));
    case 3:
        return hx_sum(engine, terms, 3);
    case 4:
        return hx_square(engine, a);
    case 5:
        return hx_sum_plain_products(engine, terms, factors, 1 + s.b % 3);
    case 6:
        return hx_multiply_complex(engine, a, -0.5, (double)(s.b % 2));
    case 7:
        return hx_multiply_integer(engine, a, s.b % 2 ? INT64_MAX : (int64_t)s.b - 2);
    case 8:
        return hx_multiply_monomial(engine, a, (int64_t)s.b - 4);
    case 9:
        return hx_align(engine, a, b);
    case 10:
        return hx_restrict_modulus(engine, a, hx_value_depth(b));
    case 11:
        return hx_reinterpret_scale(engine, a, hx_value_scale(b));
    case 12:
        return hx_sum_rotations(engine, terms, (int[]){LEFT_STEP, RIGHT_STEP, (int)(s.b % 2)}, 3,
                                keys);
    case 13:
        return hx_conjugate(engine, a, keys);
    case 14:
        return hx_switch_key(engine, a, c->switching);
    case 15:
        return hx_convert(engine, a, hx_value_domain(b), 1 + s.b % 2);
    case 16:
        return hx_compress(engine, a, 1);
    default:
        return hx_expand(engine, a);
    }
}

static hx_value *as_polynomial(hx_engine *engine, const hx_value *x)
{
    if (hx_value_kind(x) == HX_POLYNOMIAL)
        return hx_retain(x);
    return hx_rns_extract(engine, x, hx_value_components(x) - 1);
}

static hx_value *one_key_product(hx_engine *engine, const hx_value *x, const hx_keys *keys)
{
    const hx_key *key = hx_keys_get(keys, HX_RELINEARIZATION_KEY, 0);
    HX_AUTO hx_values *lifted = hx_rns_mod_up(engine, x, key);
    const hx_value *digits[8];
    size_t count = hx_values_count(lifted);
    assert_true(count <= HX_COUNT(digits));
    for (size_t g = 0; g < count; g++)
        digits[g] = hx_values_at(lifted, g);
    HX_AUTO hx_values *sums = hx_rns_key_product(engine, digits, count, key);
    return hx_retain(hx_values_at(sums, 1));
}

/* The first row of x, beside its lift to the first special prime or else zeros. */
static hx_value *lift_and_join(hx_engine *engine, const hx_value *x, bool lifts)
{
    const size_t ids[] = {hx_value_prime_id(x, 0), hx_params_q_primes(hx_engine_params(engine))};
    HX_AUTO hx_value *row = hx_rns_restrict(engine, x, ids, 1);
    if (!lifts)
        return hx_rns_extend(engine, row, ids, 2);
    if (hx_value_form(row) == HX_STANDARD_FORM)
        advance(&row, hx_rns_to_montgomery(engine, row));
    HX_AUTO hx_value *lifted = hx_rns_lift(engine, row, &ids[1], 1);
    return hx_rns_join(engine, row, lifted);
}

static hx_value *rns_step(step s, const hx_value *const *values, hx_engine *engine,
                          const hx_keys *keys)
{
    hx_value *(*const binary[])(hx_engine *, const hx_value *, const hx_value *) = {
        hx_rns_add,      hx_rns_subtract,      hx_rns_multiply,
        hx_rns_add_lazy, hx_rns_subtract_lazy, hx_rns_multiply_lazy};
    hx_value *(*const unary[])(hx_engine *, const hx_value *) = {
        hx_rns_negate, hx_rns_reduce, hx_rns_to_montgomery, hx_rns_from_montgomery,
        hx_rns_mod_down};
    HX_AUTO hx_value *a = as_polynomial(engine, values[s.a]);
    HX_AUTO hx_value *b = as_polynomial(engine, values[s.b]);
    size_t operation = s.operation - CKKS_OPERATIONS;
    if (operation < HX_COUNT(binary))
        return binary[operation](engine, a, b);
    operation -= HX_COUNT(binary);
    if (operation < HX_COUNT(unary))
        return unary[operation](engine, a);
    switch (operation - HX_COUNT(unary)) {
    case 0:
        return hx_rns_multiply_monomial(engine, a, 256 * (int64_t)s.b);
    case 1:
        return hx_rns_multiply_integer(engine, a, (double)s.b - 2);
    case 2:
        return hx_rns_automorphism(engine, a, 2 * (uint32_t)s.b + 1);
    case 3:
        return hx_rns_pack(engine, (const hx_value *[]){a, b}, 1 + s.b % 2,
                           hx_value_depth(values[s.b]), 0);
    case 4:
        return hx_rns_rescale(engine, a, (size_t[]){0, 1}, 2);
    case 5:
        return one_key_product(engine, a, keys);
    default:
        return lift_and_join(engine, a, s.operation == SCRIPT_OPERATIONS - 1);
    }
}

static hx_value *take_step(step s, const hx_value *const *values, const circuit *c,
                           hx_engine *engine, const hx_keys *keys)
{
    if (s.operation >= CKKS_OPERATIONS)
        return rns_step(s, values, engine, keys);
    return (s.operation < BASIC_OPERATIONS ? basic_step : ckks_step)(s, values, c, engine, keys);
}

static void release_steps(const hx_value *const *values, const circuit *c, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hx_release(values[c->input_count + i]);
}

results follow_script(const circuit *c, hx_engine *engine, const hx_keys *keys)
{
    const script *s = c->context;
    const hx_value *values[MAX_INPUTS + MAX_STEPS];
    memcpy(values, c->inputs, sizeof c->inputs);
    for (size_t i = 0; i < s->count; i++) {
        values[c->input_count + i] = take_step(s->steps[i], values, c, engine, keys);
        assert_made(values[c->input_count + i]);
    }
    results r = {.count = s->output_count};
    for (size_t i = 0; i < r.count; i++)
        r.at[i] = hx_retain(values[s->outputs[i]]);
    release_steps(values, c, s->count);
    return r;
}

static size_t mostly_recent(size_t count)
{
    return count - 1 - random_below(random_below(2) ? 3 : count);
}

/* The rarer of two, so that each is used in few programs. */
static unsigned random_operation(const size_t *uses)
{
    unsigned one = (unsigned)random_below(SCRIPT_OPERATIONS),
             other = (unsigned)random_below(SCRIPT_OPERATIONS);
    return uses[one] < uses[other] ? one : other;
}

/* A step is well typed if the engine accepts it. Each operation gets several tries, or those that
 * accept the most would crowd out the rest. */
script random_script(const party *p, const circuit *c, size_t length, size_t *uses)
{
    script s = {.output_count = 1 + random_below(MAX_OUTPUTS)};
    const hx_value *values[MAX_INPUTS + MAX_STEPS];
    memcpy(values, c->inputs, sizeof c->inputs);
    step next = {0};
    for (size_t tries = 0; s.count < length; tries++) {
        size_t count = c->input_count + s.count;
        if (tries % 8 == 0)
            next.operation = random_operation(uses);
        next.a = mostly_recent(count);
        next.b = mostly_recent(count);
        hx_error_clear();
        values[count] = take_step(next, values, c, p->engine, p->keys);
        if (values[count]) {
            uses[next.operation]++;
            s.steps[s.count++] = next;
            tries |= 7;
        }
    }
    for (size_t i = 0; i < s.output_count; i++)
        s.outputs[i] = i == 0 ? c->input_count + length - 1 : random_below(c->input_count + length);
    release_steps(values, c, length);
    return s;
}

party party_that_conjugates(const hx_config *config)
{
    party p = party_of_config(config);
    HX_AUTO const hx_key *key = hx_conjugation_key(p.engine, p.secret, HX_KEY_OPTIONS());
    HX_AUTO hx_keys *more = hx_keys_create(&key, 1);
    HX_AUTO hx_keys *fewer = p.keys;
    p.keys = hx_keys_merge(fewer, more);
    return p;
}

circuit basic_arguments(const party *p, unsigned depth, batch shape)
{
    circuit c = {.input_count = 3};
    c.inputs[0] = random_ciphertext(p, depth, shape);
    c.inputs[1] = random_ciphertext(p, depth, SINGLE);
    c.inputs[2] = random_plaintext(p, depth, SINGLE);
    c.constant = random_plaintext(p, depth, SINGLE);
    return c;
}

circuit random_arguments(const party *p, unsigned depth, batch shape)
{
    circuit c = basic_arguments(p, depth, shape);
    HX_AUTO hx_tensor *numbers = random_message(p, shape.extents[0] ? BATCH(3, 1) : SINGLE);
    HX_AUTO hx_tensor *few = hx_tensor_slice(numbers, hx_tensor_rank(numbers) - 1, 0, 8, 1);
    HX_AUTO hx_key *stranger = hx_secret_key(p->engine);
    c.inputs[c.input_count++] = hx_encode(
        p->engine, few, HX_ENCODE_OPTIONS(.depth = depth, .slots = 8, .compressed = true));
    c.switching = hx_switching_key(p->engine, p->secret, stranger, HX_KEY_OPTIONS());
    assert_made(c.switching);
    return c;
}

size_t unused_operations(const size_t *uses)
{
    size_t count = 0;
    for (size_t operation = 0; operation < SCRIPT_OPERATIONS; operation++)
        count += uses[operation] == 0;
    return count;
}
