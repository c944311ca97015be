#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far above the noise of encryption, and far below the error of a wrong circuit. */
#define TOLERANCE 1e-3

static void *read_words(const hx_value *value, size_t *bytes)
{
    HX_AUTO hx_tensor *tensor = hx_value_words(value);
    *bytes = hx_tensor_bytes(tensor);
    void *words = malloc(*bytes);
    if (words && hx_tensor_read(tensor, words, *bytes) == HX_OK)
        return words;
    (void)fprintf(stderr, "digits: %s\n", words ? hx_error_message() : "out of memory");
    free(words);
    return NULL;
}

bool report_words(const hx_value *eager, const hx_value *compiled)
{
    size_t bytes, other_bytes;
    void *words = read_words(eager, &bytes);
    void *other = read_words(compiled, &other_bytes);
    bool same = words && other && bytes == other_bytes && memcmp(words, other, bytes) == 0;
    printf("Words               %s, Eager and compiled\n", same ? "identical" : "NOT identical");
    free(words);
    free(other);
    return same;
}

static size_t best_digit(const double score[CLASSES])
{
    size_t best = 0;
    for (size_t digit = 1; digit < CLASSES; digit++)
        if (score[digit] > score[best])
            best = digit;
    return best;
}

static void print_share(const char *label, size_t part, size_t whole)
{
    printf("%-19s %.2f%% (%zu of %zu)\n", label, 100 * (double)part / (double)whole, part, whole);
}

bool report_accuracy(const network *weights, const images *test, const scores *decrypted)
{
    size_t clear_right = 0, encrypted_right = 0, agreed = 0;
    double error = 0;
    for (size_t image = 0; image < test->count; image++) {
        const double *encrypted = decrypted->of_image[image];
        size_t label = (size_t)test->rows[image][WIDTH];
        double clear[WIDTH];
        score_in_the_clear(weights, test->rows[image], clear);
        clear_right += best_digit(clear) == label;
        encrypted_right += best_digit(encrypted) == label;
        agreed += best_digit(encrypted) == best_digit(clear);
        for (size_t digit = 0; digit < CLASSES; digit++)
            error = fmax(error, fabs(encrypted[digit] - clear[digit]));
    }
    print_share("Clear accuracy", clear_right, test->count);
    print_share("Encrypted accuracy", encrypted_right, test->count);
    print_share("Agreement", agreed, test->count);
    printf("Largest error       %.1e in a score\n", error);
    if (agreed == test->count && error <= TOLERANCE)
        return true;
    (void)fprintf(stderr, "digits: the encrypted network disagrees with the clear one\n");
    return false;
}
