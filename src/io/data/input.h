/* A window that moves through a file or a pipe, and the text that a message may quote from it. */
#ifndef HX_IO_DATA_INPUT_H
#define HX_IO_DATA_INPUT_H

#include "base/memory.h"

#include <iconv.h>

typedef HX_ARRAY(char) hx_chars;

/* Start from all zero, and end with hx_input_close. */
typedef struct hx_input {
    const char *call;
    char *name;
    int descriptor;
    bool is_open, ended;
    hx_chars window;
    size_t start; /* what comes before it has been used */

    bool decodes; /* then the window has UTF-8, made from `encoded` */
    iconv_t decoder;
    hx_chars encoded;
} hx_input;

HX_CHECKED hx_status hx_input_open(hx_input *in, const char *call, const char *path);
void hx_input_close(hx_input *in);

static inline const char *hx_input_chars(const hx_input *in)
{
    return in->window.items + in->start;
}

static inline size_t hx_input_held(const hx_input *in)
{
    return in->window.count - in->start;
}

/* Then it holds that many bytes, or has ended. It may move them. */
HX_CHECKED hx_status hx_input_fill(hx_input *in, size_t bytes);

/* At the start of a text: drops a byte-order mark, and turns UTF-16 and UTF-32 into UTF-8. */
HX_CHECKED hx_status hx_input_begin_text(hx_input *in);

/* Leaves UTF-8 as it is, and takes anything else for Windows-1252. */
HX_CHECKED hx_status hx_make_utf8(hx_chars *text);

/* "call: name: ...". The second is for errno. */
void hx_input_error(const hx_input *in, const char *format, ...) HX_PRINTF(2, 3);
#define hx_bad_data(in, ...) (hx_input_error(in, __VA_ARGS__), HX_ERROR_FORMAT)
hx_status hx_cannot_read(const hx_input *in);

typedef struct hx_excerpt {
    char chars[64];
} hx_excerpt;

/* The start of a UTF-8 text, with nothing that a terminal would obey. */
hx_excerpt hx_excerpt_of(const char *text);

#endif
