#include "standin/api.h"
#include "standin/compilers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 16

static void *library;
static bool can_hurry; /* NVRTC 13 can skip optimisations, which halves its time */
static __typeof__(nvrtcCreateProgram) *create;
static __typeof__(nvrtcCompileProgram) *compile;
static __typeof__(nvrtcGetProgramLogSize) *log_bytes;
static __typeof__(nvrtcGetProgramLog) *read_log;
static __typeof__(nvrtcDestroyProgram) *destroy;

static void bind(void *pointer, const char *name)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
}

static void load(void)
{
    const char *wanted = getenv("HELIOX_STANDIN_REAL_NVRTC");
    if (wanted && strcmp(wanted, "0") == 0)
        return;
    library = dlopen("libnvrtc.so.13", RTLD_NOW);
    can_hurry = library != NULL;
    if (!library)
        library = dlopen("libnvrtc.so.12", RTLD_NOW);
    if (!library) {
        (void)fputs("stand-in: NVRTC is not installed, so only the host's compiler sees kernels\n",
                    stderr);
        return;
    }
    bind(&create, "nvrtcCreateProgram");
    bind(&compile, "nvrtcCompileProgram");
    bind(&log_bytes, "nvrtcGetProgramLogSize");
    bind(&read_log, "nvrtcGetProgramLog");
    bind(&destroy, "nvrtcDestroyProgram");
}

int standin_asks_real_nvrtc(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return library != NULL;
}

static void copy_log(void *program, FILE *log)
{
    size_t bytes = 0;
    log_bytes(program, &bytes);
    char *text = calloc(bytes + 1, 1);
    if (text && read_log(program, text) == 0)
        (void)fputs(text, log);
    free(text);
}

static bool accepts_for(const char *target, const char *source, int option_count,
                        const char *const *options, FILE *log)
{
    const char *retargeted[MAX_OPTIONS];
    void *program;
    if (option_count >= MAX_OPTIONS || create(&program, source, "kernel.cu", 0, NULL, NULL) != 0)
        return false;
    for (int i = 0; i < option_count; i++)
        retargeted[i] = strstr(options[i], ARCHITECTURE_OPTION) ? target : options[i];
    if (can_hurry)
        retargeted[option_count++] = "--Ofast-compile=max";
    bool accepted = compile(program, option_count, retargeted) == 0;
    if (!accepted) {
        (void)fprintf(log, "the real NVRTC failed with %s:\n", target);
        copy_log(program, log);
    }
    destroy(&program);
    return accepted;
}

bool real_nvrtc_accepts(const char *source, int option_count, const char *const *options, FILE *log)
{
    return accepts_for(ARCHITECTURE_OPTION "80", source, option_count, options, log) &&
           accepts_for(ARCHITECTURE_OPTION "90", source, option_count, options, log);
}
