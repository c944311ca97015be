/* A reader for tables of numbers, separated by commas and without a header. */
#ifndef DIGITS_CSV_H
#define DIGITS_CSV_H

#include <stdbool.h>
#include <stddef.h>

typedef struct csv_format {
    size_t columns;
    size_t min_rows;
    size_t max_rows;
    /* Why this column, counted from 0, cannot hold this number; NULL if it can. Optional. */
    const char *(*objection)(size_t column, double number);
} csv_format;

/* Fills `cells`, which has room for the largest table, and returns the number of rows. Takes CRLF,
 * a byte order mark and blank lines. Returns 0 after printing "path:line:column: reason". */
size_t read_csv(const char *path, const csv_format *format, double *cells);

#endif
