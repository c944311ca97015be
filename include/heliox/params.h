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
    bool insecure; /* accept a modulus over the security budget */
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

HX_API HX_CHECKED hx_params *hx_params_preset(const char *name); /* such as "n14-s40-d7" */
HX_API HX_CHECKED hx_params *hx_params_from_config(const hx_config *config);
HX_API HX_CHECKED hx_params *hx_params_from_shape(const hx_shape *shape);

/* The presets' names in turn, then NULL. */
HX_API const char *hx_preset_name(size_t index);

HX_API unsigned hx_params_log_n(const hx_params *params);
HX_API size_t hx_params_slots(const hx_params *params); /* N / 2 */
HX_API unsigned hx_params_word_bits(const hx_params *params);
HX_API unsigned hx_params_depth(const hx_params *params); /* the last depth */
HX_API double hx_params_scale(const hx_params *params, unsigned depth);

/* Prime ids count from 0: those of Q, then the special primes of P. */
HX_API size_t hx_params_q_primes(const hx_params *params);
HX_API size_t hx_params_special_primes(const hx_params *params);
HX_API uint64_t hx_params_prime(const hx_params *params, size_t id);
HX_API size_t hx_params_digits(const hx_params *params);

HX_API double hx_params_modulus_bits(const hx_params *params);    /* log2 of all primes' product */
HX_API unsigned hx_params_security_bits(const hx_params *params); /* 256, 192, 128, or 0 */

HX_END_DECLARATIONS
#endif
