/* What all definitions from outside share: their names, their context, and the way in which their
 * callbacks are called. */
#ifndef HX_COMPILE_EXTEND_ADDITION_H
#define HX_COMPILE_EXTEND_ADDITION_H

#include "ops/catalogue.h"

#include <heliox/extend.h>

/* The start of the object that holds one definition. */
typedef struct hx_addition {
    hx_object object;
    hx_interner names;
    HX_ARRAY(const char *) list; /* of hx_keep_list, with its NULL */
    void *context;
    void (*release)(void *context); /* NULL until it is among the extensions */
} hx_addition;

/* Checks the extensions, reads the caller's definition, and makes an object of `bytes`. */
HX_CHECKED void *hx_addition_create(const char *call, const hx_extensions *extensions,
                                    const void *definition, void *read, size_t read_bytes,
                                    size_t bytes);

/* The same, where there is no struct to read. */
HX_CHECKED hx_addition *hx_addition_create_plain(const char *call, const hx_extensions *extensions);

/* The addition's copy of a valid name. `punctuation` is what may follow its first letter, besides
 * letters and digits. */
HX_CHECKED const char *hx_keep_name(const char *call, hx_addition *addition, const char *name,
                                    const char *punctuation);

/* Copies names up to a NULL into the addition's list. `names` may be NULL, for none. */
HX_CHECKED hx_status hx_keep_list(const char *call, hx_addition *addition,
                                  const char *const *names);

/* Inserts the entry, with the addition as its owner, which from then on owns the context. */
HX_CHECKED hx_status hx_register(hx_extensions *extensions, hx_addition *addition,
                                 hx_extension entry, void *context, void (*release)(void *));

/* Around each callback that gives a status. Entering fails where callbacks nest without end.
 * Leaving puts back the earlier error after a success, and otherwise sees to it that there is an
 * error, which starts with `name`. */
HX_CHECKED hx_status hx_enter_callback(const char *name, hx_saved_error *before);
HX_CHECKED hx_status hx_leave_callback(const char *name, const hx_saved_error *before,
                                       hx_status status);

#endif
