/* Writes a line stage as straight-line CUDA over lines.cuh. A block's row decides, by the bits of
 * its record, which guarded instructions it runs. The record is
 *
 *     head | guard bits, 32 to a word | in order, each constant, and each access's row and any gap
 */
#include "kernel/cuda/stage.h"

#define GUARDS_PER_WORD 32U

#define LOADS_AHEAD 3

/* Blocks that a multiprocessor should hold, which caps a thread at 128 or 255 registers. */
#define RESIDENT_BLOCKS_32 4
#define RESIDENT_BLOCKS_64 2

/* What the source needs to know of an instruction, beyond the instruction itself. */
typedef struct slot {
    uint32_t guard;      /* the first instruction with the same rows; HX_NONE for all the stage's */
    uint32_t bit;        /* of that guard */
    uint32_t view;       /* of an access */
    uint32_t word;       /* in the record */
    uint32_t origin;     /* the first access with the same automorphism */
    bool read_unguarded; /* some reader runs on rows where it does not */
    bool done;           /* its value is in the source */
} slot;

typedef struct emitter {
    const hx_schedule *schedule;
    const hx_stage *stage;
    const hx_instruction *code;
    uint32_t count;
    slot *slots;
    uint32_t guard_words, view_count, record_words;
    hx_text *source;
} emitter;

static bool is_access(const hx_instruction *instruction)
{
    return instruction->place != HX_NONE;
}

static bool is_load(const hx_instruction *instruction)
{
    return instruction->opcode == HX_LOAD || instruction->opcode == HX_EXPAND ||
           instruction->opcode == HX_FORWARD_LINES;
}

static void note_read(const emitter *e, uint32_t value, hx_basis rows)
{
    if (value != HX_NONE && !hx_basis_within(rows, e->code[value].rows))
        e->slots[value].read_unguarded = true;
}

static void assign_slots(emitter *e)
{
    hx_basis all_rows = e->stage->lines.rows;
    uint32_t guard_count = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        const hx_instruction *instruction = &e->code[i];
        slot *s = &e->slots[i];
        while (!hx_basis_equal(e->code[s->guard].rows, instruction->rows))
            s->guard++;
        if (hx_basis_equal(instruction->rows, all_rows))
            s->guard = HX_NONE;
        else
            s->bit = s->guard == i ? guard_count++ : e->slots[s->guard].bit;
        while (is_access(instruction) && (!is_access(&e->code[s->origin]) ||
                                          e->code[s->origin].galois != instruction->galois))
            s->origin++;
        note_read(e, instruction->a, instruction->rows);
        note_read(e, instruction->b, instruction->rows);
        note_read(e, instruction->previous, all_rows);
    }
    e->guard_words = (uint32_t)hx_divide_up(guard_count, GUARDS_PER_WORD);
    e->record_words = HX_RECORD_HEAD + e->guard_words;
    for (uint32_t i = 0; i < e->count; i++) {
        if (is_access(&e->code[i]))
            e->slots[i].view = e->view_count++;
        if (is_access(&e->code[i]) || e->code[i].opcode == HX_CONSTANT)
            e->slots[i].word = e->record_words++;
        e->record_words += e->code[i].opcode == HX_EXPAND;
    }
}

static void write_record(const emitter *e, unsigned prime, hx_cuda_records *records)
{
    hx_cuda_record_head(records, e->schedule->params, prime);
    for (uint32_t word = 0; word < e->guard_words; word++) {
        uint64_t bits = 0;
        for (uint32_t i = 0; i < e->count; i++)
            if (e->slots[i].guard == i && e->slots[i].bit / GUARDS_PER_WORD == word)
                bits |= (uint64_t)hx_basis_has(e->code[i].rows, prime)
                        << e->slots[i].bit % GUARDS_PER_WORD;
        hx_cuda_record(records, bits);
    }
    for (uint32_t i = 0; i < e->count; i++) {
        const hx_instruction *instruction = &e->code[i];
        if (is_access(instruction))
            hx_cuda_record(records,
                           hx_basis_row(e->schedule->places.items[instruction->place].rows, prime));
        else if (instruction->opcode == HX_CONSTANT)
            hx_cuda_record(records, instruction->constants[prime]);
        if (instruction->opcode == HX_EXPAND)
            hx_cuda_record(records, instruction->storage.log_gap);
    }
}

static void print_guard(const emitter *e, uint32_t i)
{
    const slot *s = &e->slots[i];
    hx_print(e->source, "    ");
    if (s->guard != HX_NONE)
        hx_print(e->source, "if (guards%u >> %u & 1) ", s->bit / GUARDS_PER_WORD,
                 s->bit % GUARDS_PER_WORD);
}

/* Value i is the variable v<i>, and HX_NONE is zero. */
static void print_value(const emitter *e, uint32_t value, const char *after)
{
    if (value == HX_NONE)
        hx_print(e->source, "{}%s", after);
    else
        hx_print(e->source, "v%u%s", value, after);
}

static void print_row(const emitter *e, uint32_t i)
{
    hx_print(e->source, "row_of(arguments.views[%u], row[%u]), ", e->slots[i].view,
             e->slots[i].word);
}

/* The first instruction with the same transform and automorphism, which loads the twiddles. */
static uint32_t twiddle_owner(const emitter *e, uint32_t i)
{
    uint32_t owner = 0;
    while (e->code[owner].opcode != e->code[i].opcode || e->code[owner].galois != e->code[i].galois)
        owner++;
    return owner;
}

static void print_twiddles(const emitter *e, uint32_t i)
{
    if (twiddle_owner(e, i) != i)
        return;
    bool same_rows = true;
    for (uint32_t other = i + 1; other < e->count; other++)
        if (twiddle_owner(e, other) == i)
            same_rows &= hx_basis_within(e->code[other].rows, e->code[i].rows);
    hx_print(e->source, "    line_twiddles twiddles%u;\n", i);
    if (same_rows)
        print_guard(e, i);
    hx_print(e->source, "%stwiddles%u = %s_twiddles(row, origin%u);\n", same_rows ? "" : "    ", i,
             e->code[i].opcode == HX_FORWARD_LINES ? "forward" : "inverse", e->slots[i].origin);
}

static void print_declaration(const emitter *e, uint32_t i)
{
    const hx_instruction *instruction = &e->code[i];
    hx_print(e->source, "    %s v%u", instruction->opcode == HX_PRODUCT ? "sums" : "words", i);
    if (!e->slots[i].read_unguarded && instruction->previous == HX_NONE) {
        hx_print(e->source, ";\n");
        return;
    }
    hx_print(e->source, " = ");
    print_value(e, instruction->previous, ";\n");
}

static void print_origin(const emitter *e, uint32_t i)
{
    if (e->code[i].galois == 1)
        hx_print(e->source, "    const origin origin%u = in_place(row);\n", i);
    else
        hx_print(e->source,
                 "    const origin origin%u = through(row, arguments.views[%u].galois);\n", i,
                 e->slots[i].view);
}

static void print_load(const emitter *e, uint32_t i)
{
    const hx_instruction *instruction = &e->code[i];
    const hx_schedule *schedule = e->schedule;
    bool last =
        &schedule->stages.items[schedule->places.items[instruction->place].last_stage] == e->stage;
    for (uint32_t later = i + 1; later < e->count; later++)
        last &= e->code[later].place != instruction->place;
    print_declaration(e, i);
    print_guard(e, i);
    if (instruction->opcode == HX_EXPAND)
        hx_print(e->source, "v%u = expand<%u>(", i, instruction->storage.sparse);
    else if (instruction->opcode == HX_LOAD)
        hx_print(e->source, "v%u = load<%d>(", i, last);
    else
        hx_print(e->source, "v%u = load_half_transformed<%d>(row, ", i, last);
    print_row(e, i);
    if (instruction->opcode == HX_EXPAND)
        hx_print(e->source, "row[%u], ", e->slots[i].word + 1);
    hx_print(e->source, "origin%u);\n", e->slots[i].origin);
    if (instruction->opcode == HX_FORWARD_LINES)
        print_twiddles(e, i);
}

static void print_arithmetic(const emitter *e, uint32_t i)
{
    static const char *const functions[] = {
        [HX_COPY] = "words",
        [HX_ADD] = "add",
        [HX_SUBTRACT] = "subtract",
        [HX_BELOW] = "bring_below",
        [HX_PRODUCT] = "product",
        [HX_REDUCE] = "reduce",
        [HX_MONTGOMERY] = "montgomery",
    };
    const hx_instruction *instruction = &e->code[i];
    hx_opcode opcode = instruction->opcode;
    hx_print(e->source, "v%u = %s(", i, functions[opcode]);
    if (opcode == HX_PRODUCT)
        print_value(e, instruction->previous, ", ");
    if (opcode != HX_COPY || instruction->a != HX_NONE)
        print_value(e, instruction->a, opcode == HX_COPY ? "" : ", ");
    if (opcode == HX_ADD || opcode == HX_SUBTRACT || opcode == HX_PRODUCT ||
        opcode == HX_MONTGOMERY)
        print_value(e, instruction->b, opcode == HX_ADD || opcode == HX_PRODUCT ? "" : ", ");
    if (opcode == HX_SUBTRACT || opcode == HX_BELOW)
        hx_print(e->source, "%u * row.twice_q + %u * row.m.q", instruction->multiple / 2,
                 instruction->multiple % 2);
    hx_print(e->source, "%s);\n", opcode == HX_REDUCE || opcode == HX_MONTGOMERY ? "row.m" : "");
}

/* For a load, what remains once its words have been asked for. */
static void print_instruction(const emitter *e, uint32_t i)
{
    const hx_instruction *instruction = &e->code[i];
    const slot *s = &e->slots[i];
    if (is_load(instruction) && instruction->opcode != HX_FORWARD_LINES && instruction->galois == 1)
        return;
    if (instruction->opcode == HX_INVERSE_LINES)
        print_twiddles(e, i);
    if (!is_access(instruction))
        print_declaration(e, i);
    print_guard(e, i);
    switch (instruction->opcode) {
    case HX_LOAD:
    case HX_EXPAND:
        hx_print(e->source, "v%u = reorder(v%u, origin%u);\n", i, i, s->origin);
        break;
    case HX_FORWARD_LINES:
        hx_print(e->source, "v%u = forward_line(row, v%u, twiddles%u, origin%u);\n", i, i,
                 twiddle_owner(e, i), s->origin);
        break;
    case HX_STORE:
        hx_print(e->source, "store(row, ");
        print_row(e, i);
        print_value(e, instruction->a, ");\n");
        break;
    case HX_INVERSE_LINES:
        hx_print(e->source, "inverse_line(row, ");
        print_row(e, i);
        print_value(e, instruction->a, ", ");
        hx_print(e->source, "twiddles%u);\n", twiddle_owner(e, i));
        break;
    case HX_CONSTANT:
        hx_print(e->source, "v%u = constant(row[%u]);\n", i, s->word);
        break;
    default:
        print_arithmetic(e, i);
    }
}

static bool is_done(const emitter *e, uint32_t value)
{
    return value == HX_NONE || e->slots[value].done;
}

/* Arithmetic and stores run as soon as they can, which frees their operands' registers. */
static void print_what_is_ready(const emitter *e)
{
    for (uint32_t i = 0; i < e->count; i++) {
        const hx_instruction *instruction = &e->code[i];
        if (e->slots[i].done || is_load(instruction) || instruction->opcode == HX_INVERSE_LINES ||
            !is_done(e, instruction->a) || !is_done(e, instruction->b) ||
            !is_done(e, instruction->previous))
            continue;
        print_instruction(e, i);
        e->slots[i].done = true;
    }
}

/* Loads and transforms keep their order. Loads are issued ahead of their use, so that memory works
 * while a transform does; but a transform's own load, which brings its twiddles, is issued ahead
 * only of the transform before it. */
static void print_body(const emitter *e)
{
    unsigned in_flight = 0;
    for (uint32_t i = 0, next = 0; i < e->count; i++) {
        print_what_is_ready(e);
        if (e->slots[i].done)
            continue;
        for (; is_load(&e->code[i]) && next < e->count && in_flight <= LOADS_AHEAD; next++) {
            if (e->code[next].opcode == HX_FORWARD_LINES && e->code[i].opcode != HX_FORWARD_LINES)
                break;
            if (is_load(&e->code[next])) {
                print_load(e, next);
                in_flight++;
            }
        }
        in_flight -= is_load(&e->code[i]);
        print_instruction(e, i);
        e->slots[i].done = true;
    }
}

static void print_kernel(const emitter *e)
{
    hx_print(e->source,
             "%s\n"
             "struct line_arguments {\n"
             "    hx_cuda_line_header header;\n"
             "    hx_cuda_view views[%u];\n"
             "};\n\n"
             "extern \"C\" __global__ void __launch_bounds__(HX_CUDA_WARP * "
             "HX_CUDA_LINES_PER_BLOCK, %d)\n"
             "    hx_kernel(const __grid_constant__ line_arguments arguments)\n"
             "{\n"
             "    const row_context row = enter_row(arguments.header, %u);\n",
             hx_embedded_lines_cuh, e->view_count,
             e->schedule->params->word_bits == 32 ? RESIDENT_BLOCKS_32 : RESIDENT_BLOCKS_64,
             e->record_words);
    for (uint32_t word = 0; word < e->guard_words; word++)
        hx_print(e->source, "    const word guards%u = row[%u];\n", word, HX_RECORD_HEAD + word);
    for (uint32_t i = 0; i < e->count; i++)
        if (is_access(&e->code[i]) && e->slots[i].origin == i)
            print_origin(e, i);
    print_body(e);
    hx_print(e->source, "}\n");
}

hx_status hx_cuda_emit_lines(const hx_schedule *schedule, hx_cuda_stage *stage,
                             hx_cuda_records *records, hx_text *source)
{
    const hx_line_stage *lines = &stage->stage->lines;
    HX_LOCAL slot *slots = hx_allocate(lines->count, sizeof *slots);
    if (!slots)
        return hx_failure();
    emitter e = {.schedule = schedule,
                 .stage = stage->stage,
                 .code = lines->instructions,
                 .count = (uint32_t)lines->count,
                 .slots = slots,
                 .source = source};
    assign_slots(&e);
    /* The last rows have the most to do, being those of P and those about to be dropped. */
    for (unsigned prime = HX_MAX_PRIMES; prime-- > 0;)
        if (hx_basis_has(lines->rows, prime))
            write_record(&e, prime, records);
    print_kernel(&e);
    return HX_OK;
}

hx_status hx_cuda_launch_lines(const hx_cuda_tables *tables, const hx_cuda_stage *stage,
                               const char *records, const hx_view *places, size_t batch,
                               hx_cuda_sink *sink)
{
    const hx_line_stage *lines = &stage->stage->lines;
    struct {
        hx_cuda_line_header header;
        hx_cuda_view views[HX_MAX_STAGE_ACCESSES];
    } arguments;
    arguments.header = (hx_cuda_line_header){tables->line_twiddles->data, records};
    for (size_t i = 0, view = 0; i < lines->count; i++) {
        const hx_instruction *instruction = &lines->instructions[i];
        if (is_access(instruction))
            arguments.views[view++] =
                hx_cuda_view_of(&places[instruction->place], instruction->galois);
    }
    hx_cuda_geometry geometry = {
        .grid = {(unsigned)tables->params->n / HX_CUDA_LINE / HX_CUDA_LINES_PER_BLOCK,
                 hx_basis_count(lines->rows), (unsigned)batch},
        .threads = HX_CUDA_WARP * HX_CUDA_LINES_PER_BLOCK};
    return sink->take(sink, stage->function, &geometry, &arguments);
}
