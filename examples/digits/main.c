/* Classifies handwritten digits under encryption. The circuit itself is in circuit.c. */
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

static bool demonstrate(const network *weights, const images *test, hx_device *device)
{
    double start = seconds_now();
    HX_AUTO hx_params *params = hx_params_preset(PRESET);
    HX_AUTO hx_engine *engine = hx_engine_create(params);

    /* The client keeps the secret key, and sends only `keys` and `pixels`. */
    HX_AUTO hx_key *secret = hx_secret_key(engine);
    HX_AUTO hx_keys *keys = make_keys(engine, secret, device);
    HX_AUTO hx_value *pixels = encrypt_images(engine, test, secret, device);

    /* The server computes on what it cannot read. */
    model encoded = encode_model(engine, weights, device);
    double preparation = seconds_now() - start;
    timing eager_time = {0}, compiled_time = {0};
    HX_AUTO hx_value *eager = run_eagerly(engine, &encoded, pixels, keys, &eager_time);
    HX_AUTO hx_value *compiled = run_compiled(engine, &encoded, pixels, keys, &compiled_time);
    release_model(&encoded);

    /* The client reads the answer. Any failure on the way has left a NULL, and its message. */
    static scores decrypted;
    if (!eager || !decrypt_scores(engine, compiled, secret, &decrypted))
        return print_error();

    printf("Device              %s (%s)\n", hx_device_name(device), hx_device_description(device));
    printf("Parameters          %s, %u-bit security\n", PRESET, hx_params_security_bits(params));
    printf("Preparation         %.0f ms for keys, encryption and weights\n", 1e3 * preparation);
    printf("Eager               %.1f ms for %zu images (%.0f ms the first time)\n",
           1e3 * eager_time.warm, test->count, 1e3 * eager_time.first);
    printf("Compiled            %.1f ms for %zu images (%.0f ms to compile and run once)\n",
           1e3 * compiled_time.warm, test->count, 1e3 * compiled_time.first);
    bool identical = report_words(eager, compiled);
    return report_accuracy(weights, test, &decrypted) && identical;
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
