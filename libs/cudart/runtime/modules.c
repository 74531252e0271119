/* The device code that a program registers when it starts, and the kernels and variables in it.

   The host names a kernel by the address of its stub, and a variable by that of its shadow. A module is loaded when
   one of its entries is first used. It is loaded as a library, which the driver shares among all contexts. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "runtime.h"

struct wrapper {
    int magic, version;
    const void *fatbin;
};

struct module {
    const struct wrapper *wrapper;
    CUlibrary library;
    struct entry *entries;
    struct module *next;
};

enum kind { KERNEL, VARIABLE, MANAGED_VARIABLE };

struct entry {
    enum kind kind;
    /* For a managed variable, this is the address of the host's pointer to it. */
    const void *host;
    const char *name;
    struct module *module;
    CUkernel kernel;
    struct entry *next_in_module, *next_in_bucket;
};

enum { BUCKET_BITS = 12 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct module *modules;
static struct entry *buckets[1 << BUCKET_BITS];

static struct entry **bucket_of(const void *host) {
    return &buckets[(uintptr_t)host * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

/* The registration calls cannot return an error. */
static void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (memory) return memory;
    fputs("gpuc: error: there is no memory left to register device code\n", stderr);
    abort();
}

void **__cudaRegisterFatBinary(void *wrapper) {
    struct module *module = allocate(sizeof *module);
    module->wrapper = wrapper;
    pthread_mutex_lock(&lock);
    module->next = modules;
    modules = module;
    pthread_mutex_unlock(&lock);
    return (void **)module;
}

/* Loading is lazy, so there is nothing to finish. */
void __cudaRegisterFatBinaryEnd(void **module) { (void)module; }

void __cudaUnregisterFatBinary(void **handle) {
    struct module *module = (struct module *)handle;
    pthread_mutex_lock(&lock);
    struct module **place = &modules;
    while (*place != module) place = &(*place)->next;
    *place = module->next;
    for (struct entry *entry = module->entries, *next; entry; entry = next) {
        struct entry **link = bucket_of(entry->host);
        while (*link != entry) link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        next = entry->next_in_module;
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    if (module->library) DRIVER(cuLibraryUnload, module->library);
    free(module);
}

/* Several modules may register one instance of a template. The first of them serves it. */
static void add_entry(void **handle, enum kind kind, const void *host, const char *name) {
    struct module *module = (struct module *)handle;
    struct entry *entry = allocate(sizeof *entry);
    pthread_mutex_lock(&lock);
    *entry = (struct entry){kind, host, name, module, .next_in_module = module->entries};
    module->entries = entry;
    struct entry **link = bucket_of(host);
    while (*link) link = &(*link)->next_in_bucket;
    *link = entry;
    pthread_mutex_unlock(&lock);
}

/* The driver knows the rest of what the compiler passes. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

void __cudaRegisterFunction(
    void **module, const char *stub, char *unused, const char *name, int thread_limit, uint3 *thread, uint3 *block,
    dim3 *block_shape, dim3 *grid_shape, int *warp_size) {
    add_entry(module, KERNEL, stub, name);
}

void __cudaRegisterVar(
    void **module, char *shadow, char *unused, const char *name, int is_extern, size_t bytes, int is_constant,
    int is_global) {
    add_entry(module, VARIABLE, shadow, name);
}

void __cudaRegisterManagedVar(
    void **module, void **address, char *unused, const char *name, int is_extern, size_t bytes, int is_constant,
    int is_global) {
    add_entry(module, MANAGED_VARIABLE, address, name);
}

#pragma GCC diagnostic pop

/* The functions below that are static need the lock. */
static cudaError_t load(struct module *module) {
    if (module->library) return cudaSuccess;
    return DRIVER(cuLibraryLoadData, &module->library, module->wrapper->fatbin, NULL, NULL, 0, NULL, NULL, 0);
}

static cudaError_t place_managed_variables(struct module *module) {
    TRY(load(module));
    for (struct entry *entry = module->entries; entry; entry = entry->next_in_module) {
        if (entry->kind != MANAGED_VARIABLE) continue;
        TRY(DRIVER(cuLibraryGetManaged, (CUdeviceptr *)entry->host, NULL, module->library, entry->name));
    }
    return cudaSuccess;
}

static struct entry *entry_at(const void *host) {
    struct entry *entry = *bucket_of(host);
    while (entry && entry->host != host) entry = entry->next_in_bucket;
    return entry;
}

/* A program may also name a managed variable by the variable's own address. */
static struct entry *variable_at(const void *address) {
    if (entry_at(address)) return entry_at(address);
    for (struct module *module = modules; module && address; module = module->next) {
        for (struct entry *entry = module->entries; entry; entry = entry->next_in_module) {
            if (entry->kind == MANAGED_VARIABLE && *(void *const *)entry->host == address) return entry;
        }
    }
    return NULL;
}

static cudaError_t find_kernel(CUkernel *kernel, const void *stub) {
    struct entry *entry = entry_at(stub);
    if (!entry) {
        /* An address in the program is a function of the host's. Anything else may be a handle of the driver's. */
        Dl_info place;
        *kernel = (CUkernel)stub;
        return stub && !dladdr(stub, &place) ? cudaSuccess : cudaErrorInvalidDeviceFunction;
    }
    REQUIRE(entry->kind == KERNEL, cudaErrorInvalidDeviceFunction);
    if (!entry->kernel) {
        TRY(load(entry->module));
        cudaError_t error = DRIVER(cuLibraryGetKernel, &entry->kernel, entry->module->library, entry->name);
        TRY(error == cudaErrorSymbolNotFound ? cudaErrorInvalidDeviceFunction : error);
    }
    *kernel = entry->kernel;
    return cudaSuccess;
}

static cudaError_t find_variable(CUdeviceptr *address, size_t *bytes, const void *symbol) {
    struct entry *entry = variable_at(symbol);
    REQUIRE(entry && entry->kind != KERNEL, cudaErrorInvalidSymbol);
    TRY(load(entry->module));
    CUlibrary library = entry->module->library;
    cudaError_t error = entry->kind == VARIABLE ? DRIVER(cuLibraryGetGlobal, address, bytes, library, entry->name)
                                                : DRIVER(cuLibraryGetManaged, address, bytes, library, entry->name);
    return error == cudaErrorSymbolNotFound ? cudaErrorInvalidSymbol : error;
}

/* Enters a context, and runs a step under the lock. */
#define RETURN_LOCKED(step)                                                                                            \
    do {                                                                                                               \
        TRY(gpuc_enter());                                                                                             \
        pthread_mutex_lock(&lock);                                                                                     \
        cudaError_t error = (step);                                                                                    \
        pthread_mutex_unlock(&lock);                                                                                   \
        return gpuc_keep(error);                                                                                       \
    } while (0)

static cudaError_t initialise(struct module *module) { RETURN_LOCKED(place_managed_variables(module)); }

/* The program is about to use a managed variable, and cannot be told that it has none. */
char __cudaInitModule(void **module) {
    cudaError_t error = initialise((struct module *)module);
    if (error) fprintf(stderr, "gpuc: error: a __managed__ variable has no memory: %s\n", cudaGetErrorString(error));
    return error == cudaSuccess;
}

cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *kernel) {
    REQUIRE(handle, cudaErrorInvalidValue);
    RETURN_LOCKED(find_kernel(handle, kernel));
}

cudaError_t gpuc_function(CUfunction *function, const void *kernel) {
    CUkernel handle;
    TRY(cudaGetKernel(&handle, kernel));
    return DRIVER(cuKernelGetFunction, function, handle);
}

/* A compiler may register several addresses for one kernel. The last of them is the one that the program knows. */
static const void *last_address(const struct entry *kernel) {
    const struct entry *entry = kernel->module->entries;
    while (strcmp(entry->name, kernel->name) != 0) entry = entry->next_in_module;
    return entry->host;
}

const void *gpuc_stub_of(CUfunction function) {
    const void *stub = function;
    pthread_mutex_lock(&lock);
    for (struct module *module = modules; module; module = module->next) {
        for (struct entry *entry = module->entries; entry; entry = entry->next_in_module) {
            CUfunction found = NULL;
            if (entry->kernel) DRIVER(cuKernelGetFunction, &found, entry->kernel);
            if (found == function) stub = last_address(entry);
        }
    }
    pthread_mutex_unlock(&lock);
    return stub;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    REQUIRE(address, cudaErrorInvalidValue);
    RETURN_LOCKED(find_variable((CUdeviceptr *)address, NULL, symbol));
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
    REQUIRE(bytes, cudaErrorInvalidValue);
    RETURN_LOCKED(find_variable(NULL, bytes, symbol));
}

cudaError_t gpuc_symbol_range(void **address, const void *symbol, size_t offset, size_t bytes) {
    size_t size;
    TRY(cudaGetSymbolSize(&size, symbol));
    if (offset > size || bytes > size - offset) {
        pthread_mutex_lock(&lock);
        DRIVER(cuEmulatorNoteOverrun, variable_at(symbol)->name, size, offset, bytes);
        pthread_mutex_unlock(&lock);
        return gpuc_keep(cudaErrorInvalidValue);
    }
    TRY(cudaGetSymbolAddress(address, symbol));
    *address = (char *)*address + offset;
    return cudaSuccess;
}

/* The oldest architecture that a fatbin has code for, or zero. */
static unsigned oldest_arch(const void *fatbin) {
    struct { uint32_t magic; uint16_t version, bytes; uint64_t body_bytes; } header;
    struct { uint16_t kind, version; uint32_t bytes; uint64_t code_bytes; uint32_t others[3], arch; } image;
    memcpy(&header, fatbin, sizeof header);
    if (header.magic != 0xba55ed50) return 0;
    unsigned oldest = 0;
    for (uint64_t offset = 0; offset + sizeof image <= header.body_bytes; offset += image.bytes + image.code_bytes) {
        memcpy(&image, (const char *)fatbin + header.bytes + offset, sizeof image);
        if (image.bytes < sizeof image) break;
        if (oldest == 0 || image.arch < oldest) oldest = image.arch;
    }
    return oldest;
}

unsigned gpuc_oldest_usable_arch(void) {
    unsigned usable = 0;
    pthread_mutex_lock(&lock);
    for (struct module *module = modules; module; module = module->next) {
        unsigned arch = oldest_arch(module->wrapper->fatbin);
        if (arch > usable) usable = arch;
    }
    pthread_mutex_unlock(&lock);
    return usable;
}
