/* `heliox bench`: from its command line to its report. */
#include "command.h"

#include "bench/report.h"
#include "bench/variant.h"
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PRESET "n14-s40-d7"

typedef struct settings {
    const char *preset;
    const char *shape_text;
    hx_shape shape;
    const char *device;
    const char *operation_names;
    unsigned threads, depth, batch, rounds;
    bool is_complex, json;

    const operation *chosen[OPERATION_COUNT];
    size_t chosen_count;
} settings;

static const option options[] = {
    {"--preset", "NAME", "a parameter set; " DEFAULT_PRESET " by default", TEXT(preset)},
    {"--shape", "L:Q+P", "or N = 2^L, with Q primes and P special ones", TEXT(shape_text)},
    {"--digits", "COUNT", "a shape's key-switching digits", NUMBER(shape.digits, 1, 256)},
    {"--word-bits", "BITS", "a shape's words: 32 (default) or 64", NUMBER(shape.word_bits, 32, 64)},
    {"--insecure", "", "accept a shape over the security budget", FLAG(shape.insecure)},
    {"--operations", "LIST", "separated by commas; all by default", TEXT(operation_names)},
    {"--depth", "DEPTH", "of the operands and keys; 0 by default", NUMBER(depth, 0, 1000)},
    {"--batch", "COUNT", "ciphertexts in each call; 1 by default", NUMBER(batch, 1, 65536)},
    {"--complex", "", "use complex messages, not real ones", FLAG(is_complex)},
    TIMING_OPTIONS,
    {0},
};

static void print_help(void)
{
    printf("Usage: heliox bench [--preset NAME | --shape L:Q+P --digits COUNT] [OPTIONS]\n"
           "       heliox bench FILE [--passes LIST] [OPTIONS]\n\n"
           "Times warm operations on random messages in [-1, 1], decrypts each result, and\n"
           "reports the bits kept in its worst slot. A wrong result is a failure. On a CPU a\n"
           "round is one call. On a GPU it is many, back to back, over more copies of the\n"
           "operands and keys than its cache holds. Times are for one call, on a whole batch.\n"
           "The floor is the time in which the same device negates ciphertexts, reading and\n"
           "writing as many bytes as the operands, keys and result have.\n\n"
           "Options:\n");
    print_options(options);
    printf("\nGiven a FILE, as `heliox opt` reads it, it times that Program after the passes, on\n"
           "random arguments, checks it against the Program linked whole, and says what ran:\n");
    print_options(variant_options);
    printf("\nOperations:\n");
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        printf("  %-20s%s\n", operations[i].name, operations[i].summary);
    printf("\nPresets:\n");
    for (size_t i = 0; hx_preset_name(i); i++)
        printf("  %s\n", hx_preset_name(i));
    printf("\nExamples:\n"
           "  heliox bench --preset n16-s40-d34 --operations multiply --threads 1\n"
           "  heliox bench --shape 16:47+12 --digits 4 --device cuda --complex --json\n"
           "  heliox bench examples/bsgs.mlir --passes hoist-rotations\n");
}

static bool check_parameter_options(settings *asked)
{
    hx_shape *shape = &asked->shape;
    const char *text = asked->shape_text;
    if (!text)
        return (shape->digits == 0 && shape->word_bits == 0 && !shape->insecure) ||
               complain("bench: --digits, --word-bits and --insecure go only with --shape");
    if (asked->preset)
        return complain("bench: give --preset or --shape, not both");
    if (!read_number(&text, ':', &shape->log_n) || !read_number(&text, '+', &shape->q_primes) ||
        !read_number(&text, '\0', &shape->special_primes))
        return complain("bench: --shape takes log2 N and the rows of Q and P, as in 16:47+12, "
                        "not '%s'",
                        asked->shape_text);
    return shape->digits > 0 || complain("bench: --shape needs --digits");
}

static bool choose_operation(settings *asked, const char *name, size_t length)
{
    const operation *found = NULL;
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        if (strlen(operations[i].name) == length && strncmp(operations[i].name, name, length) == 0)
            found = &operations[i];
    if (!found)
        return complain("bench: there is no operation '%.*s'; see `heliox bench --help`",
                        (int)length, name);
    for (size_t i = 0; i < asked->chosen_count; i++)
        if (asked->chosen[i] == found)
            return complain("bench: --operations names %s twice", found->name);
    asked->chosen[asked->chosen_count++] = found;
    return true;
}

static bool choose_operations(settings *asked)
{
    const char *names = asked->operation_names;
    if (!names) {
        for (size_t i = 0; i < OPERATION_COUNT; i++)
            asked->chosen[asked->chosen_count++] = &operations[i];
        return true;
    }
    do {
        size_t length = strcspn(names, ",");
        if (!choose_operation(asked, names, length))
            return false;
        names += length;
    } while (*names++ == ',');
    return true;
}

static bool measure_and_report(const settings *asked, const char *parameters, const workload *work)
{
    report results = {.parameters = parameters, .work = work, .rounds = asked->rounds};
    for (size_t i = 0; i < asked->chosen_count; i++)
        if (!measure(work, asked->chosen[i], asked->rounds, &results.rows[results.count++]))
            return false;
    if (asked->json)
        return print_json(&results);
    print_table(&results);
    return true;
}

static bool bench(const settings *asked)
{
    const char *preset = asked->preset ? asked->preset : DEFAULT_PRESET;
    const char *parameters = asked->shape_text ? asked->shape_text : preset;
    HX_AUTO hx_params *params =
        asked->shape_text ? hx_params_from_shape(&asked->shape) : hx_params_preset(preset);
    hx_device *device = params ? hx_device_get(asked->device) : NULL;
    if (!device || hx_set_threads(asked->threads) != HX_OK)
        return complain_of_library();
    if (asked->depth > hx_params_depth(params))
        return complain("bench: --depth is %u, but the last depth of %s is %u", asked->depth,
                        parameters, hx_params_depth(params));

    workload work = {.device = device,
                     .depth = asked->depth,
                     .batch = asked->batch,
                     .is_complex = asked->is_complex};
    bool good = open_workload(&work, params) && measure_and_report(asked, parameters, &work);
    close_workload(&work);
    return good;
}

static int run(char **arguments)
{
    if (asks_for_file(options, variant_options, arguments))
        return bench_variant(arguments);
    settings asked = {.shape.size = sizeof(hx_shape), .device = "cpu", .batch = 1, .rounds = 11};
    if (!parse_options("bench", options, arguments, &asked) || !check_parameter_options(&asked) ||
        !choose_operations(&asked))
        return EXIT_USAGE;
    return bench(&asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command bench_command = {
    .name = "bench",
    .summary = "time the operations or a Program on a device, and check their results",
    .print_help = print_help,
    .run = run,
};
