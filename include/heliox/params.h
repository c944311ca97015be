/* Parameter sets: a ring, a chain of primes, key-switching digits and default scales. */
#ifndef HELIOX_PARAMS_H
#define HELIOX_PARAMS_H

#include <heliox/base.h>

HX_BEGIN_DECLARATIONS

typedef struct hx_params hx_params; /* immutable */

typedef enum hx_chain_kind {
    HX_CHAIN_AUTOMATIC = 0, /* nested where primes of one size can serve the scale */
    HX_CHAIN_NESTED = 1,    /* a rescale only drops primes */
    HX_CHAIN_EXCHANGING = 2 /* a rescale may also bring primes in */
} hx_chain_kind;

/* What the chain planner is asked for. */
typedef struct hx_config {
    size_t size;
    unsigned log_n;          /* 10 to 17; required */
    unsigned depth;          /* rescales that a fresh ciphertext can take */
    unsigned scale_bits;     /* log2 of the scale at the last depth; 40 by default */
    unsigned headroom_bits;  /* log2 of the largest message at the last depth; 9 by default */
    unsigned word_bits;      /* 32 (the default) or 64 */
    unsigned digits;         /* by default the fewest that the security budget allows */
    unsigned special_primes; /* rows of P; by default the fewest that cover a digit */
    unsigned security_bits;  /* 128 (the default), 192 or 256 */
    hx_chain_kind chain;
    bool insecure; /* accept a modulus over the security budget, and a fixed seed */

    /* Put 14 depths for a bootstrap above `depth`; without `well_spread` it takes two of `depth`
     * too. See bootstrap.h. The scale is then 2^30 to 2^50, and the headroom by default makes a
     * last modulus of 50 to 55 bits. */
    bool bootstrapping;
} hx_config;
#define HX_CONFIG(...) HX_OPTIONS(hx_config, __VA_ARGS__)

/* An amount of work, for comparison with other libraries: a nested chain with exactly these row
 * counts, whose first rescale drops two 32-bit rows or one 64-bit row. */
typedef struct hx_shape {
    size_t size;
    unsigned log_n;
    unsigned q_primes;
    unsigned special_primes;
    unsigned digits;
    unsigned word_bits; /* 32 (the default) or 64 */
    bool insecure;
} hx_shape;
#define HX_SHAPE(...) HX_OPTIONS(hx_shape, __VA_ARGS__)

/* Some primes of Q, in any order. A prime's id is its index in hx_chain's `primes`. */
typedef struct hx_prime_set {
    const size_t *ids;
    size_t count;
} hx_prime_set;

/* A caller's own primes and groups. The primes are distinct and 1 mod 2N: below 2^30 in 32-bit
 * words, and below 2^60 in 64-bit ones. */
typedef struct hx_chain {
    size_t size;
    unsigned log_n;
    unsigned word_bits; /* 32 (the default) or 64 */
    const uint64_t *primes, *special_primes;
    unsigned prime_count, special_count;

    /* The primes of depths 0 to `depth`. Depth 0 holds them all, and the modulus shrinks from each
     * depth to the next. By default each rescale drops the last prime that is left. */
    const hx_prime_set *depths;
    unsigned depth;

    /* A partition of Q, with P at least 4 bits above each part. By default it is balanced by bits,
     * into `digit_count` parts or else the fewest that P covers. */
    unsigned digit_count;
    const hx_prime_set *digits;

    /* The default scales of depths 0 to `depth`. Without the list, or for a 0 in it, the last is
     * 2^scale_bits and any other is sqrt(the next scale * its divisor). */
    const double *scales;
    unsigned scale_bits; /* 40 by default */

    unsigned security_bits; /* 128 (the default), 192 or 256 */
    bool insecure;
} hx_chain;
#define HX_CHAIN(...) HX_OPTIONS(hx_chain, __VA_ARGS__)

HX_API HX_CHECKED hx_params *hx_params_preset(const char *name); /* such as "n14-s40-d7" */
HX_API HX_CHECKED hx_params *hx_params_from_config(const hx_config *config);
HX_API HX_CHECKED hx_params *hx_params_from_shape(const hx_shape *shape);
HX_API HX_CHECKED hx_params *hx_params_from_chain(const hx_chain *chain);

/* The presets' names in turn, then NULL. */
HX_API const char *hx_preset_name(size_t index);

/* The largest log2(QP) that reaches a security level in a ring; 0 where none does. */
HX_API unsigned hx_security_budget(unsigned log_n, unsigned security_bits);

/* ---- Queries. For a bad handle, depth, row or id, each sets the error and answers 0. ---- */

/* A digest of the ring, word size, primes, depths, digits and scales; never 0. Values go with any
 * parameter set of the same id. */
HX_API uint64_t hx_params_id(const hx_params *params);

HX_API unsigned hx_params_log_n(const hx_params *params);
HX_API size_t hx_params_slots(const hx_params *params); /* N / 2 */
HX_API unsigned hx_params_word_bits(const hx_params *params);
HX_API unsigned hx_params_depth(const hx_params *params); /* the last depth */
HX_API double hx_params_scale(const hx_params *params, unsigned depth);

/* What a rescale from this depth divides by: its modulus over the next depth's. */
HX_API double hx_params_divisor(const hx_params *params, unsigned depth);

/* The primes of a depth, whose ids ascend with the row. */
HX_API size_t hx_params_rows(const hx_params *params, unsigned depth);
HX_API size_t hx_params_prime_id(const hx_params *params, unsigned depth, size_t row);

/* Prime ids count from 0: those of Q, then the special primes of P. */
HX_API size_t hx_params_q_primes(const hx_params *params);
HX_API size_t hx_params_special_primes(const hx_params *params);
HX_API uint64_t hx_params_prime(const hx_params *params, size_t id);
HX_API uint64_t hx_params_root(const hx_params *params, size_t id); /* the NTT's 2N-th root of 1 */
HX_API size_t hx_params_digits(const hx_params *params);
HX_API size_t hx_params_digit_of(const hx_params *params, size_t id); /* for a prime of Q */

HX_API double hx_params_modulus_bits(const hx_params *params); /* log2 of all primes' product */

/* 256, 192, 128, or 0. A key set with a raising key has no more than 128. */
HX_API unsigned hx_params_security_bits(const hx_params *params);

HX_API bool hx_params_insecure(const hx_params *params); /* whether that option was set */

HX_END_DECLARATIONS
#endif
