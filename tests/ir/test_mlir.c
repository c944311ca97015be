/* MLIR's own tool reads what we print, and we read what it prints. */
#include "ir/samples.h"

#include "base/text.h"
#include "io/files.h"
#include "ops/catalogue.h"

#define MLIR_OPT "mlir-opt-19 --allow-unregistered-dialect"

static bool succeeds(const char *command)
{
    return system(command) == 0; // NOLINT(cert-env33-c): all commands are this file's own
}

static void require_mlir(void)
{
    if (!succeeds("command -v mlir-opt-19 >/dev/null"))
        skip();
}

static hx_program *through_mlir(const hx_program *program, const char *flags)
{
    HX_AUTO hx_text *text = hx_program_print(program);
    assert_made(text);
    write_file("in.mlir", text->chars, text->length);
    HX_AUTO hx_text *command = hx_text_create();
    hx_print(command, MLIR_OPT " %s in.mlir -o out.mlir", flags);
    assert_true(succeeds(hx_text_chars(command)));

    size_t size = (size_t)status_of("out.mlir").st_size;
    HX_LOCAL char *chars = hx_allocate(size + 1, 1);
    FILE *file = fopen("out.mlir", "rb");
    assert_made(file);
    assert_int_equal(fread(chars, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    assert_non_null(strstr(chars, "module"));
    hx_program *read =
        hx_text_is_semantic(chars) ? hx_semantic_parse(chars) : hx_program_parse(p.engine, chars);
    assert_made(read);
    return read;
}

static void assert_survives(const hx_program *program, const char *flags)
{
    HX_AUTO hx_program *read = through_mlir(program, flags);
    HX_AUTO hx_text *before = hx_program_print(program);
    HX_AUTO hx_text *after = hx_program_print(read);
    assert_string_equal(hx_text_chars(after), hx_text_chars(before));
}

static void every_sample_in_every_style(void **state)
{
    (void)state;
    require_mlir();
    const char *const styles[] = {
        "",
        "--mlir-print-op-generic",
        "--mlir-print-op-generic --mlir-print-debuginfo --mlir-print-value-users",
        "--mlir-print-op-generic --mlir-print-debuginfo --mlir-print-local-scope",
    };
    for (size_t i = 0; i < HX_COUNT(samples); i++) {
        HX_AUTO hx_program *program = parse_ir(p.engine, samples[i]);
        for (size_t k = 0; k < HX_COUNT(styles); k++)
            assert_survives(program, styles[k]);
    }
}

static void every_stage(void **state)
{
    (void)state;
    require_mlir();
    const char *const texts[] = {circuit_sample, control_sample};
    const char *const pipelines[] = {hx_default_passes(), "lower,select-ntt{device=cpu}"};
    for (size_t i = 0; i < HX_COUNT(texts) * HX_COUNT(pipelines); i++) {
        HX_AUTO hx_compilation *done = run_passes(p.engine, pipelines[i % 2], texts[i / 2]);
        for (size_t pass = 0; pass < hx_compilation_passes(done); pass++)
            assert_survives(hx_compilation_stage(done, pass), "--mlir-print-op-generic");
    }
}

static void reals_keep_every_bit(void **state)
{
    (void)state;
    require_mlir();
    HX_AUTO hx_program *program = hx_program_create(p.params);
    for (int i = 0; i < 500; i++) {
        hx_attribute real = i % 2 ? hx_identity(random_bits()) : hx_real(random_unit() * i);
        const hx_attribute attributes[] = {hx_integer(HX_FLOAT64), real};
        assert_int_not_equal(hx_apply(program, &hx_op_tensor_constant, NULL, 0, attributes),
                             HX_NONE);
    }
    assert_survives(program, "--mlir-print-op-generic");
}

/* MLIR writes equal numbers once, and many as one long string of bytes. */
static void semantic_programs(void **state)
{
    (void)state;
    require_mlir();
    const hx_formula_variable variables[] = {
        {.name = "größe \"x\"", .low = -1, .high = 1},
        {.name = "v", .high = 1, .length = 2, .is_public = true}};
    const char *const texts[] = {
        "let x = `größe \"x\"`; y = chebyshev(x, [1, 1, 1], -1, 1) * roll(v, -1) > 0.1",
        "y = mean(broadcast(`größe \"x\"`, 2) @ [[1, 2], [3, 4]] * v, rows)"};
    for (size_t i = 0; i < HX_COUNT(texts); i++) {
        HX_AUTO hx_program *program = hx_semantic_formula(
            texts[i], HX_FORMULA_OPTIONS(.variables = variables, .variable_count = 2, .max_rows = 9,
                                         .gap = 1e-3));
        static double weights[70][70];
        for (size_t k = 0; k < sizeof weights / sizeof(double); k++)
            weights[k / 70][k % 70] = random_unit();
        HX_AUTO hx_tensor *matrix = hx_tensor_create(HX_FLOAT64, weights, (size_t[]){70, 70}, 2);
        HX_AUTO hx_value *constant = hx_semantic_constant(program, matrix);
        assert_made(constant);
        assert_survives(program, "");
        assert_survives(program, "--mlir-print-op-generic");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_in_every_style),
        cmocka_unit_test(every_stage),
        cmocka_unit_test(reals_keep_every_bit),
        cmocka_unit_test(semantic_programs),
    };
    return run_in_scratch_folder(tests, start_party, end_party);
}
