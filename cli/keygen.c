/* `heliox keygen`: the keys of a contract. */
#include "command.h"
#include "files.h"
#include "output.h"
#include "progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct settings {
    const char *secret, *keys, *public_key;
    bool reuse_secret, insecure;
} settings;

static const option options[] = {
    {"--secret", "FILE", "the secret key, which stays with you; it must not exist", TEXT(secret)},
    {"--keys", "FILE", "the evaluation keys, for the server", TEXT(keys)},
    {"--public", "FILE", "a public key, with which others can encrypt for you", TEXT(public_key)},
    {"--reuse-secret", "", "read the secret key, and make only the others", FLAG(reuse_secret)},
    INSECURE_OPTION,
    {0},
};

static void print_help(void)
{
    puts("Usage: heliox keygen CLIENT --secret FILE --keys FILE [OPTIONS]\n\n"
         "Makes the keys that a client file, or a plan, asks for. It never overwrites a secret "
         "key.\n\n"
         "Options:");
    print_options(options);
    puts("\nExample:\n"
         "  heliox keygen model.client --secret me.key --keys server.keys --public me.pub");
}

/* Whatever is there may be a secret, if not one of ours. */
static hx_client_key *new_secret(const hx_client *client, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0) {
        complain("keygen: %s exists, and a secret key is never overwritten; choose another path, "
                 "or make the other keys again with --reuse-secret",
                 path);
        return NULL;
    }
    hx_file_draft *file = begin_output(path, SECRET_OUTPUT);
    HX_AUTO hx_client_key *secret = file ? hx_client_secret_key(client) : NULL;
    return file && save_output(file, secret) ? hx_take(&secret) : NULL;
}

/* The secret key is committed first: the others can be made again from it. */
static bool make_keys(const char *client_path, const settings *asked)
{
    HX_AUTO hx_client *client = load_client(client_path, asked->insecure);
    if (!client)
        return false;
    HX_AUTO hx_client_key *secret = asked->reuse_secret
                                        ? load_key(asked->secret, client, HX_CLIENT_SECRET_KEY)
                                        : new_secret(client, asked->secret);
    if (!secret)
        return false;
    if (asked->public_key) {
        hx_file_draft *file = begin_output(asked->public_key, ANY_OUTPUT);
        HX_AUTO hx_client_key *key = file ? hx_client_public_key(client, secret) : NULL;
        if (!file || !save_output(file, key))
            return false;
    }
    if (asked->keys) {
        const hx_keygen_options *chosen = HX_KEYGEN_OPTIONS(.progress = terminal_progress());
        hx_file_draft *file = begin_output(asked->keys, ANY_OUTPUT);
        HX_AUTO hx_client_key *keys =
            file ? hx_client_evaluation_keys(client, secret, chosen) : NULL;
        if (!file || !save_output(file, keys))
            return false;
    }
    return true;
}

static int run(char **arguments)
{
    settings asked = {0};
    text_list paths = {0};
    if (!parse_arguments("keygen", options, arguments, &asked, &paths) ||
        !expect_operands("keygen", &paths, 1, 1, "one client file") ||
        !expect_option("keygen", asked.secret, "--secret FILE") ||
        !expect_option("keygen", asked.keys || (asked.reuse_secret && asked.public_key),
                       "--keys FILE"))
        return EXIT_USAGE;
    return make_keys(paths.items[0], &asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command keygen_command = {
    .name = "keygen",
    .summary = "make a secret key, and the keys that the server needs",
    .print_help = print_help,
    .run = run,
};
