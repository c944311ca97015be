#include "kernel/crt/extension.h"

#ifdef __x86_64__
#define HX_WORD_BITS 32
#define TILE_EXTENSION hx_extend_tile32_avx2
#define TARGET __attribute__((target("avx2")))
#include "kernel/crt/tiles.inc"
#endif
