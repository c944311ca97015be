/* The CKKS operations. Given concrete values they run at once, on their operands' device; given a
 * symbolic one they are recorded in its Program (see compile.h).
 *
 * Operands must agree in parameters, key set, device, depth, domain and form; their batch axes
 * broadcast as NumPy's do. A result keeps its operands' domain and form. Nothing is ever rescaled,
 * relinearized or moved unasked. */
#ifndef HELIOX_ENGINE_H
#define HELIOX_ENGINE_H

#include <heliox/values.h>

HX_BEGIN_DECLARATIONS

/* Holds the tables and prepared kernels of one parameter set. Threads may share it. */
typedef struct hx_engine hx_engine;

typedef struct hx_engine_options {
    size_t size;
    const struct hx_extensions *extensions; /* taken as they are now; see extend.h */

    /* The schedule of the transforms that it runs or records, alone or within other operations,
     * but for those that make keys, encode, encrypt or decrypt; see ntt.h. No word depends on it.
     */
    const struct hx_ntt_options *ntt;

    /* For tests: the same calls in the same order give the same keys, ciphertexts and noise, within
     * one version. That protects nothing, so the parameters must have been made with `insecure`. */
    bool seeded;
    uint64_t seed; /* 0 unless it is `seeded` */
} hx_engine_options;
#define HX_ENGINE_OPTIONS(...) HX_OPTIONS(hx_engine_options, __VA_ARGS__)

HX_API HX_CHECKED hx_engine *hx_engine_create(const hx_params *params); /* with the defaults */
HX_API HX_CHECKED hx_engine *hx_engine_create_with(const hx_params *params,
                                                   const hx_engine_options *options);
HX_API const hx_params *hx_engine_params(const hx_engine *engine); /* borrowed */

/* ---- Keys. They are made on the host, and a secret key never leaves it. ---- */

typedef struct hx_key_options {
    size_t size;
    unsigned depth; /* the key serves this depth and all deeper ones, and is that much shorter */
} hx_key_options;
#define HX_KEY_OPTIONS(...) HX_OPTIONS(hx_key_options, __VA_ARGS__)

HX_API HX_CHECKED hx_key *hx_secret_key(hx_engine *engine); /* starts a new key set */
HX_API HX_CHECKED hx_key *hx_public_key(hx_engine *engine, const hx_key *secret);
HX_API HX_CHECKED hx_key *hx_relinearization_key(hx_engine *engine, const hx_key *secret,
                                                 const hx_key_options *options);
HX_API HX_CHECKED hx_key *hx_rotation_key(hx_engine *engine, int step, const hx_key *secret,
                                          const hx_key_options *options);
HX_API HX_CHECKED hx_key *hx_conjugation_key(hx_engine *engine, const hx_key *secret,
                                             const hx_key_options *options);

/* For hx_switch_key, from the key set of one secret key to that of another. */
HX_API HX_CHECKED hx_key *hx_switching_key(hx_engine *engine, const hx_key *from, const hx_key *to,
                                           const hx_key_options *options);

/* For hx_raise_modulus. It draws a temporary secret of 32 nonzero coefficients, which protects only
 * the last modulus and enough of P to cover it. That has 128-bit security for at most 121 bits in
 * a ring of N >= 2^16, and anything else is refused unless the parameters have no security. */
HX_API HX_CHECKED hx_key *hx_raising_key(hx_engine *engine, const hx_key *secret);

/* The relinearization key, and a rotation key for each distinct step that moves the slots.
 * `steps` is not read when `count` is 0. */
HX_API HX_CHECKED hx_keys *hx_evaluation_keys(hx_engine *engine, const int *steps, size_t count,
                                              const hx_key *secret, const hx_key_options *options);

/* ---- Messages ---- */

typedef struct hx_encode_options {
    size_t size;
    unsigned depth;
    double scale;     /* the depth's default scale, by default */
    hx_domain domain; /* NTT/Montgomery by default, else coefficient/standard */

    /* A power of two; N/2 by default. So many slots repeat through all N/2, which makes the
     * plaintext exactly a polynomial in X^(N / (2 * slots)). */
    size_t slots;
    bool compressed; /* give that polynomial as an HX_COMPRESSED_PLAINTEXT; see hx_compress */
} hx_encode_options;
#define HX_ENCODE_OPTIONS(...) HX_OPTIONS(hx_encode_options, __VA_ARGS__)

/* The message is real or complex. Its last axis fills the first slots, and the other slots hold 0;
 * its other axes become batch axes. Refuses an entry that is not finite, or that the modulus at
 * this depth and scale has no room for. It runs on the message's device, and gives the same words
 * on each; on a GPU it waits for the check of the entries. */
HX_API HX_CHECKED hx_value *hx_encode(hx_engine *engine, const hx_tensor *message,
                                      const hx_encode_options *options);

/* All slots, shaped [batch..., N/2], on the CPU: their real parts, or the complex numbers. The
 * plaintext may be compressed, and in any domain and form. */
HX_API HX_CHECKED hx_tensor *hx_decode(hx_engine *engine, const hx_value *plaintext);
HX_API HX_CHECKED hx_tensor *hx_decode_complex(hx_engine *engine, const hx_value *plaintext);

/* The same with the message as a value, so that they can be recorded; see tensor.h. `dtype` is
 * HX_FLOAT64 or HX_COMPLEX128. */
HX_API HX_CHECKED hx_value *hx_encode_value(hx_engine *engine, const hx_value *message,
                                            const hx_encode_options *options);
HX_API HX_CHECKED hx_value *hx_decode_value(hx_engine *engine, const hx_value *plaintext,
                                            hx_dtype dtype);

/* Takes a secret or a public key. The ciphertext is in NTT/Montgomery form, on the plaintext's
 * device. */
HX_API HX_CHECKED hx_value *hx_encrypt(hx_engine *engine, const hx_value *plaintext,
                                       const hx_key *key);

/* The plaintext is on the CPU, in the ciphertext's domain, and is wiped when released. Its
 * slots reveal the key to whoever has the ciphertext; publish.h has the call for those. */
HX_API HX_CHECKED hx_value *hx_decrypt(hx_engine *engine, const hx_value *ciphertext,
                                       const hx_key *secret);

/* ---- Sums, slot by slot. Scales must be equal. A ciphertext of two components may meet one of
 * three, and a plaintext may be compressed. ---- */

HX_API HX_CHECKED hx_value *hx_add(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_subtract(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_negate(hx_engine *engine, const hx_value *ciphertext);
HX_API HX_CHECKED hx_value *hx_add_plain(hx_engine *engine, const hx_value *ciphertext,
                                         const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_subtract_plain(hx_engine *engine, const hx_value *ciphertext,
                                              const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_add_scalar(hx_engine *engine, const hx_value *ciphertext,
                                          double real);
HX_API HX_CHECKED hx_value *hx_add_complex(hx_engine *engine, const hx_value *ciphertext,
                                           double real, double imaginary);

/* One or more terms, without storing the partial sums. */
HX_API HX_CHECKED hx_value *hx_sum(hx_engine *engine, const hx_value *const *ciphertexts,
                                   size_t count);

/* ---- Products, slot by slot. Scales multiply, and the modulus must have room for the result. ----
 */

/* These need NTT/Montgomery form. A product of ciphertexts has three components. */
HX_API HX_CHECKED hx_value *hx_multiply(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_square(hx_engine *engine, const hx_value *ciphertext);
HX_API HX_CHECKED hx_value *hx_multiply_plain(hx_engine *engine, const hx_value *ciphertext,
                                              const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_sum_plain_products(hx_engine *engine,
                                                  const hx_value *const *ciphertexts,
                                                  const hx_value *const *plaintexts, size_t count);

/* The number is rounded at the depth's default scale, so a rescale follows as after any product. */
HX_API HX_CHECKED hx_value *hx_multiply_scalar(hx_engine *engine, const hx_value *ciphertext,
                                               double real);
HX_API HX_CHECKED hx_value *hx_multiply_complex(hx_engine *engine, const hx_value *ciphertext,
                                                double real, double imaginary);

/* These are exact, and keep the scale. X^(N/2) is the imaginary unit in every slot. */
HX_API HX_CHECKED hx_value *hx_multiply_integer(hx_engine *engine, const hx_value *ciphertext,
                                                int64_t integer);
HX_API HX_CHECKED hx_value *hx_multiply_monomial(hx_engine *engine, const hx_value *ciphertext,
                                                 int64_t power);

/* Three components to two. */
HX_API HX_CHECKED hx_value *hx_relinearize(hx_engine *engine, const hx_value *ciphertext,
                                           const hx_keys *keys);

/* The same words as the separate calls, for less work. */
HX_API HX_CHECKED hx_value *hx_relinearize_rescale(hx_engine *engine, const hx_value *ciphertext,
                                                   const hx_keys *keys);
HX_API HX_CHECKED hx_value *hx_multiply_relinearize_rescale(hx_engine *engine, const hx_value *a,
                                                            const hx_value *b, const hx_keys *keys);

/* ---- Depth and scale ---- */

/* One depth down: words and scale are divided by this depth's divisor. */
HX_API HX_CHECKED hx_value *hx_rescale(hx_engine *engine, const hx_value *ciphertext);

/* The same message at a deeper depth and exactly this scale; a scale of 0 is that depth's
 * default. It costs one rescale, however far down it goes. */
HX_API HX_CHECKED hx_value *hx_to_depth(hx_engine *engine, const hx_value *ciphertext,
                                        unsigned depth, double scale);

/* The same message at the depth and scale of `other`, for the least work that gets there. */
HX_API HX_CHECKED hx_value *hx_align(hx_engine *engine, const hx_value *ciphertext,
                                     const hx_value *other);

/* Keeps the rows of a depth, and the scale. Refuses a depth with primes that the value lacks. */
HX_API HX_CHECKED hx_value *hx_restrict_modulus(hx_engine *engine, const hx_value *value,
                                                unsigned depth);

/* The same words at another scale, so the message is multiplied by old/new. */
HX_API HX_CHECKED hx_value *hx_reinterpret_scale(hx_engine *engine, const hx_value *value,
                                                 double scale);

/* ---- Rotation and other key switches, of two-component ciphertexts ---- */

/* Slot i of the result is slot i + step, cyclically. A step of 0 mod N/2 needs no key. */
HX_API HX_CHECKED hx_value *hx_rotate(hx_engine *engine, const hx_value *ciphertext, int step,
                                      const hx_keys *keys);

/* The words of one hx_rotate for each step, with the digits lifted only once. */
HX_API HX_CHECKED hx_values *hx_rotate_hoisted(hx_engine *engine, const hx_value *ciphertext,
                                               const int *steps, size_t count, const hx_keys *keys);

/* The sum of each ciphertext rotated by its step. All share one division, so the rounding is not
 * that of separate calls, and is smaller. Neighbours that are the same handle are lifted once.
 * Each step that moves the slots needs its own key. */
HX_API HX_CHECKED hx_value *hx_sum_rotations(hx_engine *engine, const hx_value *const *ciphertexts,
                                             const int *steps, size_t count, const hx_keys *keys);

HX_API HX_CHECKED hx_value *hx_conjugate(hx_engine *engine, const hx_value *ciphertext,
                                         const hx_keys *keys);

/* The result belongs to the key set that the switching key leads to. */
HX_API HX_CHECKED hx_value *hx_switch_key(hx_engine *engine, const hx_value *ciphertext,
                                          const hx_key *key);

/* From the last depth to depth 0, at the same scale. With q the last modulus, each coefficient of
 * the message gains q times an integer, and the sum is within 16.5 q. It needs the raising key. */
HX_API HX_CHECKED hx_value *hx_raise_modulus(hx_engine *engine, const hx_value *ciphertext,
                                             const hx_keys *keys);

/* ---- Representations of plaintexts and ciphertexts. Each refuses one that is already there. ----
 */

HX_API HX_CHECKED hx_value *hx_convert(hx_engine *engine, const hx_value *value, hx_domain domain,
                                       hx_form form);
HX_API HX_CHECKED hx_value *hx_to_coefficient_domain(hx_engine *engine,
                                                     const hx_value *value); /* standard */
HX_API HX_CHECKED hx_value *hx_to_ntt_domain(hx_engine *engine,
                                             const hx_value *value); /* Montgomery */

/* Stores a plaintext in N/gap words to a row, for a power of two `gap`. Refuses one that is not a
 * polynomial in X^gap; an encoding of N/(2*gap) slots is. */
HX_API HX_CHECKED hx_value *hx_compress(hx_engine *engine, const hx_value *plaintext, size_t gap);
HX_API HX_CHECKED hx_value *hx_expand(hx_engine *engine, const hx_value *compressed);

/* ---- In place. Each returns its first value, which only on success takes the result's state and
 * words. Other handles, views and Programs keep the old words, and wrapped memory is not written.
 * No other thread may be using that handle. A failure leaves its state as it was, and its words too
 * unless an added implementation has written over them; see hx_site_in_place. ---- */

HX_API HX_CHECKED hx_value *hx_assign(hx_value *target, const hx_value *value);
HX_API HX_CHECKED hx_value *hx_add_in_place(hx_engine *engine, hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_subtract_in_place(hx_engine *engine, hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_negate_in_place(hx_engine *engine, hx_value *ciphertext);
HX_API HX_CHECKED hx_value *hx_add_plain_in_place(hx_engine *engine, hx_value *ciphertext,
                                                  const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_subtract_plain_in_place(hx_engine *engine, hx_value *ciphertext,
                                                       const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_multiply_in_place(hx_engine *engine, hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_multiply_plain_in_place(hx_engine *engine, hx_value *ciphertext,
                                                       const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_relinearize_in_place(hx_engine *engine, hx_value *ciphertext,
                                                    const hx_keys *keys);
HX_API HX_CHECKED hx_value *hx_rescale_in_place(hx_engine *engine, hx_value *ciphertext);
HX_API HX_CHECKED hx_value *hx_rotate_in_place(hx_engine *engine, hx_value *ciphertext, int step,
                                               const hx_keys *keys);
HX_API HX_CHECKED hx_value *hx_convert_in_place(hx_engine *engine, hx_value *value,
                                                hx_domain domain, hx_form form);

HX_END_DECLARATIONS
#endif
