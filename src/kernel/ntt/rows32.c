#define HX_WORD_BITS 32
#define ROW_TRANSFORM hx_transform_row32
#define TARGET
#include "kernel/ntt/rows.inc"
