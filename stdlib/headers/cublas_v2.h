// The library is the host's, but programs count on the types that its header brings.
#pragma aliases cublas.h cublasLt.h cublas_api.h
#include <cuComplex.h>
#include <cuda_bf16.h>
