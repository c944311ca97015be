/* The CKKS operations. Given concrete values they run at once, on their operands' device; given a
 * symbolic one they are recorded in its Program (see compile.h).
 *
 * Operands must agree in parameters, key set, device, depth and domain; their batch axes broadcast
 * as NumPy's do. A result keeps its operands' domain. Nothing is ever rescaled, relinearized or
 * moved unasked. */
#ifndef HELIOX_ENGINE_H
#define HELIOX_ENGINE_H

#include <heliox/values.h>

HX_BEGIN_DECLARATIONS

/* Holds the tables and prepared kernels of one parameter set. Threads may share it. */
typedef struct hx_engine hx_engine;

HX_API HX_CHECKED hx_engine *hx_engine_create(const hx_params *params);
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
} hx_encode_options;
#define HX_ENCODE_OPTIONS(...) HX_OPTIONS(hx_encode_options, __VA_ARGS__)

/* The message is real or complex. Its last axis fills the first slots, and the other slots hold 0;
 * its other axes become batch axes. Refuses an entry that is not finite, or that the modulus at
 * this depth and scale has no room for. */
HX_API HX_CHECKED hx_value *hx_encode(hx_engine *engine, const hx_tensor *message,
                                      const hx_encode_options *options);

/* All slots, shaped [batch..., N/2], on the CPU: their real parts, or the complex numbers. */
HX_API HX_CHECKED hx_tensor *hx_decode(hx_engine *engine, const hx_value *plaintext);
HX_API HX_CHECKED hx_tensor *hx_decode_complex(hx_engine *engine, const hx_value *plaintext);

/* Takes a secret or a public key. The ciphertext is in NTT/Montgomery form, on the plaintext's
 * device. */
HX_API HX_CHECKED hx_value *hx_encrypt(hx_engine *engine, const hx_value *plaintext,
                                       const hx_key *key);

/* The plaintext is on the CPU, in the ciphertext's domain, and is wiped when released. */
HX_API HX_CHECKED hx_value *hx_decrypt(hx_engine *engine, const hx_value *ciphertext,
                                       const hx_key *secret);

/* ---- Arithmetic, slot by slot ---- */

/* Scales must be equal. A ciphertext of two components may meet one of three. */
HX_API HX_CHECKED hx_value *hx_add(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_subtract(hx_engine *engine, const hx_value *a, const hx_value *b);
HX_API HX_CHECKED hx_value *hx_add_plain(hx_engine *engine, const hx_value *ciphertext,
                                         const hx_value *plaintext);

/* Products need the NTT domain. Scales multiply, and the modulus must have room for the result. */
HX_API HX_CHECKED hx_value *hx_multiply_plain(hx_engine *engine, const hx_value *ciphertext,
                                              const hx_value *plaintext);
HX_API HX_CHECKED hx_value *hx_multiply(hx_engine *engine, const hx_value *a, const hx_value *b);

/* Three components to two. */
HX_API HX_CHECKED hx_value *hx_relinearize(hx_engine *engine, const hx_value *ciphertext,
                                           const hx_keys *keys);

/* One depth down: words and scale are divided by this depth's divisor. */
HX_API HX_CHECKED hx_value *hx_rescale(hx_engine *engine, const hx_value *ciphertext);

/* The same words as the separate calls, for less work. */
HX_API HX_CHECKED hx_value *hx_relinearize_rescale(hx_engine *engine, const hx_value *ciphertext,
                                                   const hx_keys *keys);
HX_API HX_CHECKED hx_value *hx_multiply_relinearize_rescale(hx_engine *engine, const hx_value *a,
                                                            const hx_value *b, const hx_keys *keys);

/* The same message at a deeper depth and exactly this scale; a scale of 0 is that depth's
 * default. It costs one rescale, however far down it goes. */
HX_API HX_CHECKED hx_value *hx_to_depth(hx_engine *engine, const hx_value *ciphertext,
                                        unsigned depth, double scale);

/* ---- Rotation ---- */

/* Slot i of the result is slot i + step, cyclically. A step of 0 mod N/2 needs no key. */
HX_API HX_CHECKED hx_value *hx_rotate(hx_engine *engine, const hx_value *ciphertext, int step,
                                      const hx_keys *keys);

/* The words of one hx_rotate for each step, with the digits lifted only once. */
HX_API HX_CHECKED hx_values *hx_rotate_hoisted(hx_engine *engine, const hx_value *ciphertext,
                                               const int *steps, size_t count, const hx_keys *keys);

/* ---- Domains, for plaintexts and ciphertexts. Each refuses a value that is already there. ---- */

HX_API HX_CHECKED hx_value *hx_to_coefficient_domain(hx_engine *engine, const hx_value *value);
HX_API HX_CHECKED hx_value *hx_to_ntt_domain(hx_engine *engine, const hx_value *value);

HX_END_DECLARATIONS
#endif
