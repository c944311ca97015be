/* Numbers, strings and names in C. Whatever a user's text holds, it stays text. */
#include "compile/export/writer.h"

#include "ir/syntax.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" SMALL DIGITS
#define MAX_NAME 63
#define MAX_SUFFIX 32

void hx_c_string(hx_text *text, const char *chars, size_t length)
{
    hx_print(text, "\"");
    for (size_t i = 0; i < length; i++) {
        char c = chars[i];
        if (c == '"' || c == '\\' || c == '\n')
            hx_print(text, "\\%c", c == '\n' ? 'n' : c);
        else if (c < ' ' || c > '~' || c == '?' || c == '*')
            hx_print(text, "\\%03o", (unsigned char)c);
        else
            hx_print(text, "%c", c);
    }
    hx_print(text, "\"");
}

void hx_c_integer(hx_text *text, int64_t integer)
{
    if (integer == INT64_MIN)
        hx_print(text, "INT64_MIN");
    else
        hx_print(text, "%" PRId64, integer);
}

void hx_c_real(hx_text *text, double real)
{
    if (isfinite(real))
        hx_print_real(text, real);
    else
        hx_print(text, "(union { uint64_t bits; double real; }){0x%016" PRIx64 "U}.real",
                 hx_real(real).identity);
}

void hx_c_primes(hx_text *text, hx_basis primes)
{
    const char *before = "(const size_t[]){";
    HX_FOR_EACH_PRIME (id, primes) {
        hx_print(text, "%s%u", before, id);
        before = ", ";
    }
    hx_print(text, "%s", hx_basis_is_empty(primes) ? "NULL" : "}");
}

void hx_c_capitals(hx_text *text, const char *word)
{
    for (; *word; word++)
        hx_print(text, "%c", strchr(SMALL, *word) ? *word - 'a' + 'A' : *word);
}

void hx_c_suffix(hx_text *text, const char *name)
{
    hx_print(text, "_");
    for (size_t i = 0; i < MAX_SUFFIX && name[i]; i++)
        hx_print(text, "%c", strchr(IDENTIFIER, name[i]) ? name[i] : '_');
}

static bool is_keyword(const char *name)
{
    static const char keywords[] =
        " alignas alignof asm auto bool break case char const constexpr continue default do double"
        " else enum extern false float for goto if inline int long main nullptr offsetof register"
        " restrict return short signed sizeof static static_assert struct switch thread_local true"
        " typedef typeof typeof_unqual union unsigned void volatile while ";
    size_t length = strlen(name);
    for (const char *at = keywords; (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* Names in capitals are left to macros, and those such as m0 to the materials. */
static bool is_reserved(const char *name, size_t length)
{
    return is_keyword(name) || name[0] == '_' || !strpbrk(name, SMALL) ||
           (strncasecmp(name, "hx", 2) == 0 && (name[2] == '_' || !name[2])) ||
           (length > 2 && strcmp(name + length - 2, "_t") == 0) ||
           (name[0] == 'm' && strspn(name + 1, DIGITS) > 0);
}

bool hx_c_check_name(const char *name)
{
    size_t length = strspn(name, IDENTIFIER);
    if (length > 0 && length <= MAX_NAME && !name[length] && !strchr(DIGITS, name[0]) &&
        !is_reserved(name, length))
        return true;
    HX_AUTO hx_text *quoted = hx_text_create();
    hx_c_string(quoted, name, strnlen(name, MAX_NAME + 1));
    return hx_fail_false(HX_ERROR_ARGUMENT,
                         "%s: %s cannot name a function; use an identifier of at most %d "
                         "characters that neither C nor Heliox reserves, such as \"circuit\"",
                         HX_EXPORT_CALL, hx_text_so_far(quoted), MAX_NAME);
}
