/* Keeps each thread's last error. A kernel's fault is sticky: reading it does not clear it. */
#include "runtime.h"

static _Thread_local cudaError_t last_error;
static _Atomic cudaError_t fault;

static bool is_fault(cudaError_t error) {
    return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
           (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

cudaError_t gpuc_keep(cudaError_t error) {
    /* Work that is still running is an answer, and no error. */
    if (error == cudaSuccess || error == cudaErrorNotReady) return error;
    if (is_fault(error)) fault = error;
    return last_error = error;
}

void gpuc_forget_fault(void) {
    fault = cudaSuccess;
    if (is_fault(last_error)) last_error = cudaSuccess;
}

cudaError_t cudaPeekAtLastError(void) { return last_error ? last_error : fault; }

cudaError_t cudaGetLastError(void) {
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}
