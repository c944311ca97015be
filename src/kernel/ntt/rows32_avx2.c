#include "kernel/ntt/transform.h"

#ifdef __x86_64__
#define HX_WORD_BITS 32
#define ROW_TRANSFORM hx_transform_row32_avx2
#define TARGET __attribute__((target("avx2")))
#include "kernel/ntt/rows.inc"
#endif
