/* Heliox's side of networks.py: compiles dense layers with a square between each two, and times one
 * sample at a time on one CPU thread. It prints JSON in the form of tenseal_network.py.
 *
 *     bench_network MAX_ERROR SAMPLES EXPECTED LAYER...
 *
 * The files are .npy or CSV. A sample's numbers lie in [-1, 1]. A layer has a row for each output:
 * its weights, and then its bias. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_ROWS 1024

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The first MAX_ROWS rows. */
static hx_tensor *load(const char *path)
{
    HX_AUTO hx_data_reader *reader = hx_data_open(path, HX_COLUMNS(), HX_CSV_OPTIONS());
    size_t shape[] = {0, hx_data_columns(reader)};
    double *cells = reader ? calloc(MAX_ROWS * shape[1], sizeof *cells) : NULL;
    hx_tensor *table = hx_data_read(reader, cells, MAX_ROWS, &shape[0]) == HX_OK
                           ? hx_tensor_create(HX_FLOAT64, cells, shape, 2)
                           : NULL;
    free(cells);
    return table;
}

static hx_value *dense(hx_program *f, const char *path, const hx_value *x)
{
    HX_AUTO hx_tensor *numbers = load(path);
    size_t outputs = hx_tensor_extent(numbers, 0), inputs = hx_tensor_extent(numbers, 1) - 1;
    HX_AUTO hx_value *rows = hx_semantic_constant(f, numbers);
    HX_AUTO hx_value *matrix = hx_semantic_slice(rows, 1, 0, inputs, 1);
    HX_AUTO hx_value *last_column = hx_semantic_slice(rows, 1, inputs, 1, 1);
    HX_AUTO hx_value *bias = hx_semantic_reshape(last_column, &outputs, 1);
    HX_AUTO hx_value *product = hx_semantic_matmul(matrix, x);
    return hx_semantic_add(product, bias);
}

static hx_plan *compile(size_t length, char **layers, double max_error)
{
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *x = hx_semantic_input(
        f, "x", HX_SEMANTIC_INPUT(.shape = &length, .rank = 1, .low = -1, .high = 1));
    HX_AUTO hx_value *y = dense(f, *layers, x);
    while (*++layers) {
        HX_AUTO hx_value *hidden = hx_take(&y);
        HX_AUTO hx_value *square = hx_semantic_power(hidden, 2);
        y = dense(f, *layers, square);
    }
    return hx_compile_automatic(hx_semantic_output(f, "y", y),
                                HX_AUTOMATIC_OPTIONS(.max_error = max_error, .batch = 1));
}

/* Of a result from its row of the expected ones; infinite if it is missing or of another length. */
static double distance(const hx_tensor *result, const hx_tensor *expected, size_t row)
{
    static double got[MAX_ROWS], wanted[MAX_ROWS];
    HX_AUTO hx_tensor *one = hx_tensor_slice(expected, 0, row, 1, 1);
    size_t bytes = hx_tensor_bytes(one);
    if (hx_tensor_read(result, got, sizeof got) != HX_OK ||
        hx_tensor_read(one, wanted, sizeof wanted) != HX_OK || hx_tensor_bytes(result) != bytes)
        return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < bytes / sizeof *got; i++)
        largest = fmax(largest, fabs(got[i] - wanted[i]));
    return largest;
}

typedef struct figures {
    double compile_seconds, key_bytes, error;
    double seconds[MAX_ROWS]; /* for each sample */
} figures;

static void run(const hx_plan *plan, const hx_tensor *samples, const hx_tensor *expected,
                figures *out)
{
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *public_key = hx_client_public_key(client, secret);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    HX_AUTO hx_bytes *key_file = hx_save_to_memory(keys, HX_SAVE_OPTIONS());
    HX_AUTO hx_server *server = hx_server_create(plan, keys, hx_device_get("cpu"));
    out->key_bytes = (double)hx_bytes_size(key_file);
    for (size_t row = 0; row < hx_tensor_extent(samples, 0); row++) {
        HX_AUTO hx_tensor *sample = hx_tensor_slice(samples, 0, row, 1, 1);
        HX_AUTO hx_chunk *x =
            hx_client_encrypt(client, "x", sample, public_key, HX_ENCRYPT_OPTIONS());
        double start = seconds_now();
        HX_AUTO hx_chunk *y = hx_server_output(hx_server_run(hx_server_input(server, x)), "y");
        out->seconds[row] = seconds_now() - start;
        HX_AUTO hx_tensor *result = hx_client_decrypt(client, y, secret);
        out->error = fmax(out->error, distance(result, expected, row));
    }
}

static void print(const hx_params *params, const figures *f, size_t samples)
{
    printf("{\"version\": \"%s\", \"settings\": \"N = 2^%u, depth %u\", \"error\": %.17g,\n"
           " \"compile_seconds\": %.6f, \"key_bytes\": %.0f, \"seconds\": [",
           hx_version(), hx_params_log_n(params), hx_params_depth(params), f->error,
           f->compile_seconds, f->key_bytes);
    for (size_t row = 0; row < samples; row++)
        printf("%s%.6f", row > 0 ? ", " : "", f->seconds[row]);
    printf("]}\n");
}

static bool measure(double max_error, char **paths)
{
    static figures measured;
    HX_AUTO hx_tensor *samples = load(paths[0]);
    HX_AUTO hx_tensor *expected = load(paths[1]);
    double start = seconds_now();
    HX_AUTO hx_plan *plan = compile(hx_tensor_extent(samples, 1), paths + 2, max_error);
    measured.compile_seconds = seconds_now() - start;
    run(plan, samples, expected, &measured);
    if (hx_error_code() != HX_OK || measured.error > max_error)
        return false;
    print(hx_client_params(hx_plan_client(plan)), &measured, hx_tensor_extent(samples, 0));
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        (void)fputs("Usage: bench_network MAX_ERROR SAMPLES EXPECTED LAYER...\n", stderr);
        return 2;
    }
    if (hx_set_threads(1) == HX_OK && measure(strtod(argv[1], NULL), argv + 2))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "%s\n",
                  hx_error_code() == HX_OK ? "the results are not the expected ones"
                                           : hx_error_message());
    return EXIT_FAILURE;
}
