/* A set of prime ids. A polynomial over a basis stores one row for each, in ascending order. */
#ifndef HX_MATH_BASIS_H
#define HX_MATH_BASIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HX_MAX_PRIMES 256
#define HX_BASIS_WORDS (HX_MAX_PRIMES / 64)

typedef struct hx_basis {
    uint64_t bits[HX_BASIS_WORDS];
} hx_basis;

#define HX_NO_PRIMES ((hx_basis){{0}})

// NOLINTBEGIN(bugprone-macro-parentheses): `id` is declared here
#define HX_FOR_EACH_PRIME(id, basis)                                  \
    for (unsigned id = hx_basis_next(basis, 0); (id) < HX_MAX_PRIMES; \
         (id) = hx_basis_next(basis, (id) + 1))
// NOLINTEND(bugprone-macro-parentheses)

static inline bool hx_basis_has(hx_basis basis, unsigned id)
{
    return basis.bits[id / 64] >> id % 64 & 1;
}

static inline hx_basis hx_basis_with(hx_basis basis, unsigned id)
{
    basis.bits[id / 64] |= (uint64_t)1 << id % 64;
    return basis;
}

/* The ids first, first + 1, ... */
static inline hx_basis hx_basis_range(unsigned first, unsigned count)
{
    hx_basis basis = HX_NO_PRIMES;
    for (unsigned i = 0; i < count; i++)
        basis = hx_basis_with(basis, first + i);
    return basis;
}

static inline hx_basis hx_basis_union(hx_basis a, hx_basis b)
{
    for (unsigned i = 0; i < HX_BASIS_WORDS; i++)
        a.bits[i] |= b.bits[i];
    return a;
}

static inline hx_basis hx_basis_common(hx_basis a, hx_basis b)
{
    for (unsigned i = 0; i < HX_BASIS_WORDS; i++)
        a.bits[i] &= b.bits[i];
    return a;
}

static inline hx_basis hx_basis_minus(hx_basis a, hx_basis b)
{
    for (unsigned i = 0; i < HX_BASIS_WORDS; i++)
        a.bits[i] &= ~b.bits[i];
    return a;
}

static inline bool hx_basis_is_empty(hx_basis basis)
{
    uint64_t any = 0;
    for (unsigned i = 0; i < HX_BASIS_WORDS; i++)
        any |= basis.bits[i];
    return any == 0;
}

static inline bool hx_basis_within(hx_basis part, hx_basis whole)
{
    return hx_basis_is_empty(hx_basis_minus(part, whole));
}

static inline bool hx_basis_disjoint(hx_basis a, hx_basis b)
{
    return hx_basis_is_empty(hx_basis_common(a, b));
}

static inline bool hx_basis_equal(hx_basis a, hx_basis b)
{
    return hx_basis_within(a, b) && hx_basis_within(b, a);
}

static inline unsigned hx_basis_count(hx_basis basis)
{
    unsigned count = 0;
    for (unsigned i = 0; i < HX_BASIS_WORDS; i++)
        count += (unsigned)__builtin_popcountll(basis.bits[i]);
    return count;
}

/* The row that holds a prime: how many smaller ids the basis has. */
static inline unsigned hx_basis_row(hx_basis basis, unsigned id)
{
    unsigned row = (unsigned)__builtin_popcountll(basis.bits[id / 64] & ~(UINT64_MAX << id % 64));
    for (unsigned i = 0; i < id / 64; i++)
        row += (unsigned)__builtin_popcountll(basis.bits[i]);
    return row;
}

/* The smallest id that is at least `from`, or HX_MAX_PRIMES. */
static inline unsigned hx_basis_next(hx_basis basis, unsigned from)
{
    for (; from < HX_MAX_PRIMES; from = (from / 64 + 1) * 64) {
        uint64_t rest = basis.bits[from / 64] >> from % 64;
        if (rest)
            return from + (unsigned)__builtin_ctzll(rest);
    }
    return HX_MAX_PRIMES;
}

/* The prime that a row holds. */
static inline unsigned hx_prime_of_row(hx_basis primes, size_t row)
{
    unsigned id = hx_basis_next(primes, 0);
    for (; row > 0; row--)
        id = hx_basis_next(primes, id + 1);
    return id;
}

#endif
