/* The shape of specialised line jobs. Their words are checked by the tests of whole graphs. */
#include "support/check.h"

#include "kernel/cpu/line_program.h"

#define BOTH_ROWS hx_basis_range(0, 2)
#define FIRST_ROW hx_basis_range(0, 1)

static hx_instruction instructions[64];
static hx_line_job job;
static hx_line_program program;

static int start_job(void **state)
{
    (void)state;
    job = (hx_line_job){.rows = BOTH_ROWS, .instructions = instructions};
    return 0;
}

static int free_program(void **state)
{
    (void)state;
    hx_line_program_free(&program);
    program = (hx_line_program){0};
    return 0;
}

static hx_instruction *last(void)
{
    return &instructions[job.count - 1];
}

static uint32_t append(hx_opcode opcode, uint32_t a, uint32_t b)
{
    instructions[job.count] = (hx_instruction){.opcode = opcode,
                                               .a = a,
                                               .b = b,
                                               .previous = HX_NONE,
                                               .galois = 1,
                                               .bound = 1,
                                               .rows = BOTH_ROWS};
    return (uint32_t)job.count++;
}

/* Each access has a place of its own: the instruction's index. */
static uint32_t access_place(hx_opcode opcode, uint32_t a)
{
    uint32_t index = append(opcode, a, HX_NONE);
    last()->place = index;
    return index;
}

static uint32_t below(uint32_t a, uint32_t multiple)
{
    uint32_t index = append(HX_BELOW, a, HX_NONE);
    last()->multiple = multiple;
    return index;
}

static uint32_t product(uint32_t previous, uint32_t a, uint32_t b)
{
    uint32_t index = append(HX_PRODUCT, a, b);
    last()->previous = previous;
    return index;
}

/* Builds the program for a prime, and checks the initials of its steps' kinds. */
static void assert_steps(unsigned id, const char *expected)
{
    static const char initials[] = {
        [HX_STEP_READ] = 'r',   [HX_STEP_FILL] = 'f',     [HX_STEP_COPY] = 'c',
        [HX_STEP_ADD] = 'a',    [HX_STEP_SUBTRACT] = 's', [HX_STEP_NEGATE] = 'n',
        [HX_STEP_DOT] = 'd',    [HX_STEP_PERMUTE] = 'p',  [HX_STEP_FORWARD] = 'F',
        [HX_STEP_INVERSE] = 'I'};
    free_program(NULL);
    assert_true(hx_line_program_build(&program, &job, id, NULL));
    char found[HX_COUNT(instructions)] = "";
    for (uint32_t i = 0; i < program.step_count; i++)
        found[i] = initials[program.steps[i].kind];
    assert_string_equal(found, expected);
}

static void a_sum_of_products_is_one_call_into_its_place(void **state)
{
    (void)state;
    static const uint64_t constants[] = {3, 5};
    uint32_t x = access_place(HX_LOAD, HX_NONE);
    uint32_t y = access_place(HX_LOAD, HX_NONE);
    last()->rows = FIRST_ROW;
    uint32_t constant = append(HX_CONSTANT, HX_NONE, HX_NONE);
    last()->constants = constants;
    uint32_t sum = append(HX_REDUCE, product(product(HX_NONE, x, y), constant, x), HX_NONE);
    uint32_t store = access_place(HX_STORE, below(below(sum, 2), 1));

    assert_steps(0, "rrd");
    const hx_step *dot = &program.steps[2];
    assert_int_equal(dot->operand_count, 4);
    assert_int_equal(dot->fold.first, 2);
    assert_int_equal(dot->fold.second, 1);
    assert_int_equal(dot->place, store);
    assert_int_equal(program.slot_count, 0);

    assert_steps(1, "rd");
    assert_int_equal(program.steps[1].operand_count, 2);
    assert_ptr_equal(program.steps[1].factors[0], constants);
}

static void absent_rows_count_as_zero(void **state)
{
    (void)state;
    uint32_t x = access_place(HX_LOAD, HX_NONE);
    uint32_t y = access_place(HX_LOAD, HX_NONE);
    last()->rows = FIRST_ROW;
    access_place(HX_INVERSE_LINES, append(HX_ADD, x, y));
    access_place(HX_INVERSE_LINES, append(HX_SUBTRACT, y, x));
    access_place(HX_INVERSE_LINES, y);
    assert_steps(0, "rraIsII");
    assert_steps(1, "rInIf");
}

static void a_value_with_two_readers_keeps_its_range(void **state)
{
    (void)state;
    uint32_t x = below(access_place(HX_FORWARD_LINES, HX_NONE), 2);
    access_place(HX_STORE, below(x, 1));
    access_place(HX_INVERSE_LINES, x);
    assert_steps(0, "rFcI");
    assert_int_equal(program.steps[1].fold.first, 2);
    assert_int_equal(program.steps[1].fold.second, 0);
}

static void slots_are_reused_and_twiddles_fetched_once(void **state)
{
    (void)state;
    uint32_t sum = HX_NONE;
    for (int i = 0; i < 3; i++) {
        uint32_t x = access_place(HX_FORWARD_LINES, HX_NONE);
        last()->galois = 5;
        sum = i == 0 ? below(x, 2) : below(append(HX_ADD, sum, below(x, 2)), 2);
    }
    access_place(HX_STORE, below(sum, 1));
    assert_steps(0, "rFprFparFpa");
    assert_int_equal(program.slot_count, 3);
    assert_int_not_equal(program.steps[1].slot, program.steps[2].slot);
    assert_int_equal(program.fetch_count, 3 + 2 + 1);
}

#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, start_job, free_program)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_sum_of_products_is_one_call_into_its_place),
        STAGE_TEST(absent_rows_count_as_zero),
        STAGE_TEST(a_value_with_two_readers_keeps_its_range),
        STAGE_TEST(slots_are_reused_and_twiddles_fetched_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
