// gpuc run mixed.c --block 8 u32x8=iota
__global__ void cube_and_count(unsigned *values)
{
    unsigned x = values[threadIdx.x];
#PASCAL
    var Cube: Cardinal := X * Sqr(X);
#PTX
    .reg .u32 ones;
    popc.b32 ones, Cube;
#C
    values[threadIdx.x] = 100 * Cube + ones;
}
