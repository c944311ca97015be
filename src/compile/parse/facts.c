/* What stands between the brackets of a `ckks` or `rns` type. Nothing is taken on trust: the state
 * that results is one that some value could have, but for its unknown facts. */
#include "compile/parse/parser.h"

#include "ir/unknown.h"
#include "ops/rules.h"

#include <math.h>
#include <string.h>

enum {
    DEPTH,
    PRIMES,
    SCALE,
    COMPONENTS,
    DOMAIN,
    FORM,
    GAP,
    LAZY,
    STEP,
    DIGITS,
    COLUMNS,
    LAYOUT,
    BATCH,
    FACTS
};

#define ENCODED (HX_ANY_PLAINTEXT | HX_A_CIPHERTEXT)

static const struct {
    const char *name;
    unsigned kinds; /* that have it */
} facts[FACTS] = {
    [DEPTH] = {"depth", ENCODED | HX_ANY_KEY},
    [PRIMES] = {"primes", ENCODED | HX_A_POLYNOMIAL | HX_KIND(HX_TABLE) | HX_ANY_KEY},
    [SCALE] = {"scale", ENCODED},
    [COMPONENTS] = {"components", HX_A_CIPHERTEXT},
    [DOMAIN] = {"domain", ENCODED | HX_A_POLYNOMIAL},
    [FORM] = {"form", ENCODED | HX_A_POLYNOMIAL},
    [GAP] = {"gap", HX_KIND(HX_COMPRESSED_PLAINTEXT)},
    [LAZY] = {"lazy", HX_A_POLYNOMIAL},
    [STEP] = {"step", HX_KIND(HX_ROTATION_KEY)},
    [DIGITS] = {"digits", HX_A_KEY_WITH_DIGITS},
    [COLUMNS] = {"columns", HX_KIND(HX_TABLE)},
    [LAYOUT] = {"layout", HX_KIND(HX_TABLE)},
    [BATCH] = {"batch", ENCODED | HX_A_POLYNOMIAL},
};

typedef struct written {
    hx_lexer *lexer;
    const hx_params *params;
    hx_state *type;
    const char *at[FACTS]; /* where each one's value is; NULL if it was left out */
    bool default_scale;
    unsigned digit_count;
    hx_basis in_digits;
} written;

static hx_status read_count(const written *w, int64_t least, int64_t most, uint32_t *out)
{
    int64_t count;
    HX_TRY(hx_read_integer(w->lexer, least, most, &count));
    *out = (uint32_t)count;
    return HX_OK;
}

static hx_status read_word(const written *w, const char *const *words, uint32_t *out)
{
    int number;
    HX_TRY(hx_read_choice(w->lexer, words, &number));
    *out = (uint32_t)number;
    return HX_OK;
}

static hx_status read_primes(const written *w)
{
    hx_basis all = hx_all_primes(w->params);
    HX_TRY(hx_read_primes(w->lexer, &w->type->primes));
    if (hx_basis_is_empty(w->type->primes) || !hx_basis_within(w->type->primes, all))
        return hx_fail_at(w->lexer, w->at[PRIMES], "expected one or more of the primes 0 to %u",
                          hx_basis_count(all) - 1);
    return HX_OK;
}

static hx_status read_gap(const written *w)
{
    uint32_t gap;
    HX_TRY(read_count(w, 1, (int64_t)w->params->n, &gap));
    if (gap & (gap - 1))
        return hx_fail_at(w->lexer, w->at[GAP], "the gap is %u, and must be a power of two", gap);
    w->type->log_gap = (uint32_t)__builtin_ctz(gap);
    return HX_OK;
}

static hx_status read_step(const written *w)
{
    int64_t step;
    HX_TRY(hx_read_integer(w->lexer, -INT32_MAX, INT32_MAX, &step));
    w->type->step = hx_normal_step(w->params, (int)step);
    return HX_OK;
}

static hx_status read_digit(void *context)
{
    written *w = context;
    const char *at = w->lexer->token.at;
    hx_basis digit;
    HX_TRY(hx_read_primes(w->lexer, &digit));
    if (w->digit_count++ == HX_MAX_DIGITS)
        return hx_fail_at(w->lexer, at, "a key may have %d digits, and no more", HX_MAX_DIGITS);
    if (!hx_basis_disjoint(digit, w->in_digits))
        return hx_fail_at(w->lexer, at, "a prime may be in only one digit");
    w->in_digits = hx_basis_union(w->in_digits, digit);
    HX_FOR_EACH_PRIME (id, digit)
        w->type->digit_of[id] = (uint8_t)w->digit_count;
    return HX_OK;
}

static hx_status read_extent(void *context)
{
    const written *w = context;
    hx_batch *batch = &w->type->batch;
    if (batch->rank == HX_MAX_BATCH_RANK)
        return hx_fail_at(w->lexer, w->at[BATCH], "a batch may have %d axes, and no more",
                          HX_MAX_BATCH_RANK);
    uint32_t extent;
    HX_TRY(read_count(w, 1, UINT32_MAX, &extent));
    batch->shape[batch->rank++] = extent;
    if (!hx_batch_is_countable(batch))
        return hx_fail_at(w->lexer, w->at[BATCH], "a batch may have 2^32 entries, and no more");
    return HX_OK;
}

static hx_status read_fact(void *context, int fact)
{
    static const char *const truth[] = {"false", "true", NULL};
    written *w = context;
    hx_state *type = w->type;
    w->at[fact] = w->lexer->token.at;
    switch (fact) {
    case DEPTH:
        return read_count(w, 0, w->params->depth, &type->depth);
    case PRIMES:
        return read_primes(w);
    case SCALE:
        w->default_scale = hx_accept(w->lexer, "default");
        return w->default_scale ? HX_OK : hx_read_real(w->lexer, &type->scale);
    case COMPONENTS:
        return read_count(w, 2, 3, &type->components);
    case COLUMNS:
        return read_count(w, 1, UINT32_MAX, &type->components);
    case LAYOUT:
        return read_word(w, hx_layout_words, &type->layout);
    case DOMAIN:
        return read_word(w, hx_domain_words, &type->domain);
    case FORM:
        return read_word(w, hx_form_words, &type->form);
    case GAP:
        return read_gap(w);
    case LAZY:
        return read_word(w, truth, &type->lazy);
    case STEP:
        return read_step(w);
    case DIGITS:
        return hx_read_list(w->lexer, "[]", read_digit, w);
    default:
        type->unknown = hx_accept(w->lexer, "?") ? HX_UNKNOWN_BATCH : 0;
        return type->unknown ? HX_OK : hx_read_list(w->lexer, "[]", read_extent, w);
    }
}

static hx_status settle_primes(const written *w, hx_basis primes)
{
    if (w->at[PRIMES] && !hx_basis_equal(w->type->primes, primes)) {
        HX_AUTO hx_text *right = hx_text_create();
        hx_print_primes(right, primes);
        return hx_fail_at(w->lexer, w->at[PRIMES],
                          "at depth %u, the primes of a %s are %s; they may be left out",
                          w->type->depth, hx_kind_name(w->type->kind), hx_text_so_far(right));
    }
    w->type->primes = primes;
    return HX_OK;
}

/* A key may have digits and special primes of its own, in place of the parameters'. */
static hx_status take_own_digits(const written *w, hx_state *key)
{
    key->primes = w->at[PRIMES] ? w->type->primes : key->primes;
    key->components = 2 * w->digit_count;
    memcpy(key->digit_of, w->type->digit_of, sizeof key->digit_of);
    hx_state of_a_value = *key;
    of_a_value.key_set = 1;
    of_a_value.target_key_set = key->kind == HX_SWITCHING_KEY;
    const char *flaw = hx_basis_within(w->in_digits, key->primes)
                           ? hx_state_flaw(w->params, &of_a_value)
                           : "its digits have primes that it lacks";
    if (flaw)
        return hx_fail_at(w->lexer, w->at[DIGITS], "no key is like this: %s", flaw);
    return HX_OK;
}

static hx_status settle_key(const written *w, const char *at)
{
    hx_state *type = w->type;
    if (type->kind == HX_ROTATION_KEY && type->step == 0)
        return hx_fail_at(w->lexer, at, "a rotation key needs a step that moves the slots");
    hx_state key = {.params = type->params};
    hx_set_key_layout(&key, w->params, type->kind, type->step, type->depth);
    HX_TRY(w->at[DIGITS] ? take_own_digits(w, &key) : settle_primes(w, key.primes));
    *type = key;
    return HX_OK;
}

static hx_status settle_scale(const written *w)
{
    hx_state *type = w->type;
    if (w->default_scale && !w->at[DEPTH])
        return hx_fail_at(w->lexer, w->at[SCALE], "a default scale needs a depth");
    if (w->default_scale)
        type->scale = w->params->levels[type->depth].scale;
    double most_bits = w->params->levels[type->depth].bits - 1;
    if (!(type->scale >= 1 && log2(type->scale) < most_bits))
        return hx_fail_at(w->lexer, w->at[SCALE], "the scale must be at least 1 and below 2^%.0f",
                          most_bits);
    if (w->at[DEPTH])
        type->scale = hx_snap_scale(w->params, type->depth, type->scale);
    return HX_OK;
}

static hx_status settle_value(const written *w)
{
    hx_state *type = w->type;
    if (w->at[PRIMES] && type->kind != HX_POLYNOMIAL && !w->at[DEPTH])
        return hx_fail_at(w->lexer, w->at[PRIMES], "the primes follow from the depth; give that");
    if (w->at[DEPTH])
        HX_TRY(settle_primes(w, hx_primes_due(w->params, type)));
    if (w->at[SCALE])
        HX_TRY(settle_scale(w));
    if (type->kind != HX_CIPHERTEXT)
        type->components = 1;
    hx_forget(type, (w->at[DEPTH] || w->at[PRIMES] ? 0 : HX_UNKNOWN_DEPTH) |
                        (type->domain ? 0 : HX_UNKNOWN_DOMAIN) |
                        (type->form ? 0 : HX_UNKNOWN_FORM) |
                        (type->components ? 0 : HX_UNKNOWN_COMPONENTS));
    return HX_OK;
}

hx_status hx_read_facts(hx_parser *parser, const char *at, hx_state *type)
{
    written w = {.lexer = &parser->lexer, .params = parser->params, .type = type};
    const char *keys[FACTS + 1] = {0};
    for (size_t i = 0; i < FACTS; i++)
        keys[i] = facts[i].kinds & HX_KIND(type->kind) ? facts[i].name : "";
    unsigned given = 0;
    if (hx_token_is(w.lexer->token, "<"))
        HX_TRY(hx_read_dictionary(w.lexer, "<>", keys, &given, read_fact, &w));
    if (type->kind == HX_TABLE && (!w.at[PRIMES] || !w.at[COLUMNS]))
        return hx_fail_at(w.lexer, at, "a table needs its primes and its columns");
    if (type->kind == HX_TABLE)
        return HX_OK;
    return hx_is_key(type->kind) ? settle_key(&w, at) : settle_value(&w);
}
