#include "io/data/csv_layout.h"

#include "base/text.h"
#include "io/data/csv_header.h"
#include "io/data/number.h"

#include <string.h>
#include <strings.h>

#define NAMES_LISTED 12

void hx_csv_layout_free(hx_csv_layout *layout)
{
    hx_csv_row_free(&layout->header);
    hx_free(layout->columns.items);
}

/* Passes the rows to skip, and Excel's line "sep=;", which gives the delimiter. */
static hx_status pass_preamble(hx_input *in, hx_csv_options *options, size_t *number)
{
    HX_CLEANUP(hx_csv_row_free) hx_csv_row row = {0};
    HX_TRY(hx_input_fill(in, sizeof "\"sep=;\"\n"));
    char line[sizeof "\"sep=;\"\n"] = "";
    memcpy(line, hx_input_chars(in), HX_MIN(hx_input_held(in), sizeof line - 1));
    size_t quoted = line[0] == '"';
    char named = line[quoted + 4];
    bool has_line = strncasecmp(line + quoted, "sep=", 4) == 0 && named != '\0' &&
                    strchr(",;\t| :", named) && strchr("\r\n", line[2 * quoted + 5]);
    if (has_line && !options->delimiter)
        options->delimiter = named;
    for (*number = 1; *number <= HX_MAX(options->skip, (size_t)has_line); ++*number) {
        HX_TRY(
            hx_csv_next(in, (char)(options->delimiter ? options->delimiter : ','), *number, &row));
        if (row.bytes == 0)
            break;
    }
    return HX_OK;
}

/* ---- Columns by name ---- */

static hx_status refuse_missing(const hx_input *in, const hx_csv_row *header, const char *name,
                                const char *advice)
{
    HX_AUTO hx_text *names = hx_text_create();
    for (size_t i = 0; i < HX_MIN(header->filled, NAMES_LISTED); i++)
        hx_print(names, "%s'%s'", i ? ", " : "", hx_excerpt_of(hx_csv_name(header, i)).chars);
    return hx_bad_data(in, "row %zu: the header has no column '%s'; it has %s%s%s%s",
                       header->number, hx_excerpt_of(name).chars, hx_text_so_far(names),
                       header->filled > NAMES_LISTED ? " and more" : "", advice ? "; " : "",
                       advice ? advice : "");
}

static hx_status choose_by_name(const hx_input *in, const hx_columns *wanted, hx_csv_layout *layout)
{
    const hx_csv_row *header = &layout->header;
    HX_LOCAL const char **taken_by = hx_allocate(header->filled, sizeof *taken_by);
    if (!taken_by)
        return hx_failure();
    layout->by_name = true;
    for (size_t i = 0; i < wanted->count; i++) {
        const char *name = wanted->names[i];
        size_t column = 0, matches = hx_csv_find(header, name, &column);
        if (matches > 1)
            return hx_bad_data(in, "row %zu, column %zu: %zu columns are named '%s'; rename some",
                               header->number, column + 1, matches, hx_excerpt_of(name).chars);
        if (matches == 0 || (taken_by[column] && strcmp(taken_by[column], name) != 0))
            return refuse_missing(
                in, header,
                matches && strcmp(hx_csv_name(header, column), name) == 0 ? taken_by[column] : name,
                wanted->advice);
        taken_by[column] = name;
        if (!hx_append(&layout->columns, column))
            return hx_failure();
    }
    return HX_OK;
}

/* ---- Columns in order ---- */

static bool is_ignored(const hx_csv_row *header, size_t index, const hx_csv_options *options)
{
    for (size_t i = 0, column = 0; i < options->ignored_count; i++)
        if (hx_csv_find(header, options->ignored[i], &column) == 1 && column == index)
            return true;
    return false;
}

static hx_status refuse_count(const hx_input *in, const hx_columns *wanted,
                              const hx_csv_layout *layout, size_t row)
{
    size_t found = layout->columns.count;
    const char *advice = "put one sample in each row";
    if (found > wanted->count && layout->header.filled > 0)
        advice = "name the others with --ignore";
    else if (wanted->count == 1 && found == 2 && layout->delimiter == ',')
        advice = "if its commas are decimal marks, say so with --decimal comma";
    return hx_bad_data(in, "row %zu has %zu column%s, and %zu %s wanted; %s", row, found,
                       found == 1 ? "" : "s", wanted->count, wanted->count == 1 ? "is" : "are",
                       advice);
}

/* A first column without a name is the index that pandas and R write, or a margin. */
static hx_status choose_in_order(const hx_csv_options *options, hx_csv_layout *layout)
{
    const hx_csv_row *header = &layout->header;
    size_t first = 0;
    while (first < header->filled && *hx_csv_name(header, first) == '\0')
        first++;
    for (size_t i = first; i < layout->width; i++)
        if (!is_ignored(header, i, options) && !hx_append(&layout->columns, i))
            return hx_failure();
    return HX_OK;
}

static hx_status choose_columns(const hx_input *in, const hx_columns *wanted,
                                const hx_csv_options *options, size_t row, hx_csv_layout *layout)
{
    bool has_header = layout->header.filled > 0;
    if (wanted->names && has_header)
        return choose_by_name(in, wanted, layout);
    HX_TRY(choose_in_order(options, layout));

    if (wanted->names && !wanted->or_in_order && options->header != HX_NO_HEADER)
        return hx_bad_data(in,
                           "row %zu: there is no header with the column '%s'; add one, or take "
                           "the columns in order with --header no",
                           row, hx_excerpt_of(wanted->names[0]).chars);
    if (layout->columns.count == 0)
        return hx_bad_data(in, "row %zu has no column to read", row);
    return wanted->count == 0 || layout->columns.count == wanted->count
               ? HX_OK
               : refuse_count(in, wanted, layout, row);
}

/* ---- The whole ---- */

/* As when a file has been sorted with its header. */
static hx_status check_title(const hx_input *in, const hx_csv_table *table,
                             const hx_csv_layout *layout)
{
    for (size_t i = 0; i < table->top; i++) {
        const hx_csv_row *row = &table->sample.rows.items[i].row;
        bool is_data = row->starts.count >= layout->width && row->filled <= layout->width;
        for (size_t j = 0; is_data && j < layout->columns.count; j++)
            is_data = hx_is_number(hx_csv_cell(row, layout->columns.items[j]));
        if (is_data)
            return hx_bad_data(in,
                               "row %zu looks like data, but stands above the header; move it, or "
                               "pass over it with --skip %zu",
                               row->number, table->sample.rows.items[table->top].row.number - 1);
    }
    return HX_OK;
}

static hx_status adopt(hx_input *in, hx_csv_table *table, const hx_columns *wanted,
                       const hx_csv_options *options, hx_csv_layout *layout)
{
    hx_sample_row *top = &table->sample.rows.items[table->top];
    size_t number = top->row.number;
    layout->delimiter = table->sample.delimiter;
    layout->first_row = number + table->has_header;
    layout->width = table->has_header ? top->row.filled : table->sample.filled;
    layout->most_cells = table->sample.cells;
    in->start += top->offset;
    if (table->has_header) {
        if (top->row.flaw)
            return hx_bad_data(in, "row %zu, column %zu: %s", number, top->row.flawed + 1,
                               top->row.flaw);
        in->start += top->row.bytes;
        layout->after_return = hx_input_chars(in)[-1] == '\r';
        layout->most_cells = HX_MAX(layout->most_cells, top->row.starts.count);
        layout->header = top->row;
        top->row = (hx_csv_row){.number = number};
    }
    HX_TRY(choose_columns(in, wanted, options, number, layout));
    return check_title(in, table, layout);
}

hx_status hx_csv_find_layout(hx_input *in, const hx_columns *wanted, const hx_csv_options *options,
                             hx_csv_layout *layout)
{
    hx_csv_options known = *options;
    size_t number;
    HX_TRY(hx_input_begin_text(in));
    HX_TRY(pass_preamble(in, &known, &number));
    HX_TRY(hx_csv_look_ahead(in));
    hx_csv_table table = {0};
    hx_status status = hx_csv_find_table(in, number, wanted, &known, &table);
    if (status == HX_OK)
        status = adopt(in, &table, wanted, &known, layout);
    if (!table.has_header && table.top == 0 && layout->first_row > number)
        layout->blank_row = number;
    hx_csv_sample_free(&table.sample);
    return status;
}
