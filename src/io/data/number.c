#include "io/data/number.h"

#include "base/memory.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_DIGITS 1100 /* a double, written out in full, has at most 1075 */
#define MAX_EXPONENT 100000

/* The number digits * 10^exponent. strtod is given no mark, since it would want the locale's. */
typedef struct decimal {
    char digits[MAX_DIGITS + sizeof "e-10000000"];
    size_t count;
    long exponent;
} decimal;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take(const char **at, const char *text)
{
    size_t length = strlen(text);
    if (**at != *text || strncmp(*at, text, length) != 0)
        return false;
    *at += length;
    return true;
}

static size_t take_digits(const char **at, decimal *number)
{
    size_t before = number->count;
    while (is_digit(**at) && number->count < MAX_DIGITS)
        number->digits[number->count++] = *(*at)++;
    return number->count - before;
}

/* Whether there was a minus. */
static bool take_sign(const char **at)
{
    return !take(at, "+") && (take(at, "-") || take(at, "\u2212"));
}

/* Thousands, as in 1,234,567, or lakhs, as in 12,34,567. */
static bool take_groups(const char **at, char mark, decimal *number)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};
    if (number->count == 0 || number->count > 3 || number->digits[0] == '0' || **at == mark)
        return true;
    for (size_t i = 0; **at && i < HX_COUNT(separators); i++) {
        size_t first = number->count, groups = 0, pairs = 0, last = 0;
        for (; take(at, separators[i]); groups++) {
            last = take_digits(at, number);
            pairs += last == 2;
            if (last != 2 && last != 3)
                return false;
        }
        bool lakhs = pairs + 1 == groups && first <= 2 && separators[i][0] == ',';
        if (groups > 0)
            return last == 3 && (pairs == 0 || lakhs);
    }
    return true;
}

static bool take_exponent(const char **at, decimal *number)
{
    if (!take(at, "e") && !take(at, "E"))
        return true;
    bool negative = take_sign(at);
    if (!is_digit(**at))
        return false;
    long exponent = 0;
    for (; is_digit(**at); ++*at)
        exponent = HX_MIN(10 * exponent + (**at - '0'), MAX_EXPONENT);
    number->exponent += negative ? -exponent : exponent;
    return true;
}

/* Up to 15 digits and 10^22 are exact in a double, so one operation rounds correctly (Clinger, "How
 * to read floating point numbers accurately", PLDI 1990). */
static double value_of(decimal *number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    size_t power = (size_t)labs(number->exponent);
    if (number->count > DBL_DIG || power >= HX_COUNT(powers)) {
        (void)snprintf(number->digits + number->count, sizeof number->digits - number->count,
                       "e%ld", number->exponent);
        return strtod(number->digits, NULL);
    }
    double whole = 0;
    for (size_t i = 0; i < number->count; i++)
        whole = 10 * whole + (number->digits[i] - '0');
    return number->exponent < 0 ? whole / powers[power] : whole * powers[power];
}

static bool read_with(const char *at, char mark, double *value)
{
    decimal number;
    number.count = 0;
    number.exponent = 0;
    bool negative = take_sign(&at);
    size_t leading = take_digits(&at, &number);
    if (!take_groups(&at, mark, &number))
        return false;
    bool grouped = number.count > leading;
    if (*at == mark) {
        at++;
        number.exponent = -(long)take_digits(&at, &number);
        if (number.exponent == 0 && mark == ',') /* NumPy writes "1.", but "1," ends an item */
            return false;
    }
    if (number.count == 0 || (!grouped && !take_exponent(&at, &number)) || *at != '\0')
        return false;
    *value = negative ? -value_of(&number) : value_of(&number);
    return true;
}

hx_readings hx_read_number(const char *text)
{
    hx_readings number = {0};
    number.point = read_with(text, '.', &number.with_point);
    number.comma = read_with(text, ',', &number.with_comma);
    if (number.point || number.comma)
        return number;
    if (strcasecmp(text, "true") == 0)
        return (hx_readings){true, true, 1, 1};
    return strcasecmp(text, "false") == 0 ? (hx_readings){true, true, 0, 0} : number;
}

bool hx_is_number(const char *text)
{
    hx_readings number = hx_read_number(text);
    return number.point || number.comma;
}

bool hx_looks_like_data(const char *text)
{
    static const char *const missing[] = {"NA",  "N/A",  "n/a",      "nan",  "NaN",
                                          "NAN", "<NA>", "null",     "NULL", "None",
                                          "inf", "Inf",  "Infinity", "?",    "#N/A"};
    static const char *const currencies[] = {"(", "$", "\u20ac", "\u00a3", "\u00a5"};
    if (hx_is_number(text) || (text[0] == '#' && strchr("!?", text[strlen(text) - 1])))
        return true;
    const char *at = text;
    take_sign(&at);
    for (size_t i = 0; i < HX_COUNT(missing); i++)
        if (strcmp(at, missing[i]) == 0)
            return true;
    if (at != text && *at == '\0') /* a dash */
        return true;
    for (size_t i = 0; i < HX_COUNT(currencies); i++)
        take(&at, currencies[i]);
    /* A name such as "2024 sales" or "1st" has more letters than a slip or a unit has. */
    size_t letters = 0, digits = 0;
    for (const char *c = at; *c; c++) {
        digits += is_digit(*c);
        letters += (*c | ' ') >= 'a' && (*c | ' ') <= 'z';
    }
    return is_digit(at[*at == '.']) && letters <= digits;
}

hx_numeral hx_write_number(double value, unsigned digits)
{
    hx_numeral text;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* which allocates nothing */
    locale_t usual = uselocale(plain);
    int count = digits ? (int)digits : DBL_DIG;
    do
        (void)snprintf(text.chars, sizeof text.chars, "%.*g", count, value);
    while (!digits && count++ < DBL_DECIMAL_DIG && strtod(text.chars, NULL) != value);
    uselocale(usual);
    if (plain)
        freelocale(plain);
    const char *point = strchr(text.chars, '.');
    if (point && strlen(point) == 4 && hx_is_ambiguous(hx_read_number(text.chars)))
        memcpy(text.chars + strlen(text.chars), "0", 2);
    return text;
}
