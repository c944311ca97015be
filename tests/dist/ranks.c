/* The scenarios of tests/group, as the ranks of an MPI job.
 *
 *     ranks DEVICE host|nccl    all of them; the words must go that way
 *     ranks large               one message above 2 GiB, between two ranks
 *     ranks lost                the stand-in's NCCL loses the link between two ranks
 *
 * It makes no MPI call of its own, so it runs on whichever MPI libheliox_mpi was built with. */
#include "group/scenarios.h"

#include <heliox/mpi.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGE_BYTES (((size_t)2 << 30) + 1)

/* Seven made-up entries repeat, and no piece is a multiple of those. */
static void send_a_large_value(const rank *r)
{
    HX_AUTO hx_value *seven = MADE(r, .seed = 1, .batch = 7);
    HX_AUTO hx_tensor *words = hx_value_words(seven);
    size_t bytes = hx_tensor_bytes(words), repeats = LARGE_BYTES / bytes + 1;
    size_t shape[5] = {repeats}, strides[5] = {0};
    for (size_t axis = 0; axis < 4; axis++) {
        shape[axis + 1] = hx_tensor_extent(words, axis);
        strides[axis + 1] = hx_tensor_stride(words, axis);
    }
    HX_AUTO hx_tensor *repeated = hx_tensor_wrap(r->device, HX_UINT32, hx_tensor_data(words), shape,
                                                 5, HX_WRAP_OPTIONS(.strides = strides));
    HX_AUTO hx_value *large = hx_value_from_words(
        r->params, repeated, HX_VALUE_OPTIONS(.kind = HX_CIPHERTEXT, .key_set = KEY_SET));
    HX_AUTO hx_value *got = hx_dist_broadcast(r->engine, r->number == 0 ? large : NULL, 0);
    HX_AUTO hx_tensor *got_words = hx_value_words(got);
    CHECK(got_words && (r->number == 0 || hx_group_bytes_received(r->group) >= LARGE_BYTES));
    for (size_t i = 0; r->number > 0 && i < repeats; i++)
        CHECK(memcmp((char *)hx_tensor_data(got_words) + i * bytes, hx_tensor_data(words), bytes) ==
              0);
}

/* Rank 1 hears of it only when rank 0 lets go of its end. */
static void lose_the_link(const rank *r)
{
    HX_AUTO hx_value *x = MADE(r, .seed = 1);
    HX_AUTO hx_value *before = hx_dist_broadcast(r->engine, x, 0);
    CHECK(hx_group_uses_nccl(r->group) && are_equal(before, x));
    CHECK(r->number != 0 || setenv("HELIOX_STANDIN_NCCL_LOST", "1", 1) == 0);
    HX_AUTO hx_value *after = hx_dist_broadcast(r->engine, x, 0);
    CHECK(!after && hx_error_code() == HX_ERROR_DEVICE);
    CHECK(is_about(hx_error_message(), "NCCL cannot broadcast: a link is lost"));
    CHECK(hx_synchronize(r->device) == HX_OK && are_equal(before, x));
    CHECK(hx_group_resume(r->group) != HX_OK && is_about(hx_error_message(), "the group is lost"));
}

static void *stray_from_the_main_thread(void *unused)
{
    hx_transport transport;
    CHECK(is_about(hx_mpi_transport_of_handle(0, &transport), "only the thread that started MPI"));
    CHECK(!hx_mpi_finish());
    return unused;
}

int main(int argc, char **argv)
{
    bool is_large = argc == 2 && strcmp(argv[1], "large") == 0;
    bool is_lost = argc == 2 && strcmp(argv[1], "lost") == 0;
    CHECK(is_large || is_lost || argc == 3);
    const char *asked = getenv("HELIOX_TEST_LARGE");
    if (is_large && (!asked || strcmp(asked, "1") != 0))
        return puts("SKIPPED: it takes 4 GiB of memory; set HELIOX_TEST_LARGE=1") < 0;

    hx_transport transport, second;
    CHECK(is_about(hx_mpi_transport_of_handle(0, &transport), "has not been started"));
    CHECK(!hx_mpi_start(&transport));
    CHECK(is_about(hx_mpi_start(&second), "started already"));
    CHECK(is_about(hx_mpi_transport_of_handle(0, NULL), "NULL"));
    pthread_t other;
    CHECK(pthread_create(&other, NULL, stray_from_the_main_thread, NULL) == 0);
    CHECK(pthread_join(other, NULL) == 0);
    const char *device = is_large ? "cpu" : is_lost ? "cuda" : argv[1];
    rank r = rank_create(&transport, HX_GROUP_OPTIONS(.device = device), 32);
    if (is_large) {
        send_a_large_value(&r);
    } else if (is_lost) {
        lose_the_link(&r);
    } else {
        CHECK(hx_group_uses_nccl(r.group) == (strcmp(argv[2], "nccl") == 0));
        collectives_give_the_same_words(&r);
        if (r.count > 1)
            disagreements_stop_every_rank(&r);
    }
    HX_AUTO hx_group *survivor = hx_retain(r.group);
    (is_lost ? rank_release : rank_free)(&r);
    CHECK(hx_mpi_finish());
    CHECK(hx_group_agree(survivor, HX_OK) != HX_OK);
    CHECK(is_about(hx_error_message(), is_lost ? "a link is lost" : "finalized"));
    if (r.number == 0)
        printf("%u ranks on %s: passed\n", r.count, hx_device_description(r.device));
    return EXIT_SUCCESS;
}
