#include "io/data/reader.h"

#include "io/data/npy.h"
#include "io/data/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void destroy_reader(void *object)
{
    hx_data_reader *reader = object;
    if (reader->state)
        reader->format->close(reader->state);
    hx_input_close(&reader->input);
    hx_free(reader->low);
    hx_free(reader->high);
}

static const hx_class reader_class = {.name = "hx_data_reader", .destroy = destroy_reader};

bool hx_column_takes(const hx_data_reader *reader, size_t column, double value, hx_objection *why)
{
    if (!isfinite(value)) {
        (void)snprintf(why->chars, sizeof why->chars, "%s is not a finite number",
                       hx_write_number(value, 0).chars);
        return false;
    }
    if (!reader->low || (value >= reader->low[column] && value <= reader->high[column]))
        return true;
    (void)snprintf(why->chars, sizeof why->chars,
                   "%s is outside the declared range, %s to %s; correct it, or compile with a "
                   "wider range",
                   hx_write_number(value, 0).chars, hx_write_number(reader->low[column], 0).chars,
                   hx_write_number(reader->high[column], 0).chars);
    return false;
}

hx_status hx_data_set_ranges(hx_data_reader *reader, const double *low, const double *high,
                             size_t count)
{
    hx_free(reader->low);
    hx_free(reader->high);
    reader->low = hx_duplicate(low, count, sizeof *low);
    reader->high = hx_duplicate(high, count, sizeof *high);
    return reader->low && reader->high ? HX_OK : hx_failure();
}

/* ---- Opening ---- */

static bool check_names(const char *call, const char *const *names, size_t count)
{
    bool good = count == 0 || hx_check_pointer(call, "the list of names", names);
    for (size_t i = 0; good && i < count; i++)
        good = hx_check_pointer(call, "a column's name", names[i]);
    return good;
}

static bool check_columns(const char *call, const hx_columns *columns)
{
    if (columns->count > HX_MAX_COLUMNS || !columns->low != !columns->high ||
        (columns->count == 0 && (columns->names || columns->low)))
        return hx_fail_false(HX_ERROR_ARGUMENT,
                             "%s: names and ranges need a count from 1 to %zu, and low needs high",
                             call, HX_MAX_COLUMNS);
    return (!columns->names || check_names(call, columns->names, columns->count)) &&
           hx_check_row_shape(call, columns->shape, columns->rank, columns->count);
}

static bool check_options(const char *call, const hx_csv_options *options)
{
    if (!strchr(",;\t| :", options->delimiter) || !strchr(".,", options->decimal) ||
        (unsigned)options->header > HX_NO_HEADER)
        return hx_fail_false(HX_ERROR_ARGUMENT,
                             "%s: the delimiter is one of , ; | : a tab and a space, the decimal "
                             "mark is . or , and the header is an hx_csv_header",
                             call);
    return check_names(call, options->ignored, options->ignored_count);
}

static bool starts_with(const hx_input *in, const char *magic)
{
    return hx_input_held(in) >= strlen(magic) &&
           memcmp(hx_input_chars(in), magic, strlen(magic)) == 0;
}

static hx_status choose_format(hx_data_reader *reader)
{
    static const struct {
        const char *magic, *advice;
    } others[] = {
        {"PK\3\4", "a ZIP archive, such as .xlsx, .ods or .npz; save one table as CSV or .npy"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save one sheet as CSV"},
        {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it in from zcat"},
        {"PAR1\x15", "a Parquet file; save it as CSV or .npy"},
    };
    hx_input *in = &reader->input;
    HX_TRY(hx_input_fill(in, strlen(HX_NPY_MAGIC)));
    for (size_t i = 0; i < HX_COUNT(others); i++)
        if (starts_with(in, others[i].magic))
            return hx_bad_data(in, "it is %s", others[i].advice);
    reader->format = starts_with(in, HX_NPY_MAGIC) ? &hx_npy_reader : &hx_csv_reader;
    if (reader->reads_ids && reader->format != &hx_csv_reader)
        return hx_bad_data(in, "ids come from a CSV file, and this is a .npy file");
    return HX_OK;
}

static hx_data_reader *open_reader(const char *call, const char *path, const hx_columns *columns,
                                   const hx_csv_options *options, bool reads_ids)
{
    hx_columns wanted;
    hx_csv_options read;
    if (!hx_check_pointer(call, "the path", path) ||
        hx_read_options(call, columns, &wanted, sizeof wanted) != HX_OK ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK ||
        !check_columns(call, &wanted) || !check_options(call, &read))
        return NULL;
    HX_AUTO hx_data_reader *reader = hx_object_create(&reader_class, sizeof *reader);
    if (!reader)
        return NULL;
    reader->reads_ids = reads_ids;
    if (wanted.low && hx_data_set_ranges(reader, wanted.low, wanted.high, wanted.count) != HX_OK)
        return NULL;
    if (hx_input_open(&reader->input, call, path) != HX_OK || choose_format(reader) != HX_OK ||
        reader->format->open(reader, &wanted, &read) != HX_OK)
        return NULL;
    return hx_take(&reader);
}

hx_data_reader *hx_data_open_for(const char *call, const char *path, const hx_columns *columns,
                                 const hx_csv_options *options)
{
    return open_reader(call, path, columns, options, false);
}

hx_data_reader *hx_data_open(const char *path, const hx_columns *columns,
                             const hx_csv_options *options)
{
    return open_reader("data_open", path, columns, options, false);
}

hx_data_reader *hx_data_open_ids_for(const char *call, const char *path, const char *column,
                                     const hx_csv_options *options)
{
    return open_reader(call, path, HX_COLUMNS(.count = 1, .names = &column), options, true);
}

hx_data_reader *hx_data_open_ids(const char *path, const char *column,
                                 const hx_csv_options *options)
{
    return hx_data_open_ids_for("data_open_ids", path, column, options);
}

/* ---- Reading ---- */

const char *hx_data_column_name(const hx_data_reader *reader, size_t column)
{
    if (!hx_check("data_column_name", reader, &reader_class) ||
        !hx_check_index("data_column_name", "column", column, reader->columns))
        return NULL;
    const char *name = reader->format == &hx_csv_reader ? hx_csv_column_name(reader, column) : "";
    return *name ? name : NULL;
}

size_t hx_data_columns(const hx_data_reader *reader)
{
    return hx_check("data_columns", reader, &reader_class) ? reader->columns : 0;
}

static hx_status check_reader(const char *call, const hx_data_reader *reader, bool reads_ids)
{
    if (!hx_check(call, reader, &reader_class))
        return hx_failure();
    if (reader->reads_ids != reads_ids)
        return hx_fail(HX_ERROR_STATE, "%s: this reader is for hx_data_read%s", call,
                       reader->reads_ids ? "_id" : "");
    if (reader->failed)
        return hx_fail(HX_ERROR_STATE, "%s: reading %s has already failed; open it again", call,
                       reader->input.name);
    return HX_OK;
}

hx_status hx_data_read(hx_data_reader *reader, double *values, size_t room, size_t *rows)
{
    HX_TRY(check_reader("data_read", reader, false));
    if (!hx_check_pointer("data_read", "the place for the values", values) ||
        !hx_check_pointer("data_read", "the place for the count", rows))
        return hx_failure();
    reader->failed = true;
    *rows = 0;
    for (bool found = true; found && *rows < room; *rows += found)
        HX_TRY(reader->format->read_row(reader, &values[*rows * reader->columns], &found));
    reader->failed = false;
    return HX_OK;
}

hx_status hx_data_read_id(hx_data_reader *reader, const char **id)
{
    HX_TRY(check_reader("data_read_id", reader, true));
    if (!hx_check_pointer("data_read_id", "the place for the id", id))
        return hx_failure();
    hx_status status = hx_csv_read_id(reader, id);
    reader->failed = status != HX_OK;
    return status;
}
