#include "options.h"

#include "command.h"

#include <ctype.h>
#include <limits.h>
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

static const option *find_option(const option *table, const char *name, size_t length)
{
    for (const option *row = table; row->name; row++)
        if (strlen(row->name) == length && strncmp(row->name, name, length) == 0)
            return row;
    return NULL;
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

static bool store(const char *command_name, const option *row, const char *value, void *settings)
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
    *(const char **)field = value;
    return true;
}

bool parse_options(const char *command_name, const option *table, char **arguments, void *settings)
{
    uint64_t given = 0;
    while (*arguments) {
        const char *argument = *arguments++;
        size_t length = strcspn(argument, "=");
        const option *row = find_option(table, argument, length);
        if (!row)
            return complain("%s: there is no option '%s'; see `heliox %s --help`", command_name,
                            argument, command_name);

        uint64_t bit = (uint64_t)1 << (row - table);
        if (given & bit)
            return complain("%s: %s is given twice", command_name, row->name);
        given |= bit;

        const char *value = NULL;
        if (argument[length] == '=')
            value = &argument[length + 1];
        else if (row->kind != OPTION_FLAG && *arguments && strncmp(*arguments, "--", 2) != 0)
            value = *arguments++;
        if (!store(command_name, row, value, settings))
            return false;
    }
    return true;
}

void print_options(const option *table)
{
    for (const option *row = table; row->name; row++)
        printf("  %s %-*s%s\n", row->name, 19 - (int)strlen(row->name), row->placeholder,
               row->help);
}
