#include "records.h"

__global__ void all(Nested, Packed *, Spaced, Overlaid, Bits, Derived, Words, Chain *) {}

__global__ void sum(char small, Nested nested, Packed packed, Overlaid end, double *result)
{
    *result = small + nested.inners[1].weight + nested.grid[1][2] + nested.vector.w + packed.wide + end.high;
}

// Its division by zero must not set off the traps of a Pascal program.
__global__ void sum(double *result) { *result += 0.5 + 1 / (1 / (*result - *result)); }
