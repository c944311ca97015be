#include "ir/syntax.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const hx_kind_words[] = {
    "",
    [HX_PLAINTEXT] = "plaintext",
    [HX_COMPRESSED_PLAINTEXT] = "compressed_plaintext",
    [HX_CIPHERTEXT] = "ciphertext",
    [HX_POLYNOMIAL] = "polynomial",
    [HX_TENSOR] = "", /* written as MLIR writes one */
    [HX_TABLE] = "table",
    [HX_SECRET_KEY] = "secret_key",
    [HX_PUBLIC_KEY] = "public_key",
    [HX_RELINEARIZATION_KEY] = "relinearization_key",
    [HX_ROTATION_KEY] = "rotation_key",
    [HX_CONJUGATION_KEY] = "conjugation_key",
    [HX_SWITCHING_KEY] = "switching_key",
    [HX_RAISING_KEY] = "raising_key",
    NULL,
};

const char *const hx_domain_words[] = {
    "",
    [HX_NTT_DOMAIN] = "ntt",
    [HX_COEFFICIENT_DOMAIN] = "coefficient",
    NULL,
};

const char *const hx_form_words[] = {
    "",
    [HX_MONTGOMERY_FORM] = "montgomery",
    [HX_STANDARD_FORM] = "standard",
    NULL,
};

const char *const hx_layout_words[] = {
    "",
    [HX_INDEXED_LAYOUT] = "indexed_forward",
    "indexed_inverse",
    [HX_COMPACT_LAYOUT] = "compact_forward",
    "compact_inverse",
    [HX_RADIX4_LAYOUT] = "radix4_forward",
    "radix4_inverse",
    [HX_RADIX8_LAYOUT] = "radix8_forward",
    "radix8_inverse",
    [HX_RADIX16_LAYOUT] = "radix16_forward",
    "radix16_inverse",
    NULL,
};

const char *const hx_dtype_words[] = {
    "",
    [HX_UINT32] = "ui32",
    [HX_UINT64] = "ui64",
    [HX_FLOAT64] = "f64",
    [HX_COMPLEX128] = "complex<f64>",
    [HX_FLOAT32] = "f32",
    [HX_INT64] = "i64",
    NULL,
};

const char *hx_word_for(const char *const *words, int64_t value)
{
    for (int i = 0; words && words[i]; i++)
        if (i == value && *words[i])
            return words[i];
    return NULL;
}

int hx_value_for(const char *const *words, const char *word, size_t length)
{
    for (int i = 0; length > 0 && words[i]; i++)
        if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0)
            return i;
    return -1;
}

const char *hx_dialect_of(hx_kind kind)
{
    return kind == HX_POLYNOMIAL || kind == HX_TABLE ? "rns" : "ckks";
}

bool hx_op_may_call(const hx_op_def *def)
{
    return def->region_count > 0 && !hx_op_in_dialect(def, "fusion");
}

static bool stands_for_itself(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

void hx_print_string(hx_text *text, const char *string)
{
    hx_print(text, "\"");
    while (*string) {
        int plain = 0;
        while (plain < INT16_MAX && stands_for_itself(string[plain]))
            plain++;
        if (plain > 0)
            hx_print(text, "%.*s", plain, string);
        else
            hx_print(text, "\\%02X", (unsigned char)*string);
        string += plain > 0 ? plain : 1;
    }
    hx_print(text, "\"");
}

void hx_print_real(hx_text *text, double real)
{
    if (!isfinite(real)) {
        hx_print(text, "0x%016" PRIX64 " : f64", hx_real(real).identity);
        return;
    }
    char chars[64];
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(chars, sizeof chars, "%.*g", precision, real);
        if (strtod(chars, NULL) == real)
            break;
    }
    /* MLIR wants a point, where the C library writes the locale's separator or none. */
    size_t whole = strspn(chars, "-0123456789");
    const char *rest = chars + whole + strcspn(chars + whole, "0123456789e");
    hx_print(text, "%.*s.%s%s", (int)whole, chars, *rest == 'e' || !*rest ? "0" : "", rest);
}

void hx_print_primes(hx_text *text, hx_basis primes)
{
    const char *separator = "";
    hx_print(text, "\"");
    for (unsigned first = hx_basis_next(primes, 0); first < HX_MAX_PRIMES; separator = ",") {
        unsigned end = first + 1;
        while (end < HX_MAX_PRIMES && hx_basis_has(primes, end))
            end++;
        hx_print(text, "%s%u", separator, first);
        if (end > first + 1)
            hx_print(text, "-%u", end - 1);
        first = hx_basis_next(primes, end);
    }
    hx_print(text, "\"");
}

static void print_strings(hx_text *text, const char *strings, size_t bytes)
{
    hx_print(text, "[");
    for (size_t at = 0; at < bytes; at += strlen(strings + at) + 1) {
        hx_print(text, "%s", at > 0 ? ", " : "");
        hx_print_string(text, strings + at);
    }
    hx_print(text, "]");
}

/* The `count` numbers that make up one entry of the axes before `axis`. */
static void print_nested(hx_text *text, const hx_batch *shape, size_t axis, const double *numbers,
                         size_t count)
{
    if (axis == shape->rank) {
        hx_print_real(text, *numbers);
        return;
    }
    size_t each = count / shape->shape[axis];
    for (size_t i = 0; i < shape->shape[axis]; i++) {
        hx_print(text, "%s", i > 0 ? ", " : "[");
        print_nested(text, shape, axis + 1, numbers + i * each, each);
    }
    hx_print(text, "]");
}

static void print_dense(hx_text *text, const hx_dense *dense)
{
    if (dense->shape.rank == 0) {
        hx_print_real(text, dense->numbers[0]);
        return;
    }
    hx_print(text, "dense<");
    print_nested(text, &dense->shape, 0, dense->numbers, hx_batch_size(&dense->shape));
    hx_print(text, "> : ");
    hx_print_type(text, NULL,
                  &(hx_state){.kind = HX_TENSOR, .dtype = HX_FLOAT64, .batch = dense->shape});
}

void hx_print_attribute(hx_text *text, const hx_attribute_def *def, const hx_attribute *value)
{
    switch (def->type) {
    case HX_INTEGER:
        if (hx_word_for(def->names, value->integer))
            hx_print_string(text, hx_word_for(def->names, value->integer));
        else
            hx_print(text, "%" PRId64, value->integer);
        break;
    case HX_REAL:
        hx_print_real(text, value->real);
        break;
    case HX_PRIMES:
        hx_print_primes(text, value->primes);
        break;
    case HX_WORD:
        hx_print_string(text, value->word);
        break;
    case HX_IDENTITY:
        hx_print(text, "\"%016" PRIx64 "\"", value->identity);
        break;
    case HX_STRING:
        hx_print_string(text, value->string);
        break;
    case HX_STRINGS:
        print_strings(text, value->string, value->bytes);
        break;
    case HX_EXTENTS:
        hx_print(text, "%s", hx_batch_text(value->shape).chars);
        break;
    case HX_DENSE:
        print_dense(text, value->dense);
        break;
    }
}

/* Starts a fact, with a comma unless it is the first in its brackets. */
static hx_text *fact(hx_text *text, const char *name)
{
    bool first = !text || text->failed || text->chars[text->length - 1] == '<';
    hx_print(text, "%s%s = ", first ? "" : ", ", name);
    return text;
}

static void print_key_facts(hx_text *text, const hx_state *key)
{
    if (key->kind == HX_ROTATION_KEY)
        hx_print(fact(text, "step"), "%d", key->step);
    hx_print(fact(text, "depth"), "%u", key->depth);
    hx_print_primes(fact(text, "primes"), key->primes);
    if (!hx_switches_keys(key->kind))
        return;
    hx_print(fact(text, "digits"), "[");
    for (unsigned d = 0; d < hx_key_digit_count(key); d++) {
        hx_print(text, "%s", d > 0 ? ", " : "");
        hx_print_primes(text, hx_key_digit(key, d));
    }
    hx_print(text, "]");
}

static void print_table_facts(hx_text *text, const hx_state *table)
{
    hx_print_primes(fact(text, "primes"), table->primes);
    hx_print(fact(text, "columns"), "%u", table->components);
    if (table->layout != HX_NO_LAYOUT)
        hx_print(fact(text, "layout"), "%s", hx_layout_words[table->layout]);
}

static void print_value_facts(hx_text *text, const hx_params *params, const hx_state *type)
{
    bool placed = !(type->unknown & HX_UNKNOWN_DEPTH);
    if (placed && type->kind != HX_POLYNOMIAL)
        hx_print(fact(text, "depth"), "%u", type->depth);
    if (placed)
        hx_print_primes(fact(text, "primes"), type->primes);
    if (placed && type->scale != 0 && type->scale == params->levels[type->depth].scale)
        hx_print(fact(text, "scale"), "default");
    else if (type->scale != 0)
        hx_print_real(fact(text, "scale"), type->scale);
    if (type->kind == HX_CIPHERTEXT && !(type->unknown & HX_UNKNOWN_COMPONENTS))
        hx_print(fact(text, "components"), "%u", type->components);
    if (!(type->unknown & HX_UNKNOWN_DOMAIN))
        hx_print(fact(text, "domain"), "%s", hx_domain_words[type->domain]);
    if (!(type->unknown & HX_UNKNOWN_FORM))
        hx_print(fact(text, "form"), "%s", hx_form_words[type->form]);
    if (type->kind == HX_COMPRESSED_PLAINTEXT)
        hx_print(fact(text, "gap"), "%u", 1U << type->log_gap);
    if (type->lazy)
        hx_print(fact(text, "lazy"), "true");
}

/* "4x8" or "*", followed by any element type. */
static void print_shape(hx_text *text, const hx_state *type, const char *element)
{
    const char *separator = "";
    if (type->unknown & HX_UNKNOWN_BATCH) {
        hx_print(text, "*");
        separator = "x";
    }
    for (size_t axis = 0; axis < type->batch.rank; axis++, separator = "x")
        hx_print(text, "%s%zu", separator, type->batch.shape[axis]);
    if (element)
        hx_print(text, "%s%s", separator, element);
}

static void print_tensor_type(hx_text *text, const hx_state *type)
{
    bool plain = type->kind == HX_TENSOR && !type->varies;
    hx_print(text, "%s<",
             plain                     ? "tensor"
             : type->kind == HX_TENSOR ? "!semantic.public"
                                       : "!semantic.secret");
    print_shape(text, type, plain ? hx_dtype_words[type->dtype] : NULL);
    if (type->varies & HX_BY_SAMPLE)
        hx_print(text, "%ssample", type->batch.rank > 0 ? ", " : "");
    hx_print(text, "%s>", type->varies & HX_BY_ROW ? ", table" : "");
}

void hx_print_type(hx_text *text, const hx_params *params, const hx_state *type)
{
    if (type->kind == HX_OPAQUE) {
        hx_print(text, "%s", type->spelling);
        return;
    }
    if (hx_is_tensor(type->kind)) {
        print_tensor_type(text, type);
        return;
    }
    hx_print(text, "!%s.%s<", hx_dialect_of(type->kind), hx_kind_words[type->kind]);
    if (hx_is_key(type->kind))
        print_key_facts(text, type);
    else if (type->kind == HX_TABLE)
        print_table_facts(text, type);
    else
        print_value_facts(text, params, type);
    if (type->unknown & HX_UNKNOWN_BATCH)
        hx_print(fact(text, "batch"), "?");
    else if (type->batch.rank > 0)
        hx_print(fact(text, "batch"), "%s", hx_batch_text(&type->batch).chars);
    hx_print(text, ">");
}
