#define HX_WORD_BITS 32
#define PORTABLE_TABLE hx_cpu_portable32
#include "kernel/cpu/portable.inc"
