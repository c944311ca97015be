/* cmocka, with seeded randomness and checks of errors. Every test includes this first. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <heliox/heliox.h>

/* One stream for each program, for its main thread. The first draw prints the seed, which
 * HELIOX_TEST_SEED replaces. */
uint64_t random_bits(void);
uint64_t random_below(uint64_t bound);
double random_unit(void); /* in [-1, 1] */

/* Fail the test, showing the library's message, unless the call succeeded. */
#define assert_made(object) check_success((object) != NULL, #object, __FILE__, __LINE__)
#define assert_ok(status) check_success((status) == HX_OK, #status, __FILE__, __LINE__)

/* `failed` is true, and the error has this code and contains this text. Clears the error. */
#define assert_refused(failed, code, text) \
    (hx_error_clear(), check_refusal(failed, code, text, __FILE__, __LINE__))

__attribute__((noreturn)) void fail_with_error(const char *what, const char *file, int line);
void check_refusal(bool failed, hx_status code, const char *text, const char *file, int line);

static inline void check_success(bool succeeded, const char *what, const char *file, int line)
{
    if (!succeeded)
        fail_with_error(what, file, line);
}

#endif
