"""ggml's mul_mat_q: one tile of the product of quantized weights and 8-bit activations."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from .host import Host, Vector, dot, pack

DEPTH, ROWS = 4096, 128
# The least that a workgroup computes on any CPU.
CHECKED_ROWS = 64
SCALE, MINIMUM = 2 ** -8, 2 ** -7
# Returns a random block of weights, and the values that it stands for.
BlockMaker = Callable[[Host], tuple[bytes, Vector]]


def block_q8_0(host: Host) -> tuple[bytes, Vector]:
    quants = host.random.randbytes(32)
    return pack("e", [SCALE]) + quants, [SCALE * quant for quant in memoryview(quants).cast("b")]


def block_q6_k(host: Host) -> tuple[bytes, Vector]:
    low, high, scales = host.random.randbytes(128), host.random.randbytes(64), host.random.randbytes(16)
    quants = (low[n // 128 * 64 + n % 64] >> n // 64 % 2 * 4 & 15
              | (high[n // 128 * 32 + n % 32] >> n // 32 % 4 * 2 & 3) << 4 for n in range(256))
    signed = memoryview(scales).cast("b")
    return (low + high + scales + pack("e", [SCALE]),
            [SCALE * signed[n // 16] * (quant - 32) for n, quant in enumerate(quants)])


def block_q4_k(host: Host) -> tuple[bytes, Vector]:
    packed, quants = host.random.randbytes(12), host.random.randbytes(128)
    scales, minima = ([byte & 63 for byte in packed[first:first + 4]]
                      + [packed[8 + n] >> first & 15 | packed[first + n] >> 6 << 4 for n in range(4)]
                      for first in (0, 4))
    return (pack("e", [SCALE, MINIMUM]) + packed + quants,
            [SCALE * scales[n // 32] * (quants[n // 64 * 32 + n % 32] >> n // 32 % 2 * 4 & 15)
             - MINIMUM * minima[n // 32] for n in range(256)])


def block_q2_k(host: Host) -> tuple[bytes, Vector]:
    scales, quants = host.random.randbytes(16), host.random.randbytes(64)
    return (scales + quants + pack("e", [SCALE, MINIMUM]),
            [SCALE * (scales[n // 16] & 15) * (quants[n // 128 * 32 + n % 32] >> n // 32 % 4 * 2 & 3)
             - MINIMUM * (scales[n // 16] >> 4) for n in range(256)])


def scales_alone(values: Vector) -> bytes:
    return pack("f", [2 ** -7] * 4)


def scales_and_sums(values: Vector) -> bytes:
    return pack("e", [field for first in range(0, 128, 32) for field in (2 ** -7, sum(values[first:first + 32]))])


def scales_then_sums(values: Vector) -> bytes:
    return pack("e", [2 ** -7, 2 ** -7, *(sum(values[first:first + 16]) for first in range(0, 96, 16))])


class Format(NamedTuple):
    # In ggml's enumeration of types.
    number: int
    make_block: BlockMaker
    block_size: int
    # The 16 bytes before each 128 activations.
    make_header: Callable[[Vector], bytes]


FORMATS = {"Q2_K": Format(10, block_q2_k, 256, scales_then_sums), "Q4_K": Format(12, block_q4_k, 256, scales_and_sums),
           "Q6_K": Format(14, block_q6_k, 256, scales_alone), "Q8_0": Format(8, block_q8_0, 32, scales_alone)}


def divisor(value: int) -> bytes:
    """With the multiplier and the shift that replace a division by it."""
    shift = (value - 1).bit_length()
    return struct.pack("<3I", (2 ** shift - value << 32) // value + 1, shift, value)


def multiply(host: Host, weights: Format) -> None:
    wave, blocks = host.launch.wave_size, DEPTH // weights.block_size
    # The second template argument, in the kernel's symbol.
    width = int(re.findall(r"ggml_type\d+ELi(\d+)E", host.launch.kernel)[0])
    columns = [host.vector(DEPTH) for _ in range(width)]
    # Each row is a choice from a few blocks, which saves the time to make them all.
    stock = [weights.make_block(host) for _ in range(200)]
    rows = [host.random.choices(stock, k=blocks) for _ in range(ROWS)]
    left, right, result = host.buffer(), host.buffer(), host.buffer()
    host.memory[left] = b"".join(data for row in rows for data, _ in row)
    pieces = (column[first:first + 128] for first in range(0, DEPTH, 128) for column in columns)
    host.memory[right] = b"".join(weights.make_header(piece) + pack("b", [int(128 * value) for value in piece])
                                  for piece in pieces)

    checked = [[value for _, values in row for value in values] for row in rows[:CHECKED_ROWS]]
    for n in range(0, len(columns), 7):
        host.expect(result + 4 * ROWS * n, "f", [dot(row, columns[n]) for row in checked], 2 ** -8)
    one = divisor(1)
    host.launch.threads = wave, host.launch.most_threads // wave, 1
    host.launch.set_arguments([left, right, 0, 0, result, 0, 0, divisor(blocks), ROWS, len(columns), blocks,
                               len(columns), ROWS, one, one, 0, 0, 0, one, one, 0, 0, 0, one])
