/* Tests of a random polynomial's coefficients. Each bound lies at least seven deviations out. */
#ifndef TESTS_SUPPORT_SPREAD_H
#define TESTS_SUPPORT_SPREAD_H

#include "support/bridge.h"

double centred(const oracle_poly *x, size_t k);

/* Coefficients of mean 0 and this deviation, to within a fifth, and none above `largest`. */
void assert_spread(const oracle_poly *x, double deviation, double largest);

void assert_uniform(const oracle_poly *a);
void assert_ternary(const oracle_poly *s);
void assert_gaussian(const oracle_poly *e);
void assert_sparse(const oracle_poly *s); /* ternary, and of weight 32 */

#endif
