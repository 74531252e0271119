// For C and for C++, with NVIDIA's header and without.
#include <stdio.h>

#include "k.h"

int main(void)
{
    static k_Nested nested;
    static k_Packed packed;
    static k_Overlaid overlaid;
    CUcontext context;
    CUmodule module;
    CUdeviceptr result;
    nested.inners[1].weight = 20, nested.grid[1][2] = 300, nested.vector.w = 4000;
    packed.wide = 50000, overlaid.high = -6;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || k_load(&module) ||
        cuMemAllocManaged(&result, 8, CU_MEM_ATTACH_GLOBAL) ||
        k_launch_sum(module, gpuc_blocks(1, 1), 7, nested, packed, overlaid, result) ||
        k_launch_sum_2(module, gpuc_blocks(1, 1), result) || cuCtxSynchronize())
        return 1;
    printf("%.1f\n", *(double *)result);
}
