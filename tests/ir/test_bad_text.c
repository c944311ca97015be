/* Bad text is refused with its line, column and cause, and never harms the parser. */
#include "ir/samples.h"

#include "base/text.h"

#include <stdio.h>

#define MUTATIONS 5000

/* A ` in the text marks the place that the error must give, and is then taken out. */
static void check_refused(const char *marked, hx_status code, const char *cause)
{
    HX_AUTO hx_text *text = ir_text(marked);
    char *mark = strchr(text->chars, '`');
    size_t line = 1, column = 1;
    for (const char *at = text->chars; at < mark; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    memmove(mark, mark + 1, strlen(mark));
    char place[64];
    (void)snprintf(place, sizeof place, "program_parse: line %zu, column %zu: ", line, column);
    assert_refused(!hx_program_parse(p.engine, text->chars), code, cause);
    assert_refused(!hx_program_parse(p.engine, text->chars), code, place);
}

typedef struct bad_case {
    const char *text, *cause;
} bad_case;

static void check_each(const char *before, const bad_case *cases, size_t count, const char *after,
                       hx_status code)
{
    for (size_t i = 0; i < count; i++) {
        HX_AUTO hx_text *text = hx_text_create();
        hx_print(text, "%s%s%s", before, cases[i].text, after);
        check_refused(hx_text_chars(text), code, cases[i].cause);
    }
}

#define OPENING "\n'heliox.program'() ({\n^bb0(%x: !fresh, %y: !deeper, %t: tensor<2xf64>):\n  "
#define CLOSING "\n  'heliox.yield'()\n})"
#define YIELD "'heliox.yield'()"

static void bad_operations(void **state)
{
    (void)state;
    static const bad_case cases[] = {
        {"%z = `'ckks.rescal'(%x)", "no operation \"ckks.rescal\"; did you mean \"ckks.rescale\"?"},
        {"%z = `'rns.rotate'(%x)", "did you mean \"ckks.rotate\"?"},
        {"`'heliox.yeild'()", "did you mean \"heliox.yield\"?"},
        {"%z = `ckks.negate %x", "name in quotes"},
        {"%z = 'ckks.negate'(`%z)", "%z is not defined above"},
        {"`%y = 'ckks.negate'(%x)", "%y is defined already"},
        {"%z = 'ckks.negate'(%x`#1)", "%x has results #0 to #0"},
        {"%z = 'ckks.negate'(%x `%x)", "expected `)`, not `%x`"},
        {"%z:2 = `'ckks.negate'(%x)", "has 1 results here, and 2 are named"},
        {"`'ckks.negate'(%x)", "0 are named"},
        {"%z = `'ckks.negate'(%x) : (!fresh) -> ()", "0 types are given"},
        {"%z = 'ckks.negate'(%x) : (`) -> !fresh", "0 types for 1 operands"},
        {"%z = 'ckks.negate'(%x) : (!fresh, `!fresh) -> !fresh", "more types"},
        {"%z = `'ckks.add'(%x)", "add: takes 2 operands, not 1"},
        {"%z = `'ckks.negate'(%x) ({ " YIELD " })", "takes 0 regions"},
        {"%z = `'tensor.roll'(%t)", "needs the attribute shift"},
        {"%z = 'tensor.roll'(%t) {`shfit = 1}", "one of shift, implementation"},
        {"%z = 'tensor.roll'(%t) {shift = 1, `shift = 1}", "given twice"},
        {"%z = 'tensor.roll'(%t) {shift = `1.5}", "a 64-bit integer"},
        {"%z = 'tensor.roll'(%t) {shift = `9223372036854775808}", "a 64-bit integer"},
        {"%z = 'tensor.roll'(%t) {shift = 1, ntt_width = `0}", "from 1 to"},
        {"%z = 'tensor.constant'() {dtype = `3, value = 1}", "one of uint32, uint64, float64"},
        {"%z = 'tensor.constant'() {value = `1e999}", "range of a double"},
        {"%z = 'tensor.constant'() {value = 0x10`}", "`: f64`"},
        {"%z = 'rns.sample'() {primes = `'3,1'}", "ascending prime ids"},
        {"%z = 'rns.sample'() {primes = `'0-256'}", "below 256"},
        {"%z = 'ckks.secret_key'() {key_set = `'12'}", "16 hexadecimal digits"},
        {"%z = 'control.transfer'(%x) {device = `'0123456789abcdef0123456789abcdef'}", "31 bytes"},
        {"%z = 'control.call'(%x) {callee = `@f}", "no function \"f\" above"},
        {"%z = 'a.b'() `%w = 'a.b'()", "cannot be inferred"},
        {"'a.b'() ({ 'a.c'(`%x) })", "reads only its own inputs"},
        {"'a.b'() ({ `'heliox.material'() })", "only the Program has materials"},
        {"'a.b'() ({ ^a: `^b: })", "only one block"},
        {"'a.b'() ({}, {}, `{})", "2 regions, and no more"},
        {"'a.b'() {a = [1`}", "expected `]`"},
        {"'a.b'() {a = `#b}", "alias #b is not defined"},
        {"`'heliox.function'()", "may not be inside a region"},
        {"'a.`\\00'()", "an escape is"},
        {"'a.`\\q'()", "an escape is"},
        {"`'a.b()", "not closed"},
        {"`\xC3\xA9", "only printable ASCII"},
        {"`% = 'a.b'()", "a name must follow"},
    };
    check_each(OPENING, cases, HX_COUNT(cases), CLOSING, HX_ERROR_ARGUMENT);
}

static void bad_states(void **state)
{
    (void)state;
    static const bad_case cases[] = {
        {"%z = `'ckks.add'(%x, %y)", "add: operands are at depths 0 and 1"},
        {"%z = 'ckks.negate'(%x) : (`!deeper) -> !fresh", "does not fit operand 1"},
        {"%z = 'ckks.negate'(%y) : (!deeper) -> `!fresh",
         "does not fit result 1, which is !ckks.ciphertext<depth = 1"},
        {"%z = 'ckks.negate'(%x) : (!fresh) -> `!ckks.ciphertext<scale = 2>", "does not fit"},
        {"%a = 'heliox.material'() {name = 'a'} : () -> !relin\n"
         "%b = `'heliox.material'() {name = 'a'} : () -> !left",
         "has another type already"},
    };
    check_each(OPENING, cases, HX_COUNT(cases), CLOSING, HX_ERROR_STATE);
}

static void bad_types(void **state)
{
    (void)state;
    static const bad_case cases[] = {
        {"`!ckks.cyphertext<>", "did you mean !ckks.ciphertext?"},
        {"`!ckks.polynomial<>", "did you mean !rns.polynomial?"},
        {"`!semantic.secrets<4>", "did you mean !semantic.secret?"},
        {"`!nowhere", "alias !nowhere is not defined"},
        {"!ckks.plaintext<`components = 2>", "one of depth, primes, scale, domain, form, batch"},
        {"!ckks.ciphertext<depth = `99>", "an integer from 0 to"},
        {"!ckks.ciphertext<components = `4>", "from 2 to 3"},
        {"!ckks.ciphertext<domain = `time>", "one of ntt, coefficient"},
        {"!ckks.ciphertext<depth = 0, primes = `'0'>", "the primes of a ciphertext are \"0-7\""},
        {"!ckks.ciphertext<primes = `'0'>", "follow from the depth"},
        {"!ckks.ciphertext<scale = `default>", "needs a depth"},
        {"!ckks.ciphertext<scale = `0.5>", "at least 1"},
        {"!ckks.ciphertext<depth = 0, scale = `1.0e300>", "below 2^"},
        {"!ckks.ciphertext<batch = [`0]>", "from 1 to"},
        {"!ckks.ciphertext<batch = `[1, 1, 1, 1, 1, 1]>", "5 axes"},
        {"!ckks.ciphertext<batch = `[65536, 65537]>", "2^32 entries"},
        {"!ckks.compressed_plaintext<gap = `3>", "power of two"},
        {"!rns.polynomial<primes = `'200'>", "one or more of the primes 0 to"},
        {"`!rns.table<columns = 1>", "needs its primes"},
        {"`!ckks.rotation_key<step = 512>", "a step that moves"},
        {"!ckks.switching_key<digits = ['0', `'0']>", "only one digit"},
        {"!ckks.switching_key<digits = `['0']>", "do not partition"},
        {"!ckks.switching_key<digits = `['0-7']>", "P is too small"},
        {"`!semantic.secret<4x>", "expected a shape"},
        {"`4", "expected a type"},
    };
    check_each("\n!t = ", cases, HX_COUNT(cases), "", HX_ERROR_ARGUMENT);
}

static void bad_wholes(void **state)
{
    (void)state;
    static const bad_case cases[] = {
        {"`", "\"heliox.program\", but the text ends"},
        {"`!fresh = i8", "defined already"},
        {"'heliox.program'() ({ `})", "\"heliox.yield\" at the end"},
        {PROGRAM(YIELD "`" YIELD), "expected `}`"},
        {PROGRAM(YIELD) "`" PROGRAM(YIELD), "expected the end of the text"},
        {FUNCTION("f", "'control.call'() {callee = `@f}" YIELD), "cannot call itself"},
        {FUNCTION("f", YIELD) "'heliox.function'() ({" YIELD "}) `{sym_name = 'f'}", "already"},
        {PROGRAM("^b(%a: tensor<65536x1xf64>, %b: tensor<65537xf64>): %c = `'tensor.add'(%a, %b)"),
         "2^32 batch entries"},
    };
    check_each("", cases, HX_COUNT(cases), "", HX_ERROR_ARGUMENT);
}

static void other_parameters(void **state)
{
    (void)state;
    check_refused(PROGRAM(YIELD) "`{params = '0000000000000001'}", HX_ERROR_STATE,
                  "other parameters (0000000000000001");
    /* The depth is good under the text's own parameters, so it does not get the blame. */
    check_refused(PROGRAM("^b(%x: !ckks.plaintext<depth = 16>):" YIELD) "`{preset = 'n15-s40-d16'}",
                  HX_ERROR_STATE, "for the preset \"n15-s40-d16\"");

    HX_AUTO hx_text *bare = ir_text(PROGRAM(YIELD));
    HX_AUTO hx_text *misspelt = ir_text(PROGRAM(YIELD) "{preset = 'n13'}");
    HX_AUTO hx_text *at_odds =
        ir_text(PROGRAM(YIELD) "{preset = 'n13-s40-d2', params = '0000000000000001'}");
    assert_refused(!hx_program_parse_params(bare->chars), HX_ERROR_STATE, "names no preset");
    assert_refused(!hx_program_parse_params(misspelt->chars), HX_ERROR_ARGUMENT, "line 2");
    assert_refused(!hx_program_parse_params(at_odds->chars), HX_ERROR_STATE, "other parameters");
    assert_refused(!hx_program_parse_params("a"), HX_ERROR_ARGUMENT, "heliox.program");
}

/* An operation that grows with a count. */
typedef struct limit {
    const char *first, *repeated, *middle, *repeated_after, *last;
    size_t most;
    const char *cause;
} limit;

static bool accepts(const limit *shape, size_t count)
{
    HX_AUTO hx_text *text = hx_text_create();
    hx_print(text, "%s%s", OPENING, shape->first);
    for (size_t i = 0; i < count; i++)
        hx_print(text, "%s", shape->repeated);
    hx_print(text, "%s", shape->middle);
    for (size_t i = 0; i < count; i++)
        hx_print(text, "%s", shape->repeated_after);
    hx_print(text, "%s%s", shape->last, CLOSING);
    HX_AUTO hx_program *program = try_ir(p.engine, hx_text_chars(text));
    return program != NULL;
}

static void limits_are_as_documented(void **state)
{
    (void)state;
    static const limit limits[] = {
        {"", "'a.b'() ({", "", "})", "", 32, "nested 32 deep"},
        {"'a.b'() {a = ", "[", "", "]", "}", 255, "nested 256 deep"},
        {"'a.b'() {a = '", "x", "", "", "'}", 65534, "65536 bytes"},
        {"'a.b'(", "%x, ", "%x", "", ")", 65535, "65536 operands"},
        {"%z = 'a.b'() : () -> !a.", "x", "", "", "", 252, "255 bytes"},
    };
    for (const limit *l = limits; l < limits + HX_COUNT(limits); l++) {
        check_success(accepts(l, l->most), l->cause, __FILE__, __LINE__);
        assert_refused(!accepts(l, l->most + 1), HX_ERROR_ARGUMENT, l->cause);
        assert_refused(!accepts(l, 200000), HX_ERROR_ARGUMENT, ", column ");
    }
    check_refused(PROGRAM("%a:65536, %b `= 'a.b'()"), HX_ERROR_ARGUMENT, "65536 results");
}

static void calls_count_as_nesting(void **state)
{
    (void)state;
    HX_AUTO hx_text *text = hx_text_create();
    hx_print(text, FUNCTION("f0", YIELD));
    for (int i = 1; i < HX_MAX_NESTING; i++)
        hx_print(text,
                 FUNCTION("f%d", "'control.call'() {callee = @f%d}\n"
                                 "'control.call'() {callee = @f%d}" YIELD),
                 i - 1, i - 1, i);
    size_t functions = text->length;
    hx_print(text, PROGRAM("'control.call'() {callee = @f31}" YIELD));
    /* There are 2^31 paths to f0, and nothing here may follow them all. */
    HX_AUTO hx_program *program = parse_ir(p.engine, text->chars);
    HX_AUTO hx_program *again = reparsed(p.engine, program);
    assert_ok(hx_program_verify(again));

    text->length = functions;
    hx_print(text, PROGRAM("`'a.b'() ({ 'control.call'() {callee = @f31} })" YIELD));
    check_refused(text->chars, HX_ERROR_ARGUMENT, "nested 32 deep");
}

static void aliases_cannot_blow_up(void **state)
{
    (void)state;
    HX_AUTO hx_text *text = hx_text_create();
    hx_print(text, "#a0 = [1]\n");
    for (int i = 1; i < 64; i++)
        hx_print(text, "#a%d = [#a%d, #a%d]\n", i, i - 1, i - 1);
    assert_refused(!try_ir(p.engine, text->chars), HX_ERROR_ARGUMENT, "16 times the text's length");
}

/* ---- Mutations ---- */

static size_t token_start(const hx_text *text)
{
    size_t at = random_below(text->length);
    return at + strcspn(text->chars + at, " (<{%!\"");
}

/* Replaces a few bytes by a random one, a number or a piece of another text. */
static hx_text *mutated(const hx_text *text, const hx_text *donor)
{
    static const char *const numbers[] = {"0", "1", "2", "-1", "255", "4294967296", "1e400", "?"};
    size_t at = random_below(2) ? token_start(text) : random_below(text->length);
    size_t cut = random_below(random_below(2) ? 2 : 40);
    hx_text *out = hx_text_create();
    switch (random_below(3)) {
    case 0:
        hx_print(out, "%.*s%c", (int)at, text->chars, (char)(1 + random_below(255)));
        break;
    case 1:
        at += strcspn(text->chars + at, "0123456789");
        cut = strspn(text->chars + at, "0123456789");
        hx_print(out, "%.*s%s", (int)at, text->chars, numbers[random_below(HX_COUNT(numbers))]);
        break;
    default:
        hx_print(out, "%.*s%.*s", (int)at, text->chars, (int)random_below(60),
                 donor->chars + token_start(donor));
    }
    hx_print(out, "%s\n", text->chars + HX_MIN(at + cut, text->length));
    return out;
}

static bool accepted_or_located(const char *text)
{
    hx_release(hx_program_parse_params(text));
    HX_AUTO hx_program *program = hx_program_parse(p.engine, text);
    if (!program) {
        assert_non_null(strstr(hx_error_message(), "program_parse: line "));
        return false;
    }
    assert_ok(hx_program_verify(program));
    hx_release(reparsed(p.engine, program));
    return true;
}

static void mutations(void **state)
{
    (void)state;
    hx_text *texts[2 * HX_COUNT(samples) + 1];
    size_t count = 0, accepted = 0;
    for (size_t i = 0; i < HX_COUNT(samples); i++) {
        HX_AUTO hx_program *program = parse_ir(p.engine, samples[i]);
        texts[count++] = ir_text(samples[i]);
        texts[count++] = hx_program_print(program);
    }
    HX_AUTO hx_compilation *done = run_passes(p.engine, hx_default_passes(), circuit_sample);
    texts[count++] = hx_program_print(hx_compilation_program(done));
    for (int round = 0; round < MUTATIONS; round++) {
        const hx_text *donor = texts[random_below(count)];
        HX_AUTO hx_text *once = mutated(texts[random_below(count)], donor);
        HX_AUTO hx_text *twice = mutated(once, donor);
        accepted += accepted_or_located(round % 4 ? once->chars : twice->chars);
    }
    assert_in_range(accepted, MUTATIONS / 100, MUTATIONS / 2);
    while (count > 0)
        hx_release(texts[--count]);
}

static void every_truncation(void **state)
{
    (void)state;
    HX_AUTO hx_text *text = ir_text(unknown_sample);
    for (size_t length = 0; length + 1 < text->length; length++) {
        HX_LOCAL char *start = hx_allocate(length + 1, 1);
        assert_false(accepted_or_located(memcpy(start, text->chars, length)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_operations),
        cmocka_unit_test(bad_states),
        cmocka_unit_test(bad_types),
        cmocka_unit_test(bad_wholes),
        cmocka_unit_test(other_parameters),
        cmocka_unit_test(limits_are_as_documented),
        cmocka_unit_test(calls_count_as_nesting),
        cmocka_unit_test(aliases_cannot_blow_up),
        cmocka_unit_test(mutations),
        cmocka_unit_test(every_truncation),
    };
    return cmocka_run_group_tests(tests, start_party, end_party);
}
