/* Small host allocations. Failure sets HX_ERROR_MEMORY. Words live in device buffers instead. */
#ifndef HX_BASE_MEMORY_H
#define HX_BASE_MEMORY_H

#include "base/error.h"

#define HX_COUNT(array) (sizeof(array) / sizeof(array)[0])
#define HX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HX_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline size_t hx_divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

/* Zeroed, and never NULL for a count of 0. */
HX_CHECKED void *hx_allocate(size_t count, size_t size);
HX_CHECKED void *hx_duplicate(const void *items, size_t count, size_t size);
void hx_free(const void *memory);

/* Calls function(&variable) at the end of the variable's scope. */
#define HX_CLEANUP(function) __attribute__((cleanup(function), unused))

/* `HX_LOCAL int *items = hx_allocate(...);` frees them at the end of the scope. */
#define HX_LOCAL HX_CLEANUP(hx_free_variable)
void hx_free_variable(void *variable);

/* A growing array; all zero is empty. Free its items with hx_free. */
#define HX_ARRAY(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Appends an item; false when memory ran out. `array` is evaluated several times. */
#define hx_append(array, item)                                                   \
    (hx_reserve(&(array)->items, &(array)->capacity, (array)->count + 1,         \
                sizeof *(array)->items) /* NOLINT(bugprone-sizeof-expression) */ \
     && ((array)->items[(array)->count] = (item), (array)->count++, true))

/* Makes room for `count` items in the array whose pointer is at `items`. */
HX_CHECKED bool hx_reserve(void *items, size_t *capacity, size_t count, size_t size);

#endif
