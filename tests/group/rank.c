#include "rank.h"

#include "base/digest.h"
#include "math/host_words.h"
#include "values/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void give_up(const char *what, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\nthe latest error: %s\n", file, line, what,
                  hx_error_message());
    _Exit(EXIT_FAILURE);
}

hx_params *small_params(unsigned word_bits, unsigned depth)
{
    return hx_params_from_config(
        HX_CONFIG(.log_n = 10, .depth = depth, .word_bits = word_bits, .insecure = true));
}

rank rank_create(const hx_transport *transport, const hx_group_options *options, unsigned word_bits)
{
    rank r = {.transport = *transport, .group = hx_group_create(transport, options)};
    r.params = small_params(word_bits, 2);
    r.engine = hx_group_engine(r.group, r.params, HX_ENGINE_OPTIONS());
    CHECK(r.engine);
    r.number = hx_group_rank(r.group);
    r.count = hx_group_size(r.group);
    r.device = hx_group_device(r.group);
    r.is_on_standin = strstr(hx_device_description(r.device), "stand-in") != NULL;
    CHECK(r.number == transport->rank && r.count == transport->ranks && r.count <= MAX_RANKS);
    return r;
}

void rank_release(const rank *r)
{
    hx_release(r->engine);
    hx_release(r->params);
    hx_release(r->group);
}

void rank_free(const rank *r)
{
    CHECK(hx_group_agree(r->group, HX_OK) == HX_OK);
    rank_release(r);
}

bool is_about(const char *reason, const char *text)
{
    return reason && strstr(reason, text);
}

void check_stops(const rank *r, bool failed, hx_status code, const char *text, const char *file,
                 int line)
{
    if (!failed || hx_error_code() != code || !strstr(hx_error_message(), text))
        give_up(text, file, line);
    hx_error_clear();
    if (hx_group_agree(r->group, HX_OK) != code || !strstr(hx_error_message(), text))
        give_up("the group has stopped", file, line);
    hx_error_clear();
    CHECK(hx_group_resume(r->group) == HX_OK);
}

hx_value *made_up(const rank *r, wanted what)
{
    const hx_params *params = what.params ? what.params : r->params;
    bool is_plain = what.kind == HX_PLAINTEXT;
    hx_basis primes = params->levels[what.depth].primes;
    size_t rows = hx_basis_count(primes), n = params->n, axes = what.batch > 0;
    size_t shape[] = {what.batch, is_plain ? 1 : what.components ? what.components : 2, rows, n};
    HX_AUTO hx_tensor *words =
        hx_tensor_allocate(hx_host(), hx_word_dtype(params), shape + 1 - axes, 3 + axes, HX_PUBLIC);
    CHECK(words);
    uint64_t state = what.seed;
    for (size_t line = 0; line < (axes ? what.batch : 1) * shape[1] * rows; line++) {
        uint64_t q = params->primes[hx_prime_of_row(primes, line % rows)].q;
        for (size_t k = 0; k < n; k++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            hx_set_word(words->data, params->word_bits, line * n + k,
                        k < 2 ? k * (q - 1) : (state >> 4) % q);
        }
    }
    HX_AUTO hx_value *value =
        hx_value_from_words(params, words,
                            HX_VALUE_OPTIONS(.kind = is_plain ? HX_PLAINTEXT : HX_CIPHERTEXT,
                                             .depth = what.depth, .scale = what.scale,
                                             .key_set = is_plain       ? 0
                                                        : what.key_set ? what.key_set
                                                                       : KEY_SET));
    CHECK(value);
    return hx_value_to(value, r->device);
}

static hx_digest digest_of(const void *object)
{
    HX_AUTO hx_bytes *file = hx_save_to_memory(object, HX_SAVE_OPTIONS());
    CHECK(file);
    return hx_digest_extend((hx_digest){0}, hx_bytes_data(file), hx_bytes_size(file));
}

bool are_equal(const void *a, const void *b)
{
    return a && b && hx_digest_word(digest_of(a)) == hx_digest_word(digest_of(b));
}

bool is_same_on_all(const rank *r, const void *object)
{
    uint64_t own = hx_digest_word(digest_of(object)), all[MAX_RANKS];
    CHECK(!r->transport.all_gather(r->transport.context, &own, all, sizeof own));
    for (unsigned i = 0; i < r->count; i++)
        if (all[i] != own)
            return false;
    return true;
}
