#include "kernel/crt/extension.h"

#include "base/text.h"
#include "base/threads.h"
#include "device/cuda.h"

/* The texts of the files of these names, which the build embeds. */
extern const char hx_embedded_word_h[], hx_embedded_loops_h[], hx_embedded_crt_layout_cuh[],
    hx_embedded_crt_lanes_cuh[], hx_embedded_crt_kernel_cuh[];

struct hx_crt_kernel {
    hx_object object;
    hx_device *device;
    hx_cuda_function *function;     /* on a GPU */
    hx_tile_extension *extend_tile; /* on a CPU */
};

static const hx_class extension_class = {.name = "hx_crt_kernel"};

static hx_status build_kernel(hx_crt_kernel *extension, unsigned word_bits)
{
    hx_text *text = hx_text_create();
    hx_print(text,
             "#define HX_WORD_BITS %u\n#define LANES %d\n#define LANE_STEP %d\n"
             "#define EACH_TERM HX_UNROLLED\n%s%s%s%s%s",
             word_bits, HX_CRT_TILE / HX_CRT_THREADS, HX_CRT_THREADS, hx_embedded_word_h,
             hx_embedded_loops_h, hx_embedded_crt_layout_cuh, hx_embedded_crt_lanes_cuh,
             hx_embedded_crt_kernel_cuh);
    HX_AUTO hx_text *source = hx_text_finish(text);
    if (!source)
        return hx_failure();
    return hx_cuda_build(extension->device, (const char *[]){source->chars}, 1,
                         &extension->function);
}

hx_crt_kernel *hx_crt_kernel_load(hx_device *device, unsigned word_bits)
{
    HX_AUTO hx_crt_kernel *extension = hx_object_create(&extension_class, sizeof *extension);
    if (!extension)
        return NULL;
    extension->device = device;
    if (device->kind == HX_DEVICE_CUDA)
        return build_kernel(extension, word_bits) == HX_OK ? hx_take(&extension) : NULL;
    extension->extend_tile = word_bits == 32 ? hx_extend_tile32 : hx_extend_tile64;
#ifdef __x86_64__
    if (word_bits == 32 && device->isa != HX_ISA_PORTABLE)
        extension->extend_tile = hx_extend_tile32_avx2;
#endif
    return hx_take(&extension);
}

typedef struct cpu_job {
    hx_tile_extension *extend_tile;
    const hx_crt_arguments *arguments;
    size_t tiles; /* in a row */
    hx_secrecy secrecy;
} cpu_job;

static void run_tile(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const cpu_job *job = context;
    job->extend_tile(job->arguments, index / job->tiles, index % job->tiles * HX_CRT_TILE,
                     job->secrecy);
}

hx_status hx_crt_kernel_run(const hx_crt_kernel *extension, const hx_crt_arguments *arguments,
                            size_t n, size_t batch, hx_secrecy secrecy)
{
    size_t tiles = n / HX_CRT_TILE;
    if (extension->function) {
        hx_cuda_geometry geometry = {.grid = {(unsigned)tiles, (unsigned)batch, 1},
                                     .threads = HX_CRT_THREADS};
        return hx_cuda_launch(extension->device, extension->function, &geometry, arguments);
    }
    hx_parallel_for(tiles * batch, hx_threads(), run_tile,
                    &(cpu_job){extension->extend_tile, arguments, tiles, secrecy});
    return HX_OK;
}
