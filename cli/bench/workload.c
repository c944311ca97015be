#include "bench/workload.h"

#include "command.h"

#include <math.h>
#include <stdlib.h>

static bool draw_message(const workload *work, unsigned short seed[3], message *out)
{
    size_t count = work->batch * work->slots;
    out->slots = malloc(count * sizeof *out->slots);
    if (!out->slots)
        return complain("bench: out of memory for %zu slots; lower --batch", count);
    for (size_t i = 0; i < count; i++) {
        out->slots[i] = 2 * erand48(seed) - 1;
        if (work->is_complex)
            out->slots[i] += (2 * erand48(seed) - 1) * (double complex)I;
    }
    size_t shape[] = {work->batch, work->slots};
    out->tensor = hx_tensor_create(HX_COMPLEX128, out->slots, shape, 2);
    return out->tensor || complain_of_library();
}

bool open_workload(workload *work, const hx_params *params)
{
    work->engine = hx_engine_create(params);
    work->secret = hx_secret_key(work->engine);
    if (!work->secret)
        return complain_of_library();
    work->slots = hx_params_slots(params);
    unsigned short seed[3] = {1, 2, 3};
    return draw_message(work, seed, &work->x) && draw_message(work, seed, &work->y);
}

void close_workload(workload *work)
{
    free(work->x.slots);
    free(work->y.slots);
    hx_release(work->x.tensor);
    hx_release(work->y.tensor);
    hx_release(work->secret);
    hx_release(work->engine);
}

hx_value *encode_message(const workload *work, const message *source)
{
    return hx_encode(work->engine, source->tensor, HX_ENCODE_OPTIONS(.depth = work->depth));
}

hx_value *encrypt_message(const workload *work, const message *source)
{
    HX_AUTO hx_value *plaintext = encode_message(work, source);
    return hx_encrypt(work->engine, plaintext, work->secret);
}

hx_tensor *reveal(const workload *work, const hx_value *value)
{
    if (hx_value_kind(value) != HX_CIPHERTEXT)
        return hx_decode_complex(work->engine, value);
    HX_AUTO hx_value *plaintext = hx_decrypt(work->engine, value, work->secret);
    return hx_decode_complex(work->engine, plaintext);
}

static double compare(const workload *work, const double complex *found, formula *expected,
                      size_t step)
{
    double worst = 0;
    for (size_t i = 0; i < work->batch * work->slots; i++) {
        size_t source = i - i % work->slots + (i + step) % work->slots;
        double complex miss = found[i] - expected(work->x.slots[source], work->y.slots[source]);
        double error = work->is_complex ? cabs(miss) : fabs(creal(miss));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

double worst_error(const workload *work, const hx_tensor *slots, formula *expected, size_t step)
{
    if (!slots)
        return -1;
    size_t bytes = work->batch * work->slots * sizeof(double complex);
    if (hx_tensor_bytes(slots) != bytes)
        return INFINITY;
    double complex *found = malloc(bytes); /* hx_tensor_read refuses NULL */
    double worst = -1;
    if (hx_tensor_read(slots, found, bytes) == HX_OK)
        worst = compare(work, found, expected, step);
    free(found);
    return worst;
}
