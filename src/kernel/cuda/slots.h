/* What the source and the records need to know of a stage's instructions. A job's record for one
 * row is its head, and then for each section
 *
 *     the number of rounds, if it is a loop | guard bits, 32 to a word | the words of each round
 *
 * A round has, in order, each constant, and each access's row, with any automorphism and gap. */
#ifndef HX_KERNEL_CUDA_SLOTS_H
#define HX_KERNEL_CUDA_SLOTS_H

#include "kernel/cuda/stage.h"

#define HX_GUARDS_PER_WORD 32U

/* Of an instruction in the first round of its section. It holds for all rounds of all jobs. */
typedef struct hx_slot {
    uint32_t guard;      /* the first instruction with the same rows; HX_NONE for all the stage's */
    uint32_t bit;        /* of that guard */
    uint32_t word;       /* in the round's record */
    uint32_t origin;     /* the first access with the same automorphism */
    bool permutes;       /* that is not always the identity, and the origin has a word for it */
    bool streams;        /* nothing reads the words that it loads again */
    bool read_unguarded; /* some reader runs on rows where it does not */
} hx_slot;

typedef struct hx_section_words {
    uint32_t guards, round;
} hx_section_words;

typedef struct hx_slots {
    const hx_schedule *schedule;
    const hx_stage *stage;
    const hx_line_job *model; /* the first job's instructions */
    hx_slot *at;              /* by instruction */
    hx_section_words *words;  /* by section */
} hx_slots;

/* `slots` must be cleared even after a failure. */
HX_CHECKED hx_status hx_slots_assign(const hx_schedule *schedule, const hx_stage *stage,
                                     hx_slots *slots);
void hx_slots_clear(hx_slots *slots);

/* Appends all the stage's records, and returns the words in each. */
unsigned hx_slots_record(const hx_slots *slots, hx_cuda_records *records);

static inline bool hx_is_access(const hx_instruction *instruction)
{
    return instruction->place != HX_NONE;
}

static inline bool hx_is_load(const hx_instruction *instruction)
{
    return hx_is_access(instruction) && !hx_instruction_writes(instruction);
}

#endif
