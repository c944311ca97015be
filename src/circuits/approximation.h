#ifndef HX_CIRCUITS_APPROXIMATION_H
#define HX_CIRCUITS_APPROXIMATION_H

#include "circuits/minimax.h"
#include "circuits/polynomial.h"

struct hx_approximation {
    hx_object object;
    hx_approximation_profile profile;
    const hx_polynomial *stages[HX_MAX_SIGN_STAGES];
};

extern const hx_class hx_approximation_class;

#endif
