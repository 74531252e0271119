"""The computations of Triton's first three tutorials, and a product through tensor maps, without PyTorch."""

from typing import Any

import numpy as np
import triton
import triton.language as tl
from cuda.bindings import driver
from triton.tools.tensor_descriptor import TensorDescriptor

RANDOM = np.random.default_rng(1)


def checked(returned: tuple[Any, ...]) -> Any:
    if int(returned[0]):
        raise SystemExit(f"a call returned {returned[0]!r}")
    return returned[-1]


class Tensor:
    """A copy of an array on the device, with what Triton asks of an argument."""

    def __init__(self, array: np.ndarray) -> None:
        self.array, self.dtype, self.shape = array.copy(), getattr(tl, str(array.dtype)), array.shape
        self.address = int(checked(driver.cuMemAlloc(array.nbytes)))
        checked(driver.cuMemcpyHtoD(self.address, self.array, array.nbytes))

    def data_ptr(self) -> int:
        return self.address

    def read(self) -> np.ndarray:
        checked(driver.cuMemcpyDtoH(self.array, self.address, self.array.nbytes))
        return self.array


@triton.jit
def add(left: tl.tensor, right: tl.tensor, total: tl.tensor, length: int, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + at, tl.load(left + at, at < length) + tl.load(right + at, at < length), at < length)


@triton.jit
def softmax(out: tl.tensor, given: tl.tensor, rows: int, columns: int, BLOCK: tl.constexpr) -> None:
    """Each program takes several rows, and loads the next ones while it works."""
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        at = tl.arange(0, BLOCK)
        values = tl.load(given + row * columns + at, at < columns, other=-float("inf"))
        powers = tl.exp(values - tl.max(values, axis=0))
        tl.store(out + row * columns + at, powers / tl.sum(powers, axis=0), at < columns)


@triton.jit
def product(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: int, n: int, k: int, TILE: tl.constexpr, STEP: tl.constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), dtype=tl.float32)
    for start in range(0, k, STEP):
        along = start + tl.arange(0, STEP)
        left = tl.load(a + rows % m * k + along[None, :], along[None, :] < k, other=0.0)
        right = tl.load(b + along[:, None] * n + columns % n, along[:, None] < k, other=0.0)
        total = tl.dot(left, right, total)
    total = tl.where(total >= 0, total, 0.25 * total)
    tl.store(c + rows * n + columns, total.to(c.dtype.element_ty), (rows < m) & (columns < n))


@triton.jit
def mapped_product(a: tl.tensor, b: tl.tensor, c: tl.tensor, k: int, TILE: tl.constexpr) -> None:
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), dtype=tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total.to(tl.float16))


def small_integers(rows: int, columns: int, dtype: type) -> np.ndarray:
    """Sums of their products are exact in any order."""
    return RANDOM.integers(-2, 3, (rows, columns)).astype(dtype)


def main() -> None:
    triton.runtime.driver.active.get_current_stream(0)
    left, right = RANDOM.random((2, 98_432), np.float32)
    total = Tensor(np.zeros_like(left))
    add[(triton.cdiv(left.size, 1024),)](Tensor(left), Tensor(right), total, left.size, BLOCK=1024)
    np.testing.assert_array_equal(total.read(), left + right)

    given = RANDOM.normal(size=(83, 781)).astype(np.float32)
    out, powers = Tensor(np.zeros_like(given)), np.exp(np.float64(given))
    softmax[(16,)](out, Tensor(given), *given.shape, BLOCK=1024, num_warps=8)
    np.testing.assert_allclose(out.read(), powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)

    for dtype, (m, n, k), tile, warps in (np.float16, (256, 256, 208), 128, 8), (np.float32, (100, 75, 90), 64, 4):
        a, b, c = small_integers(m, k, dtype), small_integers(k, n, dtype), Tensor(np.zeros((m, n), dtype))
        grid = triton.cdiv(m, tile), triton.cdiv(n, tile)
        product[grid](Tensor(a), Tensor(b), c, m, n, k, TILE=tile, STEP=32, num_warps=warps, num_stages=3)
        exact = np.float64(a) @ b
        np.testing.assert_array_equal(c.read(), np.where(exact >= 0, exact, 0.25 * exact))

    a, b = small_integers(120, 200, np.float16), small_integers(200, 136, np.float16)
    tensors = [Tensor(a), Tensor(b), Tensor(np.zeros((120, 136), np.float16))]
    maps = [TensorDescriptor(tensor, list(tensor.shape), [tensor.shape[1], 1], [64, 64]) for tensor in tensors]
    ptx = mapped_product[(2, 3)](*maps, 200, TILE=64).asm["ptx"]
    assert "sm_90" not in ptx or "wgmma.mma_async" in ptx and "cp.async.bulk.tensor" in ptx
    np.testing.assert_array_equal(tensors[2].read(), np.float64(a) @ b)


if __name__ == "__main__":
    main()
