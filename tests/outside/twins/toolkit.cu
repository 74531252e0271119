// The kernels of toolkit.py, written as users write them, with the toolkit's own headers.
// The comment before each gives its launch. `in` counts up from zero.
#include <assert.h>
#include <stdio.h>

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;
#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in)
#define ME (blockIdx.x * blockDim.x + threadIdx.x)

struct Node {
    Node *next;
    __device__ virtual unsigned weight() const { return 1 + (next ? next->weight() : 0); }
    __device__ virtual ~Node() { delete next; }
};

struct Heavy : Node {
    __device__ unsigned weight() const override { return 10 * Node::weight(); }
};

__device__ unsigned total = 7;
__device__ unsigned *pointer_to_total = &total;
__constant__ unsigned steps[4] = {1, 10, 100, 1000};

// --block 40
KERNEL(objects) {
    Node *list = nullptr;
    for (unsigned turn = 0; turn <= in[ME] % 4; turn++) {
        Node *node = (ME + turn) % 3 ? new Node : new Heavy;
        assert(node != nullptr);
        node->next = list;
        list = node;
    }
    out[ME] = list->weight() + steps[ME % 4] + *pointer_to_total;
    out[100 + ME] = ME == 3 ? printf("%u %s %.1f\n", ME, "three", 3.0) : 0;
    delete list;
}

// --grid 2 --block 128
KERNEL(groups) {
    __shared__ unsigned copied[128];
    __shared__ cg::block_tile_memory<128> memory;
    cg::thread_block block = cg::this_thread_block(memory);
    cg::memcpy_async(block, copied, in + 5, sizeof copied);
    cg::wait(block);
    unsigned x = copied[127 - threadIdx.x];
    auto tile = cg::tiled_partition<8>(block);
    x += cg::reduce(tile, x, cg::greater<unsigned>()) + cg::exclusive_scan(tile, x) + tile.ballot(x & 1);
    x += cg::reduce(cg::tiled_partition<64>(block), x, cg::plus<unsigned>());
    auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), in[ME] % 3);
    out[ME] = x + cg::inclusive_scan(alike, x) + alike.shfl(x, 1) + alike.size();
}

// --grid 3 --block 32
KERNEL(whole_grid) {
    out[100 + ME] = 3 * in[ME];
    cg::this_grid().sync();
    out[ME] = out[195 - ME];
}

// --block 96
KERNEL(block_primitives) {
    using Load = cub::BlockLoad<unsigned, 96, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<unsigned, 96, 4>;
    using Scan = cub::BlockScan<unsigned, 96>;
    using Reduce = cub::BlockReduce<double, 96, cub::BLOCK_REDUCE_RAKING>;
    using Histogram = cub::BlockHistogram<unsigned, 96, 4, 16, cub::BLOCK_HISTO_ATOMIC>;
    __shared__ Load::TempStorage loading;
    __shared__ Sort::TempStorage sorting;
    __shared__ Scan::TempStorage scanning;
    __shared__ Reduce::TempStorage reducing;
    __shared__ Histogram::TempStorage counting;
    __shared__ unsigned counts[16];
    unsigned items[4];
    Load(loading).Load(in, items);
    for (unsigned &item : items) item = item * 2654435761u >> 20;
    Sort(sorting).Sort(items, 0, 12);
    Scan(scanning).InclusiveSum(items, items);
    double sum = Reduce(reducing).Sum(double(items[1]));
    out[ME] = items[3] + (ME == 0 ? unsigned(sum) : 0);
    for (unsigned &item : items) item %= 16;
    Histogram(counting).Histogram(items, counts);
    __syncthreads();
    out[100 + ME] = counts[ME % 16];
}

// --block 32
KERNEL(warp_primitives) {
    using Sort = cub::WarpMergeSort<int, 3, 16>;
    __shared__ Sort::TempStorage sorting[2];
    int items[3] = {int(in[ME] * 37 % 11), -int(ME), int(ME * ME % 13)};
    Sort(sorting[ME / 16]).Sort(items, [](int left, int right) { return left > right; });
    out[ME] = items[0] + 32 * items[1] + 1024 * items[2];
}

// --block 64
KERNEL(standard_synchronisation) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ unsigned cells[64], sum;
    if (ME == 0) init(&barrier, 64), sum = 0;
    __syncthreads();
    cuda::memcpy_async(cells + ME, in + 2 * ME, sizeof(unsigned), barrier);
    barrier.arrive_and_wait();
    cuda::atomic_ref<unsigned, cuda::thread_scope_block>(sum) += cells[63 - ME];
    cuda::atomic_ref<unsigned>(out[100]).fetch_max(cells[ME ^ 1]);
    barrier.arrive_and_wait();
    out[ME] = sum + cells[ME ^ 32];
}

// --block 64
KERNEL(numbers) {
    float x = in[ME] * 0.25f;
    __half2 pair = __hfma2(__floats2half2_rn(x, -x), __float2half2_rn(1.5f), __float2half2_rn(2));
    atomicAdd((__half *)(out + 200) + ME % 4, __float2half(1));
    out[ME] = __low2float(pair) * 8 + __bfloat162float(__float2bfloat16(x * 33)) + (1ull << 40) / (in[ME] + 900);
    out[100 + ME] = 1000 * sqrt(double(x)) / 7 + fmodf(x, 3) * 4 + __popcll(in[ME] * 0x123456789ull);
}
