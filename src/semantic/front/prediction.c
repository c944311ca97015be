/* From the noise of each value of the expanded Program to the error of its outputs. */
#include "semantic/front/expansion.h"

#include <math.h>

/* Backward from the limits, through the gain of one operation at a time. */
double *hx_find_sensitivities(const struct hx_front_model *front, double max_error)
{
    const hx_model *model = &front->model;
    HX_CLEANUP(hx_errors_clear) hx_errors exact = {0};
    if (hx_start_exact(model, 1, &exact) != HX_OK)
        return NULL;
    HX_LOCAL double *of_nodes = hx_allocate(model->count, sizeof *of_nodes);
    for (hx_id id = (hx_id)model->count; of_nodes && id-- > 0;) {
        const hx_model_node *node = &model->nodes[id];
        of_nodes[id] += node->code == HX_SEM_OUTPUT;
        for (size_t k = 0; node->op && k < node->op->operand_count; k++) {
            hx_id operand = node->op->operands[k];
            double gain;
            if (k > 0 && operand == node->op->operands[k - 1])
                continue;
            if (hx_noise_gain(&exact, id, operand, &gain) != HX_OK)
                return NULL;
            of_nodes[operand] += fmax(gain * of_nodes[id], max_error / hx_operand_limit(node));
        }
    }
    double *of_parts = of_nodes ? hx_allocate(front->parts.count, sizeof *of_parts) : NULL;
    for (size_t id = 0; of_parts && id < front->parts.count; id++) {
        const hx_expanded_value *part = &front->parts.items[id];
        of_parts[id] = fmax(part->gain * of_nodes[part->node], max_error / part->tolerance);
    }
    return of_parts;
}

static void consider(hx_prediction *prediction, hx_checkpoint point, hx_id id)
{
    if (isinf(point.limit) || point.error / point.limit < prediction->excess)
        return;
    prediction->excess = point.error / point.limit;
    prediction->worst = id;
}

static double own_bound(const hx_noise *noise, double deviations)
{
    return noise->bias + deviations * sqrt(noise->variance);
}

hx_status hx_front_predict(const hx_front *front, const hx_noise *noise, double deviations,
                           double *errors, hx_prediction *out)
{
    const struct hx_front_model *inner = front->model;
    const hx_model *model = &inner->model;
    HX_LOCAL hx_noise *own = hx_duplicate(inner->fixed, model->count, sizeof *own);
    HX_LOCAL hx_id *written_as = hx_allocate(model->count, sizeof *written_as);
    if (!own || !written_as)
        return hx_failure();
    *out = (hx_prediction){.worst = front->outputs[0].id, .culprit = front->outputs[0].id};
    double most_cost = 0;
    for (hx_id id = 0; id < inner->parts.count; id++) {
        const hx_expanded_value *part = &inner->parts.items[id];
        double bound = own_bound(&noise[id], deviations);
        own[part->node].variance += part->gain * part->gain * noise[id].variance;
        own[part->node].bias += part->gain * noise[id].bias;
        written_as[part->node] = id;
        consider(out, (hx_checkpoint){bound, part->tolerance}, id);
        if (bound * inner->sensitivities[id] > most_cost) {
            most_cost = bound * inner->sensitivities[id];
            out->culprit = id;
        }
    }
    HX_CLEANUP(hx_errors_clear) hx_errors found = {0};
    HX_TRY(hx_propagate(model, own, deviations, &found));
    for (hx_id id = 0; id < model->count; id++) {
        hx_checkpoint point = hx_checkpoint_at(&found, id, front->max_error);
        consider(out, point, written_as[id]);
        if (model->nodes[id].code == HX_SEM_OUTPUT)
            out->error = fmax(out->error, point.error);
    }
    for (hx_id id = 0; errors && id < inner->parts.count; id++) {
        hx_id same = inner->parts.items[id].same;
        errors[id] =
            same == HX_NONE ? own_bound(&noise[id], deviations) : hx_error_bound(&found, same);
    }
    return HX_OK;
}
