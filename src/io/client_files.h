/* Between a file's contents and the objects of a contract: clients, plans, keys and chunks. */
#ifndef HX_IO_CLIENT_FILES_H
#define HX_IO_CLIENT_FILES_H

#include "io/contents.h"

/* Sets the labels of such an object, and gives what it holds: parameters, a Program, a key, keys or
 * values. Any other object is given back as it is. NULL on failure. */
const void *hx_unwrap(const char *call, const void *object, hx_contents *contents);

/* The reverse, for a plan, keys or a chunk. Borrows `held`, which may be NULL. */
HX_CHECKED void *hx_wrap(const hx_contents *contents, const void *held);

hx_client_key_kind hx_client_key_kind_in(hx_file_kind kind);

#endif
