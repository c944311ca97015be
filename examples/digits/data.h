/* The images and the trained network, in the clear. */
#ifndef DIGITS_DATA_H
#define DIGITS_DATA_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WIDTH = 64, /* pixels in an image, and units in the hidden layer */
    CLASSES = 10,
    MAX_IMAGES = 2048
};

/* A row for each output: its weights, then its bias. Rows that a layer lacks hold 0. */
typedef struct layer {
    double rows[WIDTH][WIDTH + 1];
} layer;

/* scores = output(hidden(pixels)^2) */
typedef struct network {
    layer hidden;
    layer output;
} network;

/* A row for each image: its pixels, then the digit that it shows. */
typedef struct images {
    size_t count;
    double rows[MAX_IMAGES][WIDTH + 1];
} images;

/* Reads hidden.csv, output.csv and test.csv, or prints why it cannot. */
bool load_data(const char *folder, network *weights, images *test);

/* The first CLASSES entries of `scores` are those of the digits. */
void score_in_the_clear(const network *weights, const double pixels[WIDTH], double scores[WIDTH]);

#endif
