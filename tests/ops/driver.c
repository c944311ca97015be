/* Runs one example in every implementation, device and arrangement. */
#include "arrangements.h"

#include "backend/registry.h"
#include "compile/lowerings.h"
#include "engine/capture.h"
#include "engine/engine.h"
#include "ops/ntt.h"

#include <stdio.h>
#include <string.h>

#define MAX_OUTCOMES 8

/* The results' words for one choice of the operands' draws. */
typedef struct outcome {
    const hx_tensor *of[MAX_OPERANDS];
    hx_tensor *words[MAX_RESULTS];
} outcome;

typedef struct trial {
    const bench *b;
    const example *e;
    size_t operand_count, result_count;
    hx_tensor *draws[MAX_OPERANDS][DRAWS];
    oracle_value meanings[MAX_OPERANDS][DRAWS];
    outcome outcomes[MAX_OUTCOMES];
    size_t outcome_count;
    uint64_t last_random;         /* a digest */
    char where[HX_MESSAGE_BYTES]; /* for a failure's message */
} trial;

static size_t listed(const hx_state *states, size_t most)
{
    size_t count = 0;
    while (count < most && states[count].kind != 0)
        count++;
    return count;
}

static void draw_operand(trial *t, size_t operand)
{
    const hx_state *state = &t->e->operands[operand];
    for (size_t d = 0; d < (state->kind <= HX_TENSOR ? DRAWS : 1); d++) {
        hx_tensor *words = t->e->draw ? t->e->draw(t->b, t->e, operand) : NULL;
        t->draws[operand][d] = words = words ? words : random_words(t->b, state);
        assert_made(words);
        if (state->domain != 0)
            t->meanings[operand][d] = meaning_of(t->b, state, words);
    }
}

static entry entry_at(const trial *t, const arrangement *how, size_t index)
{
    entry at = {.b = t->b, .e = t->e, .count = t->operand_count};
    for (size_t i = 0; i < at.count; i++) {
        size_t source = source_of(how, t->e, i), draw = draw_at(how, t->e, source, index);
        at.words[i] = t->draws[source][draw];
        at.x[i] = t->meanings[source][draw];
    }
    return at;
}

/* Words that have passed their judge are what every later run must give. */
static const outcome *outcome_of(trial *t, const entry *at, const hx_tensor *found)
{
    for (size_t i = 0; i < t->outcome_count; i++)
        if (memcmp((const void *)t->outcomes[i].of, (const void *)at->words, sizeof at->words) == 0)
            return &t->outcomes[i];
    assert_true(t->outcome_count < MAX_OUTCOMES);
    outcome *made = &t->outcomes[t->outcome_count++];
    memcpy((void *)made->of, (const void *)at->words, sizeof at->words);
    if (t->b->of->judge) {
        t->b->of->judge(at, found);
        made->words[0] = hx_tensor_pack(found, hx_host(), found->shape, found->rank);
        return made;
    }
    oracle_value results[MAX_RESULTS] = {0};
    t->b->of->expect(at, results);
    for (size_t r = 0; r < t->result_count; r++)
        made->words[r] = words_of(t->b, &t->e->results[r], results[r]);
    return made;
}

static void check_entry(trial *t, const entry *at, size_t r, const hx_tensor *found)
{
    const oracle_poly *kept = t->b->ring->newest;
    if (t->b->of->def->effects == HX_RANDOM) {
        t->b->of->judge(at, found);
        uint64_t digest = words_digest(found);
        assert_int_not_equal(digest, t->last_random);
        t->last_random = digest;
    } else if (!same_elements(found, outcome_of(t, at, found)->words[r])) {
        fail_msg("%s: result %zu has the wrong words", t->where, r + 1);
    }
    oracle_forget(t->b->ring, kept);
}

static void check_result(trial *t, const arrangement *how, size_t r, const hx_value *result,
                         const hx_device *home)
{
    hx_batch shape = result_batch(how, t->e);
    hx_state expected = in_batch(t->e->results[r], shape);
    if (!same_state(&result->state, &expected))
        fail_msg("%s: result %zu is %s, and must be %s", t->where, r + 1,
                 hx_state_text(&result->state).chars, hx_state_text(&expected).chars);
    if (t->b->of->def == &hx_op_control_transfer)
        home = hx_device_get(t->e->attributes[0].word);
    if (t->b->of->def == &hx_op_ckks_decode || result->tensor->buffer->secrecy == HX_SECRET)
        assert_int_equal(result->tensor->device->kind, HX_DEVICE_CPU);
    else
        assert_ptr_equal(result->tensor->device, home);

    HX_AUTO hx_tensor *words = hx_tensor_to(result->tensor, hx_host());
    if (!words)
        fail_with_error(t->where, __FILE__, __LINE__);
    size_t axes = shape.rank;
    assert_memory_equal(words->shape, expected.batch.shape, axes * sizeof(size_t));
    for (size_t index = 0; index < hx_batch_size(&shape); index++) {
        HX_AUTO hx_tensor *found = hx_tensor_wrap(
            hx_host(), words->dtype, hx_tensor_entry(words, axes, index), words->shape + axes,
            words->rank - axes, HX_WRAP_OPTIONS(.strides = words->strides + axes));
        assert_made(found);
        entry at = entry_at(t, how, index);
        check_entry(t, &at, r, found);
    }
}

static void check_run(trial *t, const arrangement *how, const hx_implementation *implementation,
                      const hx_value *const *operands, const hx_device *device)
{
    (void)snprintf(t->where, sizeof t->where, "example %zu (%s), %s, by %s on %s", t->b->examples,
                   hx_state_text(&t->e->results[0]).chars, how->name, implementation->name,
                   device->name);
    HX_AUTO hx_program *body = t->e->body ? t->e->body(t->b, operands) : NULL;
    if (implementation->match_fusion && body &&
        implementation->match_fusion(implementation, body, 0, body->ops.count) < body->ops.count)
        return;
    HX_AUTO hx_program *otherwise = t->e->otherwise ? t->e->otherwise(t->b, operands) : NULL;
    hx_op op = {.def = t->b->of->def,
                .operand_count = t->operand_count,
                .attributes = t->e->attributes,
                .regions = {body, otherwise},
                .implementation = implementation->name};
    HX_AUTO hx_values *results = hx_dispatch(t->b->p.engine, &op, operands);
    if (!results)
        fail_with_error(t->where, __FILE__, __LINE__);
    assert_int_equal(results->count, t->result_count);
    for (size_t r = 0; r < results->count; r++)
        check_result(t, how, r, results->items[r], hx_device_of(operands, t->operand_count));
}

/* An engine's NTT schedule reaches only the operations that hx_may_contain_transforms names. */
static void check_transforms_are_foreseen(const trial *t, const hx_value *const *operands)
{
    const party *p = &t->b->p;
    hx_op op = {
        .def = t->b->of->def, .operand_count = t->operand_count, .attributes = t->e->attributes};
    if (op.def->on_host || !hx_find_lowering(p->engine->extensions, op.def, NULL))
        return;
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    assert_ok(hx_infer_values(p->params, &op, operands, &inferred));
    HX_AUTO hx_program *program = hx_program_create(p->params);
    HX_AUTO hx_values *symbols = hx_values_create(inferred.result_count);
    assert_ok(hx_record(program, &inferred, operands, symbols->items));
    bool has_transforms;
    assert_ok(hx_lowers_to_transforms(p->engine->extensions, program,
                                      &program->ops.items[program->ops.count - 1],
                                      &has_transforms));
    if (has_transforms && !hx_may_contain_transforms(&inferred.call))
        fail_msg("%s: it lowers to a transform that hx_may_contain_transforms omits", t->where);
}

static void check_arrangement(trial *t, const arrangement *how, hx_device *device)
{
    placed memory[MAX_OPERANDS];
    const hx_value *operands[MAX_OPERANDS];
    size_t count = t->operand_count, runs = 0;
    for (size_t i = 0; i < count; i++) {
        memory[i] = place(t->b, how, t->e, i, t->draws[i], device);
        assert_made(memory[i].value);
        operands[i] = memory[source_of(how, t->e, i)].value;
    }
    for (size_t i = 0; i < hx_builtin_registry.implementation_count; i++) {
        const hx_implementation *implementation = hx_builtin_registry.implementations[i];
        if (implementation->supports(t->b->of->def)) {
            check_run(t, how, implementation, operands, device);
            runs++;
        }
    }
    assert_true(runs > 0);
    if (how == arrangements)
        check_transforms_are_foreseen(t, operands);
    for (size_t i = 0; i < count; i++)
        if (!release_unchanged(&memory[i]))
            fail_msg("%s: operand %zu changed", t->where, i + 1);
}

static void check_trial(const bench *b, const example *e, size_t arrangement_count, reach how_far)
{
    trial t = {.b = b,
               .e = e,
               .operand_count = listed(e->operands, MAX_OPERANDS),
               .result_count = listed(e->results, MAX_RESULTS)};
    for (size_t i = 0; i < t.operand_count; i++)
        draw_operand(&t, i);
    hx_device *devices[MAX_TEST_DEVICES];
    for (size_t d = 0, count = test_devices(devices); d < count; d++)
        for (size_t a = 0; reaches(how_far, devices[d]) && a < arrangement_count; a++)
            check_arrangement(&t, &arrangements[a], devices[d]);

    for (size_t i = 0; i < t.operand_count; i++)
        for (size_t d = 0; d < DRAWS; d++)
            hx_release(t.draws[i][d]);
    for (size_t i = 0; i < t.outcome_count; i++)
        for (size_t r = 0; r < t.result_count; r++)
            hx_release(t.outcomes[i].words[r]);
    oracle_forget(b->ring, NULL);
}

static void represent_all(hx_state *states, size_t most, hx_domain domain, hx_form form)
{
    for (size_t i = 0; i < listed(states, most); i++)
        if (!hx_is_key(states[i].kind))
            states[i] = represented(states[i], domain, form);
}

/* The conversions on either side are those of ckks.convert, so one arrangement on CPUs will do. */
static void check_other_representations(const bench *b, const example *e)
{
    for (hx_domain domain = HX_NTT_DOMAIN; domain <= HX_COEFFICIENT_DOMAIN; domain++) {
        for (hx_form form = HX_MONTGOMERY_FORM; form <= HX_STANDARD_FORM; form++) {
            example other = *e;
            represent_all(other.operands, MAX_OPERANDS, domain, form);
            represent_all(other.results, MAX_RESULTS, domain, form);
            if (domain != e->operands[0].domain || form != e->operands[0].form)
                check_trial(b, &other, 1, CPU_DEVICES);
        }
    }
}

/* A real GPU compiles kernels faster than the stand-in, which gets only first examples. */
void check_example(bench *b, const example *e)
{
    reach how_far = b->examples++ == 0 ? ALL_DEVICES : REAL_DEVICES;
    if (b->thorough)
        check_trial(b, e, ARRANGEMENTS, e->cpu_only ? CPU_DEVICES : how_far);
    else
        check_trial(b, e, 1, CPU_DEVICES);
    if (b->thorough && e->any_representation)
        check_other_representations(b, e);
}
