/* The cost of the default pipeline, on captured programs of 10,000 and 100,000 CKKS operations.
 * Each size runs in a process of its own, so that its peak memory is its own too.
 *
 *     bench_compile [PRESET] */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BABY_STEPS 4
#define GIANT_STEPS 4
#define ROUNDS 3

typedef struct network {
    hx_engine *engine;
    const hx_keys *keys;
    size_t operations; /* recorded so far */
} network;

static hx_value *counted(network *n, hx_value *result)
{
    n->operations++;
    return result;
}

static void accumulate(network *n, hx_value **sum, const hx_value *term)
{
    HX_AUTO hx_value *before = *sum;
    *sum = before ? counted(n, hx_add(n->engine, before, term)) : hx_retain(term);
}

/* A matrix by baby and giant steps, written plainly: each giant step rotates x again. Scalars
 * stand for the diagonals, and differ from one to the next. */
static hx_value *matrix_product(network *n, const hx_value *x)
{
    HX_AUTO hx_value *sum = NULL;
    for (int giant = 0; giant < GIANT_STEPS; giant++) {
        HX_AUTO hx_value *inner = NULL;
        for (int baby = 0; baby < BABY_STEPS; baby++) {
            HX_AUTO hx_value *moved =
                baby ? counted(n, hx_rotate(n->engine, x, baby, n->keys)) : hx_retain(x);
            double weight = sin((double)n->operations);
            HX_AUTO hx_value *term = counted(n, hx_multiply_scalar(n->engine, moved, weight));
            accumulate(n, &inner, term);
        }
        HX_AUTO hx_value *moved =
            giant ? counted(n, hx_rotate(n->engine, inner, giant * BABY_STEPS, n->keys))
                  : hx_retain(inner);
        accumulate(n, &sum, moved);
    }
    return counted(n, hx_rescale(n->engine, sum));
}

static hx_value *layer(network *n, const hx_value *x)
{
    HX_AUTO hx_value *linear = matrix_product(n, x);
    HX_AUTO hx_value *biased = counted(n, hx_add_scalar(n->engine, linear, 0.5));
    HX_AUTO hx_value *square = counted(n, hx_multiply(n->engine, biased, biased));
    HX_AUTO hx_value *short_square = counted(n, hx_relinearize(n->engine, square, n->keys));
    return counted(n, hx_rescale(n->engine, short_square));
}

/* Three layers on each of as many inputs as it takes. */
static hx_program *capture(network *n, const hx_value *example, size_t operations)
{
    hx_program *program = hx_program_create(hx_engine_params(n->engine));
    while (n->operations < operations && hx_error_code() == HX_OK) {
        HX_AUTO hx_value *x = hx_program_input(program, example);
        HX_AUTO hx_value *first = layer(n, x);
        HX_AUTO hx_value *second = layer(n, first);
        HX_AUTO hx_value *third = layer(n, second);
        if (!hx_program_output(program, third))
            break;
    }
    return program;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void print_passes(const hx_compilation *done)
{
    for (size_t i = 0; i < hx_compilation_passes(done); i++)
        printf("    %-20s %9zu operations after, %6.3f s on the clock\n",
               hx_compilation_pass_name(done, i), hx_compilation_count(done, i, "operations-after"),
               hx_compilation_seconds(done, i));
}

static void measure(const char *preset, size_t operations)
{
    const int steps[] = {1, 2, 3, BABY_STEPS, 2 * BABY_STEPS, 3 * BABY_STEPS};
    HX_AUTO hx_params *params = hx_params_preset(preset);
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys =
        hx_evaluation_keys(engine, steps, sizeof steps / sizeof *steps, secret, HX_KEY_OPTIONS());
    HX_AUTO hx_tensor *message = hx_tensor_vector((double[]){1}, 1);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *example = hx_encrypt(engine, plaintext, secret);
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(hx_default_passes());

    double megabytes_before = peak_megabytes();
    network n = {engine, keys, 0};
    HX_AUTO hx_program *program = capture(&n, example, operations);
    double best = INFINITY;
    double megabytes = 0;
    for (int round = 0; round < ROUNDS && hx_error_code() == HX_OK; round++) {
        double start = cpu_seconds();
        HX_AUTO hx_compilation *done =
            hx_pipeline_run(engine, pipeline, program, HX_PIPELINE_OPTIONS());
        best = fmin(best, cpu_seconds() - start);
        if (round == 0)
            megabytes = peak_megabytes() - megabytes_before;
        if (done && round == ROUNDS - 1) {
            printf("%zu operations: %.3f s of CPU time, %.1f MiB beyond the keys\n", n.operations,
                   best, megabytes);
            print_passes(done);
        }
    }
}

int main(int argc, char **argv)
{
    for (size_t operations = 10000; operations <= 100000; operations *= 10) {
        pid_t child = fork();
        if (child == 0) {
            measure(argc > 1 ? argv[1] : "n14-s40-d7", operations);
            if (hx_error_code() != HX_OK)
                (void)fprintf(stderr, "%s\n", hx_error_message());
            return hx_error_code() != HX_OK;
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
            return 1;
    }
    return 0;
}
