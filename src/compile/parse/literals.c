/* Numbers and strings, and what is written inside strings. */
#include "compile/parse/lexer.h"

#include "ir/syntax.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_REAL_DIGITS 400 /* enough to write any whole double in full */

bool hx_scan_decimal(const char **at, uint64_t most, uint64_t *out)
{
    const char *start = *at;
    for (*out = 0; **at >= '0' && **at <= '9'; ++*at)
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, (uint64_t)(**at - '0'), out))
            return false;
    return *at > start && *out <= most;
}

bool hx_scan_hexadecimal(const char *at, size_t length, uint64_t *out)
{
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    *out = 0;
    for (size_t i = 0; i < length; i++) {
        const char *digit = at[i] ? strchr(digits, at[i]) : NULL;
        if (!digit)
            return false;
        *out = *out << 4 | (uint64_t)(digit - digits) % 16;
    }
    return length > 0 && length <= 16;
}

static bool is_hexadecimal(hx_token token, uint64_t *out)
{
    return token.kind == HX_TOKEN_NUMBER && strncmp(token.at, "0x", 2) == 0 &&
           hx_scan_hexadecimal(token.at + 2, token.length - 2, out);
}

static bool scan_integer(hx_token token, int64_t *out)
{
    bool negative = *token.at == '-';
    const char *at = token.at + negative;
    uint64_t magnitude;
    if (!is_hexadecimal(token, &magnitude) &&
        (!hx_scan_decimal(&at, UINT64_MAX, &magnitude) || at != token.at + token.length))
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + negative;
}

hx_status hx_read_integer(hx_lexer *lexer, int64_t least, int64_t most, int64_t *out)
{
    if (lexer->token.kind != HX_TOKEN_NUMBER || !scan_integer(lexer->token, out) || *out < least ||
        *out > most) {
        char what[80];
        (void)snprintf(what, sizeof what, "an integer from %" PRId64 " to %" PRId64, least, most);
        return hx_expected(lexer, least == INT64_MIN ? "a 64-bit integer" : what);
    }
    hx_advance(lexer);
    return hx_accept(lexer, ":") ? hx_expect(lexer, "i64") : HX_OK;
}

/* strtod wants the locale's separator, so it is given none: 1.25e3 goes in as 125e1. */
static bool scan_real(hx_token token, double *out)
{
    size_t sign = *token.at == '-';
    size_t whole = sign + strspn(token.at + sign, DIGITS);
    const char *fraction = token.at + whole + (token.at[whole] == '.');
    size_t places = strspn(fraction, DIGITS);
    const char *at = fraction + places;
    uint64_t exponent = 0;
    bool negative = false;
    if (*at == 'e' || *at == 'E') {
        negative = *++at == '-';
        at += *at == '-' || *at == '+';
        if (!hx_scan_decimal(&at, INT32_MAX, &exponent))
            return false;
    }
    if (at != token.at + token.length || whole + places > MAX_REAL_DIGITS)
        return false;
    char chars[MAX_REAL_DIGITS + sizeof "e-9223372036854775808"];
    (void)snprintf(chars, sizeof chars, "%.*s%.*se%" PRId64, (int)whole, token.at, (int)places,
                   fraction, (negative ? -1 : 1) * (int64_t)exponent - (int64_t)places);
    *out = strtod(chars, NULL);
    return isfinite(*out);
}

hx_status hx_read_real(hx_lexer *lexer, double *out)
{
    uint64_t bits;
    bool as_bits = is_hexadecimal(lexer->token, &bits);
    if (as_bits)
        memcpy(out, &bits, sizeof bits);
    else if (lexer->token.kind != HX_TOKEN_NUMBER || !scan_real(lexer->token, out))
        return hx_expected(lexer, "a real number in the range of a double");
    hx_advance(lexer);
    if (!hx_accept(lexer, ":"))
        return as_bits ? hx_expected(lexer, "`: f64` after the bits of a real") : HX_OK;
    return !as_bits && hx_accept(lexer, "i64") ? HX_OK : hx_expect(lexer, "f64");
}

/* The byte that the escape after a backslash stands for, or 0. Moves `*at` to its last character.
 */
static char unescape(const char **at)
{
    static const char letters[] = "\"\\nt", meanings[] = "\"\\\n\t";
    const char *letter = strchr(letters, **at);
    if (letter)
        return meanings[letter - letters];
    uint64_t byte;
    return (char)(hx_scan_hexadecimal((*at)++, 2, &byte) ? byte : 0);
}

/* Takes the next token, whose text from `at` on is a bare name or a quoted string. */
static hx_status take_text(hx_lexer *lexer, const char *at, const char **out)
{
    bool quoted = *at == '"';
    const char *end = lexer->token.at + lexer->token.length - quoted;
    HX_LOCAL char *chars = hx_allocate(lexer->token.length, 1);
    if (!chars)
        return hx_failure();
    size_t length = 0;
    for (at += quoted; at < end; at++, length++) {
        const char *start = at;
        chars[length] = *at;
        if (*at == '\\') {
            at++;
            chars[length] = unescape(&at);
        }
        if (chars[length] == '\0')
            return hx_fail_at(lexer, start,
                              "an escape is \\\", \\\\, \\n, \\t or two hexadecimal digits other "
                              "than 00");
    }
    *out = hx_intern_text(&lexer->strings, chars, length);
    hx_advance(lexer);
    return *out ? HX_OK : hx_failure();
}

hx_status hx_read_string(hx_lexer *lexer, const char **out)
{
    return lexer->token.kind == HX_TOKEN_STRING ? take_text(lexer, lexer->token.at, out)
                                                : hx_expected(lexer, "a string in quotes");
}

hx_status hx_read_symbol(hx_lexer *lexer, const char **out)
{
    return lexer->token.kind == HX_TOKEN_SYMBOL ? take_text(lexer, lexer->token.at + 1, out)
                                                : hx_expected(lexer, "a symbol, such as @f");
}

static bool scan_primes(const char *at, hx_basis *out)
{
    *out = HX_NO_PRIMES;
    if (*at == '"')
        return true;
    for (uint64_t least = 0, first, last;; least = last + 1, at++) {
        if (!hx_scan_decimal(&at, HX_MAX_PRIMES - 1, &first) || first < least)
            return false;
        last = first;
        if (*at == '-') {
            at++;
            if (!hx_scan_decimal(&at, HX_MAX_PRIMES - 1, &last) || last < first)
                return false;
        }
        *out = hx_basis_union(*out, hx_basis_range((unsigned)first, (unsigned)(last - first + 1)));
        if (*at != ',')
            return *at == '"';
    }
}

hx_status hx_read_primes(hx_lexer *lexer, hx_basis *out)
{
    if (lexer->token.kind != HX_TOKEN_STRING || !scan_primes(lexer->token.at + 1, out))
        return hx_expected(lexer, "ascending prime ids below 256, such as \"0-3,7\"");
    hx_advance(lexer);
    return HX_OK;
}

hx_status hx_read_identity(hx_lexer *lexer, uint64_t *out)
{
    hx_token token = lexer->token;
    if (token.kind != HX_TOKEN_STRING || token.length != 18 ||
        !hx_scan_hexadecimal(token.at + 1, 16, out))
        return hx_expected(lexer, "16 hexadecimal digits in quotes");
    hx_advance(lexer);
    return HX_OK;
}

hx_status hx_read_choice(hx_lexer *lexer, const char *const *words, int *out)
{
    size_t quotes = lexer->token.kind == HX_TOKEN_STRING;
    *out = hx_value_for(words, lexer->token.at + quotes, lexer->token.length - 2 * quotes);
    if (*out >= 0) {
        hx_advance(lexer);
        return HX_OK;
    }
    HX_AUTO hx_text *choices = hx_text_create();
    const char *before = "one of ";
    for (; *words; words++) {
        if (**words == '\0')
            continue;
        hx_print(choices, "%s%s", before, *words);
        before = ", ";
    }
    return hx_expected(lexer, hx_text_so_far(choices));
}
