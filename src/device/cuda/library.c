#include "device/cuda/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reports why the first path failed, since that is the one to expect. */
static void *open_first(const hx_library *library, const char *const *paths)
{
    char reason[HX_MESSAGE_BYTES] = "";
    for (size_t i = 0; paths[i]; i++) {
        void *handle = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        if (handle)
            return handle;
        if (i == 0)
            (void)snprintf(reason, sizeof reason, "%s", dlerror());
    }
    return hx_fail_null(HX_ERROR_DEVICE,
                        "cuda: cannot load %s (%s); install it, give its path in %s, or use the "
                        "device \"cpu\"",
                        library->title, reason, library->variable);
}

hx_status hx_library_load(const hx_library *library)
{
    const char *given[] = {secure_getenv(library->variable), NULL};
    void *handle = open_first(library, given[0] && given[0][0] ? given : library->paths);
    if (!handle)
        return HX_ERROR_DEVICE;
    for (const hx_import *import = library->imports; import->name; import++) {
        void *address = dlsym(handle, import->name);
        if (!address)
            return hx_fail(HX_ERROR_DEVICE,
                           "cuda: %s lacks a function (%s); update it, or give its path in %s",
                           library->title, dlerror(), library->variable);
        memcpy(import->pointer, &address, sizeof address);
    }
    return HX_OK;
}
