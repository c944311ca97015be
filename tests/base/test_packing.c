/* Random intervals, checked pair by pair. */
#include "support/check.h"

#include "base/memory.h"
#include "base/packing.h"

#define MOST 300

static size_t most_live(const hx_interval *intervals, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t live = 0, time = intervals[i].first;
        for (size_t k = 0; k < count; k++)
            live += intervals[k].first <= time && time <= intervals[k].last ? intervals[k].size : 0;
        most = HX_MAX(most, live);
    }
    return most;
}

static void those_that_meet_lie_apart(void **state)
{
    (void)state;
    for (size_t round = 0; round < 100; round++) {
        hx_interval all[MOST];
        size_t count = round == 0 ? 0 : random_below(MOST), total;
        size_t span = (size_t)1 << random_below(14);
        bool equal = round % 2;
        for (size_t i = 0; i < count; i++) {
            all[i] =
                (hx_interval){.size = equal ? 3 : random_below(40), .first = random_below(span)};
            all[i].last = all[i].first + random_below(1 + (span >> random_below(6)));
        }
        assert_ok(hx_pack_intervals(all, count, &total));
        for (const hx_interval *a = all; a < all + count; a++) {
            assert_true(a->offset + a->size <= total);
            for (const hx_interval *b = all; a->size > 0 && b < a; b++)
                assert_true(b->size == 0 || a->last < b->first || b->last < a->first ||
                            a->offset + a->size <= b->offset || b->offset + b->size <= a->offset);
        }
        /* For equal sizes, first fit in the order of their starts is the best there is. */
        size_t least = most_live(all, count);
        assert_in_range(total, least, least + least / (equal ? 32 : 4));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(those_that_meet_lie_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
