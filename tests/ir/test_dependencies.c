/* Declared element dependencies, against the words that move when one input word changes. */
#include "support/ir.h"
#include "support/party.h"

#include "engine/engine.h"

#include <string.h>

#define MAX_VALUES 8 /* operands or results of one operation */
#define MAX_ROWS 256 /* of the catalogue */

static party p;

/* ---- Against reality ---- */

/* Along one axis of one result: the input position that last moved each position, plus one. */
typedef struct observation {
    size_t mover[1 << 10];
    hx_reads reads;
} observation;

static void observe(observation *o, size_t input, size_t output)
{
    bool shared = o->mover[output] && o->mover[output] != input + 1;
    o->reads = HX_MAX(o->reads, shared ? HX_MIXING : input == output ? HX_ELEMENT : HX_REINDEXED);
    o->mover[output] = input + 1;
}

static size_t row_length(const hx_value *value)
{
    return value->tensor->shape[value->tensor->rank - 1];
}

static size_t word_count(const hx_value *value)
{
    return hx_tensor_bytes(value->tensor) / sizeof(uint32_t);
}

static const hx_value *operand_for(const hx_program *program, hx_id id)
{
    for (size_t i = 0; i < program->materials.count; i++)
        if (program->materials.items[i].id == id)
            return hx_retain(program->materials.items[i].value);
    hx_value *value =
        hx_value_allocate(p.params, hx_type_of(program, id), hx_device_get("cpu"), HX_PUBLIC);
    assert_made(value);
    for (size_t i = 0; i < word_count(value); i++)
        ((uint32_t *)value->tensor->data)[i] = (uint32_t)random_below(1 << 16);
    return value;
}

/* In each component. A second call undoes it. */
static void flip_word(const hx_value *value, size_t row, size_t column)
{
    size_t stride = hx_basis_count(value->state.primes) * row_length(value);
    for (size_t i = row * row_length(value) + column; i < word_count(value); i += stride)
        ((uint32_t *)value->tensor->data)[i] ^= 0x5555;
}

/* The results are copied, as they may share an operand's words. */
static hx_values *run(const hx_op *op, const hx_value *const *operands)
{
    hx_values *results = hx_dispatch(p.engine, op, operands);
    assert_made(results);
    for (size_t r = 0; r < results->count; r++)
        advance(&results->items[r], hx_value_pack(results->items[r]));
    return results;
}

static void compare(observation *seen, const hx_value *a, const hx_value *b, size_t row,
                    size_t column)
{
    for (size_t i = 0; i < word_count(a); i++) {
        if (((uint32_t *)a->tensor->data)[i] == ((uint32_t *)b->tensor->data)[i])
            continue;
        observe(&seen[HX_AXIS_COEFFICIENT], column, i % row_length(a));
        observe(&seen[HX_AXIS_ROW], row, i / row_length(a) % hx_basis_count(a->state.primes));
    }
}

/* The widest relations of one definition, over all its uses. */
typedef struct widest {
    hx_dependency declared, observed;
} widest;

static void check_operand(const hx_invocation *call, const hx_op *op,
                          const hx_value *const *operands, size_t k, widest *all)
{
    static observation seen[MAX_VALUES][HX_AXIS_COUNT];
    memset(seen, 0, sizeof seen);
    HX_AUTO hx_values *before = run(op, operands);
    for (size_t row = 0; row < hx_basis_count(operands[k]->state.primes); row++)
        for (size_t column = 1; column <= 2; column++) {
            flip_word(operands[k], row, column);
            HX_AUTO hx_values *after = run(op, operands);
            flip_word(operands[k], row, column);
            for (size_t r = 0; r < op->result_count; r++)
                compare(seen[r], before->items[r], after->items[r], row, column);
        }
    for (size_t r = 0; r < op->result_count; r++)
        for (size_t axis = HX_AXIS_COEFFICIENT; axis <= HX_AXIS_ROW; axis++) {
            hx_reads declared = hx_dependency_of(call, r, k).along[axis];
            if (declared == HX_UNKNOWN_READS || seen[r][axis].reads > declared)
                fail_msg("%s, operand %zu, axis %zu: declared %d, observed %d", op->def->name, k,
                         axis, declared, seen[r][axis].reads);
            all->declared.along[axis] = HX_MAX(all->declared.along[axis], declared);
            all->observed.along[axis] = HX_MAX(all->observed.along[axis], seen[r][axis].reads);
        }
}

static void check_program(const hx_program *program, widest *by_row)
{
    assert_made(program);
    for (size_t i = 0; i < program->ops.count; i++) {
        const hx_op *op = &program->ops.items[i];
        assert_true(op->operand_count <= MAX_VALUES && op->result_count <= MAX_VALUES);
        size_t row = 0;
        while (hx_catalogue_at(row) != op->def)
            row++;
        HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
        assert_ok(hx_infer_op(program, op, &inferred));
        const hx_value *operands[MAX_VALUES] = {0};
        for (size_t k = 0; k < op->operand_count; k++)
            operands[k] = operand_for(program, op->operands[k]);
        for (size_t k = 0; k < op->operand_count; k++)
            if (operands[k]->state.kind != HX_TABLE)
                check_operand(&inferred.call, op, operands, k, &by_row[row]);
        for (size_t k = 0; k < op->operand_count; k++)
            hx_release(operands[k]);
    }
}

static const char many_operations[] =
    PROGRAM("^bb0(%x: !deeper, %k: !relin, %left: !left, %fresh: !fresh, %w: !plain):"
            "%square = 'ckks.multiply'(%x, %x) %short = 'ckks.relinearize'(%square, %k)"
            "%down = 'ckks.rescale'(%short) %moved = 'ckks.rotate'(%x, %left)"
            "%minus = 'ckks.subtract'(%x, %moved) %negated = 'ckks.negate'(%x)"
            "%weighted = 'ckks.multiply_plain'(%fresh, %w) %shifted = 'ckks.add_plain'(%fresh, %w)"
            "%plus = 'ckks.add_scalar'(%x) {real = 1.0, imaginary = 2.0}"
            "%c = 'ckks.convert'(%x) {domain = 'coefficient', form = 'standard'}"
            "%c1 = 'ckks.multiply_monomial'(%c) {power = 3} %c2 = 'ckks.to_depth'(%c) {depth = 2, "
            "scale = 0.0}"
            "%c3 = 'ckks.add_scalar'(%c) {real = 1.0, imaginary = 2.0}"
            "%a = 'rns.extract'(%x) {index = 1} %b = 'rns.extract'(%c) {index = 0}"
            "%l1 = 'rns.add_lazy'(%a, %a) %l2 = 'rns.subtract_lazy'(%a, %a)"
            "%l3 = 'rns.multiply_lazy'(%a, %a) %l4 = 'rns.reduce'(%l3)"
            "%divided = 'rns.scale'(%a) {integer = 3.0, times = '', over = '0'}"
            "%turned = 'rns.automorphism'(%b) {element = 5}"
            "%r1 = 'rns.rescale'(%a) {primes = '0-1'} %r2 = 'rns.rescale'(%b) {primes = '0-1'}"
            "%low = 'rns.restrict'(%a) {primes = '1-2'} %wide = 'rns.extend'(%low) {primes = '0-2'}"
            "%digits:2 = 'rns.mod_up'(%a, %k) %sums:2 = 'rns.key_product'(%k, %digits#0, %digits#1)"
            "%d1 = 'rns.mod_down'(%sums#0) %sum = 'ntt.inverse'(%sums#1) %d2 = 'rns.mod_down'(%sum)"
            "%part = 'rns.extract'(%k) {index = 0}"
            "%key = 'rns.pack_key'(%part) {kind = 'secret_key', step = 0, depth = 0}"
            "'heliox.yield'(%x)");

static hx_program *basis_extension(void)
{
    HX_AUTO hx_value *x = random_ciphertext(&p, 0, SINGLE);
    hx_program *program = hx_program_create(p.params);
    HX_AUTO hx_value *input = hx_program_input(program, x);
    HX_AUTO hx_value *coefficients = hx_to_coefficient_domain(p.engine, input);
    HX_AUTO hx_value *part = hx_rns_extract(p.engine, coefficients, 0);
    HX_AUTO hx_value *source = hx_rns_restrict(p.engine, part, (size_t[]){0, 1}, 2);
    HX_AUTO hx_crt_tables *tables =
        hx_crt_tables_create(p.params, (size_t[]){0, 1}, 2, (size_t[]){2, 3}, 2, HX_CRT_NORMALIZED);
    HX_AUTO hx_value *extended = hx_crt_extend(p.engine, source, tables);
    assert_made(extended);
    return program;
}

/* No word moves that should not, and each `rns` and `ntt` relation is reached. */
static void declarations_are_true(void **state)
{
    (void)state;
    widest by_row[MAX_ROWS] = {0};
    HX_AUTO hx_program *whole = parse_ir(p.engine, many_operations);
    HX_AUTO hx_program *lowered = hx_program_transform(p.engine, whole, "lower");
    HX_AUTO hx_program *extension = basis_extension();
    check_program(whole, by_row);
    check_program(lowered, by_row);
    check_program(extension, by_row);
    const hx_op_def *def;
    for (size_t row = 0; (def = hx_catalogue_at(row)); row++) {
        const widest *w = &by_row[row];
        if (def->effects == HX_PURE &&
            (hx_op_in_dialect(def, "rns") || hx_op_in_dialect(def, "ntt")) &&
            (!w->observed.along[HX_AXIS_ROW] ||
             memcmp(&w->declared, &w->observed, sizeof w->declared) != 0))
            fail_msg("%s is not run, or declares more than it reads", def->name);
    }
}

static void every_pure_row_has_a_rule(void **state)
{
    (void)state;
    const hx_op_def *def;
    for (size_t row = 0; (def = hx_catalogue_at(row)); row++)
        if (def->effects == HX_PURE && (def->operands[0] || def->own_signature) && !def->dependency)
            fail_msg("%s declares no dependencies", def->name);
}

/* ---- Rules and composition ---- */

/* Of the Program's last operation: a letter for each axis. */
static void assert_reads(const char *passes, const char *text, size_t result, size_t operand,
                         const char *expected)
{
    HX_AUTO hx_compilation *done = run_passes(p.engine, passes, text);
    const hx_program *program = hx_compilation_program(done);
    HX_CLEANUP(hx_inference_clear) hx_inference inferred = {0};
    assert_ok(hx_infer_op(program, &program->ops.items[program->ops.count - 1], &inferred));
    hx_dependency dependency = hx_dependency_of(&inferred.call, result, operand);
    char letters[HX_AXIS_COUNT + 1] = "";
    for (size_t axis = 0; axis < HX_AXIS_COUNT; axis++)
        letters[axis] = "?erm"[dependency.along[axis]];
    assert_string_equal(letters, expected);
}

#define ON(type, body) PROGRAM("^bb0(%x: " type ", %k: !left): " body " 'heliox.yield'(%y)")
#define PART "%a = 'rns.extract'(%x) {index = 0} "
#define TURNED PART "%b = 'rns.automorphism'(%a) {element = 5} "

static void rules_read_attributes_and_domains(void **state)
{
    (void)state;
    const char *rescale = ON("!fresh", "%s = 'ckks.square'(%x) %y = 'ckks.rescale'(%s)");
    assert_reads("", rescale, 0, 0, "emm?");
    assert_reads("", rescale, 1, 0, "????");
    assert_reads("", rescale, 0, 1, "????");
    assert_reads("", ON("!ckks.ciphertext<domain = coefficient>", "%y = 'ckks.rescale'(%x)"), 0, 0,
                 "eem?");
    assert_reads("", ON("!ckks.ciphertext<>", "%y = 'ckks.rescale'(%x)"), 0, 0, "e?m?");
    assert_reads("", ON("!fresh", "%y = 'ckks.rotate'(%x, %k)"), 0, 0, "rmm?");
    assert_reads("", ON("!fresh", "%y = 'ckks.rotate'(%x, %k)"), 0, 1, "?mm?");
    assert_reads("", ON("!fresh", PART "%y = 'rns.automorphism'(%a) {element = 1}"), 0, 0, "?ee?");
    assert_reads("", ON("!fresh", "%y = 'control.transfer'(%x) {device = 'cpu'}"), 0, 0, "eeee");
    assert_reads("", ON("!fresh", "%y = 'other.thing'(%x) : (!fresh) -> !fresh"), 0, 0, "????");

    const char *broadcast = PROGRAM(
        "^bb0(%a: tensor<4xf64>, %b: tensor<f64>): %y = 'tensor.add'(%a, %b) 'heliox.yield'(%y)");
    assert_reads("", broadcast, 0, 0, "???e");
    assert_reads("", broadcast, 0, 1, "???r");
}

#define REGION(body)                                                                             \
    ON("!fresh", "%y = 'fusion.region'(%x) ({ ^bb0(%in: !fresh): " body " 'heliox.yield'(%out) " \
                 "})")

static void regions_compose_their_paths(void **state)
{
    (void)state;
    assert_reads("fuse", ON("!fresh", PART "%y = 'rns.add'(%a, %a)"), 0, 0, "?ee?");
    assert_reads("fuse", ON("!fresh", TURNED "%y = 'rns.negate'(%b)"), 0, 0, "?re?");
    assert_reads("fuse", ON("!fresh", TURNED "%y = 'rns.add'(%a, %b)"), 0, 0, "?me?");
    assert_reads("fuse",
                 ON("!fresh", PART "%b = 'ntt.inverse'(%a) %y = 'rns.restrict'(%b) {primes = '1'}"),
                 0, 0, "?mr?");

    /* Polynomials have no slots, so one path through them makes that axis unknown. */
    assert_reads("", REGION("%out = 'ckks.add'(%in, %in)"), 0, 0, "eee?");
    assert_reads("",
                 REGION("%a = 'rns.extract'(%in) {index = 0}"
                        "%b = 'rns.pack'(%a, %a) {kind = 'ciphertext', depth = 0, scale = 0.0}"
                        "%out = 'ckks.add'(%in, %b)"),
                 0, 0, "?ee?");
    assert_reads("",
                 REGION("%out = 'fusion.region'(%in) ({ ^bb0(%z: !fresh):"
                        "%s = 'ckks.square'(%z) %r = 'ckks.rescale'(%s) 'heliox.yield'(%r) })"),
                 0, 0, "emm?");

    const char *apart = PROGRAM("^bb0(%x: !fresh, %y: !fresh): " PART
                                "%b = 'rns.extract'(%y) {index = 0} %c = 'ntt.inverse'(%b)"
                                "'heliox.yield'(%a, %c)");
    assert_reads("fuse", apart, 0, 0, "?ee?");
    assert_reads("fuse", apart, 1, 1, "?me?");
    assert_reads("fuse", apart, 0, 1, "????");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_are_true),
        cmocka_unit_test(every_pure_row_has_a_rule),
        cmocka_unit_test(rules_read_attributes_and_domains),
        cmocka_unit_test(regions_compose_their_paths),
    };
    p = party_of_config(&nested_32);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    party_free(&p);
    return failures;
}
