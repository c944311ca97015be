#include "support/race.h"

#include <pthread.h>

#define THREADS 8

typedef struct racer {
    pthread_barrier_t *start;
    hx_engine *engine;
    const hx_value *x;
    int step;
    const hx_keys *keys;
    hx_value *rotated;
} racer;

static void *rotate_at_once(void *argument)
{
    racer *r = argument;
    pthread_barrier_wait(r->start);
    r->rotated = hx_rotate(r->engine, r->x, r->step, r->keys);
    return NULL;
}

void race_to_rotate(hx_engine *engine, const hx_value *x, int step, const hx_keys *keys,
                    const hx_value *expected)
{
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    racer racers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        racers[i] = (racer){.start = &start, .engine = engine, .x = x, .step = step, .keys = keys};
        assert_int_equal(pthread_create(&threads[i], NULL, rotate_at_once, &racers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < THREADS; i++) {
        assert_true(same_value(racers[i].rotated, expected));
        hx_release(racers[i].rotated);
    }
    pthread_barrier_destroy(&start);
}
