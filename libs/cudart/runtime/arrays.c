/* Arrays, which hold textures and surfaces, and the formats of their texels. */
#include "runtime.h"

static const struct format {
    CUarray_format name;
    enum cudaChannelFormatKind kind;
    int bits;
} FORMATS[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

static struct cudaChannelFormatDesc texel_of(const struct format *format, unsigned channels) {
    int bits = format->bits;
    return cudaCreateChannelDesc(
        bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, format->kind);
}

/* A texel has one, two or four channels, all of one format. */
cudaError_t gpuc_driver_format(CUarray_format *name, unsigned *channels, const struct cudaChannelFormatDesc *texel) {
    REQUIRE(texel, cudaErrorInvalidValue);
    *channels = texel->z ? 4 : texel->y ? 2 : 1;
    for (const struct format *format = FORMATS; format < FORMATS + COUNT(FORMATS); format++) {
        struct cudaChannelFormatDesc candidate = texel_of(format, *channels);
        *name = format->name;
        if (memcmp(&candidate, texel, sizeof candidate) == 0) return cudaSuccess;
    }
    return cudaErrorInvalidChannelDescriptor;
}

cudaError_t gpuc_runtime_format(struct cudaChannelFormatDesc *texel, CUarray_format name, unsigned channels) {
    for (const struct format *format = FORMATS; format < FORMATS + COUNT(FORMATS); format++) {
        *texel = texel_of(format, channels);
        if (format->name == name) return cudaSuccess;
    }
    return cudaErrorInvalidChannelDescriptor;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static cudaError_t describe(
    CUDA_ARRAY3D_DESCRIPTOR *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
    unsigned flags) {
    *array = (CUDA_ARRAY3D_DESCRIPTOR){extent.width, extent.height, extent.depth, .Flags = flags};
    return gpuc_driver_format(&array->Format, &array->NumChannels, format);
}

cudaError_t cudaMalloc3DArray(
    cudaArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent, unsigned flags) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    TRY(describe(&descriptor, format, extent, flags));
    FORWARD(cuArray3DCreate, (CUarray *)array, &descriptor);
}

cudaError_t cudaMallocArray(
    cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width, size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, format, make_cudaExtent(width, height, 0), flags);
}

cudaError_t cudaMallocMipmappedArray(
    cudaMipmappedArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent, unsigned levels,
    unsigned flags) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    TRY(describe(&descriptor, format, extent, flags));
    FORWARD(cuMipmappedArrayCreate, (CUmipmappedArray *)array, &descriptor, levels);
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *level, cudaMipmappedArray_const_t array, unsigned number) {
    FORWARD(cuMipmappedArrayGetLevel, (CUarray *)level, (CUmipmappedArray)array, number);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    if (!array) return cudaSuccess;
    FORWARD(cuArrayDestroy, (CUarray)array);
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
    if (!array) return cudaSuccess;
    FORWARD(cuMipmappedArrayDestroy, (CUmipmappedArray)array);
}

cudaError_t cudaArrayGetInfo(
    struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags, cudaArray_t array) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    TRY(gpuc_enter());
    TRY(DRIVER(cuArray3DGetDescriptor, &descriptor, (CUarray)array));
    if (format) TRY(gpuc_runtime_format(format, descriptor.Format, descriptor.NumChannels));
    if (extent) *extent = make_cudaExtent(descriptor.Width, descriptor.Height, descriptor.Depth);
    if (flags) *flags = descriptor.Flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array) {
    REQUIRE(format, cudaErrorInvalidValue);
    return cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)array);
}

cudaError_t gpuc_array_shape(struct cudaExtent *extent, size_t *element_bytes, cudaArray_const_t array) {
    struct cudaChannelFormatDesc format;
    TRY(cudaArrayGetInfo(&format, extent, NULL, (cudaArray_t)array));
    *element_bytes = (size_t)(format.x + format.y + format.z + format.w) / 8;
    return cudaSuccess;
}
