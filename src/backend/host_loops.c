#define TABLE hx_portable_loops
#define TARGET
#include "backend/host_loops.inc"

const hx_host_loops *hx_host_loops_of(const hx_device *device)
{
    return device->isa == HX_ISA_PORTABLE ? &hx_portable_loops : &hx_avx2_loops;
}
