/* Streams run nothing until the host waits, and then only what that wait covers. So work that lacks
 * an event to order it runs too late, or too early. All calls need the context entered. */
#ifndef TESTS_STANDIN_STREAM_H
#define TESTS_STANDIN_STREAM_H

#include "standin/result.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct stream stream;

/* The start of an allocation that holds all that `run` needs. One that answers NOT_READY stays at
 * the head of its stream, and a wait for it, which on a GPU would hang, is refused. */
typedef struct task {
    result (*run)(struct task *self);
    struct task *next;
} task;

/* Locks the context, as context_enter, if the handle is a stream's. CU_STREAM_PER_THREAD is
 * replaced by the calling thread's own. */
result stream_enter(void **handle);

/* Takes the task, which is NULL if the host had no room. It is refused while capturing. */
result stream_queue(stream *on, task *work);

result stream_finish(stream *on);

/* The graph that it is capturing into, or NULL. */
void **stream_capture(stream *on);

/* Refuses a call that would spoil a capture, while any stream has one. */
result streams_allow(const char *call);

#endif
