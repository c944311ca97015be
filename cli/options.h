/* A command's options are a table, which drives both the parser and the help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum option_kind {
    OPTION_FLAG,  /* sets a bool */
    OPTION_TEXT,  /* sets a const char * */
    OPTION_NUMBER /* sets an unsigned, from `min` to `max` */
} option_kind;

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

/* Takes `--name value` and `--name=value`, each name once and in full. Complains of all else. */
bool parse_options(const char *command_name, const option *table, char **arguments, void *settings);

void print_options(const option *table);

/* Reads decimal digits and then the character `end`, and moves *text past them all. */
bool read_number(const char **text, char end, unsigned *number);

#endif
