"""Runs llc on each file of the corpus."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..process import Error
from .make import suits

TIMEOUT_S = 1800
T = TypeVar("T")


class Output(NamedTuple):
    assembly: str
    log: str


def compile_ir(llc: Sequence[str], cpu: str, ir: str) -> Output:
    try:
        # The comments on debug info can hold any byte.
        done = subprocess.run([*llc, f"-mcpu={cpu}"], input=ir, capture_output=True, errors="surrogateescape",
                              timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise Error(f"llc did not finish in {TIMEOUT_S} s") from None
    if done.returncode or "is not a recognized processor" in done.stderr:
        # The rule starts the output of -stats.
        raise Error(done.stderr.partition("===---")[0][:1500] or f"llc exited with status {done.returncode}")
    return Output(done.stdout, done.stderr)


def each_file(sources: Sequence[Path], cpu: str,
              work: Callable[[str], T]) -> Iterator[tuple[Path, T | Error]]:
    """Calls `work` on the IR of the files that suit `cpu`, the largest first."""
    def attempt(source: Path) -> tuple[Path, T | Error]:
        try:
            return source, work(source.read_text())
        except Error as error:
            return source, error

    chosen = sorted((s for s in sources if suits(s, cpu)), key=lambda s: -s.stat().st_size)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(attempt, chosen)
