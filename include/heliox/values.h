/* Plaintexts, ciphertexts and keys: words, and the state that gives them their meaning. */
#ifndef HELIOX_VALUES_H
#define HELIOX_VALUES_H

#include <heliox/device.h>
#include <heliox/params.h>

HX_BEGIN_DECLARATIONS

typedef enum hx_kind {
    HX_PLAINTEXT = 1,
    HX_COMPRESSED_PLAINTEXT = 2, /* a polynomial in X^gap, stored in N/gap words to a row */
    HX_CIPHERTEXT = 3,
    HX_POLYNOMIAL = 4, /* one bare RNS polynomial; see rns.h */
    HX_MESSAGE = 5,    /* slots in the clear */
    HX_SECRET_KEY = 6,
    HX_PUBLIC_KEY = 7,
    HX_RELINEARIZATION_KEY = 8,
    HX_ROTATION_KEY = 9,
    HX_CONJUGATION_KEY = 10,
    HX_SWITCHING_KEY = 11 /* from one key set to another */
} hx_kind;

typedef enum hx_domain {
    HX_NTT_DOMAIN = 1, /* evaluations, in bit-reversed order */
    HX_COEFFICIENT_DOMAIN = 2
} hx_domain;

typedef enum hx_form {
    HX_MONTGOMERY_FORM = 1, /* times R: 2^32 in 32-bit words, 2^62 in 64-bit ones */
    HX_STANDARD_FORM = 2
} hx_form;

/* ---- Values: a plaintext, ciphertext or polynomial, or the symbol of one in a Program. ---- */

typedef struct hx_value hx_value;

HX_API const hx_params *hx_value_params(const hx_value *value); /* borrowed */
HX_API hx_kind hx_value_kind(const hx_value *value);
HX_API unsigned hx_value_depth(const hx_value *value);
HX_API double hx_value_scale(const hx_value *value);
HX_API hx_domain hx_value_domain(const hx_value *value);
HX_API hx_form hx_value_form(const hx_value *value);
HX_API size_t hx_value_components(const hx_value *value);
HX_API size_t hx_value_rows(const hx_value *value);
HX_API size_t hx_value_prime_id(const hx_value *value, size_t row); /* ascending with the row */
HX_API size_t hx_value_batch_rank(const hx_value *value);
HX_API size_t hx_value_batch_extent(const hx_value *value, size_t axis);
HX_API bool hx_value_is_symbolic(const hx_value *value);
HX_API hx_device *hx_value_device(const hx_value *value);

/* The canonical residues, shaped [batch..., component, row, N]. */
HX_API HX_CHECKED hx_tensor *hx_value_words(const hx_value *value);

/* A view of `count` entries of a batch axis: start, start + step, and so on. */
HX_API HX_CHECKED hx_value *hx_value_slice(const hx_value *value, size_t axis, size_t start,
                                           size_t count, size_t step);

HX_API HX_CHECKED hx_value *hx_value_to(const hx_value *value, hx_device *device);

/* The results of a call that has several. */
typedef struct hx_values hx_values;

HX_API size_t hx_values_count(const hx_values *values);
HX_API const hx_value *hx_values_at(const hx_values *values, size_t index); /* borrowed */

/* ---- Keys ---- */

typedef struct hx_key hx_key;

HX_API const hx_params *hx_key_params(const hx_key *key); /* borrowed */
HX_API hx_kind hx_key_kind(const hx_key *key);

/* Shaped [polynomial, row, N], in NTT/Montgomery form. A key-switching key holds the pair (b, a)
 * of each digit in turn, over its own primes of Q and P. */
HX_API HX_CHECKED hx_tensor *hx_key_words(const hx_key *key);

/* An immutable inventory of relinearization and rotation keys, of one key set and on one device.
 * It holds no secret. */
typedef struct hx_keys hx_keys;

HX_API HX_CHECKED hx_keys *hx_keys_create(const hx_key *const *keys, size_t count);
HX_API HX_CHECKED hx_keys *hx_keys_empty(void);
HX_API HX_CHECKED hx_keys *hx_keys_to(const hx_keys *keys, hx_device *device);

HX_END_DECLARATIONS
#endif
