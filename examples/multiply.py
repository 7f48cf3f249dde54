"""multiply.hip in Triton. It is compiled without a GPU: multiply.py CPU WAVE_SIZE OUTPUT"""

from __future__ import annotations

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

TILE, STEP = tl.constexpr(128), tl.constexpr(16)


@triton.jit  # type: ignore[misc]
def multiply(a: tl.tensor, b: tl.tensor, c: tl.tensor, depth: tl.tensor) -> None:
    edge, steps = tl.arange(0, TILE), tl.arange(0, STEP)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, STEP):
        total += tl.dot(tl.load(a + edge[:, None] * depth + start + steps[None, :]),
                        tl.load(b + (start + steps[:, None]) * TILE + edge[None, :]), input_precision="ieee")
    tl.store(c + edge[:, None] * TILE + edge[None, :], total)


if __name__ == "__main__":
    cpu, wave_size, output = sys.argv[1:]
    source = triton.compiler.ASTSource(multiply, {"a": "*fp32", "b": "*fp32", "c": "*fp32", "depth": "i32"})
    kernel = triton.compile(source, GPUTarget("hip", cpu, int(wave_size)))
    Path(output).write_bytes(kernel.asm["hsaco"])
