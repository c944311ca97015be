/* A profile as a table, as JSON, and as a trace. */
#include "compile/profile/profile.h"

#include "base/json.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define MIB (1024.0 * 1024.0)

static hx_step_profile total_of(const hx_profile *profile)
{
    hx_step_profile total = {.operation = "", .implementation = ""};
    for (size_t i = 0; i < profile->steps.count; i++) {
        const hx_step_profile *row = &profile->steps.items[i];
        total.preparation += row->preparation;
        total.time += row->time;
        total.launches += row->launches;
        total.bytes += row->bytes;
        total.arena_bytes = HX_MAX(total.arena_bytes, row->arena_bytes);
    }
    return total;
}

static void print_row(hx_text *text, const hx_step_profile *row, const int *widths)
{
    hx_print(text, "  %-*s  %-*s %10.2f %10.1f", widths[0], row->operation, widths[1],
             row->implementation, 1e3 * row->preparation, 1e6 * fmax(row->time, 0));
    if (row->launches == 0)
        hx_print(text, " %8s %10s %10s\n", "-", "-", "-");
    else
        hx_print(text, " %8zu %10.2f %10.2f\n", row->launches, (double)row->bytes / MIB,
                 (double)row->arena_bytes / MIB);
}

hx_text *hx_profile_print(const hx_profile *profile)
{
    if (!hx_check("profile_print", profile, &hx_profile_class))
        return NULL;
    hx_text *text = hx_text_create();
    hx_print(text, "Cold   compile %.1f ms, runner %.1f ms, first run %.1f ms\n",
             1e3 * profile->compilation, 1e3 * profile->creation, 1e3 * profile->first_run);
    hx_print(text, "Warm   %.1f us on %s\n", 1e6 * profile->warm, profile->device->name);
    hx_print(text, "Arena  %.2f MiB, for a live peak of %.2f MiB\n\n",
             (double)profile->arena_bytes / MIB, (double)profile->live_bytes / MIB);
    int widths[] = {(int)strlen("Operation"), (int)strlen("Implementation")};
    for (size_t i = 0; i < profile->steps.count; i++) {
        widths[0] = HX_MAX(widths[0], (int)strlen(profile->steps.items[i].operation));
        widths[1] = HX_MAX(widths[1], (int)strlen(profile->steps.items[i].implementation));
    }
    hx_print(text, "%5s  %-*s  %-*s %10s %10s %8s %10s %10s\n", "Step", widths[0], "Operation",
             widths[1], "Implementation", "Prepare ms", "Warm us", "Launches", "Moved MiB",
             "Arena MiB");
    for (size_t i = 0; i < profile->steps.count; i++) {
        hx_print(text, "%5zu", i);
        print_row(text, &profile->steps.items[i], widths);
    }
    hx_step_profile total = total_of(profile);
    hx_print(text, "%5s", "All");
    print_row(text, &total, widths);
    return hx_text_finish(text);
}

hx_text *hx_profile_describe(const hx_profile *profile)
{
    if (!hx_check("profile_describe", profile, &hx_profile_class))
        return NULL;
    json_t *steps = json_array();
    for (size_t i = 0; i < profile->steps.count; i++) {
        const hx_step_profile *row = &profile->steps.items[i];
        hx_json_append(&steps,
                       json_pack("{s:s, s:s, s:f, s:f, s:I, s:I, s:I}", "operation", row->operation,
                                 "implementation", row->implementation, "prepare_seconds",
                                 row->preparation, "warm_seconds", fmax(row->time, 0), "launches",
                                 (json_int_t)row->launches, "bytes", (json_int_t)row->bytes,
                                 "arena_bytes", (json_int_t)row->arena_bytes));
    }
    hx_step_profile total = total_of(profile);
    return hx_json_as_text(json_pack("{s:s, s:f, s:f, s:f, s:f, s:I, s:I, s:I, s:I, s:o}", "device",
                                     profile->device->name, "compile_seconds", profile->compilation,
                                     "runner_seconds", profile->creation, "first_run_seconds",
                                     profile->first_run, "warm_seconds", profile->warm, "launches",
                                     (json_int_t)total.launches, "bytes", (json_int_t)total.bytes,
                                     "arena_bytes", (json_int_t)profile->arena_bytes, "live_bytes",
                                     (json_int_t)profile->live_bytes, "steps", steps));
}

/* Whole nanoseconds, so that slices which touch do not overlap when they are read back. */
static json_t *slice(const char *name, const char *category, double start, double end,
                     json_t *details)
{
    double first = round(1e9 * start), last = fmax(round(1e9 * end), first);
    return json_pack("{s:s, s:s, s:s, s:f, s:f, s:i, s:i, s:o}", "name", name, "cat", category,
                     "ph", "X", "ts", first / 1e3, "dur", (last - first) / 1e3, "pid", 1, "tid", 1,
                     "args", details);
}

static json_t *step_slice(const hx_timed *first, const hx_timed *last)
{
    const hx_launch *launch = &first->launch;
    return slice(launch->operation, "step", first->start, last->end,
                 json_pack("{s:I, s:s}", "step", (json_int_t)launch->step, "implementation",
                           launch->implementation));
}

static json_t *launch_slice(const hx_timed *timed)
{
    const hx_launch *l = &timed->launch;
    return slice(l->name, "launch", timed->start, timed->end,
                 json_pack("{s:I, s:I, s:I, s:I, s:I, s:[III], s:I, s:I}", "step",
                           (json_int_t)l->step, "stage", (json_int_t)l->stage, "batch",
                           (json_int_t)l->batch, "bytes", (json_int_t)l->bytes, "arena_bytes",
                           (json_int_t)l->arena_bytes, "grid", (json_int_t)l->grid[0],
                           (json_int_t)l->grid[1], (json_int_t)l->grid[2], "threads",
                           (json_int_t)l->threads, "shared_bytes", (json_int_t)l->shared_bytes));
}

static bool continues(const hx_timed *first, const hx_timed *next)
{
    return first->launch.batch > 0 && next->launch.batch > 0 &&
           next->launch.step == first->launch.step && next->parent == first->parent;
}

hx_text *hx_profile_trace(const hx_profile *profile)
{
    if (!hx_check("profile_trace", profile, &hx_profile_class))
        return NULL;
    json_t *events = json_pack("[{s:s, s:s, s:i, s:i, s:{s:s}}]", "name", "thread_name", "ph", "M",
                               "pid", 1, "tid", 1, "args", "name", profile->device->name);
    const hx_timed *timed = profile->timeline.items;
    for (size_t first = 0, end; first < profile->timeline.count; first = end) {
        end = first + 1;
        while (end < profile->timeline.count && continues(&timed[first], &timed[end]))
            end++;
        hx_json_append(&events, step_slice(&timed[first], &timed[end - 1]));
        for (size_t i = first; i < end && timed[i].launch.batch > 0; i++)
            hx_json_append(&events, launch_slice(&timed[i]));
    }
    return hx_json_as_text(json_pack("{s:o, s:s}", "traceEvents", events, "displayTimeUnit", "ns"));
}
