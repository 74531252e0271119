/* Overloads that take typed pointers and device variables. Part of cuda_runtime.h. */

template <class T>
static inline cudaError_t cudaMalloc(T **address, size_t bytes) {
    return ::cudaMalloc((void **)(void *)address, bytes);
}

template <class T>
static inline cudaError_t cudaMallocPitch(T **address, size_t *pitch, size_t width, size_t height) {
    return ::cudaMallocPitch((void **)(void *)address, pitch, width, height);
}

template <class T>
static inline cudaError_t cudaMallocManaged(T **address, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return ::cudaMallocManaged((void **)(void *)address, bytes, flags);
}

static inline cudaError_t cudaMallocHost(void **address, size_t bytes, unsigned flags) {
    return ::cudaHostAlloc(address, bytes, flags);
}

template <class T>
static inline cudaError_t cudaMallocHost(T **address, size_t bytes, unsigned flags = 0) {
    return ::cudaHostAlloc((void **)(void *)address, bytes, flags);
}

template <class T>
static inline cudaError_t cudaHostAlloc(T **address, size_t bytes, unsigned flags) {
    return ::cudaHostAlloc((void **)(void *)address, bytes, flags);
}

template <class T>
static inline cudaError_t cudaHostGetDevicePointer(T **address, void *host, unsigned flags) {
    return ::cudaHostGetDevicePointer((void **)(void *)address, host, flags);
}

template <class T>
static inline cudaError_t cudaMallocAsync(T **address, size_t bytes, cudaStream_t stream) {
    return ::cudaMallocAsync((void **)(void *)address, bytes, stream);
}

template <class T>
static inline cudaError_t cudaMallocAsync(T **address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return ::cudaMallocFromPoolAsync((void **)(void *)address, bytes, pool, stream);
}

template <class T>
static inline cudaError_t cudaMallocFromPoolAsync(T **address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return ::cudaMallocFromPoolAsync((void **)(void *)address, bytes, pool, stream);
}

template <class T>
static inline cudaError_t cudaStreamAttachMemAsync(
    cudaStream_t stream, T *address, size_t bytes = 0, unsigned flags = cudaMemAttachSingle) {
    return ::cudaStreamAttachMemAsync(stream, (void *)address, bytes, flags);
}

template <class T>
static inline cudaError_t cudaMemcpyToSymbol(
    const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return ::cudaMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}

template <class T>
static inline cudaError_t cudaMemcpyToSymbolAsync(
    const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
    cudaStream_t stream = 0) {
    return ::cudaMemcpyToSymbolAsync((const void *)&symbol, from, bytes, offset, kind, stream);
}

template <class T>
static inline cudaError_t cudaMemcpyFromSymbol(
    void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return ::cudaMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}

template <class T>
static inline cudaError_t cudaMemcpyFromSymbolAsync(
    void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
    cudaStream_t stream = 0) {
    return ::cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, bytes, offset, kind, stream);
}

template <class T>
static inline cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) {
    return ::cudaGetSymbolAddress(address, (const void *)&symbol);
}

template <class T>
static inline cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
    return ::cudaGetSymbolSize(bytes, (const void *)&symbol);
}

template <class T>
static inline cudaError_t cudaGraphAddMemcpyNodeToSymbol(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, const T &symbol,
    const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return ::cudaGraphAddMemcpyNodeToSymbol(
        node, graph, after, count, (const void *)&symbol, from, bytes, offset, kind);
}

template <class T>
static inline cudaError_t cudaGraphAddMemcpyNodeFromSymbol(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, void *to, const T &symbol,
    size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return ::cudaGraphAddMemcpyNodeFromSymbol(
        node, graph, after, count, to, (const void *)&symbol, bytes, offset, kind);
}

template <class T> static void __gpuc_delete(void *object) { delete static_cast<T *>(object); }

template <class T>
static inline cudaError_t cudaUserObjectCreate(cudaUserObject_t *object, T *owned, unsigned count, unsigned flags) {
    return ::cudaUserObjectCreate(object, owned, __gpuc_delete<T>, count, flags);
}
