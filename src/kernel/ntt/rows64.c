#define HX_WORD_BITS 64
#define ROW_TRANSFORM hx_transform_row64
#define TARGET
#include "kernel/ntt/rows.inc"
