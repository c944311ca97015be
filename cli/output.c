#include "output.h"

#include "command.h"
#include "options.h"
#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILES (MAX_LIST + 8)

static const char *inputs[MAX_FILES];
static size_t input_count;
static hx_file_draft *drafts[MAX_FILES];
static const char *temporary_paths[MAX_FILES];
static atomic_size_t draft_count;

/* Most drafts have no name, and go with the process. The signal then ends it as usual. */
static void clean_up_and_end(int signal_number)
{
    for (size_t i = 0; i < draft_count; i++)
        if (temporary_paths[i][0] != '\0')
            unlink(temporary_paths[i]);
    clear_progress();
    (void)raise(signal_number);
}

void prepare_outputs(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    struct sigaction handler = {.sa_handler = clean_up_and_end, .sa_flags = (int)SA_RESETHAND}, old;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as by nohup */
            sigaction(endings[i], &handler, NULL);
    (void)signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
}

void discard_outputs(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    while (draft_count > 0)
        hx_release(drafts[--draft_count]);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void spare_input(const char *path)
{
    if (path && input_count < MAX_FILES)
        inputs[input_count++] = path;
}

hx_file_draft *begin_output(const char *path, output_kind kind)
{
    if (kind != ANY_OUTPUT && strcmp(path, "-") == 0) {
        complain("this output must be a file, and not stdout");
        return NULL;
    }
    hx_file_draft *draft = hx_file_draft_create(
        path,
        HX_FILE_DRAFT_OPTIONS(.secret = kind == SECRET_OUTPUT, .allow_stream = kind == ANY_OUTPUT,
                              .inputs = inputs, .input_count = input_count));
    if (!draft) {
        complain_of_file();
        return NULL;
    }
    drafts[draft_count] = draft;
    temporary_paths[draft_count] = hx_file_draft_temporary_path(draft);
    draft_count++;
    return draft;
}

bool save_output(hx_file_draft *draft, const void *object)
{
    if (!object)
        return complain_of_library();
    return hx_file_draft_save(draft, object, HX_SAVE_OPTIONS()) == HX_OK || complain_of_file();
}

bool write_output(const char *path, const char *text)
{
    hx_file_draft *draft = begin_output(path, ANY_OUTPUT);
    return draft && (hx_file_draft_write(draft, text, strlen(text)) == HX_OK || complain_of_file());
}

bool commit_outputs(void)
{
    clear_progress();
    bool good = hx_file_drafts_commit(drafts, draft_count) == HX_OK || complain_of_file();
    discard_outputs();
    return good;
}
