#include "compile/parse/lexer.h"
#include "semantic/front/formula.h"

#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

hx_id hx_formula_locate(hx_formula_place place)
{
    hx_set_error(hx_failure(), "formula: line %zu, column %zu: %s", place.line, place.column,
                 hx_error_message());
    return HX_NONE;
}

hx_id hx_formula_expected(const hx_formula_reader *f, const char *what)
{
    const hx_formula_token *token = &f->token;
    if (token->kind == HX_FORMULA_BAD)
        return HX_NONE;
    if (token->kind <= HX_FORMULA_NEWLINE)
        return hx_formula_fail(token->place, "expected %s, but the %s ends", what,
                               token->kind == HX_FORMULA_END ? "formula" : "line");
    return hx_formula_fail(token->place, "expected %s, not `%s`", what, token->text);
}

static void move(hx_formula_reader *f, size_t bytes)
{
    for (; bytes > 0; bytes--, f->next++) {
        f->next_place.column += (*f->next & 0xC0) != 0x80;
        if (*f->next == '\n')
            f->next_place = (hx_formula_place){f->next_place.line + 1, 1};
    }
}

static void refuse(hx_formula_reader *f, const char *flaw)
{
    f->token.kind = HX_FORMULA_BAD;
    (void)hx_formula_fail(f->token.place, "%s", flaw);
}

static void take(hx_formula_reader *f, hx_formula_token_kind kind, size_t bytes)
{
    _Static_assert(HX_MAX_SEMANTIC_NAME == 255, "the message below");
    if (bytes > HX_MAX_SEMANTIC_NAME) {
        refuse(f, "a name or a number may have 255 bytes, and no more");
        return;
    }
    f->token.kind = kind;
    memcpy(f->token.text, f->next, bytes);
    move(f, bytes);
}

/* The IR's reader does not depend on the locale. It wants a digit before the point. */
static void read_number(hx_formula_reader *f)
{
    size_t bytes = strspn(f->next, DIGITS "." LETTERS);
    if (strchr("eE", f->next[bytes - 1]) && (f->next[bytes] == '+' || f->next[bytes] == '-'))
        bytes += 1 + strspn(f->next + bytes + 1, DIGITS "." LETTERS);
    take(f, HX_FORMULA_NUMBER, bytes);
    if (f->token.kind == HX_FORMULA_BAD)
        return;
    char padded[sizeof f->token.text + 1] = "0";
    memcpy(padded + 1, f->token.text, bytes);
    HX_CLEANUP(hx_lexer_clear) hx_lexer lexer;
    hx_lexer_start(&lexer, "formula", padded);
    if (hx_read_real(&lexer, &f->token.number) != HX_OK)
        refuse(f, "this is no finite number; write a product with *, and a name that starts with a "
                  "digit in \"quotes\"");
}

/* A quote within the name is doubled, as in CSV. */
static void read_quoted(hx_formula_reader *f)
{
    const char quote = *f->next, *at = f->next + 1;
    size_t length = 0;
    for (; *at && *at != '\n' && (*at != quote || at[1] == quote); at += *at == quote ? 2 : 1)
        if (length++ < HX_MAX_SEMANTIC_NAME)
            f->token.text[length - 1] = *at;
    if (*at != quote) {
        refuse(f, "the quote is not closed on its line");
    } else if (length > HX_MAX_SEMANTIC_NAME || !hx_is_semantic_name(f->token.text)) {
        refuse(f, "a name must be 1 to 255 bytes of UTF-8, without control characters");
    } else {
        f->token.kind = HX_FORMULA_QUOTED;
        move(f, (size_t)(at + 1 - f->next));
    }
}

static void read_mark(hx_formula_reader *f)
{
    char c = *f->next;
    bool is_pair = (c == '*' && f->next[1] == '*') || (strchr("<>=", c) && f->next[1] == '=');
    f->brackets += c == '(' || c == '[';
    f->brackets -= (c == ')' || c == ']') && f->brackets > 0;
    take(f, HX_FORMULA_MARK, is_pair ? 2 : 1);
}

void hx_formula_advance(hx_formula_reader *f)
{
    if (f->token.kind == HX_FORMULA_BAD)
        return;
    for (size_t bytes = 1; bytes > 0; move(f, bytes))
        bytes = *f->next == '#' ? strcspn(f->next, "\n")
                                : strspn(f->next, f->brackets > 0 ? " \t\r\n" : " \t\r");
    f->token = (hx_formula_token){.kind = HX_FORMULA_END, .place = f->next_place};
    char c = *f->next;
    if (c == '\0')
        return;
    if (c == '\n')
        take(f, HX_FORMULA_NEWLINE, 1);
    else if (strspn(f->next + (c == '.'), DIGITS) > 0)
        read_number(f);
    else if (strchr(LETTERS, c))
        take(f, HX_FORMULA_WORD, strspn(f->next, LETTERS DIGITS "."));
    else if (c == '"' || c == '`')
        read_quoted(f);
    else if (c > ' ' && c <= '~')
        read_mark(f);
    else
        refuse(f,
               "outside quotes and comments, only printable ASCII is allowed; put such a name in "
               "\"quotes\"");
}

bool hx_formula_sees(const hx_formula_reader *f, const char *mark)
{
    return f->token.kind == HX_FORMULA_MARK && strcmp(f->token.text, mark) == 0;
}

bool hx_formula_accept(hx_formula_reader *f, const char *mark)
{
    bool found = hx_formula_sees(f, mark);
    if (found)
        hx_formula_advance(f);
    return found;
}
