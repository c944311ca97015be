/* A file that readers see whole or not at all: it is written as a draft beside its place, and then
 * renamed. Calls return false with errno set, and raise no error. */
#ifndef HX_BASE_ATOMIC_FILE_H
#define HX_BASE_ATOMIC_FILE_H

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

/* All zero has no draft. */
typedef struct hx_atomic_file {
    int folder, descriptor;
    const char *name;
    char draft[NAME_MAX + 1]; /* the name and a short suffix; "" once there is none */
} hx_atomic_file;

enum {
    HX_DURABLE = 1,  /* the file is on the disk before it has its name */
    HX_EXCLUSIVE = 2 /* fails with EEXIST if the name is taken */
};

/* Borrows the folder's descriptor and the name. The draft has its mode from the start. */
HX_CHECKED bool hx_atomic_begin(hx_atomic_file *file, int folder, const char *name, mode_t mode);
HX_CHECKED bool hx_atomic_write(const hx_atomic_file *file, const void *data, size_t bytes);
bool hx_atomic_commit(hx_atomic_file *file, unsigned flags);

/* Removes the draft, if it is still there. For HX_CLEANUP. */
void hx_atomic_end(hx_atomic_file *file);

#endif
