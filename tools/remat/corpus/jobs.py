"""Runs llc, and works on many files at once."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple, TypeVar

from ..process import Error

TIMEOUT_S = 1800
Item = TypeVar("Item")
Result = TypeVar("Result")


class Output(NamedTuple):
    assembly: str
    log: str


def compile_ir(llc: Sequence[str], cpu: str, ir: str) -> Output:
    try:
        # The comments on debug info can hold any byte.
        done = subprocess.run([*llc, f"-mcpu={cpu}"], input=ir, capture_output=True, encoding="utf-8",
                              errors="surrogateescape", timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise Error(f"llc did not finish in {TIMEOUT_S} s") from None
    if done.returncode or "is not a recognized processor" in done.stderr:
        # The rule starts the output of -stats.
        raise Error(done.stderr.partition("===---")[0][:1500] or f"llc exited with status {done.returncode}")
    return Output(done.stdout, done.stderr)


def add_option(parser: argparse.ArgumentParser) -> None:
    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("it must be at least 1")
        return int(text)

    parser.add_argument("-j", "--jobs", type=count, default=os.cpu_count(), metavar="N",
                        help="how many files to work on at once (default: one for each core)")


def show_progress(text: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"\r\033[K{text[:shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)


def attempt_all(items: Sequence[Item], work: Callable[[Item], Result], jobs: int) -> list[tuple[Item, Result | Error]]:
    """Whatever goes wrong with one item is its result, so that those of the others are not lost."""
    def attempt(item: Item) -> Result | Error:
        try:
            return work(item)
        except (Error, OSError) as error:
            return Error(error)
        except Exception as error:
            return Error(f"a fault in this script: {error!r}")

    pool = ThreadPoolExecutor(jobs)
    try:
        show_progress(f"[0/{len(items)}]")
        futures = {pool.submit(attempt, item): item for item in items}
        for count, future in enumerate(as_completed(futures), 1):
            show_progress(f"[{count}/{len(items)}] {futures[future]}")
        return [(item, future.result()) for future, item in futures.items()]
    finally:
        pool.shutdown(cancel_futures=True)
        show_progress("")
