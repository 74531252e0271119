// Each area of the runtime, with its results and its errors.
#include <cuda.h>

#include "expect.h"

__device__ int counter = 7;
__constant__ int table[4];
__managed__ int shared_with_host = 3;

__global__ void use_variables() { shared_with_host *= counter++ + table[2]; }
__global__ void sample(cudaTextureObject_t texture, float *out) { *out = tex2D<float>(texture, 2.0f, 1.5f); }
__global__ void paint(cudaSurfaceObject_t surface) { surf2Dwrite(9.0f, surface, 3 * sizeof(float), 2); }
__global__ void __launch_bounds__(96) bounded(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x % 64] = 1;
    __syncthreads();
    *out = tile[*out];
}

static void devices() {
    int count, device, threads;
    cudaDeviceProp properties;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDevice(&device));
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    EXPECT(count == 1 && device == 0 && properties.warpSize == 32 && properties.maxGridSize[1] == 65535);
    EXPECT(properties.sharedMemPerBlock == 48 << 10 && properties.maxThreadsPerMultiProcessor == threads);
    FAILS(cudaErrorInvalidDevice, cudaSetDevice(1));
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidPc), "cudaErrorInvalidPc"));
    EXPECT(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
    void *function;
    OK(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &function, 12000, cudaEnableDefault));
    EXPECT(((CUresult(*)(int *))function)(&device) == CUDA_SUCCESS && device == 1);
}

static void allocations() {
    void *nothing = &nothing;
    OK(cudaMalloc(&nothing, 0));
    EXPECT(!nothing);
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&nothing, size_t(1) << 50));
    FAILS(cudaErrorInvalidValue, cudaFree(&nothing));
    int *pointers[4] = {(int *)&nothing, NULL, zeros(1)};
    OK(cudaMallocHost(&pointers[1], 4));
    OK(cudaMallocManaged(&pointers[3], 4));
    for (int type = 0; type < 4; type++) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, pointers[type]));
        EXPECT(attributes.type == type);
    }
    FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(pointers[1], pointers[2], 4, (cudaMemcpyKind)7));
    OK(cudaFreeHost(pointers[1]));
    OK(cudaFree(pointers[2]));
    OK(cudaFree(pointers[3]));
}

static void volumes() {
    short in[2][3][4], out[2][3][4] = {};
    for (int index = 0; index < 24; index++) in[index / 12][index / 4 % 3][index % 4] = index;
    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, make_cudaExtent(8, 3, 2)));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(in, 8, 4, 3);
    copy.dstPtr = volume;
    copy.extent = make_cudaExtent(8, 3, 2);
    copy.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&copy));
    OK(cudaMemset3D(volume, 1, make_cudaExtent(2, 2, 2)));
    OK(cudaMemcpy2D(out, 8, volume.ptr, volume.pitch, 8, 6, cudaMemcpyDeviceToHost));
    EXPECT(out[1][1][0] == 0x101 && out[1][1][1] == 17 && out[1][2][0] == 20);
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(out, 4, volume.ptr, volume.pitch, 8, 2, cudaMemcpyDeviceToHost));

    // In an array, positions and widths count elements.
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
    OK(cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 3, 2)));
    copy.dstPtr = cudaPitchedPtr();
    copy.dstArray = array;
    copy.extent.width = 4;
    OK(cudaMemcpy3D(&copy));
    copy = cudaMemcpy3DParms{array, {1, 1, 1}, {}, NULL, {}, {out, 8, 4, 3}, {2, 2, 1}, cudaMemcpyDeviceToHost};
    OK(cudaMemcpy3D(&copy));
    EXPECT(out[0][0][0] == 17 && out[0][1][1] == 22 && out[0][0][2] == 2);
    OK(cudaFreeArray(array));
    OK(cudaFree(volume.ptr));
}

static void textures() {
    float texels[12], *out = (float *)zeros(1), found[3];
    for (int index = 0; index < 12; index++) texels[index] = index;
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    FAILS(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&resource.res.array.array, &format, 4, 3));
    format = cudaCreateChannelDesc<float>();
    OK(cudaMallocArray(&resource.res.array.array, &format, 4, 3, cudaArraySurfaceLoadStore));
    OK(cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice));
    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    OK(cudaCreateSurfaceObject(&surface, &resource));
    sample<<<1, 1>>>(texture, out);
    paint<<<1, 1>>>(surface);
    OK(cudaDestroyTextureObject(texture));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaMemcpy(found, out, 4, cudaMemcpyDeviceToHost));
    EXPECT(found[0] == 5.5f);
    OK(cudaMemcpyFromArray(texels, resource.res.array.array, 12, 1, 20, cudaMemcpyDeviceToHost));
    EXPECT(texels[0] == 7 && texels[1] == 8 && texels[4] == 9);
    OK(cudaFreeArray(resource.res.array.array));
    OK(cudaFree(out));
}

static void variables() {
    int two = 2, value, on_host;
    OK(cudaMemcpyToSymbol(table, &two, 4, 8));
    shared_with_host++;
    use_variables<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value == 8 && shared_with_host == 36);
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyFromSymbol(&value, on_host, 4));
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value == 7);
}

static void launches() {
    int *values = zeros(1), blocks, threads;
    add<<<1, 1025>>>(values, 1);
    FAILS(cudaErrorInvalidConfiguration, cudaPeekAtLastError());
    add<<<0, 1>>>(values, 1);
    FAILS(cudaErrorInvalidConfiguration, cudaPeekAtLastError());
    add<<<1, 1, 60 << 10>>>(values, 1);
    FAILS(cudaErrorInvalidValue, cudaPeekAtLastError());
    OK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
    cudaLaunchConfig_t configuration = {1, 1, 60 << 10};
    OK(cudaLaunchKernelEx(&configuration, add, values, 'a'));
    void *arguments[] = {&values, &(blocks = 3)};
    OK(cudaLaunchCooperativeKernel((void *)add, 1, 1, arguments));
    FAILS(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void *)add, 9999, 1, arguments));
    FAILS(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void *)launches, 1, 1, arguments));
    EXPECT(first(values) == 100);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, bounded));
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
    EXPECT(attributes.sharedSizeBytes == 256 && attributes.maxThreadsPerBlock == 96 && threads == 64 && blocks == 64);
    OK(cudaFree(values));
}

static void pools() {
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice}};
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaDeviceSetMemPool(0, pool));
    int *values;
    unsigned long long used, most;
    OK(cudaMallocAsync(&values, 400, 0));
    OK(cudaMemsetAsync(values, 0, 400));
    add<<<1, 100>>>(values, 5);
    EXPECT(first(values + 99) == 5);
    add<<<1, 100>>>(values, 5);
    OK(cudaFreeAsync(values, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
    EXPECT(used == 0 && most == 400);
    OK(cudaMemPoolDestroy(pool));
    OK(cudaDeviceGetMemPool(&pool, 0));
    FAILS(cudaErrorInvalidValue, cudaMemPoolDestroy(pool));
}

static void graphs() {
    int *values = zeros(1), found = 0, amount = 10;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, cudaStreamPerThread>>>(values, 1);
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    cudaGraphNode_t kernel, allocation, copies[2], release;
    size_t count = 1;
    OK(cudaGraphGetNodes(graph, &kernel, &count));
    cudaMemAllocNodeParams memory = {};
    memory.poolProps.allocType = cudaMemAllocationTypePinned;
    memory.poolProps.location.type = cudaMemLocationTypeDevice;
    memory.bytesize = 4;
    OK(cudaGraphAddMemAllocNode(&allocation, graph, &kernel, 1, &memory));
    OK(cudaGraphAddMemcpyNode1D(&copies[0], graph, &allocation, 1, memory.dptr, values, 4, cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemcpyNode1D(&copies[1], graph, &copies[0], 1, &found, memory.dptr, 4, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddMemFreeNode(&release, graph, &copies[1], 1, memory.dptr));
    cudaMemcpy3DParms copy;
    OK(cudaGraphMemcpyNodeGetParams(copies[1], &copy));
    EXPECT(copy.kind == cudaMemcpyDeviceToHost && copy.dstPtr.ptr == &found && copy.extent.width == 4);
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphLaunch(instance, 0));
    cudaKernelNodeParams launch;
    OK(cudaGraphKernelNodeGetParams(kernel, &launch));
    EXPECT(launch.func == (void *)add && *(int *)launch.kernelParams[1] == 1);
    void *arguments[] = {&values, &amount};
    launch.kernelParams = arguments;
    OK(cudaGraphExecKernelNodeSetParams(instance, kernel, &launch));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaGraphExecDestroy(instance));
    OK(cudaGraphDestroy(graph));
    OK(cudaDeviceSynchronize());
    EXPECT(found == 11);
    OK(cudaFree(values));
}

static void faults() {
    add<<<1, 1>>>(NULL, 1);
    OK(cudaGetLastError());
    EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    void *address;
    EXPECT(cudaGetLastError() == cudaErrorIllegalAddress && cudaMalloc(&address, 4) == cudaErrorIllegalAddress);
    OK(cudaDeviceReset());
    OK(cudaGetLastError());
    OK(cudaFree(zeros(1)));
}

int main(int count, char **) {
    devices();
    allocations();
    volumes();
    textures();
    variables();
    launches();
    pools();
    graphs();
    if (count > 1) faults();
    puts("right");
}
