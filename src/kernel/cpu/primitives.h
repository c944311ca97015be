/* The leaf loops of the CPU executor: the only code that knows a word size or an instruction set.
 *
 * Arrays are aligned to 64 bytes, and counts are multiples of HX_CPU_GRAIN words. Bounds are
 * exclusive. Tables must agree modulo q and keep within the bounds, but may differ in their lazy
 * representatives. No branch or address may depend on a residue. */
#ifndef HX_KERNEL_CPU_PRIMITIVES_H
#define HX_KERNEL_CPU_PRIMITIVES_H

#include "base/memory.h"
#include "kernel/schedule.h"

#define HX_CPU_MAX_LOG_LENGTH 12
#define HX_CPU_GRAIN 64
#define HX_CPU_MAX_PRODUCTS 12
#define HX_CPU_TARGET_BLOCK 4
#define HX_CPU_LOOKAHEAD 4

/* A row is `lines` lines of `length` words. A tile is `width` adjacent words of every line, packed
 * line after line. All three are powers of two, with 4 to 32 lines. */
typedef struct hx_cpu_shape {
    unsigned log_lines, log_length;
    size_t lines, length, width;
    size_t tile_stride;       /* in words, between the tiles of an array */
    const uint16_t *reversed; /* the bit reversal of each index into a line */
} hx_cpu_shape;

typedef struct hx_cpu_prime {
    uint64_t q;
    uint64_t inverse; /* 1/q mod 2^64 */
    uint64_t over_r;  /* 1/R mod q */
    uint64_t over_n;  /* R/N mod q */

    /* Forward, then inverse: the tree of all columns, and that of each line in turn. */
    const void *column_twiddles[2], *line_twiddles[2];
    size_t twiddle_words;
} hx_cpu_prime;

/* A result x becomes below(below(x, first*q), second*q). Zero changes nothing, and a `first` of
 * zero comes with a `second` of zero. */
typedef struct hx_cpu_fold {
    uint8_t first, second;
} hx_cpu_fold;

#define HX_FOLD_TO_CANONICAL ((hx_cpu_fold){2, 1})

/* Where a primitive puts `count` words modulo `prime`. */
typedef struct hx_cpu_result {
    void *words;
    size_t count;
    const hx_cpu_prime *prime;
    hx_cpu_fold fold;

    /* NULL, or HX_CPU_LOOKAHEAD arrays of `count` words that will be wanted soon. A transform may
     * fetch them into the cache while it computes, a permutation the first, and a dot product
     * hx_cpu_dot_lookahead of them. */
    const void *const *ahead;
} hx_cpu_result;

static inline size_t hx_cpu_dot_lookahead(size_t products)
{
    return HX_MIN((products + 1) / 2, HX_CPU_LOOKAHEAD);
}

/* a*b, or a*constant where b is NULL. */
typedef struct hx_cpu_product {
    const void *a, *b;
    uint64_t constant;
} hx_cpu_product;

typedef struct hx_cpu_primitives {
    size_t word_bytes;

    /* A thread calls the others only between these two. They set and restore the floating-point
     * state that the table needs, and the second lets other threads see streamed words. */
    unsigned (*begin_task)(void);
    void (*end_task)(unsigned saved);

    /* Turns a tree of twiddles into twiddle_words for each of its `count` entries, in any form: one
     * word or two. Group g of the stage that has m groups uses entry m + g. */
    size_t (*twiddle_words)(uint64_t q);
    void (*prepare_twiddles)(void *twiddles, const uint64_t *tree, size_t count, bool of_line,
                             uint64_t q);

    /* Word by word; the result may be in an operand's memory. Before the fold, the results are
     * exactly x, a + b and a - b + multiple*q, where a NULL `a` is zero. */
    void (*copy)(hx_cpu_result to, const void *x);
    void (*add)(hx_cpu_result to, const void *a, const void *b);
    void (*subtract)(hx_cpu_result to, const void *a, const void *b, unsigned multiple);
    void (*fill)(hx_cpu_result to, uint64_t value); /* takes no fold */

    /* montgomery_reduce of a sum of 1 to HX_CPU_MAX_PRODUCTS products, which is below 12q^2. */
    void (*dot)(hx_cpu_result to, const hx_cpu_product *products, size_t count);

    /* Exactly montgomery_exact(a, b), before the fold. */
    void (*montgomery)(hx_cpu_result to, const void *a, const void *b);

    /* The line that starts at word `first` of an HX_EXPAND, from the stored row. */
    void (*expand)(hx_cpu_result to, const void *row, const hx_instruction *expansion, size_t first,
                   unsigned log_n);

    /* One line of an automorphism, between separate arrays:
     * to[k] = x[reversed[(galois * reversed[k] + offset) mod length]]. */
    void (*permute)(hx_cpu_result to, const void *x, const hx_cpu_shape *shape, size_t galois,
                    size_t offset);

    /* A forward NTT takes every tile of a row through forward_columns, and then every line through
     * forward_line. Words go in and come out below 4q, and in between have any form. `columns`
     * points at the tile's first word in the row. The tile is overwritten. With `stream`, the
     * columns may go past the cache, and no other thread sees them until end_task. */
    void (*forward_columns)(void *columns, void *tile, const hx_cpu_shape *shape,
                            const hx_cpu_prime *prime, bool stream);
    void (*forward_line)(hx_cpu_result to, const void *x, const void *twiddles);

    /* The reverse, without the 1/N. Words go in and come out below 2q, and there is no fold. */
    void (*inverse_line)(hx_cpu_result to, const void *x, const void *twiddles);
    void (*inverse_columns)(void *tile, const void *columns, const hx_cpu_shape *shape,
                            const hx_cpu_prime *prime);

    /* `terms` is an array of hx_cpu_term_tiles tiles, with each source, below 2q, at the index of
     * its term. Turns them into the lift's terms, in any form. `primes` is indexed by id. */
    void (*lift_terms)(void *terms, const hx_lift *lift, const hx_cpu_shape *shape,
                       const hx_cpu_prime *primes);

    /* Fills an array of tiles with the targets from `first` on, below 4q: HX_CPU_TARGET_BLOCK of
     * them, or all that are left. `ahead` is NULL, or the columns that each will go to, which it
     * may fetch into the cache while it computes. */
    void (*lift_targets)(void *targets, size_t first, const void *terms, const hx_lift *lift,
                         const hx_cpu_shape *shape, const hx_cpu_prime *primes,
                         const void *const *ahead);
} hx_cpu_primitives;

/* A tile for each term, and twice as many that a table may use as it likes. */
static inline size_t hx_cpu_term_tiles(const hx_lift *lift)
{
    return 3 * (size_t)lift->term_count;
}

extern const hx_cpu_primitives hx_cpu_portable32, hx_cpu_portable64;

/* A portable table's lifts, one tile at a time. Its terms are signed words. */
typedef struct hx_cpu_lift_steps {
    void (*source_term)(void *terms, const hx_lift_group *group, size_t k,
                        const hx_cpu_shape *shape, const hx_cpu_prime *prime);
    void (*rounded_term)(void *terms, const hx_lift_group *group, const hx_cpu_shape *shape);
    void (*target_tile)(void *tile, const hx_lift_row *target, const void *terms, size_t term_count,
                        const hx_cpu_shape *shape, const hx_cpu_prime *prime);
} hx_cpu_lift_steps;

extern const hx_cpu_lift_steps hx_cpu_portable64_lift;

#ifdef __x86_64__
extern const hx_cpu_primitives hx_cpu_avx2_32, hx_cpu_avx2_64, hx_cpu_avx512_32, hx_cpu_avx512_64;
#endif

#endif
