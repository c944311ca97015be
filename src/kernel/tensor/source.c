/* A formula as CUDA: one statement for each term, in the words of formula_kernel.cuh. */
#include "base/text.h"
#include "kernel/tensor/formula.h"
#include "values/state.h"

_Static_assert(HX_FORMULA_AXES == HX_MAX_TENSOR_RANK, "the arguments hold any shape");

/* The texts of the files of these names, which the build embeds. */
extern const char hx_embedded_formula_layout_cuh[], hx_embedded_formula_kernel_cuh[];

static void print_value(hx_text *text, const hx_formula_term *term)
{
    static const char *const functions[] = {
        [HX_TERM_ADD] = "add", [HX_TERM_SUBTRACT] = "subtract", [HX_TERM_MULTIPLY] = "multiply"};
    static const char *const relations[] = {
        [HX_EQUAL] = "==",         [HX_NOT_EQUAL] = "!=", [HX_LESS] = "<",
        [HX_LESS_OR_EQUAL] = "<=", [HX_GREATER] = ">",    [HX_GREATER_OR_EQUAL] = ">="};
    const char *type = hx_dtype_names[term->dtype];
    switch (term->code) {
    case HX_TERM_READ:
        hx_print(text, "load(a.operands[%u], a.operands[%u].scalar.%s, at, a.shifts[%u])", term->a,
                 term->a, type, term->b);
        break;
    case HX_TERM_NEGATE:
        hx_print(text, "negate(t%u)", term->a);
        break;
    case HX_TERM_CONVERT:
        hx_print(text, "(%s)t%u", type, term->a);
        break;
    case HX_TERM_COMPARE:
        hx_print(text, "t%u %s t%u", term->a, relations[term->relation], term->b);
        break;
    default:
        hx_print(text, "%s(t%u, t%u)", functions[term->code], term->a, term->b);
    }
}

hx_text *hx_formula_source(const hx_formula *formula)
{
    hx_text *text = hx_text_create();
    hx_print(text, "%s%s\n", hx_embedded_formula_layout_cuh, hx_embedded_formula_kernel_cuh);
    hx_print(text,
             "HX_DEVICE void compute(const hx_formula_arguments &a, const position &at)\n{\n");
    for (size_t t = 0; t < formula->term_count; t++) {
        hx_print(text, "    const %s t%zu = ", hx_dtype_names[formula->terms[t].dtype], t);
        print_value(text, &formula->terms[t]);
        hx_print(text, ";\n");
    }
    for (size_t r = 0; r < formula->result_count; r++)
        hx_print(text, "    store(a.results[%zu], at.flat, t%u);\n", r, formula->results[r]);
    hx_print(text, "}\n");
    return hx_text_finish(text);
}
