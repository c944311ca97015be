/* The summary of a plan or a client, for a reader. */
#include "base/text.h"
#include "semantic/client/summary.h"

#include <math.h>
#include <string.h>

#define LABELS_SHOWN 12

static double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static bool flag(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static void print_bytes(hx_text *text, double bytes, const char *after)
{
    bool is_small = bytes < 0x1p20;
    hx_print(text, "%.1f %s%s", bytes / (is_small ? 0x1p10 : 0x1p20), is_small ? "KiB" : "MiB",
             after);
}

static void print_counted(hx_text *text, double count, const char *noun)
{
    hx_print(text, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_params(hx_text *text, const json_t *summary)
{
    const json_t *params = json_object_get(summary, "parameters");
    double security = number(summary, "security_bits");
    if (security > 0)
        hx_print(text, "Security    %.0f bits\n", security);
    else
        hx_print(text, "Security    none: these parameters are INSECURE\n");
    hx_print(text,
             "Parameters  N = 2^%.0f, depth %.0f, scale 2^%.0f, %.0f + %.0f primes in %.0f-bit "
             "words, a modulus of %.0f bits\n",
             number(params, "log_n"), number(params, "depth"), number(params, "scale_bits"),
             number(params, "q_primes"), number(params, "special_primes"),
             number(params, "word_bits"), number(params, "modulus_bits"));
    hx_print(text, "Layout      ");
    print_counted(text, number(summary, "chunk_samples"), "sample");
    hx_print(text, " in a chunk, with ");
    print_counted(text, number(summary, "width"), "slot");
    hx_print(text, " of each ciphertext for a sample\n");
}

static void print_finishing(hx_text *text, const json_t *port)
{
    const char *function = json_string_value(json_object_get(port, "finish"));
    const json_t *labels = json_object_get(port, "labels");
    size_t count = json_array_size(labels);
    if (strcmp(function, hx_finish_names[HX_FINISH_NONE]) == 0)
        return;
    hx_print(text, "            the client decrypts those scores, and takes their %s", function);
    for (size_t i = 0; i < HX_MIN(count, LABELS_SHOWN); i++) {
        const json_t *label = json_array_get(labels, i);
        hx_print(text, "%s", i == 0 ? "; classes " : ", ");
        if (json_is_string(label))
            hx_print(text, "\"%s\"", json_string_value(label));
        else
            hx_print(text, "%.0f", json_number_value(label));
    }
    hx_print(text, "%s\n", count > LABELS_SHOWN ? " and more" : "");
}

static void print_ports(hx_text *text, const char *label, const json_t *ports)
{
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i), *shape = json_object_get(port, "shape");
        hx_print(text, "%-12s%s [", label, json_string_value(json_object_get(port, "name")));
        for (size_t axis = 0; axis < json_array_size(shape); axis++)
            hx_print(text, "%s%.0f", axis > 0 ? ", " : "",
                     json_number_value(json_array_get(shape, axis)));
        hx_print(text, "]%s%s, from %g to %g: ", flag(port, "has_rows") ? " at most" : "",
                 flag(port, "per_sample") ? " for each sample" : "", number(port, "low"),
                 number(port, "high"));
        print_counted(text, number(port, "blocks"),
                      flag(port, "public") ? "plaintext" : "ciphertext");
        hx_print(text, ", ");
        print_bytes(text, number(port, "bytes"), "\n");
        print_finishing(text, port);
    }
}

static void print_keys(hx_text *text, const json_t *keys)
{
    static const char *const single[] = {"raising", "conjugation", "relinearization"};
    hx_print(text, "Keys        ");
    for (size_t i = 0; i < HX_COUNT(single); i++)
        if (flag(keys, single[i]))
            hx_print(text, "%s%s", single[i], i + 1 < HX_COUNT(single) ? ", " : " and ");
    print_counted(text, (double)json_array_size(json_object_get(keys, "rotations")), "rotation");
    hx_print(text, ": ");
    print_bytes(text, number(keys, "bytes"), " in memory, and half of that in a file\n");
}

static void print_plan(hx_text *text, const json_t *summary, const json_t *plan)
{
    const json_t *outputs = json_object_get(summary, "outputs");
    for (size_t i = 0; i < json_array_size(outputs); i++)
        hx_print(text, "Predicted   an error of at most %.3g in %s\n",
                 json_number_value(json_array_get(json_object_get(plan, "predicted_errors"), i)),
                 json_string_value(json_object_get(json_array_get(outputs, i), "name")));
    hx_print(text, "Operations  key switches: %.0f; plaintext operands: %.0f\n",
             number(plan, "key_switches"), number(plan, "plaintext_operands"));
    json_t *counts = json_object_get(plan, "operations");
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
        hx_print(text, "            %6.0f %s\n", json_number_value(json_object_iter_value(at)),
                 json_object_iter_key(at));
    hx_print(text, "Memory      ");
    print_bytes(text, number(plan, "constant_bytes"), " of constants and about ");
    print_bytes(text, number(plan, "value_bytes"), " of values, beside the keys\n");
}

/* A client knows that there are some, but not how many. */
static void print_bootstraps(hx_text *text, const json_t *summary, const json_t *plan)
{
    double failure = number(plan, "failure_probability");
    if (!plan)
        hx_print(
            text,
            "Bootstraps  each fails with probability under 2^-%.0f; the plan has their count\n",
            number(summary, "bootstrap_failure_bits"));
    else if (failure > 0)
        hx_print(text, "Bootstraps  %.0f in a run, which fails with probability at most 2^%.1f\n",
                 number(plan, "bootstraps"), ceil(10 * log2(failure)) / 10);
    else
        hx_print(text, "Bootstraps  %.0f in a run, which fails with probability 0\n",
                 number(plan, "bootstraps"));
}

static void print_summary(hx_text *text, const json_t *summary)
{
    hx_print(text, "Contract    %s\n", json_string_value(json_object_get(summary, "contract")));
    print_params(text, summary);
    print_ports(text, "Input", json_object_get(summary, "inputs"));
    print_ports(text, "Output", json_object_get(summary, "outputs"));
    print_keys(text, json_object_get(summary, "keys"));
    hx_print(text, "Max error   %g\n", number(summary, "max_error"));
    if (flag(summary, "calibrated"))
        hx_print(text, "Ranges      calibrated on samples, which is not a guarantee: an input "
                       "unlike them may\n"
                       "            exceed max error, and spoil the other samples of its chunk\n");
    if (json_object_get(summary, "bootstrap_failure_bits"))
        print_bootstraps(text, summary, json_object_get(summary, "plan"));
    if (json_object_get(summary, "plan"))
        print_plan(text, summary, json_object_get(summary, "plan"));
}

hx_text *hx_explain(const void *plan_or_client, const hx_explain_options *options)
{
    const hx_object *object = plan_or_client;
    bool is_client = object && object->type == &hx_client_class;
    const hx_terms *terms = is_client ? NULL : hx_terms_of("explain", plan_or_client);
    hx_explain_options read;
    if ((!is_client && !terms) || hx_read_options("explain", options, &read, sizeof read) != HX_OK)
        return NULL;
    HX_JSON json_t *summary = hx_summarize(is_client ? plan_or_client : terms->client, terms);
    HX_LOCAL char *json = hx_json_text(summary, JSON_INDENT(2));
    if (!json)
        return NULL;
    hx_text *text = hx_text_create();
    if (read.json)
        hx_print(text, "%s\n", json);
    else
        print_summary(text, summary);
    return hx_text_finish(text);
}
