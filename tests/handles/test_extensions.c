/* Bad handles and pointers, given to the definitions of extensions, and to the other calls that
 * take a size-prefixed struct and belong to no other file here. */
#include "spoiling.h"

#include "base/error.h"

#include <stdio.h>

static hx_status keep_state(hx_site *site, void *context)
{
    (void)context;
    check_status(hx_site_describe(pointer(site), 0, 0, pointer(HX_CHANGES())));
    return hx_site_describe(site, 0, 0, HX_CHANGES());
}

static hx_status give_operand(hx_site *site, void *context)
{
    (void)context;
    return hx_site_return(site, 0, hx_site_operand(site, 0));
}

static hx_status edit_nothing(hx_editor *editor, void *context)
{
    (void)editor, (void)context;
    return HX_OK;
}

/* A name can be defined only once, so each attempt gets a new set. */
static hx_extensions *new_set(void)
{
    hx_saved_error error = hx_error_save();
    hx_extensions *set = kept(hx_extensions_create());
    hx_error_restore(&error);
    return set;
}

static void of_definitions(void **state)
{
    (void)state;
    const hx_operation_definition *operation =
        HX_OPERATION(.name = "own.same", .operands = (hx_kind[]){HX_CIPHERTEXT}, .operand_count = 1,
                     .rule = keep_state);
    const hx_lowering_definition *lowering =
        HX_LOWERING(.operation = "ckks.negate", .name = "own", .write = give_operand);
    const hx_implementation_definition *implementation =
        HX_IMPLEMENTATION(.operation = "ckks.negate", .name = "own", .execute = give_operand);
    const hx_pass_definition *pass = HX_PASS(.name = "own", .run = edit_nothing);
    check_status(hx_extensions_add_operation(handle(new_set()), pointer(operation)));
    check_status(hx_extensions_add_lowering(handle(new_set()), pointer(lowering)));
    check_status(hx_extensions_add_implementation(handle(new_set()), pointer(implementation)));
    check_status(hx_extensions_add_pass(handle(new_set()), pointer(pass)));

    hx_extensions *set = new_set();
    assert_ok(hx_extensions_add_operation(set, operation));
    hx_engine *engine = kept(hx_engine_create_with(p.params, HX_ENGINE_OPTIONS(.extensions = set)));
    const void *symbol = kept(hx_program_input(kept(hx_program_create(p.params)), x));
    kept(hx_call(engine, "own.same", &symbol, 1, HX_CALL_OPTIONS()));
    check_maker(hx_call(handle(engine), pointer("ckks.negate"), pointer((const void *[]){x}), 1,
                        pointer(HX_CALL_OPTIONS())));
}

static void of_engine_options(void **state)
{
    (void)state;
    const hx_extensions *set = new_set();
    const hx_ntt_options *ntt = HX_NTT_OPTIONS(.algorithm = HX_NTT_RADIX2_INDEXED);
    check_maker(
        hx_engine_create_with(p.params, HX_ENGINE_OPTIONS(.extensions = optional(handle(set)),

                                                          .ntt = optional(pointer(ntt)))));
}

static void of_parameters_and_programs(void **state)
{
    (void)state;
    check_maker(hx_params_from_config(pointer(HX_CONFIG(.log_n = 13, .depth = 1))));
    const uint64_t primes[] = {40961, 1073479681};
    check_maker(hx_params_from_chain(
        pointer(HX_CHAIN(.log_n = 12, .primes = &primes[0], .special_primes = &primes[1],
                         .prime_count = 1, .special_count = 1, .scale_bits = 10))));

    hx_program *program = kept(hx_program_create(p.params));
    assert_made(hx_program_output(program, kept(hx_program_input(program, x))));
    hx_pipeline *pipeline = kept(hx_pipeline_parse("lower"));
    check_maker(hx_pipeline_run(handle(p.engine), handle(pipeline), handle(program),
                                pointer(HX_PIPELINE_OPTIONS())));
    check_maker(
        hx_program_export_c(handle(p.engine), handle(program), pointer(HX_EXPORT_OPTIONS())));
}

static void of_public_inputs(void **state)
{
    (void)state;
    const hx_formula_variable variables[] = {{.name = "a", .high = 1},
                                             {.name = "b", .high = 1, .is_public = true}};
    hx_program *f = kept(hx_semantic_formula(
        "y = a + b", HX_FORMULA_OPTIONS(.variables = variables, .variable_count = 2)));
    const hx_client *client = hx_plan_client(kept(hx_compile_automatic(f, TINY_OPTIONS())));
    const hx_data_file data = {.input = "b", .path = "public_inputs.csv"};
    hx_file_draft *table = kept(hx_file_draft_create(data.path, HX_FILE_DRAFT_OPTIONS()));
    assert_ok(hx_file_draft_write(table, "b\n1\n", 4));
    assert_ok(hx_file_drafts_commit(&table, 1));
    for (start_attempts(); next_attempt();) {
        HX_AUTO hx_file_draft *out = hx_file_draft_create("unused.hx", HX_FILE_DRAFT_OPTIONS());
        judge(is_the_error(hx_encode_files(handle(client), pointer(&data), 1, handle(out),
                                           pointer(HX_STREAM_OPTIONS()))),
              "hx_encode_files");
    }
    assert_int_equal(remove(data.path), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(of_definitions), test_keeping(of_engine_options),
        test_keeping(of_parameters_and_programs), test_keeping(of_public_inputs)};
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
