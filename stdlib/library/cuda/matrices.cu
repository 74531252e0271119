// Warp matrix functions. A fragment is the registers of one `wmma` operand.
#pragma header mma.h

#define NAMES1(n) "%[" #n "0]"
#define NAMES2(n) "%[" #n "0], %[" #n "1]"
#define NAMES4(n) NAMES2(n##0) ", " NAMES2(n##1)
#define NAMES8(n) NAMES4(n##0) ", " NAMES4(n##1)
#define OPERANDS1(n, constraint, at) [n##0] constraint((at)[0])
#define OPERANDS2(n, constraint, at) [n##0] constraint((at)[0]), [n##1] constraint((at)[1])
#define OPERANDS4(n, constraint, at) OPERANDS2(n##0, constraint, at), OPERANDS2(n##1, constraint, at + 2)
#define OPERANDS8(n, constraint, at) OPERANDS4(n##0, constraint, at), OPERANDS4(n##1, constraint, at + 4)

namespace nvcuda {
namespace wmma {

struct row_major {};
struct col_major {};
struct matrix_a {};
struct matrix_b {};
struct accumulator {};
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32 {};
}

template <class T> struct __gpuc_stored { typedef T type; };
template <> struct __gpuc_stored<precision::tf32> { typedef float type; };

template <class Use, int M, int N, int K, class T, class Layout = void> struct __align__(8) fragment {
    typedef typename __gpuc_stored<T>::type element_type;
    typedef element_type storage_element_type;
    // Half inputs are held twice over, or more.
    static constexpr int num_elements = std::is_same<Use, accumulator>::value ? M * N / 32
                                        : std::is_same<T, __half>::value      ? 16
                                        : std::is_same<Use, matrix_a>::value  ? M * K / 32
                                                                              : N * K / 32;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];
};

template <class Fragment, class T> void fill_fragment(Fragment &part, const T &value)
{
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; i++)
        part.x[i] = (typename Fragment::element_type)value;
}

float __float_to_tf32(float x) { unsigned bits; asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x)); return __uint_as_float(bits); }

// The inputs: the shape, the type, its registers and their counts for A and B; then the accumulator's type and count.
#for M, N, K, T, STORED, PTX, WORD, C, AS, BS, SUM, SUMS, TYPES in \
    (16, 16, 16, __half, __half, f16, unsigned, r, 8, 8, float, 8, f32.f32) \
    (32, 8, 16, __half, __half, f16, unsigned, r, 8, 8, float, 8, f32.f32) \
    (8, 32, 16, __half, __half, f16, unsigned, r, 8, 8, float, 8, f32.f32) \
    (16, 16, 16, __nv_bfloat16, __nv_bfloat16, bf16, unsigned, r, 4, 4, float, 8, f32.bf16.bf16.f32) \
    (32, 8, 16, __nv_bfloat16, __nv_bfloat16, bf16, unsigned, r, 8, 2, float, 8, f32.bf16.bf16.f32) \
    (8, 32, 16, __nv_bfloat16, __nv_bfloat16, bf16, unsigned, r, 2, 8, float, 8, f32.bf16.bf16.f32) \
    (16, 16, 16, signed char, signed char, s8, unsigned, r, 2, 2, int, 8, s32.s8.s8.s32) \
    (32, 8, 16, signed char, signed char, s8, unsigned, r, 4, 1, int, 8, s32.s8.s8.s32) \
    (8, 32, 16, signed char, signed char, s8, unsigned, r, 1, 4, int, 8, s32.s8.s8.s32) \
    (16, 16, 16, unsigned char, unsigned char, u8, unsigned, r, 2, 2, int, 8, s32.u8.u8.s32) \
    (32, 8, 16, unsigned char, unsigned char, u8, unsigned, r, 4, 1, int, 8, s32.u8.u8.s32) \
    (8, 32, 16, unsigned char, unsigned char, u8, unsigned, r, 1, 4, int, 8, s32.u8.u8.s32) \
    (16, 16, 8, precision::tf32, float, tf32, unsigned, r, 4, 4, float, 8, f32.tf32.tf32.f32) \
    (8, 8, 4, double, double, f64, double, d, 1, 1, double, 2, f64.f64.f64.f64)
#for FIRST in row col
#for USE, COUNT in (a, $AS) (b, $BS)
void load_matrix_sync(fragment<matrix_$USE, $M, $N, $K, $T, ${FIRST}_major> &part, const $STORED *from, unsigned stride)
{
    asm volatile("wmma.load.$USE.sync.aligned.$FIRST.m${M}n${N}k$K.$PTX {" NAMES${COUNT}(x) "}, [%[from]], %[stride];"
                 : OPERANDS${COUNT}(x, "=$C", ($WORD *)part.x) : [from] __GPUC_POINTER__(from), [stride] "r"(stride) : "memory");
}
#end
#for SECOND in row col
void mma_sync(fragment<accumulator, $M, $N, $K, $SUM> &d, const fragment<matrix_a, $M, $N, $K, $T, ${FIRST}_major> &a,
              const fragment<matrix_b, $M, $N, $K, $T, ${SECOND}_major> &b, const fragment<accumulator, $M, $N, $K, $SUM> &c)
{
    asm volatile("wmma.mma.sync.aligned.$FIRST.$SECOND.m${M}n${N}k$K.$TYPES {" NAMES$SUMS(d) "}, {" NAMES$AS(a) "}, {"
                 NAMES$BS(b) "}, {" NAMES$SUMS(c) "};"
                 : OPERANDS$SUMS(d, "=$C", ($WORD *)d.x)
                 : OPERANDS$AS(a, "$C", ($WORD *)a.x), OPERANDS$BS(b, "$C", ($WORD *)b.x), OPERANDS$SUMS(c, "$C", ($WORD *)c.x));
}
#end
#end
#end

// Half inputs can also be summed in half precision.
#for M, N in (16, 16) (32, 8) (8, 32)
#for FIRST, SECOND in (row, row) (row, col) (col, row) (col, col)
#for TO, DS, FROM, CS, TYPES in (__half, 4, __half, 4, f16.f16) (float, 8, __half, 4, f32.f16) (__half, 4, float, 8, f16.f32)
void mma_sync(fragment<accumulator, $M, $N, 16, ${TO}> &d, const fragment<matrix_a, $M, $N, 16, __half, ${FIRST}_major> &a,
              const fragment<matrix_b, $M, $N, 16, __half, ${SECOND}_major> &b, const fragment<accumulator, $M, $N, 16, $FROM> &c)
{
    asm volatile("wmma.mma.sync.aligned.$FIRST.$SECOND.m${M}n${N}k16.$TYPES {" NAMES$DS(d) "}, {" NAMES8(a) "}, {"
                 NAMES8(b) "}, {" NAMES$CS(c) "};"
                 : OPERANDS$DS(d, "=r", (unsigned *)d.x)
                 : OPERANDS8(a, "r", (unsigned *)a.x), OPERANDS8(b, "r", (unsigned *)b.x), OPERANDS$CS(c, "r", (unsigned *)c.x));
}
#end
#end
#end

#for M, N, K, T, PTX, WORD, C, COUNT in (16, 16, 8, float, f32, unsigned, r, 8) (8, 8, 4, double, f64, double, d, 2) \
    (16, 16, 16, float, f32, unsigned, r, 8) (32, 8, 16, float, f32, unsigned, r, 8) (8, 32, 16, float, f32, unsigned, r, 8) \
    (16, 16, 16, __half, f16, unsigned, r, 4) (32, 8, 16, __half, f16, unsigned, r, 4) (8, 32, 16, __half, f16, unsigned, r, 4) \
    (16, 16, 16, int, s32, unsigned, r, 8) (32, 8, 16, int, s32, unsigned, r, 8) (8, 32, 16, int, s32, unsigned, r, 8)
void load_matrix_sync(fragment<accumulator, $M, $N, $K, $T> &part, const $T *from, unsigned stride, layout_t layout)
{
#for ORDER in row col
    if (layout == mem_${ORDER}_major)
        asm volatile("wmma.load.c.sync.aligned.$ORDER.m${M}n${N}k$K.$PTX {" NAMES${COUNT}(x) "}, [%[from]], %[stride];"
                     : OPERANDS${COUNT}(x, "=$C", ($WORD *)part.x) : [from] __GPUC_POINTER__(from), [stride] "r"(stride) : "memory");
#end
}

void store_matrix_sync($T *to, const fragment<accumulator, $M, $N, $K, $T> &part, unsigned stride, layout_t layout)
{
#for ORDER in row col
    if (layout == mem_${ORDER}_major)
        asm volatile("wmma.store.d.sync.aligned.$ORDER.m${M}n${N}k$K.$PTX [%[to]], {" NAMES${COUNT}(x) "}, %[stride];"
                     :: OPERANDS${COUNT}(x, "$C", ($WORD *)part.x), [to] __GPUC_POINTER__(to), [stride] "r"(stride) : "memory");
#end
}
#end

}
}
