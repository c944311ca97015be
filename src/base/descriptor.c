#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_BYTES 32768

bool hx_write_all(int descriptor, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(descriptor, (const char *)data + done, bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

ssize_t hx_read_at(int descriptor, size_t offset, void *data, size_t bytes)
{
    size_t done = 0;
    while (done < bytes) {
        ssize_t got = pread(descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            break;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

bool hx_copy_rest(int from, int to)
{
    char buffer[COPY_BYTES];
    for (ssize_t got; (got = read(from, buffer, sizeof buffer)) != 0;)
        if (got < 0 ? errno != EINTR : !hx_write_all(to, buffer, (size_t)got))
            return false;
    return true;
}

int hx_open_scratch(void)
{
    const char *folder = secure_getenv("TMPDIR");
    int descriptor =
        open(folder ? folder : "/tmp", O_RDWR | O_TMPFILE | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return descriptor >= 0 ? descriptor : memfd_create("heliox", MFD_CLOEXEC);
}

int hx_open_input(const char *path)
{
    return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_RDONLY | O_CLOEXEC);
}

const char *hx_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

int hx_open_seekable(const char *path)
{
    int input = hx_open_input(path);
    if (input < 0 || lseek(input, 0, SEEK_CUR) == 0)
        return input;
    int copy = hx_open_scratch();
    bool copied = copy >= 0 && hx_copy_rest(input, copy);
    int cause = errno;
    close(input);
    if (!copied && copy >= 0)
        close(copy);
    errno = cause;
    return copied ? copy : -1;
}
