/* Types: aliases, those of our own dialects, tensors, and any other as its spelling. */
#include "compile/parse/parser.h"

#include <string.h>

#define MAX_ELEMENTS ((uint64_t)1 << 32)
#define SECRET "!semantic.secret"
#define PUBLIC "!semantic.public"

bool hx_batch_is_countable(const hx_batch *batch)
{
    uint64_t size = 1;
    for (size_t axis = 0; axis < batch->rank; axis++)
        if (__builtin_mul_overflow(size, batch->shape[axis], &size))
            return false;
    return size > 0 && size <= MAX_ELEMENTS;
}

/* Moves past "4x8" or "*", if either is there. False for a shape that a state cannot hold. */
static bool scan_shape(const char **at, hx_state *type)
{
    if (**at == '*') {
        type->unknown = HX_UNKNOWN_BATCH;
        ++*at;
        return true;
    }
    hx_batch *batch = &type->batch;
    for (const char *next = *at; *next >= '0' && *next <= '9'; next += *next == 'x') {
        uint64_t extent;
        if (batch->rank == HX_MAX_TENSOR_RANK || !hx_scan_decimal(&next, MAX_ELEMENTS, &extent))
            return false;
        batch->shape[batch->rank++] = extent;
        *at = next;
    }
    return hx_batch_is_countable(batch);
}

static bool scan_tensor(const char *at, hx_state *type)
{
    if (strncmp(at, "tensor<", strlen("tensor<")) != 0)
        return false;
    at += strlen("tensor<");
    const char *shape = at;
    if (!scan_shape(&at, type) || (at > shape && *at++ != 'x') || !*at)
        return false;
    int dtype = hx_value_for(hx_dtype_words, at, strlen(at) - 1);
    type->kind = HX_TENSOR;
    type->dtype = (hx_dtype)dtype;
    return dtype > 0;
}

static bool scan_word(const char **at, const char *word)
{
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool is_semantic(hx_token name)
{
    return hx_token_is(name, SECRET) || hx_token_is(name, PUBLIC);
}

static bool scan_semantic(const char *at, hx_state *type)
{
    type->kind = scan_word(&at, PUBLIC) ? HX_TENSOR : HX_SECRET_TENSOR;
    type->dtype = HX_FLOAT64;
    if (!scan_word(&at, type->kind == HX_TENSOR ? "<" : SECRET "<") || !scan_shape(&at, type))
        return false;
    if (!type->unknown && scan_word(&at, type->batch.rank > 0 ? ",sample" : "sample"))
        type->varies |= HX_BY_SAMPLE;
    if (type->batch.rank > 0 && scan_word(&at, ",table"))
        type->varies |= HX_BY_ROW;
    return strcmp(at, ">") == 0;
}

static void copy_without_spaces(char *to, const char *from)
{
    for (; *from; from++)
        if (*from != ' ')
            *to++ = *from;
    *to = '\0';
}

/* A shape is not made of tokens, so these types are told apart by their spelling. */
static hx_status read_spelt(hx_parser *parser, hx_state *type)
{
    hx_lexer *lexer = &parser->lexer;
    hx_token name = lexer->token;
    hx_advance(lexer);
    if (hx_token_is(lexer->token, "<"))
        HX_TRY(hx_skip_group(lexer));
    HX_AUTO hx_text *spelling = hx_text_create();
    HX_TRY(hx_keep_text(parser, name.at, lexer->consumed, spelling));
    if (spelling->length >= sizeof type->spelling)
        return hx_fail_at(lexer, name.at, "an unknown type may take %zu bytes, and this takes %zu",
                          sizeof type->spelling - 1, spelling->length);
    char tight[sizeof type->spelling] = "";
    copy_without_spaces(tight, spelling->chars);
    if (is_semantic(name) && !scan_semantic(tight, type))
        return hx_fail_at(lexer, name.at,
                          "expected a shape as in " SECRET
                          "<4x8>, <>, <*>, <8, sample> or <100x8, table>, with at most %d axes and "
                          "from 1 to 2^32 elements",
                          HX_MAX_TENSOR_RANK);
    if (is_semantic(name) || scan_tensor(tight, type))
        return HX_OK;
    *type = (hx_state){.kind = HX_OPAQUE, .params = type->params};
    memcpy(type->spelling, spelling->chars, spelling->length);
    return HX_OK;
}

static hx_status refuse_name(const hx_lexer *lexer, const char *word, size_t length)
{
    char name[64] = "";
    memcpy(name, word, HX_MIN(length, sizeof name - 1));
    hx_guess guess = {.name = name};
    for (int kind = HX_PLAINTEXT; hx_kind_words[kind]; kind++)
        if (kind != HX_TENSOR)
            hx_consider(&guess, hx_kind_words[kind]);
    hx_consider(&guess, "secret");
    hx_consider(&guess, "public");
    int kind = hx_value_for(hx_kind_words, guess.best, strlen(guess.best));
    return hx_fail_at(lexer, lexer->token.at, "there is no type %.*s; did you mean !%s.%s?",
                      HX_SHOWN(lexer->token), kind < 0 ? "semantic" : hx_dialect_of((hx_kind)kind),
                      guess.best);
}

/* The part after the dot, of a name such as !ckks.plaintext; NULL in another dialect. */
static const char *within(hx_token name, const char *dialect)
{
    size_t length = strlen(dialect);
    bool inside = name.kind == HX_TOKEN_TYPE && strncmp(name.at + 1, dialect, length) == 0 &&
                  name.at[length + 1] == '.';
    return inside ? name.at + length + 2 : NULL;
}

hx_status hx_read_type(hx_parser *parser, hx_state *type)
{
    hx_lexer *lexer = &parser->lexer;
    hx_token name = lexer->token;
    const hx_alias *alias = hx_find_alias(parser, name);
    if (name.kind != HX_TOKEN_TYPE && name.kind != HX_TOKEN_WORD)
        return hx_expected(lexer, "a type");
    if (alias) {
        *type = alias->type;
        hx_advance(lexer);
        return HX_OK;
    }
    *type = (hx_state){.params = parser->params->id};
    const char *word = within(name, "ckks");
    word = word ? word : within(name, "rns");
    word = word ? word : within(name, "semantic");
    if (!word || is_semantic(name))
        return read_spelt(parser, type);
    size_t length = name.length - (size_t)(word - name.at);
    int kind = hx_value_for(hx_kind_words, word, length);
    if (kind < 0 || kind == HX_TENSOR || !within(name, hx_dialect_of((hx_kind)kind)))
        return refuse_name(lexer, word, length);
    if (parser->params == &hx_no_params)
        return hx_fail_at(lexer, name.at,
                          "%.*s needs parameters, and a semantic Program has none; use " SECRET,
                          HX_SHOWN(name));
    type->kind = (hx_kind)kind;
    hx_advance(lexer);
    return hx_read_facts(parser, name.at, type);
}
