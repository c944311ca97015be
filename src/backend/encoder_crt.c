#include "backend/encoder_crt.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "math/host_words.h"
#include "math/modular.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Rows of either word size go through 64-bit arithmetic. */
#define HX_WORD_BITS 64
#include "math/word.h"

/* Integers of smaller magnitude take the fast path in both directions. */
#define SMALL_BITS 62
#define SMALL_LIMIT ((uint64_t)1 << SMALL_BITS)

static modulus modulus_of(uint64_t q)
{
    return (modulus){q, hx_word_inverse(q)};
}

static uint64_t radix_mod(uint64_t q)
{
    return ((uint64_t)1 << HX_R_BITS) % q;
}

typedef struct reducer {
    word q;
    word bias; /* a multiple of q that makes a small integer greater than q */
    shoup_factor one;
} reducer;

static reducer reducer_of(uint64_t q)
{
    return (reducer){q, (SMALL_LIMIT / q + 2) * q, {1, UINT64_MAX / q}};
}

/* ---- From coefficients to residues ---- */

typedef struct splitting {
    const double *integers;
    const hx_rows *rows;
    unsigned largest_shift;
} splitting;

/* The power of two by which an integer must be divided to fall below SMALL_LIMIT. The division is
 * exact, as a double has fewer bits than that. */
static unsigned shift_of(double integer)
{
    uint64_t bits;
    memcpy(&bits, &(double){fabs(integer)}, sizeof bits);
    int length = (int)(bits >> (DBL_MANT_DIG - 1)) + DBL_MIN_EXP - 1; /* frexp's, without a call */
    return (unsigned)HX_MAX(length - SMALL_BITS, 0);
}

static word small_residue(double integer, reducer by)
{
    return below(shoup_lazy((word)(signed_word)integer + by.bias, by.one, by.q), by.q);
}

static void split_small(const splitting *job, size_t first, uint64_t q)
{
    reducer by = reducer_of(q);
    const double *integers = job->integers;
    void *words = job->rows->words;
    unsigned word_bits = job->rows->params->word_bits;
    for (size_t i = 0, n = job->rows->params->n; i < n; i++)
        hx_set_word(words, word_bits, first + i, small_residue(integers[i], by));
}

static void split_large(const splitting *job, size_t first, uint64_t q)
{
    word powers[DBL_MAX_EXP] = {radix_mod(q)}; /* R * 2^shift mod q */
    double inverses[DBL_MAX_EXP] = {1};
    for (unsigned shift = 1; shift <= job->largest_shift; shift++) {
        powers[shift] = below(2 * powers[shift - 1], q);
        inverses[shift] = inverses[shift - 1] / 2;
    }
    reducer by = reducer_of(q);
    modulus m = modulus_of(q);
    for (size_t i = 0; i < job->rows->params->n; i++) {
        unsigned shift = shift_of(job->integers[i]);
        word residue = small_residue(job->integers[i] * inverses[shift], by);
        hx_set_word(job->rows->words, job->rows->params->word_bits, first + i,
                    below(montgomery_lazy(residue, powers[shift], m), q));
    }
}

static void split_row(void *context, size_t row, unsigned worker)
{
    (void)worker;
    const splitting *job = context;
    const hx_rows *rows = job->rows;
    uint64_t q = rows->params->primes[hx_prime_of_row(rows->primes, row)].q;
    (job->largest_shift == 0 ? split_small : split_large)(job, row * rows->stride, q);
}

void hx_crt_split(double *coefficients, const hx_rows *rows)
{
    double largest = 0;
    for (size_t i = 0; i < rows->params->n; i++) {
        coefficients[i] = rint(coefficients[i]);
        largest = HX_MAX(largest, fabs(coefficients[i]));
    }
    splitting job = {coefficients, rows, shift_of(largest)};
    hx_parallel_for(hx_basis_count(rows->primes), hx_threads(), split_row, &job);
}

/* ---- From residues to coefficients ----
 *
 * Garner's mixed radix: x is the sum of d[i] * M[i], with M[i] the product of the primes before row
 * i, and d[i] = (x - sum over j < i of d[j] * M[j]) / M[i] mod q[i]. Centred digits give the
 * centred x, and most of them are usually zero. Skipping those makes the cost linear in the rows,
 * while every row is still read. Where a block's coefficients are all small, the later rows need
 * only be compared. */

#define TILE 32
#define BLOCK ((size_t)1 << HX_MIN_LOG_N) /* coefficients in a task; divides every N */

/* A product of two centred values is below qR/16, and montgomery_reduce_signed takes 24 of those.
 * What a run starts from, a value below 2q times a centred one, counts as 4. */
#define RUN 20

/* The digits after the first can cancel half of it, so their sum is taken at a quarter size. */
#define SUM_SHRINK 4

typedef struct garner_row {
    modulus m;
    int64_t radix;                  /* R mod q[i] */
    int64_t normalizer;             /* R / M[i] mod q[i] */
    int64_t weights[HX_MAX_PRIMES]; /* -R * M[j] / M[i] mod q[i] */
    double place;                   /* M[i] / scale / SUM_SHRINK; may be infinite */
} garner_row;

struct hx_crt {
    double scale;
    unsigned count;
    garner_row rows[];
};

hx_crt *hx_crt_create(const hx_params *params, hx_basis primes, double scale)
{
    hx_crt *crt = hx_allocate(1, sizeof *crt + hx_basis_count(primes) * sizeof(garner_row));
    if (!crt)
        return NULL;
    crt->scale = scale;
    hx_basis before = HX_NO_PRIMES;
    HX_FOR_EACH_PRIME (id, primes) {
        garner_row *row = &crt->rows[crt->count++];
        uint64_t q = params->primes[id].q;
        uint64_t factor =
            hx_mod_multiply(radix_mod(q), hx_mod_inverse(hx_product_mod(params, before, id), q), q);
        row->m = modulus_of(q);
        row->radix = hx_mod_centre(radix_mod(q), q);
        row->normalizer = hx_mod_centre(factor, q);
        for (unsigned j = 0; j + 1 < crt->count; j++) {
            row->weights[j] = -hx_mod_centre(factor, q);
            factor = hx_mod_multiply(factor, crt->rows[j].m.q, q);
        }
        row->place = hx_scale_by_primes(params, 1 / scale / SUM_SHRINK, before, HX_NO_PRIMES);
        before = hx_basis_with(before, id);
    }
    return crt;
}

typedef struct joining {
    const hx_crt *crt;
    const hx_rows *rows;
    double *coefficients;
} joining;

static uint64_t residue_at(const hx_rows *rows, unsigned row, size_t index)
{
    return hx_word_at(rows->words, rows->params->word_bits, row * rows->stride + index);
}

static int64_t digit_of(signed_wide sum, modulus m)
{
    return centred(canonical((word)montgomery_reduce_signed(sum, m) + 2 * m.q, m.q), m.q);
}

/* The digits whose M[i] fits a word give the coefficient if it is small, and otherwise nonsense.
 * Either way |rest| <= 2^63, so the product is within qR. */
static void guess_small(const joining *job, size_t first, word *restrict guesses)
{
    word place = 1;
    for (unsigned i = 0; i < job->crt->count; i++) {
        const garner_row *row = &job->crt->rows[i];
        for (size_t k = 0; k < BLOCK; k++) {
            signed_word rest = (signed_word)(residue_at(job->rows, i, first + k) - guesses[k]);
            guesses[k] += (word)digit_of((signed_wide)rest * row->normalizer, row->m) * place;
        }
        if (__builtin_mul_overflow(place, row->m.q, &place))
            return;
    }
}

/* Whether the guesses are small and have every row's residues. A word is a multiple of q exactly
 * when its product with 1/q mod 2^64 is at most 2^64/q (Granlund and Montgomery, PLDI 1994). */
static bool guesses_hold(const joining *job, size_t first, const word *guesses)
{
    for (size_t k = 0; k < BLOCK; k++)
        if (guesses[k] + SMALL_LIMIT >= 2 * SMALL_LIMIT)
            return false;
    for (unsigned i = 0; i < job->crt->count; i++) {
        modulus m = job->crt->rows[i].m;
        reducer by = reducer_of(m.q);
        for (size_t k = 0; k < BLOCK; k++)
            if ((guesses[k] + by.bias - residue_at(job->rows, i, first + k)) * m.inverse >
                by.one.quotient)
                return false;
    }
    return true;
}

static bool join_small(const joining *job, size_t first)
{
    word guesses[BLOCK] = {0};
    guess_small(job, first, guesses);
    bool small = guesses_hold(job, first, guesses);
    for (size_t k = 0; k < BLOCK && small; k++)
        job->coefficients[first + k] = (double)(signed_word)guesses[k] / job->crt->scale;
    hx_wipe(guesses, sizeof guesses);
    return small;
}

typedef struct tile {
    signed_wide sums[TILE];
    int64_t digits[HX_MAX_PRIMES][TILE];
} tile;

/* Digit i of each coefficient, given that only the first `length` before it can be nonzero. Returns
 * whether any is nonzero. */
static bool next_digits(const joining *job, tile *work, size_t first, unsigned i, unsigned length)
{
    const garner_row *row = &job->crt->rows[i];
    modulus m = row->m;
    for (size_t k = 0; k < TILE; k++)
        work->sums[k] = (signed_wide)(int64_t)residue_at(job->rows, i, first + k) * row->normalizer;
    for (unsigned j = 0; j < length; j++) {
        if (j > 0 && j % RUN == 0)
            for (size_t k = 0; k < TILE; k++)
                work->sums[k] =
                    (signed_wide)montgomery_reduce_signed(work->sums[k], m) * row->radix;
        for (size_t k = 0; k < TILE; k++)
            work->sums[k] += (signed_wide)work->digits[j][k] * row->weights[j];
    }
    int64_t any = 0;
    for (size_t k = 0; k < TILE; k++) {
        work->digits[i][k] = digit_of(work->sums[k], m);
        any |= work->digits[i][k];
    }
    return any != 0;
}

static void join_tile(const joining *job, tile *work, size_t first)
{
    unsigned length = 0;
    for (unsigned i = 0; i < job->crt->count; i++)
        if (next_digits(job, work, first, i, length))
            length = i + 1;
    for (size_t k = 0; k < TILE; k++) {
        double sum = 0;
        for (unsigned i = 0; i < length; i++)
            if (work->digits[i][k] != 0)
                sum += (double)work->digits[i][k] * job->crt->rows[i].place;
        job->coefficients[first + k] = sum * SUM_SHRINK;
    }
}

static void join_block(void *context, size_t block, unsigned worker)
{
    (void)worker;
    const joining *job = context;
    if (join_small(job, block * BLOCK))
        return;
    tile work;
    for (size_t k = 0; k < BLOCK; k += TILE)
        join_tile(job, &work, block * BLOCK + k);
    hx_wipe(&work, offsetof(tile, digits) + job->crt->count * sizeof work.digits[0]);
}

void hx_crt_join(const hx_crt *crt, const hx_rows *rows, double *coefficients)
{
    joining job = {.crt = crt, .rows = rows};
    job.coefficients = coefficients;
    hx_parallel_for(rows->params->n / BLOCK, hx_threads(), join_block, &job);
}
