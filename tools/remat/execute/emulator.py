"""Calls the emulator, whose source is in emulator/."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..process import PROJECT, Error, run
from .codeobject import CodeObject, assemble
from .images import read_dwords
from .launch import Launch

CPUS = ("gfx900", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
DEFAULT = PROJECT / "build/bin/emulator"
TIMEOUT_S = 600
# How two of its failures start.
LACKS, TRAPS = "the emulator lacks", "the kernel traps"


class Run(NamedTuple):
    code: CodeObject
    failure: str
    # The number in `code` of the instruction that ran last.
    last: int
    # How many instructions ran, and how many of each kind of spill code.
    instructions: int
    spills: Counter[str]
    # The end of the LDS that it has used.
    lds: int
    # The addresses of the instructions that ran.
    reached: set[int]
    # By their addresses, the dwords that were written, and the instructions that wrote them.
    memory: dict[int, int]
    writers: dict[int, int]
    # A hash for each vector comparison, and for each access outside the stack, with its instruction.
    events: dict[int, int]
    # In a run by thread, a comparison is no event, and has a hash here for each of its threads.
    comparisons: dict[int, int]

    def writer(self, address: int) -> str:
        return self.code.describe(self.writers[address])


def read_events(path: str) -> dict[int, int]:
    numbers = memoryview(Path(path).read_bytes()).cast("Q")
    return dict(zip(numbers[::2], numbers[1::2]))


class Emulator(NamedTuple):
    program: Path
    # LLVM's assembler, linker and disassembler.
    tools: Path
    # A factor for the times of the second cache.
    slowness: float = 1.0

    def link(self, assembly: str, cpu: str, stem: Path) -> CodeObject:
        if cpu not in CPUS:
            raise Error(f"the emulator has no {cpu}")
        return assemble(assembly, cpu, self.tools, stem)

    def call(self, code: CodeObject, *arguments: object) -> list[str]:
        command = [str(word) for word in (self.program, code.cpu, code.listing, *arguments)]
        return run(command, timeout=TIMEOUT_S).decode().splitlines()

    def search(self, launch: Launch, limit: int, budget: int) -> tuple[list[Path], Counter[str]]:
        """Returns invented inputs, and the reasons for which others were of no use."""
        prefix = launch.code.file("input")
        found = json.loads(self.call(launch.code, "search", launch.write(limit), budget, prefix)[0])
        return [Path(f"{prefix}{n}") for n in range(found["inputs"])], Counter(found["rejected"])

    def run(self, launch: Launch, limit: int, garbage: int, inputs: Sequence[Path],
            by_thread: bool = False) -> list[Run]:
        code, prefix, runs = launch.code, launch.code.file("output"), []
        command = "run-by-thread" if by_thread else "run"
        for n, line in enumerate(self.call(code, command, launch.write(limit), garbage, prefix, *inputs)):
            found = json.loads(line)
            counts, spills = dict(found["counts"]), Counter[str]()
            for address in counts.keys() & code.spill_code.keys():
                spills[code.spill_code[address]] += counts[address]
            memory, writers = (dict(read_dwords(Path(f"{prefix}{n}.{kind}"))) for kind in ("memory", "writers"))
            runs.append(Run(code, found["failure"], found["last"], found["instructions"], spills, found["lds"],
                            set(counts), memory, writers, read_events(f"{prefix}{n}.events"),
                            read_events(f"{prefix}{n}.comparisons")))
        return runs

    def time(self, launch: Launch, limit: int, groups: int, path: Path) -> dict[str, int]:
        """Returns the `cycles` for each workgroup when `groups` of them run at once, and their `floor`."""
        return dict(json.loads(self.call(launch.code, "time", launch.write(limit), groups, self.slowness, path)[0]))
