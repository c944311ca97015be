#include "io/stream/feed.h"

#include "io/data/reader.h"

#include <string.h>

void hx_feed_clear(hx_feed *feed)
{
    for (size_t i = 0; i < feed->sources.count; i++) {
        hx_feed_source *source = &feed->sources.items[i];
        hx_release(source->reader);
        hx_free(source->inputs.items);
        hx_free(source->rows);
    }
    for (size_t i = 0; feed->numbers && i < feed->flow->input_count; i++)
        hx_release(feed->numbers[i]);
    hx_free(feed->sources.items);
    hx_free(feed->numbers);
    hx_free(feed->given);
}

static const hx_port *input_of(const hx_feed *feed, const hx_feed_source *source, size_t index)
{
    return &feed->flow->inputs[source->inputs.items[index]];
}

static const char *name_of(const hx_feed_source *source)
{
    return source->reader->input.name;
}

/* ---- Opening ---- */

/* The names and ranges of a source's columns. */
typedef struct columns {
    const char **names;
    double *low, *high;
} columns;

static void free_columns(columns *all)
{
    hx_free(all->names);
    hx_free(all->low);
    hx_free(all->high);
}

static hx_status list_columns(const hx_feed *feed, const hx_feed_source *source, columns *all)
{
    all->names = hx_allocate(source->columns, sizeof *all->names);
    all->low = hx_allocate(source->columns, sizeof *all->low);
    all->high = hx_allocate(source->columns, sizeof *all->high);
    if (!all->names || !all->low || !all->high)
        return hx_failure();
    for (size_t i = 0, next = 0; i < source->inputs.count; i++) {
        const hx_port *input = input_of(feed, source, i);
        for (size_t column = 0; column < hx_column_count(input); column++, next++) {
            all->names[next] = input->column_names ? input->column_names[column] : NULL;
            all->low[next] = input->lows[column % input->range_count];
            all->high[next] = input->highs[column % input->range_count];
        }
    }
    if (source->column)
        all->names[0] = source->column;
    return HX_OK;
}

static hx_status open_source(const hx_feed *feed, hx_feed_source *source, const columns *all)
{
    const hx_port *input = input_of(feed, source, 0);
    bool alone = source->inputs.count == 1;
    hx_columns wanted = {.size = sizeof wanted, .count = source->columns};
    wanted.names = all->names[0] ? all->names : NULL;
    wanted.or_in_order =
        alone && !source->column; /* the order of several inputs would be a guess */
    wanted.advice = source->columns == source->inputs.count
                        ? "an input's file can be given as INPUT=FILE, or INPUT=FILE:COLUMN"
                        : NULL;
    /* What is shared fills a file: a matrix by its rows, and a vector as a row or a column. */
    bool fills = !input->per_sample && !input->has_rows && !wanted.names;
    size_t row_axis = input->has_rows || (fills && input->shape.rank > 1);
    if (fills && source->columns > 1)
        wanted.count = row_axis ? source->columns / input->shape.shape[0] : 0;
    if (alone && wanted.count > 0) {
        wanted.shape = input->shape.shape + row_axis;
        wanted.rank = input->shape.rank - row_axis;
    }
    source->reader =
        hx_data_open_for(feed->flow->call, source->path, &wanted, feed->flow->options.csv);
    if (!source->reader)
        return hx_failure();
    return hx_data_set_ranges(source->reader, all->low, all->high, source->columns);
}

/* ---- Reading ---- */

/* Gives each input its columns of the source's rows. A count of 0 is the one row of what is shared.
 */
static hx_status deal_out(hx_feed *feed, const hx_feed_source *source, size_t count)
{
    for (size_t i = 0, first = 0; i < source->inputs.count; i++) {
        const hx_port *input = input_of(feed, source, i);
        size_t shape[HX_MAX_RANK] = {0}, width = hx_column_count(input);
        memcpy(shape + input->per_sample, input->shape.shape, input->shape.rank * sizeof *shape);
        shape[0] = count > 0 ? count : shape[0];
        hx_tensor **numbers = &feed->numbers[source->inputs.items[i]];
        hx_release(*numbers);
        *numbers = hx_tensor_allocate(hx_host(), HX_FLOAT64, shape,
                                      input->shape.rank + input->per_sample, HX_PUBLIC);
        if (!*numbers)
            return hx_failure();
        for (size_t row = 0; row < HX_MAX(count, 1); row++)
            memcpy((double *)(*numbers)->data + row * width,
                   source->rows + row * source->columns + first, width * sizeof(double));
        first += width;
    }
    return HX_OK;
}

static hx_status read_shared(hx_feed *feed, hx_feed_source *source, const columns *all)
{
    const hx_port *input = input_of(feed, source, 0);
    size_t width = source->reader->columns, done = 0, got = 1;
    bool fits = width == 1 || width == source->columns || input->shape.rank > 1;
    source->rows = hx_allocate(source->columns + width, sizeof(double));
    if (!source->rows)
        return hx_failure();
    for (; fits && got > 0 && done <= source->columns; done += got * width) {
        size_t at = done % source->columns;
        HX_TRY(hx_data_set_ranges(source->reader, all->low + at, all->high + at, width));
        HX_TRY(hx_data_read(source->reader, source->rows + done, 1, &got));
    }
    if (done == source->columns)
        return deal_out(feed, source, 0);
    return hx_bad_data(
        &source->reader->input,
        "it has %s%zu row(s) of %zu, and \"%s\" is one tensor for all samples, shaped "
        "%s",
        got > 0 ? "at least " : "", HX_MAX(done / width, got), width, input->name,
        hx_batch_text(&input->shape).chars);
}

/* Room grows with the rows that there are, which may be far fewer than the contract allows. */
static hx_status read_table(hx_feed *feed, hx_feed_source *source, size_t *rows)
{
    const hx_port *input = input_of(feed, source, 0);
    size_t most = input->shape.shape[0], capacity = 0, got = 1;
    for (*rows = 0; got > 0 && *rows <= most; *rows += got) {
        if (!hx_reserve(&source->rows, &capacity, *rows + 1, source->columns * sizeof(double)))
            return hx_failure();
        HX_TRY(hx_data_read(source->reader, source->rows + *rows * source->columns, 1, &got));
    }
    if (*rows == 0)
        return hx_bad_data(&source->reader->input, "there are no rows of numbers in it");
    if (*rows > most)
        return hx_bad_data(&source->reader->input,
                           "it has more than the %zu rows that the table \"%s\" may have; compile "
                           "for more rows",
                           most, input->name);
    return deal_out(feed, source, *rows);
}

static hx_status refuse_counts(const hx_feed *feed, const hx_feed_source *shorter, size_t rows,
                               const hx_feed_source *longer)
{
    return hx_fail(HX_ERROR_FORMAT,
                   "%s: %s ends after %zu rows, and %s has more; they must have the same rows, in "
                   "the same order",
                   feed->flow->call, name_of(shorter), rows, name_of(longer));
}

/* The rows that earlier sources gave, which a later one must give too. */
typedef struct tally {
    const hx_feed_source *source;
    size_t rows;
} tally;

static hx_status agree(const hx_feed *feed, tally *common, const hx_feed_source *source,
                       size_t rows)
{
    if (common->source && rows < common->rows)
        return refuse_counts(feed, source, feed->first + rows, common->source);
    if (common->source && rows > common->rows)
        return refuse_counts(feed, common->source, feed->first + common->rows, source);
    *common = (tally){source, rows};
    return HX_OK;
}

hx_status hx_feed_open(hx_feed *feed)
{
    tally tables = {0};
    for (size_t i = 0; i < feed->sources.count; i++) {
        hx_feed_source *source = &feed->sources.items[i];
        const hx_port *input = input_of(feed, source, 0);
        HX_CLEANUP(free_columns) columns all = {0};
        HX_TRY(list_columns(feed, source, &all));
        HX_TRY(open_source(feed, source, &all));
        size_t rows;
        if (input->per_sample) {
            source->rows = hx_allocate(feed->flow->lanes, source->columns * sizeof(double));
            HX_TRY(source->rows ? HX_OK : hx_failure());
        } else if (input->has_rows) {
            HX_TRY(read_table(feed, source, &rows));
            HX_TRY(agree(feed, &tables, source, rows));
        } else {
            HX_TRY(read_shared(feed, source, &all));
        }
    }
    return HX_OK;
}

hx_status hx_feed_next(hx_feed *feed, bool *found)
{
    feed->first += feed->samples;
    tally samples = {0};
    for (size_t i = 0; i < feed->sources.count; i++) {
        const hx_feed_source *source = &feed->sources.items[i];
        if (!input_of(feed, source, 0)->per_sample)
            continue;
        size_t rows;
        HX_TRY(hx_data_read(source->reader, source->rows, feed->flow->lanes, &rows));
        if (rows == 0 && feed->rounds == 0)
            return hx_bad_data(&source->reader->input, "there are no rows of numbers in it");
        HX_TRY(agree(feed, &samples, source, rows));
        if (rows > 0)
            HX_TRY(deal_out(feed, source, rows));
    }
    feed->samples = samples.rows;
    *found = feed->rounds++ == 0 || samples.rows > 0;
    return HX_OK;
}
