/* The views in a kernel's parameter. */
#include "kernel/cuda/stage.h"

#include <string.h>

_Static_assert(HX_MAX_STAGE_PLACES <= HX_CUDA_MAX_VIEWS, "see layout.cuh");

/* A small parameter launches sooner, but each size is another kernel. */
#define FEW_VIEWS 64

size_t hx_cuda_view_room(const hx_stage *stage)
{
    return stage->uses.count <= FEW_VIEWS ? FEW_VIEWS : HX_CUDA_MAX_VIEWS;
}

unsigned hx_cuda_view_number(const hx_stage *stage, uint32_t place)
{
    for (unsigned i = 0; i < stage->uses.count; i++)
        if (stage->uses.items[i].place == place)
            return i;
    return 0;
}

void hx_cuda_fill_views(const hx_stage *stage, const hx_view *places, hx_cuda_view *views)
{
    size_t count = stage->uses.count;
    for (size_t i = 0; i < count; i++) {
        const hx_view *view = &places[stage->uses.items[i].place];
        views[i] = (hx_cuda_view){view->data, view->batch_stride, (unsigned)view->row_stride, 0};
    }
    memset(views + count, 0, (hx_cuda_view_room(stage) - count) * sizeof *views);
}
