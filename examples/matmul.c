// gpuc run matmul.c --block 2,2 f32x4=1,2,3,4 f32x4=5,6,7,8 f32x4 2
__global__ void matmul(const float *a, const float *b, float *c, int n)
{
    int row = threadIdx.y, column = threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
