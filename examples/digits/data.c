#include "data.h"

#include <heliox/data.h>

#include <limits.h>
#include <stdio.h>

/* Reads from `least` to `most` rows, and returns their number; or 0 after printing why not. */
static size_t load_table(const char *folder, const char *name, const hx_columns *columns,
                         size_t least, size_t most, void *cells)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX) {
        (void)fprintf(stderr, "digits: %s: the folder's name is too long\n", folder);
        return 0;
    }
    HX_AUTO hx_data_reader *reader = hx_data_open(path, columns, HX_CSV_OPTIONS());
    double surplus[WIDTH + 1];
    size_t rows, more;
    if (hx_data_read(reader, cells, most, &rows) != HX_OK ||
        hx_data_read(reader, surplus, 1, &more) != HX_OK)
        (void)fprintf(stderr, "digits: %s\n", hx_error_message());
    else if (more > 0)
        (void)fprintf(stderr, "digits: %s has more than %zu rows\n", path, most);
    else if (rows < least)
        (void)fprintf(stderr, "digits: %s has %zu rows, and needs %zu\n", path, rows, least);
    else
        return rows;
    return 0;
}

static bool load_layer(const char *folder, const char *name, size_t outputs, layer *out)
{
    out->outputs =
        load_table(folder, name, HX_COLUMNS(.count = WIDTH + 1), outputs, outputs, out->rows);
    return out->outputs > 0;
}

static bool load_images(const char *folder, images *test)
{
    double low[WIDTH + 1] = {0}, high[WIDTH + 1] = {[WIDTH] = CLASSES - 1};
    for (size_t pixel = 0; pixel < WIDTH; pixel++)
        high[pixel] = DARKEST;
    const hx_columns *columns = HX_COLUMNS(.count = WIDTH + 1, .low = low, .high = high);
    test->count = load_table(folder, "test.csv", columns, 1, MAX_IMAGES, test->rows);
    return test->count > 0;
}

bool load_data(const char *folder, network *weights, images *test)
{
    return load_images(folder, test) && load_layer(folder, "hidden.csv", WIDTH, &weights->hidden) &&
           load_layer(folder, "output.csv", CLASSES, &weights->output);
}
