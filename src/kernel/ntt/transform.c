/* A CPU takes each row through all passes while it is in cache. A GPU launches each pass. */
#include "kernel/ntt/transform.h"

#include "base/text.h"
#include "base/threads.h"
#include "device/cuda.h"

_Static_assert(sizeof(hx_ntt_arguments){0}.primes == HX_MAX_PRIMES, "every row has its prime");

/* The texts of the files of these names, which the build embeds. */
extern const char hx_embedded_word_h[], hx_embedded_loops_h[], hx_embedded_ntt_layout_cuh[],
    hx_embedded_ntt_butterflies_cuh[], hx_embedded_ntt_kernel_cuh[];

static void destroy_transform(void *object)
{
    hx_release(((hx_transform *)object)->tables);
}

static const hx_class transform_class = {.name = "hx_transform", .destroy = destroy_transform};

/* One kernel serves both directions and every N. */
static hx_status build_kernel(hx_transform *transform)
{
    hx_ntt_schedule schedule = transform->schedule;
    hx_text *text = hx_text_create();
    hx_print(text,
             "#define HX_WORD_BITS %u\n#define HX_WIDTH %u\n#define HX_INDEXED %d\n"
             "#define HX_TWISTED %d\n%s%s%s%s%s",
             transform->tables->params->word_bits, 1U << schedule.log_width,
             schedule.algorithm == HX_NTT_RADIX2_INDEXED, schedule.algorithm == HX_NTT_FIXED_RADIX,
             hx_embedded_word_h, hx_embedded_loops_h, hx_embedded_ntt_layout_cuh,
             hx_embedded_ntt_butterflies_cuh, hx_embedded_ntt_kernel_cuh);
    HX_AUTO hx_text *source = hx_text_finish(text);
    if (!source)
        return hx_failure();
    return hx_cuda_build(transform->tables->words->device, (const char *[]){source->chars}, 1,
                         &transform->function);
}

hx_transform *hx_transform_load(hx_ntt_schedule schedule, const hx_ntt_tables *tables)
{
    HX_AUTO hx_transform *transform =
        tables ? hx_object_create(&transform_class, sizeof *transform) : NULL;
    if (!transform)
        return NULL;
    transform->schedule = schedule;
    transform->tables = hx_retain(tables);
    if (tables->words->device->kind == HX_DEVICE_CUDA && build_kernel(transform) != HX_OK)
        return NULL;
    return hx_take(&transform);
}

static hx_status launch_passes(const hx_transform *transform, hx_ntt_arguments *arguments,
                               unsigned rows, unsigned batch)
{
    unsigned log_n = transform->tables->params->log_n;
    unsigned count = hx_ntt_pass_count(transform->schedule, log_n);
    for (unsigned i = 0; i < count; i++) {
        arguments->pass = hx_ntt_pass_at(transform->schedule, log_n, i);
        arguments->last = i + 1 == count;
        unsigned butterflies = 1U << (log_n - arguments->pass.stages);
        hx_cuda_geometry geometry = {.grid = {butterflies / HX_NTT_THREADS, rows, batch},
                                     .threads = HX_NTT_THREADS};
        HX_TRY(hx_cuda_launch(transform->tables->words->device, transform->function, &geometry,
                              arguments));
        arguments->source = arguments->target;
        arguments->source_row_stride = arguments->target_row_stride;
        arguments->source_batch_stride = arguments->target_batch_stride;
    }
    return HX_OK;
}

static hx_row_transform *row_transform(const hx_ntt_tables *tables)
{
    if (tables->params->word_bits == 64)
        return hx_transform_row64;
#ifdef __x86_64__
    if (tables->words->device->isa != HX_ISA_PORTABLE)
        return hx_transform_row32_avx2;
#endif
    return hx_transform_row32;
}

typedef struct cpu_job {
    const hx_transform *transform;
    const hx_ntt_arguments *arguments;
    size_t batch;
} cpu_job;

/* Neighbouring tasks share a prime's table. */
static void transform_row(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const cpu_job *job = context;
    const hx_ntt_arguments *a = job->arguments;
    const hx_ntt_tables *tables = job->transform->tables;
    size_t row = index / job->batch, entry = index % job->batch;
    size_t word_bytes = tables->params->word_bits / 8;
    size_t source = (entry * a->source_batch_stride + row * a->source_row_stride) * word_bytes;
    size_t target = (entry * a->target_batch_stride + row * a->target_row_stride) * word_bytes;
    row_transform(tables)(job->transform,
                          (const char *)a->tables + a->primes[row] * a->table_stride * word_bytes,
                          (const char *)a->source + source, (char *)a->target + target);
}

hx_status hx_transform_run(const hx_transform *transform, const hx_tensor *table, hx_basis primes,
                           hx_view source, hx_view target, size_t batch)
{
    const hx_ntt_tables *tables = transform->tables;
    const hx_tensor *words = table ? table : tables->words;
    size_t words_per_entry = 8 * hx_dtype_bytes(words->dtype) / tables->params->word_bits;
    hx_ntt_arguments arguments = {.source = source.data,
                                  .target = target.data,
                                  .tables = words->data,
                                  .positions = tables->positions ? tables->positions->data : NULL,
                                  .source_row_stride = source.row_stride,
                                  .source_batch_stride = source.batch_stride,
                                  .target_row_stride = target.row_stride,
                                  .target_batch_stride = target.batch_stride,
                                  .table_stride = words->strides[0] * words_per_entry,
                                  .inverse = transform->schedule.inverse};
    unsigned rows = 0;
    HX_FOR_EACH_PRIME (id, primes)
        arguments.primes[rows++] = (unsigned char)id;
    if (transform->function)
        return launch_passes(transform, &arguments, rows, (unsigned)batch);
    hx_parallel_for(rows * batch, hx_threads(), transform_row,
                    &(cpu_job){transform, &arguments, batch});
    return HX_OK;
}
