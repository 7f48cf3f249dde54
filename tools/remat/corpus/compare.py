"""Compiles files with two compilers, and measures and executes the code of each."""

from __future__ import annotations

import argparse
import re
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..execute.emulator import DEFAULT, Emulator
from ..execute.equality import Verdict, compare_kernel, define_constants
from ..execute.irtypes import Types
from ..execute.speed import Speed, run_workload
from ..execute.workloads import Workload
from ..process import PROJECT, Error, run
from .jobs import compile_ir
from .measure import FUNCTION_START, OPTIONS, Functions, measure
from .verify import instructions


class Comparison(NamedTuple):
    base: Functions
    new: Functions
    # For the kernels whose code differs.
    verdicts: list[Verdict]
    speeds: list[Speed]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--base", type=shlex.split, metavar="CMD",
                        help="what to compare with (default: Debian's unpatched llc)")
    parser.add_argument("--emulator", type=Path, default=DEFAULT, metavar="PATH", help="default: build/bin/emulator")
    parser.add_argument("--static", action="store_true", help="compare the code without executing it")


def changed_kernels(base: str, new: str) -> list[str]:
    """A kernel counts as changed too if it makes calls, and a function that is no kernel has changed."""
    before, after = ({name: instructions(text) for name, text in zip(pieces[1::2], pieces[2::2])}
                     for pieces in map(FUNCTION_START.split, (base, new)))
    changed = {name for name in before if before[name] != after[name]}
    # Shaders are among these.
    entries = [name for name, text in zip(before, FUNCTION_START.split(base)[2::2]) if "; Kernel info:" in text]
    return [name for name in entries if name in changed
            or (changed - set(entries) and any(line.startswith("s_swappc") for line in before[name]))]


class Compilers:
    def __init__(self, options: argparse.Namespace, stock: Path) -> None:
        self.base: list[str] = options.base or [str(stock / "llc")]
        self.new: list[str] = options.llc
        self.emulator = None if options.static else Emulator(options.emulator, stock)
        if self.emulator and not options.emulator.is_file():
            raise Error(f"{options.emulator} does not exist; build it, or pass --static")

    def describe(self) -> str:
        def release(llc: Sequence[str]) -> str:
            found = re.search(r".*LLVM version .*", run([*llc, "--version"]).decode())
            return f"{shlex.join(llc)}, {found[0].strip() if found else 'of an unknown release'}"

        return f"base: {release(self.base)}\nnew:  {release(self.new)}"

    def compile(self, ir: str, cpu: str, options: Sequence[str]) -> tuple[str, str]:
        def attempt(side: str, llc: Sequence[str]) -> str:
            try:
                return compile_ir([*llc, *options, *OPTIONS], cpu, ir).assembly
            except Error as error:
                raise Error(f"the {side} llc rejects it: {str(error).strip()}") from None

        return attempt("base", self.base), attempt("new", self.new)

    def execute(self, ir: str, cpu: str, options: Sequence[str], base: str, new: str,
                workloads: Sequence[Workload]) -> tuple[list[Verdict], list[Speed]]:
        changed = changed_kernels(base, new)
        if not self.emulator or not (changed or workloads):
            return [], []
        with tempfile.TemporaryDirectory() as scratch:
            try:
                if ".amdhsa_kernel" not in base:
                    raise Error("it is not a kernel for the HSA runtime")
                one, other = (self.emulator.link(assembly, cpu, Path(scratch, side))
                              for side, assembly in (("base", base), ("new", new)))
            except Error as error:
                if workloads:
                    raise
                return [Verdict(kernel, obstacle=str(error).splitlines()[0]) for kernel in changed], []
            types = Types(ir)
            verdicts = [compare_kernel(self.emulator, types, kernel, one, other) for kernel in changed]
            if any(verdict.difference for verdict in verdicts):
                assembly = compile_ir([*self.base, *options, *OPTIONS], cpu, define_constants(ir)).assembly
                defined = self.emulator.link(assembly, cpu, Path(scratch, "defined"))
                verdicts = [compare_kernel(self.emulator, types, verdict.kernel, one, other, defined=defined)
                            if verdict.difference else verdict for verdict in verdicts]
            return verdicts, [run_workload(self.emulator, workload, ir, one, other) for workload in workloads]

    def compare(self, ir: str, cpu: str, options: Sequence[str], workloads: Sequence[Workload] = ()) -> Comparison:
        base, new = self.compile(ir, cpu, options)
        before, after = measure(base, cpu), measure(new, cpu)
        if before.keys() != after.keys():
            raise Error("the compilers emit different sets of functions")
        return Comparison(before, after, *self.execute(ir, cpu, options, base, new, workloads))
