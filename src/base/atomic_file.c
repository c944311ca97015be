#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A draft's name can be taken only by what a killed thread of the same id left behind. */
#define ATTEMPTS 100

typedef struct proc_path {
    char chars[sizeof "/proc/self/fd/-2147483648"];
} proc_path;

static proc_path path_of(int descriptor)
{
    proc_path path;
    (void)snprintf(path.chars, sizeof path.chars, "/proc/self/fd/%d", descriptor);
    return path;
}

static bool link_as(const hx_atomic_file *file, const char *name)
{
    proc_path path = path_of(file->descriptor);
    return linkat(AT_FDCWD, path.chars, file->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool open_nameless(hx_atomic_file *file, mode_t mode)
{
    file->descriptor = openat(file->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    file->is_open = file->descriptor >= 0;
    if (file->is_open && access(path_of(file->descriptor).chars, F_OK) != 0)
        hx_atomic_end(file); /* without /proc it could never be given a name */
    return file->is_open;
}

static bool open_as_draft(hx_atomic_file *file, mode_t mode)
{
    file->descriptor =
        openat(file->folder, file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    file->is_open = file->descriptor >= 0;
    return file->is_open;
}

/* Gives a draft's name to the open file, or else to a new one of this mode. */
static bool name_draft(hx_atomic_file *file, mode_t mode)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        (void)snprintf(file->draft, sizeof file->draft, "%.200s.%d-%d.draft", file->name, gettid(),
                       attempt);
        if (file->is_open ? link_as(file, file->draft) : open_as_draft(file, mode))
            return true;
        if (errno != EEXIST)
            break;
    }
    file->draft[0] = '\0';
    return false;
}

bool hx_atomic_begin(hx_atomic_file *file, int folder, const char *name, mode_t mode)
{
    *file = (hx_atomic_file){.folder = folder, .name = name};
    return open_nameless(file, mode) || name_draft(file, mode);
}

static bool take_free_name(hx_atomic_file *file)
{
    int folder = file->folder;
    if (file->draft[0] == '\0')
        return link_as(file, file->name);
    if (renameat2(folder, file->draft, folder, file->name, RENAME_NOREPLACE) != 0) {
        /* Some file systems, NFS among them, lack that flag. A link refuses a taken name too. */
        if (errno == EEXIST || linkat(folder, file->draft, folder, file->name, 0) != 0)
            return false;
        unlinkat(folder, file->draft, 0);
    }
    file->draft[0] = '\0';
    return true;
}

static bool replace(hx_atomic_file *file, bool undoable)
{
    int folder = file->folder;
    if (file->draft[0] == '\0' && !name_draft(file, 0))
        return false;
    if (undoable && renameat2(folder, file->draft, folder, file->name, RENAME_EXCHANGE) == 0)
        return true;
    if (renameat(folder, file->draft, folder, file->name) != 0)
        return false;
    file->draft[0] = '\0';
    return true;
}

bool hx_atomic_commit(hx_atomic_file *file, unsigned flags)
{
    /* A network file system reports a failed write when any descriptor of the file is closed. */
    int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) != 0)
        return false;
    file->is_new = take_free_name(file);
    return file->is_new || (!(flags & HX_EXCLUSIVE) && replace(file, flags & HX_UNDOABLE));
}

void hx_atomic_undo(hx_atomic_file *file)
{
    if (file->is_new)
        unlinkat(file->folder, file->name, 0);
    else if (file->draft[0] != '\0')
        (void)renameat(file->folder, file->draft, file->folder, file->name);
    file->draft[0] = '\0'; /* if that failed, the old file at least stays under this name */
}

void hx_atomic_end(hx_atomic_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    if (file->draft[0] != '\0')
        unlinkat(file->folder, file->draft, 0);
    file->is_open = false;
    file->draft[0] = '\0';
}
