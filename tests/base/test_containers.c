/* Arrays, text and the interner. */
#include "support/check.h"

#include "base/interner.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static void arrays_grow_and_survive_a_refusal(void **state)
{
    (void)state;
    HX_ARRAY(size_t) squares = {0};
    for (size_t i = 0; i < 1000; i++)
        assert_true(hx_append(&squares, i * i));
    assert_refused(!hx_reserve(&squares.items, &squares.capacity, SIZE_MAX / 4, sizeof(size_t)),
                   HX_ERROR_MEMORY, "out of host memory");
    assert_int_equal(squares.count, 1000);
    for (size_t i = 0; i < squares.count; i++)
        assert_int_equal(squares.items[i], i * i);
    hx_free(squares.items);

    HX_LOCAL void *nothing = hx_duplicate(NULL, 0, 8);
    assert_made(nothing);
}

static void text_accumulates(void **state)
{
    (void)state;
    HX_AUTO hx_text *text = hx_text_create();
    assert_string_equal(hx_text_chars(text), "");
    char expected[8192];
    for (int i = 0, length = 0; i < 100; i++) {
        hx_print(text, "%*d,", i, i);
        length += snprintf(expected + length, sizeof expected - (size_t)length, "%*d,", i, i);
        assert_string_equal(hx_text_so_far(text), expected);
    }
    assert_ptr_equal(hx_text_finish(text), text);
}

static void failed_text_is_never_finished(void **state)
{
    (void)state;
    hx_text *text = hx_text_create();
    assert_made(text);
    text->failed = true;
    hx_print(text, "lost");
    assert_string_equal(hx_text_so_far(text), "");
    assert_null(hx_text_finish(text));

    hx_print(NULL, "lost");
    assert_null(hx_text_finish(NULL));
    assert_string_equal(hx_text_so_far(NULL), "");
    assert_refused(!hx_text_chars(NULL), HX_ERROR_ARGUMENT, "hx_text");
}

/* Keys are mostly zeros, so that they repeat, and differ in length or in one byte alone. */
static void interning_matches_a_linear_search(void **state)
{
    (void)state;
    enum {
        ROUNDS = 4000,
        LONGEST = 20
    };
    static struct {
        unsigned char key[LONGEST];
        size_t bytes;
        const void *copy;
    } seen[ROUNDS];
    uint32_t count = 0;
    hx_interner interner = {0};
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned char key[LONGEST] = {0};
        size_t bytes = random_below(LONGEST + 1);
        key[random_below(LONGEST)] = (unsigned char)random_below(8);
        uint32_t number = 0;
        while (number < count &&
               (seen[number].bytes != bytes || memcmp(seen[number].key, key, bytes) != 0))
            number++;
        assert_int_equal(hx_interner_find(&interner, key, bytes),
                         number < count ? number : HX_NONE);
        assert_int_equal(hx_intern(&interner, key, bytes), number);
        if (number == count) {
            memcpy(seen[count].key, key, bytes);
            seen[count].bytes = bytes;
            seen[count++].copy = hx_interned_key(&interner, number);
        }
        assert_ptr_equal(hx_interned_key(&interner, number), seen[number].copy);
        assert_memory_equal(seen[number].copy, key, bytes);
    }
    hx_interner_clear(&interner);
    assert_int_equal(hx_interner_find(&interner, seen[0].key, seen[0].bytes), HX_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_grow_and_survive_a_refusal),
        cmocka_unit_test(text_accumulates),
        cmocka_unit_test(failed_text_is_never_finished),
        cmocka_unit_test(interning_matches_a_linear_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
