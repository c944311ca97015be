/* An operation's attributes, as its definition lists them, and the choices that any may carry. */
#include "compile/parse/parser.h"

#include <string.h>

typedef struct dictionary {
    hx_lexer *lexer;
    const char *const *keys;
    unsigned given;
    hx_entry_reader *read;
    void *context;
} dictionary;

static hx_status read_entry(void *context)
{
    dictionary *d = context;
    const char *at = d->lexer->token.at;
    int key;
    HX_TRY(hx_read_choice(d->lexer, d->keys, &key));
    if (d->given & 1U << key)
        return hx_fail_at(d->lexer, at, "%s is given twice; keep one", d->keys[key]);
    d->given |= 1U << key;
    HX_TRY(hx_expect(d->lexer, "="));
    return d->read(d->context, key);
}

hx_status hx_read_dictionary(hx_lexer *lexer, const char brackets[2], const char *const *keys,
                             unsigned *given, hx_entry_reader *read, void *context)
{
    dictionary d = {lexer, keys, *given, read, context};
    HX_TRY(hx_read_list(lexer, brackets, read_entry, &d));
    *given = d.given;
    return HX_OK;
}

hx_status hx_read_label(hx_lexer *lexer, const char *key, const char **text)
{
    HX_TRY(hx_expect(lexer, "{"));
    HX_TRY(hx_expect(lexer, key));
    HX_TRY(hx_expect(lexer, "="));
    HX_TRY(hx_read_string(lexer, text));
    return hx_expect(lexer, "}");
}

/* The keys after those of the definition. */
enum {
    CALLEE = HX_MAX_ATTRIBUTES,
    IMPLEMENTATION,
    LOWERING,
    NTT_ALGORITHM,
    NTT_WIDTH,
    KEYS
};

static hx_status read_named_integer(hx_lexer *lexer, const char *const *names, hx_attribute *out)
{
    int number;
    HX_TRY(hx_read_choice(lexer, names, &number));
    *out = hx_integer(number);
    return HX_OK;
}

static hx_status read_word(hx_lexer *lexer, hx_attribute *out)
{
    const char *at = lexer->token.at, *word;
    HX_TRY(hx_read_string(lexer, &word));
    if (strlen(word) >= sizeof out->word)
        return hx_fail_at(lexer, at, "this text may have %zu bytes, and no more",
                          sizeof out->word - 1);
    *out = hx_word(word);
    return HX_OK;
}

static hx_status read_value(hx_parser *parser, const hx_attribute_def *def, hx_attribute *out)
{
    hx_lexer *lexer = &parser->lexer;
    *out = hx_integer(0);
    switch (def->type) {
    case HX_INTEGER:
        return def->names ? read_named_integer(lexer, def->names, out)
                          : hx_read_integer(lexer, INT64_MIN, INT64_MAX, &out->integer);
    case HX_REAL:
        return hx_read_real(lexer, &out->real);
    case HX_PRIMES:
        return hx_read_primes(lexer, &out->primes);
    case HX_IDENTITY:
        return hx_read_identity(lexer, &out->identity);
    case HX_WORD:
        return read_word(lexer, out);
    default:
        return hx_read_data(parser, def->type, out);
    }
}

static hx_status read_callee(void *context)
{
    hx_reading *reading = context;
    hx_parser *parser = reading->parser;
    const char *at = parser->lexer.token.at, *name;
    HX_TRY(hx_read_symbol(&parser->lexer, &name));
    uint32_t number = hx_interner_find(&parser->function_names, name, strlen(name) + 1);
    if (number == HX_NONE)
        return hx_fail_at(&parser->lexer, at,
                          "there is no function \"%.64s\" above; a function comes before its "
                          "callers, and cannot call itself",
                          name);
    for (size_t i = 0; i < reading->op.def->region_count; i++)
        if (!reading->op.regions[i]) {
            reading->op.regions[i] = hx_retain(parser->functions.items[number]);
            return HX_OK;
        }
    return hx_fail_at(&parser->lexer, at, "%s has all its regions already", reading->name);
}

static hx_status read_width(hx_lexer *lexer, unsigned *out)
{
    int64_t width;
    HX_TRY(hx_read_integer(lexer, 1, INT32_MAX, &width));
    *out = (unsigned)width;
    return HX_OK;
}

static hx_status read_attribute(void *context, int key)
{
    hx_reading *reading = context;
    hx_lexer *lexer = &reading->parser->lexer;
    hx_op *op = &reading->op;
    switch (key) {
    case CALLEE:
        return hx_token_is(lexer->token, "[") ? hx_read_list(lexer, "[]", read_callee, reading)
                                              : read_callee(reading);
    case IMPLEMENTATION:
        return hx_read_string(lexer, &op->implementation);
    case LOWERING:
        return hx_read_string(lexer, &op->lowering);
    case NTT_ALGORITHM:
        return hx_read_string(lexer, &op->ntt_algorithm);
    case NTT_WIDTH:
        return read_width(lexer, &op->ntt_width);
    default:
        return read_value(reading->parser, &op->def->attributes[key], &reading->attributes[key]);
    }
}

static hx_status keep_attributes(hx_reading *reading)
{
    hx_lexer *lexer = &reading->parser->lexer;
    const char *open = lexer->token.at;
    if (!hx_token_is(lexer->token, "{"))
        return hx_expected(lexer, "`{`");
    HX_TRY(hx_skip_group(lexer));
    HX_AUTO hx_text *more = hx_text_create();
    HX_TRY(hx_keep_text(reading->parser, open + 1, lexer->consumed - 1, more));
    hx_print(reading->kept, "%s%s", reading->kept->length > 0 && more->length > 0 ? ", " : "",
             hx_text_so_far(more));
    return reading->kept->failed ? hx_failure() : HX_OK;
}

hx_status hx_read_attributes(hx_reading *reading)
{
    if (reading->kept)
        return keep_attributes(reading);
    const hx_op_def *def = reading->op.def;
    const char *keys[KEYS + 1] = {
        [CALLEE] = hx_op_may_call(def) ? "callee" : "",
        [IMPLEMENTATION] = "implementation",
        [LOWERING] = "lowering",
        [NTT_ALGORITHM] = "ntt_algorithm",
        [NTT_WIDTH] = "ntt_width",
    };
    for (size_t i = 0; i < HX_MAX_ATTRIBUTES; i++)
        keys[i] = def->attributes[i].name ? def->attributes[i].name : "";
    return hx_read_dictionary(&reading->parser->lexer, "{}", keys, &reading->given, read_attribute,
                              reading);
}

hx_status hx_require_attributes(const hx_reading *reading)
{
    const hx_op_def *def = reading->op.def;
    for (size_t i = 0; i < hx_op_attribute_count(def); i++)
        if (!(reading->given & 1U << i))
            return hx_fail_at(&reading->parser->lexer, reading->at, "%s needs the attribute %s",
                              def->name, def->attributes[i].name);
    return HX_OK;
}
