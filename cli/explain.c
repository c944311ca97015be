/* `heliox explain`: what the compiler chose, and what it costs. */
#include "command.h"
#include "files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    bool json;
} settings;

static const option options[] = {
    {"--json", "", "print one JSON object", FLAG(json)},
    {0},
};

static void print_help(void)
{
    puts("Usage: heliox explain FILE [OPTIONS]\n\n"
         "Shows a client file's security, parameters, inputs, outputs, and key and ciphertext "
         "bytes.\n"
         "Of a plan it shows the predicted error, the operations and the memory too.\n\n"
         "Options:");
    print_options(options);
    puts("\nExample:\n"
         "  heliox explain model.plan");
}

/* An insecure contract is reported, not refused. */
static bool explain(const char *path, const settings *asked)
{
    HX_AUTO void *object = hx_file_kind_of(path) == HX_PLAN_FILE ? (void *)load_plan(path, true)
                                                                 : load_client(path, true);
    if (!object)
        return false;
    HX_AUTO hx_text *text = hx_explain(object, HX_EXPLAIN_OPTIONS(.json = asked->json));
    if (!text)
        return complain_of_library();
    const char *chars = hx_text_chars(text);
    printf("%s%s", chars, chars[strlen(chars) - 1] == '\n' ? "" : "\n");
    return true;
}

static int run(char **arguments)
{
    settings asked = {0};
    text_list paths = {0};
    if (!parse_arguments("explain", options, arguments, &asked, &paths) ||
        !expect_operands("explain", &paths, 1, 1, "one plan or client file"))
        return EXIT_USAGE;
    return explain(paths.items[0], &asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command explain_command = {
    .name = "explain",
    .summary = "show a plan's security, error and costs",
    .print_help = print_help,
    .run = run,
};
