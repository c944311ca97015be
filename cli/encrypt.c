/* `heliox encrypt`: data files to a file of encrypted inputs. */
#include "command.h"
#include "files.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct settings {
    const char *secret, *public_key, *output;
    tables tables;
    bool insecure;
} settings;

static const option options[] = {
    {"--secret", "FILE", "the secret key, which makes the result half as large", TEXT(secret)},
    {"--public", "FILE", "or the public key; public inputs need neither", TEXT(public_key)},
    {"-o", "FILE", "the encrypted inputs; - is stdout", TEXT(output)},
    NUMBER_OPTIONS,
    CSV_OPTIONS,
    INSECURE_OPTION,
    {0},
};

static void print_help(void)
{
    puts("Usage: heliox encrypt CLIENT --secret FILE DATA... -o FILE [OPTIONS]\n\n"
         "Encrypts any of a contract's inputs. Others may encrypt the rest, at any "
         "time.\n\n" DATA_HELP "\nOptions:");
    print_options(options);
    puts("\nExamples:\n"
         "  heliox encrypt f.client --secret me.key data.csv -o in.hx\n"
         "  heliox encrypt model.client --public me.pub x=images.npy -o in.hx");
}

static bool encrypt_data(const char *client_path, const settings *asked)
{
    HX_AUTO hx_client *client = load_client(client_path, asked->insecure);
    if (!client)
        return false;
    const char *key_path = asked->secret ? asked->secret : asked->public_key;
    hx_client_key_kind kind = asked->secret ? HX_CLIENT_SECRET_KEY : HX_CLIENT_PUBLIC_KEY;
    HX_AUTO hx_client_key *key = key_path ? load_key(key_path, client, kind) : NULL;
    hx_file_draft *out = key || !key_path ? begin_output(asked->output, ANY_OUTPUT) : NULL;
    if (!out)
        return false;
    const tables *data = &asked->tables;
    hx_status status =
        key ? hx_encrypt_files(client, data->files, data->file_count, key, out, &data->options)
            : hx_encode_files(client, data->files, data->file_count, out, &data->options);
    return status == HX_OK || complain_of_library();
}

static int run(char **arguments)
{
    settings asked = {0};
    text_list paths = {0};
    if (!parse_arguments("encrypt", options, arguments, &asked, &paths) ||
        !expect_operands("encrypt", &paths, 2, MAX_LIST, "a client file, and then the data") ||
        !expect_option("encrypt", asked.output, "-o FILE") ||
        !expect_option("encrypt", !asked.secret || !asked.public_key,
                       "--secret or --public, not both") ||
        !parse_tables("encrypt", paths.items + 1, paths.count - 1, &asked.tables))
        return EXIT_USAGE;
    return encrypt_data(paths.items[0], &asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command encrypt_command = {
    .name = "encrypt",
    .summary = "encrypt the rows of CSV or .npy files",
    .print_help = print_help,
    .run = run,
};
