// Compiles on a thread with a small stack, and with floating-point traps on, as a Pascal program has them.
#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static char ptx[1 << 16];

static void *compile(void *text)
{
    nvrtcProgram program;
    feenableexcept(TRAPS);
    fesetround(FE_TOWARDZERO);
    assert(nvrtcCreateProgram(&program, text, NULL, 0, NULL, NULL) == NVRTC_SUCCESS);
    assert(nvrtcCompileProgram(program, 0, NULL) == NVRTC_SUCCESS);
    assert(nvrtcGetPTX(program, ptx) == NVRTC_SUCCESS && nvrtcDestroyProgram(&program) == NVRTC_SUCCESS);
    // Our rounding is back: to the nearest, a third would end in b.
    volatile float one = 1;
    assert(one / 3 == 0x1.555554p-2f);
    return NULL;
}

int main(void)
{
    char text[] = "__global__ void k(float *p) { p[0] = 1.0f / 3; p[1] = 1.0f / 0; p[2] = 0.0 / 0; p[3] = 1e30f * 1e30f; }";
    pthread_attr_t small;
    pthread_t thread;
    assert(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 32 << 10));
    assert(!pthread_create(&thread, &small, compile, text) && !pthread_join(thread, NULL));
    assert(strstr(ptx, "0f3EAAAAAB") || strstr(ptx, "1051372203"));
    fputs(ptx, stdout);
}
