#pragma aliases cstddef cuda/std/cstddef
#define offsetof(type, member) __builtin_offsetof(type, member)
