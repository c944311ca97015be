#include "io/tables.h"

#include <locale.h>
#include <math.h>

#define NAMES(...)        \
    (const char *const[]) \
    {                     \
        __VA_ARGS__       \
    }
#define A_AND_B HX_COLUMNS(.count = 2, .names = NAMES("a", "b"))
#define IN_ORDER(columns) HX_COLUMNS(.count = (columns))

static const double usual[] = {1.5, -2, 3000.25, 0.004};

static void assert_reads(const char *text, const hx_columns *columns, const hx_csv_options *options,
                         const double *values, size_t count)
{
    table found;
    if (read_bytes(text, strlen(text), columns, options, &found) != HX_OK)
        fail_msg("%s\nwas refused: %s", text, hx_error_message());
    assert_table(&found, values, count);
}

#define assert_numbers(text, columns, options, ...)                     \
    assert_reads(text, columns, options, (const double[]){__VA_ARGS__}, \
                 sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void assert_bad(const char *text, const hx_columns *columns, const char *message)
{
    table found;
    assert_refused(read_bytes(text, strlen(text), columns, CSV, &found), HX_ERROR_FORMAT, message);
}

static void tables_as_people_save_them(void **state)
{
    (void)state;
    static const char *const with_header[] = {
        "a,b\n1.5,-2\n3000.25,0.004\n",
        "a,b\r\n1.5,-2\r\n3000.25,0.004",
        "a,b\r1.5,-2\r3000.25,0.004\r",
        "a,b\r\r\n1.5,-2\r\r\n3000.25,0.004\r\r\n",
        "\ufeff\"a\",\"b\"\n\"1.5\",\" -2 \"\n\"3,000.25\",\"4E-3\"\n",
        "\n\na,b\n\n1.5,-2\n,\n  \n3000.25,.004\n\n,,,\n",
        "Sales, by month; draft\n\na;b\n1,5;-2\n3.000,25;0,004\n",
        "Report 2024,,\n,,\na,b,\n1.5,-2,\n3000.25,0.004,\n",
        "\"Q1\" results\na\tb\n1.5\t\u22122\n3 000.25\t+0.004\n",
        "a\tb\n1,5\t-2\n3\u202f000,25\t4,0e-3\n",
        "a|b\n1.5|-2.\n3'000.25|0.004\n",
        "sep=;\na;b\n1,5;-2\n3000,25;0,004\n",
        "\"sep=,\"\r\na,b\n\"1,5\",-2\n\"3000,25\",\"0,004\"\n",
        "a , b\n 1.5 ,\t-2\n3000.25\u00a0, \"0.004\" \n",
        "a,b\n1.5,-2,\n3000.25,0.004,\n",
        "# a b\n1.5e+00  -2.0e+00\n 3.00025e+03 4e-03 \n",
        "# made by numpy\n# a,b\n1.5,-2\n3000.25,0.004\n",
        ",a,b\n0,1.5,-2\n1,3000.25,0.004\n",
        "Pr\374fung \201\nA;B\n1,5;-2\n3\240000,25;0,004\n",
    };
    static const char *const without[] = {
        "1.5,-2\n3000.25,0.004\n",
        "\ufeff1,5;-2\n3000,25;0,004",
        "Weights, layer 1, 2024\n1.5,-2\n3000.25,0.004\n",
        "1.5 -2\n3000.25 0.004\n",
        "1.5, -2,\n3000.25, 0.004,\n",
    };
    for (size_t i = 0; i < HX_COUNT(with_header); i++) {
        assert_reads(with_header[i], A_AND_B, CSV, usual, 4);
        assert_reads(with_header[i], IN_ORDER(2), CSV, usual, 4);
        assert_reads(with_header[i], HX_COLUMNS(), CSV, usual, 4);
    }
    for (size_t i = 0; i < HX_COUNT(without); i++) {
        assert_reads(without[i], IN_ORDER(2), CSV, usual, 4);
        assert_reads(without[i], A_AND_B, HX_CSV_OPTIONS(.header = HX_NO_HEADER), usual, 4);
        assert_bad(without[i], A_AND_B, "no header with the column 'a'");
    }
}

static void wide_encodings(void **state)
{
    (void)state;
    const uint16_t text[] =
        u"\ufeffa\tb\t\u00e9\r\n1,5\t\u22122\tx\r\n3000,25\t0,004\t\U0001F600\r\n";
    size_t count = HX_COUNT(text) - 1;
    uint16_t swapped[HX_COUNT(text)];
    for (size_t i = 0; i < count; i++)
        swapped[i] = __builtin_bswap16(text[i]);
    const uint32_t wider[] = U"\ufeffa,b\n1.5,-2\n3000.25,0.004";
    table found;
    for (size_t unmarked = 0; unmarked < 2; unmarked++) {
        assert_ok(read_bytes(text + unmarked, 2 * (count - unmarked), A_AND_B, CSV, &found));
        assert_table(&found, usual, 4);
        assert_ok(read_bytes(swapped + unmarked, 2 * (count - unmarked), A_AND_B, CSV, &found));
        assert_table(&found, usual, 4);
    }
    assert_ok(read_bytes(wider, sizeof wider - 4, A_AND_B, CSV, &found));
    assert_table(&found, usual, 4);
    assert_refused(read_bytes(text, 2 * count - 1, A_AND_B, CSV, &found), HX_ERROR_FORMAT,
                   "damaged or truncated");
}

static void columns_are_matched_by_name(void **state)
{
    (void)state;
    assert_reads("id,b,note,a\nx1,-2,\"one,\n\"\"two\"\"\",1.5\n7,0.004,5\" disk,3000.25\n",
                 A_AND_B, CSV, usual, 4);
    assert_reads("a;b;when\n1,5;-2;01.02.2024\n3000,25;0,004;3.5\n", A_AND_B, CSV, usual, 4);
    assert_reads("A,a,b,\n9,1.5,-2,\n9,3000.25,0.004,check this\n", A_AND_B, CSV, usual, 4);
    assert_reads("id,p,q\n17,1.5,-2\n18,3000.25,0.004\n", IN_ORDER(2),
                 HX_CSV_OPTIONS(.ignored = NAMES("label", "id"), .ignored_count = 2), usual, 4);
    assert_numbers("Unit Price,gr\xf6\xdf"
                   "e\n3,4\n",
                   HX_COLUMNS(.count = 2, .names = NAMES("gr\u00f6\u00dfe", "unit_price")), CSV, 4,
                   3);
    assert_numbers("3\n", HX_COLUMNS(.count = 1, .names = NAMES("x"), .or_in_order = true), CSV, 3);
    assert_numbers("a,b\nTRUE,False\n", A_AND_B, CSV, 1, 0);
    assert_bad("value\n3\n", HX_COLUMNS(.count = 1, .names = NAMES("x")), "no column 'x'");
    assert_bad("Title\na,c\n1,2\n", A_AND_B,
               "row 2: the header has no column 'b'; it has 'a', 'c'");
    assert_bad("a,b,a\n1,2,3\n", A_AND_B, "row 1, column 1: 2 columns are named 'a'");
    assert_bad("a,c\n1,2\n", HX_COLUMNS(.count = 2, .names = NAMES("A", "a")), "no column 'A'");
    assert_bad("id,p,q\n1,2,3\n", IN_ORDER(2), "row 1 has 3 columns, and 2 are wanted; name the");
}

static void the_decimal_mark_is_never_guessed(void **state)
{
    (void)state;
    assert_bad("a;b\n1;2\n3;1,234\n", A_AND_B, "row 3, column 2 (b): '1,234' is ambiguous");
    assert_bad("a\tb\n1.234\t2\n", A_AND_B, "row 2, column 1 (a): '1.234' is ambiguous");
    assert_bad("a,b\n\"1,234\",2\n", A_AND_B, "row 2, column 1 (a): '1,234' is ambiguous");
    assert_bad("a,b\n1.234,\"1,234\"\n", A_AND_B, "row 2, column 2 (b): '1,234' is ambiguous");
    assert_bad("a,b,c\n52.000,2,1\n3,4,\"2,5\"\n", A_AND_B, "(a): '52.000' is ambiguous");
    assert_bad("1.234\n", IN_ORDER(1), "row 1, column 1: '1.234' is ambiguous");
    assert_bad("a;b\n1,5;2\n2.5;3\n", A_AND_B,
               "row 3, column 1 (a): '2.5' does not go with the "
               "decimal comma of row 2");
    assert_bad("1,5\n2,25\n", IN_ORDER(1), "--decimal comma");
    assert_numbers("1,5\n2,25\n", IN_ORDER(1), HX_CSV_OPTIONS(.decimal = ','), 1.5, 2.25);
    assert_numbers("x\n1,5\n2\n", IN_ORDER(1), CSV, 1.5, 2);
    assert_numbers("100,200\n300,400\n", IN_ORDER(2), CSV, 100, 200, 300, 400);
    assert_numbers("a,b\n1.234,2\n", A_AND_B, CSV, 1.234, 2);
    assert_numbers("a,b\n1.234,\"2,5\"\n", A_AND_B, CSV, 1234, 2.5);
    assert_numbers("a;b\n1,234;2\n0,125;1.234\n", A_AND_B, CSV, 1.234, 2, 0.125, 1234);
    assert_numbers("a;b\n1,234;12,34,567\n", A_AND_B, CSV, 1234, 1234567);
    assert_numbers("a;b\n1,234;1.234\n", A_AND_B, HX_CSV_OPTIONS(.decimal = '.'), 1234, 1.234);
    assert_numbers("a;b\n1,234;1.234\n", A_AND_B, HX_CSV_OPTIONS(.decimal = ','), 1.234, 1234);

    FILE *file = fopen("late", "w");
    assert_made(file);
    for (int row = 0; row < 40000; row++)
        assert_true(fputs("1.234,1.000\n", file) >= 0);
    assert_true(fputs("\"2,5\",1\n", file) >= 0 && fclose(file) == 0);
    HX_AUTO hx_data_reader *reader = hx_data_open("late", IN_ORDER(2), CSV);
    HX_LOCAL double *values = hx_allocate(100000, sizeof *values);
    size_t rows;
    assert_refused(hx_data_read(reader, values, 50000, &rows), HX_ERROR_FORMAT,
                   "row 40001, column 1: '2,5' does not go with the decimal point of row 1");
    assert_refused(hx_data_read(reader, values, 1, &rows), HX_ERROR_STATE, "already failed");
}

static void no_row_of_data_is_taken_for_a_title(void **state)
{
    (void)state;
    assert_bad("1,x\n3,4\n", IN_ORDER(2), "row 1, column 2: 'x' is not a number");
    assert_bad("NA,NA\n3,4\n", IN_ORDER(2), "row 1, column 1: 'NA'");
    assert_bad("1O.5\n3\n", IN_ORDER(1), "row 1, column 1: '1O.5'");
    assert_bad("x\noops\n3\n", IN_ORDER(1), "row 2, column 1 (x): 'oops'");
    assert_bad("1\n3,4\n5,6\n", IN_ORDER(2), "row 1, column 2: the row ends");
    assert_bad("a,b\nkg,m\n3,4\n", A_AND_B, "row 2, column 1 (a): 'kg'");
    assert_bad("1,2\na,b\n3,4\n", A_AND_B, "row 1 looks like data");
    assert_bad("0,1,2\n3,4,5\n", IN_ORDER(3), "--header yes or --header no");
    assert_bad("id,a,b\nx,1,2\nTotal,1,2\n\n", A_AND_B, "row 3, the last, is labelled as a total");
    assert_numbers(",0,1\n0,3,4\n", IN_ORDER(2), CSV, 3, 4);
    assert_numbers("0,1\n3,4\n", IN_ORDER(2), HX_CSV_OPTIONS(.header = HX_HEADER), 3, 4);
    assert_numbers("0,1\n3,4\n", IN_ORDER(2), HX_CSV_OPTIONS(.header = HX_NO_HEADER), 0, 1, 3, 4);
    assert_numbers("1,2\na,b\n3,4\n", A_AND_B, HX_CSV_OPTIONS(.skip = 1), 3, 4);
    assert_numbers("Title\nby me\n\nx\n3\n", IN_ORDER(1), CSV, 3);
    assert_numbers("Title\n\"\"\nx\n3\n", IN_ORDER(1), CSV, 3);
}

static void one_column_hides_no_row(void **state)
{
    (void)state;
    static const char *const blanks[][2] = {
        {"x\n1\n\n2\n", "row 3 is blank"}, {"x\r\n\r\n1\r\n2\r\n", "row 2 is blank"},
        {"x\r1\r\r2\r", "row 3 is blank"}, {"1\n \n\n2", "row 2 is blank"},
        {"\n1\n2\n", "row 1 is blank"},    {"x\r\r\n1\r\r\n\r\r\n2\r\r\n", "row 5 is blank"}};
    for (size_t i = 0; i < HX_COUNT(blanks); i++) {
        assert_bad(blanks[i][0], IN_ORDER(1), blanks[i][1]);
        assert_numbers(blanks[i][0], IN_ORDER(1), HX_CSV_OPTIONS(.skip_blank = true), 1, 2);
    }
    assert_numbers("\nx\n1\n2\n\n\n", IN_ORDER(1), CSV, 1, 2);
    assert_numbers("x\r\r\n1\r\r\n2\r\r\n", IN_ORDER(1), CSV, 1, 2);

    assert_bad("0\n1.5\n2.5\n", IN_ORDER(1), "row 1 holds just 0");
    assert_numbers("0\n1.5\n", IN_ORDER(1), HX_CSV_OPTIONS(.header = HX_HEADER), 1.5);
    assert_numbers("0\n1\n", IN_ORDER(1), HX_CSV_OPTIONS(.header = HX_NO_HEADER), 0, 1);
    assert_numbers("0.0\n1\n", IN_ORDER(1), CSV, 0, 1);
    assert_numbers("0\n", IN_ORDER(1), CSV, 0);
}

static void faults_have_their_row_and_column(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"T\n\na,b\n1,2\n\n3,\n", "data: row 6, column 2 (b): the cell is empty"},
        {"n,a,b\n\"x\ny\",1,2\nz,nan,2\n", "row 3, column 2 (a): 'nan' is not a number"},
        {"a,b\n1,2\n0x10,2\n", "row 3, column 1 (a): '0x10'"},
        {"a,b\n1,12%\n", "row 2, column 2 (b): '12%'"},
        {"a,b\n1,2 3\n", "'2 3' is not a number"},
        {"a;b\n1;1,23,4\n", "'1,23,4' is not a number"},
        {"a,b\n1,1e999\n", "row 2, column 2 (b): inf is not a finite number"},
        {"a,b\n1,\x1b[2J\xc2\x9b\n", "'?[2J?' is not a number"},
        {"a,b,c\n1,2,3\n1,2\n", "row 3, column 3 (c): the row ends after 2"},
        {"a,b,c\n1,2,\n1,2,\n1,234,5,\n", "row 4, column 4: the row has 4 cells"},
        {"a,b\n1,\"2\n3,4\n", "row 2, column 2 (b): its quote is never closed"},
        {"n,a,b\n\"5,1,2\n\"6,3,4\n", "row 2, column 1 (n): text follows its closing quote"},
        {"", "no rows of numbers"},
        {"PK\3\4....", "save one table as CSV"},
    };
    for (size_t i = 0; i < HX_COUNT(cases); i++)
        assert_bad(cases[i][0], A_AND_B, cases[i][1]);
    assert_bad("x\n1\n\"\"\n2\n", IN_ORDER(1), "row 3, column 1 (x): the cell is empty");
    assert_bad("p,q\n0,9\n1,9.5\n",
               HX_COLUMNS(.count = 2, .low = (double[]){0, 0}, .high = (double[]){1, 9}),
               "row 3, column 2 (q): 9.5 is outside the declared range, 0 to 9");
    assert_refused(!hx_data_open("absent", A_AND_B, CSV), HX_ERROR_SYSTEM, "cannot read absent");
    assert_refused(!hx_data_open(".", A_AND_B, CSV), HX_ERROR_SYSTEM, "cannot read .");
}

/* ---- Writing ---- */

static double random_double(void)
{
    uint64_t bits = random_bits();
    double value;
    memcpy(&value, &bits, sizeof value);
    if (isfinite(value) && random_below(2))
        return value;
    return round(random_unit() * 1e6) / pow(10, (double)random_below(7));
}

static void numbers_come_back_exactly(void **state)
{
    (void)state;
    (void)setlocale(LC_ALL, "de_DE.UTF-8"); /* where it is installed */
    const size_t widths[] = {1, 3, 30000};
    for (size_t i = 0; i < HX_COUNT(widths); i++) {
        size_t count = 60000, rows;
        HX_LOCAL double *values = hx_allocate(2 * count + widths[i], sizeof *values);
        for (size_t j = 0; j < count; j++)
            values[j] = j < 100 ? 1.234 : random_double();
        HX_AUTO hx_file_draft *draft = hx_file_draft_create("out.csv", HX_FILE_DRAFT_OPTIONS());
        HX_AUTO hx_data_writer *writer = hx_data_create(draft, widths[i], HX_WRITE_OPTIONS());
        assert_ok(hx_data_write(writer, values, count / widths[i]));
        assert_refused(hx_file_drafts_commit(&draft, 1), HX_ERROR_STATE, "unfinished");
        assert_ok(hx_data_finish(writer));
        assert_ok(hx_file_drafts_commit(&draft, 1));
        HX_AUTO hx_data_reader *reader = hx_data_open("out.csv", HX_COLUMNS(), CSV);
        assert_ok(hx_data_read(reader, values + count, count / widths[i] + 1, &rows));
        assert_int_equal(rows * hx_data_columns(reader), count);
        assert_true(memcmp(values, values + count, count * sizeof *values) == 0); /* NOLINT */
    }
    (void)setlocale(LC_ALL, "C");
}

static void names_and_ids_stay_text(void **state)
{
    (void)state;
    const char *ids[] = {"007", "-5", "=1+1", "@a", "'=b", "a,\"b\"\nc",
                         " d ", "",   "\tq",  "'e", "-f",  "\u00e9;#"};
    const char *names[] = {"=cmd|x", "y\n2"};
    HX_AUTO hx_file_draft *draft = hx_file_draft_create("out.csv", HX_FILE_DRAFT_OPTIONS());
    HX_AUTO hx_data_writer *writer = hx_data_create(
        draft, 2, HX_WRITE_OPTIONS(.names = names, .id_name = "the id", .significant_digits = 4));
    for (size_t i = 0; i < HX_COUNT(ids); i++)
        assert_ok(hx_data_write_with_id(writer, ids[i], (double[]){(double)i, 1.23449}));
    assert_refused(hx_data_write_with_id(writer, "", (double[]){0, NAN}), HX_ERROR_ARGUMENT,
                   "row 13, column 2 is not a finite number");
    assert_ok(hx_data_finish(writer));
    assert_ok(hx_file_drafts_commit(&draft, 1));

    const char expected[] =
        "\"the id\",\"'=cmd|x\",\"y\n2\"\n007,0,1.2340\n-5,1,1.2340\n\"'=1+1\",2,";
    char start[sizeof expected] = "";
    int file = open("out.csv", O_RDONLY);
    assert_int_equal(pread(file, start, sizeof start - 1, 0), sizeof start - 1);
    close(file);
    assert_string_equal(start, expected);
    HX_AUTO hx_data_reader *reader = hx_data_open_ids("out.csv", "the id", CSV);
    const char *id;
    for (size_t i = 0; i < HX_COUNT(ids); i++) {
        assert_ok(hx_data_read_id(reader, &id));
        assert_string_equal(id, ids[i]);
    }
    assert_ok(hx_data_read_id(reader, &id));
    assert_null(id);
    table found;
    assert_ok(read_path("out.csv", HX_COLUMNS(.count = 2, .names = names), CSV, &found));
    assert_true(found.count == 2 * HX_COUNT(ids) && found.values[22] == 11);
}

/* A few changed bytes spoil a few rows. Every other row keeps its numbers, or the file is refused.
 */
static void mutated_files_are_read_or_refused(void **state)
{
    (void)state;
    static const char *const samples[] = {
        "Title\r\n\r\nid,a,b\r\n\"x,1\",1.5,-2\r\ny,3,4e0\r\nz,5.25,6\r\nw,7,8\r\nv,9,10\r\n"
        "u,11,12\r\nt,13,14.5\r\ns,15,16\r\nr,17,18\r\nq,19,20\r\n",
        "sep=;\na;b\n1,5;-2\n3;4\n5,25;6\n7;8\n9;10\n11;12\n13;14,5\n15;16\n17;18\n19;20\n"};
    const double rows[][2] = {{1.5, -2}, {3, 4},     {5.25, 6}, {7, 8},   {9, 10},
                              {11, 12},  {13, 14.5}, {15, 16},  {17, 18}, {19, 20}};
    size_t accepted = 0, rounds = random_rounds(2000);
    for (size_t round = 0; round < rounds; round++) {
        char bytes[256];
        size_t whole = strlen(samples[round % 2]);
        size_t size = mutate(memcpy(bytes, samples[round % 2], whole), whole, ",;\"\n\r\t .-e09#");
        table found;
        hx_status status = read_bytes(bytes, size, IN_ORDER(round % 3), CSV, &found);
        assert_true(status == HX_OK || status == HX_ERROR_FORMAT);
        status = read_path("data", A_AND_B, CSV, &found);
        assert_true(status == HX_OK || status == HX_ERROR_FORMAT);
        size_t kept = 0;
        for (size_t i = 0; i < found.count; i += 2)
            for (size_t j = 0; j < HX_COUNT(rows); j++)
                kept += found.values[i] == rows[j][0] && found.values[i + 1] == rows[j][1];
        if (status == HX_OK && (kept + 4 < found.count / 2 || (size + 4 >= whole && kept < 2)))
            fail_msg("only %zu rows are left of:\n%.*s", kept, (int)size, bytes);
        accepted += status == HX_OK;
    }
    assert_in_range(accepted, rounds / 20, rounds - rounds / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_as_people_save_them),
        cmocka_unit_test(wide_encodings),
        cmocka_unit_test(columns_are_matched_by_name),
        cmocka_unit_test(the_decimal_mark_is_never_guessed),
        cmocka_unit_test(no_row_of_data_is_taken_for_a_title),
        cmocka_unit_test(one_column_hides_no_row),
        cmocka_unit_test(faults_have_their_row_and_column),
        cmocka_unit_test(numbers_come_back_exactly),
        cmocka_unit_test(names_and_ids_stay_text),
        cmocka_unit_test(mutated_files_are_read_or_refused),
    };
    return run_in_scratch_folder(tests, NULL, NULL);
}
