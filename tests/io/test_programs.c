/* Saving and loading Programs, with all, some or none of their materials. */
#include "io/forgery.h"
#include "ir/samples.h"

#include "ops/rules.h"

#define WITH_ONLY(...)                                                                         \
    HX_SAVE_OPTIONS(.only_listed_materials = true, .materials = (const char *[]){__VA_ARGS__}, \
                    .material_count = HX_COUNT(((const char *[]){__VA_ARGS__})))

static hx_value *tensor_value(hx_dtype dtype, const size_t *shape, size_t rank)
{
    const double numbers[12] = {1.5, -2, 0.25, 8, 3, 7, 1, 2, 3, 4, 5, 6};
    HX_AUTO hx_tensor *tensor = hx_tensor_create(dtype, numbers, shape, rank);
    return hx_value_from_tensor(p.params, tensor);
}

/* Its materials are "weights", "offset", "numbers", and an unbound rotation key. */
static hx_program *weighted(void)
{
    HX_AUTO hx_value *w = random_plaintext(&p, 0, SINGLE);
    HX_AUTO hx_value *c = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *t = tensor_value(HX_FLOAT64, (size_t[]){2, 3}, 2);
    hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *x = hx_program_input(program, c);
    HX_AUTO hx_value *weights = hx_program_material(program, "weights", w);
    HX_AUTO hx_value *offset = hx_program_material(program, "offset", c);
    HX_AUTO hx_value *numbers = hx_program_material(program, "numbers", t);
    HX_AUTO hx_value *rotated = hx_rotate(p.engine, x, LEFT_STEP, p.keys);
    HX_AUTO hx_value *sum = hx_add(p.engine, rotated, offset);
    HX_AUTO hx_value *y = hx_multiply_plain(p.engine, sum, weights);
    HX_AUTO hx_value *twice = hx_tensor_add(p.engine, numbers, numbers);
    assert_made(hx_program_output(hx_program_output(program, y), twice));
    return program;
}

static hx_program *reloaded(const void *object, const hx_save_options *options)
{
    HX_AUTO hx_bytes *bytes = hx_save_to_memory(object, options);
    assert_made(bytes);
    hx_program *program = hx_load_program_from_memory(CONTENTS(bytes), LOAD);
    assert_made(program);
    return program;
}

static hx_values *run_on(const hx_program *program, const hx_value *x, const hx_keys *keys)
{
    HX_AUTO hx_engine *engine = hx_engine_create(hx_program_params(program));
    HX_AUTO hx_plan *plan = hx_link(engine, program);
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_device_get("cpu"));
    hx_values *results = hx_run(runner, &x, 1, keys);
    assert_made(results);
    return results;
}

static void assert_same_results(const hx_program *original, const hx_program *loaded,
                                const hx_value *x, const hx_keys *keys)
{
    HX_AUTO hx_values *expected = run_on(original, x, p.keys);
    HX_AUTO hx_values *actual = run_on(loaded, x, keys);
    for (size_t i = 0; i < hx_values_count(expected); i++)
        assert_identical(hx_values_at(expected, i), hx_values_at(actual, i));
}

static void a_compilation_gives_the_same_words(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = weighted();
    HX_AUTO hx_pipeline *pipeline = hx_pipeline_parse(hx_default_passes());
    HX_AUTO hx_compilation *done =
        hx_pipeline_run(p.engine, pipeline, program, HX_PIPELINE_OPTIONS());
    assert_ok(hx_save(done, "compiled", SAVE));
    hx_file_kind kind;
    HX_AUTO hx_program *loaded = hx_load("compiled", &kind, LOAD);
    assert_made(loaded);
    assert_int_equal(kind, HX_PROGRAM_FILE);
    HX_AUTO hx_text *before = hx_program_print(hx_compilation_program(done));
    HX_AUTO hx_text *after = hx_program_print(loaded);
    assert_string_equal(hx_text_chars(after), hx_text_chars(before));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    assert_same_results(program, loaded, x, p.keys);

    assert_refused(!hx_load_value("compiled", LOAD), HX_ERROR_FORMAT, "with hx_load_program");
    assert_refused(!hx_load_program("compiled", HX_LOAD_OPTIONS()), HX_ERROR_SECURITY, "insecure");
}

static void chosen_materials(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = weighted();
    HX_AUTO hx_program *none = reloaded(program, HX_SAVE_OPTIONS(.only_listed_materials = true));
    HX_AUTO hx_program *some = reloaded(program, WITH_ONLY("numbers", "offset"));
    for (size_t i = 0; i < 4; i++) {
        const char *name = hx_program_material_name(program, i);
        assert_string_equal(hx_program_material_name(none, i), name);
        assert_false(hx_program_is_bound(none, name));
        assert_int_equal(hx_program_is_bound(some, name), i == 1 || i == 2);
    }
    assert_ok(hx_program_bind(some, "weights", program->materials.items[0].value));
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    assert_same_results(program, some, x, p.keys);

    assert_refused(!hx_save_to_memory(program, WITH_ONLY("weight")), HX_ERROR_ARGUMENT,
                   "no bound material \"weight\"");
    assert_refused(!hx_save_to_memory(none, WITH_ONLY("weights")), HX_ERROR_ARGUMENT, "bind it");
    assert_refused(!hx_save_to_memory(program, HX_SAVE_OPTIONS(.material_count = 1)),
                   HX_ERROR_ARGUMENT, "set only_listed_materials");
}

static void a_bound_key_travels_along(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = weighted();
    HX_AUTO hx_program *bound = hx_program_clone(program);
    assert_ok(hx_program_bind_key(bound, "rotation.1", hx_keys_get(p.keys, HX_ROTATION_KEY, 1)));
    HX_AUTO hx_program *loaded = reloaded(bound, SAVE);
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_keys *no_keys = hx_keys_empty();
    assert_same_results(program, loaded, x, no_keys);
}

static void tensors_of_each_dtype(void **state)
{
    (void)state;
    const hx_dtype dtypes[] = {HX_FLOAT32, HX_FLOAT64, HX_INT64, HX_COMPLEX128};
    for (size_t i = 0; i < 2 * HX_COUNT(dtypes); i++) {
        HX_AUTO hx_value *value = tensor_value(dtypes[i / 2], (size_t[]){3, 2}, i % 2 * 2);
        HX_AUTO hx_program *program = hx_program_create(p.params);
        hx_release(hx_program_material(program, "t", value));
        HX_AUTO hx_program *loaded = reloaded(program, SAVE);
        assert_identical(value, loaded->materials.items[0].value);
    }
}

static void tables(void **state)
{
    (void)state;
    const size_t sources[] = {0, 1}, targets[] = {2, 3, 4};
    const uint32_t words[2][1024] = {{5, 6, 7}, {8, 9}};
    HX_AUTO hx_tensor *tensor = hx_tensor_create(HX_UINT32, words, (size_t[]){1, 2, 1024}, 3);
    HX_AUTO hx_value *source =
        hx_value_from_words(p.params, tensor,
                            HX_VALUE_OPTIONS(.kind = HX_POLYNOMIAL, .domain = HX_COEFFICIENT_DOMAIN,
                                             .prime_ids = sources, .prime_count = 2));
    HX_AUTO hx_crt_tables *crt = hx_crt_tables_create(p.params, sources, 2, targets, 3, HX_CRT_RAW);
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *x = hx_program_input(program, source);
    HX_AUTO hx_value *y = hx_crt_extend(p.engine, x, crt);
    HX_AUTO hx_program *loaded = reloaded(hx_program_output(program, y), SAVE);
    assert_same_results(program, loaded, source, p.keys);
}

static void tables_of_transforms(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_compilation *done =
        run_passes(p.engine, "lower,select-ntt{device=cpu}",
                   PROGRAM("^b(%x: !fresh): %y = 'ckks.convert'(%x) {domain = 'coefficient', "
                           "form = 'standard'} 'heliox.yield'(%y)"));
    HX_AUTO hx_program *program = hx_program_clone(hx_compilation_program(done));
    HX_AUTO hx_program *loaded = reloaded(hx_program_bind_tables(p.engine, program), SAVE);
    assert_int_equal(loaded->materials.count, 1);
    assert_identical(program->materials.items[0].value, loaded->materials.items[0].value);
    assert_same_results(program, loaded, x, p.keys);
}

static void every_sample(void **state)
{
    (void)state;
    for (size_t i = 0; i < HX_COUNT(samples); i++) {
        HX_AUTO hx_program *program = parse_ir(p.engine, samples[i]);
        HX_AUTO hx_program *loaded = reloaded(program, SAVE);
        assert_ir(p.engine, loaded, samples[i]);
    }
}

static void operations_from_outside(void **state)
{
    (void)state;
    static const hx_op_def def = {
        .name = "mine.same", .operands = {HX_A_CIPHERTEXT}, .infer = hx_infer_unchanged};
    HX_AUTO hx_extensions *extensions = hx_extensions_copy(NULL);
    assert_ok(hx_extensions_insert(
        extensions, &(hx_extension){HX_EXTENSION_OPERATION, "", def.name, &def, NULL}));
    HX_AUTO hx_program *program = parse_ir(
        p.engine,
        PROGRAM("^b(%x: !fresh): %y = 'mine.same'(%x) : (!fresh) -> !fresh 'heliox.yield'(%y)"));
    HX_AUTO hx_bytes *bytes = saved(program);
    HX_AUTO hx_program *loaded = hx_load_program_from_memory(
        CONTENTS(bytes), HX_LOAD_OPTIONS(.insecure = true, .extensions = extensions));
    assert_made(loaded);
    assert_ptr_equal(loaded->ops.items[0].def, &def);
    assert_refused(!hx_load_program_from_memory(
                       CONTENTS(bytes), HX_LOAD_OPTIONS(.extensions = (const void *)program)),
                   HX_ERROR_ARGUMENT, "hx_extensions");
}

/* No public call binds a secret, so this goes around them. */
static void never_a_secret(void **state)
{
    (void)state;
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    HX_AUTO hx_value *decrypted = hx_decrypt(p.engine, x, p.secret);
    const hx_value *secrets[] = {&p.secret->value, decrypted};
    for (size_t i = 0; i < HX_COUNT(secrets); i++) {
        HX_AUTO hx_program *program = hx_program_create(p.params);
        assert_int_equal(hx_add_material(program, "s", &secrets[i]->state, secrets[i]), 0);
        assert_refused(!hx_save_to_memory(program, SAVE), HX_ERROR_SECURITY, "secret key");
    }
}

static void assert_bad(forgery *f, const char *cause)
{
    reseal(f);
    assert_refused(!load_forgery(f), HX_ERROR_FORMAT, cause);
    assert_refused(!hx_describe_memory(f->bytes, f->size, HX_DESCRIBE_OPTIONS(.verify = true)),
                   HX_ERROR_FORMAT, cause);
}

static void bad_records(void **state)
{
    (void)state;
    static const struct {
        const char *record, *field, *value, *cause;
    } cases[] = {
        {"program", "materials", "[0, 1]", "'materials' is missing or invalid"},
        {"program", "materials", "[0, 0, 2]", "'materials' is missing or invalid"},
        {"program", "materials", "[0, 1, 4]", "is for material 4, and the Program has 4"},
        {"program", "materials", "[0, 1, 3]", "does not fit the type of the material 'rotation.1'"},
        {"item.2", "dtype", "\"int64\"", "does not fit the type"},
        {"item.2", "dtype", "\"float32\"", "does not fit its record"},
        {"item.2", "shape", "[2, 30]", "does not fit its record"},
        {"item.2", "shape", "[0]", "'shape' is missing or invalid"},
        {"item.2", "kind", "\"table\"", "'primes' is missing or invalid"},
    };
    HX_AUTO hx_program *program = weighted();
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        FORGERY f = forgery_of(program);
        set_field(&f, cases[i].record, cases[i].field, cases[i].value);
        assert_bad(&f, cases[i].cause);
    }
    const void *others[] = {p.params, p.secret, program};
    const char *const causes[] = {"text is missing", "must follow the items",
                                  "cannot hold a tensor"};
    for (size_t i = 0; i < HX_COUNT(others); i++) {
        FORGERY f = forgery_of(others[i]);
        set_member(metadata_of(&f), "kind", others[i] == program ? "\"values\"" : "\"program\"");
        assert_bad(&f, causes[i]);
    }
}

static void bad_texts(void **state)
{
    (void)state;
    static const struct {
        const char *from, to[16], *cause;
    } cases[] = {
        {"ckks.add", "ckks.sub", "did you mean"},
        {"(%5, %2)", "(%5, %1)", "line 13, column 35: this type does not fit operand 2"},
        {"\n", "", "a zero byte"},
    };
    HX_AUTO hx_program *program = weighted();
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        FORGERY f = forgery_of(program);
        const json_t *entry = json_object_get(f.header, "program");
        size_t start = offset_of(entry, 0), length = strlen(cases[i].from);
        void *at = memmem(f.data + start, offset_of(entry, 1) - start, cases[i].from, length);
        assert_non_null(at);
        memcpy(at, cases[i].to, length);
        assert_refused(!load_forgery(&f), HX_ERROR_FORMAT, "damaged");
        assert_bad(&f, cases[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compilation_gives_the_same_words),
        cmocka_unit_test(chosen_materials),
        cmocka_unit_test(a_bound_key_travels_along),
        cmocka_unit_test(tensors_of_each_dtype),
        cmocka_unit_test(tables),
        cmocka_unit_test(tables_of_transforms),
        cmocka_unit_test(every_sample),
        cmocka_unit_test(operations_from_outside),
        cmocka_unit_test(never_a_secret),
        cmocka_unit_test(bad_records),
        cmocka_unit_test(bad_texts),
    };
    return run_in_scratch_folder(tests, start_party, end_party);
}
