/* A parameter set in the making, and the steps that fill it in. */
#ifndef HX_PARAMS_DRAFT_H
#define HX_PARAMS_DRAFT_H

#include "params/params.h"

#define HX_MAX_DEPTH 255
#define HX_DEFAULT_WORD_BITS 32
#define HX_DEFAULT_SCALE_BITS 40
#define HX_DEFAULT_HEADROOM_BITS 9

/* P exceeds every digit by this many bits; with fewer, key switching costs precision. */
#define HX_SPECIAL_MARGIN_BITS 4

typedef struct hx_draft {
    const char *call; /* for messages */
    unsigned log_n, word_bits, security_bits;
    bool insecure;

    unsigned q_count, special_count;
    uint64_t primes[HX_MAX_PRIMES];
    double bits[HX_MAX_PRIMES]; /* log2 of each prime; until it is chosen, the size wanted */

    unsigned depth;
    hx_basis levels[HX_MAX_DEPTH + 1];
    unsigned scale_bits;             /* at the last depth */
    double scales[HX_MAX_DEPTH + 1]; /* where one is not 0, it replaces the derived scale */

    unsigned digit_count;
    hx_basis digits[HX_MAX_DIGITS];
} hx_draft;

/* Checks log_n, word_bits and security_bits, on which every step relies. */
HX_CHECKED hx_status hx_draft_check_ring(const hx_draft *draft);

/* Checks that every count fits its array; then that the primes are distinct and suit the ring. */
HX_CHECKED hx_status hx_draft_check_counts(const hx_draft *draft);
HX_CHECKED hx_status hx_draft_check_primes(const hx_draft *draft);

/* The size that the primes stay below when none needs to be wider than `needed_bits`. */
unsigned hx_widest_prime_bits(unsigned word_bits, unsigned needed_bits);
unsigned hx_widest_bits_of(const hx_config *config);

/* A prime of about `bits` is drawn as if for a ring of this log_n, which may be a larger one. */
unsigned hx_draft_prime_ring(const hx_draft *draft, double bits);

void hx_draft_set_prime(hx_draft *draft, unsigned id, uint64_t prime);
double hx_draft_bits(const hx_draft *draft, hx_basis primes);
double hx_draft_q_bits(const hx_draft *draft);

/* Sets q_count, the levels and the size wanted of each prime. Needs a config without defaults. */
HX_CHECKED hx_status hx_lay_out_chain(hx_draft *draft, const hx_config *config);

/* Chooses Q's primes, below 2^widest_bits, so that the scales come close to the layout's. */
HX_CHECKED hx_status hx_fit_primes(hx_draft *draft, unsigned widest_bits);

/* Splits Q into 1 to q_count digits, and returns the bits that P needs to cover them. */
double hx_split_digits(hx_draft *draft, unsigned count);

/* Chooses `count` special primes below 2^widest_bits, as large as keeps log2(QP) within the budget,
 * which may be infinite. Returns log2(P), or 0 where primes or ids run out. */
double hx_choose_special_primes(hx_draft *draft, unsigned count, unsigned widest_bits,
                                double budget);

/* The only constructor. It trusts nothing in the draft, and does not read its `bits`. */
HX_CHECKED hx_params *hx_params_create(const hx_draft *draft);

#endif
