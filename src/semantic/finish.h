/* The step that a client takes after decryption, along the last axis of an output's scores. */
#ifndef HX_SEMANTIC_FINISH_H
#define HX_SEMANTIC_FINISH_H

#include "base/arena.h"
#include "ops/semantic.h"

#include <heliox/semantic.h>

/* All zero is no step. */
typedef struct hx_finishing {
    hx_finish function;
    const char *const *labels; /* one for each entry of that axis, or none */
    size_t label_count;
    bool has_text; /* else they are whole numbers, in decimal */
} hx_finishing;

/* Of a semantic.output. The list of labels goes into the arena, and borrows from the Program. */
HX_CHECKED hx_status hx_finishing_of(const hx_program *program, const hx_op *output,
                                     hx_arena *arena, hx_finishing *out);

bool hx_same_finishing(const hx_finishing *a, const hx_finishing *b);

/* The result, on the CPU, from row-major scores of this shape, which it overwrites. */
HX_CHECKED hx_tensor *hx_finish_scores(const hx_finishing *how, double *scores, const size_t *shape,
                                       size_t rank);

#endif
