#include "data.h"

#include "csv.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_whole_up_to(double number, double largest)
{
    return number >= 0 && number <= largest && number == floor(number);
}

static const char *image_objection(size_t column, double number)
{
    if (column < WIDTH)
        return is_whole_up_to(number, 16) ? NULL : "a pixel is a whole number from 0 to 16";
    return is_whole_up_to(number, CLASSES - 1) ? NULL : "a label is a digit from 0 to 9";
}

static size_t load_table(const char *folder, const char *name, const csv_format *format,
                         void *cells)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX) {
        (void)fprintf(stderr, "%s: the folder's name is too long\n", folder);
        return 0;
    }
    return read_csv(path, format, cells);
}

static bool load_layer(const char *folder, const char *name, size_t outputs, layer *out)
{
    csv_format format = {.columns = WIDTH + 1, .min_rows = outputs, .max_rows = outputs};
    memset(out, 0, sizeof *out);
    return load_table(folder, name, &format, out->rows) > 0;
}

bool load_data(const char *folder, network *weights, images *test)
{
    csv_format format = {
        .columns = WIDTH + 1, .min_rows = 1, .max_rows = MAX_IMAGES, .objection = image_objection};
    test->count = load_table(folder, "test.csv", &format, test->rows);
    return test->count > 0 && load_layer(folder, "hidden.csv", WIDTH, &weights->hidden) &&
           load_layer(folder, "output.csv", CLASSES, &weights->output);
}

static void apply(const layer *weights, const double in[WIDTH], double out[WIDTH])
{
    for (size_t i = 0; i < WIDTH; i++) {
        out[i] = weights->rows[i][WIDTH];
        for (size_t j = 0; j < WIDTH; j++)
            out[i] += weights->rows[i][j] * in[j];
    }
}

void score_in_the_clear(const network *weights, const double pixels[WIDTH], double scores[WIDTH])
{
    double hidden[WIDTH];
    apply(&weights->hidden, pixels, hidden);
    for (size_t i = 0; i < WIDTH; i++)
        hidden[i] *= hidden[i];
    apply(&weights->output, hidden, scores);
}
