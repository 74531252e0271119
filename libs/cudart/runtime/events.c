/* Creates and destroys streams and events, and waits for events. */
#include "runtime.h"

cudaError_t cudaStreamCreate(cudaStream_t *stream) { FORWARD(cuStreamCreate, stream, cudaStreamDefault); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) { FORWARD(cuStreamCreate, stream, flags); }

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    FORWARD(cuStreamCreateWithPriority, stream, flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { FORWARD(cuStreamDestroy, stream); }

cudaError_t cudaEventCreate(cudaEvent_t *event) { FORWARD(cuEventCreate, event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) { FORWARD(cuEventCreate, event, flags); }

cudaError_t cudaEventDestroy(cudaEvent_t event) { FORWARD(cuEventDestroy, event); }

cudaError_t cudaEventQuery(cudaEvent_t event) { FORWARD(cuEventQuery, event); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) { FORWARD(cuEventSynchronize, event); }

/* The first version of the driver's call does the same, and every driver has it. */
#undef cuEventElapsedTime
__typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    FORWARD(cuEventElapsedTime, milliseconds, start, end);
}
