/* Gradient descent, as plain mathematics. */
#ifndef LOGISTIC_TRAINING_H
#define LOGISTIC_TRAINING_H

#include <heliox/heliox.h>

/* From the inputs "features" and "labels" to the output "weights". NULL on failure. */
hx_program *training_function(size_t steps);

#endif
