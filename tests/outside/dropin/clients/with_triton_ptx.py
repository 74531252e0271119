"""The same kernels as with_triton.py, with Triton's PTX handed to the driver in place of ptxas's cubin."""

import os

import with_triton
from triton.backends.nvidia.compiler import CUDABackend

if __name__ == "__main__":
    os.environ["TRITON_CACHE_DIR"] += "/ptx"
    CUDABackend.make_cubin = lambda backend, text, *rest: text.encode() + b"\0"
    with_triton.main()
