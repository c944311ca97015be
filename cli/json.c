#include "json.h"

#include "command.h"

#include <stdio.h>

json_t *object_of(const member *members, size_t count)
{
    json_t *object = json_object();
    int failed = 0;
    for (size_t i = 0; i < count; i++)
        failed |= json_object_set_new(object, members[i].name, members[i].value);
    if (!failed)
        return object;
    json_decref(object);
    return NULL;
}

json_t *integer(size_t number)
{
    return json_integer((json_int_t)number);
}

json_t *appended(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

bool write_json(const char *command_name, json_t *root, unsigned digits)
{
    int failed = json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    json_decref(root);
    if (failed)
        return complain("%s: cannot write the results as JSON", command_name);
    putchar('\n');
    return true;
}
