// Launches a kernel of particles.cu through the header that gpuc writes. It needs no CUDA toolkit:
// gpuc exec -- cc particles.c -lcuda -o particles && gpuc exec -- ./particles
#include <stdio.h>
#include <stdlib.h>

#include "particles.h"

enum { COUNT = 1000, THREADS = 256 };

static void check(CUresult result)
{
    const char *meaning;
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &meaning);
    fprintf(stderr, "the driver failed: %s\n", meaning);
    exit(1);
}

int main(void)
{
    static particles_Particle particles[COUNT];
    for (int i = 0; i < COUNT; i++)
        particles[i] = (particles_Particle){.speed = {i, 1, 0}, .is_fixed = i % 10 == 0};

    CUdevice device;
    CUcontext context;
    CUmodule module;
    char name[100];
    check(cuInit(0));
    check(cuDeviceGet(&device, 0));
    check(cuDeviceGetName(name, sizeof name, device));
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
    check(particles_load(&module));

    CUdeviceptr buffer, counter;
    unsigned moved;
    particles_float3 wind = {1, 2, 3};
    check(cuMemAlloc(&buffer, sizeof particles));
    check(cuMemcpyHtoD(buffer, particles, sizeof particles));
    check(particles_launch_drift_float(module, gpuc_blocks((COUNT + THREADS - 1) / THREADS, THREADS), buffer, COUNT, wind, 0.5f));
    check(cuMemcpyDtoH(particles, buffer, sizeof particles));
    check(particles_address_of_moved(module, &counter));
    check(cuMemcpyDtoH(&moved, counter, sizeof moved));

    particles_float4 last = particles[COUNT - 1].place;
    printf("%s: %u moved, the last to %g %g %g\n", name, moved, last.x, last.y, last.z);
    check(cuDevicePrimaryCtxRelease(device));
}
