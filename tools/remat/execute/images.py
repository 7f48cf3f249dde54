"""The emulator's files of memory: runs of bytes, each with its address."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

HEADER = struct.Struct("<QQ")


def write_image(path: Path, runs: Mapping[int, bytes]) -> None:
    with path.open("wb") as out:
        for address, data in runs.items():
            padding = bytes(-len(data) % 4)
            out.write(HEADER.pack(address, len(data) + len(padding)) + data + padding)


def read_dwords(path: Path) -> Iterator[tuple[int, int]]:
    """Yields each address and the dword there."""
    data, at = path.read_bytes(), 0
    while at < len(data):
        address, size = HEADER.unpack_from(data, at)
        at += HEADER.size + size
        yield from zip(range(address, address + size, 4), memoryview(data)[at - size:at].cast("I"))
