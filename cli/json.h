/* Building JSON. Each call takes over the values that it is given, and answers NULL if one is, so a
 * failure shows at the end. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>
#include <stdbool.h>

typedef struct member {
    const char *name;
    json_t *value;
} member;

json_t *object_of(const member *members, size_t count);
json_t *appended(json_t *array, json_t *item);
json_t *integer(size_t number);

/* Prints it on stdout, or complains. Reals keep `digits` digits; EXACT_DIGITS lose nothing. */
#define EXACT_DIGITS 17
bool write_json(const char *command_name, json_t *root, unsigned digits);

#endif
