/* A command's result, as a file. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdbool.h>

/* The path then holds either all of the text or what it held before, and never loses a secret key.
 * "-" is stdout, and a device or pipe is written directly. Complains on failure. */
bool write_output(const char *path, const char *text);

#endif
