#include "compile/report.h"

#include <stdarg.h>
#include <stdio.h>

void hx_count(hx_report *report, const char *counter, size_t amount)
{
    report->failed |= !hx_tally_add(&report->counters, counter, amount);
}

void hx_decide(hx_report *report, const char *counter, const char *format, ...)
{
    char decision[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(decision, sizeof decision, format, arguments);
    va_end(arguments);
    hx_count(report, counter, 1);
    report->failed |= !hx_tally_add(&report->decisions, decision, 1);
}

hx_status hx_report_close(hx_report *report)
{
    if (report->failed)
        return hx_failure();
    report->summary = hx_tally_print(&report->decisions);
    return report->summary ? HX_OK : hx_failure();
}

void hx_report_clear(hx_report *report)
{
    hx_tally_clear(&report->counters);
    hx_tally_clear(&report->decisions);
    hx_release(report->summary);
}
