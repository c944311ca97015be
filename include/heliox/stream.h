/* The calls of client.h, from file to file: any number of samples, one chunk in memory at a time.
 *
 *     HX_AUTO hx_file_draft *out = hx_file_draft_create("in.hx", HX_FILE_DRAFT_OPTIONS());
 *     const hx_data_file data = {.input = "x", .path = "data.csv"};
 *     if (hx_encrypt_files(client, &data, 1, secret, out, HX_STREAM_OPTIONS()) == HX_OK)
 *         status = hx_file_drafts_commit(&out, 1);
 *
 * Each call fills empty drafts, which the caller commits. A draft that a failed or cancelled call
 * has begun cannot be committed. Any path that is read may be a pipe, and "-" is standard input. */
#ifndef HELIOX_STREAM_H
#define HELIOX_STREAM_H

#include <heliox/data.h>
#include <heliox/group.h>
#include <heliox/semantic.h>

HX_BEGIN_DECLARATIONS

/* A CSV or .npy file, with one sample, or one row of a table, in each row. */
typedef struct hx_data_file {
    const char *input; /* NULL for every other input that names its columns, or the only one */
    const char *path;
    const char *column; /* the CSV column for an input of one number; NULL for the contract's */
} hx_data_file;

/* Outputs that share a file stand side by side, and one that has no rows is repeated in each. */
typedef struct hx_result_file {
    const char *output; /* NULL for every output that has no file of its own */
    hx_file_draft *draft;
} hx_result_file;

typedef struct hx_stream_options {
    size_t size;
    hx_progress progress;      /* counts samples */
    const hx_csv_options *csv; /* of each CSV file that is read; the defaults if NULL */
    hx_device *device;         /* that runs a plan; "cpu" by default */

    hx_data_format format; /* of results */
    unsigned significant_digits;
    const char *ids_path, *ids_column; /* a CSV column to put before them, row by row */

    size_t memory; /* a budget in bytes of the device, as in hx_server_create_within */
} hx_stream_options;
#define HX_STREAM_OPTIONS(...) HX_OPTIONS(hx_stream_options, __VA_ARGS__)

/* Any of the inputs, with the secret or the public key. The second is for public inputs alone. */
HX_API HX_CHECKED hx_status hx_encrypt_files(const hx_client *client, const hx_data_file *files,
                                             size_t count, const hx_client_key *key,
                                             hx_file_draft *out, const hx_stream_options *options);
HX_API HX_CHECKED hx_status hx_encode_files(const hx_client *client, const hx_data_file *files,
                                            size_t count, hx_file_draft *out,
                                            const hx_stream_options *options);

/* The files hold each input once between them, and agree in their samples and rows; that is checked
 * before anything runs. Inputs that are not per sample are loaded once, and stay on the device
 * as far as a budget lets them. */
HX_API HX_CHECKED hx_status hx_run_files(const hx_plan *plan, const char *const *paths,
                                         size_t count, const hx_client_key *keys,
                                         hx_file_draft *out, const hx_stream_options *options);

/* The same as a collective, which writes the same bytes. Of K ranks, rank r runs chunks r, r + K
 * and so on, by default on the group's device. Each reads the same plan, keys and files for itself.
 * `out` is read only on rank 0. */
HX_API HX_CHECKED hx_status hx_dist_run_files(hx_group *group, const hx_plan *plan,
                                              const char *const *paths, size_t count,
                                              const hx_client_key *keys, hx_file_draft *out,
                                              const hx_stream_options *options);

HX_API HX_CHECKED hx_status hx_decrypt_file(const hx_client *client, const char *path,
                                            const hx_client_key *secret,
                                            const hx_result_file *results, size_t result_count,
                                            const hx_stream_options *options);

/* For results that others will see. A file of more ciphertexts than the queries is refused whole.
 */
HX_API HX_CHECKED hx_status hx_decrypt_file_for_publication(
    const hx_client *client, const char *path, const hx_client_key *secret,
    const hx_result_file *results, size_t result_count, const hx_publish_options *publish,
    const hx_stream_options *options);

/* Makes keys, and does all three. The second computes a semantic Program in the clear instead. */
HX_API HX_CHECKED hx_status hx_evaluate_files(const hx_plan *plan, const hx_data_file *files,
                                              size_t count, const hx_result_file *results,
                                              size_t result_count,
                                              const hx_stream_options *options);
HX_API HX_CHECKED hx_status hx_semantic_evaluate_files(const hx_program *function,
                                                       const hx_data_file *files, size_t count,
                                                       const hx_result_file *results,
                                                       size_t result_count,
                                                       const hx_stream_options *options);

/* hx_semantic_calibrate, on files. An input that names no columns takes the names of its header. */
HX_API HX_CHECKED hx_program *hx_semantic_calibrate_files(const hx_program *function,
                                                          const hx_data_file *files, size_t count,
                                                          const hx_calibrate_options *calibration,
                                                          const hx_stream_options *options);

/* ---- The same files, with all their chunks in memory ---- */

/* Some inputs, or all outputs: first those that are not per sample, and then the others for each
 * round of samples, in the contract's order. All rounds but the last are full. */
HX_API HX_CHECKED hx_status hx_save_chunks(const hx_client *client, const hx_chunk *const *chunks,
                                           size_t count, hx_file_draft *out);

typedef struct hx_chunks hx_chunks;

/* Inputs or outputs, in that order. */
HX_API HX_CHECKED hx_chunks *hx_load_chunks(const hx_client *client, const char *path);
HX_API size_t hx_chunks_count(const hx_chunks *chunks);
HX_API const hx_chunk *hx_chunks_at(const hx_chunks *chunks, size_t index); /* borrowed */

HX_END_DECLARATIONS
#endif
