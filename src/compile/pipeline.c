/* The passes by name, and their default order. */
#include "base/text.h"
#include "compile/rewriter.h"

#include <string.h>

static const struct {
    const char *name;
    hx_pass *run;
} passes_by_name[] = {
    {"eliminate-dead", hx_pass_eliminate_dead},
    {"merge-rescale", hx_pass_merge_rescale},
    {"lower", hx_pass_lower},
    {"fuse", hx_pass_fuse},
};

/* Lowering shows the unused results of a hoisted rotation as dead operations. */
const char *hx_default_passes(void)
{
    return "eliminate-dead,merge-rescale,lower,eliminate-dead,fuse";
}

static hx_pass *find_pass(const char *name, size_t length)
{
    HX_AUTO hx_text *known = hx_text_create();
    for (size_t i = 0; i < HX_COUNT(passes_by_name); i++) {
        const char *candidate = passes_by_name[i].name;
        if (strlen(candidate) == length && strncmp(candidate, name, length) == 0)
            return passes_by_name[i].run;
        hx_print(known, "%s%s", i > 0 ? ", " : "", candidate);
    }
    hx_set_error(HX_ERROR_ARGUMENT, "program_transform: there is no pass \"%.*s\"; use %s",
                 (int)HX_MIN(length, HX_MESSAGE_BYTES / 2), name, hx_text_so_far(known));
    return NULL;
}

hx_program *hx_program_transform(const hx_program *program, const char *passes)
{
    if (!hx_check("program_transform", program, &hx_program_class) ||
        !hx_check_pointer("program_transform", "the list of passes", passes))
        return NULL;
    const char *separators = ", \t\n";
    HX_AUTO hx_program *current = NULL;
    for (const char *name = passes; *(name += strspn(name, separators));) {
        size_t length = strcspn(name, separators);
        hx_pass *pass = find_pass(name, length);
        hx_program *next = pass ? hx_rewrite(current ? current : program, pass) : NULL;
        if (!next)
            return NULL;
        hx_release(current);
        current = next;
        name += length;
    }
    return current ? hx_take(&current) : hx_rewrite(program, hx_pass_copy);
}

hx_plan *hx_compile(hx_engine *engine, const hx_program *program)
{
    if (!hx_check("compile", program, &hx_program_class))
        return NULL;
    HX_AUTO hx_program *transformed = hx_program_transform(program, hx_default_passes());
    return hx_link(engine, transformed);
}
