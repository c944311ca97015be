/* Whole reads and writes of open files. Calls fail with errno set, and raise no error. */
#ifndef HX_BASE_DESCRIPTOR_H
#define HX_BASE_DESCRIPTOR_H

#include "base/error.h"

#include <sys/types.h>

HX_CHECKED bool hx_write_all(int descriptor, const void *data, size_t bytes);

/* Gives the count that was read, which is short only at the file's end; or -1. */
HX_CHECKED ssize_t hx_read_at(int descriptor, size_t offset, void *data, size_t bytes);

/* Copies until `from` ends. */
HX_CHECKED bool hx_copy_rest(int from, int to);

/* An empty file without a name, which only its owner can read: in TMPDIR, or else in memory. */
HX_CHECKED int hx_open_scratch(void);

/* For reading. "-" is standard input, of which the descriptor is a copy. */
HX_CHECKED int hx_open_input(const char *path);
const char *hx_input_name(const char *path); /* for messages */

/* The same, but what is not a file is read to its end, into a scratch file. */
HX_CHECKED int hx_open_seekable(const char *path);

#endif
