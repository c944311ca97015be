#include "standin/result.h"

#include "standin/api.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char reason[512];

result refuse(result code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return code;
}

const char *latest_reason(void)
{
    return reason;
}

result cuGetErrorString(result code, const char **string)
{
    (void)code;
    *string = reason;
    return SUCCESS;
}

#define NAME(code)                   \
    case code:                       \
        *name = "CUDA_ERROR_" #code; \
        return SUCCESS

result cuGetErrorName(result code, const char **name)
{
    switch (code) {
        NAME(INVALID_VALUE);
        NAME(OUT_OF_MEMORY);
        NAME(NOT_INITIALIZED);
        NAME(NO_DEVICE);
        NAME(INVALID_DEVICE);
        NAME(INVALID_IMAGE);
        NAME(INVALID_CONTEXT);
        NAME(INVALID_HANDLE);
        NAME(NOT_FOUND);
        NAME(NOT_READY);
        NAME(ILLEGAL_ADDRESS);
        NAME(MISALIGNED_ADDRESS);
        NAME(LAUNCH_FAILED);
        NAME(LAUNCH_OUT_OF_RESOURCES);
        NAME(HOST_MEMORY_ALREADY_REGISTERED);
        NAME(HOST_MEMORY_NOT_REGISTERED);
        NAME(STREAM_CAPTURE_UNSUPPORTED);
    default:
        return INVALID_VALUE;
    }
}
