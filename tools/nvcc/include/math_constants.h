/* The host's mathematical constants. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <math_constants.h>
#elif !defined(__GPUC_HOST_MATH_CONSTANTS_H)
#define __GPUC_HOST_MATH_CONSTANTS_H
#pragma GCC system_header
#pragma gpuc definitions math_constants.h
#endif
