/* A formula on a CPU: all its terms on one piece of the last axis, in cache, and then the next. */
#include "base/memory.h"
#include "base/threads.h"
#include "kernel/tensor/formula.h"

#include <math.h>

#define LAST_AXIS (HX_FORMULA_AXES - 1)
#define TILE 256            /* elements */
#define TASK_ELEMENTS 16384 /* enough to be worth waking a thread */

/* ---- Loops ---- */

static bool holds(hx_relation relation, bool less, bool equal, bool greater)
{
    const bool truth[] = {
        [HX_EQUAL] = equal,     [HX_NOT_EQUAL] = !equal,
        [HX_LESS] = less,       [HX_LESS_OR_EQUAL] = less || equal,
        [HX_GREATER] = greater, [HX_GREATER_OR_EQUAL] = greater || equal,
    };
    return truth[relation];
}

#define FILL(type, value)              \
    for (size_t i = 0; i < count; i++) \
    ((type *)out)[i] = (type)(value)

#define NUMBER float
#define WRAPPING float
#define STORED(x) (isnan(x) ? NAN : (x))
#define OF_TYPE(name) name##_float32
#include "kernel/tensor/tiles.inc"

#define NUMBER double
#define WRAPPING double
#define STORED(x) (isnan(x) ? NAN : (x))
#define OF_TYPE(name) name##_float64
#include "kernel/tensor/tiles.inc"

#define NUMBER int64_t
#define WRAPPING uint64_t
#define STORED(x) (x)
#define OF_TYPE(name) name##_int64
#include "kernel/tensor/tiles.inc"

static void gather_complex128(void *to, const void *from, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((hx_complex128 *)to)[i] = ((const hx_complex128 *)from)[i * stride];
}

static void compute_complex128(const hx_formula_term *term, void *restrict out, const void *first,
                               const void *second, size_t count)
{
    if (term->code != HX_TERM_MULTIPLY) {
        compute_float64(term, out, first, second, 2 * count);
        return;
    }
    const hx_complex128 *a = first, *b = second;
    for (size_t i = 0; i < count; i++)
        ((hx_complex128 *)out)[i] =
            (hx_complex128){a[i].real * b[i].real - a[i].imaginary * b[i].imaginary,
                            a[i].real * b[i].imaginary + a[i].imaginary * b[i].real};
}

static void store_complex128(void *restrict out, const void *from, size_t count)
{
    store_float64(out, from, 2 * count);
}

static const struct loops {
    void (*gather)(void *to, const void *from, size_t stride, size_t count);
    void (*compute)(const hx_formula_term *term, void *out, const void *a, const void *b,
                    size_t count);
    void (*store)(void *out, const void *from, size_t count);
} loops[] = {
    [HX_FLOAT32] = {gather_float32, compute_float32, store_float32},
    [HX_FLOAT64] = {gather_float64, compute_float64, store_float64},
    [HX_INT64] = {gather_int64, compute_int64, store_int64},
    [HX_COMPLEX128] = {gather_complex128, compute_complex128, store_complex128},
};

/* ---- Slots ---- */

void hx_plan_tiles(const hx_formula *formula, hx_tile_plan *plan)
{
    size_t last_reader[HX_FORMULA_TERMS] = {0};
    for (size_t t = 0; t < formula->term_count; t++)
        if (formula->terms[t].code != HX_TERM_READ)
            last_reader[formula->terms[t].a] = last_reader[formula->terms[t].b] = t;
    for (size_t r = 0; r < formula->result_count; r++)
        last_reader[formula->results[r]] = formula->term_count;

    size_t free_from[HX_FORMULA_TERMS] = {0}; /* by slot: the first term that may take it */
    *plan = (hx_tile_plan){0};
    for (size_t t = 0; t < formula->term_count; t++) {
        uint16_t slot = 0;
        while (free_from[slot] > t)
            slot++;
        free_from[slot] = last_reader[t] + 1;
        plan->slots[t] = slot;
        plan->slot_count = HX_MAX(plan->slot_count, slot + 1U);
        plan->slot_bytes = HX_MAX(plan->slot_bytes, TILE * hx_dtype_bytes(formula->terms[t].dtype));
    }
}

/* ---- Running ---- */

typedef struct sweep {
    const hx_formula *formula;
    const hx_tile_plan *plan;
    const hx_formula_arguments *arguments;
    char *scratch; /* each worker's slots */
} sweep;

typedef struct tile {
    size_t flat, count;
    size_t index[HX_FORMULA_AXES]; /* of its first element */
} tile;

/* The operand's own memory where the tile is contiguous there, and otherwise a copy in `slot`. */
static const void *read_tile(const sweep *s, const hx_formula_term *term, const tile *at,
                             char *slot)
{
    const hx_formula_operand *operand = &s->arguments->operands[term->a];
    size_t bytes = hx_dtype_bytes(term->dtype);
    const char *row = operand->data;
    for (size_t axis = 0; axis < LAST_AXIS; axis++)
        row += at->index[axis] * operand->strides[axis] * bytes;
    size_t length = s->arguments->shape[LAST_AXIS];
    size_t stride = operand->strides[LAST_AXIS];
    size_t start = at->index[LAST_AXIS] + s->arguments->shifts[term->b];
    start -= start < length ? 0 : length;
    size_t before_end = HX_MIN(at->count, length - start);
    if (stride == 1 && before_end == at->count)
        return row + start * bytes;
    loops[term->dtype].gather(slot, row + start * stride * bytes, stride, before_end);
    loops[term->dtype].gather(slot + before_end * bytes, row, stride, at->count - before_end);
    return slot;
}

/* `values` has room for each term's address. */
static void run_tile(const sweep *s, const tile *at, char *slots, const void **values)
{
    const hx_formula *formula = s->formula;
    for (size_t t = 0; t < formula->term_count; t++) {
        const hx_formula_term *term = &formula->terms[t];
        char *slot = slots + s->plan->slots[t] * s->plan->slot_bytes;
        values[t] = term->code == HX_TERM_READ ? read_tile(s, term, at, slot) : slot;
        if (term->code != HX_TERM_READ)
            loops[formula->terms[term->a].dtype].compute(term, slot, values[term->a],
                                                         values[term->b], at->count);
    }
    for (size_t r = 0; r < formula->result_count; r++) {
        hx_dtype dtype = formula->terms[formula->results[r]].dtype;
        loops[dtype].store((char *)s->arguments->results[r] + at->flat * hx_dtype_bytes(dtype),
                           values[formula->results[r]], at->count);
    }
}

static void run_task(void *context, size_t task, unsigned worker)
{
    const sweep *s = context;
    const unsigned long long *shape = s->arguments->shape;
    char *slots = s->scratch + worker * s->plan->slot_count * s->plan->slot_bytes;
    const void *values[HX_FORMULA_TERMS] = {0};
    tile at = {.flat = task * TASK_ELEMENTS};
    size_t end = HX_MIN(at.flat + TASK_ELEMENTS, s->arguments->count);
    for (size_t axis = HX_FORMULA_AXES, rest = at.flat; axis-- > 0; rest /= shape[axis])
        at.index[axis] = rest % shape[axis];
    for (; at.flat < end; at.flat += at.count) {
        at.count = HX_MIN(HX_MIN(TILE, end - at.flat), shape[LAST_AXIS] - at.index[LAST_AXIS]);
        run_tile(s, &at, slots, values);
        at.index[LAST_AXIS] += at.count;
        for (size_t axis = LAST_AXIS; axis > 0 && at.index[axis] == shape[axis]; axis--) {
            at.index[axis] = 0;
            at.index[axis - 1]++;
        }
    }
}

hx_status hx_run_tiles(const hx_formula *formula, const hx_tile_plan *plan,
                       const hx_formula_arguments *arguments, hx_secrecy secrecy)
{
    size_t tasks = hx_divide_up(arguments->count, TASK_ELEMENTS);
    unsigned workers = (unsigned)HX_MIN(tasks, hx_threads());
    HX_AUTO hx_buffer *scratch =
        hx_buffer_create(hx_host(), workers * plan->slot_count * plan->slot_bytes, secrecy);
    if (!scratch)
        return hx_failure();
    hx_parallel_for(tasks, workers, run_task, &(sweep){formula, plan, arguments, scratch->data});
    return HX_OK;
}
