// The barriers, pipelines and asynchronous copies of `cuda::`. A copy has finished when its call returns, which the
// interface allows, so only threads need waiting for.
#pragma header cuda/barrier

namespace cuda {

namespace std = ::std;

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };
enum class pipeline_role { producer, consumer };

template <size_t Alignment> struct aligned_size_t {
    static constexpr size_t align = Alignment;
    size_t value;
    explicit constexpr aligned_size_t(size_t size) : value(size) {}
    constexpr operator size_t() const { return value; }
};

// The top bit of the state is the phase, and the rest counts arrivals.
template <thread_scope Scope> class barrier {
    unsigned state, expected;
#if __CUDA_ARCH__ < 700
    static_assert(Scope != Scope, "`cuda::barrier`, and a pipeline that threads share, need sm_70 or later");
#endif

    static void fence()
    {
        if constexpr (Scope == thread_scope_system)
            __threadfence_system();
        else if constexpr (Scope == thread_scope_device)
            __threadfence();
        else
            __threadfence_block();
    }

public:
    typedef unsigned long long arrival_token;
    friend void init(barrier *it, ptrdiff_t expected) { it->state = 0, it->expected = expected; }

    arrival_token arrive(ptrdiff_t count = 1)
    {
        fence();
        unsigned before = atomicAdd(&state, (unsigned)count);
        if ((before & 0x7fffffff) + count == expected)
            atomicAdd(&state, 0x80000000u - expected);
        return before >> 31;
    }

    void wait_parity(bool phase) const
    {
        while (*(const volatile unsigned *)&state >> 31 == phase) {}
        fence();
    }

    void wait(arrival_token phase) const { wait_parity(phase); }
    void arrive_and_wait() { wait(arrive()); }
};

template <thread_scope Scope> struct __gpuc_stage { barrier<Scope> produced, consumed; };

template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
    __gpuc_stage<Scope> stages[Stages];
    unsigned producers;
};

template <thread_scope Scope> struct pipeline {
    __gpuc_stage<Scope> *stages;
    unsigned count, head = 0, tail = 0;
    void producer_acquire() { stages[head % count].consumed.wait_parity(~(head / count) & 1); }
    void producer_commit() { stages[head++ % count].produced.arrive(); }
    void consumer_wait() { stages[tail % count].produced.wait_parity(tail / count & 1); }
    void consumer_release() { stages[tail++ % count].consumed.arrive(); }
};

template <> struct pipeline<thread_scope_thread> {
    void producer_acquire() {}
    void producer_commit() {}
    void consumer_wait() {}
    void consumer_release() {}
};

template <unsigned char Prior> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}
pipeline<thread_scope_thread> make_pipeline() { return {}; }

template <class Group, thread_scope Scope, unsigned char Stages>
pipeline<Scope> __gpuc_start(const Group &group, pipeline_shared_state<Scope, Stages> *shared, unsigned in, unsigned out)
{
    for (unsigned stage = group.thread_rank(); stage < Stages; stage += group.size()) {
        init(&shared->stages[stage].produced, in);
        init(&shared->stages[stage].consumed, out);
    }
    group.sync();
    return {shared->stages, Stages};
}

template <class Group, thread_scope Scope, unsigned char Stages>
pipeline<Scope> make_pipeline(const Group &group, pipeline_shared_state<Scope, Stages> *shared)
{
    return __gpuc_start(group, shared, group.size(), group.size());
}

template <class Group, thread_scope Scope, unsigned char Stages>
pipeline<Scope> make_pipeline(const Group &group, pipeline_shared_state<Scope, Stages> *shared, size_t producers)
{
    return __gpuc_start(group, shared, producers, group.size() - producers);
}

template <class Group, thread_scope Scope, unsigned char Stages>
pipeline<Scope> make_pipeline(const Group &group, pipeline_shared_state<Scope, Stages> *shared, pipeline_role role)
{
    if (group.thread_rank() == 0)
        shared->producers = 0;
    group.sync();
    if (role == pipeline_role::producer)
        atomicAdd(&shared->producers, 1u);
    group.sync();
    return make_pipeline(group, shared, (size_t)shared->producers);
}

template <class Size> constexpr size_t __gpuc_promised = 1;
template <size_t Alignment> constexpr size_t __gpuc_promised<aligned_size_t<Alignment>> = Alignment < 16 ? Alignment : 16;

template <class Size> void __gpuc_copy(void *to, const void *from, Size bytes, size_t rank, size_t threads)
{
    struct alignas(__gpuc_promised<Size>) Piece { char bytes[__gpuc_promised<Size>]; };
    for (size_t at = rank; at < (size_t)bytes / sizeof(Piece); at += threads)
        ((Piece *)to)[at] = ((const Piece *)from)[at];
}

#for WAITER in barrier pipeline
template <class Size, thread_scope Scope> void memcpy_async(void *to, const void *from, Size bytes, $WAITER<Scope> &)
{
    __gpuc_copy(to, from, bytes, 0, 1);
}

template <class Group, class Size, thread_scope Scope>
void memcpy_async(const Group &group, void *to, const void *from, Size bytes, $WAITER<Scope> &)
{
    __gpuc_copy(to, from, bytes, group.thread_rank(), group.size());
}
#end

}
