// The kernels of features.py. The comment before each gives its first architecture and its launch.
// `in` counts up from zero, and hides values from the optimiser.
typedef unsigned u;
typedef unsigned long long wide;
#define KERNEL(name) extern "C" __global__ void name(u *out, const u *in)
#define KERNEL_IN_CLUSTER(name, ...) extern "C" __global__ void __cluster_dims__(__VA_ARGS__) name(u *out, const u *in)
#define ME (blockIdx.x * blockDim.x + threadIdx.x)
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")

u shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__noinline__ u fibonacci(u n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__noinline__ u doubled(u *cell) { return *cell *= 2; }
__noinline__ u negated(u *cell) { return *cell = -*cell; }
__device__ u (*table[2])(u *) = {doubled, negated};
struct Shape { virtual u area(u side) = 0; };
struct Square : Shape { u area(u side) override { return side * side; } };
struct Line : Shape { u area(u side) override { return side; } };

// sm_75 --block 70
KERNEL(calls) {
    __shared__ u cells[70];
    u own[4] = {in[ME], 2, 3, 4};
    cells[ME] = ME;
    u *cell = ME % 3 == 0 ? own + in[ME] % 4 : ME % 3 == 1 ? cells + ME : out + 100 + ME;
    Square square;
    Line line;
    Shape *shape = in[ME] & 2 ? (Shape *)&square : &line;
    out[ME] = fibonacci(in[ME] % 9) + table[in[ME] & 1](cell) + shape->area(ME);
    out[200 + ME] = __isLocal(cell) + 2 * __isShared(cell) + 4 * __isGlobal(cell) + 8 * __isConstant(cell);
}

__constant__ short primes[8] = {2, 3, -5, 7, 11, 13, 17, 19};
__device__ u counter = 40;

// sm_75 --block 40
KERNEL(driver_routines) {
    u *piece = (u *)malloc(16);
    assert(piece);
    piece[1] = primes[in[ME] % 8];
    out[ME] = piece[1] + (ME == 5 ? printf("%d %s %f\n", ME, "five", 2.5) : 0);
    free(piece);
    atomicAdd(&counter, 1);
    __syncthreads();
    const short *generic = in[ME] & 1 ? primes : (const short *)in;
    out[100 + ME] = counter + generic[2];
}

// sm_75 --block 64
KERNEL(switches) {
    u x = in[ME];
    for (u turn = 0; turn < in[5]; turn++) {
        switch ((x + turn) % 11) {
        case 0: x += in[9];
        case 1: x *= 3; break;
        case 2: out[100 + ME] += x; continue;
        case 3: x ^= in[x % 50]; break;
        case 4: x = x / (turn + 1); break;
        case 5: x += 77;
        case 6: x <<= 1; break;
        case 7: if (x & 8) goto done; break;
        case 8: x = __brev(x) >> 20; break;
        default: x--;
        }
    }
done:
    out[ME] = x;
}

// sm_75 --block 64
KERNEL(lanes_apart) {
    u lane = ME % 32, x = in[ME] * 7, half = lane < 16 ? 0xffff : 0xffff0000;
    if (in[ME] & 1) x += __shfl_xor_sync(~0u, x, 1); else x *= __shfl_xor_sync(~0u, x + 1, 1);
    x += __ballot_sync(half, x & 4) + __match_any_sync(half, x % 3) + __shfl_up_sync(half, x, 2, 16);
    if (lane % 4 == in[1]) x += __all_sync(0x22222222, x > 3) + __any_sync(0x22222222, x == 9);
    __syncwarp();
#if __CUDA_ARCH__ >= 800
    x += __reduce_add_sync(half, x) + __reduce_max_sync(~0u, (int)x);
#endif
    if (in[ME] % 3) ASM("barrier.sync 1;" ::); else { out[100 + ME] = x; ASM("barrier.sync 1;" ::); }
    out[ME] = x + __syncthreads_count(x & 1) + 64 * __syncthreads_and(x) + 128 * __syncthreads_or(x == 3);
}

// sm_75 --grid 2 --block 48
KERNEL(lock_within_a_warp) {
    while (atomicCAS(out + 1, 0, 1)) {}
    __threadfence();
    *(volatile u *)out += ME;
    __threadfence();
    atomicExch(out + 1, 0);
}

// sm_75 --block 128
KERNEL(named_barriers) {
    __shared__ u cells[64];
    if (ME < 64) {
        cells[ME] = in[ME] + 1;
        ASM("bar.arrive %0, %1;" ::"r"(in[2]), "r"(in[128]));
    } else {
        ASM("bar.sync %0, 128;" ::"r"(in[2]));
        out[ME] = cells[127 - ME];
    }
}

// sm_75 --block 96
KERNEL(contended_atomics) {
    __shared__ float real;
    __shared__ wide total;
    __shared__ u greatest;
    if (ME == 0) real = total = greatest = 0;
    __syncthreads();
    atomicAdd(&real, in[ME]);
    atomicAdd(&total, (wide)ME << 30);
    atomicMax(&greatest, ME * 7 % 50);
    atomicAdd((double *)out + 4, 1.0);
    if (ME % 3) atomicAdd(out + 4, in[ME]);
    atomicInc(out + 5, 40);
    __syncthreads();
    if (ME == 0) *(uint4 *)out = make_uint4(real, total, total >> 32, greatest);
}

// sm_75 --grid 3 --block 40 --shared 160
KERNEL(dynamic_memory) {
    extern __shared__ u dynamic[];
    __shared__ char fixed[5];
    u *stacked, bytes;
    ASM("alloca.u64 %0, %1; cvta.local.u64 %0, %0;" : "=l"(stacked) : "l"(4ull * in[8]));
    for (u at = 0; at < in[8]; at++) stacked[at] = ME + at;
    dynamic[threadIdx.x] = stacked[ME % 8];
    if (threadIdx.x < 5) fixed[threadIdx.x] = 3;
    __syncthreads();
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    out[ME] = dynamic[39 - threadIdx.x] + fixed[ME % 5] + bytes;
}

// sm_75 --block 32
KERNEL(matrix_moves) {
    __shared__ __align__(16) u tile[128];
    for (u at = ME; at < 128; at += 32) tile[at] = in[at] * 0x30007;
    __syncwarp();
    uint4 x;
    u row = shared_address(tile + 4 * (31 - ME));
    ASM("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w) : "r"(row));
    ASM("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(x.y) :);
#if __CUDA_ARCH__ >= 900
    __syncwarp();
    ASM("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1,%2};" ::"r"(row), "r"(x.x), "r"(x.w));
    __syncwarp();
#endif
    x.z += tile[4 * ME];
    ((uint4 *)out)[ME] = x;
}

#if __CUDA_ARCH__ >= 800
void start_barrier(u barrier, u count) { ASM("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(count)); }

void await_phase(u barrier, u parity) {
    ASM("{ .reg .pred p; again: mbarrier.test_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(barrier), "r"(parity));
}

// sm_80 --block 64
KERNEL(asynchronous_copies) {
    __shared__ uint4 first[64], second[64];
    __shared__ wide barrier;
    u at = shared_address(&barrier);
    if (ME == 0) start_barrier(at, 64);
    __syncthreads();
    ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(first + ME)), "l"(in + 4 * ME), "r"(ME % 17));
    ASM("cp.async.commit_group; cp.async.wait_group 0;" ::);
    for (u turn = 0; turn < 4; turn += 2) {
        ASM("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(second + ME)), "l"(in + ME + turn));
        ASM("cp.async.mbarrier.arrive.shared.b64 [%0]; mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at));
        await_phase(at, 0);
        out[ME] += second[63 - ME].x + first[63 - ME].y + first[ME].w;
        ASM("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at));
        await_phase(at, 1);
    }
}
#endif

#if __CUDA_ARCH__ >= 900
void expect_bytes(u barrier, u bytes) { ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)); }
void synchronise_cluster() { ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::); }

u in_block(u address, u rank) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

// sm_90 --grid 6,4 --block 32
KERNEL_IN_CLUSTER(cluster_memory, 3, 2, 1) {
    __shared__ u cells[32], sum;
    u rank = __clusterRelativeBlockRank(), next = (rank + 1) % __clusterSizeInBlocks(), me = ME + 192 * blockIdx.y;
    cells[threadIdx.x] = me;
    if (threadIdx.x == 0) sum = 0;
    synchronise_cluster();
    u *remote = (u *)__cluster_map_shared_rank(cells, next), seen;
    ASM("ld.shared::cluster.u32 %0, [%1];" : "=r"(seen) : "r"(in_block(shared_address(cells + 3), 0)));
    atomicAdd((u *)__cluster_map_shared_rank(&sum, 1), remote[31 - threadIdx.x]);
    synchronise_cluster();
    out[me] = seen + sum + (__cluster_query_shared_rank(remote) << 20) + (__isCtaShared(remote) << 24);
    out[1000 + me] = __clusterIdx().x + 10 * __clusterIdx().y + 100 * __clusterRelativeBlockIdx().y + 1000 * __clusterGridDimInClusters().x;
}

// sm_90 --grid 2 --block 64
KERNEL_IN_CLUSTER(bulk_copies, 2, 1, 1) {
    __shared__ __align__(128) u loaded[64], passed[64], stored[64];
    __shared__ wide barriers[2];
    u first = shared_address(barriers), second = first + 8, other = 1 - blockIdx.x;
    if (threadIdx.x == 0) {
        start_barrier(first, 1);
        start_barrier(second, 1);
        expect_bytes(first, 256);
        expect_bytes(second, 512);
    }
    synchronise_cluster();
    if (threadIdx.x == 0)
        ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(shared_address(loaded)), "l"(in + ME), "r"(first));
    await_phase(first, 0);
    if (threadIdx.x == 0)
        ASM("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(in_block(shared_address(passed), other)), "r"(shared_address(loaded)), "r"(in_block(second, other)));
    ASM("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(in_block(shared_address(stored + threadIdx.x), other)), "r"(3 * ME), "r"(in_block(second, other)));
    await_phase(second, 0);
    if (threadIdx.x == 0) {
        ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(out + ME), "r"(shared_address(passed)));
        ASM("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 256;" ::"l"(out + 128 + ME), "r"(shared_address(stored)));
        ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::);
    }
    synchronise_cluster();
}

// The map is of 40 by 30 words, with a box of 16 by 4, and is made in `out` from zeros.
void describe(void *map, const u *array) {
    ASM("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1; tensormap.replace.tile.rank.global.b1024.b32 [%0], 1;"
        "tensormap.replace.tile.elemtype.global.b1024.b32 [%0], 2; tensormap.replace.tile.swizzle_mode.global.b1024.b32 [%0], 2;"
        "tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 0, 40; tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 1, 30;"
        "tensormap.replace.tile.global_stride.global.b1024.b64 [%0], 0, 160; tensormap.replace.tile.element_stride.global.b1024.b32 [%0], 1, 2;"
        "tensormap.replace.tile.box_dim.global.b1024.b32 [%0], 0, 16; tensormap.replace.tile.box_dim.global.b1024.b32 [%0], 1, 8;"
        "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map), "l"(array));
}

// sm_90 --grid 2 --block 64
KERNEL_IN_CLUSTER(tensor_copies, 2, 1, 1) {
    __shared__ __align__(1024) u box[64];
    __shared__ wide barrier;
    u at = shared_address(&barrier), *source = out + 4096, *target = out + 4096 + 32;
    if (threadIdx.x == 0) {
        start_barrier(at, 1);
        expect_bytes(at, 256);
    }
    if (ME == 0) {
        describe(source, in);
        describe(target, out + 1024);
    }
    synchronise_cluster();
    if (ME == 0)
        ASM("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {28, -2}], [%2], 3;" ::"r"(shared_address(box)), "l"(source), "r"(at));
    await_phase(at, 0);
    out[ME] = box[threadIdx.x];
    if (ME == 0) ASM("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {32, 3}], [%1];" ::"l"(target), "r"(shared_address(box)));
    if (ME == 64) ASM("cp.reduce.async.bulk.tensor.2d.global.shared::cta.max.bulk_group [%0, {4, 26}], [%1];" ::"l"(target), "r"(shared_address(box)));
    ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::);
    synchronise_cluster();
    // The maps hold addresses, and bits that mean nothing here.
    if (ME < 64) source[ME] = 0;
}
#endif
