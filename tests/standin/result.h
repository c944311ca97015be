/* The driver's results, numbered as in CUDA. */
#ifndef TESTS_STANDIN_RESULT_H
#define TESTS_STANDIN_RESULT_H

typedef enum result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_OUT_OF_RESOURCES = 701,
    HOST_MEMORY_ALREADY_REGISTERED = 712,
    HOST_MEMORY_NOT_REGISTERED = 713,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
    STREAM_CAPTURE_UNSUPPORTED = 900
} result;

/* Returns the code, and keeps the reason for this thread's next cuGetErrorString. */
result refuse(result code, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *latest_reason(void);

#endif
