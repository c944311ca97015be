/* Callbacks for bindings in a language that may abandon a function before it has given a result, as
 * Python does at Ctrl-C. Pass one of the functions below as the callback, and an hx_relay as its
 * context. Unless the target sets `succeeded`, the callback fails with HX_ERROR_CANCELLED. */
#ifndef HELIOX_RELAY_H
#define HELIOX_RELAY_H

#include <heliox/extend.h>

HX_BEGIN_DECLARATIONS

typedef struct hx_relayed_call {
    void *subject;                 /* the site or the editor */
    const hx_value *const *values; /* that a loop carries */
    size_t count;
    const hx_values *results; /* their next ones, which the target lends until the next call */
    double number;            /* a real function's argument, and then its result */
    bool succeeded;
} hx_relayed_call;

typedef struct hx_relay {
    void (*target)(hx_relayed_call *call);
} hx_relay;

HX_API hx_status hx_relay_pass(hx_editor *editor, void *relay);
HX_API hx_status hx_relay_site(hx_site *site, void *relay);
HX_API HX_CHECKED hx_values *hx_relay_body(const hx_value *const *carried, size_t count,
                                           void *relay);
HX_API double hx_relay_real(double x, void *relay); /* NaN after a failure */

HX_END_DECLARATIONS
#endif
