#include "standin/compilers.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char hx_embedded_module_h[], hx_embedded_prelude_cuh[], hx_embedded_epilogue_cuh[];

/* Kernels run only on small rings, so optimising them costs more time than it saves. */
/* clang-format off */
static const char *const command[] = {
    STANDIN_COMPILER, "-std=c++17", "-w", "-pipe", "-fPIC", "-fno-semantic-interposition",
    "-fno-exceptions", "-fno-rtti", "-fno-strict-aliasing", "-shared", "-nostdlib", "-Wl,-Bsymbolic",
#ifdef STANDIN_SANITIZE
    "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
#else
    "-Og", "-fsanitize=alignment,bounds", "-fsanitize-undefined-trap-on-error",
#endif
    "-xc++", "kernel.cu", "-lgcc", "-o", "kernel.so", NULL};
/* clang-format on */

/* FNV-1a. */
static unsigned hash_text(unsigned hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619;
    return hash;
}

unsigned host_fingerprint(void)
{
    unsigned hash = hash_text(2166136261, hx_embedded_module_h);
    hash = hash_text(hash_text(hash, hx_embedded_prelude_cuh), hx_embedded_epilogue_cuh);
    for (size_t i = 0; command[i]; i++)
        hash = hash_text(hash, command[i]);
    return hash;
}

/* The source goes in as it is, but for `extern __shared__`, which would become `extern static`. */
static bool write_source(int folder, const char *source)
{
    static const char dynamic[] = "extern __shared__";
    int file = openat(folder, "kernel.cu", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    dprintf(file, "%s%s#line 1\n", hx_embedded_module_h, hx_embedded_prelude_cuh);
    for (const char *found; (found = strstr(source, dynamic)); source = found + strlen(dynamic))
        dprintf(file, "%.*sextern", (int)(found - source), source);
    dprintf(file, "%s\n#line 1 \"epilogue.cuh\"\n%s", source, hx_embedded_epilogue_cuh);
    return close(file) == 0;
}

static bool run_compiler(int folder)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
    pid_t child;
    int status;
    bool ran = posix_spawn(&child, command[0], &actions, NULL, (char **)command, environ) == 0 &&
               waitpid(child, &status, 0) == child;
    posix_spawn_file_actions_destroy(&actions);
    return ran && status == 0;
}

/* Appends the file to `out`, and removes it. */
static void collect(int folder, const char *name, FILE *out)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char piece[4096];
    for (ssize_t bytes; (bytes = read(file, piece, sizeof piece)) > 0;)
        (void)fwrite(piece, 1, (size_t)bytes, out);
    close(file);
    unlinkat(folder, name, 0);
}

bool host_compile(const char *source, FILE *library, FILE *log)
{
    char path[] = P_tmpdir "/heliox-standin-XXXXXX";
    int folder = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        (void)fputs("cannot make a folder in " P_tmpdir "\n", log);
        return false;
    }
    bool compiled = write_source(folder, source) && run_compiler(folder);
    if (!compiled)
        (void)fprintf(log, "%s failed:\n", command[0]);
    collect(folder, "log", log);
    collect(folder, "kernel.so", library);
    unlinkat(folder, "kernel.cu", 0);
    close(folder);
    rmdir(path);
    return compiled;
}
