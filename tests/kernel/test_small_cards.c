/* Lifts on a card with little shared memory, which must take narrower tiles or refuse. */
#include "support/gpu.h"
#include "support/mirror.h"

#include <stdlib.h>

#define TARGETS hx_basis_range(0, 2)

static hx_basis sources(unsigned count)
{
    return hx_basis_range(LARGEST_PRIME, count);
}

static void take_small_card(void)
{
    need_standin();
    setenv("HELIOX_STANDIN_CARD", "RTX 4090", true);
    setenv("HELIOX_TEST_DEVICES", "cuda", true);
}

/* These terms fill 96 KiB in a tile of four columns, so only one of two fits. */
static void the_narrowest_tile_gives_the_same_words(void)
{
    take_small_card();
    rig *on = rig_create(16, 64, LARGEST_PRIME + 12);
    mirror *m = mirror_create(on, 1);
    twin x = twin_input(m, sources(12));
    twin_output(twin_ntt(twin_lift(x, x.rows, TARGETS)));
    mirror_check(m, ALL_DEVICES);
    rig_free(on);
}

static void a_lift_that_fits_no_tile_is_refused(void)
{
    take_small_card();
    rig *on = rig_create(17, 64, LARGEST_PRIME + 12);
    HX_AUTO hx_graph *graph = hx_graph_create(on->params);
    hx_node lifted = hx_graph_lift(graph, hx_graph_input(graph, sources(12)), sources(12), TARGETS);
    assert_ok(hx_graph_output(graph, lifted, TARGETS));

    assert_refused(!hx_kernel_load(on->rings[0], graph), HX_ERROR_DEVICE, "more digits");
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        isolated_test(the_narrowest_tile_gives_the_same_words),
        isolated_test(a_lift_that_fits_no_tile_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
