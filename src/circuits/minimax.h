/* Remez's exchange: one series for any function, and odd series for the sign. */
#ifndef HX_CIRCUITS_MINIMAX_H
#define HX_CIRCUITS_MINIMAX_H

#include "circuits/chebyshev.h"

#include <heliox/circuits.h>

#define HX_MAX_FIT_DEGREE 1023

typedef struct hx_target {
    hx_real_function *function;
    void *context;
    double low, high;
} hx_target;

typedef struct hx_fit {
    enum {
        HX_FITTED,
        HX_NOT_FINITE,  /* at `where` */
        HX_TOO_PRECISE, /* doubles resolve no less than `error` */
        HX_TOO_STEEP    /* the largest degree leaves about `error` */
    } outcome;
    double error, where;
    size_t count;
    double series[HX_MAX_FIT_DEGREE + 1];
} hx_fit;

/* The series of least degree whose error is within `max_error`. Only a lack of memory fails. */
HX_CHECKED hx_status hx_fit_series(const hx_target *target, double max_error, size_t max_degree,
                                   hx_fit *fit);

#define HX_MAX_SIGN_DEGREE 63
#define HX_MAX_SIGN_STAGES 32

/* An odd series that takes [from, 1 + tolerance] into `values`, and rises on [0, from]. */
typedef struct hx_sign_stage {
    size_t degree;
    double from;
    hx_bounds values;
    double series[HX_MAX_SIGN_DEGREE + 1];
} hx_sign_stage;

/* All stages but the last give values up to 1. */
typedef struct hx_sign_chain {
    size_t count; /* 0 if there is none */
    double tolerance, error;
    hx_sign_stage stages[HX_MAX_SIGN_STAGES];
} hx_sign_chain;

/* The chain of least depth that is within `max_error` of 1 on [gap, 1], for a gap below 1. */
void hx_fit_sign(double gap, double max_error, size_t max_degree, hx_sign_chain *chain);

/* A bound on |x * chain(x) - x| over [0, 1], whatever noise within the tolerance. */
double hx_error_times_input(const hx_sign_chain *chain);

#endif
