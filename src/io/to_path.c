#include "base/atomic_file.h"
#include "io/contents.h"
#include "io/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct target {
    const char *call, *path; /* for messages */
    int folder;
    const char *name;
    bool exists;
    mode_t old_mode;
    hx_atomic_file draft;
} target;

static void close_target(target *to)
{
    hx_atomic_end(&to->draft);
    if (to->folder >= 0)
        close(to->folder);
}

static hx_status refuse(const target *to, const char *reason)
{
    return hx_fail(HX_ERROR_SYSTEM, "%s: cannot write %s, which is left as it was: %s", to->call,
                   to->path, reason);
}

/* Cuts `path`, which the name then points into. */
static hx_status find_target(target *to, char *path)
{
    char *slash = strrchr(path, '/');
    const char *folder = ".";
    to->name = path;
    if (slash) {
        *slash = '\0';
        folder = slash == path ? "/" : path;
        to->name = slash + 1;
    }
    to->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (to->folder < 0)
        return refuse(to, strerror(errno));
    struct stat status;
    to->exists = fstatat(to->folder, to->name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    if (!to->exists && errno != ENOENT)
        return refuse(to, strerror(errno));
    /* A rename would put a plain file in the place of a device or a pipe. */
    if (to->name[0] == '\0' || (to->exists && !S_ISREG(status.st_mode)))
        return refuse(to, "it is not a regular file");
    to->old_mode = to->exists ? status.st_mode & ACCESSPERMS : 0;
    return HX_OK;
}

static hx_status spare_secret_key(const target *to)
{
    char start[HX_KIND_BYTES];
    int old = openat(to->folder, to->name, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = old < 0 ? -1 : read(old, start, sizeof start);
    if (old >= 0)
        close(old);
    if (bytes >= 0 &&
        !hx_container_starts_as(start, (size_t)bytes, hx_file_kind_name(HX_SECRET_KEY_FILE)))
        return HX_OK;
    return hx_fail(HX_ERROR_SECURITY,
                   "%s: %s %s a secret key, whose ciphertexts would be lost with it; choose "
                   "another path, or set replace_secret_key",
                   to->call, to->path, bytes < 0 ? "cannot be read, and may hold" : "holds");
}

static hx_status append(void *context, const void *data, size_t bytes)
{
    const target *to = context;
    return hx_atomic_write(&to->draft, data, bytes) ? HX_OK : refuse(to, strerror(errno));
}

hx_status hx_write_to_path(const hx_output *output, const char *path, bool replace_secret_key)
{
    /* A symbolic link is followed, as open would. */
    HX_LOCAL char *place = realpath(path, NULL);
    if (!place)
        place = hx_duplicate(path, strlen(path) + 1, 1);
    if (!place)
        return hx_failure();
    HX_CLEANUP(close_target) target to = {.call = output->file->call, .path = path, .folder = -1};
    HX_TRY(find_target(&to, place));
    if (to.exists && !replace_secret_key)
        HX_TRY(spare_secret_key(&to));

    bool secret = output->secrecy == HX_SECRET;
    mode_t mode = to.exists ? to.old_mode : DEFFILEMODE;
    if (!hx_atomic_begin(&to.draft, to.folder, to.name, secret ? S_IRUSR | S_IWUSR : mode))
        return refuse(&to, strerror(errno));
    HX_TRY(hx_container_write(output->file, output->fill, output->context, append, &to));
    /* Of two who write a new secret key to one path at once, the second must fail. */
    bool exclusive = secret && !to.exists && !replace_secret_key;
    if (!hx_atomic_commit(&to.draft, HX_DURABLE | (exclusive ? HX_EXCLUSIVE : 0)))
        return refuse(&to, strerror(errno));
    return HX_OK;
}
