#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* No version of any options struct comes near this, so a larger size is uninitialised memory. */
#define MAX_OPTIONS_BYTES 1024

static _Thread_local hx_status latest_code;
static _Thread_local char latest_message[HX_MESSAGE_BYTES];

hx_status hx_error_code(void)
{
    return latest_code;
}

const char *hx_error_message(void)
{
    return latest_message;
}

void hx_error_clear(void)
{
    latest_code = HX_OK;
    latest_message[0] = '\0';
}

void hx_set_error(hx_status code, const char *format, ...)
{
    char message[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(latest_message, message, strlen(message) + 1);
    latest_code = code;
}

hx_saved_error hx_error_save(void)
{
    hx_saved_error saved = {.code = latest_code};
    memcpy(saved.message, latest_message, sizeof latest_message);
    return saved;
}

void hx_error_restore(const hx_saved_error *saved)
{
    latest_code = saved->code;
    memcpy(latest_message, saved->message, sizeof latest_message);
}

hx_status hx_read_options(const char *call, const void *options, void *out, size_t size)
{
    if (!options)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: the options are NULL; for the defaults, call their macro with no "
                       "arguments",
                       call);
    size_t given;
    memcpy(&given, options, sizeof given);
    if (given < sizeof given || given % sizeof given != 0 || given > MAX_OPTIONS_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: the options give their size as %zu; set it with sizeof, or use their "
                       "macro",
                       call, given);
    for (size_t i = size; i < given; i++)
        if (((const unsigned char *)options)[i] != 0)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: the options set a field that Heliox %s does not know; link a newer "
                           "library",
                           call, hx_version());
    memset(out, 0, size);
    memcpy(out, options, given < size ? given : size);
    memcpy(out, &size, sizeof size); /* so that the copy can be passed on as options */
    return HX_OK;
}
