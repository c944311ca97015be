/* From a formula or a model to results, as a user goes. */
#include "cli/scene.h"

#include <fcntl.h>
#include <jansson.h>

static void assert_csv(const char *text, const char *header, size_t columns, const double *values,
                       size_t count)
{
    take_text(&text, header);
    for (size_t i = 0; i < count; i++)
        take_number(&text, values[i], (i + 1) % columns ? ',' : '\n');
    assert_string_equal(text, "");
}

#define assert_prints(text, header, columns, ...)                    \
    assert_csv(text, header, columns, (const double[]){__VA_ARGS__}, \
               sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void results_come_back_with_their_ids(void **state)
{
    (void)state;
    succeeds("decrypt " OWNER " out.hx --ids data.csv:id -o result.csv");
    assert_results("result.csv", 1, true);
    succeeds("eval f.plan --insecure data.csv -o result.csv");
    assert_results("result.csv", 1, false);
    assert_int_equal(status_of("me.key").st_mode & ACCESSPERMS, 0600);
    HX_LOCAL char *sent = read_whole("in.hx");
    assert_null(memmem(sent, (size_t)status_of("in.hx").st_size, "row-", 4));
}

#define PUBLISHER "decrypt p.client --insecure --secret p.key p.out "

static void published_results_keep_the_error_and_differ(void **state)
{
    (void)state;
    char flags[64];
    const outcome *run = run_program("compile --formula y=a*b+c " RANGES " --publish 3 -o p.plan");
    assert_int_equal(run->status, 0);
    assert_int_equal(sscanf(run->err, "Decrypt with %63[^\n]", flags), 1);
    succeeds("keygen p.client --insecure --secret p.key --keys p.keys");
    succeeds("encrypt p.client --insecure --secret p.key data.csv -o p.in");
    succeeds("run p.plan --insecure --keys p.keys p.in -o p.out");
    const char *const paths[] = {"first.csv", "second.csv"};
    for (size_t i = 0; i < 2; i++) {
        run = run_program(PUBLISHER "%s -o %s", flags, paths[i]);
        assert_contains(run->err, "With the noise, each number is within");
        assert_results(paths[i], 1, false);
    }
    HX_LOCAL char *first = read_whole(paths[0]), *second = read_whole(paths[1]);
    assert_string_not_equal(first, second);

    fails("has 3 ciphertexts", PUBLISHER "--publish 2 --error-bound 1e-10");
    fails("--error-bound is 1e-30", PUBLISHER "--publish 3 --error-bound 1e-30");
    fails("lower --publish or --statistical-bits",
          "compile --formula y=a*b+c " RANGES " --publish 3 --statistical-bits 64 -o p.plan");
    assert_complaint(run_program(PUBLISHER "--publish 3"), 2, "--error-bound E with --publish");
    assert_complaint(run_program(PUBLISHER "--error-bound 1e-10"), 2, "only with --publish");
}

static void labels_come_back_as_they_are(void **state)
{
    (void)state;
    const hx_label_options *texts = HX_LABELS(.texts = (const char *[]){"007", "a, b"}, .count = 2);
    const hx_label_options *numbers = HX_LABELS(.numbers = (int64_t[]){-1, 123456789}, .count = 2);
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *x =
        hx_semantic_input(f, "x", HX_SEMANTIC_INPUT(.shape = (size_t[]){2}, .rank = 1, .high = 2));
    HX_AUTO hx_value *name = hx_semantic_finish(x, HX_FINISH_ARGMAX, texts);
    HX_AUTO hx_value *code = hx_semantic_finish(x, HX_FINISH_ARGMAX, numbers);
    HX_AUTO hx_value *p = hx_semantic_finish(x, HX_FINISH_SOFTMAX, texts);
    assert_made(hx_semantic_output(hx_semantic_output(f, "name", name), "code", code));
    assert_ok(hx_save(hx_semantic_output(f, "p", p), "labels.hx", HX_SAVE_OPTIONS()));
    write_text("scores.csv", "2,0.5\n0.5,2\n");
    const char *expected = "name,code,p[007],\"p[a, b]\"\n"
                           "\"007\",-1,0.82,0.18\n"
                           "\"a, b\",123456789,0.18,0.82\n";
    succeeds("compile labels.hx --insecure-log-n 10 -o l.plan");
    succeeds("keygen l.client --insecure --secret l.key --keys l.keys");
    succeeds("encrypt l.client --insecure --secret l.key scores.csv -o l.in");
    succeeds("run l.plan --insecure --keys l.keys l.in -o l.out");
    assert_string_equal(
        succeeds("decrypt l.client --insecure --secret l.key l.out --significant-digits 2"),
        expected);
    assert_string_equal(succeeds("eval l.plan --insecure scores.csv --significant-digits 2"),
                        expected);
    assert_string_equal(
        run_program("eval labels.hx --dry-run scores.csv --significant-digits 2")->out, expected);
}

static void calibration_names_the_columns(void **state)
{
    (void)state;
    hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *x =
        hx_semantic_input(f, "x",
                          HX_SEMANTIC_INPUT(.shape = (size_t[]){2}, .rank = 1,
                                            .low = -HX_OPEN_RANGE, .high = HX_OPEN_RANGE));
    HX_AUTO hx_value *y = hx_semantic_power(x, 2);
    assert_ok(hx_save(hx_semantic_output(f, "y", y), "open.hx", HX_SAVE_OPTIONS()));
    hx_release(f);

    /* More rows than are read at once, with the greatest number last. */
    FILE *samples = fopen("samples.csv", "we");
    (void)fputs("a;class;b\n", samples);
    for (int row = 0; row <= 40000; row++)
        (void)fprintf(samples, "0;yes;%d\n", row == 40000 ? 4 : 1);
    assert_int_equal(fclose(samples), 0);
    succeeds("compile open.hx --calibrate samples.csv --ignore class --margin 0.5 "
             "--insecure-log-n 10 -o c.plan");
    write_text("other.csv", "b,a\n5.5,-1.5\n");
    assert_contains(succeeds("eval c.plan --insecure other.csv --significant-digits 3"),
                    "\n2.25,30.");
    write_text("far.csv", "b,a\n7,0\n");
    assert_complaint(run_program("eval c.plan --insecure far.csv"), 1, "range, -2 to 6");

    write_text("twice.csv", "a,a\n1,2\n");
    assert_complaint(run_program("compile open.hx --calibrate twice.csv -o d.plan"), 1,
                     "the header of twice.csv: two columns are named \"a\"");
    assert_complaint(run_program("compile open.hx -o d.plan"), 1, "has no range");
    assert_complaint(run_program("compile open.hx --margin 1 -o d.plan"), 2, "--calibrate");
    assert_complaint(run_program("compile open.hx --calibrate twice.csv -o twice.csv"), 1,
                     "twice.csv");
}

static void onnx_needs_its_importer(void **state)
{
    (void)state;
    assert_int_equal(setenv("HELIOX_PYTHON", "./no-python", 1), 0);
    assert_complaint(run_program("compile m.onnx --range x=0:1 -o m.plan"), 1,
                     "./no-python does not run; run `pip install '.[onnx]'`");
    assert_complaint(run_program("compile m.onnx -o m.plan"), 2, "--calibrate");
    assert_int_equal(unsetenv("HELIOX_PYTHON"), 0);
}

static void owners_encrypt_apart(void **state)
{
    (void)state;
    succeeds("encrypt f.plan --insecure --public me.pub c=data.csv a=data.csv -o ac.hx");
    succeeds("encrypt " OWNER " b=data.csv -o b.hx");
    succeeds("run " SERVER " b.hx ac.hx -o apart.hx --device cpu:portable");
    succeeds("decrypt f.plan --insecure --secret me.key apart.hx -o result.csv");
    assert_results("result.csv", 1, false);
    succeeds("encrypt f.client --insecure --public me.pub b=data.csv -o unseeded.hx");
    assert_true(status_of("b.hx").st_size < status_of("unseeded.hx").st_size * 6 / 10);
}

/* The figure with which the command refuses this budget. */
static size_t smallest_budget(const char *command_line, const char *budget)
{
    const char *lead = "the smallest that works is ";
    const outcome *refusal = run_program("%s --memory %s", command_line, budget);
    assert_complaint(refusal, 1, lead);
    return strtoull(strstr(refusal->err, lead) + strlen(lead), NULL, 10);
}

static void a_budget_changes_no_digit_of_the_results(void **state)
{
    (void)state;
    const char *line = "run " SERVER " in.hx -o within.hx";
    size_t smallest = smallest_budget(line, "1");
    fails("too small", "%s --memory %zu", line, smallest - 1);
    assert_int_not_equal(access("within.hx", F_OK), 0);
    succeeds("%s --memory %zu", line, smallest);
    succeeds("decrypt " OWNER " within.hx --significant-digits 17 -o within.csv");
    succeeds("decrypt " OWNER " out.hx --significant-digits 17 -o without.csv");
    HX_LOCAL char *within = read_whole("within.csv");
    HX_LOCAL char *without = read_whole("without.csv");
    assert_string_equal(within, without);

    fails("budget of 1536 bytes", "%s --memory 1.5KiB", line);
    fails("budget of 2048 bytes", "%s --memory 2k", line);
    fails("budget of 2000 bytes", "%s --memory 0.002MB", line);
    static const char *const bad[] = {"0", "-1", "3X", "3Gb", "G", "1e3", "nan", "99999999T"};
    for (size_t i = 0; i < HX_COUNT(bad); i++)
        assert_complaint(run_program("%s --memory=%s", line, bad[i]), 2, "a size such as 3GiB");
}

static void commands_join_by_pipes(void **state)
{
    (void)state;
    int first[2] = {0}, second[2] = {0}, data = open("data.csv", O_RDONLY | O_CLOEXEC);
    assert_true(pipe2(first, O_CLOEXEC) == 0 && pipe2(second, O_CLOEXEC) == 0);
    int result = open("piped.csv", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const pid_t children[] = {
        start_program("encrypt " OWNER " - -o -", data, first[1], STDERR_FILENO),
        start_program("run " SERVER " - -o /dev/stdout", first[0], second[1], STDERR_FILENO),
        start_program("decrypt " OWNER " -", second[0], result, STDERR_FILENO)};
    const int descriptors[] = {data, first[0], first[1], second[0], second[1], result};
    for (size_t i = 0; i < HX_COUNT(descriptors); i++)
        close(descriptors[i]);
    for (size_t i = 0; i < HX_COUNT(children); i++)
        assert_int_equal(wait_for_program(children[i]), 0);
    assert_results("piped.csv", 1, false);
}

static void keys_and_ciphertexts_outlive_a_model(void **state)
{
    (void)state;
    succeeds("compile --formula y=a*b-c " RANGES " --client f.client --insecure -o g.plan");
    succeeds("keygen " OWNER " --reuse-secret --keys again.keys");
    succeeds("run g.plan --insecure --keys again.keys in.hx -o g.hx");
    succeeds("decrypt " OWNER " g.hx -o result.csv");
    assert_results("result.csv", -1, false);
    fails("contract",
          "compile --formula y=(a*a*a)*b+c " RANGES " --client f.client --insecure -o h.plan");
    assert_int_not_equal(access("h.client", F_OK), 0);
}

static void tables_and_several_outputs(void **state)
{
    (void)state;
    write_text("t.csv", "Prices\n\nname;price\n=x;1,5\n\"y;z\";2,5\nw;5\n");
    succeeds("compile --formula m=mean(x);d=x-mean(x) --range x=0:9 --max-rows 4 --insecure-log-n "
             "10 -o t.plan");
    assert_prints(succeeds("eval t.plan --insecure x=t.csv:price"), "m,d\n", 2, 3, -1.5, 3, -0.5, 3,
                  2);
    succeeds("keygen t.client --insecure --secret t.key --keys t.keys");
    succeeds("encrypt t.client --insecure --secret t.key x=t.csv:price -o t.hx");
    succeeds("run t.plan --insecure --keys t.keys t.hx -o t.out");
    assert_prints(succeeds("decrypt t.client --insecure --secret t.key t.out -o m=- -o d.csv --ids "
                           "t.csv:name --significant-digits 2"),
                  "m\n", 1, 3);
    HX_LOCAL char *text = read_whole("d.csv");
    assert_string_equal(text, "name,d\n\"'=x\",-1.5\n\"y;z\",-0.5\nw,2\n");
    assert_contains(succeeds("inspect t.hx"), "input       x\n  table       3 rows\n");
    write_text("t.csv", "1\n2\n3\n4\n5\n");
    fails("more than the 4 rows that the table \"x\" may have", "eval t.plan --insecure t.csv");
}

static void shared_and_public_vectors(void **state)
{
    (void)state;
    write_text("x.csv", "id,p,q,r\n7,1,0,0\n8,0.5,-1,1\n");
    write_text("w.csv", "2\n-1\n0.5\n");
    write_text("k.csv", "k\n1\n");
    succeeds("compile --formula y=x*w+k --range x=-1:1 --range w=-2:2 --range k=0:1 --shape x=3 "
             "--shape w=3 --shared w --shared k --public-input w --insecure-log-n 10 -o v.plan");
    succeeds("keygen v.client --insecure --secret v.key --keys v.keys");
    succeeds("encrypt v.client --insecure w=w.csv -o w.hx");
    succeeds("encrypt v.client --insecure --secret v.key x=x.csv k.csv --ignore id -o x.hx");
    succeeds("run v.plan --insecure --keys v.keys w.hx x.hx -o v.out");
    assert_prints(succeeds("decrypt v.client --insecure --secret v.key v.out"), "y[0],y[1],y[2]\n",
                  3, 3, 1, 1, 2, 2, 1.5);
    fails("the input \"x\" is secret", "encrypt v.client --insecure x=x.csv -o x.hx");
    write_text("w.csv", "2\n-1\n2.5\n");
    fails("w.csv: row 3, column 1: 2.5 is outside", "encrypt v.client --insecure w=w.csv -o w.hx");
    write_text("w.csv", "2,1,1\n2,1,1\n");
    fails("\"w\" is one tensor for all samples", "encrypt v.client --insecure w=w.csv -o w.hx");
}

static hx_program *matrix_model(const double *weights)
{
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *x =
        hx_semantic_input(f, "x",
                          HX_SEMANTIC_INPUT(.shape = (size_t[]){2}, .rank = 1, .low = -4, .high = 4,
                                            .columns = (const char *[]){"height", "age"}));
    HX_AUTO hx_value *m =
        hx_semantic_input(f, "m",
                          HX_SEMANTIC_INPUT(.shape = (size_t[]){3, 2}, .rank = 2,
                                            .role = HX_ROLE_SHARED, .low = -4, .high = 4));
    HX_AUTO hx_tensor *numbers = hx_tensor_vector(weights, 3);
    HX_AUTO hx_value *bias = hx_semantic_constant(f, numbers);
    HX_AUTO hx_value *product = hx_semantic_matmul(m, x);
    HX_AUTO hx_value *y = hx_semantic_add(product, bias);
    HX_AUTO hx_value *n = hx_semantic_negate(m);
    return hx_retain(hx_semantic_output(hx_semantic_output(f, "y", y), "n", n));
}

static void models_as_text_or_saved_and_arrays(void **state)
{
    (void)state;
    HX_AUTO hx_program *f = matrix_model((double[]){0.25, 0.5, 0.75});
    HX_AUTO hx_text *text = hx_program_print(f);
    assert_made(text);
    write_text("model.mlir", hx_text_chars(text));
    assert_ok(hx_save(f, "model.hx", SAVE));
    write_text("x.csv", "age,height\n2,1\n0,-1\n");
    write_text("m.csv", "1 0\n0 1\n1 1\n");
    succeeds("compile model.mlir --max-error 1e-4 --batch 2 --fewer-keys --insecure-log-n 10 -o "
             "model.plan");
    assert_prints(succeeds("eval model.plan --insecure m=m.csv x.csv -o y=- -o n=n.npy"),
                  "y[0],y[1],y[2]\n", 3, 1.25, 2.5, 3.75, -0.75, 0.5, -0.25);
    assert_prints(succeeds("eval model.hx --insecure-log-n 10 m=n.npy x.csv -o n=-"), "n[0],n[1]\n",
                  2, 1, 0, 0, 1, 1, 1);
    const outcome *dry = run_program("eval model.mlir --dry-run m=m.csv x.csv -o y=-");
    assert_string_equal(dry->out, "y[0],y[1],y[2]\n1.25,2.5,3.75\n-0.75,0.5,-0.25\n");
    assert_contains(dry->err, "the error is at most");
    fails("say which input m.csv is for", "eval model.plan --insecure x=x.csv m=m.csv m.csv");
    write_text("model.mlir", "\n oops");
    fails("model.mlir:2:2:", "compile model.mlir -o model.plan");
}

static void a_loop_in_text_is_bootstrapped(void **state)
{
    (void)state;
    write_text("loop.mlir",
               "\"heliox.program\"() ({ ^bb0(%in: !semantic.secret<sample>):\n"
               "%x = \"semantic.input\"(%in) {name = \"x\", low = 0.0, high = 1.0, columns = []}\n"
               "%half = \"semantic.constant\"() {value = 0.5}\n"
               "%last = \"semantic.for\"(%x, %half) ({\n"
               "^bb0(%carried: !semantic.secret<sample>, %addend: tensor<f64>):\n"
               "  %square = \"semantic.multiply\"(%carried, %carried)\n"
               "  %next = \"semantic.subtract\"(%addend, %square)\n"
               "  \"heliox.yield\"(%next)\n"
               "}) {trips = 3, gain = 0.0}\n"
               "%y = \"semantic.output\"(%last) {name = \"y\"}\n"
               "\"heliox.yield\"(%y) }) {params = \"none\"}");
    succeeds(
        "compile loop.mlir --max-error 1e-4 --bootstrap-depth 1 --insecure-log-n 10 -o loop.plan");
    assert_contains(succeeds("explain loop.plan"), "Bootstraps  2 in a run");
    write_text("start.csv", "0.0\n1.0\n");
    assert_prints(succeeds("eval loop.plan --insecure x=start.csv"), "y\n", 1, 0.4375, 0.4375);
    const char *line = "eval loop.plan --insecure x=start.csv";
    size_t smallest = smallest_budget(line, "1K");
    assert_prints(succeeds("%s --memory %zu", line, smallest), "y\n", 1, 0.4375, 0.4375);
    fails("which --no-bootstraps rules out",
          "compile loop.mlir --bootstrap-depth 1 --no-bootstraps -o loop.plan");
}

static void dry_runs_name_what_is_lost(void **state)
{
    (void)state;
    assert_contains(succeeds("eval --formula y=a*b --range a=0:1 --range b=0:999 --dry-run"),
                    "the most noise comes from input \"a\"");
    write_text("s.csv", "a\n0.5\n0.01\n");
    const outcome *run =
        run_program("eval --formula y=sign(a) --range a=-1:1 --gap 0.25 s.csv --dry-run");
    assert_complaint(run, 1, "gap");
    assert_contains(strstr(run->err, "heliox: "), "sign");
    fails("0", "compile --formula y=1/a --range a=-1:1 -o bad.plan");
    assert_complaint(run_program("eval f.plan data.csv --dry-run"), 2,
                     "no longer has its function");
}

static void refusals_name_flags(void **state)
{
    (void)state;
    fails("output \"max_error\": --max-error = 1e-30 is too precise",
          "compile --formula max_error=a*a --range a=0:1 --max-error 1e-30 -o bad.plan");
    fails("--security-bits is 130",
          "eval --formula y=a --range a=0:1 --security-bits 130 --dry-run");
    fails("give it one with --range", "compile --formula y=a+z --range a=0:1 -o bad.plan");
}

static void an_output_that_needs_no_key_is_refused(void **state)
{
    (void)state;
    static const char *const outputs[] = {"a-a", "a*0+5", "(a-a)*c+b*b", "sigmoid(a-a)"};
    for (size_t i = 0; i < HX_COUNT(outputs); i++)
        fails("the output \"z\" comes out the same",
              "compile --formula y=a+b+c;z=%s " RANGES " --public-input b -o bad.plan", outputs[i]);
    assert_int_not_equal(access("bad.client", F_OK), 0);
}

static void every_file_is_described(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"f.plan", "plan file"},
                                           {"f.client", "input       a, for each sample"},
                                           {"me.key", "secret_key"},
                                           {"me.pub", "public_key"},
                                           {"server.keys", "key set"},
                                           {"in.hx", "input       c, 1100 samples"},
                                           {"out.hx", "output      y, 1100 samples"}};
    HX_AUTO hx_client *client = hx_load_client("f.client", LOAD);
    assert_made(client);
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        const char *text = succeeds("inspect --verify %s", cases[i][0]);
        assert_contains(text, cases[i][1]);
        assert_contains(text, hx_client_digest(client));
    }
    assert_contains(succeeds("explain f.plan"), "Predicted");
    assert_null(strstr(succeeds("explain f.client"), "Predicted"));
    json_t *json = json_loads(succeeds("explain --json f.plan"), 0, NULL);
    assert_true(json_is_object(json));
    json_decref(json);
}

static void help_and_bad_command_lines(void **state)
{
    (void)state;
    static const char *const commands[] = {"compile", "keygen", "encrypt", "run",
                                           "decrypt", "eval",   "explain", "inspect",
                                           "opt",     "params", "devices", "bench"};
    for (size_t i = 0; i < HX_COUNT(commands); i++) {
        const char *example = strstr(succeeds("%s --help", commands[i]), "\nExample");
        assert_made(example);
        assert_contains(example, commands[i]);
    }
    static const char *const cases[][2] = {
        {"compile -o p", "give a file or --formula"},
        {"compile --formula y=a --range a=0:1", "give -o FILE.plan"},
        {"compile --formula y=a --range a=0,5:1 -o p", "as in a=-1:1, not 'a=0,5:1'"},
        {"compile --formula y=a --range a=0:1 --shared b -o p", "'b' has no range"},
        {"compile m.mlir --range a=0:1 -o p", "only with --formula"},
        {"compile m.mlir --shape a=3 -o p", "only with --formula"},
        {"compile --formula y=a --range a=0:1 --shape a=2,3 -o p", "one length"},
        {"compile m.mlir --max-error 0 -o p", "a number above 0"},
        {"keygen f.client --keys k", "give --secret FILE"},
        {"encrypt f.client --secret a --public b d.csv -o x", "not both"},
        {"encrypt f.client d.csv -o x --decimal dot", "point or comma"},
        {"run f.plan --keys k -o x", "then the encrypted inputs"},
        {"decrypt f.client --secret k a.hx b.hx", "'b.hx' is one too many"},
        {"decrypt f.client --secret k a.hx --ids data.csv", "as in data.csv:id"},
        {"eval --formula y=a --range a=0:1 --dry-run --memory 1G", "takes no --memory"},
        {"eval f.plan", "give the data too"},
        {"eval f.plan data.csv --max-error 1", "compiled already"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_complaint(run_program("%s", cases[i][0]), 2, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_back_with_their_ids),
        cmocka_unit_test(published_results_keep_the_error_and_differ),
        cmocka_unit_test(labels_come_back_as_they_are),
        cmocka_unit_test(calibration_names_the_columns),
        cmocka_unit_test(onnx_needs_its_importer),
        cmocka_unit_test(owners_encrypt_apart),
        cmocka_unit_test(a_budget_changes_no_digit_of_the_results),
        cmocka_unit_test(commands_join_by_pipes),
        cmocka_unit_test(keys_and_ciphertexts_outlive_a_model),
        cmocka_unit_test(tables_and_several_outputs),
        cmocka_unit_test(shared_and_public_vectors),
        cmocka_unit_test(models_as_text_or_saved_and_arrays),
        cmocka_unit_test(a_loop_in_text_is_bootstrapped),
        cmocka_unit_test(dry_runs_name_what_is_lost),
        cmocka_unit_test(refusals_name_flags),
        cmocka_unit_test(an_output_that_needs_no_key_is_refused),
        cmocka_unit_test(every_file_is_described),
        cmocka_unit_test(help_and_bad_command_lines),
    };
    return run_in_scratch_folder(tests, set_the_scene, NULL);
}
