#include "device/requirements.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static hx_text *describe(hx_dtype dtype, const size_t *shape, size_t rank)
{
    hx_text *text = hx_text_create();
    hx_print(text, "%s [", hx_dtype_names[dtype]);
    for (size_t axis = 0; axis < rank; axis++)
        hx_print(text, "%s%zu", axis > 0 ? ", " : "", shape[axis]);
    hx_print(text, "]");
    return text;
}

hx_status hx_require_like(const char *call, const char *name, const hx_tensor *tensor,
                          hx_dtype dtype, const size_t *shape, size_t rank)
{
    if (tensor->dtype == dtype && tensor->rank == rank &&
        memcmp(tensor->shape, shape, rank * sizeof *shape) == 0)
        return HX_OK;
    HX_AUTO hx_text *given = describe(tensor->dtype, tensor->shape, tensor->rank);
    HX_AUTO hx_text *wanted = describe(dtype, shape, rank);
    return hx_fail(HX_ERROR_ARGUMENT, "%s: %s is %s, and must be %s", call, name,
                   hx_text_so_far(given), hx_text_so_far(wanted));
}

/* The bytes from the start of a row, which is a tensor's last axis, to its end. */
typedef struct span {
    uintptr_t start, end;
    bool written;
} span;

static size_t row_bytes(const hx_tensor *tensor)
{
    size_t last = tensor->rank - 1;
    return ((tensor->shape[last] - 1) * tensor->strides[last] + 1) * hx_dtype_bytes(tensor->dtype);
}

static size_t row_count(const hx_tensor *tensor)
{
    return hx_tensor_bytes(tensor) / hx_dtype_bytes(tensor->dtype) /
           tensor->shape[tensor->rank - 1];
}

static span *list_rows(span *next, const hx_tensor *tensor, bool written)
{
    for (size_t row = 0, rows = row_count(tensor); row < rows; row++) {
        uintptr_t start = (uintptr_t)hx_tensor_entry(tensor, tensor->rank - 1, row);
        *next++ = (span){start, start + row_bytes(tensor), written};
    }
    return next;
}

static int by_start(const void *a, const void *b)
{
    uintptr_t first = ((const span *)a)->start, second = ((const span *)b)->start;
    return (first > second) - (first < second);
}

hx_status hx_require_disjoint(const char *call, const char *name, const hx_tensor *written,
                              const hx_tensor *const *read, size_t count)
{
    if (written->strides[written->rank - 1] != 1)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the last axis of %s has stride %zu, and must have 1",
                       call, name, written->strides[written->rank - 1]);
    size_t rows = row_count(written);
    for (size_t i = 0; i < count; i++)
        rows += row_count(read[i]);
    HX_LOCAL span *spans = hx_allocate(rows, sizeof *spans);
    if (!spans)
        return hx_failure();
    span *next = list_rows(spans, written, true);
    for (size_t i = 0; i < count; i++)
        next = list_rows(next, read[i], false);
    qsort(spans, rows, sizeof *spans, by_start);

    uintptr_t written_end = 0, read_end = 0; /* of all rows so far */
    for (const span *s = spans; s < next; s++) {
        if (s->start < written_end || (s->written && s->start < read_end))
            return hx_fail(HX_ERROR_ARGUMENT, "%s: %s overlaps %s; give it memory of its own", call,
                           name, s->written && s->start < written_end ? "itself" : "an operand");
        uintptr_t *end = s->written ? &written_end : &read_end;
        *end = HX_MAX(*end, s->end);
    }
    return HX_OK;
}
