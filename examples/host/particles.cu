// The kernels of particles.c. Its header comes from:
// gpuc particles.cu --emit header -e 'drift<float>'
struct Particle {
    float4 place;
    float3 speed;
    bool is_fixed;
};

__device__ unsigned moved;

template <class Time> __global__ void drift(Particle *particles, int count, float3 wind, Time step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count || particles[i].is_fixed)
        return;
    Particle &p = particles[i];
    p.place.x += step * (p.speed.x + wind.x);
    p.place.y += step * (p.speed.y + wind.y);
    p.place.z += step * (p.speed.z + wind.z);
    atomicAdd(&moved, 1);
}
