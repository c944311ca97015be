/* Linear transforms, polynomials, and polynomials fitted to functions. Their objects are immutable,
 * and but for an encoded transform they belong to no parameter set. Applying one makes ordinary
 * engine calls, so it runs at once on concrete values and is recorded on symbolic ones, with the
 * same words. Ciphertexts have two components, NTT/Montgomery form, and a known depth and scale. */
#ifndef HELIOX_CIRCUITS_H
#define HELIOX_CIRCUITS_H

#include <heliox/engine.h>

HX_BEGIN_DECLARATIONS

/* ---- Linear transforms, from one or more ciphertexts to one or more. Each input is rotated by its
 * baby steps once for all outputs, and each output by its giant steps once for all inputs. ---- */

typedef struct hx_linear_transform hx_linear_transform;

/* Adds values[i mod length] * input[i + step] to slot i of an output. */
typedef struct hx_diagonal {
    int step;
    const double *values; /* copied; a complex one is two doubles, the real part first */
    size_t length;        /* a power of two, up to the period */
    bool is_complex;
    size_t input, output; /* which ciphertexts */
} hx_diagonal;

typedef struct hx_transform_options {
    size_t size;

    /* Reach each baby and giant step from the one before it. Evenly spaced diagonals then need two
     * or three keys. Nothing is hoisted, and the baby steps' noise adds up. */
    bool fewer_keys;

    /* Keep the baby steps over QP, so that they need no division. The diagonals take P's rows
     * too, and blocks share no steps. Not with `fewer_keys`. */
    bool double_hoisting;

    /* Of a matrix: each entry of the vector fills this many neighbouring slots, which divides the
     * number of diagonals by it. A power of two, up to the rows of a block; 1 by default. */
    size_t spread;
} hx_transform_options;
#define HX_TRANSFORM_OPTIONS(...) HX_OPTIONS(hx_transform_options, __VA_ARGS__)

/* The inputs' slots must repeat with `period`, a power of two, and so do the outputs'. Diagonals
 * with the same ends and the same step mod `period` add up. Those that are all zero are dropped,
 * and those that repeat are stored and encoded compressed. */
HX_API HX_CHECKED hx_linear_transform *
hx_transform_from_diagonals(const hx_diagonal *diagonals, size_t count, size_t period,
                            const hx_transform_options *options);

/* The product of a real or complex [rows, columns] matrix and a vector, in ciphertexts of `slots`
 * slots, a power of two. With up(n) the least power of two that is n or more:
 *
 *     C = min(up(columns), slots / spread)    slot i of input b is x[b*C + (i / spread) mod C]
 *     R = min(up(rows), slots)                slot i of output b is y[b*R + i mod R]
 *
 * So both repeat through all slots, as `hx_encode_options.slots` makes them. What an input holds
 * past the vector's end is multiplied by 0, and an output holds 0 there. No slot holds a partial
 * sum. There are at most min(R / spread, C) diagonals to a block. */
HX_API HX_CHECKED hx_linear_transform *
hx_transform_from_matrix(const hx_tensor *matrix, size_t slots,
                         const hx_transform_options *options);

typedef struct hx_transform_profile {
    size_t inputs, outputs;             /* ciphertexts */
    size_t input_period, output_period; /* in slots */
    size_t diagonals;                   /* plaintexts, and products with them */
    size_t stored_slots;                /* their lengths after compression, in all */
    size_t baby_steps, giant_steps;     /* rotations of all inputs, and of all outputs */
    size_t folding_steps;               /* those of a wide matrix's closing rotate-and-sum */
    const int *steps;                   /* the rotation keys needed, at the inputs' depth */
    size_t step_count;

    /* For error analysis, each the largest over all output slots. Giant and folding steps come
     * before the rescale, so their noise is divided away. */
    double gain;           /* the sum of the magnitudes of a slot's weights */
    double noise_gain;     /* the root of the sum of their squares */
    size_t terms;          /* products in a slot, each with a plaintext's rounding */
    size_t input_switches; /* key switches that an input passes through before a product */
} hx_transform_profile;

HX_API const hx_transform_profile *
hx_transform_profile_of(const hx_linear_transform *transform); /* borrowed */

/* A transform's plaintexts, for one state of its inputs. */
typedef struct hx_encoded_transform hx_encoded_transform;

typedef struct hx_transform_encoding {
    size_t size;
    unsigned depth;      /* of the inputs; the outputs are one deeper */
    double input_scale;  /* that depth's default, by default */
    double output_scale; /* exact; the next depth's default, by default */
    bool unrescaled;     /* leave the outputs one hx_rescale short of that depth and scale */
    hx_device *device;   /* of the plaintexts; the CPU by default */
} hx_transform_encoding;
#define HX_TRANSFORM_ENCODING(...) HX_OPTIONS(hx_transform_encoding, __VA_ARGS__)

/* The plaintexts' scale is output_scale * divisor / input_scale. */
HX_API HX_CHECKED hx_encoded_transform *hx_transform_encode(hx_engine *engine,
                                                            const hx_linear_transform *transform,
                                                            const hx_transform_encoding *options);

/* Every missing key is named before anything runs. The first is for one input and one output. */
HX_API HX_CHECKED hx_value *hx_apply_transform(hx_engine *engine, const hx_value *ciphertext,
                                               const hx_encoded_transform *transform,
                                               const hx_keys *keys);
HX_API HX_CHECKED hx_values *
hx_apply_transform_blocks(hx_engine *engine, const hx_value *const *ciphertexts, size_t count,
                          const hx_encoded_transform *transform, const hx_keys *keys);

/* ---- Polynomials with real coefficients ---- */

typedef struct hx_polynomial hx_polynomial;

typedef enum hx_polynomial_basis {
    HX_POWER_BASIS = 1,    /* the sum of c[k] * x^k */
    HX_CHEBYSHEV_BASIS = 2 /* the sum of c[k] * T_k(u), for u = (2x - low - high) / (high - low) */
} hx_polynomial_basis;

#define HX_MAX_DEGREE 4095

/* Coefficients start with the constant one. Every slot of an operand, used or not, must lie in
 * [low, high], which must have low < high.
 *
 * The depth is ceil(log2(degree + 1)). A Chebyshev series of degree 2 or more takes one more for
 * the map to u, unless 2 / (high - low) is an integer. A caller that has folded the map into an
 * earlier product skips it with hx_polynomial_stretch(polynomial, -1, 1). */
HX_API HX_CHECKED hx_polynomial *hx_polynomial_create(hx_polynomial_basis basis,
                                                      const double *coefficients, size_t count,
                                                      double low, double high);

/* The polynomial that runs over [low, high] as this one does over its own interval. */
HX_API HX_CHECKED hx_polynomial *hx_polynomial_stretch(const hx_polynomial *polynomial, double low,
                                                       double high);

/* factor * p(x) + offset. */
HX_API HX_CHECKED hx_polynomial *hx_polynomial_affine(const hx_polynomial *polynomial,
                                                      double factor, double offset);

typedef struct hx_polynomial_profile {
    hx_polynomial_basis basis;
    size_t degree;              /* without leading zeros */
    const double *coefficients; /* degree + 1 */
    double low, high;
    unsigned depth; /* the map's included */
    bool map_costs_depth;
    size_t products, scalar_products, relinearizations;
    size_t rescales; /* an exchanging chain takes some more, to bring terms together */

    /* Over the interval. */
    double least, greatest; /* bounds on the value */
    double slope;           /* a bound on the derivative's magnitude */
    double largest; /* the magnitude of any value or scalar on the way, input and result too */

    /* At default scales: if each division adds an independent error of deviation 1 to a slot, they
     * add at most this deviation to the result. The input's own error is times `slope`. */
    double noise_gain;

    /* The result's error from rounding the coefficients is at most this over the scale. */
    double rounding_gain;
} hx_polynomial_profile;

HX_API const hx_polynomial_profile *
hx_polynomial_profile_of(const hx_polynomial *polynomial); /* borrowed */

/* In the clear, at any x. */
HX_API double hx_polynomial_at(const hx_polynomial *polynomial, double x);

/* The result is exactly the profile's depth further down, and at exactly `scale`; 0 is that depth's
 * default. It needs the relinearization key from degree 2 on. Each squaring doubles the distance of
 * a scale from its default, so an operand too far from that for the degree is refused. */
HX_API HX_CHECKED hx_value *hx_apply_polynomial(hx_engine *engine, const hx_value *ciphertext,
                                                const hx_polynomial *polynomial, double scale,
                                                const hx_keys *keys);

/* ---- Approximations: a function on an interval, as a chain of Chebyshev series ---- */

typedef struct hx_approximation hx_approximation;

typedef enum hx_function {
    HX_FUNCTION_EXP = 1,
    HX_FUNCTION_SIGMOID = 2,
    HX_FUNCTION_TANH = 3,
    HX_FUNCTION_GELU = 4, /* x times the normal distribution function */
    HX_FUNCTION_SILU = 5,
    HX_FUNCTION_INVERSE = 6,
    HX_FUNCTION_SQRT = 7,
    HX_FUNCTION_INVERSE_SQRT = 8,
    HX_FUNCTION_RELU = 9,
    HX_FUNCTION_ABS = 10,
    HX_FUNCTION_SIGN = 11, /* -1 up to -gap, and 1 from gap on; in between, anything between */
    HX_FUNCTION_STEP = 12  /* likewise 0 and 1 */
} hx_function;

HX_API const char *hx_function_name(hx_function function); /* "inverse_sqrt"; NULL past the last */
HX_API double hx_function_at(hx_function function, double x);

typedef struct hx_fit_options {
    size_t size;
    double low, high;  /* required */
    double max_error;  /* absolute, for every x in [low, high]; required */
    double gap;        /* required of sign and step, and allowed of no other */
    size_t max_degree; /* of one series; 1023 by default, and at most that */
} hx_fit_options;
#define HX_FIT_OPTIONS(...) HX_OPTIONS(hx_fit_options, __VA_ARGS__)

/* Near-minimax, at the least depth and then the least degree that meets the error. Refuses a
 * function that is not finite on the interval, and an error that is out of reach. */
HX_API HX_CHECKED hx_approximation *hx_approximate(hx_function function,
                                                   const hx_fit_options *options);

/* The same for a caller's continuous function, as one series. It is called only during the fit and
 * within the interval. A feature narrower than about 1/5000 of the interval can go unseen. */
typedef double hx_real_function(double x, void *context);
HX_API HX_CHECKED hx_approximation *
hx_approximate_function(hx_real_function *function, void *context, const hx_fit_options *options);

typedef struct hx_approximation_profile {
    /* Each stage takes the result of the one before. The first one's interval may be wider than was
     * asked for, and only its map can cost a depth. */
    const hx_polynomial *const *stages;
    size_t stage_count;
    bool times_input; /* the last stage's result is then multiplied by x, which costs a depth */
    unsigned depth;   /* of all that */

    double low, high;
    double error;           /* a bound over [low, high], less the gap; at most max_error */
    double least, greatest; /* bounds on the result, the gap included */

    /* An input that is off by e gives a result that is off by at most error + slope * e. Where
     * there is a tolerance, e must be within it; sign and step then have a slope of 0. */
    double slope;

    /* Sign, step, and any chain of several stages absorb noise: `error` holds even if each stage's
     * operand is off by this much, in units of half that stage's interval. So only the last stage's
     * own noise reaches the result, and the stages' slopes do not matter. Otherwise it is 0. */
    double tolerance;
} hx_approximation_profile;

HX_API const hx_approximation_profile *
hx_approximation_profile_of(const hx_approximation *approximation); /* borrowed */

HX_API double hx_approximation_at(const hx_approximation *approximation, double x);

/* As hx_apply_polynomial. */
HX_API HX_CHECKED hx_value *hx_apply_approximation(hx_engine *engine, const hx_value *ciphertext,
                                                   const hx_approximation *approximation,
                                                   double scale, const hx_keys *keys);

HX_END_DECLARATIONS
#endif
