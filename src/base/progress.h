/* Telling a caller how far a long call has come. */
#ifndef HX_BASE_PROGRESS_H
#define HX_BASE_PROGRESS_H

#include "base/error.h"

/* Fails with HX_ERROR_CANCELLED if the caller wants `call` to stop. */
HX_CHECKED hx_status hx_report_progress(const char *call, const hx_progress *progress,
                                        const char *step, size_t done, size_t total);

#endif
