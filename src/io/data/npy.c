#include "io/data/npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER_BYTES ((size_t)1 << 20)
#define MAX_ELEMENTS ((size_t)1 << 56)
#define MAGIC_BYTES (sizeof HX_NPY_MAGIC - 1)
#define ALIGNMENT 64

static bool take(const char **at, const char *text)
{
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, text, strlen(text)) != 0)
        return false;
    *at += strlen(text);
    return true;
}

static bool take_string(const char **at, hx_excerpt *string)
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || (size_t)(end - *at) >= sizeof string->chars)
        return false;
    *string = (hx_excerpt){""};
    for (size_t i = 0; *at < end; ++*at)
        string->chars[i++] = (char)(**at >= ' ' && **at <= '~' ? **at : '?');
    ++*at;
    return true;
}

static bool take_shape(const char **at, hx_npy_header *header)
{
    if (!take(at, "("))
        return false;
    size_t room = header->elements = 1; /* bounds the other extents, where one is 0 */
    while (!take(at, ")")) {
        if (**at < '0' || **at > '9' || header->rank == HX_NPY_MAX_RANK)
            return false;
        char *end;
        size_t extent = header->shape[header->rank++] = strtoull(*at, &end, 10);
        *at = end;
        if (__builtin_mul_overflow(room, HX_MAX(extent, 1), &room) || room > MAX_ELEMENTS)
            return false;
        header->elements *= extent;
        take(at, "L"); /* Python 2 */
        if (!take(at, ",") && **at != ')')
            return false;
    }
    return true;
}

static bool parse(const char *at, hx_npy_header *header, hx_excerpt *type)
{
    bool has_type = false, has_order = false, has_shape = false;
    if (!take(&at, "{"))
        return false;
    while (!take(&at, "}")) {
        hx_excerpt key;
        bool good = take_string(&at, &key) && take(&at, ":");
        if (good && !has_type && strcmp(key.chars, "descr") == 0)
            good = has_type = take_string(&at, type);
        else if (good && !has_shape && strcmp(key.chars, "shape") == 0)
            good = has_shape = take_shape(&at, header);
        else if (good && !has_order && strcmp(key.chars, "fortran_order") == 0) {
            header->fortran_order = take(&at, "True");
            good = has_order = header->fortran_order || take(&at, "False");
        } else
            good = false;
        if (!good || (!take(&at, ",") && *at != '}'))
            return false;
    }
    return has_type && has_order && has_shape && at[strspn(at, " \t\r\n")] == '\0';
}

static bool read_type(const char *type, hx_npy_header *header)
{
    static const char *const known[] = {"b1", "i1", "i2", "i4", "i8",  "u1", "u2",  "u4",
                                        "u8", "f2", "f4", "f8", "f16", "c8", "c16", "c32"};
    header->big_endian = *type == '>';
    type += *type != '\0' && strchr("<>|=", *type);
    for (size_t i = 0; i < HX_COUNT(known); i++)
        if (strcmp(type, known[i]) == 0) {
            header->kind = type[0];
            header->element_bytes = strtoul(type + 1, NULL, 10);
            return true;
        }
    return false;
}

static hx_status take_bytes(hx_input *in, void *out, size_t bytes)
{
    HX_TRY(hx_input_fill(in, bytes));
    if (hx_input_held(in) < bytes)
        return hx_bad_data(in, "the file is truncated, within its header");
    memcpy(out, hx_input_chars(in), bytes);
    in->start += bytes;
    return HX_OK;
}

hx_status hx_npy_read_header(hx_input *in, hx_npy_header *header)
{
    unsigned char start[MAGIC_BYTES + 2];
    HX_TRY(take_bytes(in, start, sizeof start));
    unsigned major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return hx_bad_data(in, "it has .npy version %u.%u, and Heliox reads 1.0 to 3.0", major,
                           minor);
    size_t length = 0;
    HX_TRY(take_bytes(in, &length, major == 1 ? 2 : 4));
    if (length > MAX_HEADER_BYTES)
        return hx_bad_data(in, "the header is damaged: it claims %zu bytes", length);
    HX_LOCAL char *text = hx_allocate(length + 1, 1);
    if (!text)
        return hx_failure();
    HX_TRY(take_bytes(in, text, length));
    if (strstr(text, "'descr': ["))
        return hx_bad_data(in, "it holds records; save a plain array of numbers, or CSV");
    hx_excerpt type;
    if (!parse(text, header, &type))
        return hx_bad_data(in,
                           "the header is damaged: it should give a type, an order and a shape");
    if (!read_type(type.chars, header))
        return hx_bad_data(in, "its type, '%s', is not numeric; convert it with astype(float)",
                           type.chars);
    return HX_OK;
}

hx_npy_prefix hx_npy_write_header(const size_t *shape, size_t rank)
{
    const size_t before = MAGIC_BYTES + 4, words = 64, extent = sizeof "18446744073709551615,";
    hx_npy_prefix prefix = {HX_NPY_MAGIC "\1",
                            hx_divide_up(before + words + rank * extent, ALIGNMENT) * ALIGNMENT};
    uint16_t length = (uint16_t)(prefix.bytes - before);
    memcpy(prefix.chars + MAGIC_BYTES + 2, &length, sizeof length);
    char *at = prefix.chars + before;
    at += sprintf(at, "{'descr': '<f8', 'fortran_order': False, 'shape': (");
    for (size_t axis = 0; axis < rank; axis++)
        at += sprintf(at, "%zu, ", shape[axis]);
    at += sprintf(at, "), }");
    memset(at, ' ', (size_t)(prefix.chars + prefix.bytes - at));
    prefix.chars[prefix.bytes - 1] = '\n';
    return prefix;
}

bool hx_check_row_shape(const char *call, const size_t *shape, size_t rank, size_t columns)
{
    if (rank == 0)
        return true;
    size_t product = 1;
    bool good = shape && rank < HX_NPY_MAX_RANK;
    for (size_t axis = 0; good && axis < rank; axis++)
        good = !__builtin_mul_overflow(product, shape[axis], &product);
    return (good && product == columns) ||
           hx_fail_false(HX_ERROR_ARGUMENT,
                         "%s: the shape must have fewer than %d axes, and %zu elements", call,
                         HX_NPY_MAX_RANK, columns);
}
