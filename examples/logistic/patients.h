/* The Wisconsin diagnostic breast cancer data, as the client prepares it. */
#ifndef LOGISTIC_PATIENTS_H
#define LOGISTIC_PATIENTS_H

#include <stdbool.h>

enum {
    MEASUREMENTS = 30,
    FEATURES = MEASUREMENTS + 1, /* the last is 1, for the intercept */
    TRAINING = 456,
    HELD_OUT = 113 /* every fifth patient */
};

/* Features lie in [-1, 1]. A label is 1 for a benign mass, and 0 for a malignant one. */
typedef struct patients {
    double features[FEATURES][TRAINING], labels[TRAINING];
    double held_out[HELD_OUT][FEATURES], held_out_labels[HELD_OUT];
} patients;

bool load_patients(const char *path, patients *out);

/* In percent, on those who were held out. */
double accuracy(const patients *data, const double *weights);

#endif
