#include "values/state.h"

#include "base/memory.h"
#include "device/tensor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(HX_LAYOUT_BYTES == 10 * sizeof(uint32_t) + sizeof(hx_basis) + HX_MAX_PRIMES &&
                   sizeof(hx_state) == HX_LAYOUT_BYTES + 4 * sizeof(uint64_t) + sizeof(hx_batch),
               "a state has no padding");

const char *hx_kind_name(hx_kind kind)
{
    static const char *const names[] = {
        [HX_PLAINTEXT] = "plaintext",
        [HX_CIPHERTEXT] = "ciphertext",
        [HX_SECRET_KEY] = "secret key",
        [HX_PUBLIC_KEY] = "public key",
        [HX_RELINEARIZATION_KEY] = "relinearization key",
        [HX_ROTATION_KEY] = "rotation key",
        [HX_POLYNOMIAL] = "polynomial",
        [HX_TABLE] = "table",
        [HX_COMPRESSED_PLAINTEXT] = "compressed plaintext",
        [HX_CONJUGATION_KEY] = "conjugation key",
        [HX_SWITCHING_KEY] = "switching key",
        [HX_RAISING_KEY] = "raising key",
        [HX_TENSOR] = "tensor",
        [HX_SECRET_TENSOR] = "secret tensor",
        [HX_OPAQUE] = "value of an unknown type",
    };
    return names[kind];
}

const char *hx_domain_name(hx_domain domain)
{
    return domain == HX_NTT_DOMAIN ? "NTT" : "coefficient";
}

const char *hx_form_name(hx_form form)
{
    return form == HX_MONTGOMERY_FORM ? "Montgomery" : "standard";
}

static hx_basis primes_marked(const hx_state *key, unsigned mark)
{
    hx_basis primes = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (id, key->primes)
        if (key->digit_of[id] == mark)
            primes = hx_basis_with(primes, id);
    return primes;
}

hx_basis hx_key_digit(const hx_state *key, unsigned digit)
{
    return primes_marked(key, digit + 1);
}

hx_basis hx_key_special(const hx_state *key)
{
    return primes_marked(key, 0);
}

uint32_t hx_key_element(const hx_params *params, const hx_state *key)
{
    return key->kind == HX_CONJUGATION_KEY ? (uint32_t)(2 * params->n - 1)
                                           : hx_galois_element(params, key->step);
}

unsigned hx_key_digits_over(const hx_state *key, hx_basis primes, unsigned numbers[HX_MAX_DIGITS])
{
    unsigned count = 0;
    for (unsigned d = 0; d < hx_key_digit_count(key); d++)
        if (!hx_basis_disjoint(hx_key_digit(key, d), primes))
            numbers[count++] = d;
    return count;
}

hx_batch hx_batch_of(const size_t *shape, size_t rank)
{
    hx_batch batch = {.rank = rank};
    for (size_t axis = 0; axis < rank; axis++)
        batch.shape[axis] = shape[axis];
    return batch;
}

size_t hx_batch_size(const hx_batch *batch)
{
    size_t size = 1;
    for (size_t axis = 0; axis < batch->rank; axis++)
        size *= batch->shape[axis];
    return size;
}

bool hx_batch_equal(const hx_batch *a, const hx_batch *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool hx_batch_broadcast(hx_batch *batch, const hx_batch *other)
{
    hx_batch wider = {.rank = HX_MAX(batch->rank, other->rank)};
    for (size_t back = 1; back <= wider.rank; back++) {
        size_t a = back <= batch->rank ? batch->shape[batch->rank - back] : 1;
        size_t b = back <= other->rank ? other->shape[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        wider.shape[wider.rank - back] = HX_MAX(a, b);
    }
    *batch = wider;
    return true;
}

hx_batch_string hx_batch_text(const hx_batch *batch)
{
    hx_batch_string text = {"["};
    size_t length = 1;
    for (size_t axis = 0; axis < batch->rank; axis++)
        length += (size_t)snprintf(text.chars + length, sizeof text.chars - length, "%s%zu",
                                   axis > 0 ? ", " : "", batch->shape[axis]);
    text.chars[length] = ']';
    return text;
}

/* Adds to the text, as far as there is room. */
HX_PRINTF(2, 3) static void append(hx_state_string *text, const char *format, ...)
{
    size_t length = strlen(text->chars);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text->chars + length, sizeof text->chars - length, format, arguments);
    va_end(arguments);
}

static void describe_words(hx_state_string *text, const hx_state *state)
{
    unsigned unknown = state->unknown;
    append(text, "a %s", state->lazy ? "lazy " : "");
    if (!(unknown & HX_UNKNOWN_COMPONENTS))
        append(text, "%u-component ", state->components);
    append(text, "%s at ", hx_kind_name(state->kind));
    append(text, unknown & HX_UNKNOWN_DEPTH ? "any depth" : "depth %u", state->depth);
    append(text, state->scale == 0 ? " and any scale" : " and scale %.17g", state->scale);
    append(text, ", in %s%s domain and %s form, with ", unknown & HX_UNKNOWN_DOMAIN ? "" : "the ",
           unknown & HX_UNKNOWN_DOMAIN ? "any" : hx_domain_name(state->domain),
           unknown & HX_UNKNOWN_FORM ? "any" : hx_form_name(state->form));
    append(text, unknown & HX_UNKNOWN_BATCH ? "any batch shape" : "batch shape %s",
           hx_batch_text(&state->batch).chars);
    if (!(unknown & HX_UNKNOWN_DEPTH))
        append(text, ", %u rows", hx_basis_count(state->primes));
    if (state->kind == HX_COMPRESSED_PLAINTEXT)
        append(text, " and gap %u", 1U << state->log_gap);
}

hx_state_string hx_state_text(const hx_state *state)
{
    hx_state_string text = {""};
    if (hx_is_tensor(state->kind))
        append(&text, state->unknown ? "a %s of %s, with any shape" : "a %s of %s, with shape %s",
               hx_kind_name(state->kind), hx_dtype_names[state->dtype],
               hx_batch_text(&state->batch).chars);
    else if (hx_switches_keys(state->kind))
        append(&text, "a %s for step %d, made for depth %u", hx_kind_name(state->kind), state->step,
               state->depth);
    else if (state->kind == HX_OPAQUE || state->kind == HX_RAISING_KEY)
        append(&text, "a %s", hx_kind_name(state->kind));
    else
        describe_words(&text, state);
    return text;
}
