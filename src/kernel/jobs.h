/* A graph cut into jobs. A job reads some polynomials from memory and writes others, and keeps all
 * that lies between in registers, or in the cache.
 *
 * See a row of N words as a matrix whose lines are contiguous; each executor picks the length of
 * a line. A forward NTT is a pass down the columns (its first stages) and then one along the lines;
 * an inverse NTT is the reverse. Pointwise arithmetic and automorphisms fit into a line job, and
 * changes of basis into a column job. Words between the two halves of a transform are only ever
 * in temporaries, so their layout and range are the executor's own business. */
#ifndef HX_KERNEL_JOBS_H
#define HX_KERNEL_JOBS_H

#include "kernel/lift.h"

/* That one job or one stage touches: as many as a CUDA kernel's parameter has views for. */
#define HX_MAX_STAGE_PLACES 512

/* A polynomial in memory: a port of the graph, or a temporary. */
typedef struct hx_place {
    hx_basis rows;     /* that it has room for; a prime is at hx_basis_row */
    size_t first_row;  /* of a temporary, in the scratch memory */
    size_t last_stage; /* that touches it */
} hx_place;

typedef HX_ARRAY(hx_place) hx_places;

typedef struct hx_place_use {
    uint32_t place;
    bool writes;
    hx_basis rows;
} hx_place_use;

typedef HX_ARRAY(hx_place_use) hx_place_uses;

/* Keeps each place once. */
HX_CHECKED bool hx_add_place_use(hx_place_uses *uses, hx_place_use use);

/* An instruction of a line job acts on one line of one row. Bounds are exclusive, in units of q;
 * those of wide sums are in units of qR/4, which is above q^2. "Through g" means with the
 * automorphism g applied, which takes the words from one other line, in another order. */
typedef enum hx_opcode {
    HX_LOAD,          /* words from `place`, through `galois` */
    HX_EXPAND,        /* the same from an input with a gap, as `storage` says */
    HX_STORE,         /* a to `place` */
    HX_FORWARD_LINES, /* finishes the transform waiting in `place`, through `galois`; below 4 */
    HX_INVERSE_LINES, /* starts the inverse transform of a, which is below 2, into `place` */
    HX_TAKE,          /* in a hook: the words that the inverse transform has finished */
    HX_GIVE,          /* in a hook: a to the forward transform */
    HX_CONSTANT,      /* constants[prime id] in every word; canonical */
    HX_COPY,          /* a */
    HX_ADD,           /* a + b */
    HX_SUBTRACT,      /* a - b + multiple*q */
    HX_BELOW,         /* below(a, multiple*q) */
    HX_MONTGOMERY,    /* montgomery_exact(a, b), for both below 2 */
    HX_PRODUCT, /* the wide sum previous + a*b; with a `multiple`, fold_wide(previous) + a*b */
    HX_REDUCE   /* montgomery_reduce of the wide sum a */
} hx_opcode;

#define HX_MAX_WIDE_BOUND 12 /* what montgomery_reduce takes */
#define HX_FOLDED_BOUND 8    /* what fold_wide gives */

/* It runs only for the primes of `rows`. For any other its value is that of `previous`, or zero
 * where that is HX_NONE. Operands are earlier instructions' indices, or HX_NONE for zero. Only
 * HX_COPY and HX_PRODUCT have a `previous`, and that of a product is a product. Only a product and
 * HX_REDUCE read a wide sum. */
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

/* Kernels tell these apart, but not the gaps within each. */
typedef enum hx_expansion {
    HX_SHORT_RUNS,
    HX_LONG_RUNS, /* each stored word fills four or more */
    HX_SPARSE_WORDS
} hx_expansion;

static inline hx_expansion hx_expansion_of(hx_storage storage)
{
    return storage.sparse ? HX_SPARSE_WORDS : storage.log_gap >= 2 ? HX_LONG_RUNS : HX_SHORT_RUNS;
}

static inline bool hx_instruction_writes(const hx_instruction *instruction)
{
    return instruction->opcode == HX_STORE || instruction->opcode == HX_GIVE ||
           instruction->opcode == HX_INVERSE_LINES;
}

/* `rounds` runs of `length` instructions from `first` on. With several rounds it is a loop: they
 * differ only in places, automorphisms, gaps and constants. An operand there is either the same
 * instruction before the loop in every round, or the same distance back, and at most `length`. Only
 * the last round is read from outside. */
typedef struct hx_code_section {
    uint32_t first, length, rounds;
} hx_code_section;

typedef struct hx_line_job {
    hx_basis rows; /* of all its instructions */
    hx_instruction *instructions;
    size_t count;
    HX_ARRAY(hx_code_section) sections; /* of all of them, in order */
} hx_line_job;

/* Without a lift, each of `rows` goes from source to target by itself, through exactly one of the
 * two transforms. With one, the lift names the rows on both sides. The steps run in this order. */
typedef struct hx_column_job {
    /* Finish the transform that HX_INVERSE_LINES started; else the source is canonical. The 1/N is
     * in the lift's normalizers, or else the executor's to apply. */
    bool inverse;
    hx_lift *lift;
    bool forward; /* start a transform for HX_FORWARD_LINES; else the target is canonical */
    uint32_t source, target; /* places; HX_NONE for the one that a hook stands in for */
    hx_basis rows;           /* of the target */

    /* Without a lift, this may be arithmetic on the same rows, with no transform or automorphism,
     * that stands in for the forward transform's source or the inverse one's target. */
    hx_line_job hook;
} hx_column_job;

typedef enum hx_pass_kind {
    HX_ALONG_LINES,
    HX_DOWN_COLUMNS
} hx_pass_kind;

/* No job reads a place that it writes, and one job writes each. */
typedef struct hx_job {
    hx_pass_kind kind;
    union {
        hx_line_job lines;
        hx_column_job columns;
    };
    hx_place_uses uses;
    hx_node turn; /* orders the jobs as they were written: its last node, or a reader's turn */
} hx_job;

/* Its instructions: all of a line job, or a column job's hook, which may be empty. */
static inline const hx_line_job *hx_lines_of(const hx_job *job)
{
    return job->kind == HX_ALONG_LINES ? &job->lines : &job->columns.hook;
}

/* Whether one kernel can run both: they differ only as the rounds of a loop do, in their lifts, and
 * in which of the same rows each instruction runs on.
 */
bool hx_jobs_alike(const hx_job *a, const hx_job *b);

typedef struct hx_jobs {
    HX_ARRAY(hx_job) list; /* by their distance from the inputs, so each after what it reads */
    hx_places places;      /* the ports in order, then the temporaries */
    HX_ARRAY(uint64_t *) constants; /* the storage behind HX_CONSTANT */
} hx_jobs;

/* A sum is cut where its terms would hold more than `held_bytes` of temporaries. `jobs`
 * starts as zeros, and must be cleared even after a failure. */
HX_CHECKED hx_status hx_cut_into_jobs(const hx_graph *graph, size_t held_bytes, hx_jobs *jobs);
void hx_jobs_clear(hx_jobs *jobs);

#endif
