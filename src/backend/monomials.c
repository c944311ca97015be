#include "backend/monomials.h"

#include "base/memory.h"
#include "math/host_words.h"
#include "math/modular.h"

hx_buffer *hx_monomial_table(const hx_params *params, unsigned v, hx_device *device)
{
    size_t stored = params->n >> v;
    size_t bytes = hx_basis_count(hx_all_primes(params)) * hx_row_bytes(params) >> v;
    HX_LOCAL void *words = hx_allocate(bytes, 1);
    if (!words)
        return NULL;
    HX_FOR_EACH_PRIME (id, hx_all_primes(params)) {
        /* Stored word bit_reverse(j) is w^(2j + 1), for w = root^(2^v). */
        const hx_prime *prime = &params->primes[id];
        uint64_t w = hx_mod_power(prime->root, (uint64_t)1 << v, prime->q);
        uint64_t w_squared = hx_mod_multiply(w, w, prime->q);
        uint64_t word = hx_mod_multiply(w, prime->r, prime->q);
        for (uint32_t j = 0; j < stored; j++, word = hx_mod_multiply(word, w_squared, prime->q))
            hx_set_word(words, params->word_bits,
                        id * stored + hx_bit_reverse(j, params->log_n - v), word);
    }
    return hx_buffer_upload(device, words, bytes);
}
