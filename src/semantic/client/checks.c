/* A contract may come from a file, so nothing in it is taken on trust. */
#include "semantic/client/checks.h"

#include "params/raising.h"
#include "semantic/client/packing.h"

#include <math.h>
#include <string.h>

#define MAX_NAME_BYTES 255

static hx_status require(bool holds, const char *what)
{
    return holds ? HX_OK : hx_fail(HX_ERROR_FORMAT, "contract: %s", what);
}

static bool is_power_of_two(size_t n)
{
    return n > 0 && (n & (n - 1)) == 0;
}

/* Names reach terminals, so they have no control characters. */
static bool is_name(const char *name)
{
    size_t length = name ? strlen(name) : 0;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || name[i] == 0x7f)
            return false;
    return length > 0 && length <= MAX_NAME_BYTES;
}

static bool is_modest(const size_t *extents, size_t rank)
{
    size_t count = 1;
    for (size_t axis = 0; axis < rank; count *= extents[axis++])
        if (extents[axis] == 0 || extents[axis] > HX_MAX_ENTRIES / count)
            return false;
    return true;
}

/* `size` is of the tensor that it reads. */
static hx_status check_view(const hx_contract *contract, const hx_slot_view *view, size_t size)
{
    HX_TRY(require(view->depth <= contract->params->depth, "a view is past the last depth"));
    HX_TRY(require(view->rank <= HX_MAX_VIEW_RANK && is_modest(view->extents, view->rank),
                   "a view is empty or too large"));
    hx_grid grid = hx_grid_of(view, contract->width);
    HX_TRY(require(grid.blocks * grid.period <= HX_MAX_ENTRIES, "a view is too large"));
    bool inside = view->offset < size;
    int64_t least = inside ? (int64_t)view->offset : 0, most = least;
    for (size_t axis = 0; inside && axis < view->rank; axis++) {
        int64_t stride = view->strides[axis];
        inside = stride >= -(int64_t)size && stride <= (int64_t)size;
        if (inside)
            *(stride < 0 ? &least : &most) += stride * (int64_t)(view->extents[axis] - 1);
    }
    return require(inside && least >= 0 && most < (int64_t)size, "a view leaves its tensor");
}

/* Some order of its axes is then row-major. */
static bool has_each_number_once(const hx_slot_view *view, size_t size)
{
    size_t covered = 1;
    for (size_t round = 0; round < view->rank; round++)
        for (size_t axis = 0; axis < view->rank; axis++)
            if (view->strides[axis] == (int64_t)covered)
                covered *= view->extents[axis];
    return covered == size && hx_grid_of(view, 1).entries == size;
}

static hx_status check_columns(const hx_port *port)
{
    size_t columns = hx_column_count(port);
    HX_TRY(require(port->range_count == 1 || port->range_count == columns,
                   "a port has neither one range nor one for each column"));
    for (size_t i = 0; i < port->range_count; i++)
        HX_TRY(require(isfinite(port->lows[i]) && isfinite(port->highs[i]) &&
                           port->lows[i] <= port->highs[i],
                       "a range is empty or not finite"));
    for (size_t i = 0; port->column_names && i < columns; i++)
        HX_TRY(require(is_name(port->column_names[i]), "a column has a bad name"));
    return HX_OK;
}

static hx_status check_finishing(const hx_port *port, bool is_output)
{
    const hx_finishing *how = &port->finishing;
    if (how->function == HX_FINISH_NONE && how->label_count == 0 && !how->has_text)
        return HX_OK;
    HX_TRY(
        require(is_output && how->function <= HX_FINISH_ARGMAX && port->shape.rank > port->has_rows,
                "a port has a bad last step"));
    HX_TRY(require(how->label_count == port->shape.shape[port->shape.rank - 1] ||
                       (how->label_count == 0 && !how->has_text),
                   "a port does not label each class"));
    for (size_t i = 0; i < how->label_count; i++)
        HX_TRY(require(how->has_text ? hx_is_semantic_name(how->labels[i])
                                     : hx_is_whole_label(how->labels[i]),
                       "a class has a bad label"));
    return HX_OK;
}

static hx_status check_port(const hx_contract *contract, const hx_port *port, bool is_output)
{
    HX_TRY(require(is_name(port->name), "a port has a bad name"));
    HX_TRY(require(port->shape.rank <= HX_MAX_TENSOR_RANK &&
                       is_modest(port->shape.shape, port->shape.rank) &&
                       (port->shape.rank > 0 || !port->has_rows),
                   "a port has a bad shape"));
    HX_TRY(check_columns(port));
    HX_TRY(check_finishing(port, is_output));
    size_t size = hx_batch_size(&port->shape);
    for (size_t i = 0; i < port->view_count; i++) {
        HX_TRY(require(port->views[i].source == HX_VIEW_NUMBERS, "a port views other numbers"));
        HX_TRY(check_view(contract, &port->views[i], size));
    }
    if (!is_output)
        return require(!(port->per_sample && port->has_rows), "an input has two roles");
    return require(!port->is_public && port->view_count == 1 &&
                       has_each_number_once(port->views, size),
                   "an output must be secret, and have one view of all its numbers");
}

/* What the inputs so far have, for a later port to agree with. */
typedef struct roles {
    size_t most_rows;
    bool per_sample;
} roles;

static hx_status check_ports(const hx_contract *contract, bool are_outputs, roles *seen)
{
    const hx_port *ports = are_outputs ? contract->outputs : contract->inputs;
    size_t count = are_outputs ? contract->output_count : contract->input_count;
    HX_TRY(require(count > 0, "it needs an input and an output"));
    HX_CLEANUP(hx_interner_clear) hx_interner names = {0};
    for (size_t i = 0; i < count; i++) {
        const hx_port *port = &ports[i];
        HX_TRY(check_port(contract, port, are_outputs));
        uint32_t number = hx_intern(&names, port->name, strlen(port->name));
        if (number == HX_NONE)
            return hx_failure();
        HX_TRY(require(number == i, "two ports have one name"));
        if (!are_outputs && port->has_rows && seen->most_rows == 0)
            seen->most_rows = port->shape.shape[0];
        seen->per_sample |= !are_outputs && port->per_sample;
        HX_TRY(require(!port->has_rows || port->shape.shape[0] == seen->most_rows,
                       "its tables differ in their rows"));
        HX_TRY(require(!port->per_sample || seen->per_sample, "no input has samples"));
    }
    return HX_OK;
}

static hx_status check_keys(const hx_contract *contract)
{
    for (size_t i = 0; i < contract->key_count; i++) {
        const hx_key_need *key = &contract->keys[i];
        HX_TRY(require(
            hx_is_evaluation_key(key->kind) && (key->kind == HX_ROTATION_KEY) == (key->step != 0) &&
                key->step == hx_normal_step(contract->params, key->step) &&
                key->depth <= (key->kind == HX_RAISING_KEY ? 0 : contract->params->depth),
            "a key has a bad kind, step or depth"));
        HX_TRY(require(i == 0 || key[-1].kind < key->kind ||
                           (key[-1].kind == key->kind && key[-1].step < key->step),
                       "its keys are out of order"));
        if (key->kind == HX_RAISING_KEY && hx_check_raising("contract", contract->params) != HX_OK)
            return hx_fail(HX_ERROR_FORMAT, "%s", hx_error_message());
    }
    return HX_OK;
}

hx_status hx_check_contract(const hx_contract *contract)
{
    if (!hx_check("contract", contract->params, &hx_params_class))
        return hx_failure();
    HX_TRY(require(is_power_of_two(contract->width) && is_power_of_two(contract->lanes) &&
                       contract->lanes <= contract->params->n / 2 / contract->width,
                   "its width and lanes do not fit the slots"));
    HX_TRY(require(isfinite(contract->max_error) && contract->max_error > 0,
                   "its max_error is not positive"));
    roles seen = {0};
    HX_TRY(check_ports(contract, false, &seen));
    HX_TRY(check_ports(contract, true, &seen));
    for (size_t i = 0; i < contract->row_view_count; i++) {
        const hx_slot_view *view = &contract->row_views[i];
        HX_TRY(require(view->source == HX_VIEW_ROW_MASK || view->source == HX_VIEW_ROW_WEIGHT,
                       "a view of the rows has a bad source"));
        HX_TRY(check_view(contract, view, seen.most_rows));
    }
    return check_keys(contract);
}
