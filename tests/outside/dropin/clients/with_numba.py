"""First kernels in numba-cuda: an addition, a product through shared memory, atomics and a reduction."""

from typing import Any

import numpy as np
from numba import cuda, float32

TILE = 16


@cuda.jit
def add(left: Any, right: Any, total: Any) -> None:
    at = cuda.grid(1)
    if at < total.size:
        total[at] = left[at] + right[at]


@cuda.jit
def product(a: Any, b: Any, c: Any) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for along in range(TILE):
            total += left[y, along] * right[along, x]
        cuda.syncthreads()
    c[row, column] = total


@cuda.jit
def histogram(values: Any, counts: Any) -> None:
    for at in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, values[at] % counts.size, 1)


def main() -> None:
    random = np.random.default_rng(1)
    left, right = random.random((2, 100_000))
    total = cuda.device_array_like(left)
    add.forall(left.size)(cuda.to_device(left), cuda.to_device(right), total)
    np.testing.assert_array_equal(total.copy_to_host(), left + right)

    a, b = random.integers(-9, 9, (2, 64, 64)).astype(np.float32)
    c = cuda.device_array_like(a)
    product[(4, 4), (TILE, TILE)](cuda.to_device(a), cuda.to_device(b), c)
    np.testing.assert_array_equal(c.copy_to_host(), a @ b)

    values, counts = random.integers(0, 1000, 5000), cuda.to_device(np.zeros(7, np.int32))
    histogram[4, 128](cuda.to_device(values), counts)
    np.testing.assert_array_equal(counts.copy_to_host(), np.bincount(values % 7))
    assert cuda.reduce(lambda x, y: x + y)(values) == values.sum()


if __name__ == "__main__":
    main()
