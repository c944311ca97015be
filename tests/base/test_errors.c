#include "support/check.h"

#include "base/error.h"

#include <pthread.h>
#include <string.h>

static void an_error_lasts_until_cleared(void **state)
{
    (void)state;
    assert_int_equal(hx_fail(HX_ERROR_STATE, "add: depths %d and %d", 2, 0), HX_ERROR_STATE);
    assert_int_equal(hx_failure(), HX_ERROR_STATE);
    hx_set_error(HX_ERROR_DEVICE, "run: %s", hx_error_message());
    assert_int_equal(hx_error_code(), HX_ERROR_DEVICE);
    assert_string_equal(hx_error_message(), "run: add: depths 2 and 0");
    hx_error_clear();
    assert_int_equal(hx_error_code(), HX_OK);
    assert_string_equal(hx_error_message(), "");
    assert_int_not_equal(hx_failure(), HX_OK);
}

static void long_messages_are_cut(void **state)
{
    (void)state;
    hx_set_error(HX_ERROR_ARGUMENT, "%*s", 2 * HX_MESSAGE_BYTES, "end");
    assert_int_equal(strlen(hx_error_message()), HX_MESSAGE_BYTES - 1);
}

static void *fail_elsewhere(void *found)
{
    *(hx_status *)found = hx_error_code();
    return hx_fail_null(HX_ERROR_MEMORY, "there");
}

static void each_thread_has_its_own(void **state)
{
    (void)state;
    hx_set_error(HX_ERROR_STATE, "here");
    hx_status found = HX_ERROR_SYSTEM;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &found), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(found, HX_OK);
    assert_string_equal(hx_error_message(), "here");
}

typedef struct old_options {
    size_t size, first;
} old_options;

typedef struct new_options {
    size_t size, first, second;
} new_options;

static void options_cross_versions(void **state)
{
    (void)state;
    new_options newer = {1, 1, 1};
    assert_ok(hx_read_options("call", HX_OPTIONS(old_options, .first = 7), &newer, sizeof newer));
    assert_true(newer.first == 7 && newer.second == 0);

    old_options older;
    assert_ok(hx_read_options("call", HX_OPTIONS(new_options, .first = 8), &older, sizeof older));
    assert_int_equal(older.first, 8);
    assert_refused(hx_read_options("call", HX_OPTIONS(new_options, .second = 1), &older,
                                   sizeof older) != HX_OK,
                   HX_ERROR_ARGUMENT, "link a newer library");
}

static void malformed_options_are_refused(void **state)
{
    (void)state;
    old_options out;
    assert_refused(hx_read_options("call", NULL, &out, sizeof out) != HX_OK, HX_ERROR_ARGUMENT,
                   "call: the options are NULL");
    const size_t sizes[] = {0, sizeof(size_t) - 1, sizeof(size_t) + 4, SIZE_MAX};
    for (size_t i = 0; i < 4; i++)
        assert_refused(hx_read_options("call", &(old_options){sizes[i], 0}, &out, sizeof out) !=
                           HX_OK,
                       HX_ERROR_ARGUMENT, "set it with sizeof");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_lasts_until_cleared),  cmocka_unit_test(long_messages_are_cut),
        cmocka_unit_test(each_thread_has_its_own),       cmocka_unit_test(options_cross_versions),
        cmocka_unit_test(malformed_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
