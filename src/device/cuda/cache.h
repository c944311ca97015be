/* Compiled kernels on disk, shared by a user's processes. They lie in the folder `kernels` under
 * HELIOX_CACHE_DIR, or else under XDG_CACHE_HOME/heliox or ~/.cache/heliox.
 *
 * Entries are code that will run, so a folder that anyone else may enter is not used. Nothing here
 * is an error: without the cache, kernels are compiled again. */
#ifndef HX_DEVICE_CUDA_CACHE_H
#define HX_DEVICE_CUDA_CACHE_H

#include "base/digest.h"
#include "base/error.h"

#define HX_CACHE_BYTES ((size_t)256 << 20)

typedef struct hx_image {
    void *data; /* free it with hx_free */
    size_t bytes;
} hx_image;

/* A descriptor of the folder, for the caller to close; or -1, which the others take as empty. */
int hx_cache_open(void);

/* False if the entry is absent or damaged. */
HX_CHECKED bool hx_cache_read(int cache, const hx_digest *key, hx_image *image);

/* Readers see all of the entry or none. */
void hx_cache_write(int cache, const hx_digest *key, const hx_image *image);

/* Removes the entries that were used longest ago, until the rest fit in HX_CACHE_BYTES. */
void hx_cache_trim(int cache);

#endif
