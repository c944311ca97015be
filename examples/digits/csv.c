#include "csv.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct reader {
    const char *path;
    const csv_format *format;
    size_t line; /* counted from 1 */
    size_t rows;
} reader;

__attribute__((format(printf, 3, 4))) static bool refuse(const reader *in, size_t column,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%zu:%zu: ", in->path, in->line, column + 1);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static bool read_cell(const reader *in, size_t column, const char *text, double *cell)
{
    char *end;
    *cell = strtod(text, &end);
    bool decimal = text[strspn(text, "0123456789+-.eE")] == '\0'; /* strtod also takes hex */
    if (!decimal || end == text || *end != '\0' || !isfinite(*cell))
        return refuse(in, column, "'%.20s' is not a number; give numbers and commas, and no header",
                      text);
    const char *objection = in->format->objection ? in->format->objection(column, *cell) : NULL;
    return !objection || refuse(in, column, "%s, not %.20s", objection, text);
}

static bool read_row(const reader *in, char *text, double *row)
{
    size_t columns = in->format->columns;
    for (size_t column = 0; column < columns; column++) {
        if (!text)
            return refuse(in, column, "the line ends after %zu of %zu numbers", column, columns);
        if (!read_cell(in, column, trim(strsep(&text, ",")), &row[column]))
            return false;
    }
    return !text || refuse(in, columns, "the line goes on after its %zu numbers", columns);
}

static bool read_line(reader *in, char *text, size_t length, double *cells)
{
    in->line++;
    if (strlen(text) != length)
        return refuse(in, 0, "the line holds a zero byte; save the file as UTF-8");
    if (in->line == 1 && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    if (text[strspn(text, BLANKS ",")] == '\0') /* a spreadsheet's empty row has its commas */
        return true;
    if (strchr(trim(text), '\r'))
        return refuse(in, 0, "lines end in CR alone; save the file with LF or CRLF");
    if (in->rows == in->format->max_rows)
        return refuse(in, 0, "the file goes on after %zu rows, the most it may have", in->rows);
    return read_row(in, text, &cells[in->rows++ * in->format->columns]);
}

static bool read_lines(reader *in, FILE *file, double *cells)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length;
    bool good = true;
    while (good && (length = getline(&text, &capacity, file)) >= 0)
        good = read_line(in, text, (size_t)length, cells);
    free(text);
    if (!good)
        return false;
    in->line++;
    if (!feof(file))
        return refuse(in, 0, "%s", strerror(errno));
    return in->rows >= in->format->min_rows ||
           refuse(in, 0, "the file ends after %zu rows, and needs %zu", in->rows,
                  in->format->min_rows);
}

size_t read_csv(const char *path, const csv_format *format, double *cells)
{
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        return 0;
    }
    reader in = {.path = path, .format = format};
    bool good = read_lines(&in, file, cells);
    (void)fclose(file);
    return good ? in.rows : 0;
}
