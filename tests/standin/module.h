/* What the stand-in's driver and a kernel built by its NVRTC know of each other. This is C and C++,
 * and it is compiled with every kernel, so it includes nothing. */
#ifndef TESTS_STANDIN_MODULE_H
#define TESTS_STANDIN_MODULE_H

#define STANDIN_MAX_THREADS 1024
#define STANDIN_MAX_PARAMETER_BYTES 32764

/* Fresh memory holds this in every byte: as a word of either size, it is above any lazy residue. */
#define STANDIN_POISON 0xFD

typedef struct standin_index {
    unsigned x, y, z;
} standin_index;

typedef struct standin_module {
    /* From the kernel. */
    unsigned max_threads;
    unsigned long parameter_bytes, static_shared_bytes;
    void (*begin_block)(void *dynamic_shared); /* poisons the static shared memory */
    void (*run_thread)(const void *parameter);

    /* From the driver. */
    standin_index thread, block, block_size, grid_size;
    void (*sync_block)(void);
    void (*sync_warp)(void);
    void (*sync_named)(unsigned id, unsigned threads);
    void (*misaligned)(const void *address, unsigned long alignment);
} standin_module;

/* The stand-in's "cubin" is this, and then a shared library that exports `standin_describe`. */
typedef struct standin_image {
    char magic[8];
    unsigned long architecture, library_bytes;
} standin_image;

#define STANDIN_MAGIC "standin"

#endif
