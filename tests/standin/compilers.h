/* The two compilers that the stand-in's NVRTC shows a source to. Each writes its complaints to
 * `log`, and returns whether it took the source. */
#ifndef TESTS_STANDIN_COMPILERS_H
#define TESTS_STANDIN_COMPILERS_H

#include <stdbool.h>
#include <stdio.h>

/* Appends a shared library to `library`. */
bool host_compile(const char *source, FILE *library, FILE *log);

/* Changes whenever host_compile would make something else of the same source. */
unsigned host_fingerprint(void);

/* For sm_80 and sm_90, whatever architecture the options name. Needs standin_asks_real_nvrtc. */
bool real_nvrtc_accepts(const char *source, int option_count, const char *const *options,
                        FILE *log);

#define ARCHITECTURE_OPTION "--gpu-architecture=sm_"

#endif
