/* Processes that compute together. heliox/mpi.h makes a group of a communicator.
 *
 * A *collective* is a call that every rank makes, in the same order. The ranks first compare the
 * call, its root, their parameters, and the key sets and states of their operands. If those differ,
 * or if one rank has a bad operand or fails on the way, the call fails on every rank. The group has
 * then *stopped*: each later collective fails at once, until hx_group_resume.
 *
 * So a rank that fails between collectives should go on to its next one, as a NULL operand does by
 * itself, or straight to hx_group_agree. End the work of a group with that call. */
#ifndef HELIOX_GROUP_H
#define HELIOX_GROUP_H

#include <heliox/extend.h>

HX_BEGIN_DECLARATIONS

/* How bytes in the hosts' memory travel between ranks. Each function is given `context`, returns
 * when its memory is free again, and answers NULL or the reason for its failure. No message is
 * empty or above 1 GiB, and those from one rank to another arrive in order. */
typedef struct hx_transport {
    size_t size;
    unsigned rank, ranks;
    unsigned local_rank; /* among the ranks on its host */
    void *context;
    const char *(*all_gather)(void *context, const void *own, void *all, size_t bytes_each);
    const char *(*broadcast)(void *context, void *data, size_t bytes, unsigned root);
    const char *(*send)(void *context, const void *data, size_t bytes, unsigned to);
    const char *(*receive)(void *context, void *data, size_t bytes, unsigned from);
    void (*release)(void *context); /* may be NULL */
} hx_transport;

typedef struct hx_group_options {
    size_t size;
    const char *device; /* "cpu" by default; "cuda" deals a host's GPUs out by local rank */
    bool no_nccl;       /* GPU words go through pinned host memory, even where NCCL would serve */
    size_t piece_bytes; /* the longest message, the same on every rank; 16 MiB by default */
} hx_group_options;
#define HX_GROUP_OPTIONS(...) HX_OPTIONS(hx_group_options, __VA_ARGS__)

/* It serves one thread at a time. */
typedef struct hx_group hx_group;

/* A collective. It takes over a whole transport, and releases it even if the call fails. */
HX_API HX_CHECKED hx_group *hx_group_create(const hx_transport *transport,
                                            const hx_group_options *options);

/* An engine whose collectives, and those of the plans that it links, run on the group. Any other
 * engine has a group of one. This call is no collective. */
HX_API HX_CHECKED hx_engine *hx_group_engine(hx_group *group, const hx_params *params,
                                             const hx_engine_options *options);

HX_API unsigned hx_group_rank(const hx_group *group);
HX_API unsigned hx_group_size(const hx_group *group);
HX_API hx_device *hx_group_device(const hx_group *group);

/* Whether each rank has NCCL and a GPU of its own, so that words on those GPUs stay off the hosts.
 */
HX_API bool hx_group_uses_nccl(const hx_group *group);

/* Of words and chunks that have come to this rank from others. */
HX_API uint64_t hx_group_bytes_received(const hx_group *group);

/* A collective that fails on every rank unless all give HX_OK. Any other status stands for this
 * thread's current error, and meets whichever collective the other ranks make next. */
HX_API HX_CHECKED hx_status hx_group_agree(hx_group *group, hx_status status);

/* Lets a stopped group work again. Every rank calls it at the same place in its work, and none
 * waits. It fails if the transport or NCCL has. */
HX_API HX_CHECKED hx_status hx_group_resume(hx_group *group);

/* ---- Collectives on values and keys ----
 *
 * They carry plaintexts, ciphertexts, polynomials and keys, of one key set, but no secret key and
 * nothing computed from one. What arrives is checked as a file is, and lies on the device of this
 * rank's operand; without one, on the group's. A result may share its operand's words.
 *
 * Given symbols, hx_dist_broadcast, _scatter, _all_gather and _all_reduce record an operation of
 * the `dist` dialect. There every rank has all the operands, in the same state and batch shape. */

/* The root's. Other ranks give NULL, or something in the same state to have that checked. */
HX_API HX_CHECKED hx_value *hx_dist_broadcast(hx_engine *engine, const hx_value *value,
                                              unsigned root);
HX_API HX_CHECKED hx_key *hx_dist_broadcast_key(hx_engine *engine, const hx_key *key,
                                                unsigned root);

/* The root's keys, without the inventory's options. `keys` is read only on the root. */
HX_API HX_CHECKED hx_keys *hx_dist_broadcast_keys(hx_engine *engine, const hx_keys *keys,
                                                  unsigned root);

/* The root gives one for each rank. Values are in one state, and may differ in batch shape. Other
 * ranks may give a count of 0, and then their list is not read. */
HX_API HX_CHECKED hx_value *hx_dist_scatter(hx_engine *engine, const hx_value *const *values,
                                            size_t count, unsigned root);
HX_API HX_CHECKED hx_keys *hx_dist_scatter_keys(hx_engine *engine, const hx_keys *const *keys,
                                                size_t count, unsigned root);

/* Each rank's value in turn, which are alike as above; keys are merged as by hx_keys_merge. With a
 * root, the other ranks' results are empty. */
HX_API HX_CHECKED hx_values *hx_dist_gather(hx_engine *engine, const hx_value *value,
                                            unsigned root);
HX_API HX_CHECKED hx_keys *hx_dist_gather_keys(hx_engine *engine, const hx_keys *keys,
                                               unsigned root);
HX_API HX_CHECKED hx_values *hx_dist_all_gather(hx_engine *engine, const hx_value *value);

/* The words that hx_sum gives for the ranks' ciphertexts, which have one state and batch shape. The
 * first gives a list: of the sum on the root, and empty elsewhere. */
HX_API HX_CHECKED hx_values *hx_dist_reduce(hx_engine *engine, const hx_value *ciphertext,
                                            unsigned root);
HX_API HX_CHECKED hx_value *hx_dist_all_reduce(hx_engine *engine, const hx_value *ciphertext);

/* Deals the root's R rows out to K ranks: rank r gets those from ceil(r*R/K), as a polynomial for
 * each component (see rns.h), or an empty list if it gets none. `ciphertext` is read only on the
 * root. */
HX_API HX_CHECKED hx_values *hx_dist_split_rows(hx_engine *engine, const hx_value *ciphertext,
                                                unsigned root);

/* On every rank, the ciphertext of such lists, whose rows together are those of the depth. A scale
 * of 0 is the depth's default. `parts` is not read when `count` is 0. */
HX_API HX_CHECKED hx_value *hx_dist_join_rows(hx_engine *engine, const hx_value *const *parts,
                                              size_t count, unsigned depth, double scale);

HX_END_DECLARATIONS
#endif
