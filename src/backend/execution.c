#include "backend/execution.h"

#define ROW_ALIGNMENT 64

/* Most Eager calls have no more, and so spare an allocation. */
#define FEW_PORTS 32

bool hx_is_laid_out(const hx_value *operand)
{
    const hx_tensor *tensor = operand->tensor;
    size_t last = tensor->rank - 1;
    size_t element = hx_dtype_bytes(tensor->dtype);
    if (tensor->rank > 0 && tensor->shape[last] > 1 && tensor->strides[last] != 1)
        return false;
    if (operand->state.kind == HX_TABLE && hx_tensor_span(tensor) != hx_tensor_bytes(tensor))
        return false;
    if (operand->state.kind == HX_TENSOR || operand->state.kind == HX_TABLE)
        return (uintptr_t)tensor->data % element == 0;
    size_t offsets = (uintptr_t)tensor->data;
    for (size_t axis = 0; axis < last; axis++)
        offsets |= tensor->shape[axis] > 1 ? tensor->strides[axis] * element : 0;
    size_t alignment = HX_MIN(tensor->shape[last] * element, ROW_ALIGNMENT); /* a power of two */
    return (offsets & (alignment - 1)) == 0 &&
           (tensor->shape[last - 1] - 1) * tensor->strides[last - 1] <= INT32_MAX;
}

hx_status hx_execution_result(const hx_execution *run, size_t index, hx_secrecy secrecy)
{
    const hx_state *state = &run->states[index];
    run->results[index] = run->recorder
                              ? run->recorder->result(run->recorder, state)
                              : hx_value_allocate(run->call->params, state, run->device, secrecy);
    return run->results[index] ? HX_OK : hx_failure();
}

hx_status hx_execution_launch(const hx_execution *run, hx_kernel *kernel,
                              const hx_kernel_port *ports, size_t batch)
{
    if (run->recorder)
        return run->recorder->launch(run->recorder, kernel, ports, batch);
    size_t count = hx_kernel_schedule(kernel)->port_count;
    hx_view few[FEW_PORTS];
    HX_LOCAL hx_view *many = count > FEW_PORTS ? hx_allocate(count, sizeof *many) : NULL;
    hx_view *views = count > FEW_PORTS ? many : few;
    if (!views)
        return hx_failure();
    for (size_t i = 0; i < count; i++) {
        char *base = ports[i].tensor ? ports[i].tensor->data : ports[i].buffer->data;
        views[i] = (hx_view){base + ports[i].offset, ports[i].row_stride, ports[i].batch_stride};
    }
    return hx_kernel_run(kernel, views, batch, run->secrecy);
}
