/* An array's rows, as doubles. In C order they lie one after another. In Fortran order each column
 * does, so a block of rows is gathered with one read for each column. */
#include "base/descriptor.h"
#include "base/text.h"
#include "io/data/npy.h"
#include "io/data/reader.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES ((size_t)1 << 20)
#define MAX_ELEMENT_BYTES 32

typedef struct array {
    hx_npy_header header;
    size_t first_axis; /* of a row: 0 if the array is one row */
    size_t rows, row;

    bool gathers;
    size_t data_offset;
    char *block; /* [column][block_rows] */
    size_t block_rows;
} array;

static void close_array(void *state)
{
    hx_free(((array *)state)->block);
    hx_free(state);
}

/* ---- Elements ---- */

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double read_real(const hx_npy_header *header, const char *at, size_t bytes)
{
    union {
        char bytes[MAX_ELEMENT_BYTES];
        uint16_t half;
        uint64_t whole;
        float single;
        double usual;
        long double extended; /* as on the machine that reads it, which is NumPy's rule */
    } value = {{0}};
    for (size_t i = 0; i < bytes; i++)
        value.bytes[i] = at[header->big_endian ? bytes - 1 - i : i];
    if (header->kind == 'b')
        return value.whole != 0;
    if (header->kind == 'i' && at[header->big_endian ? 0 : bytes - 1] & 0x80) {
        memset(value.bytes + bytes, 0xff, sizeof value.whole);
        return (double)(int64_t)value.whole;
    }
    if (header->kind == 'i' || header->kind == 'u')
        return (double)value.whole;
    if (bytes <= sizeof(float))
        return bytes == sizeof(float) ? value.single : from_half(value.half);
    return bytes == sizeof(double) ? value.usual : (double)value.extended;
}

static hx_status read_element(const hx_data_reader *reader, size_t column, const char *at,
                              double *value)
{
    const array *from = reader->state;
    const hx_npy_header *header = &from->header;
    bool has_parts = header->kind == 'c';
    size_t bytes = header->element_bytes >> has_parts;
    hx_objection why = {"the number has an imaginary part"};
    *value = read_real(header, at, bytes);
    if ((!has_parts || read_real(header, at + bytes, bytes) == 0) &&
        hx_column_takes(reader, column, *value, &why))
        return HX_OK;
    return hx_bad_data(&reader->input, "row %zu, column %zu (counting from 1): %s", from->row + 1,
                       column + 1, why.chars);
}

/* ---- Opening ---- */

static size_t product_from(const hx_npy_header *header, size_t first_axis)
{
    size_t product = 1;
    for (size_t axis = first_axis; axis < header->rank; axis++)
        product *= header->shape[axis];
    return product;
}

/* Either may be flat. But 3 x 4 is not 4 x 3, whose elements would land in other places. */
static bool fits(const hx_npy_header *header, size_t first_axis, const hx_columns *wanted)
{
    size_t found[HX_NPY_MAX_RANK], expected[HX_NPY_MAX_RANK], founds = 0, expecteds = 0;
    for (size_t axis = first_axis; axis < header->rank; axis++)
        if (header->shape[axis] != 1)
            found[founds++] = header->shape[axis];
    for (size_t axis = 0; axis < wanted->rank; axis++)
        if (wanted->shape[axis] != 1)
            expected[expecteds++] = wanted->shape[axis];
    size_t count = product_from(header, first_axis);
    return count > 0 && count <= HX_MAX_COLUMNS && (wanted->count == 0 || count == wanted->count) &&
           (founds <= 1 || wanted->rank == 0 ||
            (founds == expecteds && memcmp(found, expected, founds * sizeof *found) == 0));
}

static void print_shape(hx_text *text, const size_t *shape, size_t rank)
{
    for (size_t axis = 0; axis < rank; axis++)
        hx_print(text, "%s%zu", axis ? ", " : "", shape[axis]);
}

static hx_status refuse_shape(const hx_input *in, const hx_npy_header *header,
                              const hx_columns *wanted)
{
    HX_AUTO hx_text *text = hx_text_create();
    print_shape(text, header->shape, header->rank);
    if (wanted->count > 0) {
        hx_print(text, "), and should have (rows%s",
                 wanted->count > 1 || wanted->rank ? ", " : ",");
        print_shape(text, wanted->rank ? wanted->shape : &wanted->count,
                    wanted->rank ? wanted->rank : wanted->count > 1);
    }
    return hx_bad_data(in, "the array has the shape (%s); put one sample in each row",
                       hx_text_so_far(text));
}

static hx_status check_size(const hx_input *in, const hx_npy_header *header, size_t bytes)
{
    size_t expected = header->elements * header->element_bytes;
    if (bytes == expected)
        return HX_OK;
    return hx_bad_data(in, "the file is %s: its array should take %zu bytes",
                       bytes < expected ? "truncated" : "too long", expected);
}

/* A pipe's bytes are copied to a file, which then stands in for it. */
static hx_status make_seekable(hx_input *in)
{
    int copy = hx_open_scratch();
    if (copy < 0)
        return hx_cannot_read(in);
    int pipe = in->descriptor;
    in->descriptor = copy;
    bool copied = hx_write_all(copy, hx_input_chars(in), hx_input_held(in)) &&
                  hx_copy_rest(pipe, copy) && lseek(copy, (off_t)hx_input_held(in), SEEK_SET) >= 0;
    hx_status status = copied ? HX_OK : hx_cannot_read(in);
    close(pipe);
    return status;
}

/* A file's size is checked at once, and a pipe's at its end. */
static hx_status find_data(hx_input *in, array *from)
{
    struct stat status;
    if (from->gathers && lseek(in->descriptor, 0, SEEK_CUR) < 0)
        HX_TRY(make_seekable(in));
    if (fstat(in->descriptor, &status) != 0)
        return hx_cannot_read(in);
    if (!S_ISREG(status.st_mode) && !from->gathers)
        return HX_OK;
    from->data_offset = (size_t)lseek(in->descriptor, 0, SEEK_CUR) - hx_input_held(in);
    return check_size(in, &from->header, (size_t)status.st_size - from->data_offset);
}

static hx_status open_array(hx_data_reader *reader, const hx_columns *wanted,
                            const hx_csv_options *options)
{
    (void)options;
    hx_input *in = &reader->input;
    array *from = reader->state = hx_allocate(1, sizeof *from);
    if (!from)
        return hx_failure();
    hx_npy_header *header = &from->header;
    HX_TRY(hx_npy_read_header(in, header));
    if (wanted->names && wanted->count > 1 && !wanted->or_in_order)
        return hx_bad_data(in, "an array has no column names; give each input its own file, or "
                               "use CSV with a header");
    from->first_axis = header->rank > 0 && fits(header, 1, wanted);
    if (!fits(header, from->first_axis, wanted))
        return refuse_shape(in, header, wanted);
    from->rows = from->first_axis ? header->shape[0] : 1;
    reader->columns = product_from(header, from->first_axis);
    from->gathers = header->fortran_order && header->rank > 1;
    HX_TRY(find_data(in, from));
    if (!from->gathers || from->rows == 0)
        return HX_OK;
    size_t row_bytes = reader->columns * header->element_bytes;
    from->block_rows = HX_MIN(BLOCK_BYTES / (row_bytes + 1) + 1, from->rows);
    from->block = hx_allocate(from->block_rows, row_bytes);
    return from->block ? HX_OK : hx_failure();
}

/* ---- Rows ---- */

/* A column's place when the row's first axis runs fastest. */
static size_t fortran_column(const array *from, size_t column)
{
    size_t place = 0;
    for (size_t axis = from->header.rank; axis-- > from->first_axis;) {
        size_t extent = from->header.shape[axis];
        place = place * extent + column % extent;
        column /= extent;
    }
    return place;
}

static hx_status gather_block(const hx_data_reader *reader, const array *from)
{
    size_t element = from->header.element_bytes;
    size_t bytes = HX_MIN(from->block_rows, from->rows - from->row) * element;
    for (size_t column = 0; column < reader->columns; column++) {
        size_t first = fortran_column(from, column) * from->rows + from->row;
        ssize_t got = hx_read_at(reader->input.descriptor, from->data_offset + first * element,
                                 from->block + column * from->block_rows * element, bytes);
        if (got < 0)
            return hx_cannot_read(&reader->input);
        if ((size_t)got < bytes)
            return check_size(&reader->input, &from->header, 0);
    }
    return HX_OK;
}

static hx_status read_row(hx_data_reader *reader, double *row, bool *found)
{
    array *from = reader->state;
    hx_input *in = &reader->input;
    size_t element = from->header.element_bytes, stride = element;
    *found = from->row < from->rows;
    const char *at;
    if (!from->gathers) {
        HX_TRY(hx_input_fill(in, reader->columns * element));
        if (*found ? hx_input_held(in) < reader->columns * element : hx_input_held(in) > 0)
            return check_size(in, &from->header, *found ? 0 : SIZE_MAX);
    }
    if (!*found)
        return HX_OK;
    if (from->gathers) {
        if (from->row % from->block_rows == 0)
            HX_TRY(gather_block(reader, from));
        at = from->block + from->row % from->block_rows * element;
        stride *= from->block_rows;
    } else {
        at = hx_input_chars(in);
        in->start += reader->columns * element;
    }
    for (size_t column = 0; column < reader->columns; column++)
        HX_TRY(read_element(reader, column, at + column * stride, &row[column]));
    from->row++;
    return HX_OK;
}

const hx_format_reader hx_npy_reader = {open_array, read_row, close_array};
