/* What saving refuses, and what it leaves on the disk. */
#include "io/files.h"

#include "base/atomic_file.h"
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static party p;
static hx_value *x;

static int make_objects(void **state)
{
    (void)state;
    p = party_of_config(&exchanging_32);
    x = random_ciphertext(&p, 0, BATCH(3));
    return 0;
}

static int free_objects(void **state)
{
    (void)state;
    hx_release(x);
    party_free(&p);
    return 0;
}

static int empty_the_folder(void **state)
{
    (void)state;
    sweep_folder(true);
    return 0;
}

static mode_t mode_of(const char *path)
{
    return status_of(path).st_mode & ACCESSPERMS;
}

static void modes(void **state)
{
    (void)state;
    mode_t mask = umask(0);
    assert_ok(hx_save(p.secret, "secret", SAVE));
    assert_ok(hx_save(x, "public", SAVE));
    assert_int_equal(mode_of("secret"), 0600);
    assert_int_equal(mode_of("public"), 0666);
    assert_int_equal(chmod("public", 0640), 0);
    assert_ok(hx_save(x, "public", SAVE));
    assert_int_equal(mode_of("public"), 0640);
    assert_ok(hx_save(p.secret, "public", SAVE));
    assert_int_equal(mode_of("public"), 0600);
    umask(mask);
}

static void a_secret_key_is_not_overwritten(void **state)
{
    (void)state;
    HX_AUTO hx_key *other = hx_secret_key(p.engine);
    HX_AUTO hx_bytes *first = saved(p.secret), *second = saved(other);
    assert_ok(hx_save(p.secret, "me.key", SAVE));
    assert_int_equal(symlink("me.key", "link"), 0);
    assert_refused(hx_save(other, "me.key", SAVE), HX_ERROR_SECURITY, "set replace_secret_key");
    assert_refused(hx_save(p.keys, "me.key", SAVE), HX_ERROR_SECURITY, "holds a secret key");
    assert_refused(hx_save(x, "link", SAVE), HX_ERROR_SECURITY, "holds a secret key");
    assert_file_holds("me.key", first);
    assert_ok(hx_save(other, "link", HX_SAVE_OPTIONS(.replace_secret_key = true)));
    assert_file_holds("me.key", second);

    assert_int_equal(truncate("me.key", 100), 0);
    assert_refused(hx_save(x, "me.key", SAVE), HX_ERROR_SECURITY, "holds a secret key");
    assert_int_equal(sweep_folder(false), 2);
}

static void the_second_exclusive_writer_fails(void **state)
{
    (void)state;
    hx_atomic_file first, second;
    assert_true(hx_atomic_begin(&first, AT_FDCWD, "name", 0600));
    assert_true(hx_atomic_begin(&second, AT_FDCWD, "name", 0600));
    struct stat draft;
    assert_int_equal(fstat(first.descriptor, &draft), 0);
    assert_int_equal(draft.st_mode & ACCESSPERMS, 0600);
    assert_true(hx_write_all(first.descriptor, "1", 1) && hx_write_all(second.descriptor, "22", 2));
    assert_int_not_equal(access("name", F_OK), 0);
    assert_true(hx_atomic_commit(&first, HX_EXCLUSIVE));
    assert_false(hx_atomic_commit(&second, HX_EXCLUSIVE));
    assert_int_equal(errno, EEXIST);
    hx_atomic_end(&first);
    hx_atomic_end(&second);
    assert_int_equal(status_of("name").st_size, 1);
    assert_int_equal(sweep_folder(false), 1);
}

/* A limit on file sizes fails a write part of the way, as a full disk does. */
static hx_status save_within(rlim_t bytes, const void *object, const char *path)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}), 0);
    hx_status status = hx_save(object, path, SAVE);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    return status;
}

static void a_full_disk_leaves_the_old_file(void **state)
{
    (void)state;
    HX_AUTO hx_bytes *old = saved(p.params), *new = saved(x);
    assert_ok(hx_save(p.params, "file", SAVE));
    const rlim_t limits[] = {0, 100, 20000, hx_bytes_size(new) - 1};
    for (size_t i = 0; i < HX_COUNT(limits); i++) {
        assert_refused(save_within(limits[i], x, "file"), HX_ERROR_SYSTEM, "cannot write file");
        assert_refused(save_within(limits[i], x, "fresh"), HX_ERROR_SYSTEM, "cannot write fresh");
        assert_file_holds("file", old);
        assert_int_equal(sweep_folder(false), 1);
    }
    assert_ok(save_within(hx_bytes_size(new), x, "file"));
    assert_file_holds("file", new);
}

static void odd_paths(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused(hx_save(x, "pipe", SAVE), HX_ERROR_SYSTEM, "not a regular file");
    assert_refused(hx_save(x, ".", SAVE), HX_ERROR_SYSTEM, "not a regular file");
    assert_refused(hx_save(x, "", SAVE), HX_ERROR_SYSTEM, "not a regular file");
    assert_refused(hx_save(x, "absent/file", SAVE), HX_ERROR_SYSTEM, "cannot write absent/file");
    char longest[NAME_MAX + 1] = "";
    assert_ok(hx_save(x, memset(longest, 'n', NAME_MAX), SAVE));
    assert_int_equal(sweep_folder(false), 2);
}

static void ciphertexts_that_anyone_can_read(void **state)
{
    (void)state;
    HX_AUTO hx_value *difference = hx_subtract(p.engine, x, x);
    HX_AUTO hx_value *nothing = hx_multiply_integer(p.engine, x, 0);
    HX_AUTO hx_value *five = hx_add_scalar(p.engine, difference, 5);
    HX_AUTO hx_value *product = hx_multiply(p.engine, five, five);
    const hx_value *transparent[] = {difference, nothing, five, product};
    for (size_t i = 0; i < HX_COUNT(transparent); i++) {
        assert_refused(hx_save(transparent[i], "file", SAVE), HX_ERROR_SECURITY,
                       "add a fresh encryption of zero");
        HX_AUTO hx_bytes *bytes =
            hx_save_to_memory(transparent[i], HX_SAVE_OPTIONS(.allow_transparent = true));
        HX_AUTO hx_value *loaded = hx_load_value_from_memory(CONTENTS(bytes), LOAD);
        assert_identical(transparent[i], loaded);
    }
    assert_int_equal(sweep_folder(false), 0);

    HX_AUTO hx_values *list = hx_values_create(2);
    list->items[0] = hx_multiply(p.engine, five, x); /* only its last component is zero */
    list->items[1] = hx_value_stack((const hx_value *[]){x, five}, 2, 0);
    assert_refused(!hx_save_to_memory(list, SAVE), HX_ERROR_SECURITY, "entry 3 of ciphertext 1");

    HX_AUTO hx_tensor *zero = hx_tensor_vector((double[]){0}, 1);
    HX_AUTO hx_value *mask = encrypt_at(&p, zero, 0, p.public_key);
    HX_AUTO hx_value *masked = hx_add(p.engine, five, mask);
    assert_ok(hx_save(masked, "file", SAVE));
    HX_AUTO hx_value *loaded = hx_load_value("file", LOAD);
    HX_LOCAL double *slots = decrypted_slots(&p, loaded);
    assert_true(slots[0] > 5 - 1e-6 && slots[0] < 5 + 1e-6);
}

static bool holds_part_of(const hx_bytes *bytes, const hx_value *secret)
{
    for (size_t row = 0; row < hx_basis_count(secret->state.primes); row++)
        if (memmem(CONTENTS(bytes), hx_tensor_entry(secret->tensor, 2, row), 16))
            return true;
    return false;
}

static void nothing_for_a_server_holds_a_secret(void **state)
{
    (void)state;
    const void *objects[] = {p.params, p.public_key, p.keys, x, p.secret};
    for (size_t i = 0; i < HX_COUNT(objects); i++) {
        HX_AUTO hx_bytes *bytes = saved(objects[i]);
        assert_int_equal(holds_part_of(bytes, &p.secret->value), objects[i] == p.secret);
    }
    HX_AUTO hx_value *decrypted = hx_decrypt(p.engine, x, p.secret);
    HX_AUTO hx_value *bare = hx_rns_extract_key(p.engine, p.secret, 0);
    HX_AUTO hx_values *list = hx_values_create(2);
    list->items[0] = hx_retain(x);
    list->items[1] = hx_retain(bare);
    const void *revealing[] = {decrypted, bare, list};
    for (size_t i = 0; i < HX_COUNT(revealing); i++)
        assert_refused(hx_save(revealing[i], "file", SAVE), HX_ERROR_SECURITY,
                       "computed from a secret key");
}

static void objects_without_a_file(void **state)
{
    (void)state;
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *symbol = hx_program_input(program, x);
    assert_refused(hx_save(symbol, "file", SAVE), HX_ERROR_STATE, "symbolic");
    assert_refused(hx_save(p.engine, "file", SAVE), HX_ERROR_ARGUMENT, "given an hx_engine");
    HX_AUTO hx_value *key_symbol =
        hx_as_value(hx_value_symbol(p.params, &p.public_key->value.state, program, 0));
    assert_refused(hx_save(key_symbol, "file", SAVE), HX_ERROR_STATE, "symbolic");
    HX_AUTO hx_values *listed_key =
        hx_call(p.engine, "ckks.public_key", (const void *[]){p.secret}, 1, HX_CALL_OPTIONS());
    assert_refused(hx_save(listed_key, "file", SAVE), HX_ERROR_STATE, "is a public key");

    HX_AUTO hx_tensor *slots = random_message(&p, SINGLE);
    HX_AUTO hx_value *message = hx_value_from_tensor(p.params, slots);
    assert_refused(hx_save(message, "file", SAVE), HX_ERROR_STATE, "'tensor' has no file");

    party other = party_of_config(&nested_64);
    HX_AUTO hx_values *mixed = hx_values_create(2);
    mixed->items[0] = hx_retain(x);
    mixed->items[1] = random_plaintext(&other, 0, SINGLE);
    assert_refused(hx_save(mixed, "file", SAVE), HX_ERROR_STATE, "different parameters");
    party_free(&other);

    HX_AUTO hx_value *spoiled = random_plaintext(&p, 0, SINGLE);
    memset(spoiled->tensor->data, 0xff, 4);
    assert_refused(hx_save(spoiled, "file", SAVE), HX_ERROR_STATE, "residue out of range");
    assert_int_equal(sweep_folder(false), 0);
}

#define in_empty_folder(test) cmocka_unit_test_teardown(test, empty_the_folder)

static void a_ciphertext_needs_a_key_set(void **state)
{
    (void)state;
    HX_AUTO hx_value *plain = random_plaintext(&p, 0, SINGLE);
    HX_AUTO hx_value *part = hx_rns_extract(p.engine, plain, 0);
    HX_AUTO hx_value *packed = hx_rns_pack(p.engine, (const hx_value *[]){part, part}, 2, 0, 0);
    assert_made(packed);
    assert_int_equal(hx_value_key_set(packed), 0);
    assert_refused(!hx_save_to_memory(packed, HX_SAVE_OPTIONS()), HX_ERROR_STATE,
                   "names no key set");

    /* A runner expects both operands to have a key set, and must take it from the second. */
    HX_AUTO hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *a = hx_program_input(program, packed), *b = hx_program_input(program, x);
    HX_AUTO hx_value *sum = hx_add(p.engine, a, b);
    HX_AUTO hx_plan *plan = hx_compile(p.engine, hx_program_output(program, sum));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, hx_value_device(x));
    HX_AUTO hx_values *sums = hx_run(runner, (const hx_value *[]){packed, x}, 2, p.keys);
    HX_AUTO hx_bytes *bytes = hx_save_to_memory(hx_values_at(sums, 0), HX_SAVE_OPTIONS());
    assert_made(bytes);
    assert_int_equal(hx_value_key_set(hx_values_at(sums, 0)), hx_value_key_set(x));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_empty_folder(modes),
        in_empty_folder(a_secret_key_is_not_overwritten),
        in_empty_folder(the_second_exclusive_writer_fails),
        in_empty_folder(a_full_disk_leaves_the_old_file),
        in_empty_folder(odd_paths),
        in_empty_folder(ciphertexts_that_anyone_can_read),
        in_empty_folder(nothing_for_a_server_holds_a_secret),
        in_empty_folder(objects_without_a_file),
        in_empty_folder(a_ciphertext_needs_a_key_set),
    };
    return run_in_scratch_folder(tests, make_objects, free_objects);
}
