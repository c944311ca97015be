/* The automatic compiler turns a formula into a plan, and chooses every prime, scale and key. Here
 * that is the means, variances and correlation of two columns of an encrypted table, with any
 * number of rows up to its most. ../statistics.sh does the same with the commands. */
#include <heliox/heliox.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_ERROR 1e-3

enum {
    MAX_ROWS = 4096,
    ROWS = 3000,
    RESULTS = 5
};

/* mean and var go over the table's rows. A divisor needs a range without 0, which
 * the columns' own ranges cannot give, so `within` promises one. */
static const char formula[] =
    "mean_height = mean(height)\n"
    "mean_weight = mean(weight)\n"
    "var_height = var(height)\n"
    "var_weight = var(weight)\n"
    "let covariance = mean((height - mean_height) * (weight - mean_weight))\n"
    "let std_height = sqrt(within(var_height, 50, 200))\n"
    "let std_weight = sqrt(within(var_weight, 100, 400))\n"
    "correlation = covariance / std_height / std_weight\n";

static const hx_formula_variable columns[] = {{.name = "height", .low = 140, .high = 210},
                                              {.name = "weight", .low = 30, .high = 130}};

static double height[ROWS], weight[ROWS];

/* Made-up people, in cm and kg. */
static void make_table(void)
{
    srand48(1);
    for (size_t row = 0; row < ROWS; row++) {
        height[row] = 148 + 24 * (drand48() + drand48());
        weight[row] = 0.9 * height[row] - 100 + 40 * drand48();
    }
}

static double mean(const double *x)
{
    double sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum += x[row];
    return sum / ROWS;
}

static double covariance(const double *x, const double *y)
{
    double mean_x = mean(x), mean_y = mean(y), sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum += (x[row] - mean_x) * (y[row] - mean_y);
    return sum / ROWS;
}

/* The one check for errors is here: any earlier failure has passed down as NULL. */
static bool check(const hx_client *client, const hx_values *results)
{
    double var_height = covariance(height, height), var_weight = covariance(weight, weight);
    double clear[RESULTS] = {mean(height), mean(weight), var_height, var_weight,
                             covariance(height, weight) / sqrt(var_height * var_weight)};
    bool close = true;
    for (size_t i = 0; i < RESULTS; i++) {
        HX_AUTO hx_tensor *result = hx_value_tensor(hx_values_at(results, i));
        double number;
        if (hx_tensor_read(result, &number, sizeof number) != HX_OK) {
            (void)fprintf(stderr, "statistics: %s\n", hx_error_message());
            return false;
        }
        printf("%-12s %10.5f, and %10.5f in the clear\n", hx_port_name(hx_client_output(client, i)),
               number, clear[i]);
        close &= fabs(number - clear[i]) <= MAX_ERROR;
    }
    return close;
}

int main(void)
{
    HX_AUTO hx_program *f =
        hx_semantic_formula(formula, HX_FORMULA_OPTIONS(.variables = columns, .variable_count = 2,
                                                        .max_rows = MAX_ROWS));
    HX_AUTO hx_plan *plan = hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.max_error = MAX_ERROR));

    /* One call makes keys, encrypts, runs and decrypts. The next example keeps those apart. */
    make_table();
    HX_AUTO hx_tensor *heights = hx_tensor_vector(height, ROWS);
    HX_AUTO hx_tensor *weights = hx_tensor_vector(weight, ROWS);
    const hx_tensor *table[] = {heights, weights};
    HX_AUTO hx_values *results = hx_plan_evaluate(plan, table, 2, HX_EVALUATE_OPTIONS());
    return check(hx_plan_client(plan), results) ? EXIT_SUCCESS : EXIT_FAILURE;
}
