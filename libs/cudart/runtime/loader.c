/* Loads the driver: NVIDIA's where it has a device, and otherwise gpuc's, which runs kernels on the emulator. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"

/* The path of the gpuc that built the program. `gpuc nvcc` links it in. */
extern const char __gpuc_command[] __attribute__((weak, visibility("default")));

static void *driver;
static cudaError_t load_error;

static CUresult too_new(void) { return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER; }

void *gpuc_find(void *_Atomic *found, const char *symbol) {
    void *function = atomic_load_explicit(found, memory_order_relaxed);
    if (!function) {
        function = dlsym(driver, symbol);
        if (!function) function = (void *)too_new;
        atomic_store_explicit(found, function, memory_order_relaxed);
    }
    return function;
}

/* Opens and initialises a driver. It becomes the runtime's if that succeeds. */
static CUresult start(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    __typeof__(&cuInit) initialise = library ? (__typeof__(&cuInit))dlsym(library, "cuInit") : NULL;
    if (!initialise) return CUDA_ERROR_FILE_NOT_FOUND;
    /* The emulated device gets an architecture that the program was built for. */
    CUresult (*prefer)(unsigned) = (CUresult(*)(unsigned))dlsym(library, "cuEmulatorPreferArch");
    if (prefer) prefer(gpuc_oldest_usable_arch());
    CUresult result = initialise(0);
    if (result == CUDA_SUCCESS) driver = library;
    return result;
}

/* Runs `COMMAND toolkit --driver`, and returns whether it printed a path. */
static bool ask_for_driver(const char *command, char *path, size_t capacity) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    char *words[] = {(char *)command, "toolkit", "--driver", NULL};
    pid_t child;
    bool has_started = posix_spawnp(&child, command, &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t length = 0;
    while (length < capacity) {
        ssize_t count = read(ends[0], path + length, capacity - length);
        if (count > 0) length += (size_t)count;
        else if (count == 0 || errno != EINTR) break;
    }
    close(ends[0]);
    while (has_started && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    if (length < 2 || path[length - 1] != '\n') return false;
    path[length - 1] = '\0';
    return true;
}

static bool find_emulator(char *path, size_t capacity) {
    /* A program with raised privileges must not load what its caller's environment chooses. */
    if (getauxval(AT_SECURE)) return false;
    return ask_for_driver("gpuc", path, capacity) || (__gpuc_command && ask_for_driver(__gpuc_command, path, capacity));
}

static void load(void) {
    CUresult result = start("libcuda.so.1");
    /* gpuc's driver refuses a wrong GPUC_* variable in this way, and has said why. */
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_INVALID_VALUE) {
        load_error = result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInitializationError;
        return;
    }
    char reason[64] = "there is no NVIDIA driver";
    if (result == CUDA_ERROR_NO_DEVICE) {
        strcpy(reason, "NVIDIA's driver has no device");
    } else if (result != CUDA_ERROR_FILE_NOT_FOUND) {
        snprintf(reason, sizeof reason, "NVIDIA's driver fails with error %d", result);
    }
    char path[4096];
    if (!find_emulator(path, sizeof path)) {
        fprintf(stderr, "gpuc: error: %s, and no `gpuc` on PATH to run this program on the emulator\n", reason);
        load_error = result == CUDA_ERROR_FILE_NOT_FOUND ? cudaErrorInsufficientDriver : (cudaError_t)result;
        return;
    }
    result = start(path);
    if (result == CUDA_SUCCESS) {
        fprintf(stderr, "gpuc: %s, so this program runs on the emulator\n", reason);
    } else if (result == CUDA_ERROR_FILE_NOT_FOUND) {
        fprintf(stderr, "gpuc: error: %s, and the emulator cannot be loaded: %s\n", reason, dlerror());
        load_error = cudaErrorInsufficientDriver;
    } else {
        load_error = cudaErrorInitializationError;
    }
}

cudaError_t gpuc_load_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_error;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    REQUIRE(version, cudaErrorInvalidValue);
    *version = CUDART_VERSION;
    return cudaSuccess;
}

/* Without a driver, the version is zero. */
cudaError_t cudaDriverGetVersion(int *version) {
    REQUIRE(version, cudaErrorInvalidValue);
    *version = 0;
    return gpuc_load_driver() ? cudaSuccess : gpuc_keep(DRIVER(cuDriverGetVersion, version));
}
