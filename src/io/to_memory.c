#include "io/destination.h"

#include <string.h>

struct hx_bytes {
    hx_object object;
    hx_buffer *buffer;
    size_t size;
};

static void destroy_bytes(void *object)
{
    hx_release(((hx_bytes *)object)->buffer);
}

static const hx_class bytes_class = {.name = "hx_bytes", .destroy = destroy_bytes};

static hx_status append(void *context, const void *data, size_t size)
{
    hx_bytes *bytes = context;
    memcpy((char *)bytes->buffer->data + bytes->size, data, size);
    bytes->size += size;
    return HX_OK;
}

hx_bytes *hx_write_to_memory(const hx_output *output)
{
    HX_AUTO hx_bytes *bytes = hx_object_create(&bytes_class, sizeof *bytes);
    if (!bytes)
        return NULL;
    bytes->buffer = hx_buffer_create(hx_host(), output->file->file_bytes, output->secrecy);
    if (!bytes->buffer ||
        hx_container_write(output->file, output->fill, output->context, append, bytes) != HX_OK)
        return NULL;
    return hx_take(&bytes);
}

const void *hx_bytes_data(const hx_bytes *bytes)
{
    return hx_check("bytes_data", bytes, &bytes_class) ? bytes->buffer->data : NULL;
}

size_t hx_bytes_size(const hx_bytes *bytes)
{
    return hx_check("bytes_size", bytes, &bytes_class) ? bytes->size : 0;
}
