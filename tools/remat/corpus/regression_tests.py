"""Compiles LLVM's own AMDGPU tests with the base and with our llc, and lists the functions that get worse."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..process import Error
from .compare import changed_functions
from .compilers import BASE, NEW, Compiler
from .jobs import attempt_all
from .losses import find_losses
from .measure import Figures, measure
from .memo import Memo
from .report import print_table

RUN_LINE = re.compile(r"(?m)^; *RUN: *llc ([^|\n]*)\| *FileCheck")
CONTINUATION = re.compile(r"\\\n; *RUN:")
PLUMBING = re.compile(r"< *%s|%s|(?<!\S)(-o[ =]+-|-|--?verify-machineinstrs\S*)(?!\S)")
# With these, llc reads or writes something else, or is for the GPUs before gfx6.
UNSUITABLE = re.compile(r"[%<>]|r600|-(start|stop|run-pass|passes|print|debug|filetype|asm-verbose)")
SUMMED = ("scratch_insts", "lane_insts", "loop_insts", "code_bytes")


class Run(NamedTuple):
    path: Path
    cpu: str
    options: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.path.name} {shlex.join([f'-mcpu={self.cpu}', *self.options])}"


def find_runs(path: Path) -> Iterator[Run]:
    """Yields the RUN lines that turn the file into assembly for a CPU that they name."""
    for line in RUN_LINE.findall(CONTINUATION.sub(" ", path.read_text(errors="surrogateescape"))):
        line = PLUMBING.sub("", line)
        named, in_triple = re.search(r"-mcpu=(\S+)", line), re.search(r"=amdgpu(\d+)\.(\w\w)\b", line)
        cpu = named[1] if named else f"gfx{int(in_triple[1])}{in_triple[2]}" if in_triple else ""
        if cpu and not UNSUITABLE.search(line):
            yield Run(path, cpu, tuple(word for word in shlex.split(line) if "-mcpu=" not in word))


def compare_run(run: Run, base: Compiler, new: Compiler, memo: Memo) -> dict[str, tuple[Figures, Figures]] | None:
    """Returns the figures of the functions that differ, or None if the base rejects the test."""
    ir = run.path.read_text(errors="surrogateescape")
    try:
        before = base.compile(ir, run.cpu, run.options, memo)
    except Error:
        return None
    after = new.compile(ir, run.cpu, run.options, memo)
    if not (changed := changed_functions(before, after)):
        return {}
    old, ours = measure(before, run.cpu), measure(after, run.cpu)
    return {name: (old[name], ours[name]) for name in sorted(changed)}


def compare_tests(paths: Sequence[Path], base: Compiler, new: Compiler, memo: Memo, jobs: int) -> bool:
    """Returns whether our llc compiles all that the base does."""
    runs = [*dict.fromkeys(run for path in paths for run in find_runs(path))]
    if not runs:
        raise Error("none of those tests compiles IR to assembly")
    functions, failures, rejected = [], [], 0
    for run, result in attempt_all(runs, lambda run: compare_run(run, base, new, memo), jobs):
        if isinstance(result, Error):
            failures.append(f"FAILED {run}: {result}")
        elif result is None:
            rejected += 1
        else:
            functions += [(f"{name} in {run}", *pair) for name, pair in result.items()]

    print(f"{len(runs)} runs of llc, of which the base rejects {rejected}. {len(functions)} functions differ:")
    print_table([("metric", BASE, NEW, "helped", "hurt"), *(
        (metric, sum(old[metric] for _, old, _ in functions), sum(ours[metric] for _, _, ours in functions),
         sum(ours[metric] < old[metric] for _, old, ours in functions),
         sum(ours[metric] > old[metric] for _, old, ours in functions)) for metric in SUMMED)])
    worse = [f"worse: {name}: {losses}" for name, old, ours in functions
             if (losses := ", ".join(find_losses(old, ours)))]
    print(f"\nWorse than the base: {len(worse)}", *worse, *failures, sep="\n")
    return not failures
