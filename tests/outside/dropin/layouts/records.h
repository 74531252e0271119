// Records that are awkward to lay out, for gpuc and for g++.
#ifndef __CUDACC__
struct __attribute__((aligned(16))) float4 { float x, y, z, w; };
#endif

enum Colour : short { RED };
struct Inner { char tag; double weight; };
struct Nested { bool flag; Inner inners[2]; short grid[2][3]; float4 vector; int *next; Colour colour; };
struct __attribute__((packed)) Packed { char first; long long wide; Inner inner; };
struct Spaced { char first; alignas(32) int far_on; };
struct Overlaid { int kind; union { float real; struct { short low, high; }; char text[7]; }; char after; };
struct Bits { char before; unsigned a : 3, b : 11; int after; };
struct Derived : Inner { int extra; };
struct Words { int end, begin, Begin, type, padding; char unix_; };
template <class T, int N> struct Row { T cells[N]; };
struct Chain { Chain *next; Row<char, 3> row; };
