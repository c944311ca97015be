/* The host time of a warm Eager call on a CPU, beyond its arithmetic. All arithmetic runs under
 * hx_parallel_for. The linker sends those calls here, where they can be left out, and what remains
 * is timed: checks, the state rule, the cache, and making and releasing the result. */
#include <heliox/heliox.h>

#include "base/threads.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#define CALLS 200
#define ROUNDS 300

static bool skipping;

void real_parallel_for(size_t count, unsigned workers, hx_task *task,
                       void *context) __asm__("__real_hx_parallel_for");
void skippable_parallel_for(size_t count, unsigned workers, hx_task *task,
                            void *context) __asm__("__wrap_hx_parallel_for");

void skippable_parallel_for(size_t count, unsigned workers, hx_task *task, void *context)
{
    if (!skipping)
        real_parallel_for(count, workers, task, context);
}

typedef struct operands {
    hx_engine *engine;
    const hx_keys *keys;
    const hx_value *plaintext, *x, *square;
} operands;

static hx_value *add(const operands *o)
{
    return hx_add(o->engine, o->x, o->x);
}

static hx_value *multiply_plain(const operands *o)
{
    return hx_multiply_plain(o->engine, o->x, o->plaintext);
}

static hx_value *rescale(const operands *o)
{
    return hx_rescale(o->engine, o->square);
}

static hx_value *rotate(const operands *o)
{
    return hx_rotate(o->engine, o->x, 1, o->keys);
}

static hx_value *multiply(const operands *o)
{
    return hx_multiply_relinearize_rescale(o->engine, o->x, o->x, o->keys);
}

static double thread_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double best_time(hx_value *(*call)(const operands *o), const operands *o, bool skip)
{
    hx_release(call(o));
    skipping = skip;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_microseconds();
        for (int i = 0; i < CALLS; i++)
            hx_release(call(o));
        best = fmin(best, (thread_microseconds() - start) / CALLS);
    }
    skipping = false;
    return best;
}

static hx_value *encode_one(hx_engine *engine)
{
    HX_AUTO hx_tensor *message = hx_tensor_vector((double[]){1}, 1);
    return hx_encode(engine, message, HX_ENCODE_OPTIONS());
}

static void time_preset(const char *name)
{
    HX_AUTO hx_params *params = hx_params_preset(name);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, (int[]){1}, 1, secret, HX_KEY_OPTIONS());
    HX_AUTO hx_value *plaintext = encode_one(engine);
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);
    HX_AUTO hx_value *square = hx_multiply_plain(engine, x, plaintext);
    const operands o = {engine, keys, plaintext, x, square};
    hx_value *(*const calls[])(const operands *) = {add, multiply_plain, rescale, rotate, multiply};
    printf("%-12s", name);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        printf("%16.2f", best_time(calls[i], &o, true));
    printf("\n");
}

/* A bound that needs no trick: a call so small that it can be timed whole. */
static void time_smallest_call(void)
{
    HX_AUTO hx_params *params = hx_params_from_config(
        HX_CONFIG(.log_n = 10, .scale_bits = 25, .headroom_bits = 2, .insecure = true));
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_value *plaintext = encode_one(engine);
    HX_AUTO hx_value *x = hx_encrypt(engine, plaintext, secret);
    const operands o = {.engine = engine, .x = x};
    printf("add at N = 2^10 with %zu prime: %.2f with its arithmetic, %.2f without\n",
           hx_value_rows(x), best_time(add, &o, false), best_time(add, &o, true));
}

int main(void)
{
    printf("Microseconds of host time on %s\n", hx_device_description(hx_device_get("cpu")));
    printf("%-12s%16s%16s%16s%16s%16s\n", "", "add", "multiply_plain", "rescale", "rotate",
           "multiply");
    time_preset("n14-s40-d7");
    time_preset("n16-s40-d34");
    time_smallest_call();
    if (hx_error_code() != HX_OK)
        (void)fprintf(stderr, "%s\n", hx_error_message());
    return hx_error_code() != HX_OK;
}
