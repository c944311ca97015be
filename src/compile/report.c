#include "compile/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool tally(hx_tally *of, const char *text, size_t amount)
{
    uint32_t number = hx_intern(&of->texts, text, strlen(text) + 1);
    if (number == HX_NONE)
        return false;
    while (of->counts.count <= number)
        if (!hx_append(&of->counts, 0))
            return false;
    of->counts.items[number] += amount;
    return true;
}

void hx_count(hx_report *report, const char *counter, size_t amount)
{
    report->failed |= !tally(&report->counters, counter, amount);
}

void hx_decide(hx_report *report, const char *counter, const char *format, ...)
{
    char decision[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(decision, sizeof decision, format, arguments);
    va_end(arguments);
    hx_count(report, counter, 1);
    report->failed |= !tally(&report->decisions, decision, 1);
}

hx_status hx_report_close(hx_report *report)
{
    if (report->failed)
        return hx_failure();
    hx_text *summary = hx_text_create();
    for (uint32_t i = 0; i < report->decisions.counts.count; i++)
        hx_print(summary, "%zu x %s\n", report->decisions.counts.items[i],
                 (const char *)hx_interned_key(&report->decisions.texts, i));
    report->summary = hx_text_finish(summary);
    return report->summary ? HX_OK : hx_failure();
}

void hx_report_clear(hx_report *report)
{
    hx_interner_clear(&report->counters.texts);
    hx_interner_clear(&report->decisions.texts);
    hx_free(report->counters.counts.items);
    hx_free(report->decisions.counts.items);
    hx_release(report->summary);
}
