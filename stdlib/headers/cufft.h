// The library is the host's, but kernels work on its data.
#pragma aliases cufftXt.h
#include <cuComplex.h>
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
#for NAME, T in (C, cufftComplex) (Z, cufftDoubleComplex) (R, float) (D, double)
using cufftCallbackLoad$NAME = $T (*)(void *in, size_t offset, void *info, void *shared);
using cufftCallbackStore$NAME = void (*)(void *out, size_t offset, $T element, void *info, void *shared);
#end
