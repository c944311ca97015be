#include "kernel/hooks.h"

#include "kernel/repeats.h"

/* On a GPU a hook's values are up to 32 words each, beside the transform's own. */
#define MAX_HOOK_LENGTH 32

/* The jobs on either side of a place. */
typedef struct ends {
    hx_job *writer, *reader;
    size_t readers;
} ends;

static bool can_hook(const hx_job *lines, const hx_job *columns)
{
    if (lines->kind != HX_ALONG_LINES || columns->kind != HX_DOWN_COLUMNS ||
        columns->columns.lift || columns->columns.hook.count > 0 || lines->lines.count == 0 ||
        lines->lines.count > MAX_HOOK_LENGTH ||
        !hx_basis_equal(lines->lines.rows, columns->columns.rows))
        return false;
    /* Only one round of a loop would take or give the transform's words, so it would be no loop. */
    if (hx_code_length(&lines->lines) < lines->lines.count)
        return false;
    for (size_t i = 0; i < lines->lines.count; i++) {
        const hx_instruction *at = &lines->lines.instructions[i];
        if (at->galois != 1 || at->opcode == HX_FORWARD_LINES || at->opcode == HX_INVERSE_LINES)
            return false;
    }
    return true;
}

static size_t count_writes(const hx_job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->uses.count; i++)
        count += job->uses.items[i].writes;
    return count;
}

static void note_uses(hx_job *job, ends *places)
{
    for (size_t i = 0; i < job->uses.count; i++) {
        const hx_place_use *use = &job->uses.items[i];
        *(use->writes ? &places[use->place].writer : &places[use->place].reader) = job;
    }
}

/* The joint job takes the reader's turn, and the writer is left empty. */
static hx_status attach(ends *places, uint32_t place)
{
    hx_job *writer = places[place].writer;
    hx_job *reader = places[place].reader;
    bool at_loads = reader->kind == HX_DOWN_COLUMNS;
    hx_place_uses uses = {0};
    for (size_t i = 0; i < writer->uses.count + reader->uses.count; i++) {
        hx_place_use use = i < writer->uses.count ? writer->uses.items[i]
                                                  : reader->uses.items[i - writer->uses.count];
        if (use.place != place && !hx_add_place_use(&uses, use)) {
            hx_free(uses.items);
            return hx_failure();
        }
    }
    hx_column_job joint = (at_loads ? reader : writer)->columns;
    joint.hook = (at_loads ? writer : reader)->lines;
    *(at_loads ? &joint.source : &joint.target) = HX_NONE;
    for (hx_instruction *at = joint.hook.instructions;
         at < joint.hook.instructions + joint.hook.count; at++)
        if (at->place == place) {
            at->opcode = at_loads ? HX_GIVE : HX_TAKE;
            at->place = HX_NONE;
        }
    hx_free(writer->uses.items);
    hx_free(reader->uses.items);
    *writer = (hx_job){.kind = HX_ALONG_LINES};
    *reader = (hx_job){HX_DOWN_COLUMNS, .columns = joint, uses, reader->turn};
    note_uses(reader, places);
    return HX_OK;
}

hx_status hx_attach_hooks(hx_jobs *jobs, size_t port_count)
{
    HX_LOCAL ends *places = hx_allocate(jobs->places.count, sizeof *places);
    if (!places)
        return hx_failure();
    for (hx_job *job = jobs->list.items; job < jobs->list.items + jobs->list.count; job++) {
        note_uses(job, places);
        for (size_t i = 0; i < job->uses.count; i++)
            places[job->uses.items[i].place].readers += !job->uses.items[i].writes;
    }
    for (uint32_t place = (uint32_t)port_count; place < jobs->places.count; place++) {
        const ends *sides = &places[place];
        if (sides->readers != 1 || !sides->writer || count_writes(sides->writer) != 1 ||
            !(can_hook(sides->writer, sides->reader) || can_hook(sides->reader, sides->writer)))
            continue;
        HX_TRY(attach(places, place));
        jobs->places.items[place].rows = HX_NO_PRIMES;
    }
    size_t kept = 0;
    for (size_t i = 0; i < jobs->list.count; i++)
        if (jobs->list.items[i].uses.count > 0)
            jobs->list.items[kept++] = jobs->list.items[i];
    jobs->list.count = kept;
    return HX_OK;
}
