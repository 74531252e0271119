// Loads and stores with cache hints, address spaces, and the functions of <string.h> that a device has.

template <class T> T __ldg(const T *address) { return __builtin_ldg(address); }

template <class T> struct __gpuc_same { typedef T type; };

// A value is moved in the widest pieces that its alignment allows.
template <unsigned Align> struct __gpuc_piece { typedef uint4 type; };
#for ALIGN, T in (8, uint2) (4, unsigned) (2, unsigned short) (1, unsigned char)
template <> struct __gpuc_piece<$ALIGN> { typedef $T type; };
#end
#define PIECE_OF(T) typename __gpuc_piece<alignof(T)>::type

#for HINT in ca cg cs lu cv
template <class T> T __ld$HINT(const T *address)
{
    T value;
    for (unsigned at = 0; at < sizeof(T); at += alignof(T) < 16 ? alignof(T) : 16) {
        const char *from = (const char *)address + at;
        uint4 w;
        if constexpr (alignof(T) >= 16)
            asm volatile("ld.global.$HINT.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w.x), "=r"(w.y), "=r"(w.z), "=r"(w.w) : __GPUC_POINTER__(from));
        else if constexpr (alignof(T) == 8)
            asm volatile("ld.global.$HINT.v2.u32 {%0, %1}, [%2];" : "=r"(w.x), "=r"(w.y) : __GPUC_POINTER__(from));
#for BYTES, TYPE in (4, u32) (2, u16) (1, u8)
        else if constexpr (alignof(T) == $BYTES)
            asm volatile("ld.global.$HINT.$TYPE %0, [%1];" : "=r"(w.x) : __GPUC_POINTER__(from));
#end
        *(PIECE_OF(T) *)((char *)&value + at) = *(PIECE_OF(T) *)&w;
    }
    return value;
}
#end

#for HINT in wb cg cs wt
template <class T> void __st$HINT(T *address, typename __gpuc_same<T>::type value)
{
    for (unsigned at = 0; at < sizeof(T); at += alignof(T) < 16 ? alignof(T) : 16) {
        char *to = (char *)address + at;
        uint4 w = {};
        *(PIECE_OF(T) *)&w = *(PIECE_OF(T) *)((char *)&value + at);
        if constexpr (alignof(T) >= 16)
            asm volatile("st.global.$HINT.v4.u32 [%4], {%0, %1, %2, %3};"
                         :: "r"(w.x), "r"(w.y), "r"(w.z), "r"(w.w), __GPUC_POINTER__(to) : "memory");
        else if constexpr (alignof(T) == 8)
            asm volatile("st.global.$HINT.v2.u32 [%2], {%0, %1};" :: "r"(w.x), "r"(w.y), __GPUC_POINTER__(to) : "memory");
#for BYTES, TYPE in (4, u32) (2, u16) (1, u8)
        else if constexpr (alignof(T) == $BYTES)
            asm volatile("st.global.$HINT.$TYPE [%1], %0;" :: "r"(w.x), __GPUC_POINTER__(to) : "memory");
#end
    }
}
#end

#for SPACE in global shared constant local
size_t __cvta_generic_to_$SPACE(const void *pointer) { return __builtin_to_$SPACE(pointer); }
void *__cvta_${SPACE}_to_generic(size_t address) { return __builtin_from_$SPACE(address); }
#end

#for NAME, WORD in (Global, global) (Shared, shared) (Constant, const) (Local, local) (GridConstant, param) \
    (CtaShared, shared::cta) (ClusterShared, shared::cluster)
unsigned __is$NAME(const void *pointer)
{
    unsigned is;
    asm("{ .reg .pred p; isspacep.$WORD p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(is) : __GPUC_POINTER__(pointer));
    return is;
}
#end

// The policy only guides the cache, so the pointer serves as it is.
void *__nv_associate_access_property(const void *pointer, unsigned long long policy) { return (void *)pointer; }
unsigned __nvvm_get_smem_pointer(void *pointer) { return __builtin_to_shared(pointer); }

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((size_t)to - (size_t)from >= size)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (int difference = ((const unsigned char *)a)[i] - ((const unsigned char *)b)[i])
            return difference;
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)bytes)[i] == (unsigned char)wanted)
            return (char *)bytes + i;
    return nullptr;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const char *a, const char *b, size_t most)
{
    for (; most && *a && *a == *b; most--)
        a++, b++;
    return most ? (unsigned char)*a - (unsigned char)*b : 0;
}

char *strncpy(char *to, const char *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = *from ? *from++ : 0;
    return to;
}

char *strchr(const char *text, int letter)
{
    while (*text && *text != (char)letter)
        text++;
    return *text == (char)letter ? (char *)text : nullptr;
}

char *strrchr(const char *text, int letter)
{
    for (size_t i = strlen(text) + 1; i--;)
        if (text[i] == (char)letter)
            return (char *)text + i;
    return nullptr;
}

int strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }
char *strcpy(char *to, const char *from) { return (char *)memcpy(to, from, strlen(from) + 1); }
char *strcat(char *to, const char *from) { return strcpy(to + strlen(to), from), to; }
