#define HX_WORD_BITS 64
#define PORTABLE_TABLE hx_cpu_portable64
#include "kernel/cpu/portable.inc"
