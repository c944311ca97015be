/* A graph cut into stages, each one pass over memory. Device-neutral and immutable.
 *
 * See a row of N words as a matrix whose lines are contiguous; each executor picks the length of
 * a line. A forward NTT is a pass down the columns (its first stages) and then one along the lines;
 * an inverse NTT is the reverse. Pointwise arithmetic and automorphisms fit into a line stage, and
 * changes of basis into a column stage. Words between the two halves of a transform are only ever
 * in temporaries, so their layout and range are the executor's own business. */
#ifndef HX_KERNEL_SCHEDULE_H
#define HX_KERNEL_SCHEDULE_H

#include "kernel/lift.h"

#define HX_MAX_STAGE_ACCESSES 144 /* instructions of one line stage that have a place */
#define HX_MAX_STAGE_JOBS 16

/* A polynomial in memory: a port of the graph, or a temporary. */
typedef struct hx_place {
    hx_basis rows;     /* that it has room for; a prime is at hx_basis_row */
    size_t first_row;  /* of a temporary, in the scratch memory */
    size_t last_stage; /* that touches it */
} hx_place;

/* An instruction of a line stage acts on one line of one row. Bounds are exclusive, in units of q;
 * those of wide sums are in units of q^2. "Through g" means with the automorphism g applied, which
 * takes the words from one other line, in another order. */
typedef enum hx_opcode {
    HX_LOAD,          /* words from `place`, through `galois` */
    HX_EXPAND,        /* the same from an input with a gap, as `storage` says */
    HX_STORE,         /* a to `place` */
    HX_FORWARD_LINES, /* finishes the transform waiting in `place`, through `galois`; below 4 */
    HX_INVERSE_LINES, /* starts the inverse transform of a, which is below 2, into `place` */
    HX_CONSTANT,      /* constants[prime id] in every word; canonical */
    HX_COPY,          /* a */
    HX_ADD,           /* a + b */
    HX_SUBTRACT,      /* a - b + multiple*q */
    HX_BELOW,         /* below(a, multiple*q) */
    HX_MONTGOMERY,    /* montgomery_exact(a, b), for both below 2 */
    HX_PRODUCT,       /* the wide sum previous + a*b, below 12; only ever read by the next two */
    HX_REDUCE         /* montgomery_reduce of the wide sum a */
} hx_opcode;

/* It runs only for the primes of `rows`. For any other its value is that of `previous`, or zero
 * where that is HX_NONE. Operands are earlier instructions' indices, or HX_NONE for zero. Only
 * HX_COPY and HX_PRODUCT have a `previous`, and that of a product is a product. */
typedef struct hx_instruction {
    hx_opcode opcode;
    uint32_t a, b, previous;
    uint32_t place;
    uint32_t galois; /* 1 for none */
    uint32_t multiple;
    hx_storage storage;
    uint32_t bound; /* of the value; at most 4 for words */
    hx_basis rows;  /* never empty */
    const uint64_t *constants;
} hx_instruction;

typedef struct hx_line_stage {
    hx_basis rows; /* of all its instructions */
    hx_instruction *instructions;
    size_t count;
} hx_line_stage;

/* Without a lift, each of `rows` goes from source to target by itself, through exactly one of the
 * two transforms. With one, the lift names the rows on both sides. */
typedef struct hx_column_job {
    uint32_t source, target; /* places */
    hx_basis rows;           /* of the target */
    hx_lift *lift;
} hx_column_job;

/* Independent jobs that take the same steps, in this order. */
typedef struct hx_column_stage {
    /* Finish the transform that HX_INVERSE_LINES started; else the source is canonical. The 1/N is
     * in the lift's normalizers, or else the executor's to apply. */
    bool inverse;
    bool lift;
    bool forward; /* start a transform for HX_FORWARD_LINES; else the target is canonical */
    hx_column_job jobs[HX_MAX_STAGE_JOBS];
    size_t count;
} hx_column_stage;

typedef enum hx_stage_kind {
    HX_LINE_STAGE,
    HX_COLUMN_STAGE
} hx_stage_kind;

typedef struct hx_place_use {
    uint32_t place;
    bool writes;
    hx_basis rows;
} hx_place_use;

typedef HX_ARRAY(hx_place_use) hx_place_uses;

/* No stage reads memory that it writes. */
typedef struct hx_stage {
    hx_stage_kind kind;
    hx_place_uses uses; /* each place once */
    union {
        hx_line_stage lines;
        hx_column_stage columns;
    };
} hx_stage;

typedef struct hx_schedule {
    hx_object object;
    const hx_params *params;
    HX_ARRAY(hx_place) places; /* the ports in order, then the temporaries */
    size_t port_count;
    size_t scratch_rows; /* for one batch entry; temporaries that never meet share rows */
    HX_ARRAY(hx_stage) stages;
    HX_ARRAY(uint64_t *) constants; /* the storage behind HX_CONSTANT */
} hx_schedule;

HX_CHECKED hx_schedule *hx_schedule_graph(const hx_graph *graph);

#endif
