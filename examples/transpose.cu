// gpuc run transpose.cu --grid 2,2 --block 16,16 32 f32x32x32=iota f32x32x32
template <typename T, int Side> struct Tile {
    // The extra column puts each row in other banks.
    T cells[Side][Side + 1];
    __device__ T &operator()(int row, int column) { return cells[row][column]; }
};

extern "C" __global__ void transpose(int n, const float *__restrict__ in, float *out)
{
    __shared__ Tile<float, 16> tile;
    const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    if (top + y < n && left + x < n)
        tile(y, x) = in[(top + y) * n + left + x];
    __syncthreads();
    if (left + y < n && top + x < n)
        out[(left + y) * n + top + x] = tile(x, y);
}
