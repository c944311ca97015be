#define HX_WORD_BITS 64
#define PORTABLE_TABLE hx_cpu_portable64
#include "kernel/cpu/portable.inc"

const hx_cpu_lift_steps hx_cpu_portable64_lift = {source_term, rounded_term, target_tile};
