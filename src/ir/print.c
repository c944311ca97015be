/* MLIR's generic form. Types are written out once, as aliases, above the operations. */
#include "base/text.h"
#include "ir/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct printer {
    hx_text *text;
    hx_interner *types; /* of all regions; a type's number is its alias */
    const hx_program *program;
    int level; /* 1 inside a region, whose values have their own prefix */
} printer;

/* Ranges of ids, such as "0-7,10". */
static void print_primes(hx_text *text, hx_basis primes)
{
    const char *separator = "";
    hx_print(text, "\"");
    for (unsigned first = hx_basis_next(primes, 0); first < HX_MAX_PRIMES; separator = ",") {
        unsigned end = first + 1;
        while (end < HX_MAX_PRIMES && hx_basis_has(primes, end))
            end++;
        hx_print(text, "%s%u", separator, first);
        if (end > first + 1)
            hx_print(text, "-%u", end - 1);
        first = hx_basis_next(primes, end);
    }
    hx_print(text, "\"");
}

/* Every digit of a finite double, with a point whatever the locale's separator. */
static void print_real(hx_text *text, double real)
{
    char digits[40];
    (void)snprintf(digits, sizeof digits, "%.16e", real);
    size_t whole = strspn(digits, "-0123456789");
    hx_print(text, "%.*s.%s", (int)whole, digits, strpbrk(digits + whole, "0123456789"));
}

static void print_type(hx_text *text, const hx_state *type)
{
    if (type->kind == HX_TABLE) {
        hx_print(text, "!rns.table<primes = ");
        print_primes(text, type->primes);
        hx_print(text, ", columns = %u>", type->components);
        return;
    }
    hx_print(text, "!%s.", type->kind == HX_POLYNOMIAL ? "rns" : "ckks");
    for (const char *c = hx_kind_name(type->kind); *c; c++)
        hx_print(text, "%c", *c == ' ' ? '_' : *c);
    hx_print(text, "<primes = ");
    print_primes(text, type->primes);
    hx_print(text, ", domain = %s, form = %s",
             type->domain == HX_NTT_DOMAIN ? "ntt" : "coefficient",
             type->form == HX_MONTGOMERY_FORM ? "montgomery" : "standard");
    if (type->kind == HX_CIPHERTEXT)
        hx_print(text, ", components = %u", type->components);
    if (type->kind != HX_POLYNOMIAL)
        hx_print(text, ", depth = %u", type->depth);
    if (type->scale != 0) {
        hx_print(text, ", scale = ");
        print_real(text, type->scale);
    }
    if (type->log_gap > 0)
        hx_print(text, ", gap = %u", 1U << type->log_gap);
    if (type->lazy)
        hx_print(text, ", lazy = true");
    if (type->kind == HX_ROTATION_KEY)
        hx_print(text, ", step = %d", type->step);
    for (unsigned d = 0; hx_switches_keys(type->kind) && d < hx_key_digit_count(type); d++) {
        hx_print(text, "%s", d == 0 ? ", digits = [" : ", ");
        print_primes(text, hx_key_digit(type, d));
        hx_print(text, "%s", d + 1 == hx_key_digit_count(type) ? "]" : "");
    }
    if (type->batch.rank > 0)
        hx_print(text, ", batch = %s", hx_batch_text(&type->batch).chars);
    hx_print(text, ">");
}

enum {
    NAMES = 1,
    TYPES = 2
};

/* `ids` is NULL for the consecutive ids from `first`. */
static void print_values(const printer *p, const hx_id *ids, hx_id first, size_t count,
                         unsigned parts)
{
    for (size_t i = 0; i < count; i++) {
        hx_id id = ids ? ids[i] : first + (hx_id)i;
        hx_print(p->text, "%s", i > 0 ? ", " : "");
        if (parts & NAMES)
            hx_print(p->text, "%%%.*s%u%s", p->level, "r", id, parts & TYPES ? ": " : "");
        if (parts & TYPES) {
            uint32_t alias = hx_intern(p->types, hx_type_of(p->program, id), sizeof(hx_state));
            p->text->failed |= alias == HX_NONE;
            hx_print(p->text, "!t%u", alias);
        }
    }
}

static void print_attributes(hx_text *text, const hx_op *op)
{
    size_t count = hx_op_attribute_count(op->def);
    for (size_t i = 0; i < count; i++) {
        const hx_attribute *value = &op->attributes[i];
        hx_print(text, "%s%s = ", i == 0 ? " {" : ", ", op->def->attributes[i].name);
        switch (op->def->attributes[i].type) {
        case HX_INTEGER:
            hx_print(text, "%" PRId64, value->integer);
            break;
        case HX_REAL:
            print_real(text, value->real);
            break;
        case HX_PRIMES:
            print_primes(text, value->primes);
            break;
        case HX_WORD:
            hx_print(text, "\"%s\"", value->word);
            break;
        case HX_IDENTITY:
            hx_print(text, "\"%016" PRIx64 "\"", value->identity);
            break;
        }
    }
    if (op->implementation)
        hx_print(text, "%simplementation = \"%s\"", count == 0 ? " {" : ", ", op->implementation);
    hx_print(text, "%s", count > 0 || op->implementation ? "}" : "");
}

static void indent(const printer *p)
{
    hx_print(p->text, "%*s", 2 * p->level + 2, "");
}

static void print_head(const printer *p, const char *name, const hx_op *op)
{
    indent(p);
    print_values(p, NULL, op->first_result, op->result_count, NAMES);
    hx_print(p->text, "%s\"%s\"(", op->result_count > 0 ? " = " : "", name);
    print_values(p, op->operands, 0, op->operand_count, NAMES);
    hx_print(p->text, ")");
}

static void print_signature(const printer *p, const hx_op *op)
{
    hx_print(p->text, " : (");
    print_values(p, op->operands, 0, op->operand_count, TYPES);
    hx_print(p->text, ") -> %s", op->result_count == 1 ? "" : "(");
    print_values(p, NULL, op->first_result, op->result_count, TYPES);
    hx_print(p->text, "%s\n", op->result_count == 1 ? "" : ")");
}

static void print_material(const printer *p, size_t number)
{
    const hx_material *material = &p->program->materials.items[number];
    hx_op reference = {.first_result = material->id, .result_count = 1};
    print_head(p, "heliox.material", &reference);
    hx_print(p->text, " {name = \"%s\"}", material->name);
    print_signature(p, &reference);
}

static void print_block(const printer *p)
{
    const hx_program *program = p->program;
    hx_print(p->text, "%*s^bb0(", 2 * p->level, "");
    print_values(p, program->inputs.items, 0, program->inputs.count, NAMES | TYPES);
    hx_print(p->text, "):\n");
    for (size_t i = 0; i < program->materials.count; i++)
        print_material(p, i);
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        print_head(p, op->def->name, op);
        if (op->regions[0]) {
            hx_print(p->text, " ({\n");
            print_block(&(printer){p->text, p->types, op->regions[0], p->level + 1});
            indent(p);
            hx_print(p->text, "})");
        }
        print_attributes(p->text, op);
        print_signature(p, op);
    }
    hx_op yield = {.operands = program->outputs.items, .operand_count = program->outputs.count};
    print_head(p, "heliox.yield", &yield);
    print_signature(p, &yield);
}

hx_text *hx_program_print(const hx_program *program)
{
    if (!hx_check("program_print", program, &hx_program_class))
        return NULL;
    HX_CLEANUP(hx_interner_clear) hx_interner types = {0};
    HX_AUTO hx_text *block = hx_text_create();
    if (!block)
        return NULL;
    print_block(&(printer){block, &types, program, 0});
    if (block->failed)
        return NULL;

    hx_text *text = hx_text_create();
    for (uint32_t alias = 0; alias < types.entries.count; alias++) {
        hx_print(text, "!t%u = ", alias);
        print_type(text, hx_interned_key(&types, alias));
        hx_print(text, "\n");
    }
    hx_print(text, "\"heliox.program\"() ({\n%s}) {params = \"%016" PRIx64 "\"} : () -> ()\n",
             hx_text_so_far(block), program->params->id);
    return hx_text_finish(text);
}
