/* Libraries that are loaded at run time, so that Heliox builds and runs without them. */
#ifndef HX_DEVICE_CUDA_LIBRARY_H
#define HX_DEVICE_CUDA_LIBRARY_H

#include "base/error.h"

typedef struct hx_import {
    const char *name;
    void *pointer; /* the address of a function pointer */
} hx_import;

typedef struct hx_library {
    const char *title;        /* for messages */
    const char *variable;     /* of the environment; where set, it replaces `paths` */
    const char *const *paths; /* tried in order, up to a NULL */
    const hx_import *imports; /* up to one with no name */
} hx_library;

/* Sets every import. The library is never unloaded. */
HX_CHECKED hx_status hx_library_load(const hx_library *library);

#endif
