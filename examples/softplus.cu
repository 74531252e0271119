// gpuc run softplus.cu --block 64 64 f32x64=iota f32x1
template <typename Combine> __device__ float across_warp(float value, Combine combine)
{
    for (int gap = 16; gap > 0; gap /= 2)
        value = combine(value, __shfl_down_sync(0xffffffff, value, gap));
    return value;
}

extern "C" __global__ void softplus_sum(int n, const float *x, float *total)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += fmaxf(x[i], 0) + logf(1 + expf(-fabsf(x[i])));
    sum = across_warp(sum, [](float a, float b) { return a + b; });
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, sum);
}
