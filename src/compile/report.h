/* What one pass did. Failure is sticky, and surfaces when the report is closed. */
#ifndef HX_COMPILE_REPORT_H
#define HX_COMPILE_REPORT_H

#include "base/tally.h"

typedef struct hx_report {
    hx_tally counters, decisions;
    hx_text *summary; /* the decisions, once closed */
    double seconds;
    bool failed;
} hx_report;

void hx_count(hx_report *report, const char *counter, size_t amount);

/* Counts one, and says why. Leave out what differs between like decisions, so that they merge. */
void hx_decide(hx_report *report, const char *counter, const char *format, ...) HX_PRINTF(3, 4);

HX_CHECKED hx_status hx_report_close(hx_report *report);
void hx_report_clear(hx_report *report);

#endif
