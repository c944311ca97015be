/* A scratch folder for each test program, and the comparisons that tests of files share. */
#ifndef TESTS_IO_FILES_H
#define TESTS_IO_FILES_H

#include "support/party.h"

#include "values/value.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE HX_SAVE_OPTIONS()
#define LOAD HX_LOAD_OPTIONS(.insecure = true)

/* The data and the size, as two arguments. */
#define CONTENTS(bytes) hx_bytes_data(bytes), hx_bytes_size(bytes)

/* Counts the entries of the current folder, and may remove them. */
static inline size_t sweep_folder(bool removing)
{
    DIR *folder = opendir(".");
    assert_made(folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removing)
            assert_int_equal(remove(entry->d_name), 0);
    }
    closedir(folder);
    return count;
}

/* Runs the tests in a new folder, below the current one, and then removes it. */
#define run_in_scratch_folder(tests, setup, teardown) \
    leave_scratch_folder((enter_scratch_folder(), cmocka_run_group_tests(tests, setup, teardown)))

static char scratch_folder[PATH_MAX];

static inline void enter_scratch_folder(void)
{
    char name[] = "scratch-XXXXXX";
    if (!mkdtemp(name) || !realpath(name, scratch_folder) || chdir(name) != 0)
        abort();
}

static inline int leave_scratch_folder(int failures)
{
    if (chdir(scratch_folder) != 0)
        abort();
    sweep_folder(true);
    return failures + (chdir("..") != 0 || rmdir(scratch_folder) != 0);
}

static inline struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static inline void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_made(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static inline void assert_file_holds(const char *path, const hx_bytes *bytes)
{
    size_t size = hx_bytes_size(bytes);
    HX_LOCAL char *data = hx_allocate(size + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_made(file);
    assert_int_equal(fread(data, 1, size + 1, file), size);
    assert_int_equal(fclose(file), 0);
    assert_true(memcmp(data, hx_bytes_data(bytes), size) == 0);
}

static inline hx_bytes *saved(const void *object)
{
    hx_bytes *bytes = hx_save_to_memory(object, SAVE);
    assert_made(bytes);
    return bytes;
}

/* Every field of the state, and every word. Each is an hx_value or an hx_key. */
static inline void assert_identical(const void *original, const void *loaded)
{
    const hx_value *a = original, *b = loaded;
    assert_made(b);
    assert_ptr_equal(a->object.type, b->object.type);
    assert_memory_equal(&a->state, &b->state, sizeof a->state);
    assert_int_equal(b->params->id, a->params->id);
    assert_true(same_elements(a->tensor, b->tensor));
}

#endif
