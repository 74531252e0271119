// Each program defines `test`, which gives 0, or the line of the first check that fails. gcc and g++ run the same
// files (tests/outside/c_programs.sh), so every expected value is also theirs.
#define CHECK(...) do { if (!(__VA_ARGS__)) return __LINE__; } while (0)

#ifdef __CUDACC__
#define DEVICE __device__
#define MAIN __global__ void run(int *line) { *line = test(); }
#else
#include <stdio.h>
#define DEVICE
#define MAIN int main(void) { int line = test(); if (line) printf("line %d fails\n", line); return line != 0; }
#endif
