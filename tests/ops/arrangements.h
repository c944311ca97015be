/* The ways in which operands can lie in memory. */
#ifndef TESTS_OPS_ARRANGEMENTS_H
#define TESTS_OPS_ARRANGEMENTS_H

#include "conformance.h"

typedef struct arrangement {
    const char *name;
    hx_batch first, others; /* the shapes of operand 1, and of the others that can have one */
    hx_batch result;
    size_t padding; /* elements before the first row, and after each */
    size_t step;    /* between the entries of the last batch axis, in entries */
    bool aliased;   /* operands of one state are one value */
} arrangement;

#define ARRANGEMENTS 7
extern const arrangement arrangements[ARRANGEMENTS];

/* Each operand is made of two distinct entries, which spares the oracle most of a batch. */
#define DRAWS 2

/* The draw that an operand gives to an entry of the result. */
size_t draw_at(const arrangement *how, const example *e, size_t operand, size_t result_entry);

/* The first operand that is the same value. */
size_t source_of(const arrangement *how, const example *e, size_t operand);

hx_batch result_batch(const arrangement *how, const example *e);

/* The state of a batch of such entries. */
hx_state in_batch(hx_state one, hx_batch shape);

/* An operand, and all the memory that it lies in. */
typedef struct placed {
    hx_value *value;
    hx_tensor *memory;
    void *before;
} placed;

placed place(const bench *b, const arrangement *how, const example *e, size_t operand,
             hx_tensor *const draws[DRAWS], hx_device *device);

/* Frees it, and says whether the memory was as it had been placed. */
bool release_unchanged(const placed *operand);

#endif
