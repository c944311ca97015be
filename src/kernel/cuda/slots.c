#include "kernel/cuda/slots.h"

#define SEVERAL_JOBS SIZE_MAX

/* The last load of a view in the stage. */
typedef struct last_load {
    size_t job; /* counted from 1 */
    uint32_t instruction;
} last_load;

/* Instruction i of a section's first round stands for this many, in all rounds and jobs. */
static size_t copies(const hx_slots *slots, const hx_code_section *section)
{
    return slots->stage->count * section->rounds;
}

static uint32_t index_of(const hx_code_section *section, uint32_t i, size_t copy)
{
    return i + (uint32_t)(copy % section->rounds) * section->length;
}

static const hx_instruction *copy_of(const hx_slots *slots, const hx_code_section *section,
                                     uint32_t i, size_t copy)
{
    const hx_line_job *job = hx_lines_of(slots->stage->jobs[copy / section->rounds]);
    return &job->instructions[index_of(section, i, copy)];
}

/* With HX_NONE for the identity. */
static bool same_galois(const hx_slots *slots, const hx_code_section *section, uint32_t i,
                        uint32_t other)
{
    for (size_t copy = 0; copy < copies(slots, section); copy++)
        if (copy_of(slots, section, i, copy)->galois !=
            (other == HX_NONE ? 1 : copy_of(slots, section, other, copy)->galois))
            return false;
    return true;
}

/* With HX_NONE for all the stage's rows. */
static bool same_rows(const hx_slots *slots, uint32_t i, uint32_t other)
{
    for (size_t j = 0; j < slots->stage->count; j++) {
        const hx_line_job *job = hx_lines_of(slots->stage->jobs[j]);
        if (!hx_basis_equal(job->instructions[i].rows,
                            other == HX_NONE ? job->rows : job->instructions[other].rows))
            return false;
    }
    return true;
}

static void find_last_loads(const hx_slots *slots, last_load *lasts)
{
    for (size_t j = 0; j < slots->stage->count; j++)
        for (uint32_t i = 0; i < slots->model->count; i++) {
            const hx_instruction *load = &hx_lines_of(slots->stage->jobs[j])->instructions[i];
            if (!hx_is_load(load))
                continue;
            last_load *last = &lasts[hx_cuda_view_number(slots->stage, load->place)];
            *last = (last_load){last->job == 0 || last->job == j + 1 ? j + 1 : SEVERAL_JOBS, i};
        }
}

static bool streams(const hx_slots *slots, const hx_code_section *section, uint32_t i,
                    const last_load *lasts)
{
    const hx_schedule *schedule = slots->schedule;
    for (size_t copy = 0; copy < copies(slots, section); copy++) {
        uint32_t place = copy_of(slots, section, i, copy)->place;
        const last_load *last = &lasts[hx_cuda_view_number(slots->stage, place)];
        if (&schedule->stages.items[schedule->places.items[place].last_stage] != slots->stage ||
            last->job == SEVERAL_JOBS || last->instruction != index_of(section, i, copy))
            return false;
    }
    return true;
}

static hx_section_words assign_section(const hx_slots *slots, const hx_code_section *section,
                                       const last_load *lasts)
{
    const hx_instruction *code = slots->model->instructions;
    uint32_t guard_count = 0;
    uint32_t word = 0;
    for (uint32_t i = section->first; i < section->first + section->length; i++) {
        hx_slot *s = &slots->at[i];
        s->guard = s->origin = section->first;
        while (!same_rows(slots, i, s->guard))
            s->guard++;
        if (same_rows(slots, i, HX_NONE))
            s->guard = HX_NONE;
        else
            s->bit = s->guard == i ? guard_count++ : slots->at[s->guard].bit;
        s->word = word;
        word += code[i].opcode == HX_CONSTANT;
        if (!hx_is_access(&code[i]))
            continue;
        while (!hx_is_access(&code[s->origin]) || !same_galois(slots, section, i, s->origin))
            s->origin++;
        s->permutes = !same_galois(slots, section, i, HX_NONE);
        s->streams = hx_is_load(&code[i]) && streams(slots, section, i, lasts);
        word += 1U + (code[i].opcode == HX_EXPAND) + (s->permutes && s->origin == i);
    }
    return (hx_section_words){(uint32_t)hx_divide_up(guard_count, HX_GUARDS_PER_WORD), word};
}

static void note_read(const hx_slots *slots, const hx_line_job *job, uint32_t value, hx_basis rows)
{
    if (value != HX_NONE && !hx_basis_within(rows, job->instructions[value].rows))
        slots->at[value].read_unguarded = true;
}

static void note_reads(const hx_slots *slots, const hx_line_job *job)
{
    for (size_t i = 0; i < job->count; i++) {
        const hx_instruction *at = &job->instructions[i];
        note_read(slots, job, at->a, at->rows);
        note_read(slots, job, at->b, at->rows);
        note_read(slots, job, at->previous, job->rows);
    }
}

hx_status hx_slots_assign(const hx_schedule *schedule, const hx_stage *stage, hx_slots *slots)
{
    const hx_line_job *model = hx_lines_of(stage->jobs[0]);
    HX_LOCAL last_load *lasts = hx_allocate(stage->uses.count, sizeof *lasts);
    *slots = (hx_slots){schedule, stage, model, hx_allocate(model->count, sizeof *slots->at),
                        hx_allocate(model->sections.count, sizeof *slots->words)};
    if (!lasts || !slots->at || !slots->words)
        return hx_failure();
    find_last_loads(slots, lasts);
    for (size_t j = 0; j < stage->count; j++)
        note_reads(slots, hx_lines_of(stage->jobs[j]));
    for (size_t k = 0; k < model->sections.count; k++) {
        const hx_code_section *section = &model->sections.items[k];
        slots->words[k] = assign_section(slots, section, lasts);
        for (uint32_t i = 0; i < section->rounds * section->length; i++)
            slots->at[section->first + i % section->length].read_unguarded |=
                slots->at[section->first + i].read_unguarded;
    }
    return HX_OK;
}

void hx_slots_clear(hx_slots *slots)
{
    hx_free(slots->at);
    hx_free(slots->words);
}

static uint64_t guard_bits(const hx_slots *slots, const hx_line_job *job,
                           const hx_code_section *section, uint32_t word, unsigned prime)
{
    uint64_t bits = 0;
    for (uint32_t i = section->first; i < section->first + section->length; i++)
        if (slots->at[i].guard == i && slots->at[i].bit / HX_GUARDS_PER_WORD == word)
            bits |= (uint64_t)hx_basis_has(job->instructions[i].rows, prime)
                    << slots->at[i].bit % HX_GUARDS_PER_WORD;
    return bits;
}

static void record_instruction(const hx_slots *slots, uint32_t slot, const hx_instruction *at,
                               unsigned prime, hx_cuda_records *records)
{
    if (at->opcode == HX_CONSTANT)
        hx_cuda_record(records, at->constants[prime]);
    if (!hx_is_access(at))
        return;
    unsigned row = hx_basis_row(slots->schedule->places.items[at->place].rows, prime);
    hx_cuda_record(records, row * HX_CUDA_MAX_VIEWS + hx_cuda_view_number(slots->stage, at->place));
    if (slots->at[slot].permutes && slots->at[slot].origin == slot)
        hx_cuda_record(records, at->galois);
    if (at->opcode == HX_EXPAND)
        hx_cuda_record(records, at->storage.log_gap);
}

static void record_job(const hx_slots *slots, const hx_line_job *job, unsigned prime,
                       hx_cuda_records *records)
{
    hx_cuda_record_head(records, slots->schedule->params, prime);
    for (size_t k = 0; k < job->sections.count; k++) {
        const hx_code_section *section = &job->sections.items[k];
        if (section->rounds > 1)
            hx_cuda_record(records, section->rounds);
        for (uint32_t word = 0; word < slots->words[k].guards; word++)
            hx_cuda_record(records, guard_bits(slots, job, section, word, prime));
        for (uint32_t i = 0; i < section->rounds * section->length; i++)
            record_instruction(slots, section->first + i % section->length,
                               &job->instructions[section->first + i], prime, records);
    }
}

/* The last rows have the most to do, being those of P and those about to be dropped. */
unsigned hx_slots_record(const hx_slots *slots, hx_cuda_records *records)
{
    size_t words = 0;
    for (unsigned prime = HX_MAX_PRIMES; prime-- > 0;)
        for (size_t j = 0; hx_basis_has(slots->model->rows, prime) && j < slots->stage->count;
             j++) {
            size_t start = records->words.count;
            record_job(slots, hx_lines_of(slots->stage->jobs[j]), prime, records);
            words = records->words.count - start;
        }
    return (unsigned)words;
}
