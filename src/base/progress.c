#include "base/progress.h"

hx_status hx_report_progress(const char *call, const hx_progress *progress, const char *step,
                             size_t done, size_t total)
{
    if (!progress->report || progress->report(step, done, total, progress->context))
        return HX_OK;
    return hx_fail(HX_ERROR_CANCELLED, "%s: cancelled while %s", call, step);
}
