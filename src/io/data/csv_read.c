/* The rows of a CSV file's table. One decimal mark holds for all the wanted columns. */
#include "io/data/csv_layout.h"
#include "io/data/csv_sample.h"
#include "io/data/number.h"
#include "io/data/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define EVIDENCE_BYTES ((size_t)256 << 10) /* fixed, so that a pipe is read as a file is */

typedef struct table {
    hx_csv_layout layout;
    hx_csv_row row;
    size_t next_number;
    char decimal;       /* 0 until it is settled */
    size_t decimal_row; /* that settled it; 0 for the caller */
    size_t assumed_row; /* where 1.234 was first read with a point, for want of other evidence */
    size_t total_row;   /* the latest row, if it is labelled as a total */
    bool after_return;  /* the latest row ended with CR alone */
    bool other_comma;   /* a column that is not wanted has a decimal comma */
    bool skip_blank;
} table;

static void close_table(void *state)
{
    table *from = state;
    hx_csv_layout_free(&from->layout);
    hx_csv_row_free(&from->row);
    hx_free(from);
}

const char *hx_csv_column_name(const hx_data_reader *reader, size_t column)
{
    const table *from = reader->state;
    return hx_csv_name(&from->layout.header, from->layout.columns.items[column]);
}

HX_PRINTF(3, 4)
static hx_status refuse_cell(const hx_data_reader *reader, size_t index, const char *format, ...)
{
    const table *from = reader->state;
    char detail[HX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    const char *name = hx_csv_name(&from->layout.header, index);
    return hx_bad_data(&reader->input, "row %zu, column %zu%s%s%s: %s", from->row.number, index + 1,
                       *name ? " (" : "", hx_excerpt_of(name).chars, *name ? ")" : "", detail);
}

/* ---- Numbers ---- */

static const char *name_of_mark(char mark)
{
    return mark == '.' ? "point" : "comma";
}

static void settle_by(table *from, hx_readings number)
{
    if (from->decimal || number.point == number.comma)
        return;
    bool contradicts = from->assumed_row && number.comma;
    from->decimal = number.point || contradicts ? '.' : ',';
    from->decimal_row = contradicts ? from->assumed_row : from->row.number;
}

static bool has_decimal_comma(const hx_csv_row *row)
{
    for (size_t i = 0; i < row->filled; i++) {
        hx_readings number = hx_read_number(hx_csv_cell(row, i));
        if (number.comma && !number.point)
            return true;
    }
    return false;
}

static hx_status settle_decimal(const hx_input *in, table *from)
{
    const hx_csv_layout *layout = &from->layout;
    size_t number = layout->first_row;
    for (size_t offset = 0; !from->decimal && offset < EVIDENCE_BYTES; offset += from->row.bytes) {
        HX_TRY(hx_csv_split(in, offset, layout->delimiter, number++, &from->row));
        if (from->row.bytes == 0)
            break;
        for (size_t i = 0; i < layout->columns.count; i++)
            settle_by(from, hx_read_number(hx_csv_cell(&from->row, layout->columns.items[i])));
        from->other_comma |= has_decimal_comma(&from->row);
    }
    return HX_OK;
}

/* Where commas or blanks part the cells, programs write a decimal point and no thousands. */
static bool may_assume_point(const table *from, const char *cell)
{
    return strchr(", ", from->layout.delimiter) && from->layout.width > 1 && strchr(cell, '.') &&
           !from->other_comma;
}

/* Blanks within quotes, and the ones that web pages use, are no part of a number. */
static const char *trimmed(char *cell)
{
    const char *const blanks[] = {" ", "\t", "\u00a0"};
    for (size_t i = 0, length = strlen(cell); i < HX_COUNT(blanks);) {
        size_t bytes = strlen(blanks[i]);
        bool leads = strncmp(cell, blanks[i], bytes) == 0;
        if (!leads && (length < bytes || strcmp(cell + length - bytes, blanks[i]) != 0)) {
            i++;
            continue;
        }
        cell += leads ? bytes : 0;
        length -= bytes;
        cell[length] = '\0';
        i = 0;
    }
    return cell;
}

static hx_status refuse_text(const hx_data_reader *reader, size_t index, const char *cell)
{
    const table *from = reader->state;
    if (*cell == '\0')
        return refuse_cell(reader, index, "the cell is empty; fill it, or remove the row");
    const char *advice = "";
    if (*cell != '#' && strpbrk(cell, "0123456789"))
        advice = "; write it plainly, as in -1234.5";
    else if (from->row.number == from->layout.first_row && !hx_looks_like_data(cell))
        advice = "; if the table starts further down, pass over rows with --skip";
    return refuse_cell(reader, index, "'%s' is not a number%s", hx_excerpt_of(cell).chars, advice);
}

static hx_status read_cell(const hx_data_reader *reader, size_t index, double *value)
{
    table *from = reader->state;
    const char *cell = hx_csv_cell(&from->row, index);
    hx_readings number = hx_read_number(cell);
    if (!number.point && !number.comma) {
        cell = trimmed(from->row.chars.items + from->row.starts.items[index]);
        number = hx_read_number(cell);
    }
    if (!number.point && !number.comma)
        return refuse_text(reader, index, cell);
    settle_by(from, number);
    if (!from->decimal && hx_is_ambiguous(number)) {
        if (!may_assume_point(from, cell))
            return refuse_cell(reader, index,
                               "'%s' is ambiguous: its mark may be decimal, or stand for "
                               "thousands; give --decimal point or --decimal comma",
                               cell);
        from->assumed_row = from->assumed_row ? from->assumed_row : from->row.number;
    }
    *value = from->decimal == ',' ? number.with_comma : number.with_point;
    if (from->decimal == ',' ? number.comma : number.point)
        return HX_OK;
    if (!from->decimal_row)
        return refuse_cell(reader, index, "'%s' is not a number under --decimal %s",
                           hx_excerpt_of(cell).chars, name_of_mark(from->decimal));
    return refuse_cell(reader, index,
                       "'%s' does not go with the decimal %s of row %zu; write all numbers one way",
                       hx_excerpt_of(cell).chars, name_of_mark(from->decimal), from->decimal_row);
}

/* ---- Rows ---- */

static bool is_total(const hx_csv_row *row)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t first = 0;
    while (first < row->filled && *hx_csv_cell(row, first) == '\0')
        first++;
    for (size_t i = 0; i < HX_COUNT(labels); i++)
        if (strcasecmp(hx_csv_cell(row, first), labels[i]) == 0)
            return true;
    return false;
}

/* A cell too many or too few would shift the others into the wrong columns. */
static hx_status check_row(const hx_data_reader *reader)
{
    const table *from = reader->state;
    const hx_csv_layout *layout = &from->layout;
    const hx_csv_row *row = &from->row;
    size_t cells = row->starts.count;
    if (row->flaw)
        return refuse_cell(reader, row->flawed, "%s", row->flaw);
    if (cells < layout->width)
        return refuse_cell(reader, cells, "the row ends after %zu of the table's %zu columns",
                           cells, layout->width);
    bool has_notes = layout->by_name && cells == layout->header.starts.count;
    if (cells <= layout->most_cells && (row->filled <= layout->width || has_notes))
        return HX_OK;
    return refuse_cell(reader, layout->width,
                       "the row has %zu cells, and the table %zu column%s; quote any cell that "
                       "holds the delimiter",
                       cells, layout->width, layout->width == 1 ? "" : "s");
}

/* Gives the first blank line that it passes, or 0. CR CR LF, which Python writes on Windows, has
 * none. */
static hx_status pass_blanks(hx_input *in, table *from, size_t *blank)
{
    *blank = from->next_number == from->layout.first_row ? from->layout.blank_row : 0;
    for (;;) {
        HX_TRY(hx_csv_next(in, from->layout.delimiter, from->next_number++, &from->row));
        bool ends_a_line = from->after_return && from->row.bytes == strlen("\r\n");
        from->after_return = from->row.bytes > 0 && hx_input_chars(in)[-1] == '\r';
        if (!from->row.is_blank)
            return HX_OK;
        if (!*blank && !(ends_a_line && hx_input_chars(in)[-2] == '\r'))
            *blank = from->row.number;
    }
}

static hx_status next_row(hx_data_reader *reader, bool *found)
{
    table *from = reader->state;
    size_t blank;
    HX_TRY(pass_blanks(&reader->input, from, &blank));
    *found = from->row.bytes > 0;
    if (*found && blank && from->layout.width == 1 && !from->skip_blank)
        return hx_bad_data(&reader->input,
                           "row %zu is blank, and in a table of one column that may be an empty "
                           "cell; fill it, or pass over blank lines with --skip-blank",
                           blank);
    if (!*found && from->total_row)
        return hx_bad_data(&reader->input,
                           "row %zu, the last, is labelled as a total, and would count as a "
                           "sample; remove it, or change its label",
                           from->total_row);
    from->total_row = is_total(&from->row) ? from->row.number : 0;
    return *found ? check_row(reader) : HX_OK;
}

static hx_status read_row(hx_data_reader *reader, double *row, bool *found)
{
    const table *from = reader->state;
    HX_TRY(next_row(reader, found));
    for (size_t i = 0; *found && i < reader->columns; i++) {
        size_t index = from->layout.columns.items[i];
        hx_objection why;
        HX_TRY(read_cell(reader, index, &row[i]));
        if (!hx_column_takes(reader, i, row[i], &why))
            return refuse_cell(reader, index, "%s", why.chars);
    }
    return HX_OK;
}

hx_status hx_csv_read_id(hx_data_reader *reader, const char **id)
{
    const table *from = reader->state;
    bool found;
    HX_TRY(next_row(reader, &found));
    *id = found ? hx_csv_unguarded(hx_csv_cell(&from->row, from->layout.columns.items[0])) : NULL;
    return HX_OK;
}

static hx_status open_table(hx_data_reader *reader, const hx_columns *wanted,
                            const hx_csv_options *options)
{
    table *from = reader->state = hx_allocate(1, sizeof *from);
    if (!from)
        return hx_failure();
    HX_TRY(hx_csv_find_layout(&reader->input, wanted, options, &from->layout));
    reader->columns = from->layout.columns.count;
    from->next_number = from->layout.first_row;
    from->decimal = options->decimal;
    from->skip_blank = options->skip_blank;
    from->after_return = from->layout.after_return;
    if (reader->reads_ids)
        return HX_OK;
    HX_TRY(hx_input_fill(&reader->input, 2 * EVIDENCE_BYTES));
    return settle_decimal(&reader->input, from);
}

const hx_format_reader hx_csv_reader = {open_table, read_row, close_table};
