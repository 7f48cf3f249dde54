"""Compiles seeded random IR under register pressure, with the machine verifier and the lane verifier on.

These are counted apart: a function on which an unpatched llc fails in the same way, one that does not fit a
budget below those that users get, and one with a lane that the verifier leaves unproven. Any other failure is
a finding, which gives exit status 1. Each input is kept with a RUN line.
"""

from __future__ import annotations

import argparse
import functools
import random
import re
import resource
import shlex
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .. import cache, stock
from ..execute import emulator
from ..failure import APART, Failure, add_compiler_options, excuse, run_llc, stock_shares, without_lane_verifier
from ..process import PROJECT, Error
from .compare import Comparison, compare
from .execute import execute
from .generate import CPUS, Generator
from .runnable import RunnableGenerator

# Both are repeated by their weight.
MODES = ("-O3", "-O3", "-O3", "-O1", "-O3 -global-isel -global-isel-abort=2",
         "-O3 -enable-new-pm -verify-each")  # -verify-machineinstrs alone would check only its last pass
STRATEGIES = ("",) * 6 + ("max-ilp", "max-memory-clause", "iterative-ilp", "iterative-minreg", "iterative-maxocc",
                          "coexec")
OTHER_CPUS = ("gfx700", "gfx803", "gfx908", "gfx1030", "gfx1150", "gfx1250")
STRESS = "-stress-regalloc=24"
UNUSUAL_OPTIONS = (
    "-sgpr-regalloc=basic", "-vgpr-regalloc=basic", "-amdgpu-spill-sgpr-to-vgpr=false", "-mattr=-xnack",
    "-mattr=+wavefrontsize64", "-mattr=+enable-flat-scratch", "-amdgpu-use-amdgpu-trackers", "-enable-misched=false",
    "-enable-subreg-liveness=false", "-split-spill-mode=size", "-enable-ipra", "-join-liveintervals=false",
    "-amdgpu-reload-invariants=false", "-amdgpu-restore-slices=false", "-frame-pointer=all",
    "-pass-remarks-missed=regalloc-remat", "-amdgpu-prealloc-sgpr-spill-vgprs", STRESS)
# What else an execution can end in that is no finding.
EXECUTION_APART = {"not-executed": "not executed", "stock-wrong": "wrong with stock only"}


class Case(NamedTuple):
    name: str
    arguments: list[str]
    ir: str
    has_tiny_budget: bool


def make_case(options: argparse.Namespace, index: int) -> Case:
    """The same seed, index and options always give the same case."""
    name = f"seed{options.seed}-{index}"
    rng = random.Random(f"options of {name}")
    cpu = rng.choice(options.mcpu)
    arguments = [*rng.choice(MODES).split(), "-verify-machineinstrs", "-amdgpu-verify-lanes", *options.flags]
    if strategy := rng.choice(STRATEGIES):
        arguments.append(f"-amdgpu-sched-strategy={strategy}")
    if rng.random() < 0.5 and not options.compare:
        arguments.append("-amdgpu-recompute-wave-cost=50")
    debug = rng.random() < 0.25
    if options.unusual:
        arguments += rng.sample(UNUSUAL_OPTIONS, 2)
        if rng.random() < 0.5:
            cpu = rng.choice(OTHER_CPUS)
    generator = (RunnableGenerator if options.execute else Generator)(name, cpu, debug)
    return Case(name, [f"-mcpu={cpu}", *arguments], generator.module(options.size),
                generator.budget.is_tiny or STRESS in arguments)


def check_stack_accesses(assembly: str) -> Failure | None:
    """Neither verifier knows that a function reaches its stack in only one of the two ways."""
    if re.search(r"(?m)^\s+buffer_\w+ .*Folded", assembly) and (odd := re.search(r"(?m)^\s+(scratch_.*)", assembly)):
        return Failure("bad-opcode", f"flat scratch is not set up for {odd[1]}", assembly)
    return None


def compile_case(options: argparse.Namespace, index: int) -> tuple[Case, Failure | None, Comparison | None]:
    case = make_case(options, index)
    output = run_llc([*options.llc, *case.arguments], case.ir, "ir")
    if isinstance(output, Failure):
        return case, excuse(output, case.has_tiny_budget), None
    if (failure := check_stack_accesses(output)) or not (options.execute or options.compare):
        return case, failure, None
    cpu = case.arguments[0].removeprefix("-mcpu=")
    unpatched = [*(options.stock or [str(stock.unpack(cache.root() / "stock") / "llc")]),
                 *(word for word in without_lane_verifier(case.arguments) if not word.startswith("-verify-"))]
    if options.execute:
        failure = execute(emulator.Emulator(options.emulator, stock.unpack(cache.root() / "stock")), unpatched,
                          case.ir, cpu, output)
    return case, failure, compare(unpatched, case.ir, cpu, output) if options.compare else None


def keep(folder: Path, case: Case, failure: Failure) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{case.name}.ll").write_text(
        f"; RUN: llc {shlex.join(case.arguments)} -o - %s\n; {failure.kind}: {failure.detail}\n{case.ir}")
    (folder / f"{case.name}.out").write_text(failure.log)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_compiler_options(parser)
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--count", type=int, default=500, metavar="N", help="functions (default: %(default)s)")
    parser.add_argument("--size", type=int, default=12, metavar="N",
                        help="plain statements in each (default: %(default)s)")
    parser.add_argument("--mcpu", type=lambda text: text.split(","), default=CPUS, metavar="LIST",
                        help="default: " + ", ".join(CPUS))
    parser.add_argument("--execute", action="store_true",
                        help="write kernels that can run, and compare their results with the unpatched llc's")
    parser.add_argument("--compare", action="store_true",
                        help="list the functions whose code is worse than the unpatched llc's")
    parser.add_argument("--emulator", type=Path, default=emulator.DEFAULT, metavar="PATH",
                        help="default: build/bin/emulator")
    parser.add_argument("--flags", type=shlex.split, default=[], metavar="TEXT", help="more options for both llcs")
    parser.add_argument("--unusual", action="store_true",
                        help="add two rare options to each function, and use six more CPUs")
    parser.add_argument("--keep", type=Path, default=PROJECT / "build/ircheck", metavar="DIR",
                        help="where to save failing inputs (default: build/ircheck)")
    parser.add_argument("--show", type=int, metavar="INDEX", help="print that function of the seed, and stop")
    options = parser.parse_args()
    if options.execute and options.unusual:
        parser.error("--execute does not go with --unusual")
    if unknown := set(options.mcpu) - set(CPUS):
        parser.error(f"unknown --mcpu: {', '.join(sorted(unknown))}")
    if options.count < 1:
        parser.error("--count must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    if options.show is not None:
        case = make_case(options, options.show)
        print(f"; RUN: llc {shlex.join(case.arguments)} -o - %s\n{case.ir}", end="")
        return 0

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    probe = run_llc([*options.llc, "-mtriple=amdgcn", "-mcpu=gfx900", "-amdgpu-verify-lanes", *options.flags],
                    "define void @f() { ret void }", "ir")
    if isinstance(probe, Failure):
        raise Error(f"llc cannot compile an empty function: {probe.log.strip() or probe.detail}")

    if options.execute or (options.compare and not options.stock):
        stock.unpack(cache.root() / "stock")
    started = time.monotonic()
    counts: Counter[str] = Counter()
    comparisons: list[Comparison] = []
    apart = {**APART, **(EXECUTION_APART if options.execute else {})}
    with ProcessPoolExecutor() as pool:
        for case, failure, comparison in pool.map(functools.partial(compile_case, options), range(options.count)):
            comparisons += [comparison] if comparison else []
            if comparison and comparison.losses:
                keep(options.keep / "worse", case, Failure("worse", comparison.losses, comparison.assembly))
                print(f"worse: {case.name}: {comparison.losses}", flush=True)
            if not failure:
                continue
            kind = "shared" if stock_shares(failure, options.stock, case.arguments, case.ir, "ir") else failure.kind
            counts[kind if kind in apart else "failed"] += 1
            keep(options.keep / kind if kind in apart else options.keep, case, failure)
            print(f"{kind}: {case.name}: {failure.detail}", flush=True)
    print(f"ircheck: {'FAIL' if counts['failed'] else 'PASS'} {counts['failed']}/{options.count} failed; "
          + "".join(f"{counts[kind]} {text}; " for kind, text in apart.items())
          + f"{time.monotonic() - started:.0f} s")
    if options.compare:
        print(f"ircheck: {sum(bool(each.losses) for each in comparisons)} of {len(comparisons)} are worse than with "
              f"stock; {sum(each.spills_more for each in comparisons)} of "
              f"{sum(each.spills for each in comparisons)} that spill have more spill code")
    if counts or any(each.losses for each in comparisons):
        print(f"ircheck: the inputs are in {options.keep}")
    return int(bool(counts["failed"]))
