#include "base/text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

static void destroy_text(void *object)
{
    hx_free(((hx_text *)object)->chars);
}

static const hx_class text_class = {.name = "hx_text", .destroy = destroy_text};

hx_text *hx_text_create(void)
{
    return hx_object_create(&text_class, sizeof(hx_text));
}

void hx_print(hx_text *text, const char *format, ...)
{
    if (!text || text->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!hx_reserve(&text->chars, &text->capacity, text->length + length + 1, 1)) {
        text->failed = true;
        return;
    }
    va_start(arguments, format);
    (void)vsnprintf(text->chars + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

hx_text *hx_text_finish(hx_text *text)
{
    if (text && !text->failed)
        return text;
    hx_release(text);
    return NULL;
}

const char *hx_text_so_far(const hx_text *text)
{
    return text && text->chars ? text->chars : "";
}

const char *hx_text_chars(const hx_text *text)
{
    return hx_check("text_chars", text, &text_class) ? hx_text_so_far(text) : NULL;
}
