/* Texture and surface objects.

   The two descriptions of a resource differ only in how they give the format of linear memory. Its fields start where
   those of pitched memory do. */
#include "runtime.h"

static cudaError_t describe(CUDA_RESOURCE_DESC *resource, const struct cudaResourceDesc *given) {
    REQUIRE(given, cudaErrorInvalidValue);
    memset(resource, 0, sizeof *resource);
    resource->resType = (CUresourcetype)given->resType;
    if (given->resType <= cudaResourceTypeMipmappedArray) {
        resource->res.array.hArray = (CUarray)given->res.array.array;
        return cudaSuccess;
    }
    resource->res.linear.devPtr = device_address(given->res.linear.devPtr);
    resource->res.linear.sizeInBytes = given->res.linear.sizeInBytes;
    if (given->resType == cudaResourceTypePitch2D) {
        resource->res.pitch2D.height = given->res.pitch2D.height;
        resource->res.pitch2D.pitchInBytes = given->res.pitch2D.pitchInBytes;
    }
    return gpuc_driver_format(&resource->res.linear.format, &resource->res.linear.numChannels, &given->res.linear.desc);
}

static cudaError_t read_resource(struct cudaResourceDesc *resource, const CUDA_RESOURCE_DESC *given) {
    REQUIRE(resource, cudaErrorInvalidValue);
    memset(resource, 0, sizeof *resource);
    resource->resType = (enum cudaResourceType)given->resType;
    if (given->resType <= CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        resource->res.array.array = (cudaArray_t)given->res.array.hArray;
        return cudaSuccess;
    }
    resource->res.linear.devPtr = host_pointer(given->res.linear.devPtr);
    resource->res.linear.sizeInBytes = given->res.linear.sizeInBytes;
    if (given->resType == CU_RESOURCE_TYPE_PITCH2D) {
        resource->res.pitch2D.height = given->res.pitch2D.height;
        resource->res.pitch2D.pitchInBytes = given->res.pitch2D.pitchInBytes;
    }
    return gpuc_runtime_format(&resource->res.linear.desc, given->res.linear.format, given->res.linear.numChannels);
}

static cudaError_t find_texel(struct cudaChannelFormatDesc *texel, const struct cudaResourceDesc *resource) {
    if (resource->resType > cudaResourceTypeMipmappedArray) {
        *texel = resource->res.linear.desc;
        return cudaSuccess;
    }
    cudaArray_t array = resource->res.array.array;
    if (resource->resType == cudaResourceTypeMipmappedArray) {
        TRY(cudaGetMipmappedArrayLevel(&array, resource->res.mipmap.mipmap, 0));
    }
    return cudaGetChannelDesc(texel, array);
}

cudaError_t cudaCreateTextureObject(
    cudaTextureObject_t *texture, const struct cudaResourceDesc *given, const struct cudaTextureDesc *wanted,
    const struct cudaResourceViewDesc *view) {
    CUDA_RESOURCE_DESC resource;
    struct cudaChannelFormatDesc texel;
    REQUIRE(wanted, cudaErrorInvalidValue);
    TRY(describe(&resource, given));
    TRY(find_texel(&texel, given));
    bool is_integer = texel.f != cudaChannelFormatKindFloat;
    bool reads_integers = is_integer && wanted->readMode == cudaReadModeElementType;
    bool filters = wanted->filterMode == cudaFilterModeLinear && given->resType != cudaResourceTypeLinear;
    REQUIRE(!is_integer || reads_integers || texel.x < 32, cudaErrorInvalidNormSetting);
    REQUIRE(!reads_integers || !filters, cudaErrorInvalidFilterSetting);
    CUDA_TEXTURE_DESC sampling = {
        .filterMode = (CUfilter_mode)wanted->filterMode,
        .flags = (reads_integers ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (wanted->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (wanted->sRGB ? CU_TRSF_SRGB : 0) |
                 (wanted->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (wanted->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = wanted->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)wanted->mipmapFilterMode,
        .mipmapLevelBias = wanted->mipmapLevelBias,
        .minMipmapLevelClamp = wanted->minMipmapLevelClamp,
        .maxMipmapLevelClamp = wanted->maxMipmapLevelClamp,
    };
    memcpy(sampling.addressMode, wanted->addressMode, sizeof sampling.addressMode);
    memcpy(sampling.borderColor, wanted->borderColor, sizeof sampling.borderColor);
    FORWARD(cuTexObjectCreate, texture, &resource, &sampling, (const CUDA_RESOURCE_VIEW_DESC *)view);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *given) {
    CUDA_RESOURCE_DESC resource;
    TRY(describe(&resource, given));
    FORWARD(cuSurfObjectCreate, surface, &resource);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { FORWARD(cuTexObjectDestroy, texture); }

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { FORWARD(cuSurfObjectDestroy, surface); }

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource, cudaTextureObject_t texture) {
    CUDA_RESOURCE_DESC found;
    TRY(gpuc_enter());
    TRY(DRIVER(cuTexObjectGetResourceDesc, &found, texture));
    return gpuc_keep(read_resource(resource, &found));
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource, cudaSurfaceObject_t surface) {
    CUDA_RESOURCE_DESC found;
    TRY(gpuc_enter());
    TRY(DRIVER(cuSurfObjectGetResourceDesc, &found, surface));
    return gpuc_keep(read_resource(resource, &found));
}
