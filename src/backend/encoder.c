#include "backend/encoder.h"

#include "backend/encoder_crt.h"
#include "backend/encoder_fft.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* However large the modulus, a scaled entry and the transform's sums must fit a double. */
#define LARGEST_SCALED_ENTRY 0x1p1000

/* The transform's rounding must not carry a coefficient past half the modulus. */
#define ROUNDING_ALLOWANCE (1 - 0x1p-40)

#define POLYNOMIAL_AXES 3 /* component, row, N */

struct hx_encoder {
    hx_object object;
    const hx_params *params;
    hx_fft fft;
};

static void destroy_encoder(void *object)
{
    hx_encoder *encoder = object;
    hx_release(encoder->params);
    hx_fft_clear(&encoder->fft);
}

static const hx_class encoder_class = {.name = "hx_encoder", .destroy = destroy_encoder};

hx_encoder *hx_encoder_create(const hx_params *params)
{
    if (!hx_check("encoder_create", params, &hx_params_class))
        return NULL;
    HX_AUTO hx_encoder *encoder = hx_object_create(&encoder_class, sizeof *encoder);
    if (!encoder)
        return NULL;
    encoder->params = hx_retain(params);
    return hx_fft_init(&encoder->fft, params->log_n) == HX_OK ? hx_take(&encoder) : NULL;
}

/* ---- What both directions share ---- */

typedef struct coding {
    const hx_encoder *encoder;
    const hx_tensor *message, *words;
    double scale;
    hx_basis primes;
    double *scratch;        /* N for each worker */
    const hx_crt *crt;      /* when decoding */
    atomic_bool overflowed; /* when decoding */
} coding;

/* One batch entry of a message. */
typedef struct slots {
    double *first;
    size_t count, stride;
    bool is_complex;
} slots;

static size_t batch_rank(const coding *job)
{
    return job->message->rank - 1;
}

static size_t batch_size(const coding *job)
{
    size_t size = 1;
    for (size_t axis = 0; axis < batch_rank(job); axis++)
        size *= job->message->shape[axis];
    return size;
}

static slots slots_of(const coding *job, size_t entry)
{
    size_t axis = batch_rank(job);
    bool is_complex = job->message->dtype == HX_COMPLEX128;
    return (slots){hx_tensor_entry(job->message, axis, entry), job->message->shape[axis],
                   job->message->strides[axis] * (is_complex ? 2 : 1), is_complex};
}

static hx_complex slot_at(slots message, size_t slot)
{
    const double *parts = message.first + slot * message.stride;
    return (hx_complex){parts[0], message.is_complex ? parts[1] : 0};
}

static hx_rows rows_of(const coding *job, size_t entry)
{
    return (hx_rows){job->encoder->params, job->primes,
                     hx_tensor_entry(job->words, batch_rank(job), entry),
                     job->words->strides[job->words->rank - 2]};
}

static bool words_fit(const coding *job)
{
    const hx_params *params = job->encoder->params;
    const hx_tensor *words = job->words;
    size_t axes = batch_rank(job);
    const size_t polynomial[POLYNOMIAL_AXES] = {1, hx_basis_count(job->primes), params->n};
    return 8 * hx_dtype_bytes(words->dtype) == params->word_bits &&
           words->rank == axes + POLYNOMIAL_AXES && words->strides[words->rank - 1] == 1 &&
           memcmp(words->shape, job->message->shape, axes * sizeof(size_t)) == 0 &&
           memcmp(words->shape + axes, polynomial, sizeof polynomial) == 0;
}

static hx_status check_operands(const char *call, const coding *job, size_t fewest_slots)
{
    const hx_tensor *message = job->message;
    size_t most_slots = job->encoder->fft.slots;
    if (!isfinite(job->scale) || job->scale <= 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the scale is %g; it must be positive and finite",
                       call, job->scale);
    if (message->rank == 0 || (message->dtype != HX_FLOAT64 && message->dtype != HX_COMPLEX128))
        return hx_fail(
            HX_ERROR_ARGUMENT,
            "%s: the message must be a vector of float64 or complex128, or a batch of them", call);
    size_t count = message->shape[batch_rank(job)];
    if (count < fewest_slots || count > most_slots)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: the message has %zu values for %zu slots; give it %zu to %zu", call,
                       count, most_slots, fewest_slots, most_slots);
    if (!words_fit(job))
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: the words must be %u-bit and shaped [batch..., 1, %u, %zu], with the "
                       "message's batch and contiguous rows",
                       call, job->encoder->params->word_bits, hx_basis_count(job->primes),
                       2 * most_slots);
    return HX_OK;
}

/* A lone entry leaves the other threads to its rows. */
static hx_status run_batch(coding *job, hx_task *task)
{
    size_t threads = hx_threads();
    size_t workers = HX_MIN(threads, batch_size(job));
    size_t doubles = workers * job->encoder->params->n;
    job->scratch = hx_allocate(doubles, sizeof(double));
    if (!job->scratch)
        return hx_failure();
    hx_parallel_for(batch_size(job), (unsigned)workers, task, job);
    hx_wipe(job->scratch, doubles * sizeof(double));
    hx_free(job->scratch);
    return HX_OK;
}

/* ---- Encoding ---- */

/* False for NaN too. */
static bool is_within(hx_complex value, double scale, double bound)
{
    double re = fabs(value.re * scale);
    double im = fabs(value.im * scale);
    return re + im < bound || (re / bound) * (re / bound) + (im / bound) * (im / bound) < 1;
}

static hx_status refuse_value(const coding *job, size_t entry, size_t slot, double limit)
{
    slots message = slots_of(job, entry);
    hx_complex value = slot_at(message, slot);
    char imaginary[32] = "";
    char place[48] = "";
    if (message.is_complex)
        (void)snprintf(imaginary, sizeof imaginary, "%+gi", value.im);
    if (batch_rank(job) > 0)
        (void)snprintf(place, sizeof place, " of batch entry %zu", entry);
    bool finite = isfinite(value.re) && isfinite(value.im);
    return hx_fail(HX_ERROR_ARGUMENT,
                   "encode: the value at index %zu%s is %g%s, but at scale %g it must be finite "
                   "and below %g in magnitude%s",
                   slot, place, value.re, imaginary, job->scale, limit,
                   finite ? "; shrink the message or the scale" : "");
}

/* No coefficient is larger than the largest slot, so bounding the slots bounds them too. */
static hx_status check_values(const coding *job)
{
    double half_modulus = hx_scale_by_primes(job->encoder->params, 0.5, job->primes, HX_NO_PRIMES);
    double bound = fmin(half_modulus * ROUNDING_ALLOWANCE, LARGEST_SCALED_ENTRY);
    for (size_t entry = 0; entry < batch_size(job); entry++) {
        slots message = slots_of(job, entry);
        for (size_t slot = 0; slot < message.count; slot++)
            if (!is_within(slot_at(message, slot), job->scale, bound))
                return refuse_value(job, entry, slot, bound / job->scale);
    }
    return HX_OK;
}

static void encode_entry(void *context, size_t entry, unsigned worker)
{
    const coding *job = context;
    const hx_fft *fft = &job->encoder->fft;
    double *values = job->scratch + worker * job->encoder->params->n;
    slots message = slots_of(job, entry);
    double factor = job->scale / (double)fft->slots;
    for (size_t slot = 0; slot < fft->slots; slot++) {
        hx_complex value = slot < message.count ? slot_at(message, slot) : (hx_complex){0, 0};
        values[fft->positions[slot]] = value.re * factor;
        values[fft->positions[slot] + fft->slots] = value.im * factor;
    }
    hx_fft_inverse(fft, values);
    hx_rows rows = rows_of(job, entry);
    hx_crt_split(values, &rows);
}

hx_status hx_encoder_encode(const hx_encoder *encoder, const hx_tensor *message, double scale,
                            hx_basis primes, hx_tensor *words)
{
    coding job = {
        .encoder = encoder, .message = message, .words = words, .scale = scale, .primes = primes};
    HX_TRY(check_operands("encode", &job, 1));
    HX_TRY(check_values(&job));
    return run_batch(&job, encode_entry);
}

/* ---- Decoding ---- */

static void decode_entry(void *context, size_t entry, unsigned worker)
{
    coding *job = context;
    const hx_fft *fft = &job->encoder->fft;
    double *values = job->scratch + worker * job->encoder->params->n;
    hx_rows rows = rows_of(job, entry);
    hx_crt_join(job->crt, &rows, values);
    hx_fft_forward(fft, values);
    slots message = slots_of(job, entry);
    bool finite = true;
    for (size_t slot = 0; slot < fft->slots; slot++) {
        hx_complex value = {values[fft->positions[slot]],
                            values[fft->positions[slot] + fft->slots]};
        finite = finite && isfinite(value.re) && isfinite(value.im);
        message.first[slot * message.stride] = value.re;
        if (message.is_complex)
            message.first[slot * message.stride + 1] = value.im;
    }
    if (!finite)
        atomic_store(&job->overflowed, true);
}

hx_status hx_encoder_decode(const hx_encoder *encoder, const hx_tensor *words, double scale,
                            hx_basis primes, hx_tensor *message)
{
    coding job = {
        .encoder = encoder, .message = message, .words = words, .scale = scale, .primes = primes};
    HX_TRY(check_operands("decode", &job, encoder->fft.slots));
    HX_LOCAL hx_crt *crt = hx_crt_create(encoder->params, primes, scale);
    if (!crt)
        return hx_failure();
    job.crt = crt;
    HX_TRY(run_batch(&job, decode_entry));
    if (atomic_load(&job.overflowed))
        return hx_fail(
            HX_ERROR_STATE,
            "decode: the coefficients overflow a double at scale %g, so they are no message; check "
            "the secret key, and that the computation stayed within its modulus",
            scale);
    return HX_OK;
}
