/* MLIR's generic form: aliases for the types, then each function, then the Program. */
#include "ir/program.h"
#include "ir/syntax.h"

#include <inttypes.h>
#include <string.h>

typedef struct printer {
    hx_text *text;
    hx_interner types;     /* of all regions; a type's number is its alias */
    hx_interner visited;   /* regions whose callees have been printed */
    hx_interner functions; /* those that have been printed */
    hx_interner symbols;   /* in step with `functions` */
} printer;

/* One region. Its values are numbered in the order of the text, after a prefix for its level. */
typedef struct block {
    printer *printer;
    hx_text *text;
    const hx_program *program;
    const uint32_t *numbers;
    int level;
} block;

static void clear_printer(printer *p)
{
    hx_release(p->text);
    hx_interner_clear(&p->types);
    hx_interner_clear(&p->visited);
    hx_interner_clear(&p->functions);
    hx_interner_clear(&p->symbols);
}

static uint32_t *number_values(const hx_program *program)
{
    uint32_t *numbers = hx_allocate(program->values.count, sizeof *numbers);
    if (!numbers)
        return NULL;
    uint32_t next = 0;
    for (size_t i = 0; i < program->inputs.count; i++)
        numbers[program->inputs.items[i]] = next++;
    for (size_t i = 0; i < program->materials.count; i++)
        numbers[program->materials.items[i].id] = next++;
    for (size_t i = 0; i < program->ops.count; i++)
        for (hx_id k = 0; k < program->ops.items[i].result_count; k++)
            numbers[program->ops.items[i].first_result + k] = next++;
    return numbers;
}

enum {
    NAMES = 1,
    TYPES = 2
};

/* `ids` is NULL for the consecutive ids from `first`. */
static void print_values(const block *b, const hx_id *ids, hx_id first, size_t count,
                         unsigned parts)
{
    for (size_t i = 0; i < count; i++) {
        hx_id id = ids ? ids[i] : first + (hx_id)i;
        const char *separator = i > 0 ? ", " : "";
        if (parts & NAMES && b->level == 0)
            hx_print(b->text, "%s%%%u", separator, b->numbers[id]);
        else if (parts & NAMES)
            hx_print(b->text, "%s%%r%d.%u", separator, b->level, b->numbers[id]);
        if (parts & TYPES) {
            uint32_t alias =
                hx_intern(&b->printer->types, hx_type_of(b->program, id), sizeof(hx_state));
            b->text->failed |= alias == HX_NONE;
            hx_print(b->text, "%s!t%u", parts & NAMES ? ": " : separator, alias);
        }
    }
}

static size_t region_count(const hx_op *op)
{
    size_t count = 0;
    while (count < HX_MAX_REGIONS && op->regions[count])
        count++;
    return count;
}

static bool calls_functions(const hx_op *op)
{
    for (size_t i = 0; i < region_count(op); i++)
        if (!op->regions[i]->name)
            return false;
    return hx_op_may_call(op->def);
}

static void print_callee(const block *b, const hx_program *function)
{
    uint32_t number = hx_interner_find(&b->printer->functions, &function, sizeof(hx_program *));
    if (number == HX_NONE)
        return; /* printing it failed */
    hx_print(b->text, "@");
    hx_print_string(b->text, hx_interned_key(&b->printer->symbols, number));
}

static hx_text *begin_attribute(hx_text *text, size_t *count, const char *name)
{
    hx_print(text, "%s%s = ", (*count)++ == 0 ? " {" : ", ", name);
    return text;
}

static void print_attributes(const block *b, const hx_op *op)
{
    hx_text *text = b->text;
    size_t count = 0;
    if (calls_functions(op)) {
        hx_print(begin_attribute(text, &count, "callee"), "%s", op->regions[1] ? "[" : "");
        for (size_t i = 0; i < region_count(op); i++) {
            hx_print(text, "%s", i > 0 ? ", " : "");
            print_callee(b, op->regions[i]);
        }
        hx_print(text, "%s", op->regions[1] ? "]" : "");
    }
    for (size_t i = 0; i < hx_op_attribute_count(op->def); i++) {
        const hx_attribute_def *def = &op->def->attributes[i];
        hx_print_attribute(begin_attribute(text, &count, def->name), def, &op->attributes[i]);
    }
    if (op->implementation)
        hx_print_string(begin_attribute(text, &count, "implementation"), op->implementation);
    if (op->lowering)
        hx_print_string(begin_attribute(text, &count, "lowering"), op->lowering);
    if (op->ntt_algorithm)
        hx_print_string(begin_attribute(text, &count, "ntt_algorithm"), op->ntt_algorithm);
    if (op->ntt_width)
        hx_print(begin_attribute(text, &count, "ntt_width"), "%u", op->ntt_width);
    hx_print(text, "%s", count > 0 ? "}" : "");
}

static void indent(const block *b)
{
    hx_print(b->text, "%*s", 2 * b->level + 2, "");
}

static void print_head(const block *b, const char *name, const hx_op *op)
{
    indent(b);
    print_values(b, NULL, op->first_result, op->result_count, NAMES);
    hx_print(b->text, "%s", op->result_count > 0 ? " = " : "");
    if (op->def && hx_op_in_dialect(op->def, "tensor"))
        hx_print(b->text, "\"" HX_TENSOR_PREFIX "%s\"", name);
    else
        hx_print_string(b->text, name);
    hx_print(b->text, "(");
    print_values(b, op->operands, 0, op->operand_count, NAMES);
    hx_print(b->text, ")");
}

static void print_signature(const block *b, const hx_op *op)
{
    hx_print(b->text, " : (");
    print_values(b, op->operands, 0, op->operand_count, TYPES);
    hx_print(b->text, ") -> %s", op->result_count == 1 ? "" : "(");
    print_values(b, NULL, op->first_result, op->result_count, TYPES);
    hx_print(b->text, "%s\n", op->result_count == 1 ? "" : ")");
}

static void print_material(const block *b, const hx_material *material)
{
    hx_op reference = {.first_result = material->id, .result_count = 1};
    print_head(b, "heliox.material", &reference);
    hx_print(b->text, " {name = ");
    hx_print_string(b->text, material->name);
    hx_print(b->text, "}");
    print_signature(b, &reference);
}

static void print_block(printer *p, const hx_program *program, int level, bool foreign);

static void print_op(const block *b, const hx_op *op)
{
    print_head(b, hx_op_name(op), op);
    size_t regions = calls_functions(op) ? 0 : region_count(op);
    for (size_t i = 0; i < regions; i++) {
        hx_print(b->text, "%s{\n", i == 0 ? " (" : ", ");
        print_block(b->printer, op->regions[i], b->level + 1, op->unknown != NULL);
        indent(b);
        hx_print(b->text, "}%s", i + 1 == regions ? ")" : "");
    }
    if (!op->unknown)
        print_attributes(b, op);
    else if (*op->unknown->attributes)
        hx_print(b->text, " {%s}", op->unknown->attributes);
    print_signature(b, op);
    if (b->text->length > HX_MAX_TEXT_BYTES && !b->text->failed) {
        hx_set_error(HX_ERROR_ARGUMENT,
                     "program_print: the text would be over %zu bytes; move what repeats into "
                     "loops or functions",
                     HX_MAX_TEXT_BYTES);
        b->text->failed = true;
    }
}

/* A `foreign` region, of an unknown operation, may end in that dialect's own terminator. */
static void print_block(printer *p, const hx_program *program, int level, bool foreign)
{
    HX_LOCAL uint32_t *numbers = number_values(program);
    p->text->failed |= !numbers;
    if (p->text->failed)
        return;
    const block *b = &(block){p, p->text, program, numbers, level};
    hx_print(b->text, "%*s^bb0(", 2 * level, "");
    print_values(b, program->inputs.items, 0, program->inputs.count, NAMES | TYPES);
    hx_print(b->text, "):\n");
    for (size_t i = 0; i < program->materials.count; i++)
        print_material(b, &program->materials.items[i]);
    for (size_t i = 0; i < program->ops.count && !b->text->failed; i++)
        print_op(b, &program->ops.items[i]);
    if (foreign && program->outputs.count == 0)
        return;
    hx_op yield = {.operands = program->outputs.items, .operand_count = program->outputs.count};
    print_head(b, "heliox.yield", &yield);
    print_signature(b, &yield);
}

/* The function's name, followed by numbers while that is another function's symbol. */
static const char *new_symbol(printer *p, const hx_program *function)
{
    HX_AUTO hx_text *symbol = hx_text_create();
    hx_print(symbol, "%s", function->name);
    while (symbol && !symbol->failed) {
        if (hx_interner_find(&p->symbols, symbol->chars, symbol->length + 1) == HX_NONE)
            return hx_intern_text(&p->symbols, symbol->chars, symbol->length);
        hx_print(symbol, ".%zu", p->symbols.entries.count);
    }
    return NULL;
}

static void print_function(printer *p, const hx_program *function)
{
    if (hx_interner_find(&p->functions, &function, sizeof(hx_program *)) != HX_NONE)
        return;
    const char *symbol = new_symbol(p, function);
    if (!symbol || hx_intern(&p->functions, &function, sizeof(hx_program *)) == HX_NONE) {
        p->text->failed = true;
        return;
    }
    hx_print(p->text, "\"heliox.function\"() ({\n");
    print_block(p, function, 0, false);
    hx_print(p->text, "}) {sym_name = ");
    hx_print_string(p->text, symbol);
    hx_print(p->text, "} : () -> ()\n");
}

/* Every function that a Program reaches, each after those that it calls. */
static void print_functions(printer *p, const hx_program *program)
{
    if (program->nesting == 0 ||
        hx_interner_find(&p->visited, &program, sizeof(hx_program *)) != HX_NONE)
        return;
    p->text->failed |= hx_intern(&p->visited, &program, sizeof(hx_program *)) == HX_NONE;
    for (size_t i = 0; i < program->ops.count && !p->text->failed; i++) {
        const hx_op *op = &program->ops.items[i];
        for (size_t k = 0; k < region_count(op); k++) {
            print_functions(p, op->regions[k]);
            if (calls_functions(op))
                print_function(p, op->regions[k]);
        }
    }
}

hx_text *hx_program_print(const hx_program *program)
{
    const char *preset;
    if (!hx_check("program_print", program, &hx_program_class) ||
        hx_find_preset(program->params, &preset) != HX_OK)
        return NULL;
    HX_CLEANUP(clear_printer) printer p = {.text = hx_text_create()};
    if (!p.text)
        return NULL;
    print_functions(&p, program);
    hx_print(p.text, "\"heliox.program\"() ({\n");
    print_block(&p, program, 0, false);
    if (program->params == &hx_no_params)
        hx_print(p.text, "}) {params = \"" HX_NO_PARAMS_WORD "\"");
    else
        hx_print(p.text, "}) {params = \"%016" PRIx64 "\"", program->params->id);
    if (preset)
        hx_print(p.text, ", preset = \"%s\"", preset);
    hx_print(p.text, "} : () -> ()\n");
    if (p.text->failed)
        return NULL;

    hx_text *text = hx_text_create();
    for (uint32_t alias = 0; alias < p.types.entries.count; alias++) {
        hx_print(text, "!t%u = ", alias);
        hx_print_type(text, program->params, hx_interned_key(&p.types, alias));
        hx_print(text, "\n");
    }
    hx_print(text, "%s", hx_text_so_far(p.text));
    return hx_text_finish(text);
}
