"""Runs llc on each file of the corpus."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..process import Error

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


def attempt_all(names: Sequence[str], work: Callable[[str], T]) -> Iterator[tuple[str, T | Error]]:
    def attempt(name: str) -> tuple[str, T | Error]:
        try:
            return name, work(name)
        except Error as error:
            return name, error

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(attempt, names)


def each_file(sources: Sequence[Path], work: Callable[[str, str], T]) -> Iterator[tuple[str, T | Error]]:
    """Calls `work` with the name and the IR of each file, the largest first."""
    paths = {path.stem: path for path in sorted(sources, key=lambda path: -path.stat().st_size)}
    return attempt_all(list(paths), lambda name: work(name, paths[name].read_text()))
