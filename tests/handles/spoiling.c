#include "spoiling.h"

#include "values/keys.h"

#include <string.h>

typedef enum spoiler {
    FRESH_NULL,
    NULL_AFTER_AN_ERROR, /* which must stay the error */
    WRONG_TYPE,
    SPOILER_COUNT
} spoiler;

/* For a size-prefixed struct, these take the spoilers' turns. */
typedef enum release {
    EARLIER, /* it lacks the last fields that are zero */
    LATER,
    LATER_WITH_A_NEW_FIELD_SET
} release;

/* One call is made many times: first as written, then with one argument spoiled. */
static struct {
    size_t seen;  /* arguments so far, in this attempt */
    size_t round; /* 0 for the call as written */
    bool spoiled, too_new;
} attempt;

party p;
hx_device *cpu;
hx_tensor *message;
hx_value *plain, *x, *product, *coefficients;
hx_key *rotation;
hx_text *text;

static spoiler current_spoiler(void)
{
    return (spoiler)((attempt.round - 1) % SPOILER_COUNT);
}

static bool is_next_to_spoil(void)
{
    size_t position = attempt.seen++;
    return attempt.round > 0 && position == (attempt.round - 1) / SPOILER_COUNT;
}

void *handle(const void *good)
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

void *optional(void *marked)
{
    attempt.spoiled &= marked != NULL;
    return marked;
}

/* Whatever lies past the size is rubbish, which a call that read it would trip over. */
static void *as_of_release(const void *good, size_t size, release which)
{
    static size_t words[128];
    size_t count = size / sizeof *words;
    assert_true(count + 2 < HX_COUNT(words));
    memset(words, 0xff, sizeof words);
    memcpy(words, good, size);
    if (which == EARLIER) {
        while (words[count - 1] == 0)
            words[--count] = SIZE_MAX;
    } else {
        words[count++] = 0;
        words[count++] = which == LATER ? 0 : (size_t)1 << 63;
    }
    words[0] = count * sizeof *words;
    attempt.spoiled = attempt.too_new = which == LATER_WITH_A_NEW_FIELD_SET;
    return words;
}

void *sized_pointer(const void *good, size_t prefixed_size)
{
    bool is_null = is_next_to_spoil() && current_spoiler() == FRESH_NULL;
    if (prefixed_size > 0 && is_next_to_spoil())
        return as_of_release(good, prefixed_size, (release)current_spoiler());
    attempt.spoiled |= is_null;
    return is_null ? NULL : (void *)good;
}

bool is_spoiled(void)
{
    return attempt.spoiled;
}

void start_attempts(void)
{
    attempt.round = 0;
}

bool next_attempt(void)
{
    bool more = attempt.round <= attempt.seen * SPOILER_COUNT;
    attempt.seen = 0;
    attempt.spoiled = attempt.too_new = false;
    hx_error_clear();
    if (more && attempt.round > 0 && current_spoiler() == NULL_AFTER_AN_ERROR)
        assert_null(hx_params_from_config(HX_CONFIG(.log_n = 10, .depth = 1)));
    return more;
}

void judge(bool failed, const char *call)
{
    const char *const texts[] = {[FRESH_NULL] = "NULL",
                                 [NULL_AFTER_AN_ERROR] = "budget",
                                 [WRONG_TYPE] = "but was given an hx_"};
    bool right = failed == attempt.spoiled;
    if (right && failed) {
        spoiler how = current_spoiler();
        right =
            strstr(hx_error_message(), attempt.too_new ? "link a newer library" : texts[how]) &&
            hx_error_code() == (how == NULL_AFTER_AN_ERROR ? HX_ERROR_SECURITY : HX_ERROR_ARGUMENT);
    }
    if (!right)
        fail_msg("%s %s in round %zu, with error %d: %s", call, failed ? "failed" : "succeeded",
                 attempt.round, hx_error_code(), hx_error_message());
    attempt.round++;
}

bool is_no_object(const void *object)
{
    hx_release(object);
    return !object;
}

bool is_the_error(hx_status status)
{
    assert_true(status == HX_OK || status == hx_error_code());
    return status != HX_OK;
}

int make_operands(void **state)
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

int free_operands(void **state)
{
    (void)state;
    const void *all[] = {message, plain, x, product, coefficients, rotation, text};
    for (size_t i = 0; i < HX_COUNT(all); i++)
        hx_release(all[i]);
    party_free(&p);
    return 0;
}
