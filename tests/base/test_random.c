#include "support/check.h"

#include "base/random.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t rotate_left(uint32_t x, int bits)
{
    return x << bits | x >> (32 - bits);
}

/* Bernstein's ChaCha20, with a 64-bit counter and a 64-bit nonce, on a little-endian host. */
static void reference_block(const hx_seed *seed, uint64_t stream, uint64_t block, uint32_t out[16])
{
    static const char constants[] = "expand 32-byte k";
    uint32_t start[16];
    memcpy(start, constants, 4 * sizeof *start);
    memcpy(start + 4, seed->bytes, sizeof seed->bytes);
    memcpy(start + 12, &block, sizeof block);
    memcpy(start + 14, &stream, sizeof stream);
    memcpy(out, start, sizeof start);
    for (unsigned round = 0; round < 20; round++)
        for (unsigned column = 0; column < 4; column++) {
            uint32_t *x[4];
            for (unsigned row = 0; row < 4; row++)
                x[row] = &out[4 * row + (column + round % 2 * row) % 4];
            const int rotations[] = {16, 12, 8, 7};
            for (unsigned step = 0; step < 4; step++) {
                unsigned sum = step % 2 * 2;
                *x[sum] += *x[sum + 1];
                *x[3 - sum] = rotate_left(*x[3 - sum] ^ *x[sum], rotations[step]);
            }
        }
    for (unsigned i = 0; i < 16; i++)
        out[i] += start[i];
}

static void streams_are_chacha20(void **state)
{
    (void)state;
    enum {
        BLOCKS = 20
    };
    const uint64_t first_blocks[] = {0, 1, UINT32_MAX - 3};
    for (size_t i = 0; i < 3; i++) {
        hx_seed seed;
        for (size_t byte = 0; byte < sizeof seed.bytes; byte++)
            seed.bytes[byte] = (unsigned char)random_bits();
        uint64_t stream = random_bits();
        uint32_t expected[BLOCKS][16], found[BLOCKS][16];
        for (size_t block = 0; block < BLOCKS; block++)
            reference_block(&seed, stream, first_blocks[i] + block, expected[block]);
        memset(found, 0xff, sizeof found);
        hx_seed_expand(&seed, stream, first_blocks[i], found, sizeof found - 4);
        expected[BLOCKS - 1][15] = UINT32_MAX;
        assert_memory_equal(found, expected, sizeof found);
    }
}

static void a_forked_child_draws_other_seeds(void **state)
{
    (void)state;
    hx_seed before, parent, child;
    assert_ok(hx_seed_draw(&before));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t process = fork();
    if (process == 0)
        _exit(hx_seed_draw(&child) != HX_OK || write(ends[1], &child, sizeof child) < 0);
    assert_true(process > 0);
    close(ends[1]);
    assert_ok(hx_seed_draw(&parent));
    assert_int_equal(read(ends[0], &child, sizeof child), sizeof child);
    close(ends[0]);
    assert_int_equal(waitpid(process, NULL, 0), process);
    assert_memory_not_equal(&parent, &before, sizeof parent);
    assert_memory_not_equal(&child, &before, sizeof child);
    assert_memory_not_equal(&child, &parent, sizeof child);
}

static void wiping_clears_just_its_bytes(void **state)
{
    (void)state;
    char secret[] = "secret";
    hx_wipe(secret + 1, 4);
    hx_wipe(NULL, 0);
    assert_memory_equal(secret, "s\0\0\0\0t", sizeof secret);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_are_chacha20),
        cmocka_unit_test(a_forked_child_draws_other_seeds),
        cmocka_unit_test(wiping_clears_just_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
