/* How things are written in a Program's text, for the printer and the parser alike. docs/ir.md
 * describes the form. */
#ifndef HX_IR_SYNTAX_H
#define HX_IR_SYNTAX_H

#include "base/text.h"
#include "ir/operation.h"

#define HX_MAX_TEXT_BYTES ((size_t)1 << 30)

/* How the values 0, 1, ... of an enum are written, up to a NULL; "" for one that does not exist. */
extern const char *const hx_kind_words[];
extern const char *const hx_domain_words[];
extern const char *const hx_form_words[], *const hx_layout_words[];
extern const char *const hx_dtype_words[];

/* NULL, or -1, where the list has none. */
const char *hx_word_for(const char *const *words, int64_t value);
int hx_value_for(const char *const *words, const char *word, size_t length);

/* That of the type which hx_kind_words names. */
const char *hx_dialect_of(hx_kind kind);

/* MLIR has a `tensor` dialect of its own, and refuses any operation that it lacks. So ours are
 * printed after this prefix. */
#define HX_TENSOR_PREFIX "heliox."

#define HX_NO_PARAMS_WORD "none" /* in place of their id */

/* Whether its regions may be functions, which the attribute `callee` then names. */
bool hx_op_may_call(const hx_op_def *def);

void hx_print_string(hx_text *text, const char *string); /* quoted and escaped */
void hx_print_real(hx_text *text, double real);          /* exactly, in any locale */
void hx_print_primes(hx_text *text, hx_basis primes);    /* such as "0-7,10" */
void hx_print_type(hx_text *text, const hx_params *params, const hx_state *type);
void hx_print_attribute(hx_text *text, const hx_attribute_def *def, const hx_attribute *value);

#endif
