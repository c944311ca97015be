/* Where operands lie: on which device, in whose memory, and how far apart. Each test has a process
 * of its own, and so a GPU that has not been started. */
#include "support/gpu.h"
#include "support/party.h"
#include "support/reach.h"

#include "values/value.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define N ((size_t)1024)
#define CLIENTS 6

static const hx_config one_prime = {
    .size = sizeof(hx_config), .log_n = 10, .scale_bits = 25, .headroom_bits = 2, .insecure = true};

static bool driver_is_loaded(void)
{
    const char *path = getenv("HELIOX_CUDA_DRIVER");
    return dlopen(path ? path : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void a_gpu_is_untouched_until_an_operand_is_there(void)
{
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_keys *keys = hx_keys_with_options(p.keys, HX_INVENTORY_OPTIONS(.replicate = true));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    advance(&x, hx_rotate(p.engine, x, LEFT_STEP, keys));
    assert_false(driver_is_loaded());

    hx_device *gpu = open_gpu();
    assert_true(driver_is_loaded());
    HX_AUTO hx_value *expected = hx_add(p.engine, x, x);
    assert_int_equal(hx_device_peak_bytes(gpu), 0);
    HX_AUTO hx_value *placed = hx_value_to(x, gpu);
    assert_refused(!hx_add(p.engine, x, placed), HX_ERROR_STATE, "hx_value_to");
    assert_refused(!hx_add(p.engine, placed, x), HX_ERROR_STATE, "hx_value_to");
    assert_int_equal(hx_device_peak_bytes(gpu), hx_tensor_bytes(placed->tensor));
    HX_AUTO hx_value *sum = hx_add(p.engine, placed, placed);
    assert_ptr_equal(hx_value_device(sum), gpu);
    assert_true(same_value(sum, expected));
    party_free(&p);
}

typedef struct client {
    pthread_barrier_t *start;
    hx_engine *server;
    party p;
    hx_value *x, *result;
} client;

static hx_value *square_and_shift(hx_engine *engine, const client *c)
{
    HX_AUTO hx_value *square = hx_multiply_relinearize_rescale(engine, c->x, c->x, c->p.keys);
    return hx_rotate(engine, square, RIGHT_STEP, c->p.keys);
}

static void *be_served(void *argument)
{
    client *c = argument;
    pthread_barrier_wait(c->start);
    for (size_t round = 0; round < 20; round++) {
        hx_release(c->result);
        c->result = square_and_shift(c->server, c);
    }
    return NULL;
}

static void one_engine_serves_many_threads_and_key_sets(void)
{
    HX_AUTO hx_params *params = hx_params_from_config(&exchanging_32);
    HX_AUTO hx_engine *server = hx_engine_create(params);
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, CLIENTS), 0);
    client clients[CLIENTS];
    pthread_t threads[CLIENTS];
    for (unsigned i = 0; i < CLIENTS; i++) {
        clients[i] = (client){.start = &start, .server = server, .p = party_create(params)};
        clients[i].x = random_ciphertext(&clients[i].p, i % 2, SINGLE);
        assert_int_equal(pthread_create(&threads[i], NULL, be_served, &clients[i]), 0);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_refused(!hx_rotate(server, clients[0].x, LEFT_STEP, clients[2].p.keys), HX_ERROR_STATE,
                   "another key set");
    for (client *c = clients; c < clients + CLIENTS; c++) {
        HX_AUTO hx_value *expected = square_and_shift(c->p.engine, c);
        assert_true(same_value(c->result, expected));
        hx_release(c->result);
        hx_release(c->x);
        party_free(&c->p);
    }
    pthread_barrier_destroy(&start);
}

/* `count` words below every prime of `one_prime` and `exchanging_32`. For hx_free. */
static uint32_t *random_words(size_t count)
{
    uint32_t *words = hx_allocate(count, sizeof *words);
    assert_made(words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)random_below(1 << 20);
    return words;
}

static hx_value *ciphertext_over(const hx_params *params, hx_device *device, const void *data,
                                 size_t entries, const size_t *strides)
{
    const size_t shape[] = {entries, 2, hx_basis_count(params->levels[0].primes), N};
    HX_AUTO hx_tensor *words = hx_tensor_wrap(device, HX_UINT32, data, shape, HX_COUNT(shape),
                                              HX_WRAP_OPTIONS(.strides = strides));
    hx_value *x =
        hx_value_from_words(params, words, HX_VALUE_OPTIONS(.kind = HX_CIPHERTEXT, .key_set = 1));
    assert_made(x);
    return x;
}

static void check_doubling(hx_engine *engine, const hx_value *x, const uint32_t *memory)
{
    HX_AUTO hx_value *sum = hx_add(engine, x, x);
    assert_made(sum);
    HX_LOCAL uint32_t *found = elements_of(sum->tensor);
    const hx_tensor *words = x->tensor;
    for (size_t i = 0; i < hx_tensor_bytes(words) / sizeof *found; i++) {
        size_t offset = 0;
        for (size_t axis = words->rank, rest = i; axis-- > 0; rest /= words->shape[axis])
            offset += rest % words->shape[axis] * words->strides[axis];
        assert_int_equal(found[i], 2 * memory[offset]);
    }
}

static void check_layouts(hx_engine *engine, hx_device *device)
{
    const hx_params *params = hx_engine_params(engine);
    size_t rows = hx_basis_count(params->levels[0].primes), count = 8 * rows * N;
    const struct {
        size_t offset, strides[4];
    } layouts[] = {
        {0, {N + 16, 0, 3 * N, 1}}, /* which kernels read in place */
        {1, {2 * rows * N, rows * N, N, 1}},
        {0, {2 * rows * N + 1, rows * N, N, 1}},
        {0, {3 * rows * N, rows * N + 2, N, 1}},
        {0, {4 * rows * N, 2 * rows * N, N + 3, 1}},
        {0, {1, 2, 4, 4 * rows}},
    };
    HX_AUTO hx_buffer *memory = hx_buffer_create(device, count * sizeof(uint32_t), HX_PUBLIC);
    assert_made(memory);
    for (size_t i = 0; i < HX_COUNT(layouts); i++) {
        HX_AUTO hx_value *x = NULL;
        for (size_t contents = 0; contents < 2; contents++) {
            HX_LOCAL uint32_t *words = random_words(count);
            assert_ok(device->methods->upload(device, memory->data, words, count * sizeof *words));
            if (!x)
                x = ciphertext_over(params, device, (uint32_t *)memory->data + layouts[i].offset, 2,
                                    layouts[i].strides);
            check_doubling(engine, x, words + layouts[i].offset);
        }
    }
}

static void a_callers_memory_is_read_anew_in_any_layout(void)
{
    HX_AUTO hx_params *params = hx_params_from_config(&exchanging_32);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    hx_device *devices[MAX_TEST_DEVICES];
    size_t count = test_devices(devices);
    for (size_t i = 0; i < count; i++)
        check_layouts(engine, devices[i]);
}

static void a_message_may_have_any_strides(void)
{
    party p = party_of_config(&exchanging_32);
    double matrix[5][3], transposed[3][5];
    for (size_t i = 0; i < 15; i++)
        transposed[i % 3][i / 3] = matrix[i / 3][i % 3] = random_unit();
    const size_t shape[] = {3, 5};
    HX_AUTO hx_tensor *packed = hx_tensor_create(HX_FLOAT64, transposed, shape, 2);
    HX_AUTO hx_tensor *columns = hx_tensor_wrap(hx_host(), HX_FLOAT64, matrix, shape, 2,
                                                HX_WRAP_OPTIONS(.strides = (size_t[]){1, 3}));
    HX_AUTO hx_value *expected = encode_at(&p, packed, 0);
    HX_AUTO hx_value *found = encode_at(&p, columns, 0);
    assert_true(same_value(found, expected));
    party_free(&p);
}

/* The entries of one operand are overlapping windows, and those of the other are all the same. */
static void check_long_batch(hx_engine *engine, hx_device *device)
{
    const size_t entries = 65538, shift = 16, count = entries * shift + 2 * N;
    HX_LOCAL uint32_t *words = random_words(count);
    HX_AUTO hx_buffer *memory = hx_buffer_upload(device, words, count * sizeof *words);
    assert_made(memory);
    const hx_params *params = hx_engine_params(engine);
    HX_AUTO hx_value *a =
        ciphertext_over(params, device, memory->data, entries, (size_t[]){shift, N, N, 1});
    HX_AUTO hx_value *b =
        ciphertext_over(params, device, memory->data, entries, (size_t[]){0, N, N, 1});
    HX_AUTO hx_value *sum = hx_add(engine, a, b);
    advance(&sum, hx_value_to(sum, hx_host()));
    const uint32_t *found = sum->tensor->data;
    size_t wrong = 0;
    for (size_t entry = 0; entry < entries; entry++)
        for (size_t k = 0; k < 2 * N; k++)
            wrong += *found++ != words[entry * shift + k] + words[k];
    assert_int_equal(wrong, 0);
}

static void a_batch_may_exceed_65535(void)
{
    HX_AUTO hx_params *params = hx_params_from_config(&one_prime);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    check_long_batch(engine, hx_host());
    if (!cuda_is_standin())
        check_long_batch(engine, open_gpu());
}

/* More than 2^32 words part the entries, the components and the rows in turn. */
#define FAR (((size_t)1 << 32) + 16 * N)
#define FAR_BYTES ((FAR + 128 * N) * sizeof(uint32_t))

static void check_far_words(hx_device *device, uint32_t *memory)
{
    HX_AUTO hx_params *params = hx_params_from_config(HX_CONFIG(.log_n = 10, .insecure = true));
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    assert_int_equal(hx_params_q_primes(params), 2);
    for (size_t far_axis = 0; far_axis < 3; far_axis++) {
        size_t strides[] = {4 * N, 2 * N, N, 1};
        strides[far_axis] = FAR;
        HX_LOCAL uint32_t *words = random_words(8 * N);
        for (size_t line = 0; line < 8; line++) {
            size_t offset =
                line / 4 * strides[0] + line / 2 % 2 * strides[1] + line % 2 * strides[2];
            assert_ok(device->methods->upload(device, memory + offset, words + line * N,
                                              N * sizeof *words));
        }
        HX_AUTO hx_value *x = ciphertext_over(params, device, memory, 2, strides);
        HX_AUTO hx_value *sum = hx_add(engine, x, x);
        assert_made(sum);
        HX_LOCAL uint32_t *found = elements_of(sum->tensor);
        for (size_t i = 0; i < 8 * N; i++)
            assert_int_equal(found[i], 2 * words[i]);
    }
}

static void a_tensor_may_span_more_than_2_to_the_32_words(void)
{
    uint32_t *sparse = mmap(NULL, FAR_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(sparse != MAP_FAILED);
    check_far_words(hx_host(), sparse);
    munmap(sparse, FAR_BYTES);
    if (cuda_is_standin())
        return;
    HX_AUTO hx_buffer *memory = hx_buffer_create(open_gpu(), FAR_BYTES, HX_PUBLIC);
    assert_made(memory);
    check_far_words(memory->device, memory->data);
}

/* A column plus a row of ciphertexts. The last sums lie furthest into the result. */
static void check_outer_sum(hx_device *device, size_t side)
{
    HX_AUTO hx_params *params = hx_params_from_config(&one_prime);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    const size_t entry = 2 * N, count = side * entry;
    HX_LOCAL uint32_t *words = random_words(count);
    HX_AUTO hx_buffer *memory = hx_buffer_upload(device, words, count * sizeof *words);
    assert_made(memory);
    HX_AUTO hx_value *row =
        ciphertext_over(params, device, memory->data, side, (size_t[]){entry, N, N, 1});
    HX_AUTO hx_value *column = hx_value_reshape(row, (size_t[]){side, 1}, 2);
    HX_AUTO hx_value *sums = hx_add(engine, column, row);
    for (size_t i = 0; i < side; i += side - 1) {
        HX_AUTO hx_value *line = hx_value_select(sums, 0, i);
        assert_made(line);
        HX_LOCAL uint32_t *found = elements_of(line->tensor);
        size_t wrong = 0;
        for (size_t k = 0; k < count; k++)
            wrong += found[k] != words[i * entry + k % entry] + words[k];
        assert_int_equal(wrong, 0);
    }
}

/* It takes 16 GiB, so only a real GPU gets the full size. */
static void a_result_may_have_more_than_2_to_the_32_words(void)
{
    check_outer_sum(hx_host(), 5);
    if (!cuda_is_standin())
        check_outer_sum(open_gpu(), 1450);
}

/* The card starts full and gains room by steps, so that each allocation of the call fails in turn:
 * the key's copy, the tables, the result and the scratch. */
static void an_engine_outlives_a_full_gpu(void)
{
    need_standin();
    const size_t capacity = (size_t)4 << 20;
    setenv("HELIOX_STANDIN_MEMORY", "4194304", true);
    hx_device *gpu = open_gpu();
    party p = party_of_config(&exchanging_32);
    HX_AUTO hx_keys *keys = hx_keys_with_options(p.keys, HX_INVENTORY_OPTIONS(.replicate = true));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *expected = hx_rotate(p.engine, x, LEFT_STEP, keys);
    HX_AUTO hx_value *placed = hx_value_to(x, gpu);
    HX_AUTO hx_value *rotated = NULL;
    size_t ballast_bytes = capacity - hx_device_bytes(gpu), failures = 0;
    for (; !rotated; ballast_bytes -= 4 * N) {
        assert_true(ballast_bytes > capacity / 2);
        assert_ok(hx_device_trim(gpu));
        HX_AUTO hx_buffer *ballast = hx_buffer_create(gpu, ballast_bytes, HX_PUBLIC);
        assert_made(ballast);
        rotated = hx_rotate(p.engine, placed, LEFT_STEP, keys);
        if (!rotated)
            check_refusal(true, HX_ERROR_MEMORY, "out of device memory", __FILE__, __LINE__);
        failures += !rotated;
    }
    assert_true(failures > 0);
    assert_true(same_value(rotated, expected));
    assert_true(same_value(placed, x));
    party_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_gpu_is_untouched_until_an_operand_is_there),
        isolated_test(one_engine_serves_many_threads_and_key_sets),
        isolated_test(a_callers_memory_is_read_anew_in_any_layout),
        isolated_test(a_message_may_have_any_strides),
        isolated_test(a_batch_may_exceed_65535),
        isolated_test(a_tensor_may_span_more_than_2_to_the_32_words),
        isolated_test(a_result_may_have_more_than_2_to_the_32_words),
        isolated_test(an_engine_outlives_a_full_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
