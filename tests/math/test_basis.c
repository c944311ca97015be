#include "support/check.h"

#include "math/basis.h"

#include <string.h>

/* The reference is an array of flags. */
typedef struct flags {
    bool has[HX_MAX_PRIMES];
} flags;

/* Often empty, full, or within one word. */
static hx_basis random_basis(flags *members)
{
    hx_basis basis = HX_NO_PRIMES;
    uint64_t density = random_below(5);
    uint64_t only_word = random_below(2 * HX_BASIS_WORDS);
    for (unsigned id = 0; id < HX_MAX_PRIMES; id++) {
        members->has[id] =
            random_below(4) < density && (only_word >= HX_BASIS_WORDS || id / 64 == only_word);
        if (members->has[id])
            basis = hx_basis_with(basis, id);
    }
    return basis;
}

static void set_operations_match_flags(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 2000; round++) {
        flags x, y;
        hx_basis a = random_basis(&x), b = random_basis(&y);
        bool within = true, disjoint = true, empty = true;
        for (unsigned id = 0; id < HX_MAX_PRIMES; id++) {
            assert_int_equal(hx_basis_has(a, id), x.has[id]);
            assert_int_equal(hx_basis_has(hx_basis_union(a, b), id), x.has[id] || y.has[id]);
            assert_int_equal(hx_basis_has(hx_basis_common(a, b), id), x.has[id] && y.has[id]);
            assert_int_equal(hx_basis_has(hx_basis_minus(a, b), id), x.has[id] && !y.has[id]);
            within &= !x.has[id] || y.has[id];
            disjoint &= !x.has[id] || !y.has[id];
            empty &= !x.has[id];
        }
        assert_int_equal(hx_basis_within(a, b), within);
        assert_int_equal(hx_basis_disjoint(a, b), disjoint);
        assert_int_equal(hx_basis_is_empty(a), empty);
        assert_int_equal(hx_basis_equal(a, b), memcmp(&x, &y, sizeof x) == 0);
    }
}

static void rows_ascend_with_ids(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 2000; round++) {
        flags members;
        hx_basis basis = random_basis(&members);
        unsigned ids[HX_MAX_PRIMES] = {0}, count = 0, visited = 0;
        for (unsigned id = 0; id < HX_MAX_PRIMES; id++) {
            assert_int_equal(hx_basis_row(basis, id), count);
            if (members.has[id])
                ids[count++] = id;
        }
        HX_FOR_EACH_PRIME (id, basis)
            assert_int_equal(id, ids[visited++]);
        assert_int_equal(visited, count);
        assert_int_equal(hx_basis_count(basis), count);
    }
}

static void ranges_cross_words(void **state)
{
    (void)state;
    for (unsigned first = 0; first <= HX_MAX_PRIMES; first++) {
        unsigned count = (unsigned)random_below(HX_MAX_PRIMES - first + 1);
        hx_basis range = hx_basis_range(first, count);
        for (unsigned id = 0; id < HX_MAX_PRIMES; id++)
            assert_int_equal(hx_basis_has(range, id), id >= first && id < first + count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations_match_flags),
        cmocka_unit_test(rows_ascend_with_ids),
        cmocka_unit_test(ranges_cross_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
