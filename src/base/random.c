#include "base/random.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

_Static_assert(sizeof(hx_seed) == crypto_stream_chacha20_KEYBYTES, "a seed is a ChaCha20 key");

static bool sodium_started;

static void start_sodium(void)
{
    sodium_started = sodium_init() >= 0;
}

/* sodium_init takes a lock on every call, which a fork by another thread could leave held. */
bool hx_start_sodium(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, start_sodium) == 0 && sodium_started;
}

hx_status hx_seed_draw(hx_seed *seed)
{
    if (!hx_start_sodium())
        return hx_fail(HX_ERROR_SYSTEM, "randomness: libsodium could not start; check that the "
                                        "process may call getrandom or read /dev/urandom");
    randombytes_buf(seed->bytes, sizeof seed->bytes);
    return HX_OK;
}

void hx_seed_expand(const hx_seed *seed, uint64_t stream, uint64_t first_block, void *out,
                    size_t bytes)
{
    (void)hx_start_sodium();
    unsigned char nonce[crypto_stream_chacha20_NONCEBYTES];
    for (size_t i = 0; i < sizeof nonce; i++)
        nonce[i] = (unsigned char)(stream >> 8 * i);
    memset(out, 0, bytes);
    (void)crypto_stream_chacha20_xor_ic(out, out, bytes, nonce, first_block, seed->bytes);
}

void hx_wipe(void *memory, size_t bytes)
{
    if (bytes > 0)
        sodium_memzero(memory, bytes);
}

void hx_seed_derive(const hx_seed *seed, uint64_t stream, hx_seed *derived)
{
    hx_seed_expand(seed, stream, 0, derived->bytes, sizeof derived->bytes);
}
