#include "compile/parse/lexer.h"

#include <stdio.h>
#include <string.h>

/* Not <ctype.h>, which follows the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *past_blanks(const char *at)
{
    for (;;) {
        while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
            at++;
        if (at[0] != '/' || at[1] != '/')
            return at;
        at += strcspn(at, "\n");
    }
}

static const char *past_name(const char *at, bool with_dashes)
{
    while (is_letter(*at) || is_digit(*at) || *at == '.' || *at == '$' ||
           (with_dashes && *at == '-' && at[1] != '>'))
        at++;
    return at;
}

static const char *past_number(const char *at)
{
    at = past_name(at + 1, false);
    bool signed_exponent = (at[-1] == 'e' || at[-1] == 'E') && (*at == '+' || *at == '-');
    return signed_exponent ? past_name(at + 1, false) : at;
}

/* NULL if it is not closed on its line. */
static const char *past_string(const char *at)
{
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (*at == '\0' || *at == '\n')
            return NULL;
    }
    return at + 1;
}

static hx_token_kind kind_at(const char *at)
{
    switch (*at) {
    case '\0':
        return HX_TOKEN_END;
    case '"':
        return HX_TOKEN_STRING;
    case '%':
        return HX_TOKEN_VALUE;
    case '!':
        return HX_TOKEN_TYPE;
    case '#':
        return HX_TOKEN_HASH;
    case '@':
        return HX_TOKEN_SYMBOL;
    case '^':
        return HX_TOKEN_BLOCK;
    default:
        if (is_digit(at[*at == '-']))
            return HX_TOKEN_NUMBER;
        if (is_letter(*at))
            return HX_TOKEN_WORD;
        return *at > ' ' && *at <= '~' ? HX_TOKEN_MARK : HX_TOKEN_BAD;
    }
}

static const char *past_token(const char *at, hx_token_kind kind)
{
    switch (kind) {
    case HX_TOKEN_END:
    case HX_TOKEN_BAD:
        return at;
    case HX_TOKEN_MARK:
        return at + (at[0] == '-' && at[1] == '>' ? 2 : 1);
    case HX_TOKEN_WORD:
        return past_name(at, false);
    case HX_TOKEN_NUMBER:
        return past_number(at);
    case HX_TOKEN_STRING:
        return past_string(at);
    default:
        return kind == HX_TOKEN_SYMBOL && at[1] == '"' ? past_string(at + 1)
                                                       : past_name(at + 1, true);
    }
}

static const char *flaw_of(hx_token_kind kind, const char *at, const char *end)
{
    _Static_assert(HX_MAX_TOKEN_BYTES == 65536, "the message below");
    if (kind == HX_TOKEN_BAD)
        return "outside strings and comments, only printable ASCII is allowed";
    if (!end)
        return "the string is not closed on its line";
    if (end - at > HX_MAX_TOKEN_BYTES &&
        strncmp(at, "\"0x", 3) != 0) /* a dense attribute's bytes */
        return "a name, number or string may have 65536 bytes, and no more";
    return kind >= HX_TOKEN_VALUE && end == at + 1 ? "a name must follow this sign" : NULL;
}

void hx_advance(hx_lexer *lexer)
{
    lexer->consumed = lexer->token.at + lexer->token.length;
    const char *at = past_blanks(lexer->consumed);
    hx_token_kind kind = kind_at(at);
    const char *end = past_token(at, kind);
    lexer->flaw = flaw_of(kind, at, end);
    lexer->token =
        lexer->flaw ? (hx_token){HX_TOKEN_BAD, at, 0} : (hx_token){kind, at, (size_t)(end - at)};
}

void hx_lexer_start(hx_lexer *lexer, const char *call, const char *text)
{
    *lexer = (hx_lexer){.call = call, .text = text, .token.at = text};
    hx_advance(lexer);
}

void hx_lexer_clear(hx_lexer *lexer)
{
    hx_interner_clear(&lexer->strings);
}

void hx_locate_error(const hx_lexer *lexer, const char *at)
{
    size_t line = 1;
    const char *start = lexer->text;
    for (const char *end; (end = memchr(start, '\n', (size_t)(at - start))); start = end + 1)
        line++;
    hx_set_error(hx_failure(), "%s: line %zu, column %td: %s", lexer->call, line, at - start + 1,
                 hx_error_message());
}

void hx_set_expected(const hx_lexer *lexer, const char *what)
{
    if (lexer->token.kind == HX_TOKEN_BAD)
        hx_set_error(HX_ERROR_ARGUMENT, "%s", lexer->flaw);
    else if (lexer->token.kind == HX_TOKEN_END)
        hx_set_error(HX_ERROR_ARGUMENT, "expected %s, but the text ends", what);
    else
        hx_set_error(HX_ERROR_ARGUMENT, "expected %s, not `%.*s`", what, HX_SHOWN(lexer->token));
    hx_locate_error(lexer, lexer->token.at);
}

bool hx_token_is(hx_token token, const char *spelling)
{
    return *token.at == *spelling && strlen(spelling) == token.length &&
           memcmp(token.at, spelling, token.length) == 0;
}

bool hx_accept(hx_lexer *lexer, const char *spelling)
{
    bool found = hx_token_is(lexer->token, spelling);
    if (found)
        hx_advance(lexer);
    return found;
}

hx_status hx_expect(hx_lexer *lexer, const char *spelling)
{
    if (hx_accept(lexer, spelling))
        return HX_OK;
    char quoted[32];
    (void)snprintf(quoted, sizeof quoted, "`%s`", spelling);
    return hx_expected(lexer, quoted);
}

hx_status hx_read_list(hx_lexer *lexer, const char brackets[2], hx_item_reader *read, void *context)
{
    const char open[] = {brackets[0], '\0'}, close[] = {brackets[1], '\0'};
    HX_TRY(hx_expect(lexer, open));
    if (hx_accept(lexer, close))
        return HX_OK;
    do
        HX_TRY(read(context));
    while (hx_accept(lexer, ","));
    return hx_expect(lexer, close);
}

/* The bracket that closes the token, or 0. An affine set's `<=` opens nothing. */
static char closer_of(hx_token token)
{
    static const char openers[] = "([{<", closers[] = ")]}>";
    const char *found = token.kind == HX_TOKEN_MARK ? strchr(openers, *token.at) : NULL;
    if (!found || (*found == '<' && token.at[1] == '='))
        return '\0';
    return closers[found - openers];
}

hx_status hx_skip_group(hx_lexer *lexer)
{
    char awaited[HX_MAX_BRACKETS];
    size_t open = 0;
    do {
        hx_token token = lexer->token;
        if (closer_of(token) && open == HX_MAX_BRACKETS)
            return hx_fail_at(lexer, token.at, "brackets may be nested %d deep, and no more",
                              HX_MAX_BRACKETS);
        if (closer_of(token))
            awaited[open++] = closer_of(token);
        else if (open > 0 && *token.at == awaited[open - 1])
            open--;
        else if (token.kind <= HX_TOKEN_BAD || strchr(")]}", *token.at))
            return open > 0 ? hx_expect(lexer, (char[]){awaited[open - 1], '\0'})
                            : hx_expected(lexer, "a value");
        hx_advance(lexer);
    } while (open > 0);
    return HX_OK;
}

hx_status hx_skip_location(hx_lexer *lexer)
{
    if (!hx_accept(lexer, "loc"))
        return HX_OK;
    return hx_token_is(lexer->token, "(") ? hx_skip_group(lexer) : hx_expected(lexer, "`(`");
}
