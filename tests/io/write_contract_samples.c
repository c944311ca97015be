/* Writes the files that test_contracts.c reads into the current folder, as write_samples.c does. */
#include <heliox/heliox.h>
#include <stdio.h>
#include <stdlib.h>

#define DRAFT HX_FILE_DRAFT_OPTIONS()

static void check(hx_status status)
{
    if (status != HX_OK) {
        (void)fprintf(stderr, "%s\n", hx_error_message());
        exit(EXIT_FAILURE);
    }
}

/* (left, right) to (left, right) W + left * right, with W = ((1, -1), (0.5, 1.5)). */
static hx_program *model(void)
{
    HX_AUTO hx_program *f = hx_semantic_create();
    HX_AUTO hx_value *x = hx_semantic_input(
        f, "x",
        HX_SEMANTIC_INPUT(.shape = (size_t[]){2}, .rank = 1, .lows = (double[]){-1, -2},
                          .highs = (double[]){1, 2}, .columns = (const char *[]){"left", "right"}));
    HX_AUTO hx_tensor *numbers =
        hx_tensor_create(HX_FLOAT64, (double[]){1, -1, 0.5, 1.5}, (size_t[]){2, 2}, 2);
    HX_AUTO hx_value *weights = hx_semantic_constant(f, numbers);
    HX_AUTO hx_value *linear = hx_semantic_matmul(x, weights);
    HX_AUTO hx_value *swapped = hx_semantic_roll(x, 1, 0);
    HX_AUTO hx_value *product = hx_semantic_multiply(x, swapped);
    HX_AUTO hx_value *y = hx_semantic_add(linear, product);
    return hx_retain(hx_semantic_output(f, "y", y));
}

static void write_streams(const hx_plan *plan, const hx_client_key *secret,
                          const hx_client_key *keys)
{
    static const char rows[] = "left,right\n0.5,-1\n0,2\n";
    const hx_data_file data = {.path = "model.csv"};
    HX_AUTO hx_file_draft *table = hx_file_draft_create(data.path, DRAFT);
    check(hx_file_draft_write(table, rows, sizeof rows - 1));
    check(hx_file_drafts_commit(&table, 1));
    HX_AUTO hx_file_draft *in = hx_file_draft_create("model.inputs", DRAFT);
    check(hx_encrypt_files(hx_plan_client(plan), &data, 1, secret, in, HX_STREAM_OPTIONS()));
    check(hx_file_drafts_commit(&in, 1));
    HX_AUTO hx_file_draft *out = hx_file_draft_create("model.outputs", DRAFT);
    check(hx_run_files(plan, (const char *[]){"model.inputs"}, 1, keys, out, HX_STREAM_OPTIONS()));
    check(hx_file_drafts_commit(&out, 1));
    (void)remove(data.path);
}

int main(void)
{
    HX_AUTO hx_program *f = model();
    HX_AUTO hx_plan *plan = hx_compile_automatic(
        f, HX_AUTOMATIC_OPTIONS(.max_error = 0.01, .batch = 2, .insecure_log_n = 10));
    const hx_client *client = hx_plan_client(plan);
    HX_AUTO hx_client_key *secret = hx_client_secret_key(client);
    HX_AUTO hx_client_key *keys = hx_client_evaluation_keys(client, secret, HX_KEYGEN_OPTIONS());
    HX_AUTO hx_tensor *row = hx_tensor_vector((double[]){0.5, -1}, 2);
    HX_AUTO hx_chunk *chunk = hx_client_encrypt(client, "x", row, secret, HX_ENCRYPT_OPTIONS());
    check(hx_save(plan, "model.plan", HX_SAVE_OPTIONS()));
    check(hx_save(client, "model.client", HX_SAVE_OPTIONS()));
    check(hx_save(secret, "model.key", HX_SAVE_OPTIONS(.replace_secret_key = true)));
    check(hx_save(keys, "model.keys", HX_SAVE_OPTIONS()));
    check(hx_save(chunk, "model.chunk", HX_SAVE_OPTIONS()));
    write_streams(plan, secret, keys);
    return EXIT_SUCCESS;
}
