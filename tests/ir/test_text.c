/* What is printed is read back, and means the same. */
#include "ir/samples.h"

#include "base/text.h"
#include "compile/parse.h"
#include "io/files.h"
#include "ir/unknown.h"
#include "ops/rules.h"

#include <float.h>
#include <locale.h>
#include <math.h>

static void every_sample_survives_the_text(void **state)
{
    (void)state;
    for (size_t i = 0; i < HX_COUNT(samples); i++) {
        HX_AUTO hx_program *program = parse_ir(p.engine, samples[i]);
        HX_AUTO hx_program *again = reparsed(p.engine, program);
        assert_ok(hx_program_verify(again));
        assert_int_equal(again->values.count, program->values.count);
        for (hx_id id = 0; id < program->values.count; id++)
            assert_memory_equal(hx_type_of(again, id), hx_type_of(program, id), sizeof(hx_state));
    }
}

static void the_printed_form(void **state)
{
    (void)state;
    HX_AUTO hx_params *params = hx_params_preset("n13-s40-d2");
    HX_AUTO hx_engine *engine = hx_engine_create(params);
    HX_AUTO hx_program *program = parse_ir(
        engine, PROGRAM("^b(%t: tensor<2xf64>): %r = 'tensor.roll'(%t) {shift = -1}\n"
                        "%m = 'heliox.material'() {name = 'w'} : () -> !ckks.plaintext<batch = ?>\n"
                        "'heliox.yield'(%r, %m)"));
    HX_AUTO hx_text *expected = hx_text_create();
    hx_print(expected,
             "!t0 = tensor<2xf64>\n"
             "!t1 = !ckks.plaintext<batch = ?>\n"
             "\"heliox.program\"() ({\n"
             "^bb0(%%0: !t0):\n"
             "  %%1 = \"heliox.material\"() {name = \"w\"} : () -> !t1\n"
             "  %%2 = \"heliox.tensor.roll\"(%%0) {shift = -1} : (!t0) -> !t0\n"
             "  \"heliox.yield\"(%%2, %%1) : (!t0, !t1) -> ()\n"
             "}) {params = \"%016jx\", preset = \"n13-s40-d2\"} : () -> ()\n",
             (uintmax_t)params->id);
    HX_AUTO hx_text *text = hx_program_print(program);
    assert_string_equal(hx_text_chars(text), hx_text_chars(expected));
    HX_AUTO hx_params *named = hx_program_parse_params(hx_text_chars(text));
    assert_made(named);
    assert_int_equal(named->id, params->id);
}

static hx_value *eager_circuit(const hx_value *x, const hx_value *w)
{
    HX_AUTO hx_value *left = hx_rotate(p.engine, x, LEFT_STEP, p.keys);
    HX_AUTO hx_value *right = hx_rotate(p.engine, x, RIGHT_STEP, p.keys);
    HX_AUTO hx_value *sum = hx_add_plain(p.engine, left, w);
    HX_AUTO hx_value *moved = hx_add_complex(p.engine, sum, 0.1, -1e-3);
    HX_AUTO hx_value *lower = hx_multiply_relinearize_rescale(p.engine, moved, right, p.keys);
    return hx_to_coefficient_domain(p.engine, lower);
}

static void words_survive_the_text_at_every_stage(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *w = random_plaintext(&p, 0, SINGLE);
    HX_AUTO hx_value *expected = eager_circuit(x, w);
    const char *const pipelines[] = {"", "lower", hx_default_passes()};
    for (size_t i = 0; i < HX_COUNT(pipelines); i++) {
        HX_AUTO hx_compilation *done = run_passes(p.engine, pipelines[i], circuit_sample);
        HX_AUTO hx_program *again = reparsed(p.engine, hx_compilation_program(done));
        HX_AUTO hx_plan *plan = hx_link(p.engine, again);
        HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
        HX_AUTO hx_values *results = hx_run(runner, (const hx_value *[]){x, w}, 2, p.keys);
        assert_made(results);
        assert_true(same_value(hx_values_at(results, 0), expected));
    }
}

static hx_state type_of(const char *spelling)
{
    HX_AUTO hx_text *text = hx_text_create();
    hx_print(text, PROGRAM("^b(%%x: %s): 'heliox.yield'()"), spelling);
    HX_AUTO hx_program *program = parse_ir(p.engine, hx_text_chars(text));
    HX_AUTO hx_program *again = reparsed(p.engine, program);
    return *hx_type_of(again, 0);
}

static void assert_type(const char *spelling, const void *value)
{
    hx_state written = type_of(spelling), actual = ((const hx_value *)value)->state;
    actual.key_set = 0;
    assert_memory_equal(&written, &actual, sizeof actual);
}

static void short_types_are_those_of_real_values(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = random_ciphertext(&p, 1, BATCH(2, 3));
    assert_type("!ckks.ciphertext<batch = [2, 3], form = montgomery, domain = ntt, depth = 1, "
                "components = 2, scale = default>",
                x);
    assert_type("!ckks.secret_key", p.secret);
    assert_type("!ckks.public_key<>", p.public_key);
    assert_type("!relin", hx_keys_get(p.keys, HX_RELINEARIZATION_KEY, 0));
    assert_type("!ckks.rotation_key<step = 509>", hx_keys_get(p.keys, HX_ROTATION_KEY, -3));
}

static void facts_that_are_left_out_are_unknown(void **state)
{
    (void)state;
    const unsigned words = HX_UNKNOWN_DOMAIN | HX_UNKNOWN_FORM;
    assert_int_equal(type_of("!ckks.ciphertext<>").unknown,
                     HX_UNKNOWN_DEPTH | HX_UNKNOWN_COMPONENTS | words);
    assert_int_equal(type_of("!ckks.plaintext<depth = 1, batch = ?>").unknown,
                     words | HX_UNKNOWN_BATCH);
    assert_true(type_of("!ckks.plaintext<depth = 1>").scale == 0);
    assert_int_equal(type_of("tensor<*xf32>").unknown, HX_UNKNOWN_BATCH);
    assert_int_equal(type_of("!semantic.secret<*>").unknown, HX_UNKNOWN_BATCH);
}

static void tensors_and_opaque_types(void **state)
{
    (void)state;
    hx_state tensor = type_of("tensor<4 x 8 x complex<f64>>");
    assert_true(tensor.kind == HX_TENSOR && tensor.dtype == HX_COMPLEX128);
    assert_string_equal(hx_batch_text(&tensor.batch).chars, "[4, 8]");
    assert_int_equal(type_of("!semantic.secret<>").kind, HX_SECRET_TENSOR);
    const char *const others[] = {"i8",
                                  "tensor<4xi8>",
                                  "tensor<0xf64>",
                                  "tensor<?xf64>",
                                  "tensor<1x1x1x1x1x1x1xf64>",
                                  "!a.b<(c) -> d, {e}>"};
    for (size_t i = 0; i < HX_COUNT(others); i++) {
        hx_state type = type_of(others[i]);
        assert_int_equal(type.kind, HX_OPAQUE);
        assert_string_equal(type.spelling, others[i]);
    }
}

static void a_key_may_have_digits_of_its_own(void **state)
{
    (void)state;
    hx_state key = type_of("!ckks.conjugation_key<digits = ['0-1', '2-3', '4-5', '6-7']>");
    assert_int_equal(hx_key_digit_count(&key), 4);
    assert_true(hx_basis_equal(hx_key_digit(&key, 1), hx_basis_range(2, 2)));
}

static void check_real(double real)
{
    HX_AUTO hx_program *program = hx_program_create(p.params);
    const hx_attribute attributes[] = {hx_integer(HX_FLOAT64), hx_real(real)};
    assert_ok(
        hx_add_output(program, hx_apply(program, &hx_op_tensor_constant, NULL, 0, attributes)));
    HX_AUTO hx_program *again = reparsed(p.engine, program);
    assert_memory_equal(again->ops.items[0].attributes, attributes, sizeof attributes);
}

static void reals_keep_every_bit(void **state)
{
    (void)state;
    const double edges[] = {0, -0.0, 1, 0.1, 1e22, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, -INFINITY, NAN};
    for (size_t i = 0; i < HX_COUNT(edges); i++)
        check_real(edges[i]);
    for (int i = 0; i < 1000; i++)
        check_real(hx_identity(random_bits()).real);
}

/* Few machines have such a locale installed, so this compiles one. */
static bool use_a_decimal_comma(void)
{
    static const char source[] = "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\n"
                                 "grouping -1\nEND LC_NUMERIC\n";
    static const char characters[] = "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n";
    write_file("source", source, strlen(source));
    write_file("characters", characters, strlen(characters));
    // NOLINTNEXTLINE(cert-env33-c): a fixed command
    bool ran = system("localedef -c -f ./characters -i ./source ./comma >/dev/null 2>&1") >= 0;
    bool used = ran && setenv("LOCPATH", scratch_folder, 1) == 0 && setlocale(LC_NUMERIC, "comma");
    assert_int_equal(system("rm -rf ./comma"), 0); // NOLINT(cert-env33-c)
    return used;
}

static void reals_do_not_depend_on_the_locale(void **state)
{
    HX_AUTO hx_program *before = parse_ir(p.engine, circuit_sample);
    if (!use_a_decimal_comma()) {
        hx_release_variable(&before);
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_prints(before, "{real = 0.1, imaginary = -0.001}");
    assert_ir(p.engine, before, circuit_sample);
    reals_keep_every_bit(state);
    assert_non_null(setlocale(LC_NUMERIC, "C"));
}

static void names_and_choices(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, polynomial_sample);
    assert_int_equal(program->ops.items[0].attributes[HX_SAMPLE_DISTRIBUTION].integer, HX_GAUSSIAN);
    assert_prints(program, "{implementation = \"a\", lowering = \"b\", ntt_algorithm = \"c\", "
                           "ntt_width = 8}");
    assert_prints(program, "{key_set = \"fedcba9876543210\"}");
    assert_prints(program, "{kind = \"rotation_key\", step = 5, depth = 1}");
}

static void any_name_of_a_material_stays_text(void **state)
{
    (void)state;
    char name[256] = "";
    for (int c = 1; c < 256; c++)
        name[c - 1] = (char)c;
    hx_state type = type_of("!plain");
    HX_AUTO hx_program *program = hx_program_create(p.params);
    assert_ok(hx_add_output(program, hx_add_material(program, name, &type, NULL)));
    HX_AUTO hx_program *again = reparsed(p.engine, program);
    assert_string_equal(again->materials.items[0].name, name);
}

static void a_function_is_printed_once_and_stays_shared(void **state)
{
    (void)state;
    HX_AUTO hx_program *parsed = parse_ir(p.engine, control_sample);
    HX_AUTO hx_program *program = reparsed(p.engine, parsed);
    assert_int_equal(count_operations(program, "heliox.function"), 2);
    assert_int_equal(count_operations(program, "ckks.negate"), 1);
    const hx_op *choice = &program->ops.items[1];
    assert_ptr_equal(choice->regions[0], choice->regions[1]);
    assert_string_equal(choice->regions[0]->name, "flip");
}

static void functions_of_one_name_get_different_symbols(void **state)
{
    (void)state;
    HX_AUTO hx_program *program =
        parse_ir(p.engine, FUNCTION("f", "'heliox.yield'()") FUNCTION("g", "'heliox.yield'()")
                               PROGRAM("'control.call'() {callee = @f}\n"
                                       "'control.call'() {callee = @g} 'heliox.yield'()"));
    ((hx_program *)program->ops.items[1].regions[0])->name = "f";
    HX_AUTO hx_program *again = reparsed(p.engine, program);
    assert_string_equal(again->ops.items[1].regions[0]->name, "f.1");
}

static void an_unknown_operation_is_kept_as_it_was_read(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(p.engine, unknown_sample);
    const hx_op *op = &program->ops.items[1];
    assert_ptr_equal(op->def, &hx_op_unknown);
    assert_string_equal(op->unknown->name, "other.mix");
    assert_string_equal(op->unknown->attributes,
                        "flag, list = [1, \"a}\"], map = affine_map<(d0) -> (d0 + 1)>");
    assert_string_equal(hx_type_of(program, op->first_result + 1)->spelling, "index");
    assert_int_equal(op->regions[1]->ops.count, 1);
}

/* Nothing reads its result, and without it the two negations could be fused. */
static void an_unknown_operation_is_a_barrier(void **state)
{
    (void)state;
    HX_AUTO hx_compilation *done =
        run_passes(p.engine, hx_default_passes(),
                   PROGRAM("^b(%x: !fresh): %a = 'ckks.negate'(%x)\n"
                           "%unused = 'other.probe'() ({ ^b(%x: !fresh): %dead = 'ckks.negate'(%x) "
                           "}) {n = 1} : () -> i1\n"
                           "%b = 'ckks.negate'(%a) 'heliox.yield'(%b)"));
    const hx_program *program = hx_compilation_program(done);
    assert_int_equal(program->ops.count, 3);
    const hx_op *op = &program->ops.items[1];
    assert_string_equal(op->unknown->attributes, "n = 1");
    assert_ptr_equal(op->regions[0]->ops.items[0].def, &hx_op_ckks_negate);
}

static void operations_from_outside(void **state)
{
    (void)state;
    static const hx_op_def def = {.name = "mine.tag",
                                  .operands = {HX_A_CIPHERTEXT},
                                  .attributes = {{.name = "label", .type = HX_WORD}},
                                  .infer = hx_infer_unchanged};
    HX_AUTO hx_extensions *extensions = hx_extensions_copy(NULL);
    assert_ok(hx_extensions_insert(
        extensions, &(hx_extension){HX_EXTENSION_OPERATION, "", def.name, &def, NULL}));
    HX_AUTO hx_text *text =
        ir_text(PROGRAM("^b(%x: !fresh): %y = 'mine.tag'(%x) {label = 'a'} 'heliox.yield'(%y)"));
    HX_AUTO hx_program *program = hx_parse("test", p.params, extensions, hx_text_chars(text));
    assert_made(program);
    assert_ptr_equal(program->ops.items[0].def, &def);
    HX_AUTO hx_program *without = reparsed(p.engine, program);
    assert_ptr_equal(without->ops.items[0].def, &hx_op_unknown);
}

static void what_mlir_adds(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = parse_ir(
        p.engine, "#loc1 = loc('a.mlir':2:6)\n'builtin.module'() ({ 'heliox.program'() ({\n"
                  "^bb0(%arg0: tensor<f64> loc(#loc1)): // a comment\n"
                  "%0:2 = 'a.b'() <{p = 1}> {q} : () -> (i1, tensor<2xf64>) loc(#loc2)\n"
                  "%1 = 'tensor.roll'(%0#1) <{shift = 0x10 : i64}> loc(unknown)\n"
                  "%2 = 'tensor.constant'() {dtype = 'float64', value = 0x3FF8000000000000 : f64}\n"
                  "'heliox.yield'(%1, %2) }) : () -> () loc(#loc1) }) : () -> () loc(#loc2)\n"
                  "#loc2 = loc('a.mlir':0:0)\n");
    assert_ir(p.engine, program,
              PROGRAM("^b(%x: tensor<f64>): %a, %b = 'a.b'() {p = 1, q} : () -> (i1, "
                      "tensor<2xf64>) %c = 'tensor.roll'(%b) {shift = 16}\n"
                      "%d = 'tensor.constant'() {dtype = 'float64', value = 1.5}\n"
                      "'heliox.yield'(%c, %d)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_survives_the_text),
        cmocka_unit_test(the_printed_form),
        cmocka_unit_test(words_survive_the_text_at_every_stage),
        cmocka_unit_test(short_types_are_those_of_real_values),
        cmocka_unit_test(facts_that_are_left_out_are_unknown),
        cmocka_unit_test(tensors_and_opaque_types),
        cmocka_unit_test(a_key_may_have_digits_of_its_own),
        cmocka_unit_test(reals_keep_every_bit),
        cmocka_unit_test(reals_do_not_depend_on_the_locale),
        cmocka_unit_test(names_and_choices),
        cmocka_unit_test(any_name_of_a_material_stays_text),
        cmocka_unit_test(a_function_is_printed_once_and_stays_shared),
        cmocka_unit_test(functions_of_one_name_get_different_symbols),
        cmocka_unit_test(an_unknown_operation_is_kept_as_it_was_read),
        cmocka_unit_test(an_unknown_operation_is_a_barrier),
        cmocka_unit_test(operations_from_outside),
        cmocka_unit_test(what_mlir_adds),
    };
    return run_in_scratch_folder(tests, start_party, end_party);
}
