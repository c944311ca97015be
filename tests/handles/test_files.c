/* Bad handles and pointers, given to files and streams. */
#include "spoiling.h"

#include "group/group.h"

#include <stdio.h>

/* hx_save takes objects of many types, so only NULL is wrong for it here. */
static void of_files(void **state)
{
    (void)state;
    const char *path = "bad_handles.hx";
    const hx_save_options *save = HX_SAVE_OPTIONS();
    const hx_load_options *load = HX_LOAD_OPTIONS(.insecure = true);
    const hx_describe_options *describe = HX_DESCRIBE_OPTIONS();
    HX_AUTO hx_bytes *bytes = hx_save_to_memory(x, save);
    const void *data = hx_bytes_data(bytes);
    size_t size = hx_bytes_size(bytes);
    hx_file_kind kind;
    check_status(hx_save(pointer(x), pointer(path), pointer(save)));
    check_maker(hx_save_to_memory(pointer(x), pointer(save)));
    check_query(hx_bytes_data(handle(bytes)));
    check_query(hx_bytes_size(handle(bytes)));
    check_maker(hx_load(pointer(path), pointer(&kind), pointer(load)));
    check_maker(hx_load_value(pointer(path), pointer(load)));
    check_maker(hx_load_from_memory(pointer(data), size, pointer(&kind), pointer(load)));
    check_maker(hx_load_value_from_memory(pointer(data), size, pointer(load)));
    check_maker(hx_describe_file(pointer(path), pointer(describe)));
    check_maker(hx_describe_memory(pointer(data), size, pointer(describe)));
    assert_int_equal(remove(path), 0);
}

/* Each attempt gets a draft that is still empty. */
static hx_file_draft *new_draft(void)
{
    static hx_file_draft *draft;
    hx_saved_error error = hx_error_save();
    hx_release(draft);
    draft = hx_file_draft_create("/dev/null", HX_FILE_DRAFT_OPTIONS(.allow_stream = true));
    hx_error_restore(&error);
    return draft;
}

static void write_column(const char *path)
{
    HX_AUTO hx_file_draft *draft = hx_file_draft_create(path, HX_FILE_DRAFT_OPTIONS());
    assert_ok(hx_file_draft_write(draft, "x\n1\n", 4));
    assert_ok(hx_file_drafts_commit(&draft, 1));
}

static void of_drafts_and_data(void **state)
{
    (void)state;
    const char *path = "bad_handles.csv", *id;
    const hx_csv_options *csv = HX_CSV_OPTIONS();
    double row = 1;
    size_t rows;
    write_column(path);
    check_maker(hx_file_draft_create(pointer(path), pointer(HX_FILE_DRAFT_OPTIONS())));
    check_status(hx_file_draft_write(handle(new_draft()), pointer(path), 1));
    check_status(hx_file_draft_save(handle(new_draft()), pointer(x), pointer(HX_SAVE_OPTIONS())));
    check_status(hx_file_drafts_commit(pointer((hx_file_draft *[]){new_draft()}), 1));
    check_status(hx_file_drafts_commit((hx_file_draft *[]){handle(new_draft())}, 1));
    check_query(hx_file_draft_temporary_path(handle(new_draft())));

    HX_AUTO hx_data_reader *reader = hx_data_open(path, HX_COLUMNS(), csv);
    HX_AUTO hx_data_reader *ids = hx_data_open_ids(path, "x", csv);
    check_maker(hx_data_open(pointer(path), pointer(HX_COLUMNS()), pointer(csv)));
    check_maker(hx_data_open_ids(pointer(path), pointer("x"), pointer(csv)));
    check_query(hx_data_columns(handle(reader)));
    check_query(hx_data_column_name(handle(reader), 0));
    check_status(hx_data_read(handle(reader), pointer(&row), 1, pointer(&rows)));
    check_status(hx_data_read_id(handle(ids), pointer(&id)));

    HX_AUTO hx_data_writer *writer = hx_data_create(new_draft(), 1, HX_WRITE_OPTIONS());
    HX_AUTO hx_data_writer *labelled =
        hx_data_create(new_draft(), 1, HX_WRITE_OPTIONS(.names = &path, .id_name = "id"));
    check_maker(hx_data_create(handle(new_draft()), 1, pointer(HX_WRITE_OPTIONS())));
    check_status(hx_data_write(handle(writer), pointer(&row), 1));
    check_status(hx_data_write_with_id(handle(labelled), pointer("a"), pointer(&row)));
    check_status(hx_data_finish(handle(writer)));
    assert_int_equal(remove(path), 0);
}

static void of_streams(void **state)
{
    (void)state;
    const char *in = "bad_handles.in", *out = "bad_handles.out";
    const hx_data_file data = {.path = "bad_handles.csv"};
    const hx_stream_options *options = HX_STREAM_OPTIONS();
    const hx_formula_variable variable = {.name = "x", .high = 1};
    HX_AUTO hx_program *f = hx_semantic_formula(
        "y = x + x", HX_FORMULA_OPTIONS(.variables = &variable, .variable_count = 1));
    HX_AUTO hx_plan *plan = hx_compile_automatic(f, HX_AUTOMATIC_OPTIONS(.insecure_log_n = 10));
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    HX_AUTO hx_file_draft *inputs = hx_file_draft_create(in, HX_FILE_DRAFT_OPTIONS());
    HX_AUTO hx_file_draft *outputs = hx_file_draft_create(out, HX_FILE_DRAFT_OPTIONS());
    write_column(data.path);
    assert_ok(hx_encrypt_files(client, &data, 1, secret, inputs, options));
    assert_ok(hx_file_drafts_commit(&inputs, 1));
    assert_ok(hx_run_files(plan, &in, 1, keys, outputs, options));
    assert_ok(hx_file_drafts_commit(&outputs, 1));

    check_status(hx_encrypt_files(handle(client), pointer(&data), 1, handle(secret),
                                  handle(new_draft()), pointer(options)));
    check_status(hx_run_files(handle(plan), pointer(&in), 1, handle(keys), handle(new_draft()),
                              pointer(options)));
    check_status(hx_run_files(plan, &in, 1, keys, new_draft(),
                              HX_STREAM_OPTIONS(.device = optional(handle(cpu)))));
    check_status(hx_encrypt_files(client, &data, 1, secret, new_draft(),
                                  HX_STREAM_OPTIONS(.csv = optional(pointer(HX_CSV_OPTIONS())))));
    HX_AUTO hx_group *alone = hx_group_of_one();
    for (start_attempts(); next_attempt(); assert_ok(hx_group_resume(alone)))
        judge(is_the_error(hx_dist_run_files(handle(alone), handle(plan), pointer(&in), 1,
                                             handle(keys), handle(new_draft()), pointer(options))),
              "hx_dist_run_files");
    check_status(hx_decrypt_file(handle(client), pointer(out), handle(secret),
                                 &(hx_result_file){.draft = handle(new_draft())}, 1,
                                 pointer(options)));
    check_status(hx_decrypt_file_for_publication(
        handle(client), pointer(out), handle(secret),
        &(hx_result_file){.draft = handle(new_draft())}, 1,
        pointer(HX_PUBLISH_OPTIONS(.error_bound = 1e-3, .queries = 1, .statistical_bits = 1)),
        pointer(options)));
    check_status(hx_evaluate_files(handle(plan), pointer(&data), 1,
                                   pointer(&(hx_result_file){.draft = new_draft()}), 1,
                                   pointer(options)));
    check_status(hx_semantic_evaluate_files(handle(f), &(hx_data_file){.path = pointer(data.path)},
                                            1, &(hx_result_file){.draft = new_draft()}, 1,
                                            pointer(options)));
    check_maker(hx_semantic_calibrate_files(handle(f), pointer(&data), 1,
                                            pointer(HX_CALIBRATE_OPTIONS()), pointer(options)));
    HX_AUTO hx_chunks *chunks = hx_load_chunks(client, in);
    const hx_chunk *chunk = hx_chunks_at(chunks, 0);
    check_maker(hx_load_chunks(handle(client), pointer(in)));
    check_query(hx_chunks_count(handle(chunks)));
    check_query(hx_chunks_at(handle(chunks), 0));
    check_status(hx_save_chunks(handle(client), pointer(&chunk), 1, handle(new_draft())));
    check_status(hx_save_chunks(client, (const hx_chunk *[]){handle(chunk)}, 1, new_draft()));
    const hx_load_options *load = HX_LOAD_OPTIONS(.insecure = true);
    assert_ok(hx_save(plan, in, HX_SAVE_OPTIONS()));
    assert_ok(hx_save(keys, out, HX_SAVE_OPTIONS()));
    check_query(hx_file_kind_of(pointer(in)));
    check_maker(hx_load_client(pointer(in), pointer(load)));
    check_maker(hx_load_plan(pointer(in), pointer(load)));
    check_maker(hx_load_client_key(pointer(out), pointer(load)));
    HX_AUTO hx_extensions *set = hx_extensions_create();
    check_maker(
        hx_load_plan(in, HX_LOAD_OPTIONS(.insecure = true, .extensions = optional(handle(set)))));
    check_maker(hx_load_client_key(
        out, HX_LOAD_OPTIONS(.insecure = true, .client = optional(handle(client)))));
    HX_AUTO hx_bytes *of_plan = hx_save_to_memory(plan, HX_SAVE_OPTIONS());
    HX_AUTO hx_bytes *of_keys = hx_save_to_memory(keys, HX_SAVE_OPTIONS());
    HX_AUTO hx_bytes *of_chunk = hx_save_to_memory(chunk, HX_SAVE_OPTIONS());
    check_maker(hx_load_client_from_memory(pointer(hx_bytes_data(of_plan)), hx_bytes_size(of_plan),
                                           pointer(load)));
    check_maker(hx_load_plan_from_memory(pointer(hx_bytes_data(of_plan)), hx_bytes_size(of_plan),
                                         pointer(load)));
    check_maker(hx_load_client_key_from_memory(pointer(hx_bytes_data(of_keys)),
                                               hx_bytes_size(of_keys), pointer(load)));
    check_maker(hx_load_chunk_from_memory(pointer(hx_bytes_data(of_chunk)), hx_bytes_size(of_chunk),
                                          pointer(load)));
    assert_true(remove(in) == 0 && remove(out) == 0 && remove(data.path) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_files),
        cmocka_unit_test(of_drafts_and_data),
        cmocka_unit_test(of_streams),
    };
    return cmocka_run_group_tests(tests, make_operands, free_operands);
}
