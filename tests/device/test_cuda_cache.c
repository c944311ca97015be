/* The disk cache of kernels. Each test has a folder of its own, and works inside it. */
#include "support/gpu.h"

#include "base/memory.h"
#include "device/cuda/cache.h"
#include "device/cuda/nvrtc.h"
#include "support/party.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_ENTRY "kernels/0100000000000000000000000000000000000000000000000000000000000000"
#define OLD_ENTRY "kernels/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const char source[] = KERNEL(words[0] += 7);
static char folder[64];

static int enter_fresh_folder(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, P_tmpdir "/heliox-test-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) || setenv("HELIOX_CACHE_DIR", folder, true) ||
           setenv("HELIOX_STANDIN_REAL_NVRTC", "0", true);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static int open_only_entry(void)
{
    glob_t found;
    assert_int_equal(glob("kernels/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    int file = open(found.gl_pathv[0], O_RDWR);
    globfree(&found);
    return file;
}

static void run(void)
{
    uint32_t word = 1;
    assert_ok(run_kernel(source, one_block(1, 0), &word, 1));
    assert_int_equal(word, 8);
}

static void run_compiling(void)
{
    need_standin();
    const char *sources[] = {source, source, source};
    hx_cuda_function *functions[3];
    assert_ok(hx_cuda_build(open_gpu(), sources, 3, functions));
    run();
    assert_int_equal(compilations_so_far(), 1);
}

static void run_cached(void)
{
    need_standin();
    run();
    assert_int_equal(compilations_so_far(), 0);
}

static void a_private_entry_serves_later_processes(void)
{
    run_in_child(run);
    struct stat status;
    assert_int_equal(stat("kernels", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_int_equal(count_files("kernels/*"), 1);
    run_in_child(cuda_is_standin() ? run_cached : run);
}

static void each_architecture_has_its_own_entry(void)
{
    run_in_child(run_compiling);
    setenv("HELIOX_STANDIN_CARD", "A100", true);
    run_in_child(run_compiling);
    assert_int_equal(count_files("kernels/*"), 2);
}

/* The stand-in reports another version when it is to ask the real NVRTC too. */
static void run_with_another_nvrtc(void)
{
    need_standin();
    setenv("HELIOX_STANDIN_REAL_NVRTC", "1", true);
    run();
    int (*version)(int *major, int *minor), major, minor;
    find_standin_function(&version, "HELIOX_NVRTC", "nvrtcVersion");
    if (version(&major, &minor) == 0 && major == 0)
        skip_in_child("NVRTC is not installed");
}

static void each_version_and_source_has_its_own_entry(void)
{
    run_in_child(run_compiling);
    run_in_child(run_with_another_nvrtc);
    assert_int_equal(count_files("kernels/*"), 2);
    assert_made(build_kernel(KERNEL(words[0] += 8)));
    assert_int_equal(count_files("kernels/*"), 3);
}

/* A kernel's source is all that an entry is made from, so one that is the same for any key holds
 * nothing of them. */
static void other_keys_add_no_entry(void)
{
    size_t entries[2];
    for (size_t i = 0; i < HX_COUNT(entries); i++) {
        party p = party_of_config(&nested_32);
        HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
        advance(&x, hx_value_to(x, open_gpu()));
        HX_AUTO hx_keys *keys = hx_keys_to(p.keys, open_gpu());
        advance(&x, hx_rotate(p.engine, x, LEFT_STEP, keys));
        assert_made(x);
        entries[i] = count_files("kernels/*");
        party_free(&p);
    }
    assert_true(entries[0] > 0);
    assert_int_equal(entries[1], entries[0]);
}

static void forge_entry(void)
{
    need_standin();
    hx_digest key = hx_nvrtc_key(source, hx_cuda_limits_of(open_gpu())->architecture);
    static char nothing[4096];
    hx_cache_write(hx_cache_open(), &key, &(hx_image){nothing, sizeof nothing});
}

static void an_entry_that_the_driver_refuses_is_rebuilt(void)
{
    run_in_child(forge_entry);
    run_in_child(run_compiling);
    assert_int_equal(count_files("kernels/*"), 1);
    run_in_child(run_cached);
}

static void a_pipe_is_no_entry(void)
{
    int cache = hx_cache_open();
    assert_int_equal(mkfifo(FIRST_ENTRY, 0600), 0);
    alarm(60);
    hx_image image;
    assert_false(hx_cache_read(cache, &(hx_digest){{1}}, &image));
}

/* Whether every read, amid the others' writes, found the whole image of one writer. */
static bool write_and_read(char mark)
{
    static char own[1 << 16];
    memset(own, mark, sizeof own);
    int cache = hx_cache_open();
    hx_digest key = {{1}};
    bool whole = true;
    for (int turn = 0; whole && turn < 100; turn++) {
        hx_image found = {0};
        hx_cache_write(cache, &key, &(hx_image){own, sizeof own});
        hx_cache_trim(cache);
        whole = hx_cache_read(cache, &key, &found) && found.bytes == sizeof own &&
                memcmp(found.data, (char *)found.data + 1, found.bytes - 1) == 0;
        hx_free(found.data);
    }
    return whole;
}

static void processes_may_share_an_entry(void)
{
    pid_t writers[4];
    for (size_t i = 0; i < HX_COUNT(writers); i++) {
        writers[i] = fork();
        if (writers[i] == 0)
            _exit(!write_and_read((char)i));
    }
    for (size_t i = 0; i < HX_COUNT(writers); i++) {
        int status = -1;
        assert_int_equal(waitpid(writers[i], &status, 0), writers[i]);
        assert_int_equal(status, 0);
    }
    assert_int_equal(count_files("kernels/*"), 1);
}

static void damaged_entries_are_rebuilt(void)
{
    run_in_child(run_compiling);
    assert_int_equal(pwrite(open_only_entry(), "damage", 6, 500), 6);
    run_in_child(run_compiling);
    assert_int_equal(ftruncate(open_only_entry(), 500), 0);
    run_in_child(run_compiling);
    assert_int_equal(ftruncate(open_only_entry(), 0), 0);
    run_in_child(run_compiling);
    run_in_child(run_cached);
}

static void an_entry_is_bound_to_its_key(void)
{
    int cache = hx_cache_open();
    hx_digest key = {{1}};
    hx_digest other = {{2}};
    hx_image image = {"image", 6};
    hx_cache_write(cache, &key, &image);
    assert_false(hx_cache_read(cache, &other, &image));
    assert_int_equal(
        link(FIRST_ENTRY,
             "kernels/0200000000000000000000000000000000000000000000000000000000000000"),
        0);
    assert_false(hx_cache_read(cache, &other, &image));
    assert_true(hx_cache_read(cache, &key, &image));
    assert_string_equal(image.data, "image");
    hx_free(image.data);
}

static void a_folder_that_others_may_enter_is_not_used(void)
{
    run_in_child(run_compiling);
    assert_int_equal(chmod("kernels", 0770), 0);
    run_in_child(run_compiling);
}

static void another_users_folder_is_not_used(void)
{
    run_in_child(run_compiling);
    if (chown("kernels", geteuid() + 1, (gid_t)-1) != 0)
        skip_in_child("only root can give a folder away");
    run_in_child(run_compiling);
}

static void kernels_run_without_a_folder(void)
{
    assert_true(creat("file", 0600) >= 0);
    setenv("HELIOX_CACHE_DIR", "file", true);
    run();
    run();
    assert_int_equal(hx_gpu_compilations(open_gpu()), 1);
}

static void the_folder_follows_the_environment(void)
{
    unsetenv("HELIOX_CACHE_DIR");
    setenv("XDG_CACHE_HOME", "xdg", true);
    setenv("HOME", "home", true);
    assert_true(hx_cache_open() >= 0);
    assert_int_equal(count_files("xdg/heliox/kernels"), 1);
    unsetenv("XDG_CACHE_HOME");
    assert_true(hx_cache_open() >= 0);
    assert_int_equal(count_files("home/.cache/heliox/kernels"), 1);
    unsetenv("HOME");
    assert_int_equal(hx_cache_open(), -1);
}

/* Sparse, so it takes no room. */
static void make_old_file(const char *path, size_t bytes, time_t used)
{
    int file = creat(path, 0600);
    assert_int_equal(ftruncate(file, (off_t)bytes), 0);
    assert_int_equal(futimens(file, (struct timespec[]){{used, 0}, {used, 0}}), 0);
}

static void the_longest_unused_entries_make_room(void)
{
    assert_int_equal(mkdir("kernels", 0700), 0);
    make_old_file(OLD_ENTRY, HX_CACHE_BYTES / 2, 2000);
    make_old_file(OLD_ENTRY ".1", HX_CACHE_BYTES / 2, 1000);
    make_old_file("kernels/notes", HX_CACHE_BYTES, 0);
    run();
    assert_int_equal(count_files("kernels/*"), 3);
    assert_int_equal(count_files(OLD_ENTRY ".1"), 0);
}

static void reading_an_entry_counts_as_use(void)
{
    run_in_child(run);
    int file = open_only_entry();
    assert_int_equal(futimens(file, (struct timespec[]){{1000, 0}, {1000, 0}}), 0);
    run_in_child(run);
    struct stat status;
    assert_int_equal(fstat(file, &status), 0);
    assert_true(status.st_mtime > 1000);
}

int main(void)
{
    struct CMUnitTest tests[] = {
        isolated_test(a_private_entry_serves_later_processes),
        isolated_test(each_architecture_has_its_own_entry),
        isolated_test(each_version_and_source_has_its_own_entry),
        isolated_test(other_keys_add_no_entry),
        isolated_test(an_entry_that_the_driver_refuses_is_rebuilt),
        isolated_test(a_pipe_is_no_entry),
        isolated_test(processes_may_share_an_entry),
        isolated_test(damaged_entries_are_rebuilt),
        isolated_test(an_entry_is_bound_to_its_key),
        isolated_test(a_folder_that_others_may_enter_is_not_used),
        isolated_test(another_users_folder_is_not_used),
        isolated_test(kernels_run_without_a_folder),
        isolated_test(the_folder_follows_the_environment),
        isolated_test(the_longest_unused_entries_make_room),
        isolated_test(reading_an_entry_counts_as_use),
    };
    for (size_t i = 0; i < HX_COUNT(tests); i++) {
        tests[i].setup_func = enter_fresh_folder;
        tests[i].teardown_func = remove_folder;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
