// Built with -no-pie, so that the allocator's heap lies below 4 GB, among the addresses of the device.
#define _GNU_SOURCE
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef uint64_t Address;
int cuInit(unsigned), cuCtxCreate_v2(void **, unsigned, int), cuMemAllocManaged(Address *, size_t, unsigned),
    cuMemAllocHost_v2(Address *, size_t), cuMemAlloc(uint32_t *, uint32_t), cuMemAlloc_v2(Address *, size_t),
    cuMemcpy(Address, Address, size_t), cuMemcpyDtoH(void *, uint32_t, uint32_t),
    cuMemHostRegister_v2(void *, size_t, unsigned), cuPointerGetAttribute(void *, int, Address),
    cuMemGetAddressRange_v2(Address *, size_t *, Address), cuModuleLoadData(void **, const char *),
    cuModuleGetGlobal_v2(Address *, size_t *, void *, const char *);

static void shared_memory_lies_above_4_gb(void)
{
    Address managed, pinned, variable;
    void *module;
    assert(!cuMemAllocManaged(&managed, 8, 1) && managed >> 32);
    assert(!cuMemAllocHost_v2(&pinned, 8) && pinned >> 32);
    assert(!cuModuleLoadData(&module, ".version 7.0 .target sm_75 .address_size 64\n"
                                      ".global .attribute(.managed) .u32 v = 5;"));
    assert(!cuModuleGetGlobal_v2(&variable, 0, module, "v") && variable >> 32 && *(int *)variable == 5);
}

static void an_address_on_both_sides_is_the_hosts_unless_the_call_says_otherwise(void)
{
    uint32_t narrow;
    int *host = MAP_FAILED, flags = MAP_PRIVATE | MAP_ANON | MAP_FIXED_NOREPLACE, kind, seen = -1;
    Address wide, start;
    // The heap is somewhere at random, and may be in the way.
    while (host == MAP_FAILED) {
        assert(!cuMemAlloc(&narrow, 1 << 20));
        host = mmap((void *)(Address)narrow, 4, PROT_READ | PROT_WRITE, flags, -1, 0);
    }
    *host = 42;
    assert(!cuMemAlloc_v2(&wide, 4) && !cuMemcpy(wide, narrow, 4) && !cuMemcpy((Address)&seen, wide, 4) && seen == 42);
    assert(!cuMemcpyDtoH(&seen, narrow, 4) && seen == 0);
    assert(!cuMemGetAddressRange_v2(&start, 0, narrow + 8) && start == narrow);
    assert(cuPointerGetAttribute(&kind, 2, narrow) == 1);
    assert(!cuMemHostRegister_v2(host, 4, 0));
}

int main(void)
{
    void *context;
    assert(!((Address)malloc(8) >> 32));
    assert(!cuInit(0) && !cuCtxCreate_v2(&context, 0, 0));
    shared_memory_lies_above_4_gb();
    an_address_on_both_sides_is_the_hosts_unless_the_call_says_otherwise();
}
