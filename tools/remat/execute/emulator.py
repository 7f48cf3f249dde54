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


class Run(NamedTuple):
    failure: str
    # "instructions", "cycles_alone", "cycles_shared", "unknown_reads", and each kind of spill code.
    figures: Counter[str]
    # The addresses of the instructions that ran.
    reached: set[int]
    # The dwords that were written, by their addresses.
    memory: dict[int, int]
    # A hash for each vector comparison, and for each access outside the stack.
    events: set[int]
    # In a run by thread, a comparison is no event, and has a hash here for each of its threads.
    comparisons: frozenset[int] = frozenset()


def read_hashes(path: str) -> memoryview:
    return memoryview(Path(path).read_bytes()).cast("Q")


class Emulator(NamedTuple):
    program: Path
    # LLVM's assembler, linker and disassembler.
    tools: Path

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
            figures = json.loads(line)
            failure, counts = figures.pop("failure"), dict(figures.pop("counts"))
            figures = Counter(figures)
            for address in counts.keys() & code.spill_code.keys():
                figures[code.spill_code[address]] += counts[address]
            runs.append(Run(failure, figures, set(counts), dict(read_dwords(Path(f"{prefix}{n}.memory"))),
                            set(read_hashes(f"{prefix}{n}.events")),
                            frozenset(read_hashes(f"{prefix}{n}.comparisons"))))
        return runs
