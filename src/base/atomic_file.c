#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A draft's name can be taken only by what a killed thread of the same id left behind. */
#define ATTEMPTS 100

bool hx_atomic_begin(hx_atomic_file *file, int folder, const char *name, mode_t mode)
{
    *file = (hx_atomic_file){.folder = folder, .name = name};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        (void)snprintf(file->draft, sizeof file->draft, "%.200s.%d-%d.draft", name, gettid(),
                       attempt);
        file->descriptor =
            openat(folder, file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor >= 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    file->draft[0] = '\0';
    return false;
}

bool hx_atomic_write(const hx_atomic_file *file, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(file->descriptor, (const char *)data + done, bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool give_name(const hx_atomic_file *file, bool exclusive)
{
    int folder = file->folder;
    if (!exclusive)
        return renameat(folder, file->draft, folder, file->name) == 0;
    if (renameat2(folder, file->draft, folder, file->name, RENAME_NOREPLACE) == 0)
        return true;
    /* Some file systems, NFS among them, lack that flag. A link refuses a taken name as well. */
    if (errno == EEXIST || linkat(folder, file->draft, folder, file->name, 0) != 0)
        return false;
    unlinkat(folder, file->draft, 0);
    return true;
}

bool hx_atomic_commit(hx_atomic_file *file, unsigned flags)
{
    if ((flags & HX_DURABLE) && fsync(file->descriptor) != 0)
        return false;
    int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed != 0 || !give_name(file, flags & HX_EXCLUSIVE))
        return false;
    file->draft[0] = '\0';
    /* The old file is gone by now, so a folder that cannot be synchronised is no failure. */
    if (flags & HX_DURABLE)
        fsync(file->folder);
    return true;
}

void hx_atomic_end(hx_atomic_file *file)
{
    if (file->draft[0] == '\0')
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    unlinkat(file->folder, file->draft, 0);
    file->draft[0] = '\0';
}
