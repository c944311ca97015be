/* The part of NVIDIA's driver API that Heliox uses, declared here so that no toolkit is needed to
 * build. Device addresses are 64-bit integers there, and pointers of the same size here. */
#ifndef HX_DEVICE_CUDA_DRIVER_H
#define HX_DEVICE_CUDA_DRIVER_H

#include "base/error.h"

typedef int hx_cu_result;

enum {
    HX_CU_SUCCESS = 0,
    HX_CU_OUT_OF_MEMORY = 2,
    HX_CU_NOT_READY = 600,

    HX_CU_STREAM_PER_THREAD = 2, /* a handle */
    HX_CU_STREAM_NON_BLOCKING = 1,
    HX_CU_EVENT_UNTIMED = 2,
    HX_CU_PIN_PORTABLE = 1,

    HX_CU_DEVICE_MULTIPROCESSORS = 16,
    HX_CU_DEVICE_MAJOR = 75,
    HX_CU_DEVICE_MINOR = 76,
    HX_CU_DEVICE_SHARED_PER_BLOCK_OPT_IN = 97,

    HX_CU_FUNCTION_STATIC_SHARED = 1,
    HX_CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,

    HX_CU_LAUNCH_PROGRAMMATIC = 6,
    HX_CU_PORT_PROGRAMMATIC = 1,
    HX_CU_EDGE_PROGRAMMATIC = 1
};

/* CUDA_KERNEL_NODE_PARAMS_v2. */
typedef struct hx_cu_kernel_node {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **parameters, **extra;
    void *kernel, *context; /* unused beside a function */
} hx_cu_kernel_node;

/* CUlaunchAttribute, for one whose value is an int. */
typedef struct hx_cu_launch_attribute {
    int id;
    _Alignas(8) int value[16];
} hx_cu_launch_attribute;

/* CUlaunchConfig. */
typedef struct hx_cu_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const hx_cu_launch_attribute *attributes;
    unsigned attribute_count;
} hx_cu_launch;

/* CUgraphEdgeData. */
typedef struct hx_cu_edge {
    unsigned char from_port, to_port, type, reserved[5];
} hx_cu_edge;

typedef struct hx_cuda_driver {
    hx_cu_result (*init)(unsigned flags);
    hx_cu_result (*version)(int *version);
    hx_cu_result (*error_name)(hx_cu_result result, const char **name);
    hx_cu_result (*error_string)(hx_cu_result result, const char **string);
    hx_cu_result (*device_count)(int *count);
    hx_cu_result (*device_get)(int *card, int ordinal);
    hx_cu_result (*device_name)(char *name, int bytes, int card);
    hx_cu_result (*device_uuid)(void *sixteen_bytes, int card);
    hx_cu_result (*device_attribute)(int *value, int attribute, int card);
    hx_cu_result (*context_retain)(void **context, int card);
    hx_cu_result (*context_push)(void *context);
    hx_cu_result (*context_pop)(void **context);
    hx_cu_result (*stream_create)(void **stream, unsigned flags);
    hx_cu_result (*stream_synchronize)(void *stream);
    hx_cu_result (*stream_destroy)(void *stream);
    hx_cu_result (*stream_wait)(void *stream, void *event, unsigned flags);
    hx_cu_result (*stream_is_capturing)(void *stream, int *status);
    hx_cu_result (*event_create)(void **event, unsigned flags);
    hx_cu_result (*event_destroy)(void *event);
    hx_cu_result (*event_record)(void *event, void *stream);
    hx_cu_result (*event_query)(void *event);
    hx_cu_result (*event_synchronize)(void *event);
    hx_cu_result (*event_elapsed)(float *milliseconds, void *start, void *end);
    hx_cu_result (*allocate_pinned)(void **data, size_t bytes, unsigned flags);
    hx_cu_result (*free_pinned)(void *data);
    hx_cu_result (*pin)(void *data, size_t bytes, unsigned flags);
    hx_cu_result (*unpin)(void *data);
    hx_cu_result (*memory_info)(size_t *free, size_t *total);
    hx_cu_result (*allocate)(void **data, size_t bytes);
    hx_cu_result (*free)(void *data);
    hx_cu_result (*upload)(void *to, const void *host, size_t bytes, void *stream);
    hx_cu_result (*download)(void *host, const void *from, size_t bytes, void *stream);
    hx_cu_result (*copy)(void *to, const void *from, size_t bytes, void *stream);
    hx_cu_result (*module_load)(void **module, const void *image);
    hx_cu_result (*module_unload)(void *module);
    hx_cu_result (*module_function)(void **function, void *module, const char *name);
    hx_cu_result (*function_get)(int *value, int attribute, void *function);
    hx_cu_result (*function_set)(void *function, int attribute, int value);
    hx_cu_result (*launch)(const hx_cu_launch *launch, void *function, void **parameters,
                           void **extra);
    hx_cu_result (*graph_create)(void **graph, unsigned flags);
    hx_cu_result (*graph_destroy)(void *graph);
    hx_cu_result (*graph_add_kernel)(void **node, void *graph, void *const *after, size_t count,
                                     const hx_cu_kernel_node *kernel);
    hx_cu_result (*graph_add_edges)(void *graph, void *const *from, void *const *to,
                                    const hx_cu_edge *edges, size_t count);
    hx_cu_result (*graph_instantiate)(void **executable, void *graph, unsigned long long flags);
    hx_cu_result (*graph_launch)(void *executable, void *stream);
    hx_cu_result (*executable_set_kernel)(void *executable, void *node,
                                          const hx_cu_kernel_node *kernel);
    hx_cu_result (*executable_destroy)(void *executable);
} hx_cuda_driver;

/* Valid once hx_driver_start has succeeded. */
extern hx_cuda_driver hx_driver;

/* Call it once. */
HX_CHECKED hx_status hx_driver_start(void);

/* Fails in the child of a process that had started the driver, where any call to it may hang. */
HX_CHECKED hx_status hx_driver_check_process(const char *device);

/* Raises "<device>: cannot <action>: <the driver's reason>", and returns its code. */
hx_status hx_driver_fail(hx_cu_result result, const char *device, const char *action, ...)
    HX_PRINTF(3, 4);

#endif
