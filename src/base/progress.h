/* Telling a caller how far a long call has come, and letting it stop one. */
#ifndef HX_BASE_PROGRESS_H
#define HX_BASE_PROGRESS_H

#include "base/error.h"

/* Fails with HX_ERROR_CANCELLED if the caller wants `call` to stop. */
HX_CHECKED hx_status hx_report_progress(const char *call, const hx_progress *progress,
                                        const char *step, size_t done, size_t total);

/* Each fails with HX_ERROR_CANCELLED if this thread's hx_interrupt_check says to stop. The first is
 * cheap enough for any loop, since it asks only now and then. */
HX_CHECKED hx_status hx_poll_interrupt(void);
HX_CHECKED hx_status hx_check_interrupt(void);

#endif
