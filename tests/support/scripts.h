/* Seeded random well-typed programs, as scripts of engine calls. */
#ifndef TESTS_SUPPORT_SCRIPTS_H
#define TESTS_SUPPORT_SCRIPTS_H

#include "support/ways.h"

#define MAX_STEPS 32

/* Operations are numbered through these groups. */
#define BASIC_OPERATIONS 14
#define CKKS_OPERATIONS (BASIC_OPERATIONS + 18)
#define SCRIPT_OPERATIONS (CKKS_OPERATIONS + 19)

/* Values are numbered from 0: the inputs, then the result of each step. */
typedef struct step {
    unsigned operation;
    size_t a, b;
} step;

typedef struct script {
    step steps[MAX_STEPS];
    size_t count;
    size_t outputs[MAX_OUTPUTS];
    size_t output_count;
} script;

/* A party with all the keys that a script may use. */
party party_that_conjugates(const hx_config *config);

/* Two ciphertexts, a plaintext and a constant. The circuit has no function yet. */
circuit basic_arguments(const party *p, unsigned depth, batch shape);

/* Inputs of three batch shapes, the last of them compressed, and a key to another key set. */
circuit random_arguments(const party *p, unsigned depth, batch shape);

/* On those arguments. `uses` counts each operation, and the rare ones are preferred. */
script random_script(const party *p, const circuit *c, size_t length, size_t *uses);
size_t unused_operations(const size_t *uses);

/* The function of a circuit whose context is a script. */
results follow_script(const circuit *c, hx_engine *engine, const hx_keys *keys);

#endif
