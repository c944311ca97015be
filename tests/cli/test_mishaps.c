/* Whatever goes wrong, the folder is left exactly as it was. */
#include "cli/scene.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <sys/resource.h>
#include <time.h>

/* Of every name and byte in the folder, in any order. */
static uint64_t fingerprint(void)
{
    DIR *folder = opendir(".");
    assert_made(folder);
    uint64_t sum = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        HX_LOCAL char *bytes = read_whole(entry->d_name);
        uint64_t hash[2];
        crypto_generichash((unsigned char *)hash, sizeof hash, (unsigned char *)bytes,
                           (size_t)status_of(entry->d_name).st_size,
                           (const unsigned char *)entry->d_name, strlen(entry->d_name));
        sum += hash[0];
    }
    closedir(folder);
    return sum;
}

static void assert_harmless(const char *line, const char *message)
{
    uint64_t before = fingerprint();
    fails(message, "%s", line);
    assert_int_equal(fingerprint(), before);
}

static void assert_all_harmless(const char *const (*cases)[2])
{
    for (; (*cases)[0]; cases++)
        assert_harmless((*cases)[0], (*cases)[1]);
}

static int add_strangers(void **state)
{
    set_the_scene(state);
    write_text("old", "what was here before\n");
    succeeds("keygen f.client --insecure --secret other.key --keys other.keys");
    succeeds("compile --formula y=a*b+c " RANGES " --max-error 0.01 -o g.plan");
    succeeds("keygen g.client --insecure --secret g.key --keys g.keys");
    return 0;
}

static void wrong_keys_contracts_and_directions(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"decrypt f.client --insecure --secret other.key out.hx -o old",
         "out.hx: \"y\" was encrypted under another secret key"},
        {"run f.plan --insecure --keys other.keys in.hx -o old",
         "in.hx: \"a\" was encrypted under another secret key"},
        {"decrypt f.client --insecure --secret me.pub out.hx -o old",
         "me.pub: the file holds a public key, not a secret key"},
        {"encrypt f.client --insecure --public me.key data.csv -o old",
         "a secret key, not a public key"},
        {"run f.plan --insecure --keys me.key in.hx -o old", "a secret key, not evaluation keys"},
        {"encrypt f.client --insecure --secret g.key data.csv -o old",
         "g.key: it was made for another contract"},
        {"run g.plan --insecure --keys g.keys in.hx -o old",
         "in.hx: it was made for another contract"},
        {"decrypt g.client --insecure --secret g.key out.hx",
         "out.hx: it was made for another contract"},
        {"decrypt " OWNER " in.hx -o old", "in.hx: the file holds encrypted inputs, not outputs"},
        {"run " SERVER " out.hx -o old", "out.hx: the file holds encrypted outputs, not inputs"},
        {"opt in.hx -o old", "in.hx: the file holds encrypted inputs, not a Program"},
        {"run " SERVER " data.csv -o old", "not a Heliox file"},
        {"run f.client --insecure --keys server.keys in.hx -o old",
         "a client's contract, not a plan"},
        {"run " SERVER " in.hx -o old --device abacus", "abacus"},
        {"keygen f.client --secret new.key --keys old", "parameters are insecure"},
        {0}};
    assert_all_harmless(cases);
}

static void owners_who_disagree(void **state)
{
    (void)state;
    write_table("short.csv", ROWS - 1);
    succeeds("encrypt " OWNER " a=data.csv b=data.csv -o ab.hx");
    succeeds("encrypt " OWNER " c=short.csv -o c.hx");
    static const char *const cases[][2] = {
        {"run " SERVER " ab.hx c.hx -o old", "ab.hx has 1100 rows, and c.hx has 1099"},
        {"run " SERVER " ab.hx -o old", "no file holds \"c\""},
        {"run " SERVER " in.hx c.hx -o old", "both in.hx and c.hx hold the input \"c\""},
        {"encrypt " OWNER " a=short.csv data.csv -o old",
         "short.csv ends after 1099 rows, and data.csv has more"},
        {"encrypt " OWNER " z=data.csv -o old", "no input \"z\"; it has \"a\", \"b\", \"c\""},
        {"eval f.plan --insecure a=data.csv", "no file for \"b\", \"c\""},
        {"decrypt " OWNER " out.hx --ids short.csv:id", "after 1099 rows, its ids end"},
        {"eval f.plan --insecure short.csv --ids data.csv:id", "after 1099 rows, the results end"},
        {"decrypt " OWNER " out.hx --ids data.csv:id -o new.npy", "ids go only into a CSV file"},
        {0}};
    assert_all_harmless(cases);
}

/* The fault comes after whole chunks have been written. */
static void bad_cells_have_their_row_and_column(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0,x,0,9.5\n",
         "bad.csv: row 1102, column 4 (b): 9.5 is outside the declared range, 0 to 9"},
        {"0,x,,1\n", "bad.csv: row 1102, column 3 (a): the cell is empty"},
        {"\nn/a,x,0,1\n", "bad.csv: row 1103, column 1 (c): 'n/a' is not a number"}};
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        write_table("bad.csv", ROWS);
        FILE *file = fopen("bad.csv", "a");
        assert_true(file && fputs(cases[i][0], file) >= 0 && fclose(file) == 0);
        assert_harmless("encrypt " OWNER " bad.csv -o old", cases[i][1]);
        assert_harmless("eval f.plan --insecure bad.csv", cases[i][1]);
    }
    write_text("bad.csv", "a;b\n0;1\n");
    assert_harmless("encrypt " OWNER " bad.csv -o old", "row 1: the header has no column 'c'");
    write_text("bad.csv", "a;b;c\n");
    assert_harmless("encrypt " OWNER " bad.csv -o old", "no rows of numbers");
    write_text("bad.csv", "a;b;c\n0;1,234;1\n");
    assert_harmless("eval f.plan --insecure bad.csv", "row 2, column 2 (b): '1,234' is ambiguous");
    succeeds("eval f.plan --insecure bad.csv --decimal comma");
}

static void truncated_and_damaged_files(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"in.hx", "run " SERVER " cut -o old"},
        {"out.hx", "decrypt " OWNER " cut"},
        {"f.plan", "run cut --insecure --keys server.keys in.hx -o old"},
        {"f.client", "keygen cut --insecure --secret new.key --keys old"},
        {"server.keys", "run f.plan --insecure --keys cut in.hx -o old"},
        {"me.key", "decrypt f.client --insecure --secret cut out.hx -o old"}};
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        HX_LOCAL char *bytes = read_whole(cases[i][0]);
        size_t size = (size_t)status_of(cases[i][0]).st_size;
        const size_t lengths[] = {0, random_below(size), size - 1};
        for (size_t j = 0; j < HX_COUNT(lengths); j++) {
            write_file("cut", bytes, lengths[j]);
            assert_harmless(cases[i][1], "truncated");
        }
        bytes[size - 100] ^= 1;
        write_file("cut", bytes, size);
        assert_harmless(cases[i][1], "damaged");
    }
}

static void outputs_never_replace_inputs_or_secrets(void **state)
{
    (void)state;
    assert_int_equal(symlink("data.csv", "link"), 0);
    assert_int_equal(link("other.key", "k.client"), 0);
    static const char *const cases[][2] = {
        {"keygen " OWNER " --keys old", "me.key exists, and a secret key is never overwritten"},
        {"keygen f.client --insecure --secret old --keys new.keys", "old exists"},
        {"keygen f.client --insecure --secret new.key --keys old --public me.key",
         "me.key holds a secret key"},
        {"keygen f.client --insecure --secret new.key --keys ./new.key", "are the same file"},
        {"keygen f.client --insecure --secret new.key --keys f.client",
         "destroy the input f.client"},
        {"keygen f.client --insecure --secret new.key --public old --keys absent/k",
         "cannot write absent/k"},
        {"keygen f.client --insecure --secret - --keys old", "must be a file"},
        {"compile --formula y=a --range a=0:1 -o k.plan", "k.client holds a secret key"},
        {"compile old -o old", "destroy the input old"},
        {"encrypt " OWNER " data.csv -o link", "destroy the input data.csv"},
        {"encrypt " OWNER " data.csv -o other.key", "other.key holds a secret key"},
        {"run " SERVER " in.hx -o in.hx", "destroy the input in.hx"},
        {"run " SERVER " in.hx -o server.keys", "destroy the input server.keys"},
        {"run " SERVER " in.hx -o f.plan", "destroy the input f.plan"},
        {"decrypt " OWNER " out.hx -o me.key", "me.key holds a secret key"},
        {"decrypt " OWNER " out.hx -o out.hx", "destroy the input out.hx"},
        {"decrypt " OWNER " out.hx --ids data.csv:id -o data.csv", "destroy the input data.csv"},
        {"eval f.plan --insecure data.csv -o data.csv", "destroy the input data.csv"},
        {0}};
    assert_all_harmless(cases);
}

static const char *const writers[] = {
    "compile --formula y=a*b-c " RANGES " -o g.plan",
    "keygen f.client --insecure --secret new.key --public old --keys other.keys",
    "encrypt " OWNER " data.csv -o old",
    "run " SERVER " in.hx -o old",
    "decrypt " OWNER " out.hx -o old",
    "eval f.plan --insecure data.csv -o new.npy"};

/* A command that is cut short as it saves its counts would spoil those of `make coverage`. */
static void count_lines(bool wanted)
{
    assert_int_equal(wanted ? unsetenv("GCOV_PREFIX") : setenv("GCOV_PREFIX", "/dev/null", true),
                     0);
}

static void assert_harmless_within(rlim_t bytes, const char *line)
{
    uint64_t before = fingerprint();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}), 0);
    count_lines(false);
    const outcome *run = run_program("%s", line);
    count_lines(true);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_complaint(run, 1, "which is left as it was: File too large");
    assert_int_equal(fingerprint(), before);
}

static void a_full_disk(void **state)
{
    (void)state;
    for (size_t i = 0; i < HX_COUNT(writers); i++)
        assert_harmless_within(1000, writers[i]);
    assert_harmless_within((rlim_t)status_of("me.key").st_size + 1,
                           writers[1]); /* the secret fits */
    assert_harmless_within((rlim_t)status_of("in.hx").st_size - 1, writers[2]);
    static const char *const cases[][2] = {
        {"keygen f.client --insecure --secret new.key --public old --keys /dev/full", "No space"},
        {"run " SERVER " in.hx -o /dev/full", "cannot write /dev/full: No space"},
        {"decrypt " OWNER " out.hx -o y=old -o y=/dev/full", "No space"},
        {0}};
    assert_all_harmless(cases);
}

/* ---- Signals ---- */

static bool has_nameless_files(void)
{
    int file = openat(AT_FDCWD, ".", O_WRONLY | O_TMPFILE, 0600);
    return file >= 0 && close(file) == 0;
}

static void feed_rows(int pipe, size_t bytes)
{
    char rows[4096 + 1];
    for (size_t i = 0; i < 4096; i += 64)
        (void)snprintf(rows + i, sizeof rows - i, "1,2,0.%057d\n", 0);
    for (size_t sent = 0; sent < bytes; sent += sizeof rows - 1)
        assert_int_equal(write(pipe, rows, sizeof rows - 1), sizeof rows - 1);
}

/* It has read far more than it looks ahead, so it has written chunks. It waits for more rows. */
static pid_t start_halfway(int errors, int *pipe)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t child = start_program("encrypt " OWNER " - --header no -o old", ends[0], errors, errors);
    close(ends[0]);
    feed_rows(*pipe = ends[1], 1 << 20);
    return child;
}

static void an_interruption_leaves_nothing(void **state)
{
    (void)state;
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGKILL};
    uint64_t before = fingerprint();
    for (size_t i = 0; i < HX_COUNT(signals) - !has_nameless_files(); i++) {
        (void)signal(signals[i], SIG_DFL); /* a shell may have had it ignored */
        int pipe;
        pid_t child = start_halfway(STDERR_FILENO, &pipe);
        assert_int_equal(kill(child, signals[i]), 0);
        assert_int_equal(wait_for_program(child), 128 + signals[i]);
        close(pipe);
        assert_int_equal(fingerprint(), before);
    }
}

/* Every other test shows that nothing is printed elsewhere. */
static void a_terminal_shows_progress(void **state)
{
    (void)state;
    int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), pipe;
    assert_true(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
    pid_t child = start_halfway(terminal, &pipe);
    for (int i = 0; i < 1000 && poll(&(struct pollfd){screen, POLLIN, 0}, 1, 20) == 0; i++)
        feed_rows(pipe, 1 << 16);
    assert_int_equal(kill(child, SIGTERM), 0);
    assert_int_equal(wait_for_program(child), 128 + SIGTERM);
    close(terminal);
    char shown[4096] = "";
    size_t length = 0;
    for (ssize_t got; (got = read(screen, shown + length, sizeof shown - 1 - length)) > 0;)
        length += (size_t)got;
    assert_contains(shown, "encrypting: ");
    assert_string_equal(shown + length - 4, "\r\033[K");
    close(screen);
    close(pipe);
}

static void assert_old_or_whole(const char *path)
{
    HX_LOCAL char *bytes = read_whole(path);
    if (strncmp(bytes, "y\n", 2) == 0) {
        assert_results(path, 1, false);
    } else if (strcmp(bytes, "before") != 0) {
        HX_AUTO hx_text *text = hx_describe_file(path, HX_DESCRIBE_OPTIONS(.verify = true));
        assert_made(text);
    }
}

static double seconds_of(const char *line)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    succeeds("%s", line);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

/* The moments are spread over a run's length. Whenever they fall, the same must hold. */
static void a_kill_at_any_moment(void **state)
{
    (void)state;
    static const char *const outputs[] = {"old", "g.plan", "g.client", "other.keys"};
    const char *asked = getenv("HELIOX_TEST_ROUNDS");
    for (size_t i = 0; i + 1 < HX_COUNT(writers); i++) {
        (void)remove("new.key");
        double seconds = seconds_of(writers[i]);
        for (size_t left = asked ? strtoull(asked, NULL, 10) : 6; left > 0; left--) {
            (void)remove("new.key");
            for (size_t j = 0; j < HX_COUNT(outputs); j++)
                write_text(outputs[j], "before");
            count_lines(false);
            pid_t child = start_program(writers[i], STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO);
            count_lines(true);
            usleep((useconds_t)(1e6 * seconds * (0.6 + 0.5 * random_unit())));
            assert_int_equal(kill(child, SIGKILL), 0);
            wait_for_program(child);
            for (size_t j = 0; j < HX_COUNT(outputs); j++)
                assert_old_or_whole(outputs[j]);
            if (status_of("other.keys").st_size != 6 || access("new.key", F_OK) == 0)
                assert_old_or_whole("new.key"); /* no keys come without their secret */
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_keys_contracts_and_directions),
        cmocka_unit_test(owners_who_disagree),
        cmocka_unit_test(bad_cells_have_their_row_and_column),
        cmocka_unit_test(truncated_and_damaged_files),
        cmocka_unit_test(outputs_never_replace_inputs_or_secrets),
        cmocka_unit_test(a_full_disk),
        cmocka_unit_test(an_interruption_leaves_nothing),
        cmocka_unit_test(a_terminal_shows_progress),
        cmocka_unit_test(a_kill_at_any_moment),
    };
    return run_in_scratch_folder(tests, add_strangers, NULL);
}
