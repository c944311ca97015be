#include "kernel/cpu/line_program.h"

#define ZERO HX_NONE

/* Rows often lie a multiple of 4 KiB apart, and the first-level cache holds eight such. A sum that
 * is cut here has a bound above 8, and so may come out below 4q. */
#define MAX_RUN 8

/* Each instruction becomes at most this many steps: a read, a transform and a permutation, or a
 * dot product and its addition. */
#define STEPS_PER_INSTRUCTION 3
#define FETCHES_PER_STEP 3

/* A wide sum is worked out in runs of products that fit one dot product. */
typedef struct run_of_products {
    uint32_t length, bound;
} run_of_products;

typedef struct translation {
    const hx_instruction *instructions;
    unsigned id;
    /* The step that gives each instruction's value, or ZERO; of a product, the earlier runs' sum.
     */
    uint32_t *values;
    run_of_products *runs; /* that each product ends */
    hx_step *steps;
    uint32_t count;
} translation;

static uint32_t value_of(const translation *work, uint32_t instruction)
{
    return instruction == HX_NONE ? ZERO : work->values[instruction];
}

/* Appends a step, into a slot, with those of a and b that are not ZERO as its operands. */
static hx_step *emit(translation *work, hx_step_kind kind, uint32_t a, uint32_t b)
{
    hx_step *step = &work->steps[work->count++];
    *step = (hx_step){.kind = kind, .place = HX_NONE, .galois = 1};
    if (a != ZERO)
        step->operands[step->operand_count++] = a;
    if (b != ZERO)
        step->operands[step->operand_count++] = b;
    return step;
}

static void emit_load(translation *work, const hx_instruction *load)
{
    hx_step *read = emit(work, HX_STEP_READ, ZERO, ZERO);
    read->place = load->opcode == HX_TAKE ? HX_TILE_PLACE : load->place;
    read->galois = load->galois;
    if (load->opcode == HX_FORWARD_LINES)
        emit(work, HX_STEP_FORWARD, work->count - 1, ZERO)->galois = load->galois;
    if (load->galois != 1)
        emit(work, HX_STEP_PERMUTE, work->count - 1, ZERO)->galois = load->galois;
}

static void add_product(hx_step *dot, const hx_step *steps, uint32_t a, uint32_t b)
{
    bool swap = steps[a].kind == HX_STEP_FILL;
    uint32_t first = swap ? b : a, second = swap ? a : b;
    dot->factors[dot->operand_count / 2] = steps[second].constants;
    dot->operands[dot->operand_count++] = first;
    dot->operands[dot->operand_count++] = steps[second].kind == HX_STEP_FILL ? HX_NONE : second;
}

/* The whole sum up to this product: below 4q, or with `halved` below 2q. */
static uint32_t emit_sum(translation *work, uint32_t last, bool halved)
{
    if (last == HX_NONE)
        return ZERO;
    uint32_t earlier = work->values[last];
    hx_step *step = emit(work, HX_STEP_DOT, ZERO, ZERO);
    for (uint32_t i = last, left = work->runs[last].length; left > 0; left--) {
        const hx_instruction *product = &work->instructions[i];
        uint32_t a = value_of(work, product->a), b = value_of(work, product->b);
        if (hx_basis_has(product->rows, work->id) && a != ZERO && b != ZERO)
            add_product(step, work->steps, a, b);
        i = product->previous;
    }
    if (step->operand_count == 0)
        return earlier;
    if (earlier != ZERO) {
        step->fold.first = 2;
        step = emit(work, HX_STEP_ADD, earlier, work->count - 1);
    }
    step->fold.first = halved ? 2 : 0;
    return work->count - 1;
}

/* A full run is summed at once, which frees its operands. */
static uint32_t extend_run(translation *work, const hx_instruction *product)
{
    uint32_t bound = 1;
    if (product->a != HX_NONE && product->b != HX_NONE)
        bound = work->instructions[product->a].bound * work->instructions[product->b].bound;
    run_of_products *run = &work->runs[product - work->instructions];
    *run = product->previous == HX_NONE ? (run_of_products){0} : work->runs[product->previous];
    *run = (run_of_products){run->length + 1, run->bound + bound};
    if (run->length <= MAX_RUN && run->bound <= HX_MAX_WIDE_BOUND)
        return value_of(work, product->previous);
    *run = (run_of_products){1, bound};
    return emit_sum(work, product->previous, true);
}

/* Emits an instruction's steps, and returns its value. */
static uint32_t translate(translation *work, const hx_instruction *instruction)
{
    if (!hx_basis_has(instruction->rows, work->id) && instruction->opcode != HX_PRODUCT)
        return instruction->opcode == HX_COPY ? value_of(work, instruction->previous) : ZERO;

    uint32_t a = value_of(work, instruction->a), b = value_of(work, instruction->b);
    switch (instruction->opcode) {
    case HX_LOAD:
    case HX_TAKE:
    case HX_FORWARD_LINES:
        emit_load(work, instruction);
        break;
    case HX_STORE:
    case HX_GIVE:
    case HX_INVERSE_LINES: {
        hx_step_kind kind =
            instruction->opcode == HX_INVERSE_LINES ? HX_STEP_INVERSE : HX_STEP_COPY;
        emit(work, a == ZERO ? HX_STEP_FILL : kind, a, ZERO)->place =
            instruction->opcode == HX_GIVE ? HX_TILE_PLACE : instruction->place;
        return ZERO;
    }
    case HX_CONSTANT:
        emit(work, HX_STEP_FILL, ZERO, ZERO)->constants = instruction->constants;
        break;
    case HX_EXPAND:
        emit(work, HX_STEP_EXPAND, ZERO, ZERO)->expansion = instruction;
        break;
    case HX_MONTGOMERY:
        if (a == ZERO || b == ZERO)
            return ZERO;
        emit(work, HX_STEP_MONTGOMERY, a, b);
        break;
    case HX_COPY:
        return a;
    case HX_ADD:
        if (a == ZERO || b == ZERO)
            return a == ZERO ? b : a;
        emit(work, HX_STEP_ADD, a, b);
        break;
    case HX_SUBTRACT:
        if (b == ZERO)
            return a;
        emit(work, a == ZERO ? HX_STEP_NEGATE : HX_STEP_SUBTRACT, a, b)->multiple =
            instruction->multiple;
        break;
    case HX_BELOW:
        if (a == ZERO)
            return ZERO;
        emit(work, HX_STEP_COPY, a, ZERO)->fold.first = (uint8_t)instruction->multiple;
        break;
    case HX_PRODUCT:
        return extend_run(work, instruction);
    case HX_REDUCE:
        return emit_sum(work, instruction->a, false);
    }
    return work->count - 1;
}

static bool writes_place(const hx_step *step)
{
    return step->place != HX_NONE && step->kind != HX_STEP_READ;
}

/* Counts the readers of each step, among the steps that a store depends on. */
static void count_readers(const hx_step *steps, uint32_t count, uint32_t *readers)
{
    for (uint32_t i = count; i-- > 0;) {
        if (readers[i] == 0 && !writes_place(&steps[i]))
            continue;
        for (uint32_t k = 0; k < steps[i].operand_count; k++)
            if (steps[i].operands[k] != HX_NONE)
                readers[steps[i].operands[k]]++;
    }
}

/* Lets the step that a copy reads do the copy's work: fold its result, or put it in a place. */
static bool absorb_copy(hx_step *producer, uint32_t readers, const hx_step *copy)
{
    if (producer->place != HX_NONE)
        return false;
    if (copy->place != HX_NONE) {
        producer->place = copy->place;
        return true;
    }
    if (readers > 1 || producer->kind == HX_STEP_FILL || producer->fold.second != 0)
        return false;
    *(producer->fold.first == 0 ? &producer->fold.first : &producer->fold.second) =
        copy->fold.first;
    return true;
}

/* Drops unread steps and absorbed copies, and keeps `readers` in line. Returns the new count. */
static uint32_t compact(hx_step *steps, uint32_t count, uint32_t *readers, uint32_t *renamed)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        hx_step step = steps[i];
        if (readers[i] == 0 && !writes_place(&step))
            continue;
        for (uint32_t k = 0; k < step.operand_count; k++)
            if (step.operands[k] != HX_NONE)
                step.operands[k] = renamed[step.operands[k]];

        uint32_t source = step.operands[0];
        if (step.kind == HX_STEP_COPY && absorb_copy(&steps[source], readers[source], &step)) {
            renamed[i] = source;
            readers[source] = readers[source] - 1 + readers[i];
        } else {
            renamed[i] = kept;
            readers[kept] = readers[i];
            steps[kept++] = step;
        }
    }
    return kept;
}

typedef struct slot_pool {
    uint32_t *free; /* a stack, so that the slot most likely to be in cache goes first */
    uint32_t free_count, total;
} slot_pool;

static void release_operands(slot_pool *pool, const hx_step *steps, const hx_step *step,
                             uint32_t *readers)
{
    for (uint32_t k = 0; k < step->operand_count; k++) {
        uint32_t operand = step->operands[k];
        if (operand != HX_NONE && --readers[operand] == 0 && steps[operand].place == HX_NONE)
            pool->free[pool->free_count++] = steps[operand].slot;
    }
}

/* Only a permutation cannot work in place: transforms have a place on one side. */
static void assign_slots(slot_pool *pool, hx_step *steps, uint32_t count, uint32_t *readers)
{
    for (hx_step *step = steps; step < steps + count; step++) {
        if (step->kind != HX_STEP_PERMUTE)
            release_operands(pool, steps, step, readers);
        if (step->place == HX_NONE)
            step->slot = pool->free_count > 0 ? pool->free[--pool->free_count] : pool->total++;
        if (step->kind == HX_STEP_PERMUTE)
            release_operands(pool, steps, step, readers);
    }
}

static bool shares_earlier_twiddles(const hx_step *steps, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++)
        if (steps[i].kind == steps[index].kind && steps[i].galois == steps[index].galois)
            return true;
    return false;
}

static bool is_among(const hx_place_uses *uses, uint32_t place)
{
    for (size_t i = 0; uses && i < uses->count; i++)
        if (uses->items[i].place == place)
            return true;
    return false;
}

/* `listed` starts as zeros. */
static void list_fetches(hx_line_program *program, uint32_t *listed, const hx_place_uses *cached)
{
    hx_fetch *next = program->fetches;
    for (uint32_t i = 0; i < program->step_count; i++) {
        hx_step *step = &program->steps[i];
        for (uint32_t k = 0; k < step->operand_count; k++) {
            uint32_t operand = step->operands[k];
            if (operand != HX_NONE && program->steps[operand].kind == HX_STEP_READ &&
                listed[operand]++ == 0 && !is_among(cached, program->steps[operand].place))
                *next++ = (hx_fetch){operand, HX_FETCH_WORDS};
        }
        if (hx_step_transforms(step) && !shares_earlier_twiddles(program->steps, i)) {
            *next++ = (hx_fetch){i, HX_FETCH_TWIDDLES};
            *next++ = (hx_fetch){i, HX_FETCH_MORE_TWIDDLES};
        }
        if (writes_place(step))
            *next++ = (hx_fetch){i, HX_FETCH_WORDS};
        program->fetch_count = step->fetches_due = (uint32_t)(next - program->fetches);
    }
}

bool hx_line_program_build(hx_line_program *program, const hx_line_job *job, unsigned id,
                           const hx_place_uses *cached)
{
    size_t room = STEPS_PER_INSTRUCTION * job->count;
    HX_LOCAL hx_step *steps = hx_allocate(room, sizeof *steps);
    HX_LOCAL uint32_t *readers = hx_allocate(room, sizeof *readers);
    HX_LOCAL uint32_t *scratch = hx_allocate(room, sizeof *scratch);
    HX_LOCAL run_of_products *runs = hx_allocate(job->count, sizeof *runs);
    if (!steps || !readers || !scratch || !runs)
        return false;

    translation work = {job->instructions, id, scratch, runs, steps, 0};
    for (size_t i = 0; i < job->count; i++)
        work.values[i] = translate(&work, &job->instructions[i]);
    count_readers(steps, work.count, readers);
    uint32_t count = compact(steps, work.count, readers, scratch);
    slot_pool pool = {.free = scratch};
    assign_slots(&pool, steps, count, readers);

    program->steps = hx_duplicate(steps, count, sizeof *steps);
    program->fetches = hx_allocate(FETCHES_PER_STEP * count, sizeof *program->fetches);
    if (!program->steps || !program->fetches)
        return false;
    program->step_count = count;
    program->slot_count = pool.total;
    list_fetches(program, readers, cached); /* assign_slots has counted them down to zero */
    return true;
}

void hx_line_program_free(hx_line_program *program)
{
    hx_free(program->steps);
    hx_free(program->fetches);
}
