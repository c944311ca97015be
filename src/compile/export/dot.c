/* A Program as a Graphviz picture. Nodes are named by number, so a user's text is only in labels.
 */
#include "base/text.h"
#include "ir/program.h"
#include "ir/syntax.h"

#include <heliox/export.h>
#include <string.h>

#define MAX_LABEL_CHARS 200 /* in a line */

typedef struct picture {
    hx_text *text, *edges; /* an edge within a cluster would draw both of its ends into it */
    hx_interner regions;   /* by address; a region's number is in the names of its nodes */
} picture;

static void clear_picture(picture *p)
{
    hx_release(p->text);
    hx_release(p->edges);
    hx_interner_clear(&p->regions);
}

/* Graphviz reads escapes and entities in a label, so what could start either is spelled out. */
static void print_label(hx_text *text, const char *chars)
{
    size_t i = 0;
    for (; chars[i] && i < MAX_LABEL_CHARS; i++) {
        char c = chars[i];
        if (c < ' ' || c > '~')
            hx_print(text, "\\\\%02X", (unsigned char)c);
        else if (c == '&')
            hx_print(text, "&amp;");
        else
            hx_print(text, "%s%c", c == '"' || c == '\\' ? "\\" : "", c);
    }
    hx_print(text, "%s", chars[i] ? "..." : "");
}

/* Takes over the line. */
static void add_line(hx_text *text, hx_text *line)
{
    text->failed |= !line || line->failed;
    hx_print(text, "\\n");
    print_label(text, hx_text_so_far(line));
    hx_release(line);
}

static void add_choice(hx_text *text, const char *name, const char *choice)
{
    if (!choice)
        return;
    hx_print(text, "\\n%s = ", name);
    print_label(text, choice);
}

/* The node that defines a value is named after it, or after the operation's first result. */
static void draw_source(hx_text *text, uint32_t region, const hx_program *program, hx_id id,
                        const char *shape, const char *name)
{
    hx_print(text, "  r%u_v%u [shape=%s, label=\"", region, id, shape);
    print_label(text, name);
    hx_text *type = hx_text_create();
    hx_print_type(type, program->params, hx_type_of(program, id));
    add_line(text, type);
    hx_print(text, "\"];\n");
}

static void draw_operation(hx_text *text, uint32_t region, size_t index, const hx_op *op)
{
    hx_print(text, "  r%u_o%zu [label=\"", region, index);
    print_label(text, hx_op_name(op));
    for (size_t i = 0; i < hx_op_attribute_count(op->def); i++) {
        hx_text *line = hx_text_create();
        hx_print(line, "%s = ", op->def->attributes[i].name);
        hx_print_attribute(line, &op->def->attributes[i], &op->attributes[i]);
        add_line(text, line);
    }
    add_choice(text, "implementation", op->implementation);
    add_choice(text, "lowering", op->lowering);
    add_choice(text, "ntt_algorithm", op->ntt_algorithm);
    if (op->ntt_width)
        hx_print(text, "\\nntt_width = %u", op->ntt_width);
    hx_print(text, "\"%s];\n", op->unknown ? ", style=dashed" : "");
}

/* `definers` has, by value, 1 + the index of its operation, or 0. An index past the operations is
 * the region's yield. */
static void draw_operands(const picture *p, uint32_t region, const size_t *definers,
                          const hx_id *operands, size_t count, size_t index)
{
    for (size_t k = 0; k < count; k++) {
        size_t definer = definers[operands[k]];
        hx_print(p->edges, "  r%u_%c%zu -> r%u_o%zu;\n", region, definer ? 'o' : 'v',
                 definer ? definer - 1 : operands[k], region, index);
    }
}

static uint32_t draw_cluster(picture *p, const hx_program *region, const char *label);

static void draw_block(picture *p, const hx_program *program, uint32_t region)
{
    HX_LOCAL size_t *definers = hx_allocate(program->values.count, sizeof *definers);
    p->text->failed |= !definers;
    if (!definers)
        return;
    for (size_t i = 0; i < program->inputs.count; i++)
        draw_source(p->text, region, program, program->inputs.items[i], "ellipse", "input");
    for (size_t i = 0; i < program->materials.count; i++)
        draw_source(p->text, region, program, program->materials.items[i].id, "note",
                    program->materials.items[i].name);
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        draw_operation(p->text, region, i, op);
        draw_operands(p, region, definers, op->operands, op->operand_count, i);
        for (hx_id r = 0; r < op->result_count; r++)
            definers[op->first_result + r] = i + 1;
        for (size_t k = 0; k < HX_MAX_REGIONS && op->regions[k]; k++) {
            const hx_program *inner = op->regions[k];
            const char *branch = k == 0 ? "first region" : "second region";
            uint32_t number = draw_cluster(p, inner, inner->name ? inner->name : branch);
            hx_print(p->edges, "  r%u_o%zu -> r%u_o%zu [style=dotted];\n", number, inner->ops.count,
                     region, i);
        }
    }
    hx_print(p->text, "  r%u_o%zu [shape=ellipse, label=\"yield\"];\n", region, program->ops.count);
    draw_operands(p, region, definers, program->outputs.items, program->outputs.count,
                  program->ops.count);
}

/* Unless it has been drawn. Returns its number, counted from 1. */
static uint32_t draw_cluster(picture *p, const hx_program *region, const char *label)
{
    size_t drawn = p->regions.entries.count;
    uint32_t number = hx_intern(&p->regions, &region, sizeof(hx_program *));
    p->text->failed |= number == HX_NONE;
    if (number == drawn) {
        hx_print(p->text, "  subgraph cluster_%u {\n  label=\"", number + 1);
        print_label(p->text, label);
        hx_print(p->text, "\";\n");
        draw_block(p, region, number + 1);
        hx_print(p->text, "  }\n");
    }
    return number + 1;
}

hx_text *hx_program_export_dot(const hx_program *program)
{
    if (!hx_check("program_export_dot", program, &hx_program_class))
        return NULL;
    HX_CLEANUP(clear_picture) picture p = {.text = hx_text_create(), .edges = hx_text_create()};
    if (!p.text || !p.edges)
        return NULL;
    hx_print(p.text, "digraph program {\n  node [shape=box, fontname=\"monospace\"];\n");
    draw_block(&p, program, 0);
    hx_print(p.text, "%s}\n", hx_text_so_far(p.edges));
    return p.edges->failed ? NULL : hx_text_finish(hx_take(&p.text));
}
