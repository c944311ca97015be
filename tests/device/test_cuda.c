/* The CUDA device, on the stand-in or on a real GPU. */
#include "support/gpu.h"

#include "base/memory.h"
#include "base/threads.h"
#include "device/cuda/driver.h"
#include "device/stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char increment[] = KERNEL(words[t]++);
static const char twice[] = KERNEL(words[t] *= 2);

static void a_gpu_is_opened_once(void)
{
    hx_device *gpu = open_gpu();
    assert_ptr_equal(hx_device_get("cuda"), gpu);
    assert_ptr_equal(hx_device_get("cuda:0"), gpu);
    assert_string_equal(hx_device_name(gpu), "cuda:0");
    assert_int_equal(hx_error_code(), HX_OK);
    assert_refused(!hx_cuda_device(4096), HX_ERROR_DEVICE, "there is no GPU 4096");
}

static void a_missing_driver_is_named_each_time(void)
{
    setenv("HELIOX_CUDA_DRIVER", "/nonexistent/libcuda.so", true);
    for (int i = 0; i < 2; i++)
        assert_refused(!hx_device_get("cuda"), HX_ERROR_DEVICE,
                       "cannot load NVIDIA's driver (/nonexistent/libcuda.so");
}

static void another_library_is_no_driver(void)
{
    setenv("HELIOX_CUDA_DRIVER", "libm.so.6", true);
    assert_refused(!hx_device_get("cuda"), HX_ERROR_DEVICE, "cuInit");
}

static void a_missing_nvrtc_is_named(void)
{
    setenv("HELIOX_NVRTC", "/nonexistent/libnvrtc.so", true);
    assert_refused(!hx_device_get("cuda"), HX_ERROR_DEVICE, "give its path in HELIOX_NVRTC");
}

static void a_driver_without_a_card_says_so(void)
{
    setenv("HELIOX_STANDIN_CARD", "none", true);
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    assert_refused(!hx_device_get("cuda"), HX_ERROR_DEVICE, "CUDA_ERROR_NO_DEVICE");
}

static void limits_are_the_cards(void)
{
    need_standin();
    setenv("HELIOX_STANDIN_CARD", "RTX 4090", true);
    const hx_cuda_limits *limits = hx_cuda_limits_of(open_gpu());
    assert_int_equal(limits->architecture, 89);
    assert_int_equal(limits->multiprocessors, 128);
    assert_int_equal(limits->shared_bytes_per_block, 101376);
    assert_non_null(strstr(hx_device_description(open_gpu()), "RTX 4090"));
}

static void copies_take_parts_of_an_allocation(void)
{
    hx_device *gpu = open_gpu();
    char *data = gpu->methods->allocate(gpu, 11);
    assert_made(data);
    assert_int_equal((uintptr_t)data % 64, 0);
    assert_ok(gpu->methods->upload(gpu, data, "0123456789", 11));
    assert_ok(gpu->methods->upload(gpu, data + 3, "abc", 3));
    char text[9];
    assert_ok(gpu->methods->download(gpu, text, data + 2, sizeof text));
    assert_string_equal(text, "2abc6789");
    gpu->methods->free(gpu, data, 11);
}

static void a_full_device_recovers(void)
{
    hx_device *gpu = open_gpu();
    assert_refused(!gpu->methods->allocate(gpu, (size_t)1 << 42), HX_ERROR_MEMORY,
                   "cuda:0: cannot allocate 4398046511104 bytes");
    copies_take_parts_of_an_allocation();
}

static void every_thread_of_a_grid_runs_once(void)
{
    static const char source[] = KERNEL({
        unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        unsigned i = block * blockDim.x + t;
        words[i] += (unsigned)((__uint128_t)(~0ull - t) * (i + 1) >> 64) + n;
    });
    uint32_t words[6 * 5 * 4 * 33] = {0};
    assert_ok(
        run_kernel(source, (hx_cuda_geometry){{6, 5, 4}, 33, 0, false}, words, HX_COUNT(words)));
    for (unsigned i = 0; i < HX_COUNT(words); i++)
        assert_int_equal(words[i], i + HX_COUNT(words));
}

static void a_kernel_may_have_all_the_shared_memory(void)
{
    static const char source[] = KERNEL({
        __shared__ unsigned fixed[1024];
        unsigned *last = (unsigned *)(hx_shared + words[0]) - 1024;
        fixed[t] = t;
        last[t] = 5 * t;
        __syncthreads();
        words[t] = fixed[1023 - t] + last[t ^ 512];
    });
    size_t bytes = hx_cuda_limits_of(open_gpu())->shared_bytes_per_block - 4096;
    uint32_t words[1024] = {(uint32_t)bytes};
    assert_refused(run_kernel(source, one_block(1024, bytes + 16), words, 1024), HX_ERROR_DEVICE,
                   "cannot launch 1 x 1 x 1 blocks of 1024 threads");
    assert_ok(run_kernel(source, one_block(1024, bytes), words, 1024));
    for (unsigned t = 0; t < 1024; t++)
        assert_int_equal(words[t], 1023 - t + 5 * (t ^ 512));
}

static void barriers_of_each_kind_order_their_threads(void)
{
    static const char source[] = BOUNDED_KERNEL(__launch_bounds__(2 * 128, 1), {
        __shared__ unsigned by_warp[256], by_group[256];
        by_warp[t] = t;
        __syncwarp();
        by_group[t] = by_warp[t ^ 31];
        __barrier_sync_count(1 + t / 64, 64);
        words[t] = by_group[t ^ 32];
    });
    uint32_t words[256] = {0};
    assert_ok(run_kernel(source, one_block(256, 0), words, 256));
    for (unsigned t = 0; t < 256; t++)
        assert_int_equal(words[t], t ^ 63);
}

static void intrinsics_compute_what_cuda_says(void)
{
    static const char source[] = KERNEL({
        uint4 x = __ldg((const uint4 *)words);
        __stcs((uint4 *)words, make_uint4(__brev(x.x), __popc(x.y), min(x.z, x.w), max(x.z, x.w)));
        ulonglong2 y = __ldcg((const ulonglong2 *)words + 1);
        __stcg((ulonglong2 *)words + 1, make_ulonglong2(y.y, y.x));
        words[8] = max(-1, (int)__ldcs(words + 8));
    });
    uint32_t words[] = {0x12345678, 0xf00f0001, 0x80000000, 7, 1, 2, 3, 4, 9};
    const uint32_t expected[] = {0x1e6a2c48, 9, 7, 0x80000000, 3, 4, 1, 2, 9};
    assert_ok(run_kernel(source, one_block(1, 0), words, HX_COUNT(words)));
    assert_memory_equal(words, expected, sizeof words);
}

static void equal_sources_give_one_function(void)
{
    const char *sources[] = {increment, twice, increment};
    hx_cuda_function *functions[3];
    assert_ok(hx_cuda_build(open_gpu(), sources, 3, functions));
    assert_ptr_equal(functions[0], functions[2]);
    assert_ptr_not_equal(functions[0], functions[1]);
    assert_ptr_equal(build_kernel(twice), functions[1]);
}

static void a_compile_error_reaches_the_caller(void)
{
    assert_ok(hx_set_threads(4));
    const char *sources[] = {increment, twice, KERNEL(words[0] = undeclared_name)};
    hx_cuda_function *functions[3];
    assert_refused(hx_cuda_build(open_gpu(), sources, 3, functions), HX_ERROR_DEVICE,
                   "undeclared_name");
    assert_ok(hx_cuda_build(open_gpu(), sources, 2, functions));
}

static void count_up(void *counters, size_t index, unsigned worker)
{
    (void)worker;
    for (int i = 0; i < 20; i++)
        assert_ok(run_kernel(increment, one_block(1, 0), (uint32_t *)counters + index, 1));
}

static void threads_share_a_gpu_from_its_opening(void)
{
    uint32_t counters[4] = {0, 100, 200, 300};
    hx_parallel_for(4, 4, count_up, counters);
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(counters[i], 100 * i + 20);
}

typedef struct turn {
    hx_stream *stream;
    struct {
        uint32_t *words;
        unsigned n;
    } arguments;
} turn;

static void queue_kernel(const turn *given, const char *source)
{
    hx_cuda_sink *sink = hx_stream_sink(given->stream);
    hx_cuda_geometry geometry = one_block(1, 0);
    assert_ok(hx_stream_begin(given->stream));
    assert_ok(sink->take(sink, build_kernel(source), &geometry, &given->arguments));
    assert_ok(hx_stream_end(given->stream));
}

/* It waits for its own thread's stream alone. */
static void *double_and_wait(void *given)
{
    queue_kernel(given, twice);
    HX_AUTO hx_mark *mark = hx_stream_mark(((turn *)given)->stream);
    double seconds;
    assert_made(mark);
    assert_ok(hx_marks_apart(mark, mark, &seconds));
    return NULL;
}

static void the_per_thread_stream_keeps_its_order_across_threads(void)
{
    hx_device *gpu = open_gpu();
    uint32_t word = 10;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA defines the handle as a number */
    HX_AUTO hx_stream *stream = hx_stream_create(gpu, (void *)HX_CU_STREAM_PER_THREAD);
    turn both = {stream, {gpu->methods->allocate(gpu, sizeof word), 1}};
    assert_made(stream);
    assert_ok(gpu->methods->upload(gpu, both.arguments.words, &word, sizeof word));
    queue_kernel(&both, increment);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, double_and_wait, &both), 0);
    assert_int_equal(pthread_join(other, NULL), 0);
    assert_ok(gpu->methods->download(gpu, &word, both.arguments.words, sizeof word));
    assert_int_equal(word, 22);
    gpu->methods->free(gpu, both.arguments.words, sizeof word);
}

static void no_context_is_left_current(void)
{
    need_standin();
    uint32_t word = 0;
    assert_ok(run_kernel(increment, one_block(1, 0), &word, 1));
    assert_refused(run_kernel(increment, one_block(0, 0), &word, 1), HX_ERROR_DEVICE, "launch");
    a_full_device_recovers();
    int (*get_current)(void **context);
    find_standin_function(&get_current, "HELIOX_CUDA_DRIVER", "cuCtxGetCurrent");
    void *context;
    get_current(&context);
    assert_null(context);
}

static hx_device *inherited;

static void use_inherited_gpu(void)
{
    assert_refused(!hx_cuda_device(0), HX_ERROR_DEVICE, "forked");
    assert_refused(hx_synchronize(inherited), HX_ERROR_DEVICE, "forked");
    assert_refused(hx_cuda_build(inherited, NULL, 0, NULL), HX_ERROR_DEVICE, "forked");
}

static void a_forked_child_is_refused(void)
{
    inherited = open_gpu();
    run_in_child(use_inherited_gpu);
    assert_ok(hx_synchronize(inherited));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(a_gpu_is_opened_once),
        isolated_test(a_missing_driver_is_named_each_time),
        isolated_test(another_library_is_no_driver),
        isolated_test(a_missing_nvrtc_is_named),
        isolated_test(a_driver_without_a_card_says_so),
        isolated_test(limits_are_the_cards),
        isolated_test(copies_take_parts_of_an_allocation),
        isolated_test(a_full_device_recovers),
        isolated_test(every_thread_of_a_grid_runs_once),
        isolated_test(a_kernel_may_have_all_the_shared_memory),
        isolated_test(barriers_of_each_kind_order_their_threads),
        isolated_test(intrinsics_compute_what_cuda_says),
        isolated_test(equal_sources_give_one_function),
        isolated_test(a_compile_error_reaches_the_caller),
        isolated_test(threads_share_a_gpu_from_its_opening),
        isolated_test(the_per_thread_stream_keeps_its_order_across_threads),
        isolated_test(no_context_is_left_current),
        isolated_test(a_forked_child_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
