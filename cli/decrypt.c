/* `heliox decrypt`: a file of encrypted outputs to CSV or .npy. */
#include "command.h"
#include "files.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct settings {
    const char *secret;
    tables tables;
    bool insecure;
} settings;

static const option options[] = {
    {"--secret", "FILE", "the secret key", TEXT(secret)},
    RESULT_OPTIONS,
    CSV_OPTIONS,
    INSECURE_OPTION,
    {0},
};

static void print_help(void)
{
    puts("Usage: heliox decrypt CLIENT --secret FILE OUTPUTS [OPTIONS]\n\n"
         "Decrypts a file from `heliox run`; - is stdin. It refuses a result that shows overflow.\n"
         "Never give the results to someone who has seen that file: together they can reveal the\n"
         "secret key.\n\n"
         "Options:");
    print_options(options);
    puts("\nExample:\n"
         "  heliox decrypt model.client --secret me.key out.hx --ids data.csv:id -o result.csv");
}

static bool decrypt(const char *client_path, const char *path, settings *asked)
{
    tables *to = &asked->tables;
    spare_input(path);
    HX_AUTO hx_client *client = load_client(client_path, asked->insecure);
    HX_AUTO hx_client_key *secret =
        client ? load_key(asked->secret, client, HX_CLIENT_SECRET_KEY) : NULL;
    if (!secret || !begin_results(to))
        return false;
    hx_status status =
        hx_decrypt_file(client, path, secret, to->results, to->result_count, &to->options);
    return status == HX_OK || complain_of_library();
}

static int run(char **arguments)
{
    settings asked = {0};
    text_list paths = {0};
    if (!parse_arguments("decrypt", options, arguments, &asked, &paths) ||
        !expect_operands("decrypt", &paths, 2, 2,
                         "a client file, and then the encrypted outputs") ||
        !expect_option("decrypt", asked.secret, "--secret FILE") ||
        !parse_tables("decrypt", NULL, 0, &asked.tables))
        return EXIT_USAGE;
    return decrypt(paths.items[0], paths.items[1], &asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command decrypt_command = {
    .name = "decrypt",
    .summary = "decrypt results to CSV or .npy",
    .print_help = print_help,
    .run = run,
};
