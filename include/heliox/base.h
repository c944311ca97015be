/* Errors, object lifetimes, text and threads. */
#ifndef HELIOX_BASE_H
#define HELIOX_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HX_BEGIN_DECLARATIONS extern "C" {
#define HX_END_DECLARATIONS }
#else
#define HX_BEGIN_DECLARATIONS
#define HX_END_DECLARATIONS
#endif

#define HX_API __attribute__((visibility("default")))
#define HX_CHECKED __attribute__((warn_unused_result))

/* Options are structs that start with their own size, and in which zero means the default. So check
 * an object before you put it among them: there, the NULL of a failed call asks for the default.
 *
 * In C++ the fields must come in their order, and the struct lasts only to the end of the
 * statement. */
#ifdef __cplusplus
#define HX_OPTIONS(type, ...) (&static_cast<const type &>(type{.size = sizeof(type), __VA_ARGS__}))
#else
#define HX_OPTIONS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#endif

HX_BEGIN_DECLARATIONS

typedef enum hx_status {
    HX_OK = 0,
    HX_ERROR_ARGUMENT = 1,    /* NULL, a handle of another type, or a number out of range */
    HX_ERROR_STATE = 2,       /* operands whose states do not fit the operation or each other */
    HX_ERROR_MISSING_KEY = 3, /* an evaluation key is absent, or too short for the depth */
    HX_ERROR_SECURITY = 4,    /* parameters over the security budget, or a secret put at risk */
    HX_ERROR_DEVICE = 5,      /* no such device, or it failed */
    HX_ERROR_MEMORY = 6,
    HX_ERROR_SYSTEM = 7,   /* the operating system refused a file, a thread or randomness */
    HX_ERROR_FORMAT = 8,   /* a file that is damaged, of another kind, or of a newer version */
    HX_ERROR_CANCELLED = 9 /* a callback said to stop */
} hx_status;

/* This thread's latest error. A call that succeeds leaves it as it was. */
HX_API hx_status hx_error_code(void);
HX_API const char *hx_error_message(void); /* "" when there is none */
HX_API void hx_error_clear(void);

/* Each takes any object, or NULL. */
HX_API void hx_release(const void *object);
HX_API void *hx_retain(const void *object);

/* Moves the object out of a variable, given by address: `return hx_take(&sum);`. */
HX_API HX_CHECKED void *hx_take(void *variable);

/* `HX_AUTO hx_value *x = ...;` releases x at the end of its scope. */
#define HX_AUTO __attribute__((cleanup(hx_release_variable), unused))
HX_API void hx_release_variable(void *variable);

/* A string that the library made. */
typedef struct hx_text hx_text;
HX_API const char *hx_text_chars(const hx_text *text); /* valid as long as the text */

/* Threads that a CPU operation may use, the caller's included. The default is HELIOX_THREADS, or
 * else the CPUs the process may run on; a count of 0 restores it. No word depends on the count. */
HX_API HX_CHECKED hx_status hx_set_threads(unsigned count);
HX_API unsigned hx_threads(void);

/* A long call reports to this, on the caller's thread, that `done` of the `total` parts of a step
 * are finished; a total of 0 is unknown. Answering false ends the call with HX_ERROR_CANCELLED. */
typedef struct hx_progress {
    bool (*report)(const char *step, size_t done, size_t total, void *context); /* or NULL */
    void *context;
} hx_progress;

/* From now on this thread's calls ask `go_on`, about every 50 ms and before each pass, and end with
 * HX_ERROR_CANCELLED if it answers false. They ask between steps, so neither one kernel nor a
 * wait for a GPU is cut short. Every object stays usable. From within the check, a call that
 * computes is refused. NULL removes it. */
typedef bool hx_interrupt_check(void);
HX_API void hx_set_interrupt_check(hx_interrupt_check *go_on);

HX_API const char *hx_version(void);

HX_END_DECLARATIONS
#endif
