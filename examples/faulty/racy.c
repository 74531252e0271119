// gpuc run racy.c --block 64 i32x64=iota
// This kernel lacks a barrier. Add --check to the command to find out where.
__global__ void reverse(int *values)
{
    __shared__ int kept[64];
    kept[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = kept[63 - threadIdx.x];
}
