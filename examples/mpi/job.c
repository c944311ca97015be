#include "job.h"

#include <heliox/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hx_value *encrypt_numbers(hx_engine *engine, const double *numbers, const size_t *shape,
                          size_t rank, const hx_key *secret, hx_device *device)
{
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_FLOAT64, numbers, shape, rank);
    HX_AUTO hx_value *plaintext = hx_encode(engine, message, HX_ENCODE_OPTIONS());
    HX_AUTO hx_value *ciphertext = hx_encrypt(engine, plaintext, secret);
    return hx_value_to(ciphertext, device);
}

hx_tensor *decrypt_numbers(hx_engine *engine, const hx_value *ciphertext, const hx_key *secret)
{
    HX_AUTO hx_value *plaintext = hx_decrypt(engine, ciphertext, secret);
    return hx_decode(engine, plaintext);
}

hx_status check_same_words(const hx_value *together, const hx_value *alone)
{
    HX_AUTO hx_bytes *a = hx_save_to_memory(together, HX_SAVE_OPTIONS());
    HX_AUTO hx_bytes *b = hx_save_to_memory(alone, HX_SAVE_OPTIONS());
    if (!a || !b)
        return hx_error_code();
    return hx_bytes_size(a) == hx_bytes_size(b) &&
                   memcmp(hx_bytes_data(a), hx_bytes_data(b), hx_bytes_size(a)) == 0
               ? HX_OK
               : hx_error_set(HX_ERROR_STATE, "the ranks' words are not those of one process");
}

static hx_status work(const char *device)
{
    HX_AUTO hx_group *group = hx_mpi_group(MPI_COMM_WORLD, HX_GROUP_OPTIONS(.device = device));
    HX_AUTO hx_params *params = hx_params_preset("n13-s40-d2");
    HX_AUTO hx_engine *engine = hx_group_engine(group, params, HX_ENGINE_OPTIONS());
    return hx_group_agree(group, engine ? run_example(group, engine) : hx_error_code());
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hx_status status = work(argc > 1 ? argv[1] : "cpu");
    if (status != HX_OK && rank == 0)
        (void)fprintf(stderr, "%s\n", hx_error_message());
    MPI_Finalize();
    return status == HX_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
