/* Tensors: their shapes, views and moves. */
#include "support/devices.h"

#include "base/memory.h"
#include "device/tensor.h"

#define RANK 3
#define ELEMENTS 140

static const size_t full_shape[RANK] = {4, 5, 7};

/* Each element is its own index. */
static hx_tensor *counting_tensor(void)
{
    uint32_t elements[ELEMENTS];
    for (uint32_t i = 0; i < ELEMENTS; i++)
        elements[i] = i;
    hx_tensor *tensor = hx_tensor_create(HX_UINT32, elements, full_shape, RANK);
    assert_made(tensor);
    return tensor;
}

static void each_type_is_copied_in_and_out(void **state)
{
    (void)state;
    const size_t sizes[] = {
        [HX_UINT32] = 4, [HX_UINT64] = 8, [HX_FLOAT64] = 8, [HX_COMPLEX128] = 16};
    for (hx_dtype dtype = HX_UINT32; dtype <= HX_COMPLEX128; dtype++) {
        uint64_t given[12], received[13] = {0};
        for (size_t i = 0; i < HX_COUNT(given); i++)
            given[i] = random_bits();
        HX_AUTO hx_tensor *tensor = hx_tensor_create(dtype, given, (size_t[]){2, 3}, 2);
        assert_made(tensor);
        assert_int_equal(hx_tensor_dtype(tensor), dtype);
        assert_int_equal(hx_tensor_rank(tensor), 2);
        assert_int_equal(hx_tensor_extent(tensor, 1), 3);
        assert_int_equal(hx_tensor_bytes(tensor), 6 * sizes[dtype]);
        assert_ptr_equal(hx_tensor_device(tensor), hx_device_get("cpu"));

        given[0]++;
        assert_ok(hx_tensor_read(tensor, received, sizeof received));
        given[0]--;
        assert_memory_equal(received, given, 6 * sizes[dtype]);
        assert_int_equal(received[6 * sizes[dtype] / 8], 0);
    }
}

/* The part of the counting tensor that a view shows. */
typedef struct window {
    size_t start[RANK], count[RANK], step[RANK];
} window;

static void assert_shows(const hx_tensor *view, const window *w)
{
    uint32_t found[ELEMENTS];
    assert_ok(hx_tensor_read(view, found, sizeof found));
    assert_memory_equal(view->shape, w->count, sizeof w->count);
    size_t index = 0;
    for (size_t i = 0; i < w->count[0]; i++)
        for (size_t j = 0; j < w->count[1]; j++)
            for (size_t k = 0; k < w->count[2]; k++)
                assert_int_equal(found[index++], (w->start[0] + i * w->step[0]) * 35 +
                                                     (w->start[1] + j * w->step[1]) * 7 +
                                                     w->start[2] + k * w->step[2]);
}

static hx_tensor *random_slice(const hx_tensor *tensor, window *w)
{
    size_t axis = random_below(RANK), step = 1 + random_below(3);
    size_t start = random_below((w->count[axis] + 1) / 2);
    size_t count = 1 + random_below((w->count[axis] - 1 - start) / step + 1);
    w->start[axis] += start * w->step[axis];
    w->count[axis] = count;
    w->step[axis] *= step;
    return hx_tensor_slice(tensor, axis, start, count, step);
}

static void slices_of_slices_move_between_devices(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    size_t device_count = test_devices(devices);
    for (size_t trial = 0; trial < 200; trial++) {
        window w = {.count = {4, 5, 7}, .step = {1, 1, 1}};
        HX_AUTO hx_tensor *tensor = counting_tensor();
        for (size_t turn = 0; turn < 4; turn++) {
            hx_device *device = devices[random_below(device_count)];
            HX_AUTO hx_tensor *parent = hx_take(&tensor);
            HX_AUTO hx_tensor *moved = hx_tensor_to(parent, device);
            assert_made(moved);
            assert_ptr_equal(hx_tensor_device(moved), device);
            assert_int_equal(moved->buffer == parent->buffer, device->pool == parent->device->pool);
            assert_shows(moved, &w);
            tensor = random_slice(moved, &w);
            assert_made(tensor);
            assert_ptr_equal(tensor->buffer, moved->buffer);
            assert_shows(tensor, &w);
        }
    }
}

static void entries_count_in_row_major_order(void **state)
{
    (void)state;
    HX_AUTO hx_tensor *tensor = counting_tensor();
    HX_AUTO hx_tensor *view = hx_tensor_slice(tensor, 1, 1, 2, 3);
    assert_made(view);
    assert_int_equal(*(uint32_t *)hx_tensor_entry(view, 0, 0), 7);
    assert_int_equal(*(uint32_t *)hx_tensor_entry(view, 1, 3), 3 * 35 + 7);
    assert_int_equal(*(uint32_t *)hx_tensor_entry(view, 2, 5), 2 * 35 + 4 * 7);
}

static void bad_shapes_are_refused(void **state)
{
    (void)state;
    const double data[1] = {0};
    const size_t ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, huge[] = {(size_t)1 << 32, (size_t)1 << 32};
    assert_refused(!hx_tensor_vector(data, 0), HX_ERROR_ARGUMENT, "axis 0 is empty");
    assert_refused(!hx_tensor_create(HX_FLOAT64, data, ones, 9), HX_ERROR_ARGUMENT, "not 9");
    assert_refused(!hx_tensor_create(0, data, ones, 1), HX_ERROR_ARGUMENT, "0 is not an hx_dtype");
    assert_refused(!hx_tensor_create(HX_FLOAT64, data, huge, 2), HX_ERROR_MEMORY, "4294967296");
}

static void bounds_are_checked(void **state)
{
    (void)state;
    HX_AUTO hx_tensor *tensor = counting_tensor();
    const size_t slices[][3] = {{5, 1, 1}, {0, 6, 1},        {1, 3, 2},
                                {0, 0, 1}, {1, SIZE_MAX, 1}, {1, 3, SIZE_MAX / 2 + 1},
                                {0, 2, 0}};
    for (size_t i = 0; i < HX_COUNT(slices); i++)
        assert_refused(!hx_tensor_slice(tensor, 1, slices[i][0], slices[i][1], slices[i][2]),
                       HX_ERROR_ARGUMENT, "has 5 entries");
    assert_refused(!hx_tensor_slice(tensor, RANK, 0, 1, 1), HX_ERROR_ARGUMENT, "axis 3");
    assert_refused(!hx_tensor_extent(tensor, RANK), HX_ERROR_ARGUMENT, "axis 3");

    uint32_t out[ELEMENTS] = {[1] = 7};
    assert_refused(hx_tensor_read(tensor, out, sizeof out - 1), HX_ERROR_ARGUMENT, "559");
    assert_int_equal(out[1], 7);
}

static void secrets_stay_on_the_host(void **state)
{
    (void)state;
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    HX_AUTO hx_tensor *secret = hx_tensor_allocate(hx_host(), HX_UINT32, full_shape, 2, HX_SECRET);
    HX_AUTO hx_tensor *view = hx_tensor_slice(secret, 0, 1, 2, 1);
    for (size_t i = 0; i < count; i++) {
        if (devices[i]->kind != HX_DEVICE_CPU) {
            assert_refused(!hx_tensor_to(view, devices[i]), HX_ERROR_SECURITY, devices[i]->name);
            continue;
        }
        HX_AUTO hx_tensor *moved = hx_tensor_to(view, devices[i]);
        assert_made(moved);
        assert_int_equal(moved->buffer->secrecy, HX_SECRET);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_is_copied_in_and_out),
        cmocka_unit_test(slices_of_slices_move_between_devices),
        cmocka_unit_test(entries_count_in_row_major_order),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(bounds_are_checked),
        cmocka_unit_test(secrets_stay_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
