/* One line of progress on stderr, if that is a terminal and the work has taken a while. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <heliox/heliox.h>

hx_progress terminal_progress(void);

/* Safe in a signal handler. */
void clear_progress(void);

#endif
