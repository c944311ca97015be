/* Device memory and its pool. */
#include "support/devices.h"

#include "base/memory.h"
#include "device/buffer.h"

#include <pthread.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static void on_each_device(void (*check)(hx_device *device))
{
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++) {
        assert_ok(hx_device_trim(devices[i]));
        assert_int_equal(hx_device_bytes(devices[i]), 0);
        check(devices[i]);
    }
}

static void check_round_trips(hx_device *device)
{
    const size_t sizes[] = {1, 63, 64, 4097, 2 * MIB + 1};
    for (size_t i = 0; i < HX_COUNT(sizes); i++) {
        HX_LOCAL unsigned char *sent = hx_allocate(sizes[i], 1);
        HX_LOCAL unsigned char *received = hx_allocate(sizes[i], 1);
        assert_made(sent);
        assert_made(received);
        for (size_t k = 0; k < sizes[i]; k++)
            sent[k] = (unsigned char)random_bits();
        HX_AUTO hx_buffer *buffer = hx_buffer_upload(device, sent, sizes[i]);
        assert_made(buffer);
        assert_int_equal((uintptr_t)buffer->data % 64, 0);
        assert_true(buffer->bytes >= sizes[i]);
        assert_ok(device->methods->download(device, received, buffer->data, sizes[i]));
        assert_memory_equal(sent, received, sizes[i]);
    }
}

static void bytes_come_back(void **state)
{
    (void)state;
    on_each_device(check_round_trips);
}

static void check_reuse(hx_device *device)
{
    hx_buffer *first = hx_buffer_create(device, MIB, HX_PUBLIC);
    assert_made(first);
    const void *address = first->data;
    hx_release(first);
    assert_int_equal(hx_device_bytes(device), MIB);

    HX_AUTO hx_buffer *small = hx_buffer_create(device, 64, HX_PUBLIC);
    HX_AUTO hx_buffer *large = hx_buffer_create(device, MIB + 64, HX_PUBLIC);
    HX_AUTO hx_buffer *again = hx_buffer_create(device, MIB, HX_PUBLIC);
    assert_made(small);
    assert_made(large);
    assert_made(again);
    assert_ptr_equal(again->data, address);
    assert_int_equal(hx_device_bytes(device), 2 * MIB + 128);
}

static void a_released_buffer_serves_the_next_of_its_size(void **state)
{
    (void)state;
    on_each_device(check_reuse);
}

static void check_trim(hx_device *device)
{
    HX_AUTO hx_buffer *kept = hx_buffer_create(device, MIB, HX_PUBLIC);
    hx_release(hx_buffer_create(device, 3 * MIB, HX_PUBLIC));
    assert_int_equal(hx_device_peak_bytes(device), 4 * MIB);
    assert_ok(hx_device_trim(device));
    assert_int_equal(hx_device_bytes(device), MIB);
    assert_int_equal(hx_device_peak_bytes(device), MIB);
}

static void trimming_keeps_only_what_is_in_use(void **state)
{
    (void)state;
    on_each_device(check_trim);
}

static void check_cap(hx_device *device)
{
    /* No buffer fits a later request, and together they take 500 MiB. */
    for (size_t i = 0; i < 1000; i++) {
        HX_AUTO hx_buffer *buffer = hx_buffer_create(device, (i + 1) * 1024, HX_PUBLIC);
        assert_made(buffer);
    }
    assert_true(hx_device_peak_bytes(device) < 70 * MIB);
}

static void the_pool_has_a_cap(void **state)
{
    (void)state;
    on_each_device(check_cap);
}

static void check_secrets(hx_device *device)
{
    if (device->kind != HX_DEVICE_CPU) {
        assert_refused(!hx_buffer_create(device, 64, HX_SECRET), HX_ERROR_SECURITY, device->name);
        return;
    }
    hx_buffer *secret = hx_buffer_create(device, MIB, HX_SECRET);
    assert_made(secret);
    assert_int_equal(hx_device_bytes(device), MIB);
    void *block = memset(secret->data, 0xff, MIB);
    hx_release(secret);

    HX_AUTO hx_buffer *public = hx_buffer_create(device, MIB, HX_PUBLIC);
    HX_AUTO hx_buffer *again = hx_buffer_create(device, MIB, HX_SECRET);
    assert_made(public);
    assert_made(again);
    assert_ptr_equal(again->data, block);
    assert_int_equal(hx_device_bytes(device), 2 * MIB);
    for (size_t i = 0; i < MIB; i++)
        assert_int_equal(((unsigned char *)again->data)[i], 0);

    hx_release(hx_buffer_create(device, 65 * MIB, HX_SECRET));
    hx_release(hx_buffer_create(device, 66 * MIB, HX_SECRET));
    assert_int_equal(hx_device_bytes(device), (2 + 66) * MIB);
}

static void secrets_stay_on_the_host_in_a_bounded_pool_of_their_own(void **state)
{
    (void)state;
    on_each_device(check_secrets);
}

/* A device with room for one block, which remembers whether the last that it freed was wiped. */
static struct {
    _Alignas(64) unsigned char block[256];
    bool taken, wiped;
} tiny;

static void *allocate_tiny(hx_device *device, size_t bytes)
{
    if (tiny.taken || bytes > sizeof tiny.block)
        return hx_fail_null(HX_ERROR_MEMORY, "%s is full", device->name);
    tiny.taken = true;
    return tiny.block;
}

static void free_tiny(hx_device *device, void *data, size_t bytes)
{
    (void)device;
    static const unsigned char zeros[sizeof tiny.block];
    tiny.wiped = memcmp(data, zeros, bytes) == 0;
    tiny.taken = false;
}

static hx_device tiny_device(void)
{
    static const hx_device_methods methods = {.allocate = allocate_tiny, .free = free_tiny};
    assert_ok(hx_device_trim(hx_host()));
    return (hx_device){.object.type = &hx_device_class,
                       .name = "tiny",
                       .methods = &methods,
                       .pool = hx_host()->pool};
}

static void a_full_device_is_trimmed_before_it_refuses(void **state)
{
    (void)state;
    hx_device device = tiny_device();
    hx_release(hx_buffer_create(&device, 64, HX_PUBLIC));
    assert_true(tiny.taken);
    hx_buffer *larger = hx_buffer_create(&device, 256, HX_PUBLIC);
    assert_made(larger);
    assert_int_equal(hx_error_code(), HX_OK);
    assert_refused(!hx_buffer_create(&device, 64, HX_PUBLIC), HX_ERROR_MEMORY, "tiny is full");
    assert_int_equal(hx_device_bytes(&device), 256);
    hx_release(larger);
    assert_ok(hx_device_trim(&device));
}

static void secrets_are_wiped(void **state)
{
    (void)state;
    hx_device device = tiny_device();
    hx_buffer *secret = hx_buffer_create(&device, 200, HX_SECRET);
    assert_made(secret);
    memset(secret->data, 0xff, 200);
    tiny.wiped = false;
    hx_release(secret);
    assert_ok(hx_device_trim(&device));
    assert_true(tiny.wiped);
}

/* Returns its argument if another thread ever wrote to a buffer that this one held. */
static void *churn(void *mark)
{
    unsigned char pattern[4096];
    memset(pattern, *(unsigned char *)mark, sizeof pattern);
    for (size_t i = 0; i < 20000; i++) {
        HX_AUTO hx_buffer *buffer = hx_buffer_upload(hx_host(), pattern, sizeof pattern);
        if (!buffer || memcmp(buffer->data, pattern, sizeof pattern) != 0)
            return mark;
    }
    return NULL;
}

static void threads_share_the_pool(void **state)
{
    (void)state;
    unsigned char marks[] = {1, 2, 3, 4};
    pthread_t threads[HX_COUNT(marks)];
    for (size_t i = 0; i < HX_COUNT(marks); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &marks[i]), 0);
    for (size_t i = 0; i < HX_COUNT(marks); i++) {
        void *clash;
        assert_int_equal(pthread_join(threads[i], &clash), 0);
        assert_null(clash);
    }
    assert_ok(hx_device_trim(hx_host()));
    assert_int_equal(hx_device_bytes(hx_host()), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_come_back),
        cmocka_unit_test(a_released_buffer_serves_the_next_of_its_size),
        cmocka_unit_test(trimming_keeps_only_what_is_in_use),
        cmocka_unit_test(the_pool_has_a_cap),
        cmocka_unit_test(secrets_stay_on_the_host_in_a_bounded_pool_of_their_own),
        cmocka_unit_test(a_full_device_is_trimmed_before_it_refuses),
        cmocka_unit_test(secrets_are_wiped),
        cmocka_unit_test(threads_share_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
