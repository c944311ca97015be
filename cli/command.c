#include "command.h"

#include <heliox/heliox.h>
#include <stdarg.h>
#include <stdio.h>

bool complain(const char *format, ...)
{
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
