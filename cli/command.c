#include "command.h"

#include "progress.h"

#include <heliox/heliox.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool complain(const char *format, ...)
{
    clear_progress();
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("heliox: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    return false;
}

bool complain_of_library(void)
{
    return complain("%s", hx_error_message());
}

bool complain_of_file(void)
{
    const char *cause = strstr(hx_error_message(), ": ");
    return complain("%s", cause ? cause + 2 : hx_error_message());
}
