/* Loops, shared stages, hooks and budgets: that the planner uses them, and that the words hold. */
#include "support/mirror.h"

#include "kernel/repeats.h"

#include <stdlib.h>

#define ROWS hx_basis_range(0, 2)
#define ALL_ROWS hx_basis_range(0, 3)
#define MAX_TERMS 40

static hx_schedule *gpu_schedule(const mirror *m)
{
    hx_schedule *schedule = hx_schedule_for(m->graph, HX_DEVICE_CUDA);
    assert_made(schedule);
    return schedule;
}

static size_t count_of(const hx_line_job *job, hx_opcode opcode)
{
    size_t count = 0;
    for (size_t i = 0; i < job->count; i++)
        count += job->instructions[i].opcode == opcode;
    return count;
}

typedef struct pair {
    twin at[2];
} pair;

static pair pair_of(mirror *m, hx_basis rows)
{
    pair x = {{twin_input(m, rows)}};
    x.at[1] = twin_input(m, rows);
    return x;
}

static void add_product(pair *sum, const pair *x, twin factor, bool first)
{
    pair term = {{twin_multiply(x->at[0], factor)}};
    term.at[1] = twin_multiply(x->at[1], factor);
    for (size_t c = 0; c < 2; c++)
        sum->at[c] = first ? term.at[c] : twin_add(sum->at[c], term.at[c]);
}

/* Each of `sums` pairs is the same operands, times factors of its own. */
static mirror *matrix_product(const rig *on, size_t sums, size_t terms, size_t batch)
{
    mirror *m = mirror_create(on, batch);
    pair operands[MAX_TERMS];
    for (size_t k = 0; k < terms; k++)
        operands[k] = pair_of(m, ROWS);
    for (size_t s = 0; s < sums; s++) {
        pair sum;
        for (size_t k = 0; k < terms; k++)
            add_product(&sum, &operands[k], twin_input(m, ROWS), k == 0);
        twin_output(sum.at[0]);
        twin_output(sum.at[1]);
        hx_graph_mark(m->graph);
    }
    return m;
}

static void long_sums_share_one_loop_and_one_stage(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    size_t lengths[2];
    for (size_t i = 0; i < 2; i++) {
        size_t terms = i == 0 ? 16 : MAX_TERMS;
        mirror *m = matrix_product(on, 3, terms, 2 - i);
        HX_AUTO hx_schedule *schedule = gpu_schedule(m);
        assert_int_equal(schedule->stages.count, 1);
        assert_int_equal(schedule->stages.items[0].count, 3);
        assert_int_equal(schedule->scratch_rows, 0);
        const hx_line_job *job = &schedule->stages.items[0].jobs[0]->lines;
        assert_int_equal(count_of(job, HX_LOAD), 3 * terms);
        assert_int_equal(count_of(job, HX_REDUCE), 2);
        lengths[i] = hx_code_length(job);
        mirror_check(m, i == 0 ? ALL_DEVICES : REAL_DEVICES);
    }
    assert_int_equal(lengths[0], lengths[1]);
    rig_free(on);
}

/* One operand of a term. All kinds but the first two make a loop carry more than places. */
static twin random_operand(mirror *m, uint64_t kind, twin shared)
{
    uint32_t element = 2 * (uint32_t)random_below(1024) + 1;
    switch (kind) {
    case 0:
        return twin_input(m, ROWS);
    case 1:
        return shared;
    case 2:
        return twin_automorphism(shared, element);
    case 3:
        return twin_automorphism(twin_ntt(twin_input(m, ROWS)), element);
    case 4:
        return twin_stored_input(m, ROWS, (hx_storage){.log_gap = 1 + (uint32_t)random_below(8)});
    case 5:
        return twin_constant(m, ROWS, (hx_factor){.integer = (double)random_below(1000)});
    case 6:
        return twin_input(m, hx_basis_range(1, 2));
    default:
        return twin_add(twin_input(m, ALL_ROWS), shared);
    }
}

/* Two runs of terms, each of one random form, summed in several independent copies. */
static size_t check_random_sums(const rig *on, reach how_far)
{
    mirror *m = mirror_create(on, 1 + (random_below(4) == 0));
    twin shared = random_below(2) ? twin_input(m, ROWS) : twin_ntt(twin_input(m, ROWS));
    uint64_t forms[2][4];
    for (size_t i = 0; i < 8; i++)
        forms[i / 4][i % 4] = random_below(8);
    const size_t lengths[] = {8 + random_below(12), random_below(2) * (6 + random_below(10))};
    for (size_t copies = 1 + random_below(2); copies-- > 0;) {
        pair sum = pair_of(m, ROWS);
        for (size_t k = 0; k < lengths[0] + lengths[1]; k++) {
            const uint64_t *form = forms[k >= lengths[0]];
            pair x = {{random_operand(m, form[0], shared)}};
            x.at[1] = random_operand(m, form[1], shared);
            twin factor = random_operand(m, form[2], shared);
            if (form[3] < 5) {
                add_product(&sum, &x, factor, false);
                continue;
            }
            sum.at[0] = form[3] == 5 ? twin_multiply(sum.at[0], factor) : sum.at[0];
            sum.at[0] = (form[3] == 6 ? twin_subtract : twin_add)(sum.at[0], x.at[0]);
        }
        twin_output_on(sum.at[0], ALL_ROWS);
        twin_output_on(twin_inverse_ntt(sum.at[1]), ALL_ROWS);
    }
    HX_AUTO hx_schedule *schedule = gpu_schedule(m);
    size_t loops = 0;
    for (size_t s = 0; s < schedule->stages.count; s++)
        loops += hx_lines_of(schedule->stages.items[s].jobs[0])->sections.count > 1;
    mirror_check(m, how_far);
    return loops;
}

static void random_sums(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    size_t cases = getenv("HELIOX_TEST_LARGE") ? 40 : 12;
    size_t loops = 0;
    for (size_t i = 0; i < cases; i++)
        loops += check_random_sums(on, i >= 12 && i % 3 == 0 ? ALL_DEVICES : one_in(4, i));
    assert_true(loops >= cases / 4);
    rig_free(on);
}

static void hoisted_products_share_a_stage(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    const twin digits[] = {twin_ntt(twin_input(m, ROWS)), twin_ntt(twin_input(m, ROWS))};
    for (uint32_t element = 5; element < 1000; element *= 5) {
        pair sum;
        for (size_t d = 0; d < HX_COUNT(digits); d++) {
            pair key = pair_of(m, ROWS);
            add_product(&sum, &key, twin_automorphism(digits[d], element), d == 0);
        }
        twin_output(sum.at[0]);
        twin_output(sum.at[1]);
        hx_graph_mark(m->graph);
    }
    HX_AUTO hx_schedule *schedule = gpu_schedule(m);
    assert_int_equal(schedule->stages.count, 3);
    assert_int_equal(schedule->stages.items[2].count, 4);
    assert_int_equal(count_of(&schedule->stages.items[2].jobs[0]->lines, HX_LOAD), 6);
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

static void arithmetic_sits_at_both_ends_of_transforms(void **state)
{
    for (unsigned log_n = 10; log_n <= 13; log_n += 3) {
        rig *on = rig_create(log_n, word_bits_of(state), 3);
        mirror *m = mirror_create(on, 2);
        twin side = twin_stored_input(m, ROWS, (hx_storage){.log_gap = 3, .sparse = 1});
        twin part = twin_input(m, hx_basis_range(1, 1));
        twin factor = twin_input(m, ROWS);
        for (size_t c = 0; c < 2; c++) {
            twin x = twin_subtract(twin_add(twin_input(m, ROWS), side), part);
            x = twin_inverse_ntt(twin_multiply(twin_ntt(x), factor));
            twin_output(twin_lazy(ORACLE_LAZY_MULTIPLY, x, factor));
        }
        HX_AUTO hx_schedule *schedule = gpu_schedule(m);
        assert_int_equal(schedule->stages.count, 3);
        assert_true(schedule->stages.items[0].jobs[0]->columns.hook.count > 0);
        assert_int_equal(schedule->stages.items[0].count, 2);
        mirror_check(m, log_n == 10 ? ALL_DEVICES : REAL_DEVICES);

        m = mirror_create(on, 1);
        twin x = twin_inverse_ntt(twin_input(m, ROWS));
        twin_output(twin_add(x, twin_stored_input(m, ROWS, (hx_storage){.lazy = 1})));
        twin_output(twin_multiply(x, x));
        HX_AUTO hx_schedule *inverse = gpu_schedule(m);
        assert_int_equal(inverse->stages.count, 2);
        mirror_check(m, log_n == 10 ? ALL_DEVICES : REAL_DEVICES);
        rig_free(on);
    }
}

/* Values that are each read twice, far apart, cannot all wait in registers. */
static void waiting_values_cut_a_job(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    for (size_t count = 4; count <= 16; count *= 4) {
        mirror *m = mirror_create(on, 1);
        twin values[16] = {0};
        for (size_t i = 0; i < count; i++)
            values[i] = twin_negate(twin_input(m, ROWS));
        twin result = values[0];
        for (size_t i = 1; i < 2 * count; i++)
            result = twin_multiply(result, values[i % count]);
        twin_output(result);
        HX_AUTO hx_schedule *schedule = gpu_schedule(m);
        assert_int_equal(schedule->scratch_rows > 0, count == 16);
        mirror_check(m, REAL_DEVICES);
    }
    rig_free(on);
}

static void a_policy_bounds_the_scratch_memory(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    twin sum = twin_input(m, ROWS);
    for (size_t k = 0; k < 32; k++)
        sum = twin_add(sum, twin_multiply(twin_ntt(twin_input(m, ROWS)),
                                          twin_constant(m, ROWS, (hx_factor){.integer = 3})));
    twin_output(sum);
    HX_AUTO hx_schedule *wide = gpu_schedule(m);
    HX_AUTO hx_schedule *narrow =
        hx_schedule_graph(m->graph, &(hx_policy){.held_bytes = 7 * hx_row_bytes(on->params)});
    assert_made(narrow);
    assert_int_equal(wide->stages.count, 2);
    assert_int_equal(wide->scratch_rows, 64);
    assert_in_range(narrow->scratch_rows, 8, 16);
    mirror_check(m, REAL_DEVICES);
    rig_free(on);
}

/* One job stores all the running sums, and each product has three transforms to wait for too. */
static void the_readers_of_a_long_job_run_in_their_turn(void **state)
{
    const size_t rounds = 24;
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    twin step = twin_input(m, ROWS), sum = step;
    for (size_t k = 0; k < rounds; k++) {
        sum = twin_add(sum, step);
        twin product = twin_automorphism(sum, k % 2 ? 5 : 25);
        for (size_t i = 0; i < 3; i++)
            product = twin_multiply(product, twin_ntt(twin_input(m, ROWS)));
        twin_output(product);
    }
    HX_AUTO hx_schedule *one_by_one = hx_schedule_graph(m->graph, &(hx_policy){0});
    assert_made(one_by_one);
    assert_in_range(one_by_one->scratch_rows, rounds, 2 * (rounds + 3));
    mirror_check(m, CPU_DEVICES);
    rig_free(on);
}

static size_t count_forward_lines(const mirror *m)
{
    HX_AUTO hx_schedule *schedule = gpu_schedule(m);
    size_t count = 0;
    for (size_t j = 0; j < schedule->jobs.list.count; j++)
        count += count_of(hx_lines_of(&schedule->jobs.list.items[j]), HX_FORWARD_LINES);
    return count;
}

/* Roundings, plain transforms and other terms in any order; a partial sum may be an output too. */
static void a_sum_of_transforms_transforms_once(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    const hx_division division = {.over = hx_basis_range(2, 1)};
    for (size_t round = 0; round < 12; round++) {
        mirror *m = mirror_create(on, 1);
        twin sum = twin_ntt(twin_input(m, ROWS));
        for (size_t k = 1; k < 8; k++) {
            twin x = twin_input(m, ALL_ROWS);
            twin term =
                twin_ntt(random_below(2) ? twin_restrict(x, ROWS)
                                         : twin_rounding(twin_inverse_ntt(x), division, ROWS));
            if (random_below(2))
                term =
                    twin_add(term, twin_input(m, hx_basis_range(0, 1 + (unsigned)random_below(2))));
            sum = twin_add(sum, term);
            if (round % 2 && k == 3)
                twin_output(sum);
        }
        twin_output(sum);
        assert_int_equal(count_forward_lines(m), 1 + round % 2);
        mirror_check(m, one_in(5, round));
    }
    rig_free(on);
}

/* Each lift reaches a row that its transform leaves out, and that must stay zero. */
static void a_shared_transform_keeps_to_its_rows(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    twin sum;
    for (size_t k = 0; k < 3; k++) {
        twin lifted = twin_lift(twin_input(m, ALL_ROWS), hx_basis_range(2, 1), ROWS);
        twin term = twin_ntt(twin_restrict(lifted, hx_basis_range(0, 1)));
        sum = k == 0 ? term : twin_add(sum, term);
    }
    twin_output(twin_add(sum, twin_input(m, hx_basis_range(1, 1))));
    twin_output_on(sum, ROWS);
    assert_int_equal(count_forward_lines(m), 1);
    mirror_check(m, CPU_DEVICES);
    rig_free(on);
}

/* Work on a row that nobody reads makes a short job heavy enough for a loop. As a hook, one round
 * of it would take the transform's words where the others load theirs. */
static void a_hook_has_no_loop(void **state)
{
    rig *on = rig_create(10, word_bits_of(state), 3);
    mirror *m = mirror_create(on, 1);
    twin factor = twin_input(m, ROWS);
    twin sum = twin_multiply(twin_input(m, ROWS), factor);
    for (size_t k = 1; k < 13; k++) {
        twin x = twin_input(m, ROWS);
        sum = twin_add(sum, twin_multiply(k == 6 ? twin_inverse_ntt(x) : x, factor));
    }
    twin unread = twin_input(m, hx_basis_range(2, 1));
    for (size_t k = 0; k < 20; k++)
        unread = twin_negate(unread);
    twin_output_on(twin_add(sum, unread), ROWS);
    HX_AUTO hx_schedule *schedule = gpu_schedule(m);
    size_t loops = 0;
    for (size_t j = 0; j < schedule->jobs.list.count; j++) {
        const hx_job *job = &schedule->jobs.list.items[j];
        const hx_line_job *lines = hx_lines_of(job);
        bool has_loop = hx_code_length(lines) < lines->count;
        assert_false(has_loop && job->kind == HX_DOWN_COLUMNS);
        loops += has_loop;
    }
    assert_int_equal(loops, 1);
    mirror_check(m, ALL_DEVICES);
    rig_free(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_both_word_sizes(long_sums_share_one_loop_and_one_stage),
        in_both_word_sizes(random_sums),
        in_both_word_sizes(a_sum_of_transforms_transforms_once),
        in_both_word_sizes(a_shared_transform_keeps_to_its_rows),
        in_words_of(32, a_hook_has_no_loop),
        in_both_word_sizes(hoisted_products_share_a_stage),
        in_both_word_sizes(arithmetic_sits_at_both_ends_of_transforms),
        in_both_word_sizes(waiting_values_cut_a_job),
        in_both_word_sizes(a_policy_bounds_the_scratch_memory),
        in_words_of(32, the_readers_of_a_long_job_run_in_their_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
