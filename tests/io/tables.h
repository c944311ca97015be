/* Reading whole tables, from a file and from a pipe, which must agree. */
#ifndef TESTS_IO_TABLES_H
#define TESTS_IO_TABLES_H

#include "io/files.h"

#include <fcntl.h>

#define CSV HX_CSV_OPTIONS()
#define MAX_VALUES 64

typedef struct table {
    size_t count;
    double values[MAX_VALUES];
} table;

static inline hx_status read_path(const char *path, const hx_columns *columns,
                                  const hx_csv_options *options, table *out)
{
    *out = (table){0};
    HX_AUTO hx_data_reader *reader = hx_data_open(path, columns, options);
    if (!reader)
        return hx_error_code();
    size_t width = hx_data_columns(reader), rows;
    HX_TRY(hx_data_read(reader, out->values, MAX_VALUES / width, &rows));
    out->count = rows * width;
    return HX_OK;
}

/* The bytes must fit a pipe's buffer. */
static inline hx_status read_bytes(const void *bytes, size_t size, const hx_columns *columns,
                                   const hx_csv_options *options, table *out)
{
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes, size), size);
    close(ends[1]);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    table piped;
    hx_status piped_status = read_path(path, columns, options, &piped);
    close(ends[0]);

    write_file("data", bytes, size);
    hx_status status = read_path("data", columns, options, out);
    if (status == HX_OK) {
        assert_int_equal(piped_status, HX_OK);
        assert_memory_equal(&piped, out, sizeof piped);
    } else if (piped.count < MAX_VALUES / 2) { /* a pipe's end shows only when it is reached */
        assert_int_equal(piped_status, status);
    }
    return status;
}

static inline void assert_table(const table *found, const double *values, size_t count)
{
    assert_int_equal(found->count, count);
    for (size_t i = 0; i < count; i++)
        if (found->values[i] != values[i])
            fail_msg("value %zu is %.17g, and should be %.17g", i, found->values[i], values[i]);
}

/* HELIOX_TEST_ROUNDS asks for a longer run. */
static inline size_t random_rounds(size_t usual)
{
    const char *asked = getenv("HELIOX_TEST_ROUNDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

/* Changes, inserts or removes a few bytes, or cuts the end off. There must be room for 4 more. */
static inline size_t mutate(char *bytes, size_t size, const char *likely)
{
    for (size_t edits = 1 + random_below(4); edits > 0 && size > 0; edits--) {
        size_t at = random_below(size), kind = random_below(16);
        char byte = (char)(random_below(4) ? likely[random_below(strlen(likely))]
                                           : (char)random_below(256));
        if (kind == 0)
            return at;
        if (kind < 5)
            memmove(bytes + at, bytes + at + 1, --size - at);
        else if (kind < 10)
            memmove(bytes + at + 1, bytes + at, size++ - at);
        if (kind >= 5)
            bytes[at] = byte;
    }
    return size;
}

#endif
