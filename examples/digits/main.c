/* Classifies handwritten digits under encryption. The network itself is in network.c. */
#include "client.h"
#include "report.h"
#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DATA_FOLDER "examples/digits/data"

static const char usage[] =
    "Usage: digits [--device NAME] [FOLDER]\n"
    "\n"
    "  --device NAME  cpu or cuda; by default the GPU, if there is one\n"
    "  FOLDER         holds test.csv, hidden.csv and output.csv; by default\n"
    "                 " DATA_FOLDER "\n";

static bool print_error(void)
{
    (void)fprintf(stderr, "digits: %s\n", hx_error_message());
    return false;
}

static void print_choices(const hx_client *client, const hx_device *device)
{
    const hx_params *params = hx_client_params(client);
    printf("Device              %s (%s)\n", hx_device_name(device), hx_device_description(device));
    printf("Parameters          N = 2^%u, %u-bit security, %zu images in a chunk\n",
           hx_params_log_n(params), hx_params_security_bits(params),
           hx_client_chunk_samples(client));
}

static void print_time(const char *way, timing time, size_t count)
{
    printf("%-19s %.1f ms for %zu images (%.0f ms the first time)\n", way, 1e3 * time.warm, count,
           1e3 * time.first);
}

static bool demonstrate(const network *weights, const images *test, hx_device *device)
{
    /* The server compiles its network, and publishes the contract, which has no weights. */
    double start = seconds_now();
    HX_AUTO hx_plan *plan = compile_network(weights, test->count);
    const hx_client *client = hx_plan_client(plan);
    double compiled_at = seconds_now();

    /* The client keeps the secret key, and sends only `keys` and `request`. */
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    AUTO_MESSAGE message request = {0}, eager_reply = {0}, compiled_reply = {0};
    if (!keys || !encrypt_images(client, test, secret, &request))
        return print_error();
    double encrypted_at = seconds_now();

    /* The server computes on what it cannot read: one operation at a time, and then fused. */
    HX_AUTO hx_plan *unfused = hx_plan_eager(plan);
    timing eager_time, compiled_time;
    if (!serve(unfused, keys, device, &request, &eager_reply, &eager_time) ||
        !serve(plan, keys, device, &request, &compiled_reply, &compiled_time))
        return print_error();

    /* The client reads the answers. */
    static scores eager, compiled;
    if (!decrypt_scores(client, &eager_reply, secret, &eager) ||
        !decrypt_scores(client, &compiled_reply, secret, &compiled))
        return print_error();

    print_choices(client, device);
    printf("Preparation         %.0f ms to compile, %.0f ms for keys and encryption\n",
           1e3 * (compiled_at - start), 1e3 * (encrypted_at - compiled_at));
    print_time("Eager", eager_time, test->count);
    print_time("Compiled", compiled_time, test->count);
    return report_accuracy(weights, test, &eager, &compiled);
}

static hx_device *choose_device(const char *name)
{
    if (name)
        return hx_device_get(name);
    hx_device *gpu = hx_device_get("cuda");
    hx_error_clear();
    return gpu ? gpu : hx_device_get("cpu");
}

static bool run(const char *folder, const char *device_name)
{
    static network weights;
    static images test;
    if (!load_data(folder, &weights, &test))
        return false;
    hx_device *device = choose_device(device_name);
    return device ? demonstrate(&weights, &test, device) : print_error();
}

int main(int argc, char **argv)
{
    const char *folder = NULL, *device_name = NULL;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0) {
            (void)fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(argv[i], "--device") == 0 && i + 1 < argc && !device_name) {
            device_name = argv[++i];
        } else if (argv[i][0] != '-' && !folder) {
            folder = argv[i];
        } else {
            (void)fprintf(stderr, "digits: cannot use '%s' here\n\n%s", argv[i], usage);
            return 2;
        }
    }
    return run(folder ? folder : DATA_FOLDER, device_name) ? EXIT_SUCCESS : EXIT_FAILURE;
}
