#include "support/party.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SMALL_RING .size = sizeof(hx_config), .log_n = 10, .insecure = true

const hx_config exchanging_32 = {SMALL_RING, .depth = 4, .digits = 3, .chain = HX_CHAIN_EXCHANGING};
const hx_config nested_32 = {SMALL_RING, .depth = 3, .digits = 2, .chain = HX_CHAIN_NESTED,
                             .scale_bits = 50};
const hx_config exchanging_64 = {SMALL_RING, .depth = 3, .digits = 1, .chain = HX_CHAIN_EXCHANGING,
                                 .word_bits = 64};
const hx_config nested_64 = {SMALL_RING, .depth = 3, .digits = 4, .chain = HX_CHAIN_NESTED,
                             .word_bits = 64};

party party_create(const hx_params *params)
{
    const int steps[] = {LEFT_STEP, RIGHT_STEP};
    party p = {.engine = hx_engine_create(params)};
    p.secret = hx_secret_key(p.engine);
    p.public_key = hx_public_key(p.engine, p.secret);
    p.keys = hx_evaluation_keys(p.engine, steps, HX_COUNT(steps), p.secret, HX_KEY_OPTIONS());
    assert_made(p.public_key);
    assert_made(p.keys);
    p.params = hx_engine_params(p.engine);
    p.slots = hx_params_slots(params);
    p.last_depth = hx_params_depth(params);
    return p;
}

party party_of_config(const hx_config *config)
{
    HX_AUTO hx_params *params = hx_params_from_config(config);
    return party_create(params);
}

party party_of_preset(const char *name)
{
    HX_AUTO hx_params *params = hx_params_preset(name);
    return party_create(params);
}

void party_free(const party *p)
{
    hx_release(p->engine);
    hx_release(p->secret);
    hx_release(p->public_key);
    hx_release(p->keys);
}

hx_tensor *random_message(const party *p, batch shape)
{
    size_t extents[HX_COUNT(shape.extents) + 1];
    size_t rank = 0, count = p->slots;
    for (; rank < HX_COUNT(shape.extents) && shape.extents[rank] != 0; rank++) {
        extents[rank] = shape.extents[rank];
        count *= extents[rank];
    }
    extents[rank++] = p->slots;
    HX_LOCAL double *slots = hx_allocate(count, sizeof *slots);
    assert_made(slots);
    for (size_t i = 0; i < count; i++)
        slots[i] = random_unit();
    return hx_tensor_create(HX_FLOAT64, slots, extents, rank);
}

hx_value *encode_at(const party *p, const hx_tensor *message, unsigned depth)
{
    hx_value *plaintext = hx_encode(p->engine, message, HX_ENCODE_OPTIONS(.depth = depth));
    assert_made(plaintext);
    return plaintext;
}

hx_value *encrypt_at(const party *p, const hx_tensor *message, unsigned depth, const hx_key *key)
{
    HX_AUTO hx_value *plaintext = encode_at(p, message, depth);
    hx_value *ciphertext = hx_encrypt(p->engine, plaintext, key);
    assert_made(ciphertext);
    return ciphertext;
}

hx_value *random_plaintext(const party *p, unsigned depth, batch shape)
{
    HX_AUTO hx_tensor *message = random_message(p, shape);
    return encode_at(p, message, depth);
}

hx_value *random_ciphertext(const party *p, unsigned depth, batch shape)
{
    HX_AUTO hx_tensor *message = random_message(p, shape);
    return encrypt_at(p, message, depth, p->secret);
}

void *elements_of(const hx_tensor *tensor)
{
    assert_made(tensor);
    void *elements = hx_allocate(1, hx_tensor_bytes(tensor));
    assert_made(elements);
    assert_ok(hx_tensor_read(tensor, elements, hx_tensor_bytes(tensor)));
    return elements;
}

double *decrypted_slots(const party *p, const hx_value *ciphertext)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(p->engine, ciphertext, p->secret);
    HX_AUTO hx_tensor *slots = hx_decode(p->engine, plaintext);
    return elements_of(slots);
}

double precision_bits(const party *p, const hx_value *ciphertext, const double *expected)
{
    HX_LOCAL double *slots = decrypted_slots(p, ciphertext);
    size_t count = batch_entries(ciphertext) * p->slots;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(isfinite(slots[i]));
        worst = fmax(worst, fabs(slots[i] - expected[i]));
    }
    return -log2(worst);
}

size_t batch_entries(const hx_value *value)
{
    size_t count = 1;
    for (size_t axis = 0; axis < hx_value_batch_rank(value); axis++)
        count *= hx_value_batch_extent(value, axis);
    return count;
}

bool same_elements(const hx_tensor *a, const hx_tensor *b)
{
    HX_LOCAL void *of_a = elements_of(a);
    HX_LOCAL void *of_b = elements_of(b);
    bool same = hx_tensor_dtype(a) == hx_tensor_dtype(b) && hx_tensor_rank(a) == hx_tensor_rank(b);
    for (size_t axis = 0; same && axis < hx_tensor_rank(a); axis++)
        same = hx_tensor_extent(a, axis) == hx_tensor_extent(b, axis);
    return same && memcmp(of_a, of_b, hx_tensor_bytes(a)) == 0;
}

static const char *difference(const hx_value *a, const hx_value *b)
{
    HX_AUTO hx_tensor *of_a = hx_value_words(a);
    HX_AUTO hx_tensor *of_b = hx_value_words(b);
    assert_made(of_a);
    assert_made(of_b);
    if (hx_value_kind(a) != hx_value_kind(b))
        return "kind";
    if (hx_value_depth(a) != hx_value_depth(b))
        return "depth";
    if (hx_value_scale(a) != hx_value_scale(b))
        return "scale";
    if (hx_value_domain(a) != hx_value_domain(b) || hx_value_form(a) != hx_value_form(b))
        return "domain or form";
    return same_elements(of_a, of_b) ? NULL : "words";
}

bool same_value(const hx_value *a, const hx_value *b)
{
    const char *what = difference(a, b);
    if (what)
        print_error("values on %s and %s, the first at depth %u, differ in %s\n",
                    hx_device_name(hx_value_device(a)), hx_device_name(hx_value_device(b)),
                    hx_value_depth(a), what);
    return !what;
}

/* FNV-1a */
static uint64_t digest_with(uint64_t digest, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return digest;
}

uint64_t words_digest(const hx_tensor *words)
{
    HX_LOCAL void *elements = elements_of(words);
    return digest_with(0xcbf29ce484222325, elements, hx_tensor_bytes(words));
}

uint64_t value_digest(const hx_value *value)
{
    HX_AUTO hx_tensor *words = hx_value_words(value);
    char state[64] = "";
    (void)snprintf(state, sizeof state, "%d %u %a %d %d", hx_value_kind(value),
                   hx_value_depth(value), hx_value_scale(value), hx_value_domain(value),
                   hx_value_form(value));
    return digest_with(words_digest(words), state, sizeof state);
}

void advance(hx_value **variable, hx_value *next)
{
    assert_made(next);
    hx_release(*variable);
    *variable = next;
}
