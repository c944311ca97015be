/* A transform's diagonals as plaintexts. */
#include "base/threads.h"
#include "circuits/linear.h"
#include "circuits/scales.h"

#include <math.h>
#include <string.h>

#define CALL "transform_encode"

static void destroy_encoded(void *object)
{
    hx_encoded_transform *encoded = object;
    hx_release(encoded->transform);
    hx_release(encoded->params);
    hx_release(encoded->plaintexts);
}

const hx_class hx_encoded_transform_class = {.name = "hx_encoded_transform",
                                             .destroy = destroy_encoded};

typedef struct job {
    hx_engine *engine;
    hx_encoded_transform *encoded;
    double scale;
} job;

/* The giant step comes after the product, so the diagonal moves the other way first. */
static hx_tensor *message_of(const hx_stored_diagonal *d, hx_device *device)
{
    size_t count = d->length * d->parts;
    size_t shift = ((unsigned)d->giant & (d->length - 1)) * d->parts;
    HX_LOCAL double *moved = hx_allocate(count, sizeof *moved);
    if (!moved)
        return NULL;
    memcpy(moved + shift, d->values, (count - shift) * sizeof *moved);
    memcpy(moved, d->values + (count - shift), shift * sizeof *moved);
    HX_AUTO hx_tensor *message =
        hx_tensor_create(d->parts == 2 ? HX_COMPLEX128 : HX_FLOAT64, moved, &d->length, 1);
    return hx_tensor_to(message, device);
}

static void encode_diagonal(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const job *j = context;
    const hx_linear_transform *t = j->encoded->transform;
    const hx_stored_diagonal *d = &t->diagonals.items[index];
    HX_AUTO hx_tensor *message = message_of(d, j->encoded->encoding.device);
    j->encoded->plaintexts->items[index] = hx_encode(
        j->engine, message,
        HX_ENCODE_OPTIONS(.depth = j->encoded->encoding.depth, .scale = j->scale,
                          .slots = d->length, .compressed = d->length < j->engine->params->n / 2));
}

static hx_status settle_options(const hx_params *params, size_t period, hx_transform_encoding *o)
{
    if (period > params->n / 2)
        return hx_fail(HX_ERROR_ARGUMENT,
                       CALL ": the transform spans %zu slots, and these parameters have %zu; make "
                            "it for that many, or use a larger ring",
                       period, params->n / 2);
    if (o->depth >= params->depth)
        return hx_fail(HX_ERROR_STATE,
                       CALL ": a transform takes one depth, and there is no depth left after %u; "
                            "use parameters with more depth",
                       o->depth);
    o->device = o->device ? o->device : hx_host();
    if (!hx_check(CALL, o->device, &hx_device_class))
        return hx_failure();
    HX_TRY(hx_resolve_scale(CALL, params, o->depth, &o->input_scale));
    return hx_resolve_scale(CALL, params, o->depth + 1, &o->output_scale);
}

hx_encoded_transform *hx_transform_encode(hx_engine *engine, const hx_linear_transform *transform,
                                          const hx_transform_encoding *options)
{
    if (!hx_check(CALL, engine, &hx_engine_class) ||
        !hx_check(CALL, transform, &hx_linear_transform_class))
        return NULL;
    HX_AUTO hx_encoded_transform *encoded =
        hx_object_create(&hx_encoded_transform_class, sizeof *encoded);
    if (!encoded)
        return NULL;
    hx_transform_encoding *o = &encoded->encoding;
    if (hx_read_options(CALL, options, o, sizeof *o) != HX_OK ||
        settle_options(engine->params, transform->period, o) != HX_OK)
        return NULL;
    job j = {engine, encoded,
             hx_scale_before_rescale(engine->params, o->depth, o->output_scale) / o->input_scale};
    if (j.scale < (double)engine->params->n)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            CALL ": scales of 2^%.1f in and 2^%.1f out leave 2^%.1f for the "
                                 "diagonals, where rounding drowns them; raise the output scale",
                            log2(o->input_scale), log2(o->output_scale), log2(j.scale));
    encoded->transform = hx_retain(transform);
    encoded->params = hx_retain(engine->params);
    encoded->plaintexts = hx_values_create(transform->diagonals.count);
    if (!encoded->plaintexts)
        return NULL;
    hx_parallel_for(transform->diagonals.count, hx_threads(), encode_diagonal, &j);
    /* An error stays on the thread that met it, so this one meets it again. */
    for (size_t i = 0; i < transform->diagonals.count; i++) {
        if (!encoded->plaintexts->items[i])
            encode_diagonal(&j, i, 0);
        if (!encoded->plaintexts->items[i])
            return NULL;
    }
    return hx_take(&encoded);
}
