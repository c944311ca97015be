/* Numbers as people write them, whatever the locale. */
#ifndef HX_IO_DATA_NUMBER_H
#define HX_IO_DATA_NUMBER_H

#include <stdbool.h>

/* What a text means under each decimal mark. 12 is the same under both, 1.5 and 1,234.5 are numbers
 * only under a point, and 1,234 is ambiguous. */
typedef struct hx_readings {
    bool point, comma;
    double with_point, with_comma; /* infinite if too large */
} hx_readings;

hx_readings hx_read_number(const char *text);

static inline bool hx_is_ambiguous(hx_readings number)
{
    return number.point && number.comma && number.with_point != number.with_comma;
}

bool hx_is_number(const char *text);

/* Whether it stands where a number was meant, and so is no name: 12, 1O.5, $3, NaN or #DIV/0!. */
bool hx_looks_like_data(const char *text);

typedef struct hx_numeral {
    char chars[32];
} hx_numeral;

/* With a decimal point, and never ambiguous. With 0 digits, it reads back as the same double. */
hx_numeral hx_write_number(double value, unsigned digits);

#endif
