/* What all operations of a benchmark share: a key set, and two random messages. */
#ifndef CLI_BENCH_WORKLOAD_H
#define CLI_BENCH_WORKLOAD_H

#include <complex.h>
#include <heliox/heliox.h>

typedef struct message {
    double complex *slots; /* [batch, N/2], with each part uniform in [-1, 1] */
    hx_tensor *tensor;     /* the same numbers */
} message;

typedef struct workload {
    hx_device *device;
    unsigned depth;
    unsigned batch;
    bool is_complex; /* otherwise imaginary parts are 0, and their errors are not counted */

    hx_engine *engine;
    hx_key *secret;
    size_t slots;
    message x, y;
} workload;

/* Fills in the second group of members from the first, or complains. Close it either way. */
bool open_workload(workload *work, const hx_params *params);
void close_workload(workload *work);

/* At the workload's depth, on the host. Encryption is with the secret key. */
hx_value *encode_message(const workload *work, const message *source);
hx_value *encrypt_message(const workload *work, const message *source);

/* Every slot of a plaintext or a ciphertext. */
hx_tensor *reveal(const workload *work, const hx_value *value);

/* What a slot should hold, given that slot of x and of y. */
typedef double complex formula(double complex x, double complex y);

/* The error in the worst slot, against `expected` of the messages rotated by `step`. It is
 * infinite for slots that are not numbers, or too few, and negative when the library fails. */
double worst_error(const workload *work, const hx_tensor *slots, formula *expected, size_t step);

#endif
