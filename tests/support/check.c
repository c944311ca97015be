#include "support/check.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
uint64_t random_bits(void)
{
    static uint64_t state;
    static bool seeded;
    if (!seeded) {
        const char *given = getenv("HELIOX_TEST_SEED");
        state = given ? strtoull(given, NULL, 0) : 1;
        seeded = true;
        print_message("HELIOX_TEST_SEED=%" PRIu64 "\n", state);
    }
    state += 0x9e3779b97f4a7c15;
    uint64_t mixed = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t bound)
{
    return (uint64_t)((__uint128_t)random_bits() * bound >> 64);
}

double random_unit(void)
{
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

void fail_with_error(const char *what, const char *file, int line)
{
    print_error("%s failed: %s\n", what, hx_error_message());
    _fail(file, line);
    abort();
}

void check_refusal(bool failed, hx_status code, const char *text, const char *file, int line)
{
    if (!failed || hx_error_code() != code || !strstr(hx_error_message(), text)) {
        print_error("expected error %d with \"%s\"; the call %s, with error %d: %s\n", code, text,
                    failed ? "failed" : "succeeded", hx_error_code(), hx_error_message());
        _fail(file, line);
    }
    hx_error_clear();
}
