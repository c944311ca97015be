#include "base/progress.h"

#include <heliox/relay.h>
#include <math.h>

static hx_status pass_on(const hx_relay *relay, hx_relayed_call *call)
{
    if (!hx_check_pointer("relay", "the context", relay))
        return hx_failure();
    if (!relay->target)
        return hx_fail(HX_ERROR_ARGUMENT, "relay: the target is NULL");
    /* An interrupt that is already waiting is better taken here than at the target's entry. */
    HX_TRY(hx_check_interrupt());
    relay->target(call);
    return call->succeeded ? HX_OK : hx_fail(HX_ERROR_CANCELLED, "a callback did not finish");
}

hx_status hx_relay_pass(hx_editor *editor, void *relay)
{
    return pass_on(relay, &(hx_relayed_call){.subject = editor});
}

hx_status hx_relay_site(hx_site *site, void *relay)
{
    return pass_on(relay, &(hx_relayed_call){.subject = site});
}

hx_values *hx_relay_body(const hx_value *const *carried, size_t count, void *relay)
{
    hx_relayed_call call = {.values = carried, .count = count};
    return pass_on(relay, &call) == HX_OK ? hx_retain(call.results) : NULL;
}

double hx_relay_real(double x, void *relay)
{
    hx_relayed_call call = {.number = x};
    return pass_on(relay, &call) == HX_OK ? call.number : NAN;
}
