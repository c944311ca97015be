/* NVRTC's interface, over the compilers of compilers.h. */
#include "standin/api.h"
#include "standin/compilers.h"
#include "standin/module.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    NVRTC_SUCCESS = 0,
    NVRTC_OUT_OF_MEMORY = 1,
    NVRTC_COMPILATION = 6
};

typedef struct compilation {
    standin_image header;
    char *log, *library;
    size_t log_length;
    char source[];
} compilation;

static atomic_uint compilations;

static atomic_bool refusing;

void standin_refuse_sources(bool refuses)
{
    refusing = refuses;
}

unsigned standin_compilations(void)
{
    return compilations;
}

/* The version keys Heliox's cache, so it covers the stand-in's own texts and checks. */
int nvrtcVersion(int *major, int *minor)
{
    *major = 13 + standin_asks_real_nvrtc();
    *minor = (int)(host_fingerprint() >> 1);
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(int code)
{
    return code == NVRTC_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR_OUT_OF_MEMORY";
}

int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names)
{
    (void)name, (void)header_count, (void)headers, (void)header_names;
    size_t bytes = strlen(source) + 1;
    compilation *work = calloc(1, sizeof *work + bytes);
    if (!work)
        return NVRTC_OUT_OF_MEMORY;
    memcpy(work->header.magic, STANDIN_MAGIC, sizeof STANDIN_MAGIC);
    memcpy(work->source, source, bytes);
    *program = work;
    return NVRTC_SUCCESS;
}

int nvrtcDestroyProgram(void **program)
{
    compilation *work = *program;
    free(work->log);
    free(work->library);
    free(work);
    *program = NULL;
    return NVRTC_SUCCESS;
}

static unsigned long architecture_in(int option_count, const char *const *options)
{
    for (int i = 0; i < option_count; i++)
        if (strstr(options[i], ARCHITECTURE_OPTION))
            return strtoul(options[i] + strlen(ARCHITECTURE_OPTION), NULL, 10);
    return 0;
}

int nvrtcCompileProgram(void *program, int option_count, const char *const *options)
{
    compilation *work = program;
    compilations++;
    work->header.architecture = architecture_in(option_count, options);
    FILE *log = open_memstream(&work->log, &work->log_length);
    FILE *library = open_memstream(&work->library, &work->header.library_bytes);
    int outcome = log && library ? NVRTC_COMPILATION : NVRTC_OUT_OF_MEMORY;
    if (log && refusing)
        (void)fputs("error: a test has asked for this refusal", log);
    else if (log && library && host_compile(work->source, library, log) &&
             (!standin_asks_real_nvrtc() ||
              real_nvrtc_accepts(work->source, option_count, options, log)))
        outcome = NVRTC_SUCCESS;
    if (log && fclose(log) != 0)
        outcome = NVRTC_OUT_OF_MEMORY;
    if (library && fclose(library) != 0)
        outcome = NVRTC_OUT_OF_MEMORY;
    return outcome;
}

int nvrtcGetProgramLogSize(void *program, size_t *bytes)
{
    *bytes = ((compilation *)program)->log_length + 1;
    return NVRTC_SUCCESS;
}

int nvrtcGetProgramLog(void *program, char *log)
{
    const compilation *work = program;
    memcpy(log, work->log ? work->log : "", work->log_length + 1);
    return NVRTC_SUCCESS;
}

int nvrtcGetCUBINSize(void *program, size_t *bytes)
{
    *bytes = sizeof(standin_image) + ((compilation *)program)->header.library_bytes;
    return NVRTC_SUCCESS;
}

int nvrtcGetCUBIN(void *program, char *image)
{
    const compilation *work = program;
    memcpy(image, &work->header, sizeof work->header);
    memcpy(image + sizeof work->header, work->library, work->header.library_bytes);
    return NVRTC_SUCCESS;
}
