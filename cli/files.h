/* What the commands of a contract read and write, as their arguments name it. Each call complains
 * on failure, and spares its files from being written over. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "options.h"

#include <heliox/heliox.h>

hx_client *load_client(const char *path, bool insecure);
hx_plan *load_plan(const char *path, bool insecure);
hx_client_key *load_key(const char *path, const hx_client *client, hx_client_key_kind kind);

#define INSECURE_OPTION                                                                      \
    {                                                                                        \
        "--insecure", "", "accept a contract that is insecure, or so marked", FLAG(insecure) \
    }

/* ---- CSV and .npy, in and out ---- */

typedef struct tables {
    const char *delimiter, *decimal, *header;
    unsigned skip, significant_digits;
    bool skip_blank;
    text_list ignored, outputs;
    char *ids;

    hx_csv_options csv;
    hx_stream_options options;
    hx_data_file files[MAX_LIST];
    hx_result_file results[MAX_LIST];
    size_t file_count, result_count;
} tables;

/* Rows for a command whose settings have a member `tables`. */
// clang-format off
#define CSV_OPTIONS \
    {"--delimiter", "NAME", "comma, semicolon, tab, space or pipe; found by default", TEXT(tables.delimiter)}, \
    {"--header", "yes|no", "whether a row of names comes first; found by default", TEXT(tables.header)}, \
    {"--skip", "N", "pass over that many rows at the top of a CSV file", NUMBER(tables.skip, 0, 1 << 30)}, \
    {"--skip-blank", "", "in a file of one column, a blank line is no empty cell", FLAG(tables.skip_blank)}
#define NUMBER_OPTIONS \
    {"--decimal", "MARK", "point or comma; needed where 1,234 or 1.234 is ambiguous", TEXT(tables.decimal)}, \
    {"--ignore", "COLUMN", "leave it out of columns that are taken in order; may repeat", LIST(tables.ignored)}
#define RESULT_OPTIONS \
    {"-o", "[OUTPUT=]FILE", "CSV, or .npy by its name; may repeat; CSV on stdout by default", LIST(tables.outputs)}, \
    {"--ids", "FILE:COLUMN", "put this CSV column before the results", TEXT(tables.ids)}, \
    {"--significant-digits", "N", "of each number in CSV; all by default", NUMBER(tables.significant_digits, 1, 17)}
// clang-format on

#define DATA_HELP                                                                               \
    "DATA is a CSV or .npy file with one sample in each row; - is stdin.\n"                     \
    "  FILE                for all the inputs that name their columns, or for the only input\n" \
    "  INPUT=FILE          for that input\n"                                                    \
    "  INPUT=FILE:COLUMN   for an input of one number, from a column of another name\n"

/* Of one such argument, which it cuts where it lies. */
hx_data_file data_file_of(char *argument);

/* Fills in `csv`, `options` and `files`. It cuts the arguments where they lie. */
bool parse_tables(const char *command_name, char *const *data, size_t count, tables *all);

/* Begins the outputs, and fills in `results`. */
bool begin_results(tables *all);

#endif
