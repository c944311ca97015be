#define HX_WORD_BITS 32
#define TILE_EXTENSION hx_extend_tile32
#define TARGET
#include "kernel/crt/tiles.inc"
