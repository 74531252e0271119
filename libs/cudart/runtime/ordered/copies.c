/* Copies. Each has a synchronous and an asynchronous form, which share a function that takes the stream or NOW. */
#include "../runtime.h"

#define NOW ((cudaStream_t)-1)

/* Makes one of two calls of the driver's. */
#define TRANSFER(now, later, ...)                                                                                      \
    gpuc_keep(stream == NOW ? DRIVER(now, __VA_ARGS__) : DRIVER(later, __VA_ARGS__, stream))

static cudaError_t copy_line(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    TRY(gpuc_enter());
    REQUIRE((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (bytes == 0) return cudaSuccess;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return TRANSFER(cuMemcpyHtoD, cuMemcpyHtoDAsync, device_address(to), from, bytes);
    case cudaMemcpyDeviceToHost:
        return TRANSFER(cuMemcpyDtoH, cuMemcpyDtoHAsync, to, device_address(from), bytes);
    case cudaMemcpyDeviceToDevice:
        return TRANSFER(cuMemcpyDtoD, cuMemcpyDtoDAsync, device_address(to), device_address(from), bytes);
    default:
        return TRANSFER(cuMemcpy, cuMemcpyAsync, device_address(to), device_address(from), bytes);
    }
}

static cudaError_t copy_to_symbol(
    const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    void *to;
    TRY(gpuc_symbol_range(&to, symbol, offset, bytes));
    REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
    return copy_line(to, from, bytes, kind, stream);
}

static cudaError_t copy_from_symbol(
    void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    void *from;
    TRY(gpuc_symbol_range(&from, symbol, offset, bytes));
    REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
    return copy_line(to, from, bytes, kind, stream);
}

static cudaError_t perform(const CUDA_MEMCPY3D *copy, cudaStream_t stream) {
    TRY(gpuc_enter());
    if (copy->WidthInBytes == 0 || copy->Height == 0 || copy->Depth == 0) return cudaSuccess;
    return TRANSFER(cuMemcpy3D, cuMemcpy3DAsync, copy);
}

static cudaError_t copy_volume(const struct cudaMemcpy3DParms *given, cudaStream_t stream) {
    CUDA_MEMCPY3D copy;
    TRY(gpuc_describe_copy(&copy, given));
    return perform(&copy, stream);
}

/* One end of a copy of rows: either pitched memory, or a position in an array. */
struct end {
    const void *memory;
    size_t pitch;
    cudaArray_const_t array;
    size_t x, y;
};

static struct end rows(const void *memory, size_t pitch) { return (struct end){.memory = memory, .pitch = pitch}; }

static struct end within(cudaArray_const_t array, size_t x, size_t y) { return (struct end){NULL, 0, array, x, y}; }

static cudaError_t copy_plane(
    struct end to, struct end from, size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream) {
    struct cudaMemcpy3DParms given = {
        (cudaArray_t)from.array, {from.x, from.y, 0}, {(void *)from.memory, from.pitch, width, height},
        (cudaArray_t)to.array, {to.x, to.y, 0}, {(void *)to.memory, to.pitch, width, height},
        {width, height, 1}, kind,
    };
    CUDA_MEMCPY3D copy;
    TRY(gpuc_describe_rows(&copy, &given));
    return perform(&copy, stream);
}

/* Copies consecutive bytes to or from an array, in which they wrap from the end of one row to the start of the next. */
static cudaError_t copy_wrapped(
    struct end to, struct end from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    struct end *array = to.array ? &to : &from, *line = to.array ? &from : &to;
    struct cudaExtent extent;
    size_t element_bytes;
    TRY(gpuc_array_shape(&extent, &element_bytes, array->array));
    size_t pitch = line->pitch = extent.width * element_bytes;
    REQUIRE(array->x < pitch, cudaErrorInvalidValue);
    while (bytes > 0) {
        size_t width = bytes < pitch - array->x ? bytes : pitch - array->x;
        size_t height = width == pitch ? bytes / pitch : 1;
        TRY(copy_plane(to, from, width, height, kind, stream));
        *array = within(array->array, 0, array->y + height);
        line->memory = (const char *)line->memory + width * height;
        bytes -= width * height;
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return copy_line(to, from, bytes, kind, NOW);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_line(to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpyToSymbol(
    const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
    return copy_to_symbol(symbol, from, bytes, offset, kind, NOW);
}

cudaError_t cudaMemcpyToSymbolAsync(
    const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_to_symbol(symbol, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
    return copy_from_symbol(to, symbol, bytes, offset, kind, NOW);
}

cudaError_t cudaMemcpyFromSymbolAsync(
    void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_from_symbol(to, symbol, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpy2D(
    void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
    enum cudaMemcpyKind kind) {
    return copy_plane(rows(to, to_pitch), rows(from, from_pitch), width, height, kind, NOW);
}

cudaError_t cudaMemcpy2DAsync(
    void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
    enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_plane(rows(to, to_pitch), rows(from, from_pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DToArray(
    cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
    enum cudaMemcpyKind kind) {
    return copy_plane(within(to, x, y), rows(from, pitch), width, height, kind, NOW);
}

cudaError_t cudaMemcpy2DToArrayAsync(
    cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
    enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_plane(within(to, x, y), rows(from, pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(
    void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
    enum cudaMemcpyKind kind) {
    return copy_plane(rows(to, pitch), within(from, x, y), width, height, kind, NOW);
}

cudaError_t cudaMemcpy2DFromArrayAsync(
    void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
    enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_plane(rows(to, pitch), within(from, x, y), width, height, kind, stream);
}

cudaError_t cudaMemcpyToArray(
    cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return copy_wrapped(within(to, x, y), rows(from, 0), bytes, kind, NOW);
}

cudaError_t cudaMemcpyToArrayAsync(
    cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind,
    cudaStream_t stream) {
    return copy_wrapped(within(to, x, y), rows(from, 0), bytes, kind, stream);
}

cudaError_t cudaMemcpyFromArray(
    void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind) {
    return copy_wrapped(rows(to, 0), within(from, x, y), bytes, kind, NOW);
}

cudaError_t cudaMemcpyFromArrayAsync(
    void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind,
    cudaStream_t stream) {
    return copy_wrapped(rows(to, 0), within(from, x, y), bytes, kind, stream);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
    return copy_volume(copy, NOW);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return copy_volume(copy, stream);
}

cudaError_t cudaMemcpy2DArrayToArray(
    cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x, size_t from_y, size_t width,
    size_t height, enum cudaMemcpyKind kind) {
    return copy_plane(within(to, to_x, to_y), within(from, from_x, from_y), width, height, kind, NOW);
}
