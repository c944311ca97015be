#include "options.h"

#include "command.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool read_number(const char **text, char end, unsigned *number)
{
    char *rest;
    unsigned long long value = strtoull(*text, &rest, 10);
    if (!isdigit((unsigned char)**text) || *rest != end || value > UINT_MAX)
        return false;
    *number = (unsigned)value;
    *text = rest + 1;
    return true;
}

bool read_real(const char **text, char end, double *number)
{
    char *rest;
    *number = strtod(*text, &rest);
    if (rest == *text || *rest != end || !isfinite(*number))
        return false;
    *text = rest + 1;
    return true;
}

static bool is_path(const char *argument)
{
    return argument[0] != '-' || argument[1] == '\0' || argument[1] == ':';
}

bool expect_option(const char *command_name, bool given, const char *wanted)
{
    return given ||
           complain("%s: give %s; see `heliox %s --help`", command_name, wanted, command_name);
}

bool expect_operands(const char *command_name, const text_list *paths, size_t least, size_t most,
                     const char *wanted)
{
    if (paths->count > most)
        return complain("%s: it takes %s, and '%s' is one too many", command_name, wanted,
                        paths->items[most]);
    return expect_option(command_name, paths->count >= least, wanted);
}

static bool add_to_list(const char *command_name, text_list *all, char *item)
{
    if (all->count == MAX_LIST)
        return complain("%s: there are over %d arguments like '%s'", command_name, MAX_LIST, item);
    all->items[all->count++] = item;
    return true;
}

static const option *find_option(const option *table, const char *name, size_t length)
{
    for (const option *row = table; row->name; row++)
        if (strlen(row->name) == length && strncmp(row->name, name, length) == 0)
            return row;
    return NULL;
}

static bool is_value_of(const option *row, const char *next)
{
    return row->kind != OPTION_FLAG && next && strncmp(next, "--", 2) != 0;
}

bool asks_for_file(const option *table, const option *file_table, char *const *arguments)
{
    while (*arguments) {
        const char *argument = *arguments++;
        if (is_path(argument) || strcmp(argument, "--") == 0)
            return true;
        size_t length = strcspn(argument, "=");
        const option *row = find_option(table, argument, length);
        if (!row)
            return find_option(file_table, argument, length);
        if (argument[length] != '=' && is_value_of(row, *arguments))
            arguments++;
    }
    return false;
}

static bool store_number(const char *command_name, const option *row, const char *value,
                         unsigned *field)
{
    const char *cursor = value;
    if (read_number(&cursor, '\0', field) && *field >= row->min && *field <= row->max)
        return true;
    return complain("%s: %s takes a whole number from %u to %u, not '%s'", command_name, row->name,
                    row->min, row->max, value);
}

static bool store_real(const char *command_name, const option *row, const char *value,
                       double *field)
{
    const char *cursor = value;
    return (read_real(&cursor, '\0', field) && *field > 0) ||
           complain("%s: %s takes a number above 0, not '%s'", command_name, row->name, value);
}

/* 0 for a unit that is not known. */
static double bytes_in(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (!prefix)
        return *unit == '\0' || strcmp(unit, "B") == 0;
    bool is_decimal = strcmp(unit + 1, "B") == 0;
    if (!is_decimal && unit[1] != '\0' && strcmp(unit + 1, "iB") != 0)
        return 0;
    return pow(is_decimal ? 1000 : 1024, (double)(prefix - prefixes + 1));
}

static bool store_bytes(const char *command_name, const option *row, const char *value,
                        size_t *field)
{
    char *unit;
    double number = strtod(value, &unit);
    double bytes = number * bytes_in(unit);
    if (unit != value + strspn(value, "0123456789.") || !(bytes >= 1 && bytes <= 0x1p53))
        return complain("%s: %s takes a size such as 3GiB, 512M, 1.5GB or 1000000, not '%s'",
                        command_name, row->name, value);
    *field = (size_t)round(bytes);
    return true;
}

static bool store(const char *command_name, const option *row, char *value, void *settings)
{
    void *field = (char *)settings + row->offset;
    if (row->kind == OPTION_FLAG) {
        *(bool *)field = true;
        return !value || complain("%s: %s takes no value", command_name, row->name);
    }
    if (!value || *value == '\0')
        return complain("%s: %s needs a value: %s %s", command_name, row->name, row->name,
                        row->placeholder);
    if (row->kind == OPTION_NUMBER)
        return store_number(command_name, row, value, field);
    if (row->kind == OPTION_REAL)
        return store_real(command_name, row, value, field);
    if (row->kind == OPTION_BYTES)
        return store_bytes(command_name, row, value, field);
    if (row->kind == OPTION_LIST)
        return add_to_list(command_name, field, value);
    *(char **)field = value;
    return true;
}

bool parse_options(const char *command_name, const option *table, char **arguments, void *settings)
{
    return parse_arguments(command_name, table, arguments, settings, NULL);
}

bool parse_arguments(const char *command_name, const option *table, char **arguments,
                     void *settings, text_list *paths)
{
    uint64_t given = 0;
    bool has_only_paths = false;
    while (*arguments) {
        char *argument = *arguments++;
        if (paths && !has_only_paths && strcmp(argument, "--") == 0) {
            has_only_paths = true;
            continue;
        }
        if (paths && (has_only_paths || is_path(argument))) {
            if (!add_to_list(command_name, paths, argument))
                return false;
            continue;
        }
        size_t length = strcspn(argument, "=");
        const option *row = find_option(table, argument, length);
        if (!row)
            return complain("%s: there is no option '%s'; see `heliox %s --help`", command_name,
                            argument, command_name);

        uint64_t bit = (uint64_t)1 << (row - table);
        if (given & bit && row->kind != OPTION_LIST)
            return complain("%s: %s is given twice", command_name, row->name);
        given |= bit;

        char *value = NULL;
        if (argument[length] == '=')
            value = &argument[length + 1];
        else if (is_value_of(row, *arguments))
            value = *arguments++;
        if (!store(command_name, row, value, settings))
            return false;
    }
    return true;
}

void print_options(const option *table)
{
    for (const option *row = table; row->name; row++)
        printf("  %s %-*s  %s\n", row->name, 22 - (int)strlen(row->name), row->placeholder,
               row->help);
}
