/* The primitives for 64-bit words in AVX2, which multiplies them as doubles. */
#include "kernel/cpu/primitives.h"

#ifdef __x86_64__

#define VECTOR_TABLE hx_cpu_avx2_64
#define PORTABLE_TABLE hx_cpu_portable64

typedef uint64_t word;

/* Each part uses those before it. */
// clang-format off
#include "kernel/cpu/x86/avx2.inc"
#include "kernel/cpu/x86/vectors.inc"
#include "kernel/cpu/x86/pointwise.inc"
#include "kernel/cpu/x86/sizes64.inc"
#include "kernel/cpu/x86/doubles_products.inc"
#include "kernel/cpu/x86/doubles_pieces.inc"
#include "kernel/cpu/x86/mixed64.inc"
#include "kernel/cpu/x86/doubles_butterflies.inc"
#include "kernel/cpu/x86/blocks.inc"
#include "kernel/cpu/x86/transposed_stages.inc"
#include "kernel/cpu/x86/transforms.inc"
#include "kernel/cpu/x86/table.inc"
// clang-format on

#endif
