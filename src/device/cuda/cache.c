/* An entry is named by its key in hexadecimal. It holds the image, then a digest of key and image.
 * Its time of modification is that of its last use. */
#include "device/cuda/cache.h"

#include "base/atomic_file.h"
#include "base/descriptor.h"
#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define KEY_DIGITS (2 * sizeof(hx_digest))

typedef struct file_name {
    char chars[KEY_DIGITS + 32]; /* with room for the suffix of a draft */
} file_name;

typedef struct entry {
    file_name name;
    size_t bytes;
    time_t used;
} entry;

typedef HX_ARRAY(entry) entry_list;

static bool find_folder(char path[PATH_MAX])
{
    static const struct {
        const char *variable, *below;
    } places[] = {
        {"HELIOX_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/heliox"}, {"HOME", "/.cache/heliox"}};
    for (size_t i = 0; i < HX_COUNT(places); i++) {
        const char *root = secure_getenv(places[i].variable);
        if (root && root[0])
            return snprintf(path, PATH_MAX, "%s%s/kernels", root, places[i].below) < PATH_MAX;
    }
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

int hx_cache_open(void)
{
    char path[PATH_MAX];
    if (!find_folder(path))
        return -1;
    make_folders(path);
    int cache = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (cache < 0 || (fstat(cache, &status) == 0 && status.st_uid == geteuid() &&
                      (status.st_mode & (S_IRWXG | S_IRWXO)) == 0))
        return cache;
    close(cache);
    return -1;
}

static file_name name_of(const hx_digest *key)
{
    file_name name;
    sodium_bin2hex(name.chars, sizeof name.chars, key->bytes, sizeof key->bytes);
    return name;
}

static bool read_entry(int file, const hx_digest *key, hx_image *image)
{
    hx_digest checksum;
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size <= sizeof checksum ||
        (size_t)status.st_size > HX_CACHE_BYTES)
        return false;
    size_t bytes = (size_t)status.st_size - sizeof checksum;
    void *data = hx_allocate(bytes, 1);
    struct iovec parts[] = {{data, bytes}, {&checksum, sizeof checksum}};
    if (data && readv(file, parts, HX_COUNT(parts)) == status.st_size) {
        hx_digest expected = hx_digest_extend(*key, data, bytes);
        if (memcmp(&checksum, &expected, sizeof checksum) == 0) {
            *image = (hx_image){data, bytes};
            return true;
        }
    }
    hx_free(data);
    return false;
}

bool hx_cache_read(int cache, const hx_digest *key, hx_image *image)
{
    file_name name = name_of(key);
    /* A pipe under an entry's name must not make it wait. */
    int file = openat(cache, name.chars, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool intact = read_entry(file, key, image);
    if (intact)
        futimens(file, NULL);
    close(file);
    return intact;
}

/* No fsync: the checksum catches what a crash leaves behind. */
void hx_cache_write(int cache, const hx_digest *key, const hx_image *image)
{
    file_name name = name_of(key);
    hx_digest checksum = hx_digest_extend(*key, image->data, image->bytes);
    HX_CLEANUP(hx_atomic_end) hx_atomic_file file = {0};
    if (hx_atomic_begin(&file, cache, name.chars, S_IRUSR | S_IWUSR) &&
        hx_write_all(file.descriptor, image->data, image->bytes) &&
        hx_write_all(file.descriptor, &checksum, sizeof checksum))
        hx_atomic_commit(&file, 0);
}

/* Entries and abandoned drafts, and nothing else that may lie in the folder. */
static entry_list list_entries(int cache)
{
    entry_list entries = {0};
    struct dirent **files = NULL;
    int count = scandirat(cache, ".", &files, NULL, NULL);
    bool room = true;
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        struct stat status;
        if (room && strspn(name, "0123456789abcdef") == KEY_DIGITS &&
            strlen(name) < sizeof(file_name) &&
            fstatat(cache, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            entry found = {.bytes = (size_t)status.st_size, .used = status.st_mtime};
            memcpy(found.name.chars, name, strlen(name) + 1);
            room = hx_append(&entries, found);
        }
        free(files[i]);
    }
    free(files);
    return entries;
}

static int latest_first(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

void hx_cache_trim(int cache)
{
    entry_list entries = list_entries(cache);
    if (entries.count > 0)
        qsort(entries.items, entries.count, sizeof(entry), latest_first);
    size_t total = 0;
    for (size_t i = 0; i < entries.count; i++) {
        total += entries.items[i].bytes;
        if (total > HX_CACHE_BYTES)
            unlinkat(cache, entries.items[i].name.chars, 0);
    }
    hx_free(entries.items);
}
