/* Tensors over a caller's memory, with any strides. */
#include "support/devices.h"

#include "base/memory.h"
#include "device/tensor.h"

#define ELEMENTS 8192
#define MAX_AXES 4

static uint32_t counting[ELEMENTS]; /* each element is its own index */

static int count_up(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < ELEMENTS; i++)
        counting[i] = i;
    return 0;
}

static void count_release(void *count)
{
    ++*(unsigned *)count;
}

static void memory_is_shared_and_released_once(void **state)
{
    (void)state;
    hx_device *cpu = hx_device_get("cpu");
    double memory[6] = {0}, seen[2];
    unsigned releases = 0;
    size_t held = hx_device_bytes(cpu);
    hx_tensor *whole =
        hx_tensor_wrap(cpu, HX_FLOAT64, memory, (size_t[]){2, 3}, 2,
                       HX_WRAP_OPTIONS(.release = count_release, .context = &releases));
    hx_tensor *column = hx_tensor_slice(whole, 1, 2, 1, 1);
    assert_made(column);
    assert_int_equal(hx_device_bytes(cpu), held);
    assert_ptr_equal(hx_tensor_data(whole), memory);
    assert_ptr_equal(hx_tensor_data(column), memory + 2);
    assert_int_equal(hx_tensor_stride(column, 0), 3);
    hx_release(whole);
    assert_int_equal(releases, 0);
    memory[5] = 7;
    assert_ok(hx_tensor_read(column, seen, sizeof seen));
    assert_true(seen[0] == 0 && seen[1] == 7);
    hx_release(column);
    assert_int_equal(releases, 1);
}

static void a_refused_wrap_releases_nothing(void **state)
{
    (void)state;
    hx_device *cpu = hx_device_get("cpu");
    unsigned releases = 0;
    hx_wrap_options options = *HX_WRAP_OPTIONS(.release = count_release, .context = &releases);
    const size_t shape[HX_MAX_RANK + 1] = {2, 2, 1, 1, 1, 1, 1, 1, 1};
    assert_refused(!hx_tensor_wrap(cpu, HX_UINT32, (char *)counting + 1, shape, 2, &options),
                   HX_ERROR_ARGUMENT, "not aligned to 4");
    assert_refused(!hx_tensor_wrap(cpu, 0, counting, shape, 2, &options), HX_ERROR_ARGUMENT,
                   "hx_dtype");
    assert_refused(!hx_tensor_wrap(cpu, HX_UINT32, counting, (size_t[]){2, 0}, 2, &options),
                   HX_ERROR_ARGUMENT, "axis 1 is empty");
    assert_refused(!hx_tensor_wrap(cpu, HX_UINT32, counting, shape, HX_COUNT(shape), &options),
                   HX_ERROR_ARGUMENT, "not 9");
    const size_t too_far[][2] = {
        {2, (size_t)-1}, {SIZE_MAX / 2, SIZE_MAX / 2 + 2}, {SIZE_MAX / 4, 1}};
    for (size_t i = 0; i < HX_COUNT(too_far); i++) {
        options.strides = too_far[i];
        assert_refused(!hx_tensor_wrap(cpu, HX_UINT32, counting, shape, 2, &options),
                       HX_ERROR_ARGUMENT, "beyond any memory");
    }
    assert_int_equal(releases, 0);
}

typedef struct layout {
    size_t shape[MAX_AXES], strides[MAX_AXES];
} layout;

static void assert_elements(const hx_tensor *tensor, const layout *of)
{
    assert_made(tensor);
    size_t bytes = hx_tensor_bytes(tensor);
    HX_LOCAL uint32_t *found = hx_allocate(bytes, 1);
    assert_ok(hx_tensor_read(tensor, found, bytes));
    for (size_t i = 0; i < bytes / sizeof *found; i++) {
        size_t offset = 0;
        for (size_t axis = MAX_AXES, rest = i; axis-- > 0; rest /= of->shape[axis])
            offset += rest % of->shape[axis] * of->strides[axis];
        assert_int_equal(found[i], offset);
    }
}

static void release_object(void *object)
{
    hx_release(object);
}

static hx_tensor *counting_as(const layout *of, hx_device *device)
{
    HX_AUTO hx_tensor *flat = hx_tensor_create(HX_UINT32, counting, (size_t[]){ELEMENTS}, 1);
    hx_tensor *placed = hx_tensor_to(flat, device);
    return hx_tensor_wrap(
        device, HX_UINT32, hx_tensor_data(placed), of->shape, MAX_AXES,
        HX_WRAP_OPTIONS(.strides = of->strides, .release = release_object, .context = placed));
}

static void any_strides_read_move_and_pack_on_any_device(void **state)
{
    (void)state;
    const layout layouts[] = {
        {{2, 3, 4, 5}, {60, 20, 5, 1}},         /* row-major */
        {{2, 3, 4, 5}, {1, 2, 6, 24}},          /* transposed */
        {{2, 3, 1, 300}, {0, 7, 99, 1}},        /* repeated and overlapping */
        {{2, 2, 2, 257}, {4000, 1100, 500, 1}}, /* long runs */
        {{1, 1, 3, 2}, {5, 5, 3000, 900}},      /* single elements, far apart */
    };
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (const layout *of = layouts; of < layouts + HX_COUNT(layouts); of++)
        for (size_t i = 0; i < count; i++) {
            HX_AUTO hx_tensor *tensor = counting_as(of, devices[i]);
            assert_elements(tensor, of);
            for (size_t j = 0; j < count; j++) {
                HX_AUTO hx_tensor *moved = hx_tensor_to(tensor, devices[j]);
                HX_AUTO hx_tensor *packed = hx_tensor_pack(tensor, devices[j], of->shape, MAX_AXES);
                assert_elements(moved, of);
                assert_elements(packed, of);
            }
        }
}

static void random_shape_of_24(size_t *shape)
{
    const size_t factors[] = {2, 2, 2, 3};
    for (size_t axis = 0; axis < MAX_AXES; axis++)
        shape[axis] = 1;
    for (size_t i = 0; i < HX_COUNT(factors); i++)
        shape[random_below(MAX_AXES)] *= factors[i];
}

static void reshaping_keeps_the_order(void **state)
{
    (void)state;
    for (size_t round = 0; round < 2000; round++) {
        layout of;
        size_t shape[MAX_AXES], stride = 1;
        random_shape_of_24(of.shape);
        random_shape_of_24(shape);
        bool evenly_spaced = true;
        for (size_t axis = MAX_AXES; axis-- > 0; stride *= of.shape[axis]) {
            if (random_below(4) == 0) {
                stride = random_below(30);
                evenly_spaced &= axis == MAX_AXES - 1;
            }
            of.strides[axis] = stride;
        }
        HX_AUTO hx_tensor *tensor = counting_as(&of, hx_host());
        HX_AUTO hx_tensor *reshaped = hx_tensor_reshape(tensor, shape, MAX_AXES);
        assert_elements(reshaped, &of);
        assert_memory_equal(reshaped->shape, shape, sizeof shape);
        assert_true(!evenly_spaced || reshaped->data == tensor->data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_shared_and_released_once),
        cmocka_unit_test(a_refused_wrap_releases_nothing),
        cmocka_unit_test(any_strides_read_move_and_pack_on_any_device),
        cmocka_unit_test(reshaping_keeps_the_order),
    };
    return cmocka_run_group_tests(tests, count_up, NULL);
}
