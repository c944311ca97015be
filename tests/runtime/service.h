/* One small plan with two branches, and requests to it with their Eager answers. It is linked as it
 * is, so that it has many steps and few distinct kernels. */
#ifndef TESTS_RUNTIME_SERVICE_H
#define TESTS_RUNTIME_SERVICE_H

#include "standin/counts.h"
#include "support/circuits.h"
#include "support/gpu.h"

/* rotate(x, LEFT_STEP) + rotate(x, RIGHT_STEP) + x */
CIRCUIT(two_branches);

typedef struct service {
    party p;
    hx_device *device;
    hx_keys *keys; /* on the device */
    hx_plan *plan;
} service;

service service_open(hx_device *device);
void service_close(const service *s);

/* With these options, or as it is made if they are NULL. */
hx_runner *service_runner(const service *s, const hx_runner_options *options);

typedef struct request {
    hx_value *on_host, *x; /* the input, and the same on the device */
    hx_value *expected;    /* on the host */
} request;

request request_of(const service *s);
void request_free(const request *r);
#define REQUEST HX_CLEANUP(request_free) request

/* The only result of hx_run; NULL if it fails. */
hx_value *run_on(const service *s, hx_runner *runner, const hx_value *x);

/* On the host. */
hx_value *eagerly(const service *s, const hx_value *x);

#define assert_words(found, expected)               \
    do {                                            \
        const hx_value *checked = found;            \
        assert_made(checked);                       \
        assert_true(same_value(checked, expected)); \
    } while (0)

/* Only on the stand-in. */
size_t driver_count(standin_counter counter);

/* Of the stand-in or of the real one. */
void find_driver_function(void *pointer, const char *name);

/* NULL where the tests' devices include no GPU. */
hx_device *test_gpu(void);

#endif
