#include "support/check.h"

#include "base/object.h"

#include <pthread.h>

static unsigned destroyed;

static void count_destruction(void *object)
{
    (void)object;
    destroyed++;
}

static const hx_class apple_class = {.name = "hx_apple", .destroy = count_destruction};
static const hx_class pear_class = {.name = "hx_pear"};
static const hx_class rock_class = {
    .name = "hx_rock", .destroy = count_destruction, .permanent = true};

static hx_object *make(const hx_class *type)
{
    destroyed = 0;
    hx_object *object = hx_object_create(type, sizeof *object);
    assert_made(object);
    return object;
}

static void the_last_release_destroys(void **state)
{
    (void)state;
    hx_object *apple = make(&apple_class);
    assert_ptr_equal(hx_retain(apple), apple);
    hx_release(apple);
    assert_int_equal(destroyed, 0);
    hx_release(apple);
    assert_int_equal(destroyed, 1);

    hx_object rock = {.type = &rock_class};
    hx_release(hx_retain(&rock));
    hx_release(&rock);
    assert_null(hx_retain(NULL));
    hx_release(NULL);
    assert_int_equal(destroyed, 1);
}

static void scopes_release_what_was_not_taken(void **state)
{
    (void)state;
    hx_object *kept;
    {
        HX_AUTO hx_object *dropped = make(&apple_class);
        HX_AUTO hx_object *taken = make(&apple_class);
        kept = hx_take(&taken);
        assert_null(taken);
    }
    assert_int_equal(destroyed, 1);
    hx_release(kept);
    assert_int_equal(destroyed, 2);
    assert_refused(!hx_take(NULL), HX_ERROR_ARGUMENT, "take:");
}

static void *churn(void *object)
{
    for (unsigned i = 0; i < 200000; i++)
        hx_release(hx_retain(object));
    return NULL;
}

static void threads_share_an_object(void **state)
{
    (void)state;
    hx_object *apple = make(&apple_class);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, churn, apple), 0);
    churn(apple);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(destroyed, 0);
    hx_release(apple);
    assert_int_equal(destroyed, 1);
}

static void handles_are_checked(void **state)
{
    (void)state;
    HX_AUTO hx_object *pear = make(&pear_class);
    assert_true(hx_check("eat", pear, &pear_class));
    assert_refused(!hx_check("eat", pear, &apple_class), HX_ERROR_ARGUMENT,
                   "eat: expected an hx_apple, but was given an hx_pear");
    assert_refused(!hx_check("eat", NULL, &apple_class), HX_ERROR_ARGUMENT, "was given NULL");
    assert_refused(!hx_check("eat", hx_fail_null(HX_ERROR_MEMORY, "the cause"), &apple_class),
                   HX_ERROR_MEMORY, "the cause");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_release_destroys),
        cmocka_unit_test(scopes_release_what_was_not_taken),
        cmocka_unit_test(threads_share_an_object),
        cmocka_unit_test(handles_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
