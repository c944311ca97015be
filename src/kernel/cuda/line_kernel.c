/* A line stage as a kernel over lines.cuh. */
#include "kernel/cuda/stage.h"

/* Blocks that a multiprocessor should hold, which caps a thread at 128 or 255 registers. */
#define RESIDENT_BLOCKS_32 4
#define RESIDENT_BLOCKS_64 2

hx_status hx_cuda_emit_lines(const hx_schedule *schedule, hx_cuda_stage *stage,
                             hx_cuda_records *records, hx_text *source)
{
    hx_print(source,
             "#define HX_HELD (HX_CUDA_LINE / HX_CUDA_WARP)\n%s%s\n"
             "struct line_arguments {\n"
             "    hx_cuda_line_header header;\n"
             "    hx_cuda_view views[%zu];\n"
             "};\n\n"
             "extern \"C\" __global__ void __launch_bounds__(HX_CUDA_WARP * "
             "HX_CUDA_LINES_PER_BLOCK, %d)\n"
             "    hx_kernel(const __grid_constant__ line_arguments arguments)\n"
             "{\n"
             "    row_context row = enter_row(arguments.header);\n"
             "    const hx_cuda_view *views = arguments.views;\n",
             hx_embedded_words_cuh, hx_embedded_lines_cuh, hx_cuda_view_room(stage->stage),
             schedule->params->word_bits == 32 ? RESIDENT_BLOCKS_32 : RESIDENT_BLOCKS_64);
    HX_TRY(hx_cuda_emit_body(schedule, stage, records, source));
    hx_print(source, "}\n");
    return HX_OK;
}

hx_status hx_cuda_launch_lines(const hx_cuda_tables *tables, const hx_cuda_stage *stage,
                               const char *records, const hx_view *places, size_t batch,
                               hx_cuda_sink *sink)
{
    const hx_stage *lines = stage->stage;
    struct {
        hx_cuda_line_header header;
        hx_cuda_view views[HX_CUDA_MAX_VIEWS];
    } arguments;
    arguments.header = (hx_cuda_line_header){.twiddles = tables->line_twiddles->data,
                                             .records = records,
                                             .record_words = stage->record_words,
                                             .jobs = (unsigned)lines->count,
                                             .batch = (unsigned)batch};
    hx_cuda_fill_views(lines, places, arguments.views);
    size_t warps = tables->params->n / HX_CUDA_LINE * lines->count * batch; /* below 2^30 */
    hx_cuda_geometry geometry = {.grid = {(unsigned)(warps / HX_CUDA_LINES_PER_BLOCK),
                                          hx_basis_count(lines->jobs[0]->lines.rows), 1},
                                 .threads = HX_CUDA_WARP * HX_CUDA_LINES_PER_BLOCK};
    return sink->take(sink, stage->function, &geometry, &arguments);
}
