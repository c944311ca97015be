#define TABLE hx_avx2_loops
#ifdef __x86_64__
#define TARGET __attribute__((target("avx2")))
#else
#define TARGET
#endif
#include "backend/host_loops.inc"
