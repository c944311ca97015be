/* The images and the trained network, in the clear. */
#ifndef DIGITS_DATA_H
#define DIGITS_DATA_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WIDTH = 64, /* pixels in an image, and units in the hidden layer */
    CLASSES = 10,
    DARKEST = 16,
    MAX_IMAGES = 2048
};

/* A row for each output: its weights, and then its bias. */
typedef struct layer {
    size_t outputs;
    double rows[WIDTH][WIDTH + 1];
} layer;

typedef struct network {
    layer hidden;
    layer output;
} network;

/* A row for each image: its pixels, and then its digit. */
typedef struct images {
    size_t count;
    double rows[MAX_IMAGES][WIDTH + 1];
} images;

/* Reads test.csv, hidden.csv and output.csv, or prints why it cannot. */
bool load_data(const char *folder, network *weights, images *test);

#endif
