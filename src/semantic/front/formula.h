/* What the parts of the formula parser share. It reads in one pass, and adds each operation to the
 * Program as it goes. A formula speaks of one row, so a value's own axes leave out a table's rows.
 */
#ifndef HX_SEMANTIC_FRONT_FORMULA_H
#define HX_SEMANTIC_FRONT_FORMULA_H

#include "semantic/front/emit.h"

typedef enum hx_formula_token_kind {
    HX_FORMULA_END,
    HX_FORMULA_BAD, /* the error has been raised, and the lexer stays on it */
    HX_FORMULA_NEWLINE,
    HX_FORMULA_MARK,
    HX_FORMULA_NUMBER,
    HX_FORMULA_WORD,
    HX_FORMULA_QUOTED
} hx_formula_token_kind;

typedef struct hx_formula_place {
    size_t line, column; /* from 1; columns count characters */
} hx_formula_place;

typedef struct hx_formula_token {
    hx_formula_token_kind kind;
    hx_formula_place place;
    char text[HX_MAX_SEMANTIC_NAME + 1]; /* without quotes */
    double number;
} hx_formula_token;

typedef struct hx_formula_reader {
    const char *next; /* after the token */
    hx_formula_place next_place;
    hx_formula_token token;
    unsigned brackets; /* open ones, within which a line goes on */
    unsigned nesting;

    hx_formula_options options;
    bool is_table;
    bool needs_table; /* it stopped at a sum over rows, and must start again */
    hx_emitter e;
    hx_label origin;
    hx_formula_place place; /* of the operation that is being added */
} hx_formula_reader;

/* ---- formula_lexer.c ---- */

void hx_formula_advance(hx_formula_reader *f);
bool hx_formula_sees(const hx_formula_reader *f, const char *mark);
bool hx_formula_accept(hx_formula_reader *f, const char *mark);

/* Each puts the place before the error, and gives HX_NONE. */
hx_id hx_formula_locate(hx_formula_place place);
hx_id hx_formula_expected(const hx_formula_reader *f, const char *what);
#define hx_formula_fail(place, ...) \
    (hx_set_error(HX_ERROR_ARGUMENT, __VA_ARGS__), hx_formula_locate(place))

/* ---- formula_functions.c. Errors get their place from the caller. ---- */

#define HX_ROWS_ARGUMENT (HX_NONE - 1) /* the word `rows`, in place of an axis */

/* An operator is a function that is named by its mark: "+", "<=" or "[". */
hx_id hx_formula_call(hx_formula_reader *f, const char *name, const hx_id *arguments, size_t count);

/* ---- formula_shapes.c, likewise ---- */

#define hx_formula_refuse(...) (hx_set_error(HX_ERROR_ARGUMENT, __VA_ARGS__), HX_NONE)

/* A function with its arguments. */
typedef struct hx_formula_use {
    hx_formula_reader *f;
    const hx_emitter *e;
    const char *name;
    hx_semantic_code code;
    const hx_id *arguments;
    size_t count;
} hx_formula_use;

/* 1 if a table's rows come before its own axes. */
size_t hx_formula_lead(const hx_formula_reader *f, hx_id id);

size_t hx_formula_rank(const hx_formula_reader *f, hx_id id);
bool hx_formula_number(const hx_formula_reader *f, hx_id id, const char *what, double *out);

/* Puts an axis of 1 before own axis `axis`; or takes that axis away. */
hx_id hx_formula_with_axis(hx_formula_reader *f, hx_id x, size_t axis, bool adds);

hx_id hx_formula_combine(hx_formula_reader *f, hx_semantic_code code, hx_id a, hx_id b,
                         const hx_attribute *attributes);

/* An own axis, as the operation counts it. */
bool hx_formula_axis(const hx_formula_reader *f, hx_id x, hx_id given, hx_attribute *out);

hx_id hx_formula_optional(const hx_formula_use *a, size_t index);
hx_id hx_formula_roll(const hx_formula_use *a);
hx_id hx_formula_to_shape(const hx_formula_use *a);

/* A list stacks its entries on a new first axis. `concatenate` joins them on their first. */
hx_id hx_formula_join(const hx_formula_use *a);

/* One index or slice, of the own axis `axis`. Bounds are constants, or HX_NONE if left out. */
hx_id hx_formula_index(hx_formula_reader *f, hx_id x, size_t axis, hx_id index);
hx_id hx_formula_slice(hx_formula_reader *f, hx_id x, size_t axis, const hx_id bounds[3]);

#endif
