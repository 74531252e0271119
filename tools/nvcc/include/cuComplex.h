/* The host's complex numbers. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <cuComplex.h>
#elif !defined(__GPUC_HOST_CUCOMPLEX_H)
#define __GPUC_HOST_CUCOMPLEX_H
#pragma GCC system_header
#include <math.h>
#include <vector_functions.h>
#pragma gpuc definitions cuComplex.h
#endif
