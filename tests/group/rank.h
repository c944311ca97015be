/* One rank of a test. It may be a thread or a process, so a failed check ends the program. */
#ifndef TESTS_GROUP_RANK_H
#define TESTS_GROUP_RANK_H

#include <heliox/heliox.h>

#define MAX_RANKS 8
#define KEY_SET 0x5e7

typedef struct rank {
    hx_transport transport; /* which the group owns */
    hx_group *group;
    unsigned number, count;
    hx_device *device;
    bool is_on_standin; /* which takes seconds to build the kernels that join rows */
    const hx_params *params;
    hx_engine *engine;
} rank;

/* Insecure, at N = 2^10. */
hx_params *small_params(unsigned word_bits, unsigned depth);

rank rank_create(const hx_transport *transport, const hx_group_options *options,
                 unsigned word_bits);
void rank_free(const rank *r);    /* after a last agreement */
void rank_release(const rank *r); /* without one */

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void give_up(const char *what, const char *file, int line);

/* Whether there is a reason, and it has this text. */
bool is_about(const char *reason, const char *text);

/* The call failed in this way, and so stopped the group, which then resumes. */
#define CHECK_STOPS(r, failed, code, text) \
    (hx_error_clear(), check_stops(r, failed, code, text, __FILE__, __LINE__))
void check_stops(const rank *r, bool failed, hx_status code, const char *text, const char *file,
                 int line);

/* Made-up words on the rank's device, which depend only on the seed and so are known to every rank.
 * Each row starts with 0 and then q - 1. A batch of 0 has no axis. */
typedef struct wanted {
    unsigned seed;
    hx_kind kind; /* a ciphertext by default */
    unsigned depth;
    size_t batch, components;
    double scale;
    uint64_t key_set;
    const hx_params *params;
} wanted;
#define MADE(r, ...) made_up(r, (wanted){__VA_ARGS__})
hx_value *made_up(const rank *r, wanted what);

/* In state and words. NULL is equal to nothing. */
bool are_equal(const void *a, const void *b);

/* Whether the object's file is the same on every rank; this goes around the group. */
bool is_same_on_all(const rank *r, const void *object);

#endif
