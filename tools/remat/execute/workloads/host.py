"""What a workload has in place of a host program: it fills buffers, and says what they must hold later."""

from __future__ import annotations

import math
import operator
import random
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..launch import Launch

Vector = list[float]
# The formats are those of `struct`, and this one.
BFLOAT = "bfloat"


def pack(kind: str, values: Sequence[float]) -> bytes:
    if kind == BFLOAT:
        return bytes(memoryview(pack("f", values)).cast("H")[1::2])
    return struct.pack(f"<{len(values)}{kind}", *values)


def unpack(kind: str, data: bytes) -> Vector:
    if kind == BFLOAT:
        return unpack("f", b"".join(b"\0\0" + data[at:at + 2] for at in range(0, len(data), 2)))
    return [value for value, in struct.iter_unpack(f"<{kind}", data)]


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    return float(sum(map(operator.mul, a, b)))


class Expectation(NamedTuple):
    address: int
    kind: str
    values: Sequence[float]
    tolerance: float


class Host:
    def __init__(self, launch: Launch, ir: str) -> None:
        self.launch, self.ir, self.cpu = launch, ir, launch.code.cpu
        self.random = random.Random(1)
        self.memory: dict[int, bytes] = {}
        self.expectations: list[Expectation] = []

    def vector(self, length: int, scale: float = 1.0) -> Vector:
        """Random values from -`scale` to `scale`, which all 16-bit formats hold if that is a power of two."""
        return [(byte - 128) * scale / 128 for byte in self.random.randbytes(length)]

    def put(self, address: int, kind: str, values: Sequence[float]) -> int:
        self.memory[address] = pack(kind, values)
        return address

    def buffer(self, kind: str = "B", values: Sequence[float] = ()) -> int:
        return self.put(self.launch.new_buffer(), kind, values)

    def expect(self, address: int, kind: str, values: Sequence[float], tolerance: float = 0) -> None:
        """`tolerance` is a share of the largest of the values."""
        self.expectations.append(Expectation(address, kind, values, tolerance * max(max(values), -min(values))))

    def find_error(self, written: Mapping[int, int]) -> str:
        for address, kind, values, tolerance in self.expectations:
            dwords = range(address, address + len(pack(kind, values)), 4)
            if not all(at in written for at in dwords):
                return f"a result at {address:#x} is not written"
            for found, value in zip(unpack(kind, pack("I", [written[at] for at in dwords])), values):
                if not math.isclose(found, value, rel_tol=0, abs_tol=tolerance):
                    return f"a result near {address:#x} is {found:.6g}, and on the host {value:.6g}"
        return ""
