#include "files.h"

#include "command.h"
#include "output.h"
#include "progress.h"

#include <string.h>
#include <unistd.h>

static void *loaded(void *object, const char *path)
{
    if (!object)
        complain_of_file();
    spare_input(path);
    return object;
}

hx_client *load_client(const char *path, bool insecure)
{
    return loaded(hx_load_client(path, HX_LOAD_OPTIONS(.insecure = insecure)), path);
}

hx_plan *load_plan(const char *path, bool insecure)
{
    return loaded(hx_load_plan(path, HX_LOAD_OPTIONS(.insecure = insecure)), path);
}

/* Its parameters must be the client's, whose security has been accepted. */
hx_client_key *load_key(const char *path, const hx_client *client, hx_client_key_kind kind)
{
    const hx_load_options *options =
        HX_LOAD_OPTIONS(.insecure = true, .client = client, .key_kind = kind);
    return loaded(hx_load_client_key(path, options), path);
}

/* ---- Options ---- */

typedef struct choice {
    const char *name;
    int value;
} choice;

static bool choose(const char *given, const choice *choices, int *value)
{
    for (*value = 0; given && choices->name; choices++)
        if (strcmp(given, choices->name) == 0 || (given[0] == choices->value && given[1] == '\0'))
            *value = choices->value;
    return !given || *value != 0;
}

static bool parse_csv(const char *command_name, tables *all)
{
    static const choice delimiters[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                        {"space", ' '}, {"pipe", '|'},      {0}};
    static const choice marks[] = {{"point", '.'}, {"comma", ','}, {0}};
    static const choice answers[] = {{"yes", HX_HEADER}, {"no", HX_NO_HEADER}, {0}};
    int delimiter, decimal, header;
    if (!choose(all->delimiter, delimiters, &delimiter))
        return complain("%s: --delimiter takes comma, semicolon, tab, space or pipe, not '%s'",
                        command_name, all->delimiter);
    if (!choose(all->decimal, marks, &decimal))
        return complain("%s: --decimal takes point or comma, not '%s'", command_name, all->decimal);
    if (!choose(all->header, answers, &header))
        return complain("%s: --header takes yes or no, not '%s'", command_name, all->header);
    all->csv = *HX_CSV_OPTIONS(.delimiter = (char)delimiter, .decimal = (char)decimal,
                               .header = (hx_csv_header)header, .skip = all->skip,
                               .ignored = (const char *const *)all->ignored.items,
                               .ignored_count = all->ignored.count, .skip_blank = all->skip_blank);
    return true;
}

/* ---- Paths ---- */

/* Of NAME=PATH; else NULL. A path with = in it is written with a folder, as in ./a=b.csv. */
static const char *cut_name(char **argument)
{
    char *name = *argument, *sign = name + strcspn(name, "=/");
    if (*sign != '=')
        return NULL;
    *sign = '\0';
    *argument = sign + 1;
    return name;
}

/* Of PATH:COLUMN; else NULL. Either may hold colons too, so the path is the longest that exists. */
static const char *cut_column(char *path)
{
    if (access(path, F_OK) == 0)
        return NULL;
    for (char *colon = path + strlen(path); colon-- > path;) {
        if (*colon != ':')
            continue;
        *colon = '\0';
        if (access(path, F_OK) == 0 || !strchr(path, ':'))
            return colon + 1;
        *colon = ':';
    }
    return NULL;
}

hx_data_file data_file_of(char *argument)
{
    const char *input = cut_name(&argument);
    const char *column = cut_column(argument);
    spare_input(argument);
    return (hx_data_file){input, argument, column};
}

bool parse_tables(const char *command_name, char *const *data, size_t count, tables *all)
{
    if (!parse_csv(command_name, all))
        return false;
    const char *ids_column = all->ids ? cut_column(all->ids) : NULL;
    if (all->ids && (!ids_column || *ids_column == '\0'))
        return complain("%s: --ids takes a file and its column, as in data.csv:id", command_name);
    spare_input(all->ids);
    all->options = *HX_STREAM_OPTIONS(.progress = terminal_progress(), .csv = &all->csv,
                                      .significant_digits = all->significant_digits,
                                      .ids_path = all->ids, .ids_column = ids_column);
    all->file_count = count;
    for (size_t i = 0; i < count; i++)
        all->files[i] = data_file_of(data[i]);
    return true;
}

bool begin_results(tables *all)
{
    static char standard_output[] = "-";
    if (all->outputs.count == 0)
        all->outputs.items[all->outputs.count++] = standard_output;
    all->result_count = all->outputs.count;
    for (size_t i = 0; i < all->result_count; i++) {
        char *path = all->outputs.items[i];
        all->results[i].output = cut_name(&path);
        all->results[i].draft = begin_output(path, ANY_OUTPUT);
        if (!all->results[i].draft)
            return false;
    }
    return true;
}
