#include "io/stream/results.h"

#include "base/text.h"
#include "io/data/reader.h"
#include "io/data/writer.h"

#include <string.h>

void hx_results_clear(hx_results *results)
{
    for (size_t i = 0; i < results->sink_count; i++) {
        hx_result_sink *sink = &results->sinks[i];
        hx_release(sink->ids);
        hx_release(sink->writer);
        hx_free(sink->outputs.items);
        hx_free(sink->row);
    }
    for (size_t i = 0; results->numbers && i < results->flow->output_count; i++)
        hx_release(results->numbers[i]);
    hx_free(results->numbers);
    hx_free(results->sinks);
}

static hx_row_meaning meaning_of(const hx_port *output)
{
    if (output->per_sample || output->has_rows)
        return output->per_sample ? HX_SAMPLE_ROWS : HX_TABLE_ROWS;
    return output->shape.rank > 1 ? HX_MATRIX_ROWS : HX_ONE_ROW;
}

/* ---- Which file takes which output ---- */

static bool has_own_file(const hx_port *output, const hx_result_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i].output && strcmp(files[i].output, output->name) == 0)
            return true;
    return false;
}

static hx_status choose_outputs(const hx_flow *flow, const hx_result_file *files, size_t count,
                                size_t index, hx_result_sink *sink)
{
    const char *name = files[index].output;
    sink->draft = files[index].draft;
    HX_TRY(hx_file_draft_use(flow->call, sink->draft, true));
    if (name && !hx_flow_port(flow, name, true))
        return hx_failure();
    for (size_t i = 0; i < flow->output_count; i++) {
        const hx_port *output = &flow->outputs[i];
        if (name ? strcmp(name, output->name) != 0 : has_own_file(output, files, count))
            continue;
        if (!hx_append(&sink->outputs, i))
            return hx_failure();
        sink->meaning = HX_MAX(sink->meaning, meaning_of(output));
    }
    if (sink->meaning == HX_MATRIX_ROWS && sink->outputs.count > 1)
        sink->meaning = HX_ONE_ROW;
    if (sink->outputs.count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: no output is left for %s; each has its own file",
                       flow->call, sink->draft->path);
    return HX_OK;
}

/* Ids go with the samples if there are any, and otherwise with a table's rows. */
static hx_status open_ids(hx_results *results)
{
    const hx_flow *flow = results->flow;
    hx_row_meaning meaning = HX_TABLE_ROWS;
    for (size_t i = 0; i < flow->output_count; i++)
        meaning = HX_MAX(meaning, meaning_of(&flow->outputs[i]));
    bool used = false;
    for (hx_result_sink *sink = results->sinks; sink < results->sinks + results->sink_count;
         sink++) {
        if (sink->meaning != meaning || hx_format_for(sink->draft, flow->options.format) != HX_CSV)
            continue;
        sink->ids = hx_data_open_ids_for(flow->call, flow->options.ids_path,
                                         flow->options.ids_column, flow->options.csv);
        if (!sink->ids)
            return hx_failure();
        used = true;
    }
    return used ? HX_OK
                : hx_fail(HX_ERROR_ARGUMENT,
                          "%s: ids go only into a CSV file that has a row for each sample, or for "
                          "each row of a table",
                          flow->call);
}

hx_status hx_results_open(hx_results *results, const hx_flow *flow, const hx_result_file *files,
                          size_t count)
{
    results->flow = flow;
    results->numbers = hx_allocate(flow->output_count, sizeof(hx_tensor *));
    results->sinks = hx_allocate(count, sizeof *results->sinks);
    if (!results->numbers || !results->sinks ||
        !hx_check_pointer(flow->call, "the list of results", files))
        return hx_failure();
    if (count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: there is no file for the results", flow->call);
    results->sink_count = count;
    for (size_t i = 0; i < count; i++)
        HX_TRY(choose_outputs(flow, files, count, i, &results->sinks[i]));
    return flow->options.ids_path ? open_ids(results) : HX_OK;
}

hx_status hx_results_put(hx_results *results, const hx_port *output, const hx_tensor *numbers)
{
    const hx_tensor **latest = &results->numbers[output - results->flow->outputs];
    hx_release(*latest);
    *latest = hx_retain(numbers);
    return numbers ? HX_OK : hx_failure();
}

/* ---- Writing ---- */

/* An output's share of each row of a file. */
typedef struct share {
    const hx_port *port;
    const double *numbers;
    size_t rows; /* 0 if the same numbers stand in every row */
    const size_t *shape;
    size_t rank, width;
} share;

static share share_of(const hx_results *results, const hx_result_sink *sink, size_t index)
{
    const hx_port *port = &results->flow->outputs[sink->outputs.items[index]];
    const hx_tensor *numbers = results->numbers[sink->outputs.items[index]];
    size_t varies = sink->meaning != HX_ONE_ROW && meaning_of(port) == sink->meaning;
    share part = {port,
                  numbers->data,
                  varies ? numbers->shape[0] : 0,
                  numbers->shape + varies,
                  numbers->rank - varies,
                  1};
    for (size_t axis = 0; axis < part.rank; axis++)
        part.width *= part.shape[axis];
    return part;
}

/* Such as y, y[2][0], or y[setosa]. */
static const char *name_column(const share *part, size_t column, hx_arena *arena)
{
    if (part->port->column_names && part->width == hx_column_count(part->port))
        return part->port->column_names[column];
    const hx_finishing *how = &part->port->finishing;
    HX_AUTO hx_text *name = hx_text_create();
    hx_print(name, "%s", part->port->name);
    for (size_t axis = 0, inner = part->width; axis < part->rank; axis++) {
        inner /= part->shape[axis];
        size_t index = column / inner % part->shape[axis];
        if (how->labels && how->function != HX_FINISH_ARGMAX && axis + 1 == part->rank)
            hx_print(name, "[%s]", how->labels[index]);
        else
            hx_print(name, "[%zu]", index);
    }
    return name && !name->failed ? hx_arena_copy(arena, name->chars, name->length + 1) : NULL;
}

static hx_status mark_labels(const hx_results *results, hx_result_sink *sink)
{
    for (size_t i = 0, first = 0; i < sink->outputs.count; i++) {
        share part = share_of(results, sink, i);
        const hx_finishing *how = &part.port->finishing;
        if (how->function == HX_FINISH_ARGMAX)
            HX_TRY(hx_data_mark_labels(sink->writer, first, part.width,
                                       how->has_text ? how->labels : NULL));
        first += part.width;
    }
    return HX_OK;
}

static hx_status begin_file(const hx_results *results, hx_result_sink *sink)
{
    const hx_flow *flow = results->flow;
    size_t width = 0;
    for (size_t i = 0; i < sink->outputs.count; i++)
        width += share_of(results, sink, i).width;
    HX_CLEANUP(hx_arena_clear) hx_arena arena = {0};
    HX_LOCAL const char **names = hx_allocate(width, sizeof *names);
    sink->row = hx_allocate(width, sizeof *sink->row);
    if (!names || !sink->row)
        return hx_failure();
    for (size_t i = 0, next = 0; i < sink->outputs.count; i++) {
        share part = share_of(results, sink, i);
        for (size_t column = 0; column < part.width; column++) {
            names[next] = name_column(&part, column, &arena);
            HX_TRY(names[next++] ? HX_OK : hx_failure());
        }
    }
    share only = sink->outputs.count == 1 ? share_of(results, sink, 0) : (share){0};
    sink->writer =
        hx_data_create_for(flow->call, sink->draft, width,
                           HX_WRITE_OPTIONS(.format = flow->options.format, .names = names,
                                            .id_name = sink->ids ? flow->options.ids_column : NULL,
                                            .significant_digits = flow->options.significant_digits,
                                            .shape = only.shape, .rank = only.rank,
                                            .one_row = sink->meaning == HX_ONE_ROW));
    return sink->writer ? mark_labels(results, sink) : hx_failure();
}

static hx_status refuse_ids(const hx_result_sink *sink, const char *which)
{
    return hx_bad_data(&sink->ids->input,
                       "after %zu rows, %s; take the ids from the file that was encrypted",
                       sink->rows, which);
}

static hx_status write_row(hx_result_sink *sink)
{
    if (!sink->ids)
        return hx_data_write(sink->writer, sink->row, 1);
    const char *id;
    HX_TRY(hx_data_read_id(sink->ids, &id));
    return id ? hx_data_write_with_id(sink->writer, id, sink->row)
              : refuse_ids(sink, "its ids end and the results go on");
}

static hx_status write_round(const hx_results *results, hx_result_sink *sink)
{
    for (size_t row = 0, rows = 1; row < rows; row++, sink->rows++) {
        double *next = sink->row;
        for (size_t i = 0; i < sink->outputs.count; i++) {
            share part = share_of(results, sink, i);
            rows = HX_MAX(rows, part.rows);
            memcpy(next, part.numbers + (part.rows ? row * part.width : 0),
                   part.width * sizeof *next);
            next += part.width;
        }
        HX_TRY(write_row(sink));
    }
    return HX_OK;
}

hx_status hx_results_write(hx_results *results)
{
    for (hx_result_sink *sink = results->sinks; sink < results->sinks + results->sink_count;
         sink++) {
        if (sink->writer && sink->meaning != HX_SAMPLE_ROWS)
            continue;
        if (!sink->writer)
            HX_TRY(begin_file(results, sink));
        HX_TRY(write_round(results, sink));
    }
    return HX_OK;
}

hx_status hx_results_finish(hx_results *results)
{
    for (size_t i = 0; i < results->sink_count; i++) {
        const char *id = NULL;
        if (results->sinks[i].ids)
            HX_TRY(hx_data_read_id(results->sinks[i].ids, &id));
        if (id)
            return refuse_ids(&results->sinks[i], "the results end and its ids go on");
    }
    for (size_t i = 0; i < results->sink_count; i++)
        HX_TRY(hx_data_finish(results->sinks[i].writer));
    return HX_OK;
}
