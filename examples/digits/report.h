/* The check against the network in the clear. */
#ifndef DIGITS_REPORT_H
#define DIGITS_REPORT_H

#include "client.h"

/* Prints the comparison. True if both runs' scores are within MAX_ERROR of the clear network's, and
 * pick its digit for every image. */
bool report_accuracy(const network *weights, const images *test, const scores *eager,
                     const scores *compiled);

#endif
