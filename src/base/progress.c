#include "base/progress.h"

#include "base/clock.h"

#define POLL_SECONDS 0.05

static _Thread_local struct {
    hx_interrupt_check *go_on;
    double due;
    bool asking; /* then a kernel may be half done, with this thread's scratch in use */
} interrupt;

void hx_set_interrupt_check(hx_interrupt_check *go_on)
{
    interrupt.go_on = go_on;
    interrupt.due = 0;
}

hx_status hx_check_interrupt(void)
{
    if (!interrupt.go_on)
        return HX_OK;
    if (interrupt.asking)
        return hx_fail(HX_ERROR_STATE,
                       "cannot compute while interrupting another call, as a signal "
                       "handler may; do it after that call has returned");
    interrupt.asking = true;
    interrupt.due = 0;
    bool go_on = interrupt.go_on();
    interrupt.asking = false;
    /* A search may take the failure for a bad candidate, so after a stop each poll asks again. */
    interrupt.due = go_on ? hx_seconds() + POLL_SECONDS : 0;
    return go_on ? HX_OK : hx_fail(HX_ERROR_CANCELLED, "interrupted");
}

hx_status hx_poll_interrupt(void)
{
    return interrupt.go_on && hx_seconds() >= interrupt.due ? hx_check_interrupt() : HX_OK;
}

hx_status hx_report_progress(const char *call, const hx_progress *progress, const char *step,
                             size_t done, size_t total)
{
    HX_TRY(hx_poll_interrupt());
    if (!progress->report || progress->report(step, done, total, progress->context))
        return HX_OK;
    return hx_fail(HX_ERROR_CANCELLED, "%s: cancelled while %s", call, step);
}
