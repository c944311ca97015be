/* One act of linking. It goes on past whatever is missing, so as to name all of it at the end. */
#ifndef HX_BACKEND_LINKER_H
#define HX_BACKEND_LINKER_H

#include "backend/routine.h"
#include "base/tally.h"

/* Lowers and fuses a body whose facts have become known, for these implementations. */
typedef hx_program *hx_late_compiler(hx_backend *backend, const hx_program *body,
                                     const char *implementations);

/* All zero but for the backend, and any late compiler, to begin with. */
struct hx_linker {
    hx_backend *backend;
    hx_late_compiler *late_compiler;
    hx_interner programs;            /* by address, so that a function is linked once */
    HX_ARRAY(hx_routine *) routines; /* in step with those */
    hx_tally problems;
    hx_status code; /* of the first problem */
};

void hx_linker_clear(hx_linker *linker);

/* The Program must not change afterwards. Its routine may run only if no problem was noted. */
HX_CHECKED hx_routine *hx_link_routine(hx_linker *linker, const hx_program *program);

/* Takes the error that was just raised as a problem. Fails only if the work was cut short. */
HX_CHECKED hx_status hx_note_problem(hx_linker *linker);

/* Fails with all the problems, if there are any. */
HX_CHECKED hx_status hx_refuse_problems(const hx_linker *linker);

#endif
