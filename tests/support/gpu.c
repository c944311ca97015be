#include "support/gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SKIPPED 77

static unsigned generation;

/* A child's exit looks for leaks. A grandchild must not run the handlers of an inherited driver. */
__attribute__((noreturn)) static void end_child(int status)
{
    if (generation == 1)
        exit(status);
    (void)fflush(NULL);
    _exit(status);
}

void skip_in_child(const char *reason)
{
    print_message("%s\n", reason);
    end_child(SKIPPED);
}

void run_in_child(void (*run)(void))
{
    (void)fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        generation++;
        setenv("CMOCKA_TEST_ABORT", "1", true); /* or a failed child would run the later tests */
        run();
        end_child(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) {
        if (generation > 0)
            end_child(SKIPPED);
        skip();
    }
    assert_int_equal(status, 0);
}

void run_scenario(void **state)
{
    run_in_child(((const scenario *)*state)->run);
}

void need_standin(void)
{
    if (!cuda_is_standin())
        skip_in_child("this needs the stand-in");
}

void find_standin_function(void *pointer, const char *variable, const char *name)
{
    void *address = dlsym(dlopen(getenv(variable), RTLD_NOW), name);
    assert_non_null(address);
    memcpy(pointer, &address, sizeof address);
}

unsigned compilations_so_far(void)
{
    unsigned (*count)(void);
    find_standin_function(&count, "HELIOX_NVRTC", "standin_compilations");
    return count();
}

hx_device *open_gpu(void)
{
    hx_device *gpu = hx_cuda_device(0);
    assert_made(gpu);
    return gpu;
}

hx_cuda_function *build_kernel(const char *source)
{
    hx_cuda_function *function;
    assert_ok(hx_cuda_build(open_gpu(), &source, 1, &function));
    return function;
}

hx_status run_kernel(const char *source, hx_cuda_geometry geometry, uint32_t *words, unsigned n)
{
    hx_device *gpu = open_gpu();
    size_t bytes = n * sizeof *words;
    struct {
        uint32_t *words;
        unsigned n;
    } arguments = {gpu->methods->allocate(gpu, bytes), n};
    assert_made(arguments.words);
    assert_ok(gpu->methods->upload(gpu, arguments.words, words, bytes));
    HX_TRY(hx_cuda_launch(gpu, build_kernel(source), &geometry, &arguments));
    HX_TRY(gpu->methods->download(gpu, words, arguments.words, bytes));
    gpu->methods->free(gpu, arguments.words, bytes);
    return HX_OK;
}
