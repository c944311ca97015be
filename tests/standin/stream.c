/* Streams and events. */
#include "standin/stream.h"

#include "standin/api.h"
#include "standin/context.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define UNTIMED 2
#define PER_THREAD 2
#define MOST_PENDING 1024 /* a real queue fills up too */

/* A destroyed one is kept, since waits that are queued may name it. */
struct stream {
    task *first, *last;
    uint64_t queued, done;
    void *capture;
    bool destroyed;
    stream *next;
};

/* A place in a stream. */
typedef struct moment {
    stream *on;
    uint64_t count;
} moment;

/* Kept likewise. */
typedef struct event {
    moment recorded;
    bool timed, destroyed, queried;
    double milliseconds;
    struct event *next;
} event;

static stream *streams;
static event *events;

static result reach(moment until)
{
    stream *on = until.on;
    while (on && on->done < until.count) {
        task *work = on->first;
        result outcome = work->run(work);
        if (outcome == NOT_READY)
            return outcome;
        on->first = work->next;
        on->done++;
        free(work);
        if (outcome != SUCCESS) {
            context_break(outcome);
            return outcome;
        }
    }
    return SUCCESS;
}

result stream_finish(stream *on)
{
    result outcome = streams_allow("a wait of the host");
    return outcome ? outcome : reach((moment){on, on->queued});
}

result streams_allow(const char *call)
{
    for (const stream *on = streams; on; on = on->next)
        if (on->capture)
            return refuse(STREAM_CAPTURE_UNSUPPORTED, "%s while a stream is captured", call);
    return SUCCESS;
}

void **stream_capture(stream *on)
{
    return &on->capture;
}

static stream *add_stream(void)
{
    stream *made = calloc(1, sizeof *made);
    if (made) {
        made->next = streams;
        streams = made;
    }
    return made;
}

result stream_enter(void **handle)
{
    static _Thread_local stream *own;
    result outcome = context_enter();
    if (outcome != SUCCESS)
        return outcome;
    if ((uintptr_t)*handle == PER_THREAD)
        *handle = own = own ? own : add_stream();
    for (const stream *on = streams; on; on = on->next)
        if (on == *handle && !on->destroyed)
            return SUCCESS;
    return context_leave(refuse(INVALID_HANDLE, "no such stream"));
}

result stream_queue(stream *on, task *work)
{
    if (!work)
        return refuse(OUT_OF_MEMORY, "out of memory");
    if (on->capture) {
        free(work);
        return refuse(STREAM_CAPTURE_UNSUPPORTED, "the stand-in captures only kernels");
    }
    work->next = NULL;
    *(on->first ? &on->last->next : &on->first) = work;
    on->last = work;
    on->queued++;
    return on->queued - on->done < MOST_PENDING ? SUCCESS : reach((moment){on, on->queued});
}

size_t standin_pending(void)
{
    size_t count = 0;
    for (const stream *on = streams; on; on = on->next)
        count += on->queued - on->done;
    return count;
}

result cuStreamCreate(void **handle, unsigned flags)
{
    (void)flags;
    result outcome = context_enter();
    if (outcome != SUCCESS)
        return outcome;
    *handle = add_stream();
    return context_leave(*handle ? SUCCESS : refuse(OUT_OF_MEMORY, "out of memory"));
}

result cuStreamDestroy_v2(void *handle)
{
    result outcome = stream_enter(&handle);
    if (outcome != SUCCESS)
        return outcome;
    ((stream *)handle)->destroyed = true;
    return context_leave(SUCCESS);
}

result cuStreamSynchronize(void *handle)
{
    result outcome = stream_enter(&handle);
    return outcome ? outcome : context_leave(stream_finish(handle));
}

result cuStreamIsCapturing(void *handle, int *status)
{
    result outcome = stream_enter(&handle);
    if (outcome != SUCCESS)
        return outcome;
    *status = ((stream *)handle)->capture != NULL;
    return context_leave(SUCCESS);
}

static result check_event(const event *handle)
{
    for (const event *at = events; at; at = at->next)
        if (at == handle && !at->destroyed)
            return SUCCESS;
    return refuse(INVALID_HANDLE, "no such event");
}

static result event_enter(const void *handle)
{
    result outcome = context_enter();
    return outcome || check_event(handle) == SUCCESS ? outcome : context_leave(INVALID_HANDLE);
}

result cuEventCreate(void **handle, unsigned flags)
{
    result outcome = context_enter();
    if (outcome != SUCCESS)
        return outcome;
    event *made = calloc(1, sizeof *made);
    if (!made)
        return context_leave(refuse(OUT_OF_MEMORY, "out of memory"));
    made->timed = !(flags & UNTIMED);
    made->next = events;
    *handle = events = made;
    return context_leave(SUCCESS);
}

result cuEventDestroy_v2(void *handle)
{
    result outcome = event_enter(handle);
    if (outcome != SUCCESS)
        return outcome;
    ((event *)handle)->destroyed = true;
    return context_leave(SUCCESS);
}

typedef struct event_task {
    task task;
    event *stamped;
    moment awaited;
} event_task;

static result run_event_task(task *self)
{
    const event_task *work = (event_task *)self;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (work->stamped)
        work->stamped->milliseconds = 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
    return reach(work->awaited);
}

static result queue_event_task(stream *on, event *stamped, moment awaited)
{
    event_task *work = malloc(sizeof *work);
    if (work)
        *work = (event_task){{run_event_task, NULL}, stamped, awaited};
    return stream_queue(on, (task *)work);
}

result cuEventRecord(void *handle, void *on)
{
    result outcome = stream_enter(&on);
    if (outcome != SUCCESS)
        return outcome;
    outcome = check_event(handle);
    if (outcome == SUCCESS)
        outcome = queue_event_task(on, handle, (moment){0});
    if (outcome == SUCCESS) {
        ((event *)handle)->recorded = (moment){on, ((stream *)on)->queued};
        ((event *)handle)->queried = false;
    }
    return context_leave(outcome);
}

result cuStreamWaitEvent(void *on, void *handle, unsigned flags)
{
    (void)flags;
    result outcome = stream_enter(&on);
    if (outcome != SUCCESS)
        return outcome;
    context_count(STANDIN_WAITS);
    outcome = check_event(handle);
    return context_leave(outcome ? outcome
                                 : queue_event_task(on, NULL, ((event *)handle)->recorded));
}

result cuEventSynchronize(void *handle)
{
    result outcome = event_enter(handle);
    if (outcome != SUCCESS)
        return outcome;
    outcome = streams_allow("a wait of the host");
    return context_leave(outcome ? outcome : reach(((event *)handle)->recorded));
}

/* The first query of a record is too early, and the second runs what it covers. */
result cuEventQuery(void *handle)
{
    result outcome = event_enter(handle);
    if (outcome != SUCCESS)
        return outcome;
    event *asked = handle;
    outcome = streams_allow("a query");
    if (outcome == SUCCESS)
        outcome = asked->queried ? reach(asked->recorded) : refuse(NOT_READY, "work is queued");
    asked->queried = true;
    return context_leave(outcome);
}

static bool has_time(const event *at)
{
    return check_event(at) == SUCCESS && at->timed && at->recorded.on &&
           at->recorded.on->done >= at->recorded.count;
}

result cuEventElapsedTime(float *milliseconds, void *start, void *end)
{
    result outcome = context_enter();
    if (outcome != SUCCESS)
        return outcome;
    if (!has_time(start) || !has_time(end))
        return context_leave(refuse(INVALID_HANDLE, "an event is untimed, or not reached yet"));
    *milliseconds = (float)(((event *)end)->milliseconds - ((event *)start)->milliseconds);
    return context_leave(SUCCESS);
}
