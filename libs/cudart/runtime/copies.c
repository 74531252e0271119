/* Turns the runtime's description of a copy into the driver's, and back. */
#include "runtime.h"

/* The kinds of memory at the two ends of each cudaMemcpyKind. */
static const struct { CUmemorytype from, to; } DIRECTIONS[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

/* Describes a copy whose positions and width count bytes, also in arrays. */
cudaError_t gpuc_describe_rows(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given) {
    REQUIRE((size_t)given->kind < COUNT(DIRECTIONS), cudaErrorInvalidMemcpyDirection);
    CUmemorytype from = DIRECTIONS[given->kind].from, to = DIRECTIONS[given->kind].to;
    REQUIRE(!given->srcArray || from != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
    REQUIRE(!given->dstArray || to != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
    REQUIRE(!(given->srcArray && given->srcPtr.ptr) && !(given->dstArray && given->dstPtr.ptr), cudaErrorInvalidValue);
    if (given->extent.height > 1 || given->extent.depth > 1) {
        REQUIRE(given->srcArray || given->extent.width <= given->srcPtr.pitch, cudaErrorInvalidPitchValue);
        REQUIRE(given->dstArray || given->extent.width <= given->dstPtr.pitch, cudaErrorInvalidPitchValue);
    }
    *copy = (CUDA_MEMCPY3D){
        .srcXInBytes = given->srcPos.x, .srcY = given->srcPos.y, .srcZ = given->srcPos.z,
        .srcMemoryType = given->srcArray ? CU_MEMORYTYPE_ARRAY : from,
        .srcHost = given->srcPtr.ptr, .srcDevice = device_address(given->srcPtr.ptr),
        .srcArray = (CUarray)given->srcArray, .srcPitch = given->srcPtr.pitch, .srcHeight = given->srcPtr.ysize,
        .dstXInBytes = given->dstPos.x, .dstY = given->dstPos.y, .dstZ = given->dstPos.z,
        .dstMemoryType = given->dstArray ? CU_MEMORYTYPE_ARRAY : to,
        .dstHost = given->dstPtr.ptr, .dstDevice = device_address(given->dstPtr.ptr),
        .dstArray = (CUarray)given->dstArray, .dstPitch = given->dstPtr.pitch, .dstHeight = given->dstPtr.ysize,
        .WidthInBytes = given->extent.width, .Height = given->extent.height, .Depth = given->extent.depth,
    };
    return cudaSuccess;
}

/* The bytes in a unit of a copy's source position, of its destination position, and of its width. */
struct units { size_t from, to, width; };

static cudaError_t find_units(struct units *units, const struct cudaMemcpy3DParms *copy) {
    struct cudaExtent extent;
    *units = (struct units){1, 1, 1};
    if (copy->srcArray) TRY(gpuc_array_shape(&extent, &units->from, copy->srcArray));
    if (copy->dstArray) TRY(gpuc_array_shape(&extent, &units->to, copy->dstArray));
    REQUIRE(!copy->srcArray || !copy->dstArray || units->from == units->to, cudaErrorInvalidValue);
    units->width = copy->srcArray ? units->from : units->to;
    return cudaSuccess;
}

cudaError_t gpuc_describe_copy(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given) {
    struct units units;
    REQUIRE(given, cudaErrorInvalidValue);
    TRY(find_units(&units, given));
    struct cudaMemcpy3DParms rows = *given;
    bool overflows = __builtin_mul_overflow(rows.srcPos.x, units.from, &rows.srcPos.x) ||
                     __builtin_mul_overflow(rows.dstPos.x, units.to, &rows.dstPos.x) ||
                     __builtin_mul_overflow(rows.extent.width, units.width, &rows.extent.width);
    REQUIRE(!overflows, cudaErrorInvalidValue);
    return gpuc_describe_rows(copy, &rows);
}

static void *pointer_of(CUmemorytype type, const void *host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_ARRAY ? NULL : type == CU_MEMORYTYPE_HOST ? (void *)host : host_pointer(device);
}

cudaError_t gpuc_read_copy(struct cudaMemcpy3DParms *copy, const CUDA_MEMCPY3D *given) {
    CUmemorytype from = given->srcMemoryType, to = given->dstMemoryType;
    bool is_unified = from == CU_MEMORYTYPE_UNIFIED || to == CU_MEMORYTYPE_UNIFIED;
    *copy = (struct cudaMemcpy3DParms){
        .srcArray = from == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)given->srcArray : NULL,
        .srcPos = {given->srcXInBytes, given->srcY, given->srcZ},
        .srcPtr = {pointer_of(from, given->srcHost, given->srcDevice), given->srcPitch, 0, given->srcHeight},
        .dstArray = to == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)given->dstArray : NULL,
        .dstPos = {given->dstXInBytes, given->dstY, given->dstZ},
        .dstPtr = {pointer_of(to, given->dstHost, given->dstDevice), given->dstPitch, 0, given->dstHeight},
        .extent = {given->WidthInBytes, given->Height, given->Depth},
        .kind = is_unified ? cudaMemcpyDefault : 2 * (from != CU_MEMORYTYPE_HOST) + (to != CU_MEMORYTYPE_HOST),
    };
    struct units units;
    TRY(find_units(&units, copy));
    copy->srcPos.x /= units.from;
    copy->dstPos.x /= units.to;
    copy->extent.width /= units.width;
    return cudaSuccess;
}
