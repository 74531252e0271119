#pragma aliases cstdio
#include <stddef.h>
#define EOF (-1)
