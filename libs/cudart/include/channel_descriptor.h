/* cudaCreateChannelDesc<T>(), which describes the texels of a type. */
#ifndef __CHANNEL_DESCRIPTOR_H__
#define __CHANNEL_DESCRIPTOR_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus

template <class T> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
    return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}

#define __GPUC_CHANNELS(signature, bits, count, kind)                                                                  \
    inline cudaChannelFormatDesc signature() {                                                                         \
        return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind);    \
    }
#define __GPUC_TEXELS(element, name, bits, kind)                                                                       \
    template <> __GPUC_CHANNELS(cudaCreateChannelDesc<element>, bits, 1, kind)                                         \
    template <> __GPUC_CHANNELS(cudaCreateChannelDesc<name##1>, bits, 1, kind)                                         \
    template <> __GPUC_CHANNELS(cudaCreateChannelDesc<name##2>, bits, 2, kind)                                         \
    template <> __GPUC_CHANNELS(cudaCreateChannelDesc<name##4>, bits, 4, kind)

__GPUC_TEXELS(signed char, char, 8, cudaChannelFormatKindSigned)
__GPUC_TEXELS(unsigned char, uchar, 8, cudaChannelFormatKindUnsigned)
__GPUC_TEXELS(short, short, 16, cudaChannelFormatKindSigned)
__GPUC_TEXELS(unsigned short, ushort, 16, cudaChannelFormatKindUnsigned)
__GPUC_TEXELS(int, int, 32, cudaChannelFormatKindSigned)
__GPUC_TEXELS(unsigned, uint, 32, cudaChannelFormatKindUnsigned)
__GPUC_TEXELS(float, float, 32, cudaChannelFormatKindFloat)
template <> __GPUC_CHANNELS(
    cudaCreateChannelDesc<char>, 8, 1, CHAR_MIN < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned)
__GPUC_CHANNELS(cudaCreateChannelDescHalf, 16, 1, cudaChannelFormatKindFloat)
__GPUC_CHANNELS(cudaCreateChannelDescHalf1, 16, 1, cudaChannelFormatKindFloat)
__GPUC_CHANNELS(cudaCreateChannelDescHalf2, 16, 2, cudaChannelFormatKindFloat)
__GPUC_CHANNELS(cudaCreateChannelDescHalf4, 16, 4, cudaChannelFormatKindFloat)

#undef __GPUC_TEXELS
#undef __GPUC_CHANNELS

#endif

#endif
