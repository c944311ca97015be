/* The primitives for 32-bit words in AVX-512 with VNNI. */
#include "kernel/cpu/primitives.h"

#ifdef __x86_64__

#define VECTOR_TABLE hx_cpu_avx512_32
#define PORTABLE_TABLE hx_cpu_portable32

typedef uint32_t word;

/* Each part uses those before it. */
// clang-format off
#include "kernel/cpu/x86/avx512.inc"
#include "kernel/cpu/x86/vectors.inc"
#include "kernel/cpu/x86/pointwise.inc"
#include "kernel/cpu/x86/products32.inc"
#include "kernel/cpu/x86/lifts32.inc"
#include "kernel/cpu/x86/twiddles32.inc"
#include "kernel/cpu/x86/avx512_butterflies32.inc"
#include "kernel/cpu/x86/blocks.inc"
#include "kernel/cpu/x86/zipped_stages.inc"
#include "kernel/cpu/x86/transforms.inc"
#include "kernel/cpu/x86/table.inc"
// clang-format on

#endif
