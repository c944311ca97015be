/* The grammar of formulas, which docs/semantic.md gives. A function that reads a value returns
 * HX_NONE on failure. */
#include "semantic/front/formula.h"

#include "compile/parse/parser.h"
#include "semantic/front/passes.h"

#include <stdio.h>
#include <string.h>

#define MAX_NESTING 100
#define MAX_BYTES ((size_t)1 << 20)

typedef struct binding {
    hx_id id;
    bool is_read;
} binding;

typedef struct parser {
    hx_formula_reader f;
    hx_interner names;          /* the variables first */
    HX_ARRAY(binding) bindings; /* in step with those */
    size_t constant_steps;
} parser;

static void clear_parser(parser *p)
{
    hx_release(p->f.e.to);
    hx_interner_clear(&p->names);
    hx_free(p->bindings.items);
}

static void clear_ids(hx_ids *ids)
{
    hx_free(ids->items);
}

static uint32_t find_name(const parser *p, const char *name)
{
    return hx_interner_find(&p->names, name, strlen(name) + 1);
}

static bool bind(parser *p, const char *name, hx_id id)
{
    return hx_intern_text(&p->names, name, strlen(name)) &&
           hx_append(&p->bindings, ((binding){id, false}));
}

/* Operations from here on have this origin. */
static void start_operation(parser *p, const char *name, hx_formula_place place)
{
    const char *quote = *name >= 'a' && *name <= 'z' ? "" : "`";
    (void)snprintf(p->f.origin.chars, sizeof p->f.origin.chars, "%s%s%s at line %zu, column %zu",
                   quote, name, quote, place.line, place.column);
    p->f.place = place;
}

static hx_id finish_operation(const parser *p, hx_id result)
{
    if (result != HX_NONE)
        return result;
    size_t length = strlen(p->f.origin.chars);
    if (strncmp(hx_error_message(), p->f.origin.chars, length) == 0)
        hx_set_error(hx_failure(), "%s", hx_error_message() + length + strlen(": "));
    return hx_formula_locate(p->f.place);
}

static hx_id call(parser *p, const char *name, hx_formula_place place, const hx_id *arguments,
                  size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (arguments[i] == HX_NONE)
            return HX_NONE;
    if (p->f.token.kind == HX_FORMULA_BAD)
        return HX_NONE;
    start_operation(p, name, place);
    return finish_operation(p, hx_formula_call(&p->f, name, arguments, count));
}

/* ---- Expressions ---- */

static hx_id read_expression(parser *p);
static hx_id read_signed(parser *p);

static bool expect(parser *p, const char *mark)
{
    char quoted[8];
    (void)snprintf(quoted, sizeof quoted, "`%s`", mark);
    return hx_formula_accept(&p->f, mark) || hx_formula_expected(&p->f, quoted) != HX_NONE;
}

/* The arguments, from after their opening bracket; and then the call. */
static hx_id read_call(parser *p, const char *name, hx_formula_place place, const char *closer)
{
    HX_CLEANUP(clear_ids) hx_ids arguments = {0};
    do {
        bool is_rows = p->f.token.kind == HX_FORMULA_WORD && strcmp(p->f.token.text, "rows") == 0 &&
                       arguments.count > 0 && find_name(p, "rows") == HX_NONE;
        if (is_rows)
            hx_formula_advance(&p->f);
        hx_id id = is_rows ? HX_ROWS_ARGUMENT : read_expression(p);
        if (id == HX_NONE || !hx_append(&arguments, id))
            return HX_NONE;
    } while (hx_formula_accept(&p->f, ","));
    return expect(p, closer) ? call(p, name, place, arguments.items, arguments.count) : HX_NONE;
}

static hx_id look_up(parser *p, const hx_formula_token *name)
{
    uint32_t number = find_name(p, name->text);
    if (number != HX_NONE) {
        p->bindings.items[number].is_read = true;
        return p->bindings.items[number].id;
    }
    hx_guess guess = {.name = name->text};
    for (uint32_t i = 0; i < p->names.entries.count; i++)
        hx_consider(&guess, hx_interned_key(&p->names, i));
    bool is_close = guess.best && 3 * guess.distance <= strlen(name->text);
    return hx_formula_fail(name->place, "\"%s\" has no range, and is not defined above; %s%s%s",
                           name->text, is_close ? "did you mean \"" : "give it one with --range",
                           is_close ? guess.best : "", is_close ? "\"?" : "");
}

static hx_id read_atom(parser *p)
{
    hx_formula_reader *f = &p->f;
    hx_formula_token token = f->token;
    if (hx_formula_accept(f, "["))
        return read_call(p, "[", token.place, "]");
    if (hx_formula_accept(f, "(")) {
        hx_id id = read_expression(p);
        return id != HX_NONE && expect(p, ")") ? id : HX_NONE;
    }
    if (token.kind <= HX_FORMULA_MARK)
        return hx_formula_expected(f, "a number, a name or `(`");
    hx_formula_advance(f);
    if (f->token.kind == HX_FORMULA_BAD)
        return HX_NONE;
    if (token.kind == HX_FORMULA_NUMBER) {
        start_operation(p, "number", token.place);
        return hx_emit_number(&f->e, token.number);
    }
    if (token.kind == HX_FORMULA_WORD && hx_formula_accept(f, "("))
        return read_call(p, token.text, token.place, ")");
    return look_up(p, &token);
}

/* An index drops its axis, and a slice keeps it, so the next subscript is for `*axis`. */
static hx_id read_subscript(parser *p, hx_id x, size_t *axis)
{
    hx_formula_reader *f = &p->f;
    hx_formula_place place = f->token.place;
    hx_id bounds[3] = {HX_NONE, HX_NONE, HX_NONE};
    size_t colons = 0;
    do {
        bool is_left_out = hx_formula_sees(f, ":") ||
                           (colons > 0 && (hx_formula_sees(f, "]") || hx_formula_sees(f, ",")));
        bounds[colons] = is_left_out ? HX_NONE : read_expression(p);
        if (!is_left_out && bounds[colons] == HX_NONE)
            return HX_NONE;
    } while (colons < 2 && hx_formula_accept(f, ":") && ++colons);
    start_operation(p, "subscript", place);
    return finish_operation(p, colons > 0 ? hx_formula_slice(f, x, (*axis)++, bounds)
                                          : hx_formula_index(f, x, *axis, bounds[0]));
}

static hx_id read_power(parser *p)
{
    hx_formula_reader *f = &p->f;
    hx_id x = read_atom(p);
    while (x != HX_NONE && hx_formula_accept(f, "[")) {
        size_t axis = 0;
        do
            x = read_subscript(p, x, &axis);
        while (x != HX_NONE && hx_formula_accept(f, ","));
        x = x != HX_NONE && expect(p, "]") ? x : HX_NONE;
    }
    hx_formula_place place = f->token.place;
    if (x == HX_NONE || !(hx_formula_accept(f, "^") || hx_formula_accept(f, "**")))
        return x;
    return call(p, "^", place, (hx_id[]){x, read_signed(p)}, 2);
}

/* Every recursion passes through here. An operand may stand on the line after its operator. */
static hx_id read_signed(parser *p)
{
    hx_formula_reader *f = &p->f;
    while (f->token.kind == HX_FORMULA_NEWLINE)
        hx_formula_advance(f);
    hx_formula_place place = f->token.place;
    if (f->nesting == MAX_NESTING)
        return hx_formula_fail(place, "expressions may be nested %d deep; name a part with `let`",
                               MAX_NESTING);
    f->nesting++;
    hx_id id = hx_formula_accept(f, "-")   ? call(p, "-", place, (hx_id[]){read_signed(p)}, 1)
               : hx_formula_accept(f, "+") ? read_signed(p)
                                           : read_power(p);
    f->nesting--;
    return id;
}

/* Each level binds tighter than the one before, and groups from the left. */
static hx_id read_level(parser *p, size_t level)
{
    static const char *const marks[][5] = {{"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "@"}};
    if (level == HX_COUNT(marks))
        return read_signed(p);
    hx_id x = read_level(p, level + 1);
    for (size_t count = 0; x != HX_NONE; count++) {
        const char *const *mark = marks[level];
        while (*mark && !hx_formula_sees(&p->f, *mark))
            mark++;
        hx_formula_place place = p->f.token.place;
        if (!*mark)
            break;
        if (level == 0 && count > 0)
            return hx_formula_fail(place, "comparisons do not chain; write (a < b) * (b < c)");
        hx_formula_advance(&p->f);
        x = call(p, *mark, place, (hx_id[]){x, read_level(p, level + 1)}, 2);
    }
    return x;
}

static hx_id read_expression(parser *p)
{
    return read_level(p, 0);
}

/* ---- Statements ---- */

static bool sees_name(const hx_formula_reader *f)
{
    return f->token.kind >= HX_FORMULA_WORD;
}

static hx_id read_statement(parser *p)
{
    hx_formula_reader *f = &p->f;
    if (!sees_name(f))
        return hx_formula_expected(f, "a name for the result, as in `y = a * b`");
    hx_formula_token name = f->token;
    hx_formula_advance(f);
    bool is_output = name.kind != HX_FORMULA_WORD || strcmp(name.text, "let") != 0 || !sees_name(f);
    if (!is_output) {
        name = f->token;
        hx_formula_advance(f);
    }
    if (!hx_formula_accept(f, "="))
        return hx_formula_expected(f, "`=` after a name for the result, as in `y = a * b`");
    if (find_name(p, name.text) != HX_NONE)
        return hx_formula_fail(name.place, "\"%s\" is %s already; choose another name", name.text,
                               find_name(p, name.text) < f->options.variable_count ? "a variable"
                                                                                   : "defined");
    hx_id id = read_expression(p);
    if (id == HX_NONE || !bind(p, name.text, id))
        return HX_NONE;
    if (f->token.kind != HX_FORMULA_END && f->token.kind != HX_FORMULA_NEWLINE &&
        !hx_formula_sees(f, ";"))
        return hx_formula_expected(f, "an operator, `;` or a new line");
    if (!is_output)
        return id;
    hx_attribute named = hx_borrowed(name.text, strlen(name.text) + 1);
    id = hx_apply(f->e.to, &hx_op_semantic_output, &id, 1, &named);
    return hx_add_output(f->e.to, id) == HX_OK ? id : hx_formula_locate(name.place);
}

static hx_status declare(parser *p, const hx_formula_variable *variable)
{
    bool has_rows = p->f.is_table && !variable->is_shared;
    size_t shape[] = {p->f.options.max_rows, variable->length};
    HX_AUTO hx_value *input = hx_semantic_input(
        p->f.e.to, variable->name,
        HX_SEMANTIC_INPUT(.shape = shape + !has_rows,
                          .rank = (size_t)has_rows + (variable->length > 0),
                          .role = variable->is_shared ? HX_ROLE_SHARED
                                  : has_rows          ? HX_ROLE_TABLE
                                                      : HX_ROLE_SAMPLE,
                          .is_public = variable->is_public, .low = variable->low,
                          .high = variable->high,
                          .columns = variable->length > 0 ? NULL : &variable->name));
    if (!input)
        return hx_fail(hx_failure(), "formula: %s", hx_error_message());
    return bind(p, variable->name, input->id) ? HX_OK : hx_failure();
}

static hx_status read_formula(parser *p)
{
    hx_formula_reader *f = &p->f;
    for (size_t i = 0; i < f->options.variable_count; i++)
        HX_TRY(declare(p, &f->options.variables[i]));
    for (hx_formula_advance(f); f->token.kind != HX_FORMULA_END;)
        if (f->token.kind == HX_FORMULA_NEWLINE || hx_formula_sees(f, ";"))
            hx_formula_advance(f);
        else if (read_statement(p) == HX_NONE)
            return hx_failure();
    if (f->e.to->outputs.count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "formula: it has no output; write one as `y = a * b`");
    for (size_t i = 0; i < p->bindings.count && i < f->options.variable_count; i++)
        if (!p->bindings.items[i].is_read)
            return hx_fail(
                HX_ERROR_ARGUMENT,
                "formula: \"%s\" has a range, and the formula does not read it; leave it "
                "out, or check its spelling",
                f->options.variables[i].name);
    return HX_OK;
}

static hx_program *parse(const char *text, const hx_formula_options *options, bool is_table)
{
    hx_saved_error before = hx_error_save();
    HX_CLEANUP(clear_parser)
    parser p = {
        .f = {.next = text, .next_place = {1, 1}, .options = *options, .is_table = is_table}};
    p.f.e = (hx_emitter){hx_semantic_create(), p.f.origin.chars, &p.constant_steps};
    if (p.f.e.to && read_formula(&p) == HX_OK)
        return hx_after_passes(p.f.e.to, "eliminate-dead");
    if (!p.f.needs_table)
        return NULL;
    hx_error_restore(&before);
    return parse(text, options, true);
}

hx_program *hx_semantic_formula(const char *text, const hx_formula_options *options)
{
    hx_formula_options read;
    if (!hx_check_pointer("formula", "the text", text) ||
        hx_read_options("formula", options, &read, sizeof read) != HX_OK ||
        (read.variable_count > 0 &&
         !hx_check_pointer("formula", "the list of variables", read.variables)))
        return NULL;
    if (strnlen(text, MAX_BYTES + 1) > MAX_BYTES)
        return hx_fail_null(HX_ERROR_ARGUMENT, "formula: it may have %zu bytes, and no more",
                            MAX_BYTES);
    return parse(text, &read, false);
}
