/* The public queries of a Program's operations and values. */
#include "engine/capture.h"
#include "ir/syntax.h"

_Static_assert(HX_IR_NONE == HX_NONE, "ids and indices pass unchanged");

static bool check_id(const char *call, const hx_program *program, hx_id id)
{
    return hx_check(call, program, &hx_program_class) &&
           hx_check_index(call, "value", id, program->values.count);
}

static const hx_op *op_at(const char *call, const hx_program *program, size_t operation)
{
    return hx_check(call, program, &hx_program_class) &&
                   hx_check_index(call, "operation", operation, program->ops.count)
               ? &program->ops.items[operation]
               : NULL;
}

size_t hx_ir_input_count(const hx_program *program)
{
    return hx_check("ir_input_count", program, &hx_program_class) ? program->inputs.count : 0;
}

hx_id hx_ir_input(const hx_program *program, size_t index)
{
    return hx_check("ir_input", program, &hx_program_class) &&
                   hx_check_index("ir_input", "input", index, program->inputs.count)
               ? program->inputs.items[index]
               : HX_NONE;
}

size_t hx_ir_output_count(const hx_program *program)
{
    return hx_check("ir_output_count", program, &hx_program_class) ? program->outputs.count : 0;
}

hx_id hx_ir_output(const hx_program *program, size_t index)
{
    return hx_check("ir_output", program, &hx_program_class) &&
                   hx_check_index("ir_output", "output", index, program->outputs.count)
               ? program->outputs.items[index]
               : HX_NONE;
}

hx_value *hx_ir_type(const hx_program *program, hx_id id)
{
    if (!check_id("ir_type", program, id))
        return NULL;
    HX_AUTO hx_program *scratch = hx_program_create(program->params);
    return scratch ? hx_symbol_of(scratch, hx_add_input(scratch, hx_type_of(program, id))) : NULL;
}

size_t hx_ir_definer(const hx_program *program, hx_id id)
{
    if (!check_id("ir_definer", program, id))
        return HX_NONE;
    /* Results are numbered in the order of their operations. */
    size_t low = 0;
    for (size_t high = program->ops.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const hx_op *op = &program->ops.items[middle];
        if (id < op->first_result)
            high = middle;
        else if (id - op->first_result >= op->result_count)
            low = middle + 1;
        else
            return middle;
    }
    return HX_NONE;
}

const char *hx_ir_material_name(const hx_program *program, hx_id id)
{
    if (!check_id("ir_material_name", program, id))
        return NULL;
    for (size_t i = 0; i < program->materials.count; i++)
        if (program->materials.items[i].id == id)
            return program->materials.items[i].name;
    return NULL;
}

size_t hx_ir_operation_count(const hx_program *program)
{
    return hx_check("ir_operation_count", program, &hx_program_class) ? program->ops.count : 0;
}

const char *hx_ir_name(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_name", program, operation);
    return op ? hx_op_name(op) : NULL;
}

hx_effects hx_ir_effects(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_effects", program, operation);
    return op ? hx_op_effects(op) : HX_UNKNOWN_EFFECTS;
}

size_t hx_ir_operand_count(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_operand_count", program, operation);
    return op ? op->operand_count : 0;
}

hx_id hx_ir_operand(const hx_program *program, size_t operation, size_t index)
{
    const hx_op *op = op_at("ir_operand", program, operation);
    return op && hx_check_index("ir_operand", "operand", index, op->operand_count)
               ? op->operands[index]
               : HX_NONE;
}

size_t hx_ir_result_count(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_result_count", program, operation);
    return op ? op->result_count : 0;
}

hx_id hx_ir_result(const hx_program *program, size_t operation, size_t index)
{
    const hx_op *op = op_at("ir_result", program, operation);
    return op && hx_check_index("ir_result", "result", index, op->result_count)
               ? op->first_result + (hx_id)index
               : HX_NONE;
}

hx_reads hx_ir_reads(const hx_program *program, size_t operation, size_t result, size_t operand,
                     hx_axis axis)
{
    const char *call = "ir_reads";
    const hx_op *op = op_at(call, program, operation);
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    if (!op || !hx_check_index(call, "result", result, op->result_count) ||
        !hx_check_index(call, "operand", operand, op->operand_count) ||
        !hx_check_index(call, "axis", axis, HX_AXIS_COUNT) ||
        hx_infer_op(program, op, &inferred) != HX_OK)
        return HX_UNKNOWN_READS;
    return hx_dependency_of(&inferred.call, result, operand).along[axis];
}

const hx_program *hx_ir_region(const hx_program *program, size_t operation, size_t index)
{
    const hx_op *op = op_at("ir_region", program, operation);
    return op && index < HX_MAX_REGIONS ? op->regions[index] : NULL;
}

const char *hx_ir_attribute(const hx_program *program, size_t operation, size_t index)
{
    const hx_op *op = op_at("ir_attribute", program, operation);
    return op && index < hx_op_attribute_count(op->def) ? op->def->attributes[index].name : NULL;
}

typedef struct attribute {
    const hx_attribute_def *def; /* NULL after a failure */
    hx_attribute value;
} attribute;

static attribute attribute_of(const char *call, const hx_program *program, size_t operation,
                              const char *name, hx_attribute_type type)
{
    const hx_op *op = op_at(call, program, operation);
    size_t index = op ? hx_find_attribute(call, op->def, name, type) : HX_NONE;
    return index == HX_NONE ? (attribute){0}
                            : (attribute){&op->def->attributes[index], op->attributes[index]};
}

hx_attribute_type hx_ir_attribute_type(const hx_program *program, size_t operation,
                                       const char *name)
{
    attribute found = attribute_of("ir_attribute_type", program, operation, name, 0);
    return found.def ? found.def->type : 0;
}

int64_t hx_ir_integer(const hx_program *program, size_t operation, const char *name)
{
    return attribute_of("ir_integer", program, operation, name, HX_INTEGER).value.integer;
}

double hx_ir_real(const hx_program *program, size_t operation, const char *name)
{
    return attribute_of("ir_real", program, operation, name, HX_REAL).value.real;
}

hx_text *hx_ir_attribute_text(const hx_program *program, size_t operation, const char *name)
{
    attribute found = attribute_of("ir_attribute_text", program, operation, name, 0);
    if (!found.def)
        return NULL;
    hx_text *text = hx_text_create();
    hx_print_attribute(text, found.def, &found.value);
    return hx_text_finish(text);
}

const char *hx_ir_implementation(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_implementation", program, operation);
    return op ? op->implementation : NULL;
}

const char *hx_ir_lowering(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_lowering", program, operation);
    return op ? op->lowering : NULL;
}

const char *hx_ir_ntt_algorithm(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_ntt_algorithm", program, operation);
    return op ? op->ntt_algorithm : NULL;
}

unsigned hx_ir_ntt_width(const hx_program *program, size_t operation)
{
    const hx_op *op = op_at("ir_ntt_width", program, operation);
    return op ? op->ntt_width : 0;
}
