// Cooperative groups: the grid, the cluster, the block, tiles, and the lanes that happen to run together.
#pragma header cooperative_groups.h

namespace cooperative_groups {

unsigned __gpuc_lane() { return __builtin_special(12); }
unsigned __gpuc_rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
unsigned __gpuc_block_size() { return blockDim.x * blockDim.y * blockDim.z; }

// From sm_70 on, the lanes of a warp may come to this barrier through different instructions.
void __gpuc_sync_block()
{
#if __CUDA_ARCH__ >= 700
    asm volatile("barrier.sync 0;" ::: "memory");
#else
    __syncthreads();
#endif
}

// A value of any type, from another lane, a word at a time.
#for NAME in shfl shfl_up shfl_down shfl_xor
template <class T> T __gpuc_$NAME(unsigned mask, T value, int lane, int width)
{
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned i = 0; i < (sizeof(T) + 3) / 4; i++)
        words[i] = __${NAME}_sync(mask, words[i], lane, width);
    memcpy(&value, words, sizeof(T));
    return value;
}
#end

// Any group within a block. A mask of 0 is the whole block.
class thread_group {
public:
    unsigned __mask;
    explicit thread_group(unsigned mask) : __mask(mask) {}
    void sync() const { if (__mask) __syncwarp(__mask); else __gpuc_sync_block(); }
    unsigned size() const { return __mask ? __popc(__mask) : __gpuc_block_size(); }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return __mask ? __popc(__mask & ((1u << __gpuc_lane()) - 1)) : __gpuc_rank_in_block(); }
};

class thread_block : public thread_group {
public:
    thread_block() : thread_group(0) {}
    static void sync() { __gpuc_sync_block(); }
    static unsigned size() { return __gpuc_block_size(); }
    static unsigned num_threads() { return __gpuc_block_size(); }
    static unsigned thread_rank() { return __gpuc_rank_in_block(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

class coalesced_group : public thread_group {
public:
    unsigned __meta_rank = 0, __meta_size = 1;
    explicit coalesced_group(unsigned mask) : thread_group(mask) {}
    void sync() const { __syncwarp(__mask); }
    unsigned meta_group_rank() const { return __meta_rank; }
    unsigned meta_group_size() const { return __meta_size; }
    int any(int vote) const { return __any_sync(__mask, vote); }
    int all(int vote) const { return __all_sync(__mask, vote); }
    unsigned ballot(int vote) const { return __by_rank(__ballot_sync(__mask, vote)); }
    template <class T> unsigned match_any(T value) const { return __by_rank(__match_any_sync(__mask, value)); }
    template <class T> T shfl(T value, unsigned rank) const { return __gpuc_shfl(__mask, value, __lane_of(rank % size()), 32); }
    template <class T> T shfl_up(T value, unsigned gap) const { return shfl(value, thread_rank() - (thread_rank() < gap ? 0 : gap)); }

    template <class T> T shfl_down(T value, unsigned gap) const
    {
        return shfl(value, thread_rank() + (thread_rank() + gap < size() ? gap : 0));
    }

    unsigned __lane_of(unsigned rank) const
    {
        unsigned rest = __mask;
        while (rank--)
            rest &= rest - 1;
        return __ffs(rest) - 1;
    }

    unsigned __by_rank(unsigned lanes) const
    {
        unsigned ranks = 0;
        for (unsigned rest = __mask, bit = 1; rest; rest &= rest - 1, bit <<= 1)
            ranks |= lanes & rest & -rest ? bit : 0;
        return ranks;
    }
};

template <unsigned Size> class __gpuc_warp_tile : public thread_group {
    static unsigned first_lane() { return Size == 32 ? 0 : __gpuc_lane() & -Size; }

public:
    __gpuc_warp_tile() : thread_group(0xffffffffu >> (32 - Size) << first_lane()) {}
    void sync() const { __syncwarp(__mask); }
    static unsigned thread_rank() { return __gpuc_lane() & (Size - 1); }
    int any(int vote) const { return __any_sync(__mask, vote); }
    int all(int vote) const { return __all_sync(__mask, vote); }
    unsigned ballot(int vote) const { return __ballot_sync(__mask, vote) >> first_lane(); }
    template <class T> unsigned match_any(T value) const { return __match_any_sync(__mask, value) >> first_lane(); }
    template <class T> unsigned match_all(T value, int &all) const { return __match_all_sync(__mask, value, &all) >> first_lane(); }
#for NAME in shfl shfl_up shfl_down shfl_xor
    template <class T> T $NAME(T value, int lane) const { return __gpuc_$NAME(__mask, value, lane, Size); }
#end
};

// A tile of several warps. Its barrier is a count of the warps that have arrived, which lies in shared memory.
template <unsigned Size> class __gpuc_wide_tile {
    static unsigned *arrivals()
    {
        __shared__ unsigned counts[1024 / Size];
        return counts + __gpuc_rank_in_block() / Size;
    }

    // Room for one value from each warp of this tile.
    template <class T> static T *slots()
    {
        __shared__ __align__(alignof(T)) char bytes[32 * sizeof(T)];
        return (T *)bytes + __gpuc_rank_in_block() / Size * (Size / 32);
    }

public:
    static unsigned thread_rank() { return __gpuc_rank_in_block() & (Size - 1); }

    template <class Parent> static void __start(const Parent &parent)
    {
        parent.sync();
        if (thread_rank() == 0)
            *arrivals() = 0;
        parent.sync();
    }

    static void sync()
    {
        __syncwarp();
        if (__gpuc_lane() == 0) {
            __threadfence_block();
            unsigned round = atomicAdd(arrivals(), 1u) / (Size / 32);
            while (*(volatile unsigned *)arrivals() / (Size / 32) == round) {}
            __threadfence_block();
        }
        __syncwarp();
    }

    // Combines the values of the warps from `first` up to `end`, which each warp's lane `giver` gives.
    template <class T, class Op> static T __combined(T value, unsigned giver, unsigned first, unsigned end, Op op)
    {
        T *values = slots<T>();
        if (__gpuc_lane() == giver)
            memcpy(values + thread_rank() / 32, &value, sizeof(T));
        sync();
        T result = values[first];
        for (unsigned warp = first + 1; warp < end; warp++)
            result = op(result, values[warp]);
        sync();
        return result;
    }

    static int any(int vote) { return __combined(__any_sync(~0u, vote), 0, 0, Size / 32, bit_or<int>()); }
    static int all(int vote) { return __combined(__all_sync(~0u, vote), 0, 0, Size / 32, bit_and<int>()); }

    // Every thread must ask for the same rank.
    template <class T> static T shfl(T value, unsigned rank)
    {
        return __combined(value, rank % 32, rank % Size / 32, 0, [](T first, T) { return first; });
    }
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public std::conditional_t<(Size > 32), __gpuc_wide_tile<Size>, __gpuc_warp_tile<(Size > 32 ? 32 : Size)>> {
    static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two, up to 1024");

public:
    unsigned __meta_rank, __meta_size;
    thread_block_tile(unsigned rank, unsigned size) : __meta_rank(rank), __meta_size(size) {}
    template <class Other> thread_block_tile(const thread_block_tile<Size, Other> &other)
        : __meta_rank(other.__meta_rank), __meta_size(other.__meta_size) {}
    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    unsigned meta_group_rank() const { return __meta_rank; }
    unsigned meta_group_size() const { return __meta_size; }
};

// The driver gives a cooperative launch a word to count arrivals in. Each barrier flips its top bit.
class grid_group {
    static unsigned *workspace()
    {
        unsigned high, low;
        asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
        return (unsigned *)((unsigned long long)high << 32 | low);
    }

public:
    static bool is_valid() { return workspace() != nullptr; }
    static unsigned long long num_blocks() { return (unsigned long long)gridDim.x * (gridDim.y * gridDim.z); }
    static unsigned long long block_rank() { return (unsigned long long)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static unsigned long long size() { return num_blocks() * __gpuc_block_size(); }
    static unsigned long long num_threads() { return size(); }
    static unsigned long long thread_rank() { return block_rank() * __gpuc_block_size() + __gpuc_rank_in_block(); }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_threads() { return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z); }

    static dim3 thread_index()
    {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }

    static dim3 dim_clusters() { return __clusterGridDimInClusters(); }
    static dim3 cluster_index() { return __clusterIdx(); }

    static unsigned long long num_clusters()
    {
        dim3 count = dim_clusters();
        return (unsigned long long)count.x * (count.y * count.z);
    }

    static unsigned long long cluster_rank()
    {
        dim3 at = cluster_index(), count = dim_clusters();
        return (unsigned long long)(at.z * count.y + at.y) * count.x + at.x;
    }

    typedef unsigned arrival_token;

    static arrival_token barrier_arrive()
    {
        if (!is_valid())
            __trap();
        __gpuc_sync_block();
        if (__gpuc_rank_in_block() != 0)
            return 0;
        __threadfence();
        return atomicAdd(workspace() + 1, block_rank() == 0 ? 0x80000001u - (unsigned)num_blocks() : 1u);
    }

    static void barrier_wait(arrival_token before)
    {
        if (__gpuc_rank_in_block() == 0) {
            while ((before ^ *(volatile unsigned *)(workspace() + 1)) >> 31 == 0) {}
            __threadfence();
        }
        __gpuc_sync_block();
    }

    static void sync() { barrier_wait(barrier_arrive()); }
};

class cluster_group {
public:
    struct arrival_token {};
    static arrival_token barrier_arrive() { __cluster_barrier_arrive(); return {}; }
    static void barrier_wait() { __cluster_barrier_wait(); }
    static void barrier_wait(arrival_token &&) { barrier_wait(); }
    static void sync() { barrier_wait(barrier_arrive()); }
    static dim3 block_index() { return __clusterRelativeBlockIdx(); }
    static dim3 dim_blocks() { return __clusterDim(); }
    static unsigned block_rank() { return __clusterRelativeBlockRank(); }
    static unsigned num_blocks() { return __clusterSizeInBlocks(); }
    static unsigned thread_rank() { return block_rank() * __gpuc_block_size() + __gpuc_rank_in_block(); }
    static unsigned num_threads() { return num_blocks() * __gpuc_block_size(); }
    static unsigned size() { return num_threads(); }

    static dim3 dim_threads()
    {
        dim3 count = dim_blocks();
        return dim3(count.x * blockDim.x, count.y * blockDim.y, count.z * blockDim.z);
    }

    static dim3 thread_index()
    {
        dim3 at = block_index();
        return dim3(at.x * blockDim.x + threadIdx.x, at.y * blockDim.y + threadIdx.y, at.z * blockDim.z + threadIdx.z);
    }

    static unsigned query_shared_rank(const void *address) { return __cluster_query_shared_rank(address); }
    template <class T> static T *map_shared_rank(T *address, int rank) { return (T *)__cluster_map_shared_rank(address, rank); }
};

cluster_group this_cluster() { return cluster_group(); }

thread_block this_thread_block() { return thread_block(); }
template <unsigned Threads = 1024> struct block_tile_memory {};
template <unsigned Threads> thread_block this_thread_block(block_tile_memory<Threads> &) { return thread_block(); }
grid_group this_grid() { return grid_group(); }
coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
template <class Group> void sync(const Group &group) { group.sync(); }
template <class Group> unsigned long long thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> unsigned long long group_size(const Group &group) { return group.size(); }

template <unsigned Size, class Parent> thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    if constexpr (Size > 32)
        __gpuc_wide_tile<Size>::__start(parent);
    return thread_block_tile<Size, Parent>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size);
}

coalesced_group tiled_partition(const thread_group &parent, unsigned size)
{
    unsigned in_warp = __gpuc_block_size() - (__gpuc_rank_in_block() & -32), mask = 0;
    unsigned lanes = parent.__mask ? parent.__mask : in_warp < 32 ? (1u << in_warp) - 1 : 0xffffffffu;
    unsigned tile = coalesced_group(lanes).thread_rank() / size;
    for (unsigned rest = lanes, rank = 0; rest; rest &= rest - 1, rank++)
        mask |= rank / size == tile ? rest & -rest : 0;
    coalesced_group group(mask);
    group.__meta_rank = parent.thread_rank() / size, group.__meta_size = (parent.size() + size - 1) / size;
    return group;
}

template <class Label> coalesced_group labeled_partition(const thread_group &parent, Label label)
{
    coalesced_group group(__match_any_sync(parent.__mask, label));
    unsigned leaders = __ballot_sync(parent.__mask, group.thread_rank() == 0);
    group.__meta_rank = __popc(leaders & ((group.__mask & -group.__mask) - 1)), group.__meta_size = __popc(leaders);
    return group;
}

coalesced_group binary_partition(const thread_group &parent, bool side)
{
    unsigned ayes = __ballot_sync(parent.__mask, side);
    bool is_split = ayes != 0 && ayes != parent.__mask;
    coalesced_group group(side ? ayes : parent.__mask & ~ayes);
    group.__meta_rank = is_split && side, group.__meta_size = 1 + is_split;
    return group;
}

#for NAME, RESULT in (plus, a + b) (less, b < a ? b : a) (greater, a < b ? b : a) (bit_and, a & b) (bit_or, a | b) \
    (bit_xor, a ^ b)
template <class T> struct $NAME { T operator()(T a, T b) const { return $RESULT; } };
#end

template <class Group, class T, class Op> T inclusive_scan(const Group &group, T value, Op op)
{
    for (unsigned gap = 1; gap < group.size(); gap *= 2) {
        T earlier = group.shfl_up(value, gap);
        if (group.thread_rank() >= gap)
            value = op(earlier, value);
    }
    return value;
}

template <class Group, class T, class Op> T exclusive_scan(const Group &group, T value, Op op)
{
    T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
    return group.thread_rank() == 0 ? T() : earlier;
}

// In a tile of several warps, each warp scans by itself, and then takes in the totals of the warps before it.
template <unsigned Size, class Parent, class T, class Op, std::enable_if_t<(Size > 32), int> = 0>
T inclusive_scan(const thread_block_tile<Size, Parent> &tile, T value, Op op)
{
    T own = inclusive_scan(thread_block_tile<32>(0, 1), value, op);
    T earlier = tile.__combined(own, 31, 0, tile.thread_rank() / 32, op);
    return tile.thread_rank() < 32 ? own : op(earlier, own);
}

template <unsigned Size, class Parent, class T, class Op, std::enable_if_t<(Size > 32), int> = 0>
T exclusive_scan(const thread_block_tile<Size, Parent> &tile, T value, Op op)
{
    T own = inclusive_scan(thread_block_tile<32>(0, 1), value, op), before = __gpuc_shfl_up(~0u, own, 1, 32);
    T earlier = tile.__combined(own, 31, 0, tile.thread_rank() / 32, op);
    if (__gpuc_lane() == 0)
        return tile.thread_rank() == 0 ? T() : earlier;
    return tile.thread_rank() < 32 ? before : op(earlier, before);
}

#for NAME in inclusive_scan exclusive_scan
template <class Group, class T> T $NAME(const Group &group, T value) { return $NAME(group, value, plus<T>()); }
#end

template <unsigned Size, class Parent, class T, class Op>
T reduce(const thread_block_tile<Size, Parent> &tile, T value, Op op)
{
    if constexpr (Size > 32) {
        return tile.__combined(reduce(thread_block_tile<32>(0, 1), value, op), 0, 0, Size / 32, op);
    } else {
        for (unsigned gap = Size / 2; gap > 0; gap /= 2)
            value = op(value, tile.shfl_xor(value, gap));
        return value;
    }
}

template <class T, class Op> T reduce(const coalesced_group &group, T value, Op op)
{
    return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

// The copy has finished when each thread's call returns, so waiting is a barrier.
template <class Group, class T> void memcpy_async(const Group &group, T *to, const T *from, size_t bytes)
{
    for (size_t i = group.thread_rank(); i < bytes / sizeof(T); i += group.size())
        to[i] = from[i];
    for (size_t i = bytes - bytes % sizeof(T) + group.thread_rank(); i < bytes; i += group.size())
        ((char *)to)[i] = ((const char *)from)[i];
}

template <class Group> void wait(const Group &group) { group.sync(); }
template <unsigned Stage, class Group> void wait_prior(const Group &group) { group.sync(); }

}
