// What NVRTC defines and nvcc does not. The library adds the macros that depend on its options.
#include <nv/target>
#define __CUDACC_RTC_BUILTIN_VECTOR_TYPES__ 1
#define __NV_BUILTIN_INITIALIZER_LIST 1
#define __NV_BUILTIN_MOVE_FORWARD 1
