/* The builder's Programs, inputs, constants and outputs. A call that is refused adds nothing. */
#include "semantic/front/build.h"

#include "engine/capture.h"
#include "ops/catalogue.h"

#include <math.h>
#include <string.h>

hx_program *hx_semantic_create(void)
{
    return hx_program_create(&hx_no_params);
}

bool hx_program_is_semantic(const hx_program *program)
{
    return hx_check("program_is_semantic", program, &hx_program_class) &&
           program->params == &hx_no_params;
}

bool hx_semantic_has_rows(const hx_value *value)
{
    return hx_check("semantic_has_rows", value, &hx_value_class) &&
           hx_is_tensor(value->state.kind) && hx_has_rows(&value->state);
}

static bool check_new_name(const hx_program *program, const hx_op_def *def, const char *name)
{
    const char *call = hx_op_short_name(def);
    if (!hx_check_semantic(call, program) || !hx_check_pointer(call, "the name", name))
        return false;
    for (const hx_op *op = program->ops.items; op && op < program->ops.items + program->ops.count;
         op++)
        if (op->def == def && strcmp(op->attributes[HX_SEM_NAME].string, name) == 0)
            return hx_fail_false(HX_ERROR_ARGUMENT,
                                 "%s: there is an %s \"%s\" already; choose another name", call,
                                 call, name);
    return true;
}

/* ---- Inputs ---- */

static hx_status read_input_type(const hx_semantic_input_options *options, hx_state *type)
{
    *type = (hx_state){.kind = options->is_public ? HX_TENSOR : HX_SECRET_TENSOR,
                       .dtype = HX_FLOAT64,
                       .params = hx_no_params.id};
    if (!hx_read_shape("input", options->shape, options->rank, &type->batch))
        return hx_failure();
    if ((unsigned)options->role > HX_ROLE_SHARED)
        return hx_fail(HX_ERROR_ARGUMENT, "input: the role is not an hx_role");
    if (options->role == HX_ROLE_TABLE && options->rank == 0)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "input: a table needs a shape, whose first extent is its most rows");
    if (!options->lows != !options->highs ||
        (options->lows && (options->low != 0 || options->high != 0)))
        return hx_fail(HX_ERROR_ARGUMENT, "input: give low and high, or else lows and highs");
    type->varies = options->role == HX_ROLE_SAMPLE  ? HX_BY_SAMPLE
                   : options->role == HX_ROLE_TABLE ? HX_BY_ROW
                                                    : 0;
    return hx_check_semantic_size("input", type);
}

static hx_dense *bound_of(const hx_state *type, const double *each, double all)
{
    return each ? hx_dense_create(&(hx_batch){1, {hx_entry_count(type)}}, each)
                : hx_dense_create(&(hx_batch){0}, &all);
}

char *hx_join_names(const char *call, const char *const *names, size_t count, size_t *bytes)
{
    *bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!hx_check_pointer(call, "a name in the list", names[i]))
            return NULL;
        *bytes += strlen(names[i]) + 1;
    }
    char *joined = hx_allocate(*bytes, 1), *end = joined;
    for (size_t i = 0; joined && i < count; i++)
        end = stpcpy(end, names[i]) + 1;
    return joined;
}

hx_value *hx_semantic_input(hx_program *program, const char *name,
                            const hx_semantic_input_options *options)
{
    hx_semantic_input_options read;
    hx_state type, result;
    if (!check_new_name(program, &hx_op_semantic_input, name) ||
        hx_read_options("input", options, &read, sizeof read) != HX_OK ||
        read_input_type(&read, &type) != HX_OK)
        return NULL;
    size_t bytes;
    HX_LOCAL char *columns =
        hx_join_names("input", read.columns, read.columns ? hx_entry_count(&type) : 0, &bytes);
    HX_LOCAL hx_dense *lows = bound_of(&type, read.lows, read.low);
    HX_LOCAL hx_dense *highs = bound_of(&type, read.highs, read.high);
    if (!columns || !lows || !highs)
        return NULL;
    hx_attribute attributes[] = {hx_borrowed(name, strlen(name) + 1), hx_dense_attribute(lows),
                                 hx_dense_attribute(highs), hx_borrowed(columns, bytes)};
    hx_op op = {.def = &hx_op_semantic_input, .operand_count = 1, .attributes = attributes};
    const hx_state *operands[] = {&type};
    hx_invocation trial = hx_invocation_of(&hx_no_params, &op, operands);
    if (hx_infer(&trial, &result) != HX_OK)
        return NULL;
    hx_id id = hx_add_input(program, &type);
    return hx_symbol_of(program, hx_apply(program, op.def, &id, 1, attributes));
}

/* ---- Constants ---- */

double *hx_read_reals(const char *call, const hx_tensor *tensor)
{
    if (!hx_check(call, tensor, &hx_tensor_class))
        return NULL;
    hx_dtype dtype = tensor->dtype;
    if (dtype != HX_FLOAT64 && dtype != HX_FLOAT32 && dtype != HX_INT64)
        return hx_fail_null(HX_ERROR_ARGUMENT,
                            "%s: the tensor is of %s; give float64, float32 or int64", call,
                            hx_dtype_names[dtype]);
    size_t bytes = hx_tensor_bytes(tensor), count = bytes / hx_dtype_bytes(dtype);
    HX_LOCAL void *raw = hx_allocate(bytes, 1);
    if (!raw || hx_tensor_read(tensor, raw, bytes) != HX_OK)
        return NULL;
    double *reals = hx_allocate(count, sizeof *reals);
    for (size_t i = 0; reals && i < count; i++)
        reals[i] = dtype == HX_FLOAT64   ? ((const double *)raw)[i]
                   : dtype == HX_FLOAT32 ? ((const float *)raw)[i]
                                         : (double)((const int64_t *)raw)[i];
    return reals;
}

static hx_dense *read_numbers(const char *call, const hx_program *program, const hx_tensor *tensor)
{
    hx_batch shape;
    if (!hx_check_semantic(call, program) || !hx_check(call, tensor, &hx_tensor_class) ||
        !hx_read_shape(call, tensor->shape, tensor->rank, &shape))
        return NULL;
    if (tensor->buffer->secrecy == HX_SECRET)
        return hx_fail_null(HX_ERROR_SECURITY,
                            "%s: a Program must not hold a secret; make the tensor an input", call);
    HX_LOCAL double *reals = hx_read_reals(call, tensor);
    for (size_t i = 0, count = hx_batch_size(&shape); reals && i < count; i++)
        if (!isfinite(reals[i]))
            return hx_fail_null(HX_ERROR_ARGUMENT, "%s: number %zu is %g, and must be finite", call,
                                i, reals[i]);
    return reals ? hx_dense_create(&shape, reals) : NULL;
}

static hx_value *add_constant(hx_program *program, const hx_dense *dense)
{
    return dense ? hx_symbol_of(program, hx_apply(program, &hx_op_semantic_constant, NULL, 0,
                                                  (hx_attribute[]){hx_dense_attribute(dense)}))
                 : NULL;
}

hx_value *hx_semantic_number(hx_program *program, double number)
{
    HX_LOCAL hx_dense *dense =
        hx_check_semantic("number", program) ? hx_dense_create(&(hx_batch){0}, &number) : NULL;
    return add_constant(program, dense);
}

hx_value *hx_semantic_constant(hx_program *program, const hx_tensor *numbers)
{
    HX_LOCAL hx_dense *dense = read_numbers("constant", program, numbers);
    return add_constant(program, dense);
}

static hx_value *copy_as_value(const char *call, const hx_program *program,
                               const hx_tensor *numbers)
{
    HX_LOCAL hx_dense *dense = read_numbers(call, program, numbers);
    if (!dense)
        return NULL;
    HX_AUTO hx_tensor *copy =
        hx_tensor_create(HX_FLOAT64, dense->numbers, dense->shape.shape, dense->shape.rank);
    hx_state type = {
        .kind = HX_TENSOR, .dtype = HX_FLOAT64, .params = hx_no_params.id, .batch = dense->shape};
    return hx_value_wrap(&hx_no_params, &type, copy);
}

hx_value *hx_semantic_material(hx_program *program, const char *name, const hx_tensor *numbers)
{
    HX_AUTO hx_value *value = copy_as_value("semantic_material", program, numbers);
    return value ? hx_program_material(program, name, value) : NULL;
}

hx_status hx_semantic_bind(hx_program *program, const char *name, const hx_tensor *numbers)
{
    HX_AUTO hx_value *value = copy_as_value("semantic_bind", program, numbers);
    return value ? hx_program_bind(program, name, value) : hx_failure();
}

/* ---- Outputs ---- */

hx_program *hx_semantic_output(hx_program *program, const char *name, const hx_value *value)
{
    if (!check_new_name(program, &hx_op_semantic_output, name) || !hx_check_symbol("output", value))
        return NULL;
    if (value->program != program)
        return hx_fail_null(HX_ERROR_STATE, "output: the value is a symbol of another Program; "
                                            "compute it from this Program's inputs");
    hx_attribute named = hx_borrowed(name, strlen(name) + 1);
    hx_id id = hx_apply(program, &hx_op_semantic_output, &value->id, 1, &named);
    return hx_add_output(program, id) == HX_OK ? program : NULL;
}
