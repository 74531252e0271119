/* The nodes of graphs whose parameters the driver takes in another form, or with a context. */
#include "runtime.h"

static cudaError_t describe_launch(CUDA_KERNEL_NODE_PARAMS *launch, const struct cudaKernelNodeParams *given) {
    REQUIRE(given, cudaErrorInvalidValue);
    dim3 grid = given->gridDim, block = given->blockDim;
    *launch = (CUDA_KERNEL_NODE_PARAMS){
        NULL, grid.x, grid.y, grid.z, block.x, block.y, block.z, given->sharedMemBytes, given->kernelParams,
        given->extra, NULL, NULL,
    };
    return gpuc_function(&launch->func, given->func);
}

/* Each of these ends a call with one of the driver's, which may name `launch`, or `copy` and `context`. */
#define WITH_LAUNCH(...)                                                                                               \
    CUDA_KERNEL_NODE_PARAMS launch;                                                                                    \
    TRY(describe_launch(&launch, given));                                                                              \
    QUERY(__VA_ARGS__)
#define WITH_CONTEXT(...)                                                                                              \
    CUcontext context;                                                                                                 \
    TRY(gpuc_current_context(&context));                                                                               \
    QUERY(__VA_ARGS__)
#define WITH_COPY(...)                                                                                                 \
    CUDA_MEMCPY3D copy;                                                                                                \
    TRY(gpuc_describe_copy(&copy, given));                                                                             \
    WITH_CONTEXT(__VA_ARGS__)

cudaError_t cudaGraphAddKernelNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    const struct cudaKernelNodeParams *given) {
    WITH_LAUNCH(cuGraphAddKernelNode, node, graph, after, count, &launch);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *given) {
    WITH_LAUNCH(cuGraphKernelNodeSetParams, node, &launch);
}

cudaError_t cudaGraphExecKernelNodeSetParams(
    cudaGraphExec_t instance, cudaGraphNode_t node, const struct cudaKernelNodeParams *given) {
    WITH_LAUNCH(cuGraphExecKernelNodeSetParams, instance, node, &launch);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *launch) {
    CUDA_KERNEL_NODE_PARAMS found;
    REQUIRE(launch, cudaErrorInvalidValue);
    TRY(gpuc_enter());
    TRY(DRIVER(cuGraphKernelNodeGetParams, node, &found));
    *launch = (struct cudaKernelNodeParams){
        (void *)gpuc_stub_of(found.func), {found.gridDimX, found.gridDimY, found.gridDimZ},
        {found.blockDimX, found.blockDimY, found.blockDimZ}, found.sharedMemBytes, found.kernelParams, found.extra,
    };
    return cudaSuccess;
}

cudaError_t cudaGraphAddMemcpyNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    const struct cudaMemcpy3DParms *given) {
    WITH_COPY(cuGraphAddMemcpyNode, node, graph, after, count, &copy, context);
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const struct cudaMemcpy3DParms *given) {
    WITH_COPY(cuGraphMemcpyNodeSetParams, node, &copy);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(
    cudaGraphExec_t instance, cudaGraphNode_t node, const struct cudaMemcpy3DParms *given) {
    WITH_COPY(cuGraphExecMemcpyNodeSetParams, instance, node, &copy, context);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *copy) {
    CUDA_MEMCPY3D found;
    REQUIRE(copy, cudaErrorInvalidValue);
    TRY(gpuc_enter());
    TRY(DRIVER(cuGraphMemcpyNodeGetParams, node, &found));
    return gpuc_read_copy(copy, &found);
}

static struct cudaMemcpy3DParms line(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return (struct cudaMemcpy3DParms){
        .srcPtr = {(void *)from, bytes, bytes, 1}, .dstPtr = {to, bytes, bytes, 1}, .extent = {bytes, 1, 1},
        .kind = kind,
    };
}

cudaError_t cudaGraphAddMemcpyNode1D(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, void *to, const void *from,
    size_t bytes, enum cudaMemcpyKind kind) {
    struct cudaMemcpy3DParms copy = line(to, from, bytes, kind);
    return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(
    cudaGraphNode_t node, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    struct cudaMemcpy3DParms copy = line(to, from, bytes, kind);
    return cudaGraphMemcpyNodeSetParams(node, &copy);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(
    cudaGraphExec_t instance, cudaGraphNode_t node, void *to, const void *from, size_t bytes,
    enum cudaMemcpyKind kind) {
    struct cudaMemcpy3DParms copy = line(to, from, bytes, kind);
    return cudaGraphExecMemcpyNodeSetParams(instance, node, &copy);
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, const void *symbol,
    const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
    void *to;
    TRY(gpuc_symbol_range(&to, symbol, offset, bytes));
    return cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, bytes, kind);
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, void *to, const void *symbol,
    size_t bytes, size_t offset, enum cudaMemcpyKind kind) {
    void *from;
    TRY(gpuc_symbol_range(&from, symbol, offset, bytes));
    return cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, bytes, kind);
}

cudaError_t cudaGraphAddMemsetNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    const struct cudaMemsetParams *fill) {
    WITH_CONTEXT(cuGraphAddMemsetNode, node, graph, after, count, (const CUDA_MEMSET_NODE_PARAMS *)fill, context);
}

cudaError_t cudaGraphExecMemsetNodeSetParams(
    cudaGraphExec_t instance, cudaGraphNode_t node, const struct cudaMemsetParams *fill) {
    WITH_CONTEXT(cuGraphExecMemsetNodeSetParams, instance, node, (const CUDA_MEMSET_NODE_PARAMS *)fill, context);
}

cudaError_t cudaGraphConditionalHandleCreate(
    cudaGraphConditionalHandle *handle, cudaGraph_t graph, unsigned value, unsigned flags) {
    WITH_CONTEXT(cuGraphConditionalHandleCreate, (CUgraphConditionalHandle *)handle, graph, context, value, flags);
}

/* Most kinds of node have the same layout in both descriptions. */
static cudaError_t describe_node(CUgraphNodeParams *node, const struct cudaGraphNodeParams *given) {
    CUcontext context;
    REQUIRE(given, cudaErrorInvalidValue);
    TRY(gpuc_current_context(&context));
    memcpy(node, given, sizeof *node);
    switch (given->type) {
    case cudaGraphNodeTypeKernel:
        node->kernel.kern = NULL;
        node->kernel.ctx = NULL;
        return gpuc_function(&node->kernel.func, given->kernel.func);
    case cudaGraphNodeTypeMemcpy:
        node->memcpy.copyCtx = context;
        return gpuc_describe_copy(&node->memcpy.copyParams, &given->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        node->memset.ctx = context;
        return cudaSuccess;
    case cudaGraphNodeTypeConditional:
        node->conditional.ctx = context;
        return cudaSuccess;
    default:
        return cudaSuccess;
    }
}

cudaError_t cudaGraphAddNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, const cudaGraphEdgeData *edges,
    size_t count, struct cudaGraphNodeParams *given) {
    CUgraphNodeParams parameters;
    TRY(describe_node(&parameters, given));
    TRY(DRIVER(cuGraphAddNode, node, graph, after, (const CUgraphEdgeData *)edges, count, &parameters));
    if (given->type == cudaGraphNodeTypeMemAlloc) given->alloc.dptr = host_pointer(parameters.alloc.dptr);
    if (given->type == cudaGraphNodeTypeConditional) {
        given->conditional.phGraph_out = parameters.conditional.phGraph_out;
    }
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *given) {
    CUgraphNodeParams parameters;
    TRY(describe_node(&parameters, given));
    QUERY(cuGraphNodeSetParams, node, &parameters);
}

cudaError_t cudaGraphExecNodeSetParams(
    cudaGraphExec_t instance, cudaGraphNode_t node, struct cudaGraphNodeParams *given) {
    CUgraphNodeParams parameters;
    TRY(describe_node(&parameters, given));
    QUERY(cuGraphExecNodeSetParams, instance, node, &parameters);
}
