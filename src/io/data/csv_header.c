/* A row is taken for a title or a header only where it cannot be a row of data with a fault in it.
 * So a doubtful row is read as data, and refused there. */
#include "io/data/csv_header.h"

#include "io/data/number.h"

#include <stdio.h>
#include <string.h>

#define DELIMITERS "\t;|, " /* the rarer in other text, the earlier */
#define NAMES_SOUGHT 16     /* enough to know the header by */

/* How well a delimiter explains the sample. Earlier members count first. */
typedef struct merit {
    size_t names, header_fits, number_bytes, numbers;
} merit;

static bool is_better(merit a, merit b)
{
    if (a.names != b.names)
        return a.names > b.names;
    if (a.header_fits != b.header_fits)
        return a.header_fits > b.header_fits;
    return a.number_bytes != b.number_bytes ? a.number_bytes > b.number_bytes
                                            : a.numbers > b.numbers;
}

/* ---- A header that is known by its names ---- */

static size_t count_names(const hx_csv_row *row, const char *const *names, size_t count)
{
    size_t found = 0, column;
    for (size_t i = 0; i < HX_MIN(count, NAMES_SOUGHT); i++)
        found += hx_csv_find(row, names[i], &column) > 0;
    return found;
}

/* With blanks between the names, NumPy's "#" is a cell of its own. */
static void drop_comment_mark(char delimiter, hx_csv_row *row)
{
    if (delimiter != ' ' || row->filled < 2 || strcmp(hx_csv_cell(row, 0), "#") != 0)
        return;
    row->filled--;
    row->starts.count--;
    memmove(row->starts.items, row->starts.items + 1, row->starts.count * sizeof(size_t));
}

static merit find_named_header(hx_csv_table *table, const char *const *names, size_t count)
{
    const hx_csv_sample *sample = &table->sample;
    merit best = {0};
    for (size_t i = 0; i < sample->rows.count; i++) {
        hx_sample_row *next = &sample->rows.items[i];
        if (best.header_fits && next->data_cells > 0)
            break;
        drop_comment_mark(sample->delimiter, &next->row);
        merit found = {.names = count_names(&next->row, names, count),
                       .header_fits = next->row.filled <= sample->cells &&
                                      next->row.starts.count >= sample->filled};
        if (found.names > 0 && is_better(found, best) &&
            (found.header_fits || sample->delimiter != ' ')) {
            best = found;
            table->top = i;
            table->has_header = true;
        }
    }
    return best;
}

/* ---- One that is known by its form ---- */

static bool is_title(const hx_csv_sample *sample, const hx_sample_row *next)
{
    const hx_csv_row *row = &next->row;
    if (*hx_csv_cell(row, 0) == '#' && !hx_looks_like_data(hx_csv_cell(row, 0)))
        return row->filled != sample->filled;
    if (next->data_cells > 0)
        return (row->filled < sample->filled || row->filled > next->data_cells + 1) &&
               row->starts.count != sample->cells && *hx_csv_cell(row, 0) != '\0' &&
               !hx_looks_like_data(hx_csv_cell(row, 0));
    return row->filled > 0 && (row->filled < sample->filled || row->filled > sample->cells);
}

/* The last row of text that follows a gap, above any data; else 0. */
static size_t past_gaps(const hx_csv_sample *sample)
{
    const hx_sample_row *rows = sample->rows.items;
    size_t top = 0;
    for (size_t i = 0; i < sample->rows.count && rows[i].data_cells == 0; i++)
        if (i > 0 && rows[i].row.filled > 0 && (rows[i].follows_blank || !rows[i - 1].row.filled))
            top = i;
    return top;
}

/* The header that pandas writes for an array: 0, 1 and so on, after the index's empty name. */
static bool counts_columns(const hx_csv_row *row, size_t first)
{
    for (size_t i = 0; i < row->filled; i++) {
        char number[24] = "";
        if (i >= first)
            (void)snprintf(number, sizeof number, "%zu", i - first);
        if (strcmp(hx_csv_cell(row, i), number) != 0)
            return false;
    }
    return row->filled > first;
}

static bool is_header(const hx_sample_row *top, hx_csv_header stated)
{
    if (stated != HX_HEADER_FOUND)
        return stated == HX_HEADER;
    return (top->data_cells == 0 && top->row.filled > 0) || counts_columns(&top->row, 1);
}

static void find_header_by_form(hx_csv_table *table, hx_csv_header stated)
{
    const hx_csv_sample *sample = &table->sample;
    hx_sample_row *rows = sample->rows.items;
    size_t top = past_gaps(sample), count = sample->rows.count;
    for (; top < count; top++) {
        drop_comment_mark(sample->delimiter, &rows[top].row);
        if (!is_title(sample, &rows[top]))
            break;
    }
    table->top = top;
    table->has_header = top < count && is_header(&rows[top], stated);
}

/* ---- The delimiter ---- */

static merit judge(hx_csv_table *table, const hx_columns *wanted, const hx_csv_options *options)
{
    merit found = {0};
    if (options->header != HX_NO_HEADER)
        found = wanted->names ? find_named_header(table, wanted->names, wanted->count)
                              : find_named_header(table, options->ignored, options->ignored_count);
    if (!table->has_header)
        find_header_by_form(table, options->header);
    found.number_bytes = table->sample.number_bytes;
    found.numbers = table->sample.numbers;

    /* Rows such as 1,5 are one column if only one is wanted, and the file or the caller agrees. */
    bool one_cell = table->sample.cells == 1 && table->sample.numbers > 0;
    if (found.names == 0 && wanted->count == 1 && one_cell)
        found.header_fits = table->has_header || options->decimal == ',';
    if (found.names == 0 && wanted->count == 1 && !one_cell)
        found.header_fits = table->has_header && table->sample.cells > 1;
    return found;
}

hx_status hx_csv_find_table(const hx_input *in, size_t number, const hx_columns *wanted,
                            const hx_csv_options *options, hx_csv_table *table)
{
    const char stated[] = {options->delimiter, '\0'};
    merit best = {0};
    for (const char *delimiter = *stated ? stated : DELIMITERS; *delimiter; delimiter++) {
        if (table->sample.delimiter && !memchr(hx_input_chars(in), *delimiter, hx_input_held(in)))
            continue;
        hx_csv_table other = {0};
        hx_status status = hx_csv_take_sample(in, *delimiter, number, &other.sample);
        merit found = status == HX_OK ? judge(&other, wanted, options) : best;
        /* Blanks also stand within names and numbers, so they part cells only if nothing else does.
         */
        bool eligible = *delimiter != ' ' || found.names > best.names ||
                        (table->sample.cells <= 1 && other.sample.cells > 1);
        bool wins = !table->sample.delimiter || (eligible && is_better(found, best));
        hx_csv_sample_free(wins ? &table->sample : &other.sample);
        if (wins) {
            *table = other;
            best = found;
        }
        HX_TRY(status);
    }
    if (table->top == table->sample.rows.count)
        return hx_bad_data(in, "there are no rows of numbers in it");
    const hx_csv_row *top = &table->sample.rows.items[table->top].row;
    bool is_in_doubt = top->filled > 1 || table->top + 1 < table->sample.rows.count;
    if (!table->has_header && options->header == HX_HEADER_FOUND && is_in_doubt &&
        counts_columns(top, 0))
        return hx_bad_data(in,
                           "row %zu %s, as a header from pandas does; say whether it is one with "
                           "--header yes or --header no",
                           top->number,
                           top->filled > 1 ? "counts 0, 1 and so on" : "holds just 0, and not 0.0");
    return HX_OK;
}
