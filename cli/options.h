/* A command's options are a table, which drives both the parser and the help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum option_kind {
    OPTION_FLAG,   /* sets a bool */
    OPTION_TEXT,   /* sets a const char * */
    OPTION_NUMBER, /* sets an unsigned, from `min` to `max` */
    OPTION_REAL,   /* sets a double, above 0 */
    OPTION_BYTES,  /* sets a size_t, above 0 */
    OPTION_LIST    /* may repeat, and adds to a text_list */
} option_kind;

#define MAX_LIST 1024

typedef struct text_list {
    size_t count;
    char *items[MAX_LIST];
} text_list;

/* A table has at most 64 rows, then one without a name. */
typedef struct option {
    const char *name;        /* "--depth" */
    const char *placeholder; /* the value's name in the help; "" for a flag */
    const char *help;
    size_t offset; /* of the field in the command's settings */
    option_kind kind;
    unsigned min, max;
} option;

/* The end of a row, for a field of the file's own type `settings`. */
#define FLAG(field) offsetof(settings, field), OPTION_FLAG, 0, 0
#define TEXT(field) offsetof(settings, field), OPTION_TEXT, 0, 0
#define NUMBER(field, min, max) offsetof(settings, field), OPTION_NUMBER, min, max
#define REAL(field) offsetof(settings, field), OPTION_REAL, 0, 0
#define BYTES(field) offsetof(settings, field), OPTION_BYTES, 0, 0
#define LIST(field) offsetof(settings, field), OPTION_LIST, 0, 0

#define MEMORY_OPTION(field)                                                               \
    {                                                                                      \
        "--memory", "SIZE", "the device's budget, as in 3GiB; the rest stays on the host", \
            BYTES(field)                                                                   \
    }

/* Takes `--name value` and `--name=value`, each name once and in full. Complains of all else. */
bool parse_options(const char *command_name, const option *table, char **arguments, void *settings);

/* The same, where paths may stand among the options, and alone after `--`. */
bool parse_arguments(const char *command_name, const option *table, char **arguments,
                     void *settings, text_list *paths);

/* For a command with a second form that takes a file: whether the first argument that `table` does
 * not account for is a path, or one of that form's options. */
bool asks_for_file(const option *table, const option *file_table, char *const *arguments);

/* Each complains, with "give ...", unless the command line has what it should. */
bool expect_operands(const char *command_name, const text_list *paths, size_t least, size_t most,
                     const char *wanted);
bool expect_option(const char *command_name, bool given, const char *wanted);

void print_options(const option *table);

/* Reads decimal digits and then the character `end`, and moves *text past them all. */
bool read_number(const char **text, char end, unsigned *number);
bool read_real(const char **text, char end, double *number); /* a finite one */

#endif
