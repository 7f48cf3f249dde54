"""Compiles a file with several compilers, and measures and executes the code of each."""

from __future__ import annotations

import argparse
import functools
import shlex
import tempfile
import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .. import execute
from ..execute.codeobject import CodeObject
from ..execute.emulator import DEFAULT, Emulator
from ..execute.equality import Verdict, compare_kernel, run_both
from ..execute.irtypes import Types
from ..execute.speed import LIMIT, RealInput, Timed, time_launch
from ..execute.undefined import Variants, check_bounds, make_other_choices
from ..execute.workloads import Workload
from ..process import PROJECT, Error
from . import jobs
from .assembly import instructions, split_functions
from .compilers import BASE, NEW, Compiler
from .measure import Figures, measure
from .memo import Memo, digest_files

# The scripts that a time depends on.
TIMING_SCRIPTS = (*Path(execute.__file__).parent.rglob("*.py"), Path(__file__).with_name("assembly.py"),
                  PROJECT / "tools/remat/target.py")


class Subject(NamedTuple):
    """A file, as its producer would compile it."""
    cpu: str
    program: str
    name: str
    ir: str
    options: Sequence[str]
    dynamic_lds: int = 0
    workloads: Sequence[Workload] = ()


@dataclass
class Row:
    """What is known of one function."""
    cpu: str
    program: str
    file: str
    symbol: str
    is_kernel: bool
    is_changed: bool
    # By compiler. Only the base and ours are sure to be there.
    figures: dict[str, Figures]
    # On invented inputs.
    verdict: Verdict | None = None
    # The name of the real inputs, if its times are on those.
    workload: str = ""
    # What has gone wrong with a compiler or with its code, by compiler.
    errors: dict[str, str] = field(default_factory=dict)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--base", type=shlex.split, metavar="CMD",
                        help="what to compare with (default: Debian's unpatched llc)")
    parser.add_argument("--emulator", type=Path, default=DEFAULT, metavar="PATH", help="default: build/bin/emulator")
    parser.add_argument("--static", action="store_true", help="compare the code without executing it")
    parser.add_argument("--memory-slowness", type=float, default=1.0, metavar="FACTOR",
                        help="let the second cache take so many times as long as in the model")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write all figures to this file too")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the assembly, as DIR/CPU/FILE.COMPILER.s")
    jobs.add_option(parser)


def changed_functions(base: str, new: str) -> set[str]:
    """A function that makes calls counts as changed too if one that is no kernel has changed."""
    texts, after = split_functions(base), split_functions(new)
    before = {name: instructions(text) for name, text in texts.items()}
    changed = {name for name in before if before[name] != instructions(after[name])}
    if any("; Kernel info:" not in texts[name] for name in changed):
        changed.update(name for name in before if any(line.startswith("s_swappc") for line in before[name]))
    return changed


class Execution:
    """Executes the code that the compilers have made of one file, and adds what it finds to the rows."""

    def __init__(self, emulator: Emulator, subject: Subject, assembly: dict[str, str], scratch: Path) -> None:
        self.emulator, self.subject, self.assembly, self.scratch = emulator, subject, assembly, scratch
        self.linked: dict[str, CodeObject] = {}

    def code(self, name: str) -> CodeObject:
        if name not in self.linked:
            self.linked[name] = self.emulator.link(self.assembly[name], self.subject.cpu, self.scratch / name)
        return self.linked[name]

    def on_invented_inputs(self, rows: Sequence[Row], base: Compiler) -> None:
        @functools.cache
        def variants() -> Variants:
            for name, text in (("varied", make_other_choices(ir)), ("checked", check_bounds(self.emulator, ir))):
                self.assembly[name] = base.compile(text, self.subject.cpu, self.subject.options, Memo())
            return Variants(self.code("varied"), self.code("checked"))

        ir = self.subject.ir
        try:
            if ".amdhsa_kernel" not in self.assembly[BASE]:
                raise Error("it is not a kernel for the HSA runtime")
            codes = {name: self.code(name) for name in (BASE, NEW)}
        except Error as error:
            for row in rows:
                row.verdict = Verdict(str(error).splitlines()[0])
            return
        types = Types(ir)
        for row in rows:
            verdict = compare_kernel(self.emulator, types, row.symbol, codes[BASE], codes[NEW], variants=variants)
            row.verdict = verdict._replace(busiest=None)
            if verdict.busiest and not row.workload:
                launch, path = verdict.busiest
                for name, code in codes.items():
                    figures = row.figures[name]
                    figures.update(time_launch(self.emulator, launch.with_code(code), path, figures["occupancy"],
                                               figures["lds"]))

    def on_real_inputs(self, row: Row, workload: Workload, memo: Memo, model: str) -> None:
        """`model` changes with the emulator and its scripts."""
        @functools.cache
        def real() -> RealInput:
            return RealInput.prepare(workload, self.subject.ir, row.symbol, self.code(BASE))

        def time(name: str) -> Timed:
            try:
                return memo.get([model, workload.name, self.subject.cpu, self.subject.dynamic_lds, self.assembly[name]],
                                lambda: real().time(self.emulator, self.code(name), row.figures[name]))
            except Error as error:
                return Timed(error=str(error), digest="", figures={})

        row.workload, timed = workload.name, {name: time(name) for name in row.figures}
        if timed[BASE]["digest"] and timed[NEW]["digest"] not in ("", timed[BASE]["digest"]):
            launch = real().host.launch
            pair, = run_both(self.emulator, launch, launch.with_code(self.code(NEW)), LIMIT, [real().path])
            timed[NEW]["error"] = pair.difference
        for name, result in timed.items():
            if result["error"]:
                row.errors[name] = result["error"]
            else:
                row.figures[name] = Figures({**row.figures[name], **result["figures"]})


class Bench:
    def __init__(self, options: argparse.Namespace, stock: Path, memo: Memo) -> None:
        self.memo, self.keep = memo, options.keep
        self.emulator = None if options.static else Emulator(options.emulator, stock, options.memory_slowness)
        if self.emulator and not options.emulator.is_file():
            raise Error(f"{options.emulator} does not exist; build it, or pass --static")
        if not options.memory_slowness > 0:
            raise Error("--memory-slowness must be positive")
        if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
            raise Error(f"cannot write {options.json}: it is a folder, or its folder does not exist")
        if self.keep:
            self.keep.mkdir(parents=True, exist_ok=True)
        self.model = self.emulator and f"{digest_files([options.emulator, *TIMING_SCRIPTS])} {options.memory_slowness}"

    def compile(self, subject: Subject, compiler: Compiler) -> str:
        assembly = compiler.compile(subject.ir, subject.cpu, subject.options, self.memo)
        if self.keep:
            name = urllib.parse.quote(subject.name, safe=" +=", errors="surrogateescape")
            path = self.keep / subject.cpu / f"{name}.{compiler.name}.s"
            path.parent.mkdir(exist_ok=True)
            path.write_text(assembly, "utf-8", "surrogateescape")
        return assembly

    def compare(self, subject: Subject, compilers: Sequence[Compiler], invent: str) -> list[Row]:
        """The base and ours come first. `invent` is for which kernels to invent inputs: all, changed or none."""
        assembly, errors = {}, {}
        for compiler in compilers:
            try:
                assembly[compiler.name] = self.compile(subject, compiler)
            except Error as error:
                if compiler.name in (BASE, NEW):
                    raise
                errors[compiler.name] = str(error)
        measured = {text: measure(text, subject.cpu, subject.dynamic_lds) for text in set(assembly.values())}
        if measured[assembly[BASE]].keys() != measured[assembly[NEW]].keys():
            raise Error("the compilers emit different sets of functions")
        changed = changed_functions(assembly[BASE], assembly[NEW])
        rows = [Row(subject.cpu, subject.program, subject.name, symbol, "; Kernel info:" in text, symbol in changed,
                    {name: measured[code][symbol].copy() for name, code in assembly.items()
                     if symbol in measured[code]}, errors=dict(errors))
                for symbol, text in split_functions(assembly[BASE]).items()]
        if self.emulator and self.model:
            with tempfile.TemporaryDirectory() as scratch:
                execution = Execution(self.emulator, subject, assembly, Path(scratch))
                kernels = [row for row in rows if row.is_kernel]
                for workload in subject.workloads:
                    row = next(row for row in kernels if workload.kernel in row.symbol)
                    execution.on_real_inputs(row, workload, self.memo, self.model)
                if wanted := [row for row in kernels if invent == "all" or invent == "changed" and row.is_changed]:
                    execution.on_invented_inputs(wanted, compilers[0])
        return rows
