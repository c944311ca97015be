#include "output.h"

#include "command.h"

#include <errno.h>
#include <heliox/heliox.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_a_secret_key(const char *path)
{
    HX_AUTO hx_text *text = hx_describe_file(path, HX_DESCRIBE_OPTIONS(.verify = false));
    json_t *file = text ? json_loads(hx_text_chars(text), 0, NULL) : NULL;
    const char *kind = json_string_value(json_object_get(file, "kind"));
    bool secret = kind && strstr(kind, "secret");
    json_decref(file);
    return secret;
}

static bool write_and_close(FILE *stream, const char *text, bool durable)
{
    if (!stream)
        return false;
    bool written =
        fputs(text, stream) >= 0 && fflush(stream) == 0 && (!durable || fsync(fileno(stream)) == 0);
    return fclose(stream) == 0 && written;
}

static bool replace(const char *path, const char *text, mode_t mode)
{
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    (void)snprintf(draft, sizeof draft, "%.*s.XXXXXX", PATH_MAX, path);
    int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return false;
    if (write_and_close(fdopen(descriptor, "w"), text, true) && chmod(draft, mode) == 0 &&
        rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

static mode_t usual_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

bool write_output(const char *path, const char *text)
{
    if (strcmp(path, "-") == 0)
        return fputs(text, stdout) >= 0; /* main reports a failure */
    struct stat old;
    char target[PATH_MAX];
    bool written;
    if (stat(path, &old) != 0)
        written = replace(path, text, usual_mode());
    else if (!S_ISREG(old.st_mode))
        written = write_and_close(fopen(path, "we"), text, false);
    else if (holds_a_secret_key(path))
        return complain("%s holds a secret key; write to another path", path);
    else
        written = realpath(path, target) && replace(target, text, old.st_mode & ACCESSPERMS);
    return written || complain("cannot write %s: %s", path, strerror(errno));
}
