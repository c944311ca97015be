#include "report.h"

#include <math.h>
#include <stdio.h>

static void apply(const layer *weights, const double in[WIDTH], double *out)
{
    for (size_t i = 0; i < weights->outputs; i++) {
        out[i] = weights->rows[i][WIDTH];
        for (size_t j = 0; j < WIDTH; j++)
            out[i] += weights->rows[i][j] * in[j];
    }
}

static void score_in_the_clear(const network *weights, const double *pixels, double *score)
{
    double hidden[WIDTH] = {0};
    apply(&weights->hidden, pixels, hidden);
    for (size_t i = 0; i < WIDTH; i++)
        hidden[i] *= hidden[i];
    apply(&weights->output, hidden, score);
}

static size_t best_digit(const double score[CLASSES])
{
    size_t best = 0;
    for (size_t digit = 1; digit < CLASSES; digit++)
        if (score[digit] > score[best])
            best = digit;
    return best;
}

static double distance(const double a[CLASSES], const double b[CLASSES])
{
    double largest = 0;
    for (size_t digit = 0; digit < CLASSES; digit++)
        largest = fmax(largest, fabs(a[digit] - b[digit]));
    return largest;
}

static void print_share(const char *label, size_t part, size_t whole)
{
    printf("%-19s %.2f%% (%zu of %zu)\n", label, 100 * (double)part / (double)whole, part, whole);
}

bool report_accuracy(const network *weights, const images *test, const scores *eager,
                     const scores *compiled)
{
    size_t clear_right = 0, encrypted_right = 0, agreed = 0;
    double error = 0;
    for (size_t image = 0; image < test->count; image++) {
        const double *first = eager->of_image[image], *second = compiled->of_image[image];
        double label = test->rows[image][WIDTH], clear[CLASSES] = {0};
        score_in_the_clear(weights, test->rows[image], clear);
        size_t digit = best_digit(clear);
        clear_right += (double)digit == label;
        encrypted_right += (double)best_digit(second) == label;
        agreed += best_digit(first) == digit && best_digit(second) == digit;
        error = fmax(error, fmax(distance(first, clear), distance(second, clear)));
    }
    print_share("Clear accuracy", clear_right, test->count);
    print_share("Encrypted accuracy", encrypted_right, test->count);
    print_share("Agreement", agreed, test->count);
    printf("Largest error       %.1e in a score, where %.0e was asked for\n", error, MAX_ERROR);
    if (agreed == test->count && error <= MAX_ERROR)
        return true;
    (void)fprintf(stderr, "digits: the encrypted network disagrees with the clear one\n");
    return false;
}
