/* `heliox devices`: what this machine can run on. The facts are gathered as JSON, and the text is
 * written from that. */
#include "command.h"

#include "json.h"
#include "options.h"

#include <heliox/heliox.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct settings {
    bool json;
} settings;

static const option options[] = {
    {"--json", "", "print JSON, not text", FLAG(json)},
    {0},
};

static void print_help(void)
{
    printf("Usage: heliox devices [--json]\n\n"
           "Reports the processor, its vector extensions and threads, and each GPU or the reason\n"
           "that there is none. Its device names are those that --device takes.\n\n"
           "Options:\n");
    print_options(options);
    puts("\nExample:\n"
         "  heliox devices --json");
}

static json_t *cpu_json(void)
{
    json_t *features = json_array();
    for (size_t i = 0; hx_cpu_feature(i); i++)
        features = appended(features, json_string(hx_cpu_feature(i)));
    json_t *usable = json_array();
    for (size_t i = 0; hx_cpu_name(i); i++)
        if (hx_device_get(hx_cpu_name(i)))
            usable = appended(usable, json_string(hx_cpu_name(i)));
    hx_device *best = hx_device_get("cpu");
    member members[] = {
        {"name", json_string(hx_device_name(best))},
        {"description", json_string(hx_device_description(best))},
        {"features", features},
        {"devices", usable},
        {"threads", integer(hx_threads())},
    };
    return object_of(members, COUNT_OF(members));
}

/* The message can quote a path, which need not be UTF-8. */
static json_t *error_json(void)
{
    json_t *message = json_string(hx_error_message());
    return message ? message : json_string("the reason is not valid UTF-8");
}

static json_t *gpu_json(unsigned ordinal)
{
    char name[sizeof "cuda:4294967295"];
    (void)snprintf(name, sizeof name, "cuda:%u", ordinal);
    hx_device *gpu = hx_device_get(name);
    if (!gpu)
        return json_pack("{s:s, s:o}", "name", name, "failure", error_json());
    member members[] = {
        {"name", json_string(name)},
        {"description", json_string(hx_device_description(gpu))},
        {"architecture", integer(hx_gpu_architecture(gpu))},
        {"multiprocessors", integer(hx_gpu_multiprocessors(gpu))},
    };
    return object_of(members, COUNT_OF(members));
}

static json_t *survey(void)
{
    unsigned count = hx_gpu_count();
    json_t *reason = count == 0 ? error_json() : json_null();
    json_t *gpus = json_array();
    for (unsigned ordinal = 0; ordinal < count; ordinal++)
        gpus = appended(gpus, gpu_json(ordinal));
    member members[] = {{"cpu", cpu_json()}, {"gpus", gpus}, {"why_no_gpu", reason}};
    return object_of(members, COUNT_OF(members));
}

static const char *text_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static int number_at(const json_t *object, const char *name)
{
    return (int)json_integer_value(json_object_get(object, name));
}

static void print_list(const char *label, const json_t *texts)
{
    printf("%-9s", label);
    for (size_t i = 0; i < json_array_size(texts); i++)
        printf(" %s", json_string_value(json_array_get(texts, i)));
    putchar('\n');
}

static void print_gpu(const json_t *gpu)
{
    printf("%-10s", text_at(gpu, "name"));
    if (text_at(gpu, "failure"))
        printf("unusable: %s\n", text_at(gpu, "failure"));
    else
        printf("%s, sm_%d, %d multiprocessors\n", text_at(gpu, "description"),
               number_at(gpu, "architecture"), number_at(gpu, "multiprocessors"));
}

static bool print_survey(void)
{
    json_auto_t *root = survey();
    if (!root)
        return complain("devices: out of memory");
    const json_t *cpu = json_object_get(root, "cpu");
    printf("%-10s%s, as %s\n", "cpu", text_at(cpu, "description"), text_at(cpu, "name"));
    print_list(" features", json_object_get(cpu, "features"));
    print_list(" devices", json_object_get(cpu, "devices"));
    printf("%-10s%d\n", " threads", number_at(cpu, "threads"));
    const json_t *gpus = json_object_get(root, "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++)
        print_gpu(json_array_get(gpus, i));
    if (json_array_size(gpus) == 0)
        printf("%-10s%s\n", "no GPU", text_at(root, "why_no_gpu"));
    return true;
}

static int run(char **arguments)
{
    settings asked = {0};
    if (!parse_options("devices", options, arguments, &asked))
        return EXIT_USAGE;
    bool printed = asked.json ? write_json("devices", survey(), EXACT_DIGITS) : print_survey();
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command devices_command = {
    .name = "devices",
    .summary = "report the CPU's features and the GPUs",
    .print_help = print_help,
    .run = run,
};
