#include "scenarios.h"

#include "base/memory.h"

static bool is_odd_one(const rank *r)
{
    return r->number == r->count - 1;
}

static void operands_differ(const rank *r)
{
    static const struct {
        wanted odd;
        const char *text;
    } cases[] = {{{.depth = 1}, "bring them to one state"},
                 {{.scale = 1000}, "bring them to one state"},
                 {{.components = 3}, "bring them to one state"},
                 {{.batch = 2}, "has the batch shape [], and rank"},
                 {{.key_set = 7}, "rank 0 has the key set 00000000000005e7, and rank"}};
    for (size_t i = 0; i < HX_COUNT(cases); i++) {
        HX_AUTO hx_value *x = made_up(r, is_odd_one(r) ? cases[i].odd : (wanted){0});
        CHECK_STOPS(r, !hx_dist_all_reduce(r->engine, x), HX_ERROR_STATE, cases[i].text);
        CHECK_STOPS(r, !hx_dist_broadcast(r->engine, x, 0), HX_ERROR_STATE, cases[i].text);
        if (!cases[i].odd.batch)
            CHECK_STOPS(r, !hx_dist_gather(r->engine, x, 0), HX_ERROR_STATE, cases[i].text);
    }
}

static void parameters_differ(const rank *r, const hx_value *x)
{
    HX_AUTO hx_params *params = is_odd_one(r) ? small_params(32, 1) : hx_retain(r->params);
    HX_AUTO hx_engine *engine = hx_group_engine(r->group, params, HX_ENGINE_OPTIONS());
    HX_AUTO hx_value *own = MADE(r, .params = params);
    CHECK_STOPS(r, !hx_dist_broadcast(engine, r->number == 0 ? x : NULL, 0), HX_ERROR_STATE,
                "have different parameters");
    CHECK_STOPS(r, !hx_dist_all_reduce(r->engine, own), HX_ERROR_STATE,
                "belongs to other parameters");
}

static void calls_differ(const rank *r, const hx_value *x)
{
    bool odd = is_odd_one(r);
    CHECK_STOPS(r, odd ? !hx_dist_all_gather(r->engine, x) : !hx_dist_all_reduce(r->engine, x),
                HX_ERROR_STATE, "rank 0 is in dist_all_reduce, and rank");
    CHECK_STOPS(r,
                odd ? hx_group_agree(r->group, HX_OK) != HX_OK : !hx_dist_all_reduce(r->engine, x),
                HX_ERROR_STATE, "in group_agree");
    CHECK_STOPS(r, !hx_dist_reduce(r->engine, x, odd), HX_ERROR_STATE, "different roots (0 and 1)");
    CHECK_STOPS(r, !hx_dist_gather(r->engine, x, odd ? r->count : 0), HX_ERROR_ARGUMENT,
                "the root is rank");
    CHECK_STOPS(r, !hx_dist_scatter(r->engine, &x, odd, r->count - 1), HX_ERROR_ARGUMENT,
                "there are 1 values for");
}

static void rows_differ(const rank *r, const hx_value *x)
{
    HX_AUTO hx_values *parts = hx_dist_split_rows(r->engine, x, 0);
    size_t count = hx_values_count(parts);
    const hx_value *own[] = {count ? hx_values_at(parts, 0) : NULL,
                             count ? hx_values_at(parts, 1) : NULL};
    CHECK_STOPS(r, !hx_dist_join_rows(r->engine, own, count, 0, is_odd_one(r) ? 4096 : 0),
                HX_ERROR_STATE, "different scales");
    CHECK_STOPS(r, !hx_dist_join_rows(r->engine, own, r->number == 0 ? 0 : count, 0, 0),
                HX_ERROR_STATE, "pack");
}

static void one_rank_fails(const rank *r, const hx_value *x)
{
    bool odd = is_odd_one(r);
    HX_AUTO hx_keys *none = hx_keys_empty();
    CHECK_STOPS(r, !hx_dist_all_reduce(r->engine, odd ? hx_rotate(r->engine, x, 1, none) : x),
                HX_ERROR_MISSING_KEY, "rotate");
    /* It leaves out collectives that the others go on to. */
    for (int i = 0; !odd && i < 3; i++)
        CHECK(!hx_dist_all_reduce(r->engine, x));
    CHECK_STOPS(r, hx_group_agree(r->group, odd ? hx_error_set(HX_ERROR_SYSTEM, "no disk") : HX_OK),
                HX_ERROR_SYSTEM, odd ? "no disk" : " failed: no disk");
}

static void secrets_stay(const rank *r)
{
    unsigned root = r->count - 1;
    HX_AUTO hx_key *secret = hx_secret_key(r->engine);
    HX_AUTO hx_value *x = MADE(r, .key_set = hx_key_set(secret));
    HX_AUTO hx_value *decrypted = hx_decrypt(r->engine, x, secret);
    CHECK(decrypted);
    CHECK_STOPS(r, !hx_dist_broadcast_key(r->engine, is_odd_one(r) ? secret : NULL, root),
                HX_ERROR_SECURITY, "never leaves its process");
    CHECK_STOPS(r, !hx_dist_broadcast(r->engine, is_odd_one(r) ? decrypted : NULL, root),
                HX_ERROR_SECURITY, "never leaves its process");
    HX_AUTO hx_keys *keys = hx_evaluation_keys(r->engine, NULL, 0, secret, HX_KEY_OPTIONS());
    CHECK_STOPS(r, !hx_dist_gather_keys(r->engine, keys, 0), HX_ERROR_STATE, "one secret key");
}

/* Its runner refuses the input, and so never comes to the collective. */
static void one_run_fails(const rank *r, const hx_value *x)
{
    HX_AUTO hx_program *program = hx_program_create(r->params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *sum = hx_dist_all_reduce(r->engine, input);
    HX_AUTO hx_plan *plan = hx_compile(r->engine, hx_program_output(program, sum));
    HX_AUTO hx_runner *runner = hx_runner_create(plan, r->device);
    HX_AUTO hx_keys *keys = hx_keys_empty();
    HX_AUTO hx_value *deeper = MADE(r, .depth = is_odd_one(r));
    HX_AUTO hx_value *foreign = MADE(r, .key_set = 1 + r->number);
    CHECK_STOPS(r, !hx_run(runner, (const hx_value *[]){deeper}, 1, keys), HX_ERROR_STATE,
                "capture it again");
    CHECK_STOPS(r, !hx_run(runner, (const hx_value *[]){foreign}, 1, keys), HX_ERROR_STATE,
                "one secret key");
    HX_AUTO hx_values *results = hx_run(runner, &x, 1, keys);
    CHECK(results);
}

void disagreements_stop_every_rank(const rank *r)
{
    HX_AUTO hx_value *x = MADE(r, .seed = 1);
    operands_differ(r);
    parameters_differ(r, x);
    calls_differ(r, x);
    if (!r->is_on_standin)
        rows_differ(r, x);
    one_rank_fails(r, x);
    secrets_stay(r);
    one_run_fails(r, x);
}
