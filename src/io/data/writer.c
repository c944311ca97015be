/* CSV is written as UTF-8 with commas, decimal points and LF; .npy as doubles in C order. */
#include "io/data/writer.h"

#include "io/data/csv_row.h"
#include "io/data/npy.h"
#include "io/data/number.h"
#include "io/data/reader.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define BUFFER_BYTES ((size_t)64 << 10)

typedef struct column_kind {
    bool is_label;
    const char *const *texts;
} column_kind;

struct hx_data_writer {
    hx_object object;
    hx_file_draft *draft;
    hx_data_format format;
    size_t columns, rows;
    unsigned digits;
    column_kind *kinds; /* NULL if no column has labels */
    bool has_ids, one_row, ended;
    size_t rank, shape[HX_NPY_MAX_RANK]; /* the rows are the first axis */
    hx_status status;                    /* sticky, so that a row is checked once */
    size_t buffered;
    char buffer[BUFFER_BYTES];
};

static void destroy_writer(void *object)
{
    hx_data_writer *writer = object;
    hx_release(writer->draft);
    hx_free(writer->kinds);
}

static const hx_class writer_class = {.name = "hx_data_writer", .destroy = destroy_writer};

static void flush(hx_data_writer *writer)
{
    if (writer->status == HX_OK)
        writer->status = hx_file_draft_append(writer->draft, writer->buffer, writer->buffered);
    writer->buffered = 0;
}

/* At most BUFFER_BYTES. */
static void put(hx_data_writer *writer, const void *data, size_t bytes)
{
    if (bytes > BUFFER_BYTES - writer->buffered)
        flush(writer);
    memcpy(writer->buffer + writer->buffered, data, bytes);
    writer->buffered += bytes;
}

/* A cell, and then `end`. It is quoted if any reader might split or trim it, and a label if it
 * might pass for a number. */
static void put_text(hx_data_writer *writer, const char *text, bool is_label, char end)
{
    bool guarded = hx_csv_needs_guard(text);
    bool quoted =
        guarded || (is_label && hx_looks_like_data(text)) || strpbrk(text, ",;|\t \"#\r\n");
    put(writer, "\"'", (size_t)quoted + guarded);
    for (; *text; text++)
        put(writer, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    put(writer, "\"", quoted);
    put(writer, &end, 1);
}

static hx_npy_prefix npy_header(hx_data_writer *writer)
{
    writer->shape[0] = writer->rows;
    return hx_npy_write_header(writer->shape + writer->one_row, writer->rank - writer->one_row);
}

/* ---- Beginning ---- */

hx_data_format hx_format_for(const hx_file_draft *draft, hx_data_format asked)
{
    const char *extension = strrchr(draft->path, '.');
    if (asked != HX_FORMAT_OF_PATH)
        return asked;
    return extension && strcasecmp(extension, ".npy") == 0 ? HX_NPY : HX_CSV;
}

static bool check_options(const char *call, size_t columns, const hx_write_options *options)
{
    if (columns == 0 || columns > HX_MAX_COLUMNS || (unsigned)options->format > HX_NPY ||
        options->significant_digits > DBL_DECIMAL_DIG)
        return hx_fail_false(HX_ERROR_ARGUMENT,
                             "%s: expected 1 to %zu columns, an hx_data_format and at most %d "
                             "digits, but was given %zu, %u and %u",
                             call, HX_MAX_COLUMNS, DBL_DECIMAL_DIG, columns,
                             (unsigned)options->format, options->significant_digits);
    if (options->id_name && (options->format == HX_NPY || !options->names))
        return hx_fail_false(HX_ERROR_ARGUMENT, "%s: ids go only into CSV with a header", call);
    for (size_t i = 0; options->names && i < columns; i++)
        if (!hx_check_pointer(call, "a column's name", options->names[i]))
            return false;
    return hx_check_row_shape(call, options->shape, options->rank, columns);
}

static void begin_array(hx_data_writer *writer, const hx_write_options *options)
{
    writer->one_row = options->one_row;
    writer->shape[1] = writer->columns;
    writer->rank = 1 + (options->rank ? options->rank : writer->columns > 1);
    for (size_t axis = 0; axis < options->rank; axis++)
        writer->shape[1 + axis] = options->shape[axis];
    hx_npy_prefix header = npy_header(writer);
    put(writer, header.chars, header.bytes);
}

static void begin_table(hx_data_writer *writer, const hx_write_options *options)
{
    writer->digits = options->significant_digits;
    writer->has_ids = options->id_name != NULL;
    if (options->id_name)
        put_text(writer, options->id_name, false, ',');
    for (size_t i = 0; options->names && i < writer->columns; i++)
        put_text(writer, options->names[i], false, i + 1 < writer->columns ? ',' : '\n');
}

hx_data_writer *hx_data_create_for(const char *call, hx_file_draft *draft, size_t columns,
                                   const hx_write_options *options)
{
    hx_write_options read;
    if (hx_file_draft_use(call, draft, true) != HX_OK ||
        hx_read_options(call, options, &read, sizeof read) != HX_OK)
        return NULL;
    read.format = hx_format_for(draft, read.format);
    if (!check_options(call, columns, &read))
        return NULL;
    HX_AUTO hx_data_writer *writer = hx_object_create(&writer_class, sizeof *writer);
    if (!writer)
        return NULL;
    writer->draft = hx_retain(draft);
    writer->format = read.format;
    writer->columns = columns;
    draft->writers++;
    if (read.format == HX_NPY)
        begin_array(writer, &read);
    else
        begin_table(writer, &read);
    return writer->status == HX_OK ? hx_take(&writer) : NULL;
}

hx_data_writer *hx_data_create(hx_file_draft *draft, size_t columns,
                               const hx_write_options *options)
{
    return hx_data_create_for("data_create", draft, columns, options);
}

hx_status hx_data_mark_labels(hx_data_writer *writer, size_t first, size_t count,
                              const char *const *texts)
{
    if (!writer->kinds)
        writer->kinds = hx_allocate(writer->columns, sizeof *writer->kinds);
    for (size_t i = first; writer->kinds && i < first + count; i++)
        writer->kinds[i] = (column_kind){true, texts};
    return writer->kinds ? HX_OK : hx_failure();
}

/* ---- Rows ---- */

static hx_status check_writer(const char *call, const hx_data_writer *writer)
{
    if (!hx_check(call, writer, &writer_class))
        return hx_failure();
    if (writer->ended || writer->status != HX_OK)
        return hx_fail(HX_ERROR_STATE, "%s: writing %s has finished or failed; start again", call,
                       writer->draft->path);
    return HX_OK;
}

static hx_status check_rows(const char *call, const hx_data_writer *writer, const double *values,
                            size_t rows, bool with_id)
{
    HX_TRY(check_writer(call, writer));
    if (!hx_check_pointer(call, "the list of values", values))
        return hx_failure();
    if (writer->has_ids != with_id)
        return hx_fail(HX_ERROR_STATE, "%s: this writer is for hx_data_write%s", call,
                       writer->has_ids ? "_with_id" : "");
    for (size_t i = 0; i < rows * writer->columns; i++)
        if (!isfinite(values[i]))
            return hx_fail(HX_ERROR_ARGUMENT, "%s: row %zu, column %zu is not a finite number",
                           call, writer->rows + i / writer->columns + 1, i % writer->columns + 1);
    return HX_OK;
}

static hx_status put_rows(hx_data_writer *writer, const double *values, size_t rows)
{
    for (size_t i = 0; i < rows * writer->columns; i++) {
        if (writer->format == HX_NPY) {
            put(writer, &values[i], sizeof *values);
            continue;
        }
        column_kind kind = writer->kinds ? writer->kinds[i % writer->columns] : (column_kind){0};
        char end = (i + 1) % writer->columns ? ',' : '\n';
        if (kind.texts) {
            put_text(writer, kind.texts[(size_t)values[i]], true, end);
            continue;
        }
        hx_numeral number =
            hx_write_number(values[i], kind.is_label ? DBL_DECIMAL_DIG : writer->digits);
        put(writer, number.chars, strlen(number.chars));
        put(writer, &end, 1);
    }
    writer->rows += rows;
    return writer->status;
}

hx_status hx_data_write(hx_data_writer *writer, const double *values, size_t rows)
{
    HX_TRY(check_rows("data_write", writer, values, rows, false));
    return put_rows(writer, values, rows);
}

hx_status hx_data_write_with_id(hx_data_writer *writer, const char *id, const double *row)
{
    HX_TRY(check_rows("data_write_with_id", writer, row, 1, true));
    if (!hx_check_pointer("data_write_with_id", "the id", id))
        return hx_failure();
    put_text(writer, id, false, ',');
    return put_rows(writer, row, 1);
}

hx_status hx_data_finish(hx_data_writer *writer)
{
    HX_TRY(check_writer("data_finish", writer));
    if (writer->one_row && writer->rows != 1)
        return hx_fail(HX_ERROR_STATE, "data_finish: the array is one row, and was given %zu",
                       writer->rows);
    flush(writer);
    HX_TRY(writer->status);
    writer->ended = true;
    writer->draft->writers--;
    if (writer->format == HX_CSV)
        return HX_OK;
    hx_npy_prefix header = npy_header(writer);
    return hx_file_draft_rewrite_start(writer->draft, header.chars, header.bytes);
}
