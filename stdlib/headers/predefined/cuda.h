// What nvcc and NVRTC both define in CUDA C++.
#define __CUDA_API_VER_MAJOR__ 12
#define __CUDA_API_VER_MINOR__ 9
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __STDCPP_DEFAULT_NEW_ALIGNMENT__ 16UL
#define __CUDA_ARCH_HAS_FEATURE__(feature) __CUDA_ARCH_FEAT_##feature
#define __cpp_exceptions 199711L
#define __cpp_rtti 199711L
#define __inline_hint__ __attribute__((nv_inline_hint))
#define __nv_pure__ __attribute__((nv_pure))
#define __no_return__ __attribute__((noreturn))
#define __cdecl
