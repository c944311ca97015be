/* Committing several drafts as one: all that is slow or likely to fail comes before any name. */
#include "io/draft.h"

#include "base/descriptor.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const hx_file_draft *draft)
{
    return draft->stream < 0;
}

static bool share_a_path(const hx_file_draft *a, const hx_file_draft *b)
{
    struct stat first, second;
    if (!is_file(a) || !is_file(b))
        return strcmp(a->path, b->path) == 0 && strcmp(a->path, "/dev/null") != 0;
    return strcmp(a->file.name, b->file.name) == 0 && fstat(a->folder, &first) == 0 &&
           fstat(b->folder, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static hx_status check_drafts(const char *call, hx_file_draft *const *drafts, size_t count)
{
    if (!hx_check_pointer(call, "the list of drafts", drafts))
        return hx_failure();
    for (size_t i = 0; i < count; i++) {
        HX_TRY(hx_file_draft_use(call, drafts[i], false));
        for (size_t j = 0; j < i; j++)
            if (share_a_path(drafts[i], drafts[j]))
                return hx_fail(HX_ERROR_ARGUMENT,
                               "%s: %s and %s are the same file; give each output its own", call,
                               drafts[j]->path, drafts[i]->path);
    }
    return HX_OK;
}

static hx_status flush(hx_file_draft *draft)
{
    draft->spoiled = true;
    bool done = is_file(draft) ? fsync(draft->descriptor) == 0
                               : lseek(draft->descriptor, 0, SEEK_SET) == 0 &&
                                     hx_copy_rest(draft->descriptor, draft->stream);
    return done ? HX_OK : hx_file_draft_refuse(draft, strerror(errno));
}

static hx_status name_all(hx_file_draft *const *drafts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned flags =
            (drafts[i]->exclusive ? HX_EXCLUSIVE : 0u) | (i + 1 < count ? HX_UNDOABLE : 0u);
        if (!is_file(drafts[i]) || hx_atomic_commit(&drafts[i]->file, flags))
            continue;
        hx_status status = hx_file_draft_refuse(drafts[i], strerror(errno));
        while (i-- > 0)
            hx_atomic_undo(&drafts[i]->file);
        return status;
    }
    return HX_OK;
}

hx_status hx_commit_drafts(const char *call, hx_file_draft *const *drafts, size_t count)
{
    HX_TRY(check_drafts(call, drafts, count));
    for (size_t i = 0; i < count; i++)
        if (is_file(drafts[i]))
            HX_TRY(flush(drafts[i]));
    for (size_t i = 0; i < count; i++) /* which cannot be taken back */
        if (!is_file(drafts[i]))
            HX_TRY(flush(drafts[i]));

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    hx_status status = name_all(drafts, count);
    for (size_t i = 0; i < count; i++)
        hx_atomic_end(&drafts[i]->file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    /* The old files are gone by now, so a folder that cannot be synchronised is no failure. */
    for (size_t i = 0; i < count; i++)
        if (is_file(drafts[i]))
            fsync(drafts[i]->folder);
    return status;
}

hx_status hx_file_drafts_commit(hx_file_draft *const *drafts, size_t count)
{
    return hx_commit_drafts("file_drafts_commit", drafts, count);
}
