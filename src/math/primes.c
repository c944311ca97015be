#include "math/primes.h"

#include "base/memory.h"
#include "math/modular.h"

#define HX_WORD_BITS 64
#include "math/word.h"

/* No composite below 2^78 is a strong probable prime to all of these bases (Sorenson and Webster,
 * Math. Comp. 86, 2017). */
static const uint64_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};

/* The Miller-Rabin test of an odd n > base. */
static bool is_strong_probable_prime(uint64_t n, uint64_t base)
{
    int twos = __builtin_ctzll(n - 1);
    uint64_t power = hx_mod_power(base, (n - 1) >> twos, n);
    if (power == 1)
        return true;
    for (int i = 1; i < twos && power != n - 1; i++)
        power = hx_mod_multiply(power, power, n);
    return power == n - 1;
}

bool hx_is_prime(uint64_t n)
{
    if (n < 2)
        return false;
    for (size_t i = 0; i < HX_COUNT(bases); i++)
        if (n % bases[i] == 0)
            return n == bases[i];
    for (size_t i = 0; i < HX_COUNT(bases); i++)
        if (!is_strong_probable_prime(n, bases[i]))
            return false;
    return true;
}

uint64_t hx_prime_below(uint64_t bound, unsigned log_n)
{
    uint64_t step = (uint64_t)2 << log_n;
    if (bound < 2)
        return 0;
    for (uint64_t q = (bound - 2) / step * step + 1; q > 1; q -= step)
        if (hx_is_prime(q))
            return q;
    return 0;
}

uint64_t hx_prime_above(uint64_t bound, unsigned log_n)
{
    uint64_t step = (uint64_t)2 << log_n;
    uint64_t q = (bound + step - 1) / step * step + 1;
    while (!hx_is_prime(q))
        q += step;
    return q;
}

static shoup_factor factor_of(uint64_t value, uint64_t q)
{
    return (shoup_factor){value, (word)(((wide)value << HX_WORD_BITS) / q)};
}

/* x^((q - 1)/2N) has order exactly 2N when its N-th power is -1, as for every non-residue x. */
static uint64_t any_root(uint64_t q, unsigned log_n)
{
    for (uint64_t x = 2;; x++) {
        uint64_t root = hx_mod_power(x, (q - 1) >> (log_n + 1), q);
        if (hx_mod_power(root, (uint64_t)1 << log_n, q) == q - 1)
            return root;
    }
}

uint64_t hx_smallest_root(uint64_t q, unsigned log_n)
{
    /* The primitive roots are the odd powers of any one, and those past N negate those before. */
    uint64_t root = any_root(q, log_n);
    shoup_factor square = factor_of(hx_mod_multiply(root, root, q), q);
    uint64_t smallest = root;
    for (size_t exponent = 1; exponent < (size_t)1 << log_n; exponent += 2) {
        uint64_t magnitude = HX_MIN(root, q - root);
        smallest = HX_MIN(smallest, magnitude);
        root = below(shoup_lazy(root, square, q), q);
    }
    return smallest;
}

void hx_reversed_powers(uint64_t root, uint64_t q, unsigned log_n, uint64_t *powers)
{
    /* For k < m, both below N, and m a power of two: bit_reverse(m + k) = N/2m + bit_reverse(k). */
    size_t n = (size_t)1 << log_n;
    powers[0] = 1;
    for (size_t m = 1; m < n; m *= 2) {
        shoup_factor step = factor_of(hx_mod_power(root, n / (2 * m), q), q);
        for (size_t k = 0; k < m; k++)
            powers[m + k] = below(shoup_lazy(powers[k], step, q), q);
    }
}
