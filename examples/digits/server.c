#include "server.h"

#include <math.h>
#include <time.h>

enum {
    WARM_RUNS = 2
};

void clear_message(message *m)
{
    while (m->count > 0)
        hx_release(m->chunks[--m->count]);
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool answer(hx_server *server, const message *request, message *reply)
{
    clear_message(reply);
    for (size_t i = 0; i < request->count; i++) {
        hx_chunk *chunk =
            hx_server_output(hx_server_run(hx_server_input(server, request->chunks[i])), "scores");
        if (!chunk)
            return false;
        reply->chunks[reply->count++] = chunk;
    }
    return true;
}

bool serve(const hx_plan *plan, const hx_client_key *keys, hx_device *device,
           const message *request, message *reply, timing *time)
{
    double start = seconds_now();
    HX_AUTO hx_server *server = hx_server_create(plan, keys, device);
    if (!answer(server, request, reply))
        return false;
    *time = (timing){.first = seconds_now() - start, .warm = INFINITY};
    for (int run = 0; run < WARM_RUNS; run++) {
        start = seconds_now();
        if (!answer(server, request, reply))
            return false;
        time->warm = fmin(time->warm, seconds_now() - start);
    }
    return true;
}
