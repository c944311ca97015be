#include "io/contract_record.h"

#include "io/record.h"
#include "semantic/client/checks.h"

#include <string.h>

/* Each is one past its enumerator, since entry 0 of a choice is not used. */
static const char *const sources[] = {[1 + HX_VIEW_NUMBERS] = "numbers",
                                      [1 + HX_VIEW_ROW_MASK] = "row_mask",
                                      [1 + HX_VIEW_ROW_WEIGHT] = "row_weight"};

static const char *const key_kinds[] = {[HX_RELINEARIZATION_KEY] = "relinearization",
                                        [HX_ROTATION_KEY] = "rotation",
                                        [HX_CONJUGATION_KEY] = "conjugation",
                                        [HX_RAISING_KEY] = "raising"};

/* ---- Writing ---- */

static json_t *views_json(const hx_slot_view *views, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const hx_slot_view *view = &views[i];
        json_t *axes = json_array();
        for (size_t axis = 0; axis < view->rank; axis++)
            hx_json_append(&axes, json_pack("{sI sI}", "extent", (json_int_t)view->extents[axis],
                                            "stride", (json_int_t)view->strides[axis]));
        hx_json_append(&list, json_pack("{ss si sI so}",                     //
                                        "source", sources[1 + view->source], //
                                        "depth", (int)view->depth,           //
                                        "offset", (json_int_t)view->offset,  //
                                        "axes", axes));
    }
    return list;
}

static json_t *finishing_json(const hx_finishing *how)
{
    return json_pack("{ss so sb}",                                           //
                     "finish", hx_finish_names[how->function],               //
                     "labels", hx_json_texts(how->labels, how->label_count), //
                     "text_labels", how->has_text);
}

static json_t *port_json(const hx_port *port)
{
    size_t named = port->column_names ? hx_column_count(port) : 0;
    return json_pack("{ss sb sb sb so so}",                                         //
                     "name", port->name,                                            //
                     "public", port->is_public,                                     //
                     "per_sample", port->per_sample,                                //
                     "has_rows", port->has_rows,                                    //
                     "shape", hx_json_numbers(port->shape.shape, port->shape.rank), //
                     "columns", hx_json_texts(port->column_names, named));
}

static json_t *ports_json(const hx_port *ports, size_t count, bool in_full)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const hx_port *port = &ports[i];
        json_t *record = hx_json_merged(port_json(port), finishing_json(&port->finishing));
        if (in_full)
            record = hx_json_merged(
                record, json_pack("{so so so}",                                             //
                                  "lows", hx_json_doubles(port->lows, port->range_count),   //
                                  "highs", hx_json_doubles(port->highs, port->range_count), //
                                  "views", views_json(port->views, port->view_count)));
        hx_json_append(&list, record);
    }
    return list;
}

static json_t *keys_json(const hx_contract *contract)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < contract->key_count; i++)
        hx_json_append(&keys,
                       json_pack("{ss si si}", "kind", key_kinds[contract->keys[i].kind], "step",
                                 contract->keys[i].step, "depth", (int)contract->keys[i].depth));
    return keys;
}

static json_t *contract_json(const hx_client *client, bool in_full)
{
    const hx_contract *contract = &client->contract;
    return json_pack("{ss sI sb so so so}",                                                     //
                     "digest", client->digest_text,                                             //
                     "lanes", (json_int_t)contract->lanes,                                      //
                     "calibrated", contract->is_calibrated,                                     //
                     "inputs", ports_json(contract->inputs, contract->input_count, in_full),    //
                     "outputs", ports_json(contract->outputs, contract->output_count, in_full), //
                     "keys", keys_json(contract));
}

json_t *hx_contract_record(const hx_client *client)
{
    const hx_contract *contract = &client->contract;
    return hx_json_merged(contract_json(client, true),
                          json_pack("{sI so so}",                                     //
                                    "width", (json_int_t)contract->width,             //
                                    "max_error", hx_json_double(contract->max_error), //
                                    "row_views",
                                    views_json(contract->row_views, contract->row_view_count)));
}

json_t *hx_describe_contract(const hx_client *client)
{
    return hx_json_merged(contract_json(client, false),
                          json_pack("{sf}", "max_error", client->contract.max_error));
}

/* ---- Reading ---- */

static void read_axis(hx_fields *fields, void *item)
{
    int64_t *axis = item;
    axis[0] = hx_field_count(fields, "extent");
    axis[1] = hx_field_integer(fields, "stride");
}

static void read_view(hx_fields *fields, void *item)
{
    hx_slot_view *view = item;
    view->source = hx_field_choice(fields, "source", sources, HX_COUNT(sources)) - 1;
    view->depth = hx_field_count(fields, "depth");
    view->offset = hx_field_count(fields, "offset");
    const int64_t *axes =
        hx_field_records(fields, "axes", 2 * sizeof *axes, read_axis, &view->rank);
    hx_require_field(fields, "axes", view->rank <= HX_MAX_VIEW_RANK);
    for (size_t axis = 0; axis < HX_MIN(view->rank, HX_MAX_VIEW_RANK); axis++) {
        view->extents[axis] = (size_t)axes[2 * axis];
        view->strides[axis] = axes[2 * axis + 1];
    }
}

/* The contract's own check trusts that there is a name for each column. */
static bool names_every_column(const hx_port *port, size_t names)
{
    size_t columns = 1;
    for (size_t axis = port->has_rows; axis < port->shape.rank; axis++)
        if (__builtin_mul_overflow(columns, port->shape.shape[axis], &columns))
            return false;
    return names == columns;
}

static void read_finishing(hx_fields *fields, hx_finishing *how)
{
    const char *function = hx_field_text(fields, "finish");
    while (function && how->function < HX_FINISH_ARGMAX &&
           strcmp(function, hx_finish_names[how->function]) != 0)
        how->function++;
    hx_require_field(fields, "finish",
                     function && strcmp(function, hx_finish_names[how->function]) == 0);
    how->labels = hx_field_texts(fields, "labels", &how->label_count);
    how->has_text = hx_field_flag(fields, "text_labels");
}

static void read_port(hx_fields *fields, void *item)
{
    hx_port *port = item;
    size_t names, highs;
    port->name = hx_field_text(fields, "name");
    port->is_public = hx_field_flag(fields, "public");
    port->per_sample = hx_field_flag(fields, "per_sample");
    port->has_rows = hx_field_flag(fields, "has_rows");
    port->shape.rank = hx_field_numbers(fields, "shape", port->shape.shape, HX_MAX_TENSOR_RANK);
    port->column_names = hx_field_texts(fields, "columns", &names);
    hx_require_field(fields, "columns", names == 0 || names_every_column(port, names));
    read_finishing(fields, &port->finishing);
    port->lows = hx_field_all_doubles(fields, "lows", &port->range_count);
    port->highs = hx_field_all_doubles(fields, "highs", &highs);
    hx_require_field(fields, "highs", highs == port->range_count);
    port->views =
        hx_field_records(fields, "views", sizeof(hx_slot_view), read_view, &port->view_count);
}

static void read_key(hx_fields *fields, void *item)
{
    hx_key_need *key = item;
    key->step = hx_field_integer(fields, "step");
    key->kind = (hx_kind)hx_field_choice(fields, "kind", key_kinds, HX_COUNT(key_kinds));
    key->depth = hx_field_count(fields, "depth");
}

hx_client *hx_read_contract_record(const hx_container *file, const hx_params *params)
{
    HX_CLEANUP(hx_arena_clear) hx_arena arena = {0};
    hx_fields fields = hx_fields_open(file, HX_CONTRACT_RECORD);
    fields.arena = &arena;
    hx_digest digest;
    hx_field_bytes(&fields, "digest", digest.bytes, sizeof digest.bytes);
    hx_contract contract = {.params = params};
    contract.width = hx_field_count(&fields, "width");
    contract.lanes = hx_field_count(&fields, "lanes");
    contract.max_error = hx_field_double(&fields, "max_error");
    contract.is_calibrated = hx_field_flag(&fields, "calibrated");
    contract.inputs =
        hx_field_records(&fields, "inputs", sizeof(hx_port), read_port, &contract.input_count);
    contract.outputs =
        hx_field_records(&fields, "outputs", sizeof(hx_port), read_port, &contract.output_count);
    contract.row_views = hx_field_records(&fields, "row_views", sizeof(hx_slot_view), read_view,
                                          &contract.row_view_count);
    contract.keys =
        hx_field_records(&fields, "keys", sizeof(hx_key_need), read_key, &contract.key_count);
    if (hx_fields_finish(&fields) != HX_OK)
        return NULL;
    HX_AUTO hx_client *client = hx_client_create(&contract);
    if (!client)
        hx_blame_file(file);
    else if (memcmp(&digest, &client->digest, sizeof digest) != 0)
        (void)hx_bad_file(file, "the contract has been altered: it does not have the digest that "
                                "it states; get the file again");
    else
        return hx_take(&client);
    return NULL;
}
