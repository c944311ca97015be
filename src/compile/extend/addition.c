#include "compile/extend/addition.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME_LENGTH 63
#define MAX_CALLBACK_NESTING 32

static _Thread_local unsigned callback_nesting;

static void destroy_addition(void *object)
{
    hx_addition *addition = object;
    if (addition->release)
        addition->release(addition->context);
    hx_free(addition->list.items);
    hx_interner_clear(&addition->names);
}

static const hx_class addition_class = {.name = "hx_addition", .destroy = destroy_addition};

void *hx_addition_create(const char *call, const hx_extensions *extensions, const void *definition,
                         void *read, size_t read_bytes, size_t bytes)
{
    return hx_check(call, extensions, &hx_extensions_class) &&
                   hx_check_pointer(call, "the definition", definition) &&
                   hx_read_options(call, definition, read, read_bytes) == HX_OK
               ? hx_object_create(&addition_class, bytes)
               : NULL;
}

hx_addition *hx_addition_create_plain(const char *call, const hx_extensions *extensions)
{
    return hx_check(call, extensions, &hx_extensions_class)
               ? hx_object_create(&addition_class, sizeof(hx_addition))
               : NULL;
}

static bool is_letter(char c)
{
    return c >= 'a' && c <= 'z';
}

const char *hx_keep_name(const char *call, hx_addition *addition, const char *name,
                         const char *punctuation)
{
    if (!hx_check_pointer(call, "a name", name))
        return NULL;
    size_t length = strnlen(name, MAX_NAME_LENGTH + 1);
    bool valid = is_letter(name[0]) && length <= MAX_NAME_LENGTH;
    for (size_t i = 1; valid && i < length; i++)
        valid = is_letter(name[i]) || (name[i] >= '0' && name[i] <= '9') ||
                strchr(punctuation, name[i]);
    if (!valid)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: \"%.64s\" is no name; use up to %d lower-case letters, digits and "
                            "any of \"%s\", starting with a letter",
                            call, name, MAX_NAME_LENGTH, punctuation);
    return hx_intern_text(&addition->names, name, length);
}

hx_status hx_keep_list(const char *call, hx_addition *addition, const char *const *names)
{
    for (; names && *names; names++) {
        const char *kept = hx_keep_name(call, addition, *names, "_-");
        if (!kept || !hx_append(&addition->list, kept))
            return hx_failure();
    }
    return hx_append(&addition->list, NULL) ? HX_OK : hx_failure();
}

hx_status hx_register(hx_extensions *extensions, hx_addition *addition, hx_extension entry,
                      void *context, void (*release)(void *))
{
    entry.owner = addition;
    HX_TRY(hx_extensions_insert(extensions, &entry));
    addition->context = context;
    addition->release = release;
    return HX_OK;
}

static hx_status as_error(hx_status code)
{
    return code > HX_OK && code <= HX_ERROR_CANCELLED ? code : HX_ERROR_ARGUMENT;
}

hx_status hx_error_set(hx_status code, const char *format, ...)
{
    if (!hx_check_pointer("error_set", "the format", format))
        return hx_failure();
    char message[HX_MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return hx_fail(as_error(code), "%s", message);
}

hx_status hx_enter_callback(const char *name, hx_saved_error *before)
{
    if (callback_nesting == MAX_CALLBACK_NESTING)
        return hx_fail(HX_ERROR_STATE,
                       "%s: callbacks are nested %d deep; one must not call its own operation",
                       name, MAX_CALLBACK_NESTING);
    callback_nesting++;
    *before = hx_error_save();
    hx_error_clear();
    return HX_OK;
}

hx_status hx_leave_callback(const char *name, const hx_saved_error *before, hx_status status)
{
    callback_nesting--;
    if (status == HX_OK) {
        hx_error_restore(before);
        return HX_OK;
    }
    return hx_fail(as_error(status), "%s: %s", name,
                   hx_error_code() == HX_OK
                       ? "its callback failed without an error; raise one with hx_error_set"
                       : hx_error_message());
}
