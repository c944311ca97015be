/* Splitting each diagonal's step into a baby step and a giant step, by cost. */
#include "circuits/linear.h"

#include <stdlib.h>

/* The giant step is a multiple of the width. */
typedef struct split {
    int width;
    bool is_signed; /* steps count from -period/2, which keeps a band around 0 in one piece */
    bool centred;   /* baby steps lie on both sides of 0, as a stencil's do */
} split;

/* In about the time of a product with a key. Each input or output with any step pays `first` once,
 * for its lift or its division. */
typedef struct prices {
    size_t baby, giant, first;
} prices;

static prices prices_of(const hx_transform_options *options)
{
    return options->fewer_keys        ? (prices){7, 7, 0}
           : options->double_hoisting ? (prices){2, 5, 3}
                                      : (prices){4, 5, 3};
}

int hx_compare_end_steps(const void *a, const void *b)
{
    const hx_end_step *x = a, *y = b;
    if (x->end != y->end)
        return x->end < y->end ? -1 : 1;
    return (x->step > y->step) - (x->step < y->step);
}

static size_t block_of(const hx_linear_transform *t, const hx_stored_diagonal *d)
{
    return d->output * t->profile.inputs + d->input;
}

static int compare_pairs(hx_end_step a, hx_end_step b, hx_end_step then_a, hx_end_step then_b)
{
    int order = hx_compare_end_steps(&a, &b);
    return order != 0 ? order : hx_compare_end_steps(&then_a, &then_b);
}

static int by_giant_step(const void *a, const void *b)
{
    const hx_stored_diagonal *x = a, *y = b;
    return compare_pairs((hx_end_step){x->output, x->giant}, (hx_end_step){y->output, y->giant},
                         (hx_end_step){x->input, x->baby}, (hx_end_step){y->input, y->baby});
}

static int by_block(const void *a, const void *b)
{
    const hx_stored_diagonal *x = a, *y = b;
    int order = compare_pairs((hx_end_step){x->output, 0}, (hx_end_step){y->output, 0},
                              (hx_end_step){x->input, 0}, (hx_end_step){y->input, 0});
    return order != 0 ? order : by_giant_step(a, b);
}

static void sort_distinct(hx_end_steps *list)
{
    if (list->count == 0)
        return;
    qsort(list->items, list->count, sizeof *list->items, hx_compare_end_steps);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (hx_compare_end_steps(&list->items[i], &list->items[kept - 1]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* Of each input its baby steps, and of each output its giant steps. */
static hx_status list_steps(hx_linear_transform *t)
{
    t->babies.count = t->giants.count = 0;
    for (size_t i = 0; i < t->diagonals.count; i++) {
        const hx_stored_diagonal *d = &t->diagonals.items[i];
        bool apart = t->options.double_hoisting;
        if (!hx_append(&t->babies, ((hx_end_step){apart ? block_of(t, d) : d->input, d->baby})) ||
            !hx_append(&t->giants, ((hx_end_step){apart ? block_of(t, d) : d->output, d->giant})))
            return hx_failure();
    }
    sort_distinct(&t->babies);
    sort_distinct(&t->giants);
    return HX_OK;
}

static int representative(int step, size_t period, bool is_signed)
{
    return is_signed ? hx_shortest_step(step, period) : step;
}

static int part_of(int step, size_t period, split s, bool giant)
{
    int whole = representative(step, period, s.is_signed);
    int shift = s.centred ? s.width / 2 : 0;
    int remainder = (whole + shift) % s.width;
    int baby = (remainder < 0 ? remainder + s.width : remainder) - shift;
    return hx_shortest_step(giant ? whole - baby : baby, period);
}

typedef struct search {
    const hx_linear_transform *t; /* whose lists hold whole steps for now */
    size_t *seen;                 /* for each step mod the period, the latest round that had it */
    size_t round;
    split best;
    size_t least;
} search;

static size_t price_side(search *s, const hx_end_steps *whole, split candidate, bool giant)
{
    prices price = prices_of(&s->t->options);
    size_t total = 0, first = 0;
    for (size_t i = 0; i < whole->count; i++) {
        if (i == 0 || whole->items[i].end != whole->items[i - 1].end) {
            s->seen[0] = ++s->round;
            first = price.first;
        }
        int part = part_of(whole->items[i].step, s->t->period, candidate, giant);
        size_t *seen = &s->seen[(unsigned)part & (s->t->period - 1)];
        if (*seen == s->round)
            continue;
        *seen = s->round;
        total += first + (giant ? price.giant : price.baby);
        first = 0;
    }
    return total;
}

static void consider(search *s, split candidate)
{
    size_t cost = price_side(s, &s->t->babies, candidate, false) +
                  price_side(s, &s->t->giants, candidate, true);
    if (cost < s->least) {
        s->least = cost;
        s->best = candidate;
    }
}

static int common_stride(const hx_linear_transform *t, bool is_signed)
{
    int stride = 0;
    for (size_t i = 0; i < t->babies.count; i++)
        for (int other = abs(representative(t->babies.items[i].step, t->period, is_signed));
             other != 0;) {
            int remainder = stride % other;
            stride = other;
            other = remainder;
        }
    return HX_MAX(stride, 1);
}

/* Tries every small multiple of the steps' stride, and then doubles. Centred steps are tried last,
 * and never for a chain, which starts from 0. */
static void search_widths(search *s, bool is_signed, bool centred)
{
    int stride = common_stride(s->t, is_signed);
    int every = 64;
    while ((size_t)every * (size_t)every < 4 * HX_MIN(s->t->babies.count, s->t->period))
        every *= 2;
    for (int width = stride; width < 2 * (int)s->t->period;
         width += width < every * stride ? stride : width)
        consider(s, (split){width, is_signed, centred});
}

static hx_status choose_split(hx_linear_transform *t, split *best)
{
    for (size_t i = 0; i < t->diagonals.count; i++)
        t->diagonals.items[i].baby = t->diagonals.items[i].giant = t->diagonals.items[i].step;
    HX_TRY(list_steps(t));
    HX_LOCAL size_t *seen = hx_allocate(t->period, sizeof *seen);
    if (!seen)
        return hx_failure();
    search s = {.t = t, .seen = seen, .best = {.width = 1}, .least = SIZE_MAX};
    search_widths(&s, false, false);
    search_widths(&s, true, false);
    if (!t->options.fewer_keys)
        search_widths(&s, true, true);
    *best = s.best;
    return HX_OK;
}

/* One lift and one division serve a round of any size, so rounds of four are the cheapest. */
static void plan_folds(hx_linear_transform *t)
{
    size_t most = t->options.fewer_keys ? 2 : HX_MAX_FOLD_TERMS;
    for (size_t step = t->profile.output_period; step < t->period;) {
        size_t terms = HX_MIN(most, t->period / step);
        t->folds[t->fold_count++] = (hx_fold){(int)step, (int)terms};
        t->profile.folding_steps += (terms - 1) * t->profile.outputs;
        step *= terms;
    }
}

/* Marks the keys of one side's rotations, counts those, and returns the longest chain of them. */
static size_t mark_keys(const hx_linear_transform *t, const hx_end_steps *list, bool *needed,
                        size_t *rotations)
{
    size_t longest = 0, chain = 0;
    for (size_t i = 0; i < list->count; i++) {
        const hx_end_step *own = &list->items[i];
        bool follows = t->options.fewer_keys && i > 0 && own[-1].end == own->end;
        size_t key = (unsigned)(own->step - (follows ? own[-1].step : 0)) & (t->period - 1);
        needed[key] = true;
        *rotations += key != 0;
        chain = (follows ? chain : 0) + (key != 0);
        longest = HX_MAX(longest, chain);
    }
    return longest;
}

static hx_status list_keys(hx_linear_transform *t)
{
    HX_LOCAL bool *needed = hx_allocate(t->period, sizeof *needed);
    if (!needed || !hx_reserve(&t->steps.items, &t->steps.capacity, 1, sizeof(int)))
        return hx_failure();
    t->profile.input_switches = mark_keys(t, &t->babies, needed, &t->profile.baby_steps);
    mark_keys(t, &t->giants, needed, &t->profile.giant_steps);
    for (size_t i = 0; i < t->fold_count; i++)
        for (int k = 1; k < t->folds[i].terms; k++)
            needed[k * t->folds[i].step] = true;
    for (size_t step = 1; step < t->period; step++)
        if (needed[step] && !hx_append(&t->steps, hx_shortest_step((int)step, t->period)))
            return hx_failure();
    t->profile.steps = t->steps.items;
    t->profile.step_count = t->steps.count;
    return HX_OK;
}

hx_status hx_plan_transform(hx_linear_transform *t)
{
    split best;
    HX_TRY(choose_split(t, &best));
    for (size_t i = 0; i < t->diagonals.count; i++) {
        hx_stored_diagonal *d = &t->diagonals.items[i];
        d->baby = part_of(d->step, t->period, best, false);
        d->giant = part_of(d->step, t->period, best, true);
    }
    if (t->diagonals.count > 0)
        qsort(t->diagonals.items, t->diagonals.count, sizeof *t->diagonals.items,
              t->options.double_hoisting ? by_block : by_giant_step);
    HX_TRY(list_steps(t));
    plan_folds(t);
    return list_keys(t);
}
