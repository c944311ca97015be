/* Many exported Programs in one C file, which is compiled without warnings and loaded. */
#ifndef TESTS_EXPORT_COMPILED_H
#define TESTS_EXPORT_COMPILED_H

#include "support/check.h"

#define MAX_EXPORTS 512

/* All zero is empty. */
typedef struct unit {
    hx_text *source;
    hx_engine *engines[MAX_EXPORTS];
    const hx_program *programs[MAX_EXPORTS];
    size_t count;
    void *library;
} unit;

/* Returns its number. */
size_t unit_add(unit *u, hx_engine *engine, const hx_program *program, hx_export_style style);
void unit_compile(unit *u);

/* With the materials that its Program is bound to. */
hx_values *unit_run(const unit *u, size_t number, const hx_value *const *inputs,
                    const hx_keys *keys);
void unit_free(const unit *u);

#endif
