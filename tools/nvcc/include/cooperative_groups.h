/* The host's view of cooperative groups. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <cooperative_groups.h>
#elif !defined(__GPUC_HOST_COOPERATIVE_GROUPS_H)
#define __GPUC_HOST_COOPERATIVE_GROUPS_H
#pragma GCC system_header
#define _COOPERATIVE_GROUPS_H_
#include <cuda_runtime.h>
#include <type_traits>
#pragma gpuc declarations cuda/groups.cu
#endif
