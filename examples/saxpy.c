// gpuc run saxpy.c --grid 4 --block 256 1000 2.5 f32x1000=iota f32x1000
__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
