/* `lift-fused`: a fusion region, an operation's recipe or one RNS operation, planned as a whole.
 * Its kernels go through lifts, divisions and automorphisms without changing a word. */
#include "backend/implementations/lift_fused.h"

#include "backend/implementations/translate.h"
#include "backend/sampling/sampler.h"

typedef struct loaded_region {
    hx_object object;
    const hx_translation *translation;
    hx_kernel *kernel;
    hx_services *services;                    /* borrowed */
    const hx_buffer *monomials[HX_MAX_LOG_N]; /* those it reads; the services own them */
} loaded_region;

static void destroy_loaded(void *object)
{
    loaded_region *region = object;
    hx_release(region->translation);
    hx_release(region->kernel);
}

static const hx_class loaded_class = {.name = "loaded_region", .destroy = destroy_loaded};

static bool supports(const hx_op_def *def)
{
    return def->recipe || def == &hx_op_fusion_region || hx_can_translate(def);
}

static size_t match_fusion(const hx_implementation *self, const hx_program *program, size_t first,
                           size_t end)
{
    (void)self;
    size_t next = first;
    while (next < end && hx_can_translate(program->ops.items[next].def))
        next++;
    return next - first;
}

static void *prepare(const hx_invocation *call)
{
    HX_AUTO hx_program *program = call->regions[0] ? hx_retain(call->regions[0]) : hx_isolate(call);
    return program ? hx_translate(program) : NULL;
}

size_t hx_planned_kernel_count(const void *prepared)
{
    HX_AUTO hx_schedule *schedule =
        hx_schedule_for(((const hx_translation *)prepared)->graph, HX_DEVICE_CUDA);
    return schedule ? schedule->stages.count : 0;
}

void *hx_planned_load(const void *prepared, hx_services *services, hx_device *device)
{
    HX_AUTO loaded_region *region = hx_object_create(&loaded_class, sizeof *region);
    if (!region)
        return NULL;
    region->translation = hx_retain(prepared);
    region->services = services;
    for (size_t i = 0; i < region->translation->ports.count; i++) {
        const hx_binding *port = &region->translation->ports.items[i];
        if (port->role != HX_PORT_MONOMIAL)
            continue;
        region->monomials[port->index] = hx_services_monomial(services, port->index, device);
        if (!region->monomials[port->index])
            return NULL;
    }
    region->kernel = hx_kernel_load(hx_services_ring(services, device), region->translation->graph);
    return region->kernel ? hx_take(&region) : NULL;
}

hx_kernel *hx_planned_kernel(const void *loaded)
{
    return ((const loaded_region *)loaded)->kernel;
}

static const hx_tensor *tensor_at(const hx_execution *run, const hx_binding *port)
{
    return (port->role == HX_PORT_RESULT ? run->results[port->index] : run->operands[port->index])
        ->tensor;
}

/* Along an axis of the results' batch; 0 where the tensor is broadcast. */
static size_t batch_stride(const hx_tensor *tensor, const hx_batch *batch, size_t axis)
{
    size_t missing = batch->rank - (tensor->rank - HX_WORD_AXES);
    return axis < missing || tensor->shape[axis - missing] == 1 ? 0
                                                                : tensor->strides[axis - missing];
}

/* A kernel takes one batch stride for each port. This finds the last axes that are a single such
 * run in every tensor, and returns the first of them. Samples are drawn one entry at a time. */
static size_t first_inner_axis(const hx_translation *translation, const hx_execution *run)
{
    const hx_batch *batch = &run->states[0].batch;
    if (batch->rank == 0 || translation->sample_rows > 0)
        return batch->rank;
    size_t axis = batch->rank - 1;
    for (; axis > 0; axis--)
        for (size_t i = 0; i < translation->ports.count; i++) {
            if (translation->ports.items[i].role == HX_PORT_MONOMIAL)
                continue;
            const hx_tensor *tensor = tensor_at(run, &translation->ports.items[i]);
            if (batch_stride(tensor, batch, axis - 1) !=
                batch_stride(tensor, batch, axis) * batch->shape[axis])
                return axis;
        }
    return axis;
}

/* One component of the inner batch at entry `outer` of the axes before it. */
static hx_kernel_port port_of(const hx_tensor *tensor, uint32_t component, const hx_batch *batch,
                              size_t inner_axis, size_t outer)
{
    const size_t *word_strides = &tensor->strides[tensor->rank - HX_WORD_AXES];
    size_t offset = component * word_strides[0];
    for (size_t axis = inner_axis; axis-- > 0; outer /= batch->shape[axis])
        offset += outer % batch->shape[axis] * batch_stride(tensor, batch, axis);
    return (hx_kernel_port){.tensor = tensor,
                            .offset = offset * hx_dtype_bytes(tensor->dtype),
                            .row_stride = word_strides[1],
                            .batch_stride = inner_axis < batch->rank
                                                ? batch_stride(tensor, batch, batch->rank - 1)
                                                : 0};
}

/* Uniform polynomials become public, so theirs is a seed of their own, which results record. */
typedef struct draws {
    hx_services *source;
    hx_origin uniform;
    uint64_t uniform_count;
    const hx_buffer *samples; /* room for the samples of one batch entry */
} draws;

static hx_status draw(const hx_params *params, hx_distribution distribution, hx_basis primes,
                      draws *drawn, void *words)
{
    hx_seed seed;
    if (distribution == HX_UNIFORM) {
        if (!drawn->uniform.seeded)
            HX_TRY(hx_services_draw(drawn->source, &drawn->uniform.seed));
        drawn->uniform.seeded = true;
        hx_seed_derive(&drawn->uniform.seed, drawn->uniform_count++, &seed);
        hx_sample_uniform(params, &seed, primes, words);
        return HX_OK;
    }
    HX_TRY(hx_services_draw(drawn->source, &seed));
    hx_sampler *const samplers[] = {[HX_TERNARY] = hx_sample_ternary,
                                    [HX_GAUSSIAN] = hx_sample_gaussian,
                                    [HX_SPARSE] = hx_sample_sparse};
    samplers[distribution](params, &seed, words);
    hx_wipe(&seed, sizeof seed);
    return HX_OK;
}

static hx_status run_batch(const loaded_region *region, const hx_execution *run,
                           hx_kernel_port *ports, draws *drawn)
{
    const hx_translation *translation = region->translation;
    const hx_params *params = run->call->params;
    const hx_batch *batch = &run->states[0].batch;
    size_t inner_axis = first_inner_axis(translation, run);
    size_t inner = 1;
    for (size_t axis = inner_axis; axis < batch->rank; axis++)
        inner *= batch->shape[axis];

    for (size_t outer = 0; outer < hx_batch_size(batch) / inner; outer++) {
        size_t next_sample = 0;
        for (size_t i = 0; i < translation->ports.count; i++) {
            const hx_binding *port = &translation->ports.items[i];
            if (port->role == HX_PORT_MONOMIAL) {
                ports[i] = (hx_kernel_port){.buffer = region->monomials[port->index],
                                            .row_stride = params->n >> port->index};
                continue;
            }
            if (port->role != HX_PORT_SAMPLE) {
                ports[i] = port_of(tensor_at(run, port), port->component, batch, inner_axis, outer);
                continue;
            }
            size_t rows = hx_sample_rows(port);
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): sample_rows counts this port */
            char *words = (char *)drawn->samples->data + next_sample;
            HX_TRY(draw(params, (hx_distribution)port->index, port->rows, drawn, words));
            ports[i] = (hx_kernel_port){.buffer = drawn->samples,
                                        .offset = next_sample,
                                        .row_stride = rows > 1 ? params->n : 0};
            next_sample += rows * hx_row_bytes(params);
        }
        HX_TRY(hx_execution_launch(run, region->kernel, ports, inner));
    }
    return HX_OK;
}

hx_status hx_planned_execute(const void *loaded, const hx_execution *run)
{
    const loaded_region *region = loaded;
    const hx_params *params = run->call->params;
    for (size_t i = 0; i < hx_result_count(run->call); i++) {
        hx_kind kind = run->states[i].kind;
        bool encrypted = kind == HX_CIPHERTEXT || (hx_is_key(kind) && kind != HX_SECRET_KEY);
        hx_secrecy secrecy = kind == HX_SECRET_KEY ? HX_SECRET : run->secrecy;
        HX_TRY(hx_execution_result(run, i, encrypted ? HX_PUBLIC : secrecy));
    }
    HX_AUTO hx_buffer *samples = NULL;
    if (region->translation->sample_rows > 0) {
        size_t bytes = region->translation->sample_rows * hx_row_bytes(params);
        samples = hx_buffer_create(run->device, bytes, HX_SECRET);
        if (!samples)
            return hx_failure();
    }
    HX_LOCAL hx_kernel_port *ports = hx_allocate(region->translation->ports.count, sizeof *ports);
    if (!ports)
        return hx_failure();
    draws drawn = {.source = region->services, .samples = samples};
    HX_TRY(run_batch(region, run, ports, &drawn));
    run->results[0]->origin = drawn.uniform;
    return HX_OK;
}

const hx_implementation hx_lift_fused = {
    .name = "lift-fused",
    .supports = supports,
    .match_fusion = match_fusion,
    .prepare = prepare,
    HX_PLANNED_MEMBERS,
};
