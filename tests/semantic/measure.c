#include "measure.h"

#include <math.h>
#include <stdlib.h>

double tensor_distance(const hx_tensor *a, const hx_tensor *b)
{
    assert_made(a);
    assert_made(b);
    assert_int_equal(hx_tensor_rank(a), hx_tensor_rank(b));
    for (size_t axis = 0; axis < hx_tensor_rank(a); axis++)
        assert_int_equal(hx_tensor_extent(a, axis), hx_tensor_extent(b, axis));
    size_t bytes = hx_tensor_bytes(a), count = bytes / sizeof(double);
    double *both = malloc(2 * bytes), most = 0;
    assert_made(both);
    assert_ok(hx_tensor_read(a, both, bytes));
    assert_ok(hx_tensor_read(b, both + count, bytes));
    for (size_t i = 0; i < count; i++)
        most = isnan(both[i] - both[count + i]) ? INFINITY
                                                : fmax(most, fabs(both[i] - both[count + i]));
    free(both);
    return most;
}

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

uint64_t first_seed(void)
{
    return setting("HELIOX_TEST_SEED", 1);
}

uint64_t seed_count(uint64_t usual)
{
    return setting("HELIOX_TEST_SEEDS", usual);
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double print_spread(const char *what, double *bits, size_t count)
{
    if (count == 0)
        return 0;
    qsort(bits, count, sizeof *bits, compare_reals);
    size_t within = 0;
    while (within < count && bits[within] <= 6)
        within++;
    print_message("%s, in bits, over %zu: least %.2f, quartiles %.1f %.1f %.1f, nine in ten %.1f, "
                  "most %.1f; %zu within 6\n",
                  what, count, bits[0], bits[count / 4], bits[count / 2], bits[3 * count / 4],
                  bits[9 * count / 10], bits[count - 1], within);
    return bits[count / 2];
}
