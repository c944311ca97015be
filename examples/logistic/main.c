/* Logistic regression, trained on encrypted patients. The server runs 30 steps of gradient descent,
 * and sees no measurement, diagnosis or weight. The compiler places the bootstraps.
 *
 *     logistic CSV [DEVICE [STEPS [INSECURE_LOG_N]]] */
#include "patients.h"
#include "training.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_ERROR 0.02 /* in any weight */

static patients data;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool send_input(hx_server *server, const hx_client *client, const hx_client_key *secret,
                       const char *name, const hx_tensor *numbers)
{
    HX_AUTO hx_chunk *chunk =
        hx_client_encrypt(client, name, numbers, secret, HX_ENCRYPT_OPTIONS());
    return hx_server_input(server, chunk);
}

static bool train_encrypted(const hx_plan *plan, const hx_tensor *const *inputs, hx_device *device,
                            double *weights)
{
    double start = seconds_now();
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    HX_AUTO hx_server *server = hx_server_create(plan, keys, device);
    if (!send_input(server, client, secret, "features", inputs[0]) ||
        !send_input(server, client, secret, "labels", inputs[1]))
        return false;
    printf("%.1f s to make keys and encrypt\n", seconds_now() - start);

    start = seconds_now();
    HX_AUTO hx_chunk *result = hx_server_output(hx_server_run(server), "weights");
    HX_AUTO hx_tensor *numbers = hx_client_decrypt(client, result, secret);
    if (hx_tensor_read(numbers, weights, FEATURES * sizeof *weights) != HX_OK)
        return false;
    printf("%.1f s to train\n", seconds_now() - start);
    return true;
}

static bool agree(const double *encrypted, const double *clear)
{
    double apart = 0;
    for (size_t i = 0; i < FEATURES; i++)
        apart = fmax(apart, fabs(encrypted[i] - clear[i]));
    double own = accuracy(&data, encrypted), other = accuracy(&data, clear);
    printf("Accuracy on %d held-out patients: %.1f%% encrypted, and %.1f%% in the clear\n"
           "No weight differs by more than %.2g\n",
           HELD_OUT, own, other, apart);
    return fabs(own - other) <= 1 && apart <= MAX_ERROR;
}

static bool run(hx_device *device, size_t steps, unsigned insecure_log_n)
{
    HX_AUTO hx_program *f = training_function(steps);
    HX_AUTO hx_tensor *features =
        hx_tensor_create(HX_FLOAT64, data.features, (size_t[]){FEATURES, TRAINING}, 2);
    HX_AUTO hx_tensor *labels = hx_tensor_vector(data.labels, TRAINING);
    const hx_tensor *inputs[] = {features, labels};

    /* The same Program in doubles, which also checks its asserted ranges on these patients. */
    double clear[FEATURES], encrypted[FEATURES];
    HX_AUTO hx_values *outputs = hx_semantic_evaluate(f, inputs, 2);
    HX_AUTO hx_tensor *numbers = hx_value_tensor(hx_values_at(outputs, 0));
    if (hx_tensor_read(numbers, clear, sizeof clear) != HX_OK)
        return false;

    double start = seconds_now();
    HX_AUTO hx_plan *plan = hx_compile_automatic(
        f, HX_AUTOMATIC_OPTIONS(.max_error = MAX_ERROR, .insecure_log_n = insecure_log_n));
    HX_AUTO hx_text *summary = hx_explain(plan, HX_EXPLAIN_OPTIONS());
    if (!summary)
        return false;
    printf("%s\n%.1f s to compile\n", hx_text_chars(summary), seconds_now() - start);
    (void)fflush(stdout);
    return train_encrypted(plan, inputs, device, encrypted) && agree(encrypted, clear);
}

static bool read_count(const char *text, unsigned long most, unsigned long *count)
{
    char *end;
    *count = strtoul(text, &end, 10);
    return *end == '\0' && *count >= 1 && *count <= most;
}

int main(int argc, char **argv)
{
    unsigned long steps = 30, insecure_log_n = 0;
    if (argc < 2 || argc > 5 || (argc > 3 && !read_count(argv[3], 1000, &steps)) ||
        (argc > 4 && !read_count(argv[4], 17, &insecure_log_n))) {
        (void)fputs("Usage: logistic CSV [DEVICE [STEPS [INSECURE_LOG_N]]]\n", stderr);
        return 2;
    }
    hx_device *device = hx_device_get(argc > 2 ? argv[2] : "cpu");
    if (device && load_patients(argv[1], &data) && run(device, steps, (unsigned)insecure_log_n))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "logistic: %s\n",
                  hx_error_code() == HX_OK ? "it did not succeed" : hx_error_message());
    return EXIT_FAILURE;
}
