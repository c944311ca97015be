#include "semantic/finish.h"

#include "ops/catalogue.h"
#include "semantic/front/function.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

hx_status hx_finishing_of(const hx_program *program, const hx_op *output, hx_arena *arena,
                          hx_finishing *out)
{
    const hx_op *op = hx_definer(program, output->operands[0]);
    *out = (hx_finishing){0};
    if (!op || op->def != &hx_op_semantic_finish)
        return HX_OK;
    const hx_attribute *joined = &op->attributes[HX_SEM_LABELS];
    out->function = (hx_finish)op->attributes[HX_SEM_FUNCTION].integer;
    out->has_text = op->attributes[HX_SEM_TEXT].integer;
    if (joined->bytes == 0)
        return HX_OK;
    const hx_batch *shape = &hx_type_of(program, op->first_result)->batch;
    size_t count = out->label_count = shape->shape[shape->rank - 1];
    HX_LOCAL const char **labels = hx_allocate(count, sizeof *labels);
    for (size_t i = 0; labels && i < count; i++)
        labels[i] = i == 0 ? joined->string : strchr(labels[i - 1], '\0') + 1;
    out->labels = labels ? hx_arena_copy(arena, labels, count * sizeof *labels) : NULL;
    return out->labels ? HX_OK : hx_failure();
}

bool hx_same_finishing(const hx_finishing *a, const hx_finishing *b)
{
    bool same = a->function == b->function && a->has_text == b->has_text &&
                a->label_count == b->label_count;
    for (size_t i = 0; same && i < a->label_count; i++)
        same = strcmp(a->labels[i], b->labels[i]) == 0;
    return same;
}

/* The first of the greatest. */
static size_t best_of(const double *x, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = x[i] > x[best] ? i : best;
    return best;
}

/* Each step but the choice gives exponentials of these logarithms, which never overflow. */
static void finish_line(hx_finish function, double *x, size_t count)
{
    if (function == HX_FINISH_SIGMOID || function == HX_FINISH_SIGMOID_SHARES)
        for (size_t i = 0; i < count; i++)
            x[i] = fmin(x[i], 0) - log1p(exp(-fabs(x[i])));
    if (function != HX_FINISH_SIGMOID) {
        double greatest = x[best_of(x, count)], sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += exp(x[i] - greatest);
        for (size_t i = 0; i < count; i++)
            x[i] = x[i] - greatest - log(sum);
    }
    for (size_t i = 0; function != HX_FINISH_LOG_SOFTMAX && i < count; i++)
        x[i] = exp(x[i]);
}

hx_tensor *hx_finish_scores(const hx_finishing *how, double *scores, const size_t *shape,
                            size_t rank)
{
    bool chooses = how->function == HX_FINISH_ARGMAX;
    size_t lines = how->function != HX_FINISH_NONE;
    for (size_t axis = 0; axis + 1 < rank; axis++)
        lines *= shape[axis];
    for (size_t line = 0; line < lines; line++) {
        size_t width = shape[rank - 1];
        if (!chooses) {
            finish_line(how->function, scores + line * width, width);
            continue;
        }
        size_t best = best_of(scores + line * width, width);
        scores[line] = (double)(how->labels && !how->has_text ? strtoll(how->labels[best], NULL, 10)
                                                              : (long long)best);
    }
    return hx_tensor_create(HX_FLOAT64, scores, shape, rank - chooses);
}
