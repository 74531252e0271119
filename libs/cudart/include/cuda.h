/* The driver's C interface, as of CUDA 13. Its parts are in the folder `driver`. */
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
#define CUDAAPI
#define CUDA_CB

#include "driver/versions.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "driver/types.h"
#include "driver/memory_types.h"
#include "driver/launch_types.h"
#include "driver/calls.h"
#include "driver/memory_calls.h"
#include "driver/graph_calls.h"

#ifdef __cplusplus
}
#endif

#endif
