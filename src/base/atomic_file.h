/* A file that readers see whole or not at all: it is written as a draft in its folder, and then
 * given its name. Where the file system allows, the draft has no name of its own, so that a killed
 * process leaves nothing. Calls return false with errno set, and raise no error. */
#ifndef HX_BASE_ATOMIC_FILE_H
#define HX_BASE_ATOMIC_FILE_H

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

/* All zero has no draft. */
typedef struct hx_atomic_file {
    int folder, descriptor;
    bool is_open;
    bool is_new; /* it was committed under a name that was free */
    const char *name;
    char draft[NAME_MAX + 1]; /* the name and a short suffix; "" while nothing has that name */
} hx_atomic_file;

enum {
    HX_EXCLUSIVE = 1, /* fails with EEXIST if the name is taken */
    HX_UNDOABLE = 2   /* the old file is kept until hx_atomic_end */
};

/* Borrows the folder's descriptor and the name. The draft has its mode from the start. */
HX_CHECKED bool hx_atomic_begin(hx_atomic_file *file, int folder, const char *name, mode_t mode);
bool hx_atomic_commit(hx_atomic_file *file, unsigned flags);

/* After a commit, puts back what had the name, if the file system could keep it. */
void hx_atomic_undo(hx_atomic_file *file);

/* Removes the draft, if it is still there. For HX_CLEANUP. */
void hx_atomic_end(hx_atomic_file *file);

#endif
