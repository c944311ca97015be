#include "patients.h"

#include <heliox/data.h>

#include <math.h>
#include <stdio.h>

#define DEVIATIONS 3 /* from the mean, at which a feature is cut off */

enum {
    PATIENTS = TRAINING + HELD_OUT
};

static double rows[PATIENTS + 1][MEASUREMENTS + 1];

static bool is_held_out(size_t patient)
{
    return patient % 5 == 4;
}

/* By the mean and the deviation of the training rows alone. */
static void standardize(size_t column)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < PATIENTS; i++) {
        sum += is_held_out(i) ? 0 : rows[i][column];
        squares += is_held_out(i) ? 0 : rows[i][column] * rows[i][column];
    }
    double mean = sum / TRAINING, reach = DEVIATIONS * sqrt(squares / TRAINING - mean * mean);
    for (size_t i = 0; i < PATIENTS; i++)
        rows[i][column] = fmin(fmax((rows[i][column] - mean) / reach, -1), 1);
}

bool load_patients(const char *path, patients *out)
{
    HX_AUTO hx_data_reader *reader =
        hx_data_open(path, HX_COLUMNS(.count = MEASUREMENTS + 1), HX_CSV_OPTIONS());
    size_t count;
    if (hx_data_read(reader, (double *)rows, PATIENTS + 1, &count) != HX_OK)
        return false;
    if (count != PATIENTS) {
        (void)fprintf(stderr, "logistic: %s must have %d rows\n", path, PATIENTS);
        return false;
    }
    for (size_t column = 0; column < MEASUREMENTS; column++)
        standardize(column);
    for (size_t i = 0, trained = 0, held = 0; i < PATIENTS; i++) {
        for (size_t k = 0; k < FEATURES; k++)
            *(is_held_out(i) ? &out->held_out[held][k] : &out->features[k][trained]) =
                k < MEASUREMENTS ? rows[i][k] : 1;
        *(is_held_out(i) ? &out->held_out_labels[held++] : &out->labels[trained++]) =
            rows[i][MEASUREMENTS];
    }
    return true;
}

double accuracy(const patients *data, const double *weights)
{
    size_t right = 0;
    for (size_t i = 0; i < HELD_OUT; i++) {
        double score = 0;
        for (size_t k = 0; k < FEATURES; k++)
            score += weights[k] * data->held_out[i][k];
        right += (score > 0) == (data->held_out_labels[i] == 1);
    }
    return 100.0 * (double)right / HELD_OUT;
}
