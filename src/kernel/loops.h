/* Hints for loops that both a C compiler and NVRTC build. It includes nothing.
 *
 * HX_UNROLLED: an array stays in registers only if its loops unroll fully.
 * HX_INDEPENDENT: no turn touches what another writes, so the loop may be vectorised. */
#ifndef HX_KERNEL_LOOPS_H
#define HX_KERNEL_LOOPS_H

#if defined(__CUDACC__)
#define HX_UNROLLED _Pragma("unroll")
#elif defined(__SANITIZE_ADDRESS__) /* checking every unrolled access is slow to compile */
#define HX_UNROLLED
#define HX_INDEPENDENT
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* 64-bit products have no vector form */
#define HX_UNROLLED _Pragma("clang loop unroll(full)")
#define HX_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define HX_UNROLLED _Pragma("GCC unroll 16")
#define HX_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
