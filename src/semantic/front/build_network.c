/* The builder's operations for networks: transposition, picking, windows and the client's step. */
#include "semantic/front/build.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* ---- Arrangement ---- */

static bool read_order(const int *axes, size_t count, size_t rank, size_t *order)
{
    unsigned seen = 0;
    for (size_t i = 0; count == rank && i < rank; i++) {
        order[i] = (size_t)(axes[i] < 0 ? axes[i] + (int)rank : axes[i]);
        seen |= order[i] < rank ? 1U << order[i] : 0;
    }
    return (count == rank && seen + 1 == 1U << rank) ||
           hx_fail_false(HX_ERROR_ARGUMENT,
                         "transpose: %zu axes are listed; list each of the operand's %zu once",
                         count, rank);
}

hx_value *hx_semantic_transpose(const hx_value *x, const int *axes, size_t count)
{
    size_t order[HX_MAX_RANK], now[HX_MAX_RANK];
    if (!hx_check_symbol("transpose", x) ||
        (count > 0 && !hx_check_pointer("transpose", "the list of axes", axes)) ||
        !read_order(axes, count, x->state.batch.rank, order))
        return NULL;
    for (size_t i = 0; i < count; i++)
        now[i] = i;
    hx_value *y = hx_value_share(x);
    for (size_t i = 0; y && i < count; i++) {
        size_t other = i;
        while (other + 1 < count && now[other] != order[i])
            other++;
        if (other == i)
            continue;
        now[other] = now[i];
        HX_AUTO const hx_value *before = y;
        y = hx_build(HX_SEM_SWAP_AXES, &before, 1,
                     (hx_attribute[]){hx_integer((int64_t)i), hx_integer((int64_t)other)});
    }
    return y;
}

static hx_dense *list_of(const size_t *numbers, size_t count)
{
    hx_dense *list = hx_dense_create(&(hx_batch){1, {count}}, NULL);
    for (size_t i = 0; list && i < count; i++)
        list->numbers[i] = (double)numbers[i];
    return list;
}

hx_value *hx_semantic_take(const hx_value *x, const size_t *indices, size_t count, int axis)
{
    if (!hx_check_symbol("take", x) || !hx_check_pointer("take", "the list of indices", indices))
        return NULL;
    if (count == 0 || count > HX_MAX_SEMANTIC_ENTRIES)
        return hx_fail_null(HX_ERROR_ARGUMENT, "take: there are %zu indices; give 1 to 2^24",
                            count);
    HX_LOCAL hx_dense *list = list_of(indices, count);
    return list ? hx_build(HX_SEM_TAKE, &x, 1,
                           (hx_attribute[]){hx_integer(axis), hx_dense_attribute(list)})
                : NULL;
}

/* ---- Windows ---- */

static hx_batch at_least_ones(const size_t *numbers, size_t count)
{
    hx_batch list = {.rank = count};
    for (size_t a = 0; a < count; a++)
        list.shape[a] = HX_MAX(numbers[a], 1);
    return list;
}

static hx_value *over_windows(hx_semantic_code code, const hx_value *const *operands, size_t count,
                              const hx_window_options *options)
{
    const char *call = hx_op_short_name(hx_semantic_ops[code]);
    hx_window_options read;
    if (!hx_check_symbol(call, operands[0]) ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    if (code == HX_SEM_CONVOLVE && (read.window[0] || read.window[1]))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the weights' shape gives the window; leave that option out", call);
    size_t rank = operands[0]->state.batch.rank == 2 ? 1 : 2; /* the rule refuses any other */
    size_t ends[4];
    for (size_t a = 0; a < rank; a++) {
        ends[a] = read.before[a];
        ends[rank + a] = read.after[a];
    }
    hx_batch strides = at_least_ones(read.strides, rank), window = hx_batch_of(read.window, rank);
    hx_batch dilations = at_least_ones(read.dilations, rank);
    HX_LOCAL hx_dense *pads = list_of(ends, 2 * rank);
    if (!pads)
        return NULL;
    return hx_build(code, operands, count,
                    (hx_attribute[]){hx_borrowed(&strides, sizeof strides),
                                     hx_borrowed(&dilations, sizeof dilations),
                                     hx_dense_attribute(pads),
                                     hx_borrowed(&window, sizeof window)});
}

hx_value *hx_semantic_convolve(const hx_value *x, const hx_value *weights,
                               const hx_window_options *options)
{
    return over_windows(HX_SEM_CONVOLVE, (const hx_value *[]){x, weights}, 2, options);
}

hx_value *hx_semantic_average_pool(const hx_value *x, const hx_window_options *options)
{
    return over_windows(HX_SEM_AVERAGE_POOL, &x, 1, options);
}

hx_value *hx_semantic_max_pool(const hx_value *x, const hx_window_options *options)
{
    return over_windows(HX_SEM_MAX_POOL, &x, 1, options);
}

/* ---- The client's step ---- */

#define NUMERAL_BYTES sizeof "-9223372036854775808"

static char *join_numbers(const int64_t *numbers, size_t count, size_t *bytes)
{
    char *joined = hx_allocate(count, NUMERAL_BYTES);
    *bytes = 0;
    for (size_t i = 0; joined && i < count; i++)
        *bytes += (size_t)snprintf(joined + *bytes, NUMERAL_BYTES, "%" PRId64, numbers[i]) + 1;
    return joined;
}

hx_value *hx_semantic_finish(const hx_value *scores, hx_finish function,
                             const hx_label_options *labels)
{
    hx_label_options read;
    if (!hx_check_symbol("finish", scores) ||
        hx_read_options("finish", labels, &read, sizeof read) != HX_OK)
        return NULL;
    if ((read.texts != NULL) + (read.numbers != NULL) != (read.count > 0))
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "finish: give the labels as texts or as numbers, with their count");
    size_t bytes;
    HX_LOCAL char *joined = read.numbers ? join_numbers(read.numbers, read.count, &bytes)
                                         : hx_join_names("finish", read.texts, read.count, &bytes);
    return joined ? hx_build(HX_SEM_FINISH, &scores, 1,
                             (hx_attribute[]){hx_integer(function), hx_borrowed(joined, bytes),
                                              hx_integer(read.texts != NULL)})
                  : NULL;
}
