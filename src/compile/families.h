/* Which values of a Program are sure to share a key set, or a device. Types say neither, but an
 * operation runs only on operands that do, so its operands and results are one family. */
#ifndef HX_COMPILE_FAMILIES_H
#define HX_COMPILE_FAMILIES_H

#include "ir/program.h"

typedef enum hx_trait {
    HX_BY_KEY_SET,
    HX_BY_DEVICE,
    HX_TRAIT_COUNT
} hx_trait;

/* Whether a run of the Program can have values that differ in it. */
bool hx_trait_varies(const hx_program *program, hx_trait trait);

/* Whether it makes tensors that may lie on the host, away from its inputs, as decoded slots do. */
bool hx_tensors_may_stray(const hx_program *program);

/* By value: one member that stands for its family, or HX_NONE for a value that goes with any, as a
 * plaintext does with any key set, and a material with any device. Free with hx_free. */
HX_CHECKED hx_id *hx_find_families(const hx_program *program, hx_trait trait);

#endif
