//! The headers that only host code can use.
//!
//! If such a header is not found, it is treated as empty, and device code that needs one of its names gets an error at
//! that use. Any other header that is not found is an error at once.

const CPP: &str = "algorithm any array atomic barrier bit bitset charconv chrono codecvt complex concepts \
    condition_variable deque exception execution filesystem format forward_list fstream functional future \
    iomanip ios iosfwd iostream istream iterator latch list locale map memory memory_resource mutex \
    numbers numeric optional ostream queue random ranges ratio regex scoped_allocator semaphore set shared_mutex \
    source_location span sstream stack stdexcept stop_token streambuf string string_view strstream syncstream \
    system_error thread tuple typeindex typeinfo unordered_map unordered_set valarray variant vector cxxabi.h \
    cfenv clocale csetjmp csignal cuchar cwctype bits/stdc++.h experimental/filesystem";

const POSIX: &str = "alloca.h dirent.h dlfcn.h err.h error.h execinfo.h fcntl.h fenv.h fnmatch.h getopt.h glob.h grp.h libgen.h \
    locale.h poll.h pthread.h pwd.h regex.h sched.h semaphore.h setjmp.h signal.h spawn.h syslog.h termios.h threads.h \
    uchar.h utime.h wctype.h netinet/tcp.h sys/epoll.h sys/file.h sys/ioctl.h sys/ipc.h sys/mman.h sys/prctl.h \
    sys/resource.h sys/sem.h sys/shm.h sys/stat.h sys/statvfs.h sys/syscall.h sys/sysinfo.h sys/timeb.h sys/times.h \
    sys/uio.h sys/un.h sys/utsname.h sys/wait.h";

const WINDOWS: &str = "windows.h Windows.h winsock2.h ws2tcpip.h aclapi.h sddl.h winternl.h VersionHelpers.h conio.h \
    crtdbg.h direct.h intrin.h io.h process.h strsafe.h tchar.h d3d9.h d3d10.h d3d11.h d3d12.h dxgi.h d3dcompiler.h";

const PROCESSOR: &str = "cpuid.h mmintrin.h xmmintrin.h emmintrin.h pmmintrin.h tmmintrin.h smmintrin.h nmmintrin.h \
    immintrin.h x86intrin.h omp.h mpi.h";

const GRAPHICS: &str = "GL/gl.h GL/glu.h GL/glx.h GL/glext.h GL/glew.h GL/wglew.h GL/glut.h GL/freeglut.h GLUT/glut.h \
    GLFW/glfw3.h EGL/egl.h EGL/eglext.h GLES2/gl2.h GLES3/gl3.h GLES3/gl31.h GLES3/gl32.h vulkan/vulkan.h X11/Xlib.h X11/Xutil.h";

const CUDA: &str = "cuda_gl_interop.h cuda_egl_interop.h cuda_d3d9_interop.h cuda_d3d10_interop.h cuda_d3d11_interop.h \
    cuda_vdpau_interop.h cudaGL.h cudaEGL.h cudaProfiler.h cudaTypedefs.h cuda_occupancy.h cudla.h cudnn.h cupti.h curand.h \
    cusolverDn.h cusolverSp.h cusparse.h cusparse_v2.h nccl.h npp.h nppi.h npps.h nvJitLink.h nvjpeg.h nvml.h nvrtc.h \
    nvToolsExt.h nvToolsExtCudaRt.h nvtx3/nvToolsExt.h nvtx3/nvToolsExtCudaRt.h nvtx3/nvtx3.hpp";

/// Thrust's containers, and the algorithms that the host calls on them.
const THRUST: &str = "device_vector.h host_vector.h device_ptr.h device_malloc.h device_free.h execution_policy.h \
    adjacent_difference.h binary_search.h copy.h count.h equal.h extrema.h fill.h find.h for_each.h functional.h \
    gather.h generate.h inner_product.h merge.h partition.h random.h reduce.h remove.h replace.h reverse.h scan.h \
    scatter.h sequence.h sort.h transform.h transform_reduce.h unique.h iterator/constant_iterator.h \
    iterator/counting_iterator.h iterator/discard_iterator.h iterator/transform_iterator.h iterator/zip_iterator.h";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// Whether the header comes with the host's compiler, so that `__has_include` finds it under nvcc.
pub fn is_standard_header(name: &str) -> bool {
    has(CPP, name) || has(POSIX, name)
}

pub fn is_host_header(name: &str) -> bool {
    match name.strip_prefix("thrust/") {
        Some(name) => has(THRUST, name),
        None => [CPP, POSIX, WINDOWS, PROCESSOR, GRAPHICS, CUDA].iter().any(|list| has(list, name)),
    }
}

/// Whether this names a class or a namespace of the host's headers.
pub fn is_host_class(name: &str) -> bool {
    const NAMES: &str = "array basic_istream basic_ostream basic_string basic_string_view bitset chrono complex deque \
        exception function hash ifstream initializer_list istream list map ofstream optional ostream ostringstream pair \
        set shared_ptr string string_view stringstream tuple unique_ptr unordered_map unordered_set valarray variant \
        vector wstring FILE thrust";
    has(NAMES, name)
}
