"""Compiles real GPU kernels, which it first builds into the cache from Debian's and conda-forge's packages."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from .. import cache, lit, stock
from ..execute.workloads import WORKLOADS
from ..process import Error
from . import compare, compilers, growth
from .cost import cost
from .jobs import attempt_all
from .make import CURRENT_CPUS, DEBIAN_12_CPUS, PROGRAMS, Corpus, File, Program
from .memo import Memo
from .regression_tests import compare_tests
from .report import report
from .shapes import SHAPES
from .verify import compile_tightly, verify

RESULTS = "corpus/.results"
COMMANDS = {"verify": "run both verifiers", "compare": "compare the code and its execution with other compilers'",
            "switches": "compare our llc with itself, with each switch off", "cost": "measure compile time and memory",
            "tests": "compare the code for LLVM's own tests, in place of the corpus",
            "growth": "measure how code and compile time grow, on generated kernels in place of the corpus"}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS,
                        help="; ".join(f"{name}: {text}" for name, text in COMMANDS.items()))
    compare.add_options(parser)
    parser.add_argument("--cpus", type=lambda text: text.split(","), metavar="LIST",
                        help=f"default: {','.join(CURRENT_CPUS)}; for the programs of Debian 12, "
                             f"{','.join(DEBIAN_12_CPUS)}, to which verify adds gfx90a,gfx950; "
                             f"for growth, {growth.CPU}")
    parser.add_argument("--only", metavar="REGEX",
                        help="use only files or shapes whose program or name matches, such as vLLM or ggml-mmq "
                             "(default: all; for switches, those with real inputs)")
    parser.add_argument("--no-peers", action="store_true",
                        help="compare only with the base, as --base and --tight do too")
    parser.add_argument("--tight", action="store_true",
                        help="verify or compare with so few registers that most kernels spill")
    parser.add_argument("--debug-info", action="store_true",
                        help="verify also that debug info leaves the code as it is")
    parser.add_argument("--instructions", action="store_true",
                        help="let cost count instructions too, with valgrind, 50 times slower")
    parser.add_argument("--unpinned", action="store_true",
                        help="build kernels from the current versions of their packages")
    cache.add_source_option(parser)
    args = parser.parse_args()
    if args.command == "tests" and args.cpus:
        parser.error("each of LLVM's tests names its own CPUs, so 'tests' takes no --cpus")
    with_inputs = "|".join(f" {workload.file}$" for workload in WORKLOADS)
    try:
        args.only = re.compile(args.only or with_inputs * (args.command == "switches"), re.I)
    except re.error as error:
        raise Error(f"--only takes a regular expression: {error}") from None
    return args


def choose_files(args: argparse.Namespace, corpus: Corpus) -> list[File]:
    def cpus(program: Program) -> Sequence[str]:
        extra = ("gfx90a", "gfx950") * (args.command == "verify" and program.cpus == DEBIAN_12_CPUS)
        return args.cpus or (*program.cpus, *extra)

    programs = [program for program in PROGRAMS if args.command != "cost" or program.cpus == DEBIAN_12_CPUS]
    files = [file for program in programs for cpu in cpus(program) for file in corpus.files(program, cpu, args.only)]
    if not files:
        raise Error(f"no file of the corpus matches '{args.only.pattern}'")
    return files


def compare_files(args: argparse.Namespace, corpus: Corpus, files: Sequence[File], programs: Path) -> bool:
    chosen = [compilers.base(args.base), compilers.Compiler(compilers.NEW, args.llc)]
    if args.command == "switches":
        chosen += compilers.switched_off(args.llc)
    elif not (args.no_peers or args.base or args.tight):
        chosen += compilers.peers()
        if any(file.program.is_triton for file in files):
            chosen.append(compilers.tritons(corpus.packages.triton_python()))
    descriptions = {compiler.name: compiler.describe() for compiler in chosen}
    bench = compare.Bench(args, programs, Memo(cache.root() / RESULTS))

    def work(file: File) -> list[compare.Row]:
        ir = file.path.read_text()
        lds = sum(map(int, re.findall(r"(?m)^; dynamic LDS: (\d+)", ir)))
        if args.tight:
            ir = compile_tightly([*chosen[0].command, *file.options], file.cpu, ir)[0]
        subject = compare.Subject(file.cpu, file.program.name, file.path.stem, ir, file.options, lds,
                                  [workload for workload in WORKLOADS if workload.file == file.path.stem])
        return bench.compare(subject, [c for c in chosen if c.name != compilers.TRITON or file.program.is_triton],
                             invent="none" if args.command == "switches" else "changed")

    results = dict(attempt_all(File.largest_first(files), work, args.jobs))
    rows, failures = [], {}
    for file in files:
        if isinstance(result := results[file], Error):
            failures[str(file)] = str(result)
        else:
            rows += result
    return report(descriptions, rows, failures, programs / "llvm-cxxfilt", args.json)


def compare_llvms_tests(args: argparse.Namespace) -> bool:
    with cache.open_workspace(args.source) as workspace:
        tests = lit.named(workspace.tree / lit.TESTS, r"\.ll$") - set(lit.select("series", workspace.tree))
        return compare_tests(sorted(test for test in tests if args.only.search(test.name)), compilers.base(args.base),
                             compilers.Compiler(compilers.NEW, args.llc), Memo(cache.root() / RESULTS), args.jobs)


def measure_growth(args: argparse.Namespace) -> None:
    if not (shapes := {name: shape for name, shape in SHAPES.items() if args.only.search(name)}):
        raise Error(f"no shape matches '{args.only.pattern}'; they are {', '.join(SHAPES)}")
    for cpu in args.cpus or [growth.CPU]:
        growth.growth(shapes, cpu, compilers.base(args.base), args.llc)


def main() -> int:
    args = parse_options()
    if args.command == "tests":
        return int(not compare_llvms_tests(args))
    if args.command == "growth":
        measure_growth(args)
        return 0
    with cache.open_workspace(args.source) as workspace:
        programs = stock.unpack(cache.root() / "stock")
        corpus = Corpus(cache.root() / "corpus", programs, workspace.tree, args.unpinned)
        files = choose_files(args, corpus)
    by_cpu = [[file for file in files if file.cpu == cpu] for cpu in dict.fromkeys(file.cpu for file in files)]

    if args.command == "cost":
        for group in by_cpu:
            cost(args.llc, group, args.instructions, args.jobs)
        return 0
    if args.command == "verify":
        opt = programs / "opt" if args.debug_info else None
        return int(not all([verify(args.llc, group, args.tight, opt, args.jobs) for group in by_cpu]))
    return int(not compare_files(args, corpus, files, programs))
