/* Attributes of any size: strings, shapes and dense tensors. */
#include "compile/parse/parser.h"

#include <string.h>

#define DIGITS_OF_A_DOUBLE (2 * sizeof(double))

static hx_status keep(hx_parser *parser, const void *data, size_t bytes, hx_attribute *out)
{
    *out = hx_borrowed(hx_arena_copy(&parser->attribute_data, data, bytes), bytes);
    return out->data ? HX_OK : hx_failure();
}

typedef struct strings {
    hx_lexer *lexer;
    HX_ARRAY(char) chars;
} strings;

static hx_status read_listed_string(void *context)
{
    strings *list = context;
    const char *string;
    HX_TRY(hx_read_string(list->lexer, &string));
    do
        if (!hx_append(&list->chars, *string))
            return hx_failure();
    while (*string++);
    return HX_OK;
}

static hx_status read_strings(hx_parser *parser, hx_attribute *out)
{
    strings list = {.lexer = &parser->lexer};
    hx_status status = hx_read_list(list.lexer, "[]", read_listed_string, &list);
    HX_LOCAL char *chars = list.chars.items;
    return status == HX_OK ? keep(parser, chars, list.chars.count, out) : status;
}

typedef struct extents {
    hx_lexer *lexer;
    hx_batch shape;
} extents;

static hx_status read_extent(void *context)
{
    extents *list = context;
    if (list->shape.rank == HX_MAX_TENSOR_RANK)
        return hx_fail_at(list->lexer, list->lexer->token.at, "a shape may have %d axes",
                          HX_MAX_TENSOR_RANK);
    int64_t extent;
    HX_TRY(hx_read_integer(list->lexer, 1, UINT32_MAX, &extent));
    list->shape.shape[list->shape.rank++] = (size_t)extent;
    return HX_OK;
}

static hx_status read_extents(hx_parser *parser, hx_attribute *out)
{
    extents list = {.lexer = &parser->lexer};
    HX_TRY(hx_read_list(list.lexer, "[]", read_extent, &list));
    return keep(parser, &list.shape, sizeof list.shape, out);
}

/* ---- Dense tensors ---- */

typedef struct tensor {
    hx_parser *parser;
    HX_ARRAY(double) numbers;
    hx_batch shape; /* as its brackets give it */
} tensor;

static void clear_tensor(tensor *t)
{
    hx_free(t->numbers.items);
}

/* Inside dense<...>, the bits of a real have no type after them. */
static hx_status read_number(tensor *t, bool typed)
{
    hx_lexer *lexer = &t->parser->lexer;
    hx_attribute number;
    if (!typed && strncmp(lexer->token.at, "0x", 2) == 0 &&
        hx_scan_hexadecimal(lexer->token.at + 2, lexer->token.length - 2, &number.identity))
        hx_advance(lexer);
    else
        HX_TRY(hx_read_real(lexer, &number.real));
    return hx_append(&t->numbers, number.real) ? HX_OK : hx_failure();
}

/* The first number settles the rank, and the first list along each axis its extent. */
static hx_status read_nested(tensor *t, size_t axis, bool typed)
{
    hx_lexer *lexer = &t->parser->lexer;
    const char *at = lexer->token.at;
    if (t->numbers.count == 0 && hx_token_is(lexer->token, "[") && axis < HX_MAX_TENSOR_RANK)
        t->shape.rank++;
    if (axis == t->shape.rank)
        return read_number(t, typed);
    HX_TRY(hx_expect(lexer, "["));
    size_t count = 0;
    do {
        HX_TRY(read_nested(t, axis + 1, typed));
        count++;
    } while (hx_accept(lexer, ","));
    if (t->shape.shape[axis] && t->shape.shape[axis] != count)
        return hx_fail_at(lexer, at, "this list has %zu entries, and the first like it has %zu",
                          count, t->shape.shape[axis]);
    t->shape.shape[axis] = count;
    return hx_expect(lexer, "]");
}

/* MLIR writes a large tensor as "0x...", the bytes of each number from the lowest. */
static hx_status read_bytes(tensor *t)
{
    hx_lexer *lexer = &t->parser->lexer;
    const char *at = lexer->token.at, *end = at + lexer->token.length - 1;
    if (strncmp(at, "\"0x", 3) != 0)
        return hx_expected(lexer, "numbers, or their bytes as \"0x...\"");
    for (at += 3; at < end; at += DIGITS_OF_A_DOUBLE) {
        hx_attribute number;
        if (!hx_scan_hexadecimal(at, DIGITS_OF_A_DOUBLE, &number.identity))
            return hx_fail_at(lexer, at, "expected the 16 hexadecimal digits of a float64");
        number.identity = __builtin_bswap64(number.identity);
        if (!hx_append(&t->numbers, number.real))
            return hx_failure();
    }
    hx_advance(lexer);
    return HX_OK;
}

/* One number may stand for all, as far as the text's size justifies their memory. */
static hx_status take_shape(tensor *t, const char *at, const hx_batch *shape)
{
    hx_parser *parser = t->parser;
    size_t count = hx_batch_size(shape);
    bool repeats = t->shape.rank == 0 && t->numbers.count == 1;
    if (t->shape.rank > 0 ? !hx_batch_equal(&t->shape, shape)
                          : !repeats && t->numbers.count != count)
        return hx_fail_at(&parser->lexer, at, "the %zu numbers do not have the shape %s",
                          t->numbers.count, hx_batch_text(shape).chars);
    size_t added = (count - t->numbers.count) * sizeof(double);
    if (added > parser->room_to_keep)
        return hx_fail_at(&parser->lexer, at,
                          "one number stands for %zu here, which is too many for a text of this "
                          "size; make it a scalar, which broadcasts",
                          count);
    parser->room_to_keep -= added;
    while (repeats && t->numbers.count < count)
        if (!hx_append(&t->numbers, t->numbers.items[0]))
            return hx_failure();
    t->shape = *shape;
    return HX_OK;
}

static hx_status read_with_type(tensor *t)
{
    hx_lexer *lexer = &t->parser->lexer;
    HX_TRY(hx_expect(lexer, "<"));
    HX_TRY(lexer->token.kind == HX_TOKEN_STRING ? read_bytes(t) : read_nested(t, 0, false));
    HX_TRY(hx_expect(lexer, ">"));
    HX_TRY(hx_expect(lexer, ":"));
    const char *at = lexer->token.at;
    hx_state type;
    HX_TRY(hx_read_type(t->parser, &type));
    if (type.kind != HX_TENSOR || type.dtype != HX_FLOAT64 || type.unknown || type.varies)
        return hx_fail_at(lexer, at, "expected a tensor of f64, such as tensor<4x8xf64>");
    return take_shape(t, at, &type.batch);
}

static hx_status read_dense(hx_parser *parser, hx_attribute *out)
{
    HX_CLEANUP(clear_tensor) tensor t = {.parser = parser};
    HX_TRY(hx_accept(&parser->lexer, "dense") ? read_with_type(&t) : read_nested(&t, 0, true));
    HX_LOCAL hx_dense *dense = hx_dense_create(&t.shape, t.numbers.items);
    return dense ? keep(parser, dense, hx_dense_attribute(dense).bytes, out) : hx_failure();
}

hx_status hx_read_data(hx_parser *parser, hx_attribute_type type, hx_attribute *out)
{
    const char *string;
    switch (type) {
    case HX_STRING:
        HX_TRY(hx_read_string(&parser->lexer, &string));
        *out = hx_borrowed(string, strlen(string) + 1);
        return HX_OK;
    case HX_STRINGS:
        return read_strings(parser, out);
    case HX_EXTENTS:
        return read_extents(parser, out);
    default:
        return read_dense(parser, out);
    }
}
