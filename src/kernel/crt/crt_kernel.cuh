/* A thread keeps its positions' terms in registers. It follows crt_lanes.cuh. */

extern "C" __global__ void __launch_bounds__(HX_CRT_THREADS)
    hx_kernel(const __grid_constant__ hx_crt_arguments arguments)
{
    terms y;
    wide sums[LANES];
    extend_lanes(&arguments, blockIdx.y, blockIdx.x * HX_CRT_TILE + threadIdx.x, &y, sums);
}
