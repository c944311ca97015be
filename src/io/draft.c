/* Beginning and writing a draft. All that can be refused about its path is refused at once. */
#include "io/draft.h"

#include "base/descriptor.h"
#include "io/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void destroy_draft(void *object)
{
    hx_file_draft *draft = object;
    hx_atomic_end(&draft->file);
    if (draft->folder >= 0)
        close(draft->folder);
    if (draft->stream >= 0)
        close(draft->stream);
    if (draft->stream >= 0 && draft->descriptor >= 0)
        close(draft->descriptor);
    hx_free(draft->temporary_path);
    hx_free(draft->place);
    hx_free(draft->path);
}

static const hx_class draft_class = {.name = "hx_file_draft", .destroy = destroy_draft};

hx_status hx_file_draft_refuse(hx_file_draft *draft, const char *reason)
{
    draft->spoiled = true;
    return hx_fail(HX_ERROR_SYSTEM, "%s: cannot write %s%s: %s", draft->call,
                   strcmp(draft->path, "-") == 0 && draft->stream >= 0 ? "the output" : draft->path,
                   draft->stream >= 0 ? "" : ", which is left as it was", reason);
}

/* ---- What must not be lost ---- */

static hx_status spare_secret_key(const hx_file_draft *draft, const char *name)
{
    char start[HX_KIND_BYTES];
    int old = openat(draft->folder, name, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = old < 0 ? -1 : read(old, start, sizeof start);
    if (old >= 0)
        close(old);
    if (bytes >= 0 &&
        !hx_container_starts_as(start, (size_t)bytes, hx_file_kind_name(HX_SECRET_KEY_FILE)))
        return HX_OK;
    return hx_fail(HX_ERROR_SECURITY,
                   "%s: %s %s a secret key, whose ciphertexts would be lost with it; choose "
                   "another path%s",
                   draft->call, draft->path, bytes < 0 ? "cannot be read, and may hold" : "holds",
                   strcmp(draft->call, "save") == 0 ? ", or set replace_secret_key" : "");
}

static hx_status spare_inputs(const hx_file_draft *draft, const struct stat *old,
                              const hx_file_draft_options *options)
{
    if (options->input_count > 0 && !hx_check_pointer(draft->call, "inputs", options->inputs))
        return hx_failure();
    for (size_t i = 0; i < options->input_count; i++) {
        const char *path = options->inputs[i];
        if (!hx_check_pointer(draft->call, "an input's path", path))
            return hx_failure();
        struct stat input;
        int found = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input);
        if (found == 0 && input.st_dev == old->st_dev && input.st_ino == old->st_ino)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: writing %s would destroy the input %s; choose another path",
                           draft->call, draft->path, hx_input_name(path));
    }
    return HX_OK;
}

/* ---- Beginning ---- */

static hx_status open_folder(hx_file_draft *draft, const char **folder, const char **name)
{
    /* A symbolic link is followed, as open would. */
    draft->place = realpath(draft->path, NULL);
    if (!draft->place)
        draft->place = hx_duplicate(draft->path, strlen(draft->path) + 1, 1);
    if (!draft->place)
        return hx_failure();
    char *slash = strrchr(draft->place, '/');
    *folder = ".";
    *name = draft->place;
    if (slash) {
        *slash = '\0';
        *folder = slash == draft->place ? "/" : draft->place;
        *name = slash + 1;
    }
    draft->folder = open(*folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return draft->folder >= 0 ? HX_OK : hx_file_draft_refuse(draft, strerror(errno));
}

static hx_status note_temporary_path(hx_file_draft *draft, const char *folder)
{
    size_t room = strlen(folder) + 1 + sizeof draft->file.draft;
    draft->temporary_path = hx_allocate(room, 1);
    if (!draft->temporary_path)
        return hx_failure();
    if (draft->file.draft[0] != '\0')
        (void)snprintf(draft->temporary_path, room, "%s/%s", folder, draft->file.draft);
    return HX_OK;
}

static hx_status begin_file(hx_file_draft *draft, const hx_file_draft_options *options)
{
    const char *folder, *name;
    HX_TRY(open_folder(draft, &folder, &name));
    struct stat old;
    bool exists = fstatat(draft->folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (!exists && errno != ENOENT)
        return hx_file_draft_refuse(draft, strerror(errno));
    /* A rename would put a plain file in the place of a device or a pipe. */
    if (name[0] == '\0' || (exists && !S_ISREG(old.st_mode)))
        return hx_file_draft_refuse(draft, "it is not a regular file");
    if (exists && !options->replace_secret_key)
        HX_TRY(spare_secret_key(draft, name));
    if (exists)
        HX_TRY(spare_inputs(draft, &old, options));

    /* Of two who write a new secret key to one path at once, the second must fail. */
    draft->exclusive = draft->secret && !exists && !options->replace_secret_key;
    mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    if (!hx_atomic_begin(&draft->file, draft->folder, name,
                         draft->secret ? S_IRUSR | S_IWUSR : mode))
        return hx_file_draft_refuse(draft, strerror(errno));
    draft->descriptor = draft->file.descriptor;
    return note_temporary_path(draft, folder);
}

/* Replacing the file that a shell opened, as with `>> log`, would lose what it holds. */
static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return is_standard_output(path) ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

static hx_status begin_stream(hx_file_draft *draft)
{
    draft->stream = is_standard_output(draft->path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(draft->path, O_WRONLY | O_CLOEXEC);
    if (draft->stream >= 0)
        draft->descriptor = hx_open_scratch();
    return draft->descriptor >= 0 ? HX_OK : hx_file_draft_refuse(draft, strerror(errno));
}

hx_file_draft *hx_file_draft_begin(const char *call, const char *path,
                                   const hx_file_draft_options *options)
{
    hx_file_draft_options read;
    if (!hx_check_pointer(call, "the path", path) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    HX_AUTO hx_file_draft *draft = hx_object_create(&draft_class, sizeof *draft);
    if (!draft)
        return NULL;
    draft->call = call;
    draft->secret = read.secret;
    draft->descriptor = draft->stream = draft->folder = -1;
    draft->path = hx_duplicate(path, strlen(path) + 1, 1);
    if (!draft->path)
        return NULL;
    bool streams = read.allow_stream && is_stream(path);
    if (streams && read.secret)
        return hx_fail_null(HX_ERROR_SECURITY, "%s: a secret key goes only to a file, not to %s",
                            call, path);
    return (streams ? begin_stream(draft) : begin_file(draft, &read)) == HX_OK ? hx_take(&draft)
                                                                               : NULL;
}

hx_file_draft *hx_file_draft_create(const char *path, const hx_file_draft_options *options)
{
    return hx_file_draft_begin("file_draft_create", path, options);
}

const char *hx_file_draft_temporary_path(const hx_file_draft *draft)
{
    if (!hx_check("file_draft_temporary_path", draft, &draft_class))
        return NULL;
    return draft->temporary_path ? draft->temporary_path : "";
}

/* ---- Writing ---- */

hx_status hx_file_draft_use(const char *call, hx_file_draft *draft, bool empty)
{
    if (!hx_check(call, draft, &draft_class))
        return hx_failure();
    draft->call = call;
    if (draft->spoiled || draft->writers > 0)
        return hx_fail(HX_ERROR_STATE,
                       "%s: the draft of %s is unfinished, has failed or has been committed; "
                       "finish its writer, or make another",
                       call, draft->path);
    if (empty && draft->bytes > 0)
        return hx_fail(HX_ERROR_STATE, "%s: the draft of %s already holds %zu bytes; make another",
                       call, draft->path, draft->bytes);
    return HX_OK;
}

hx_status hx_file_draft_append(void *draft, const void *data, size_t bytes)
{
    hx_file_draft *to = draft;
    to->bytes += bytes;
    return hx_write_all(to->descriptor, data, bytes) ? HX_OK
                                                     : hx_file_draft_refuse(to, strerror(errno));
}

hx_status hx_file_draft_rewrite_start(hx_file_draft *draft, const void *data, size_t bytes)
{
    if (lseek(draft->descriptor, 0, SEEK_SET) < 0 ||
        !hx_write_all(draft->descriptor, data, bytes) || lseek(draft->descriptor, 0, SEEK_END) < 0)
        return hx_file_draft_refuse(draft, strerror(errno));
    return HX_OK;
}

hx_status hx_file_draft_write(hx_file_draft *draft, const void *data, size_t size)
{
    HX_TRY(hx_file_draft_use("file_draft_write", draft, false));
    return hx_check_pointer("file_draft_write", "the data", data)
               ? hx_file_draft_append(draft, data, size)
               : hx_failure();
}
