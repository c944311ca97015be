#include "client.h"

hx_keys *make_keys(hx_engine *engine, const hx_key *secret, hx_device *device)
{
    HX_AUTO hx_keys *keys = hx_evaluation_keys(engine, rotation_steps, BABY_STEPS + 1, secret,
                                               HX_KEY_OPTIONS(.depth = INPUT_DEPTH));
    return hx_keys_to(keys, device);
}

hx_value *encrypt_images(hx_engine *engine, const images *test, const hx_key *secret,
                         hx_device *device)
{
    static double slots[MAX_IMAGES / LANES][WIDTH][LANES];
    for (size_t image = 0; image < test->count; image++)
        for (size_t pixel = 0; pixel < WIDTH; pixel++)
            slots[image / LANES][pixel][image % LANES] = test->rows[image][pixel];

    size_t shape[] = {(test->count + LANES - 1) / LANES, SLOTS};
    HX_AUTO hx_tensor *message = hx_tensor_create(HX_FLOAT64, slots, shape, 2);
    HX_AUTO hx_value *plain = hx_encode(engine, message, HX_ENCODE_OPTIONS(.depth = INPUT_DEPTH));
    HX_AUTO hx_value *encrypted = hx_encrypt(engine, plain, secret);
    return hx_value_to(encrypted, device);
}

bool decrypt_scores(hx_engine *engine, const hx_value *encrypted, const hx_key *secret, scores *out)
{
    static double slots[MAX_IMAGES / LANES][WIDTH][LANES];
    HX_AUTO hx_value *plain = hx_decrypt(engine, encrypted, secret);
    HX_AUTO hx_tensor *message = hx_decode(engine, plain);
    if (hx_tensor_read(message, slots, sizeof slots) != HX_OK)
        return false;

    for (size_t image = 0; image < MAX_IMAGES; image++)
        for (size_t digit = 0; digit < CLASSES; digit++)
            out->of_image[image][digit] = slots[image / LANES][digit][image % LANES];
    return true;
}
