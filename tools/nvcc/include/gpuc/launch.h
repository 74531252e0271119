/* What the host's half of a CUDA source needs to register its kernels and variables, and to launch the kernels. */
#pragma GCC system_header
#pragma gpuc command __GPUC_COMMAND__

extern "C" {
/* Where the runtime looks for the emulator, if there is no card and gpuc is not on PATH. */
__attribute__((weak)) extern const char __gpuc_command[] = __GPUC_COMMAND__;

/* Device code. The sources that one device link has joined share an image. */
struct __gpuc_image {
    void *wrapper;
    void **handle;
    size_t users;
};

struct __gpuc_entry {
    char *address;
    char *name;
    size_t size;
    enum : size_t { kernel, variable, managed } kind;
    void *managed_address;
};

/* gpuc adds this table to the assembly, once the host's compiler has made the kernels' stubs. */
__attribute__((visibility("hidden"))) extern struct {
    __gpuc_image *image;
    size_t count;
    __gpuc_entry *entries;
} __gpuc_unit;
}

/* The priority puts this before the constructors of the program's own objects, which may launch kernels. */
__attribute__((constructor(101))) static void __gpuc_register() {
    __gpuc_image *image = __gpuc_unit.image;
    if (!image) return;
    if (image->users++ == 0) image->handle = __cudaRegisterFatBinary(image->wrapper);
    for (__gpuc_entry *it = __gpuc_unit.entries; it != __gpuc_unit.entries + __gpuc_unit.count; it++) {
        if (it->kind == it->kernel)
            __cudaRegisterFunction(image->handle, it->address, it->name, it->name, -1, 0, 0, 0, 0, 0);
        else if (it->kind == it->variable)
            __cudaRegisterVar(image->handle, it->address, it->name, it->name, 0, it->size, 0, 0);
        else
            __cudaRegisterManagedVar(image->handle, &it->managed_address, it->name, it->name, 0, it->size, 0, 0);
    }
    __cudaRegisterFatBinaryEnd(image->handle);
}

__attribute__((destructor(101))) static void __gpuc_unregister() {
    __gpuc_image *image = __gpuc_unit.image;
    if (image && --image->users == 0) __cudaUnregisterFatBinary(image->handle);
}

__attribute__((noreturn)) static inline void __gpuc_stop(const char *why) {
    fprintf(stderr, "gpuc: error: %s\n", why);
    abort();
}

__attribute__((noreturn)) static inline void __gpuc_device_only() {
    __gpuc_stop("host code has called a function that exists only on the device");
}

/* The address of the managed variable that this stands in for. */
static inline void *__gpuc_managed(const void *stand_in) {
    for (__gpuc_entry *it = __gpuc_unit.entries; it != __gpuc_unit.entries + __gpuc_unit.count; it++) {
        if (it->address == stand_in && __cudaInitModule(__gpuc_unit.image->handle) && it->managed_address)
            return it->managed_address;
    }
    __gpuc_stop("a `__managed__` variable needs a device, and its module could not be loaded");
}

/* Where a kernel's argument lies. A reference is passed as an address. */
template <class T> struct __gpuc_argument {
    const volatile void *place;
    __gpuc_argument(T &value) : place(__builtin_addressof(value)) {}
    void *address() const { return const_cast<void *>(place); }
};
template <class T> struct __gpuc_argument<T &> {
    T *pointer;
    __gpuc_argument(T &value) : pointer(__builtin_addressof(value)) {}
    void *address() const { return (void *)&pointer; }
};
template <class T> struct __gpuc_argument<T &&> : __gpuc_argument<T &> {
    __gpuc_argument(T &value) : __gpuc_argument<T &>(value) {}
};

/* The body of a kernel's stub. `<<<>>>` has left the shape with the runtime. */
template <class... __Params> inline void __gpuc_launch(const void *kernel, __gpuc_argument<__Params>... arguments) {
    void *addresses[] = {arguments.address()..., nullptr};
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    if (__cudaPopCallConfiguration(&grid, &block, &shared, &stream) != cudaSuccess)
        __gpuc_stop("a kernel has been called without `<<<>>>`");
    cudaLaunchKernel(kernel, grid, block, addresses, shared, stream);
}

/* A `__device__` lambda. The device's compiler reads these arguments in the symbol of the kernel that takes it. */
template <int __Number, int __Position, size_t __Size, class __Closure> struct __gpuc_lambda : __Closure {
    constexpr explicit __gpuc_lambda(__Closure &closure) : __Closure(static_cast<__Closure &&>(closure)) {}
};

template <int __Number, int __Position, class __Closure>
constexpr __gpuc_lambda<__Number, __Position, sizeof(__Closure), __Closure> __gpuc_wrap(__Closure closure) {
    return __gpuc_lambda<__Number, __Position, sizeof(__Closure), __Closure>(closure);
}
