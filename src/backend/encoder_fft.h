/* The transform between a real polynomial's N coefficients and its N/2 slots, in doubles.
 *
 * Every slot's point is a root of X^(N/2) - i, so the polynomial folds into N/2 complex
 * coefficients c[k] + i*c[k + N/2]. An array of N doubles is therefore both the coefficients in
 * order, and N/2 real parts followed by N/2 imaginary parts. */
#ifndef HX_BACKEND_ENCODER_FFT_H
#define HX_BACKEND_ENCODER_FFT_H

#include "base/error.h"

typedef struct hx_complex {
    double re, im;
} hx_complex;

typedef struct hx_fft {
    size_t slots;
    hx_complex *twiddles; /* entry m + g serves group g of the stage that has m groups */
    uint32_t *positions;  /* where the forward transform leaves each slot */
} hx_fft;

/* Clear it afterwards, even if this fails. */
HX_CHECKED hx_status hx_fft_init(hx_fft *fft, unsigned log_n);
void hx_fft_clear(hx_fft *fft);

/* In place, from coefficients to slots. */
void hx_fft_forward(const hx_fft *fft, double *values);

/* In place, from slots to N/2 times the coefficients. */
void hx_fft_inverse(const hx_fft *fft, double *values);

#endif
