#include "client.h"

bool encrypt_images(const hx_client *client, const images *test, const hx_client_key *secret,
                    message *request)
{
    size_t shape[] = {test->count, WIDTH + 1};
    HX_AUTO hx_tensor *table = hx_tensor_create(HX_FLOAT64, test->rows, shape, 2);
    HX_AUTO hx_tensor *pixels = hx_tensor_slice(table, 1, 0, WIDTH, 1);
    size_t most = hx_client_chunk_samples(client);
    for (size_t first = 0; first < test->count; first += most) {
        size_t count = test->count - first < most ? test->count - first : most;
        HX_AUTO hx_tensor *some = hx_tensor_slice(pixels, 0, first, count, 1);
        hx_chunk *chunk = hx_client_encrypt(client, "pixels", some, secret, HX_ENCRYPT_OPTIONS());
        if (!chunk)
            return false;
        request->chunks[request->count++] = chunk;
    }
    return true;
}

bool decrypt_scores(const hx_client *client, const message *reply, const hx_client_key *secret,
                    scores *out)
{
    for (size_t i = 0, first = 0; i < reply->count; i++) {
        HX_AUTO hx_tensor *some = hx_client_decrypt(client, reply->chunks[i], secret);
        if (hx_tensor_read(some, out->of_image[first], hx_tensor_bytes(some)) != HX_OK)
            return false;
        first += hx_chunk_samples(reply->chunks[i]);
    }
    return true;
}
