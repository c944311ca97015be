/* Each prints a comparison, and returns whether it came out as it must. */
#ifndef DIGITS_REPORT_H
#define DIGITS_REPORT_H

#include "client.h"

/* The two ciphertexts are the same, word for word. */
bool report_words(const hx_value *eager, const hx_value *compiled);

/* The decrypted scores are close to the clear network's, and pick its digit for every image. */
bool report_accuracy(const network *weights, const images *test, const scores *decrypted);

#endif
