#define HX_WORD_BITS 64
#define TILE_EXTENSION hx_extend_tile64
#define TARGET
#include "kernel/crt/tiles.inc"
