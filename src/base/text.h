/* Building text. Failure is sticky, so a printer checks once, with hx_text_finish. */
#ifndef HX_BASE_TEXT_H
#define HX_BASE_TEXT_H

#include "base/object.h"

struct hx_text {
    hx_object object;
    char *chars;
    size_t length, capacity;
    bool failed;
};

HX_CHECKED hx_text *hx_text_create(void);

/* Appends. Does nothing to NULL. */
void hx_print(hx_text *text, const char *format, ...) HX_PRINTF(2, 3);

/* Returns the text; or, if any append failed, releases it and returns NULL. */
HX_CHECKED hx_text *hx_text_finish(hx_text *text);

/* What has been appended so far; "" for NULL, so that it can go into an error message. */
const char *hx_text_so_far(const hx_text *text);

#endif
