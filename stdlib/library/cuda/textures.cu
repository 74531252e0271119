// Fetches from texture objects, and reads and writes of surface objects.

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef unsigned long long CUtexObject;
typedef unsigned long long CUsurfObject;
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

// The type of a texel's channels.
template <class T> struct __gpuc_texel { typedef T channel; };
#for V, T in (char, signed char) (uchar, unsigned char) (short, short) (ushort, unsigned short) (int, int) \
    (uint, unsigned) (float, float)
#for N in 1 2 4
template <> struct __gpuc_texel<$V$N> { typedef $T channel; };
#end
#end

template <class T> T __gpuc_from_channels(const unsigned *words)
{
    typedef typename __gpuc_texel<T>::channel Channel;
    T texel;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
        memcpy((Channel *)&texel + i, words + i, sizeof(Channel));
    return texel;
}

#define CHANNELS_OF(T) typename __gpuc_texel<T>::channel
#define FETCHED(w) "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
#define BARE(...) __VA_ARGS__

#for NAME, PARAMS, NAMES, OPCODE, BY, PLACE, INPUTS in \
    (tex1Dfetch, (int x), (x), tex.1d, s32, "{%5}]", ("r"(x))) \
    (tex1D, (float x), (x), tex.1d, f32, "{%5}]", ("f"(x))) \
    (tex2D, (float x, float y), (x, y), tex.2d, f32, XY "]", ("f"(x), "f"(y))) \
    (tex3D, (float x, float y, float z), (x, y, z), tex.3d, f32, XYZ "]", ("f"(x), "f"(y), "f"(z))) \
    (texCubemap, (float x, float y, float z), (x, y, z), tex.cube, f32, XYZ "]", ("f"(x), "f"(y), "f"(z))) \
    (tex1DLayered, (float x, int layer), (x, layer), tex.a1d, f32, XY "]", ("r"(layer), "f"(x))) \
    (tex2DLayered, (float x, float y, int layer), (x, y, layer), tex.a2d, f32, XYZ "]", ("r"(layer), "f"(x), "f"(y))) \
    (tex1DLod, (float x, float lod), (x, lod), tex.level.1d, f32, "{%5}]" AND "%6", ("f"(x), "f"(lod))) \
    (tex2DLod, (float x, float y, float lod), (x, y, lod), tex.level.2d, f32, XY "]" AND "%7", ("f"(x), "f"(y), "f"(lod))) \
    (tex3DLod, (float x, float y, float z, float lod), (x, y, z, lod), tex.level.3d, f32, XYZ "]" AND "%8", \
        ("f"(x), "f"(y), "f"(z), "f"(lod))) \
    (__gpuc_gather0, (float x, float y), (x, y), tld4.r.2d, f32, XY "]", ("f"(x), "f"(y))) \
    (__gpuc_gather1, (float x, float y), (x, y), tld4.g.2d, f32, XY "]", ("f"(x), "f"(y))) \
    (__gpuc_gather2, (float x, float y), (x, y), tld4.b.2d, f32, XY "]", ("f"(x), "f"(y))) \
    (__gpuc_gather3, (float x, float y), (x, y), tld4.a.2d, f32, XY "]", ("f"(x), "f"(y)))
template <class T> T $NAME(cudaTextureObject_t texture, BARE$PARAMS)
{
    unsigned w[4];
#for TEST, KIND in (if constexpr (std::is_floating_point<CHANNELS_OF(T)>::value), f32) \
    (else if constexpr (std::is_signed<CHANNELS_OF(T)>::value), s32) (else, u32)
    $TEST
        asm("$OPCODE.v4.$KIND.$BY {%0, %1, %2, %3}, [%4, " $PLACE ";" : FETCHED(w) : "l"(texture), BARE$INPUTS);
#end
    return __gpuc_from_channels<T>(w);
}

template <class T> void $NAME(T *texel, cudaTextureObject_t texture, BARE$PARAMS) { *texel = $NAME<T>(texture, BARE$NAMES); }
#end

#define XY "{%5, %6}"
#define XYZ "{%5, %6, %7, %7}"
#define AND ", "

template <class T> T tex2Dgather(cudaTextureObject_t texture, float x, float y, int channel = 0)
{
    if (channel < 2)
        return channel == 0 ? __gpuc_gather0<T>(texture, x, y) : __gpuc_gather1<T>(texture, x, y);
    return channel == 2 ? __gpuc_gather2<T>(texture, x, y) : __gpuc_gather3<T>(texture, x, y);
}

template <class T> void tex2Dgather(T *texel, cudaTextureObject_t texture, float x, float y, int channel = 0)
{
    *texel = tex2Dgather<T>(texture, x, y, channel);
}

// A surface moves the bytes of a texel, whatever its channels.
#define ONE_WORD "{%0}"
#define TWO_WORDS "{%0, %1}"
#define FOUR_WORDS "{%0, %1, %2, %3}"
#for NAME, PARAMS, NAMES, SHAPE, PLACE, INPUTS in \
    (surf1D, (int x), (x), 1d, "{%5}", ("r"(x))) \
    (surf2D, (int x, int y), (x, y), 2d, XY, ("r"(x), "r"(y))) \
    (surf3D, (int x, int y, int z), (x, y, z), 3d, XYZ, ("r"(x), "r"(y), "r"(z))) \
    (surf1DLayered, (int x, int layer), (x, layer), a1d, XY, ("r"(layer), "r"(x))) \
    (surf2DLayered, (int x, int y, int layer), (x, y, layer), a2d, XYZ, ("r"(layer), "r"(x), "r"(y)))
template <class T> T ${NAME}read(cudaSurfaceObject_t surface, BARE$PARAMS, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)
{
    unsigned w[4] = {};
    T texel;
#for BYTES, TYPE, WORDS in (1, b8, ONE_WORD) (2, b16, ONE_WORD) (4, b32, ONE_WORD) (8, v2.b32, TWO_WORDS) (16, v4.b32, FOUR_WORDS)
    if constexpr (sizeof(T) == $BYTES) {
#for MODE, WORD in (Zero, zero) (Clamp, clamp) (Trap, trap)
        if (mode == cudaBoundaryMode$MODE)
            asm volatile("suld.b.$SHAPE.$TYPE.$WORD " $WORDS ", [%4, " $PLACE "];" : FETCHED(w) : "l"(surface), BARE$INPUTS);
#end
    }
#end
    memcpy(&texel, w, sizeof(T));
    return texel;
}

template <class T>
void ${NAME}read(T *texel, cudaSurfaceObject_t surface, BARE$PARAMS, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)
{
    *texel = ${NAME}read<T>(surface, BARE$NAMES, mode);
}

template <class T>
void ${NAME}write(T texel, cudaSurfaceObject_t surface, BARE$PARAMS, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)
{
    unsigned w[4] = {};
    memcpy(w, &texel, sizeof(T));
#for BYTES, TYPE, WORDS in (1, b8, ONE_WORD) (2, b16, ONE_WORD) (4, b32, ONE_WORD) (8, v2.b32, TWO_WORDS) (16, v4.b32, FOUR_WORDS)
    if constexpr (sizeof(T) == $BYTES) {
#for MODE, WORD in (Zero, zero) (Clamp, clamp) (Trap, trap)
        if (mode == cudaBoundaryMode$MODE)
            asm volatile("sust.b.$SHAPE.$TYPE.$WORD [%4, " $PLACE "], " $WORDS ";"
                         :: "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(surface), BARE$INPUTS);
#end
    }
#end
}
#end
