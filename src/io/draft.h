/* A file in the making. Whatever it is bound for, it can be written at any offset until then. */
#ifndef HX_IO_DRAFT_H
#define HX_IO_DRAFT_H

#include "base/atomic_file.h"
#include "base/object.h"

#include <heliox/io.h>

struct hx_file_draft {
    hx_object object;
    const char *call; /* the latest, for messages */
    char *path;
    bool secret, exclusive;
    bool spoiled;     /* a write failed, or it has been committed */
    unsigned writers; /* that have begun, and not finished */
    size_t bytes;
    int descriptor;

    int stream; /* the pipe or device that gets a copy of the draft; else -1, and then: */
    int folder;
    char *place; /* the path without symbolic links, cut after its folder */
    char *temporary_path;
    hx_atomic_file file;
};

HX_CHECKED hx_file_draft *hx_file_draft_begin(const char *call, const char *path,
                                              const hx_file_draft_options *options);

/* Checks a caller's handle, which may have to be still empty. */
HX_CHECKED hx_status hx_file_draft_use(const char *call, hx_file_draft *draft, bool empty);

HX_CHECKED hx_status hx_file_draft_append(void *draft, const void *data,
                                          size_t bytes); /* an hx_sink */

/* Writes over the first bytes, for a header that tells what came after it. */
HX_CHECKED hx_status hx_file_draft_rewrite_start(hx_file_draft *draft, const void *data,
                                                 size_t bytes);

HX_CHECKED hx_status hx_commit_drafts(const char *call, hx_file_draft *const *drafts, size_t count);

/* Spoils the draft, and fails with HX_ERROR_SYSTEM. */
hx_status hx_file_draft_refuse(hx_file_draft *draft, const char *reason);

#endif
