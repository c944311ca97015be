/* Which file serves which input. */
#include "base/descriptor.h"
#include "base/text.h"
#include "io/stream/feed.h"

#include <string.h>

static bool have_same_rows(const hx_port *a, const hx_port *b)
{
    return a->per_sample == b->per_sample && a->has_rows == b->has_rows;
}

/* Inputs that find their columns by name share one reader, so that a pipe can serve them all. */
static hx_feed_source *shared_source(const hx_feed *feed, const hx_port *input,
                                     const hx_data_file *file)
{
    for (size_t i = 0; input->column_names && !file->column && i < feed->sources.count; i++) {
        hx_feed_source *source = &feed->sources.items[i];
        const hx_port *other = &feed->flow->inputs[source->inputs.items[0]];
        if (strcmp(source->path, file->path) == 0 && other->column_names && !source->column &&
            have_same_rows(input, other))
            return source;
    }
    return NULL;
}

static hx_status serve(hx_feed *feed, const hx_port *input, const hx_data_file *file)
{
    const hx_flow *flow = feed->flow;
    size_t index = (size_t)(input - flow->inputs);
    if (feed->given[index])
        return hx_fail(HX_ERROR_ARGUMENT, "%s: the input \"%s\" is given twice", flow->call,
                       input->name);
    if (file->column && hx_column_count(input) != 1)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: \"%s\" has %zu columns, so one cannot serve it",
                       flow->call, input->name, hx_column_count(input));
    feed->given[index] = true;
    hx_feed_source *source = shared_source(feed, input, file);
    if (!source) {
        hx_feed_source next = {.path = file->path, .column = file->column};
        if (!hx_append(&feed->sources, next))
            return hx_failure();
        source = &feed->sources.items[feed->sources.count - 1];
    }

    source->columns += hx_column_count(input);
    return hx_append(&source->inputs, index) ? HX_OK : hx_failure();
}

static hx_text *list_missing(const hx_feed *feed)
{
    hx_text *names = hx_text_create();
    for (size_t i = 0, listed = 0; i < feed->flow->input_count; i++)
        if (!feed->given[i])
            hx_print(names, "%s\"%s\"", listed++ ? ", " : "", feed->flow->inputs[i].name);
    return names;
}

static int precedence(const hx_port *input)
{
    return input->per_sample ? 2 : input->has_rows;
}

/* Its rows are samples, or else a table's, or else the one row of what is shared. */
static hx_status serve_the_rest(hx_feed *feed, const hx_data_file *file)
{
    const hx_flow *flow = feed->flow;
    const hx_port *last = NULL, *named = NULL;
    size_t left = 0;
    for (const hx_port *input = flow->inputs; input < flow->inputs + flow->input_count; input++)
        if (!feed->given[input - flow->inputs]) {
            left++;
            last = input;
            if (input->column_names && (!named || precedence(input) > precedence(named)))
                named = input;
        }
    if (left == 1)
        return serve(feed, last, file);
    if (!named || file->column) {
        HX_AUTO hx_text *names = list_missing(feed);
        return hx_fail(HX_ERROR_ARGUMENT, "%s: say which input %s is for, as in INPUT=%s; %s%s",
                       flow->call, hx_input_name(file->path), file->path,
                       left ? "there are " : "each has a file already", hx_text_so_far(names));
    }
    for (size_t i = 0; i < flow->input_count; i++)
        if (!feed->given[i] && flow->inputs[i].column_names &&
            have_same_rows(&flow->inputs[i], named))
            HX_TRY(serve(feed, &flow->inputs[i], file));
    return HX_OK;
}

static hx_status check_assignment(const hx_feed *feed, bool all)
{
    const hx_flow *flow = feed->flow;
    size_t from_stdin = flow->options.ids_path && strcmp(flow->options.ids_path, "-") == 0;
    for (size_t i = 0; i < feed->sources.count; i++)
        from_stdin += strcmp(feed->sources.items[i].path, "-") == 0;
    if (from_stdin > 1)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s: standard input would be read %zu times; put the data in a file",
                       flow->call, from_stdin);
    if (!all || !memchr(feed->given, false, flow->input_count))
        return HX_OK;
    HX_AUTO hx_text *names = list_missing(feed);
    return hx_fail(HX_ERROR_ARGUMENT, "%s: there is no file for %s; give one as INPUT=FILE",
                   flow->call, hx_text_so_far(names));
}

hx_status hx_feed_assign(hx_feed *feed, const hx_flow *flow, const hx_data_file *files,
                         size_t count, bool all)
{
    feed->flow = flow;
    feed->given = hx_allocate(flow->input_count, sizeof *feed->given);
    feed->numbers = hx_allocate(flow->input_count, sizeof(hx_tensor *));
    if (!feed->given || !feed->numbers || !hx_check_pointer(flow->call, "the list of files", files))
        return hx_failure();
    if (count == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "%s: there is no file of data", flow->call);
    const hx_data_file *bare = NULL;
    for (const hx_data_file *file = files; file < files + count; file++) {
        if (!hx_check_pointer(flow->call, "a file's path", file->path))
            return hx_failure();
        if (!file->input && bare)
            return hx_fail(HX_ERROR_ARGUMENT,
                           "%s: only one file can go without its input's name, and %s and %s do; "
                           "give them as INPUT=FILE",
                           flow->call, bare->path, file->path);
        if (!file->input) {
            bare = file;
            continue;
        }
        const hx_port *input = hx_flow_port(flow, file->input, false);
        HX_TRY(input ? serve(feed, input, file) : hx_failure());
    }
    if (bare)
        HX_TRY(serve_the_rest(feed, bare));
    return check_assignment(feed, all);
}
