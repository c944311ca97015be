/* Each kind of operation under every layout, whether or not the search would choose it. */
#include "semantic/expressions.h"
#include "semantic/measure.h"
#include "support/functions.h"

#include "semantic/back/design.h"

#include <math.h>

#define SAMPLES 3
#define MOST_ROWS 11

typedef hx_value *body(hx_program *f);

static hx_value *sample(hx_program *f, const char *name, const size_t *shape, size_t rank)
{
    return unit_input(f, name, HX_ROLE_SAMPLE, shape, rank);
}

/* No longer an input, so no client can rearrange it. */
static hx_value *computed(hx_program *f, const char *name, const size_t *shape, size_t rank)
{
    hx_value *x = sample(f, name, shape, rank);
    return kept(hx_semantic_multiply(x, kept(hx_semantic_add(x, literal(f, 0.5)))));
}

static hx_value *dense_layers(hx_program *f)
{
    hx_value *x = sample(f, "x", EXTENTS(13));
    hx_value *h = kept(hx_semantic_matmul(random_weights(f, 0.3, EXTENTS(6, 13)), x));
    h = kept(hx_semantic_add(h, random_weights(f, 1, EXTENTS(6))));
    h = kept(hx_semantic_multiply(h, h));
    return hx_semantic_matmul(h, random_weights(f, 0.3, EXTENTS(6, 19)));
}

static hx_value *rolls(hx_program *f)
{
    hx_value *x = computed(f, "x", EXTENTS(3, 4));
    hx_value *down = kept(hx_semantic_roll(x, 1, 0));
    return hx_semantic_multiply(down, kept(hx_semantic_roll(x, -1, 1)));
}

static hx_value *slices(hx_program *f)
{
    hx_value *x = computed(f, "x", EXTENTS(5, 3)), *y = sample(f, "y", EXTENTS(4, 6));
    const hx_value *parts[] = {kept(hx_semantic_slice(x, 0, 4, 3, -2)),
                               random_weights(f, 1, EXTENTS(2, 3)),
                               kept(hx_semantic_slice(y, 1, 5, 3, -2))};
    return hx_semantic_reshape(kept(hx_semantic_concatenate(parts, 3, 0)), EXTENTS(3, 9));
}

static hx_value *centring(hx_program *f)
{
    hx_value *x = computed(f, "x", EXTENTS(3, 5));
    hx_value *rows = kept(hx_semantic_reshape(kept(hx_semantic_mean(x, 1)), EXTENTS(3, 1)));
    hx_value *centred = kept(hx_semantic_subtract(x, rows));
    return hx_semantic_add(centred, kept(hx_semantic_sum(x, 0)));
}

static hx_value *scans(hx_program *f)
{
    return hx_semantic_cumulative_sum(computed(f, "x", EXTENTS(2, 7)), 1);
}

static hx_value *secret_products(hx_program *f)
{
    hx_value *a = computed(f, "a", EXTENTS(2, 3));
    hx_value *b = unit_input(f, "b", HX_ROLE_SHARED, EXTENTS(3, 3));
    return hx_semantic_dot(kept(hx_semantic_matmul(a, b)), sample(f, "c", EXTENTS(3)));
}

/* It is 2 at 0, so an unused place that kept its value would show in the sum. */
static hx_value *polynomial_sum(hx_program *f)
{
    hx_value *x = sample(f, "x", EXTENTS(3, 3));
    hx_value *y = kept(hx_semantic_polynomial(x, (double[]){2, -1, 0.5, 0.25}, 4));
    return hx_semantic_sum(y, HX_ALL_AXES);
}

static hx_value *public_inputs(hx_program *f)
{
    hx_value *x = sample(f, "x", EXTENTS(5));
    hx_value *p = kept(hx_semantic_input(
        f, "p",
        HX_SEMANTIC_INPUT(.shape = (size_t[]){5}, .rank = 1, .is_public = true, .high = 2)));
    hx_value *both = kept(hx_semantic_multiply(p, x));
    return hx_semantic_add(kept(hx_semantic_multiply(p, p)), kept(hx_semantic_roll(both, 2, 0)));
}

static hx_value *variances(hx_program *f)
{
    hx_value *t = unit_input(f, "t", HX_ROLE_TABLE, EXTENTS(MOST_ROWS, 3));
    hx_value *centred = kept(hx_semantic_subtract(t, kept(hx_semantic_mean(t, 0))));
    return hx_semantic_mean(kept(hx_semantic_multiply(centred, centred)), 0);
}

static hx_value *running_scores(hx_program *f)
{
    hx_value *t = unit_input(f, "t", HX_ROLE_TABLE, EXTENTS(MOST_ROWS, 2));
    hx_value *scores = kept(hx_semantic_matmul(t, sample(f, "q", EXTENTS(2))));
    return hx_semantic_cumulative_sum(kept(hx_semantic_add(scores, literal(f, 1))), 0);
}

static hx_plan *plan_under(const hx_program *f, hx_layout_choice choice, double max_error)
{
    HX_CLEANUP(hx_design_clear) hx_design design = {0};
    assert_ok(hx_start_design("test", f,
                              TINY_OPTIONS(.max_error = max_error, .batch = 1 + random_below(4),
                                           .fewer_keys = random_below(3) == 0,
                                           .word_bits = random_below(4) == 0 ? 64 : 32),
                              &design));
    design.circuit = hx_lay_out(design.graph, choice);
    assert_made(design.circuit);
    assert_ok(hx_choose_parameters(&design, TINY_LOG_N));
    assert_ok(hx_agree(&design));
    return kept(hx_realise(&design));
}

/* Every slot of the output is one of its entries, where the contract says, or else 0. */
static void check_unused_slots(const hx_plan *plan)
{
    const hx_client *client = hx_plan_client(plan);
    const hx_contract *contract = &client->contract;
    hx_client_key *secret = kept(hx_client_secret_key(client));
    hx_client_key *keys = kept(hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS()));
    hx_server *server = kept(hx_server_create(plan, keys, hx_host()));
    for (const hx_port *in = contract->inputs; in < contract->inputs + contract->input_count;
         in++) {
        hx_tensor *numbers = random_input(in, 1, MOST_ROWS);
        const hx_encrypt_options *options = HX_ENCRYPT_OPTIONS();
        assert_made(hx_server_input(
            server,
            kept(in->is_public ? hx_client_encode(client, in->name, numbers, options)
                               : hx_client_encrypt(client, in->name, numbers, secret, options))));
    }
    hx_chunk *y = kept(hx_server_output(hx_server_run(server), "y"));
    const double *entries = numbers_of(kept(hx_client_decrypt(client, y, secret)));

    const hx_slot_view *view = contract->outputs->views;
    hx_grid grid = hx_grid_of(view, contract->width);
    HX_LOCAL uint32_t *places = hx_affine_indices(view->extents, grid.steps, view->rank, 0);
    HX_LOCAL uint32_t *indices = hx_affine_indices(view->extents, view->strides, view->rank, 0);
    HX_LOCAL double *expected = hx_allocate(grid.blocks * grid.period, sizeof *expected);
    for (size_t i = 0; i < grid.entries; i++)
        expected[places[i]] = entries[indices[i]];
    for (size_t b = 0; b < grid.blocks; b++) {
        hx_value *plaintext = kept(hx_decrypt(client->engine, y->blocks->items[b], secret->key));
        const double *slots = numbers_of(kept(hx_decode(client->engine, plaintext)));
        for (size_t i = 0; i < hx_params_slots(contract->params); i++)
            assert_true(fabs(slots[i] -
                             expected[b * grid.period + i / contract->lanes % grid.period]) < 2e-4);
    }
}

static void check_layouts(body *build)
{
    hx_program *f = kept(hx_semantic_create());
    with_output(f, "y", kept(build(f)));
    for (unsigned way = 0; way < 14; way++) {
        hx_plan *plan =
            plan_under(f, (hx_layout_choice){(size_t)1 << way / 2, way % 2, false}, 1e-4);
        check_plan(plan, f, SAMPLES, 1 + random_below(MOST_ROWS));
        check_unused_slots(plan);
    }
}

#define LAYOUT_TEST(build)                          \
    static void build##_in_any_layout(void **state) \
    {                                               \
        (void)state;                                \
        check_layouts(build);                       \
    }

LAYOUT_TEST(dense_layers)
LAYOUT_TEST(rolls)
LAYOUT_TEST(slices)
LAYOUT_TEST(centring)
LAYOUT_TEST(scans)
LAYOUT_TEST(secret_products)
LAYOUT_TEST(polynomial_sum)
LAYOUT_TEST(public_inputs)
LAYOUT_TEST(variances)
LAYOUT_TEST(running_scores)

/* Strides of 2 and 3, groups, a residual connection, a join of channels, and a pooling. */
static hx_value *convolutions(hx_program *f)
{
    hx_value *x =
        kept(hx_semantic_transpose(sample(f, "x", EXTENTS(7, 6, 2)), (int[]){2, 0, 1}, 3));
    hx_value *a =
        kept(hx_semantic_convolve(x, random_weights(f, 0.3, EXTENTS(3, 2, 2, 3)),
                                  HX_WINDOW_OPTIONS(.strides = {3, 2}, .before = {0, 1})));
    a = kept(hx_semantic_polynomial(a, (double[]){0.5, 0.25, 0.5}, 3));
    hx_value *b = kept(hx_semantic_convolve(a, random_weights(f, 0.3, EXTENTS(3, 1, 1, 3)),
                                            HX_WINDOW_OPTIONS(.before = {0, 1}, .after = {0, 1})));
    const hx_value *parts[] = {kept(hx_semantic_add(a, b)), kept(hx_semantic_multiply(a, b))};
    return hx_semantic_average_pool(
        kept(hx_semantic_concatenate(parts, 2, 0)),
        HX_WINDOW_OPTIONS(.window = {2, 2}, .strides = {2, 2}, .after = {0, 1}));
}

static void convolutions_in_any_layout(void **state)
{
    (void)state;
    const hx_layout_choice choices[] = {{4, HX_ON_LATTICES, false},  {32, HX_ON_LATTICES, false},
                                        {64, HX_ON_LATTICES, false}, {512, HX_ON_LATTICES, false},
                                        {1, HX_BY_ROWS, false},      {64, HX_BY_COLUMNS, false}};
    hx_program *f = kept(hx_semantic_create());
    with_output(f, "y", kept(convolutions(f)));
    for (size_t i = 0; i < HX_COUNT(choices); i++) {
        hx_plan *plan = plan_under(f, choices[i], 1e-4);
        check_plan(plan, f, SAMPLES, 0);
        check_unused_slots(plan);
    }
}

static void random_functions_in_random_layouts(void **state)
{
    size_t count = seed_count(20);
    HX_LOCAL double *bits = hx_allocate(count, sizeof *bits);
    for (size_t i = 0; i < count; i++) {
        random_function f = random_function_create(first_seed() + i, 8, 5);
        size_t width = (size_t)1 << random_below(10);
        hx_layout_choice choice = {width, random_below(2) ? HX_BY_COLUMNS : HX_BY_ROWS, false};
        bits[i] = check_plan_on(plan_under(f.program, choice, f.max_error), f.program, f.inputs,
                                hx_host());
        release_kept(state);
        random_function_free(&f);
    }
    print_spread("prediction above the error", bits, count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_keeping(random_functions_in_random_layouts),
        test_keeping(dense_layers_in_any_layout),
        test_keeping(convolutions_in_any_layout),
        test_keeping(rolls_in_any_layout),
        test_keeping(slices_in_any_layout),
        test_keeping(centring_in_any_layout),
        test_keeping(scans_in_any_layout),
        test_keeping(secret_products_in_any_layout),
        test_keeping(polynomial_sum_in_any_layout),
        test_keeping(public_inputs_in_any_layout),
        test_keeping(variances_in_any_layout),
        test_keeping(running_scores_in_any_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
