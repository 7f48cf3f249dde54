"""Runs llc on batches of functions."""

from __future__ import annotations

import argparse
import functools
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from ..failure import Failure, excuse, run_llc
from .generate import Case, Generator, families_for, module
from .isa import CPUS, Cpu
from .mir import parse_function, split_functions
from .realistic import RealisticGenerator
from .rules import broken_rules
from .score import score


class Pipeline(NamedTuple):
    arguments: list[str]
    realistic: bool = False  # its functions are richer, and are not scored


def checked(*passes: str) -> str:
    """Allocates after `passes`, with the lane verifier around each of the two steps."""
    early = ["amdgpu-record-lanes-early", *passes, "amdgpu-check-lanes-early"] * bool(passes)
    return "-run-pass=" + ",".join([*early, "amdgpu-record-lanes", "greedy", "virtregrewriter", "amdgpu-check-lanes"])


# Functions of each family in one run of llc. Starting it takes as long as a dozen functions.
BATCH_SIZE = 40
THREE_STAGES = ["-amdgpu-verify-lanes", "-start-before=register-coalescer", "-stop-after=amdgpu-check-lanes"]
PIPELINES = {
    "greedy": Pipeline([checked()]),
    "partial": Pipeline([checked("liveintervals", "rewrite-partial-reg-uses")]),
    "stress": Pipeline([checked(), "-stress-regalloc=5"]),
    "coalesce": Pipeline([checked("register-coalescer")]),
    "sched": Pipeline([checked("machine-scheduler")]),
    "all": Pipeline([checked("register-coalescer", "rename-independent-subregs", "rewrite-partial-reg-uses",
                             "machine-scheduler")]),
    "three-stage": Pipeline(THREE_STAGES, True),
    "basic": Pipeline([*THREE_STAGES, "-sgpr-regalloc=basic", "-vgpr-regalloc=basic"], True),
    # The record is taken first, so it covers the passes before allocation too.
    "new-pm": Pipeline(["-passes=amdgpu-record-lanes,register-coalescer,"
                        "amdgpu-rewrite-partial-reg-uses,greedy<all>,"
                        "virt-reg-rewriter,amdgpu-check-lanes"], True),
    "debug": Pipeline([checked()], True),
}


def llc_arguments(cpu: Cpu, pipeline: str) -> list[str]:
    return ["-mtriple=amdgcn--", f"-mcpu={cpu.name}", "-verify-machineinstrs",
            *PIPELINES[pipeline].arguments]


def compile_cases(command: list[str], cases: list[Case]) -> Iterator[tuple[Case, str | Failure]]:
    """Compiles in one process; after a failure, isolates the function that caused it."""
    if not cases:
        return
    result = run_llc(command, module(cases))
    if isinstance(result, str):
        functions = split_functions(result)
        for case in cases:
            yield case, functions.get(case.name) or Failure("crash", "missing from the output", "")
    elif len(cases) == 1:
        yield cases[0], result
    else:
        blamed = re.search(r"(?:function '@?|- function: +)(\w+)", result.log)
        at = next((n for n, case in enumerate(cases) if blamed and case.name == blamed[1]),
                  len(cases) // 2)
        for part in (cases[:at], cases[at:at + 1], cases[at + 1:]):
            yield from compile_cases(command, part)


class Result(NamedTuple):
    cpu: Cpu
    pipeline: str
    case: Case
    output: str
    findings: dict[str, str]  # the first example of each kind
    score: Counter[str]


class Batch(NamedTuple):
    cpu: Cpu
    pipeline: str
    indices: range


def code_lines(function: str) -> list[str]:
    """The instructions of a printed function, less debug values and locations."""
    return [re.sub(r",? debug-location !\d+", "", line)
            for line in function.partition("body:")[2].splitlines() if "DBG_VALUE" not in line]


def compare_without_debug_values(command: list[str], results: list[Result]) -> None:
    clean = {r.case.name: r for r in results if not r.findings}
    cases = [replace(r.case, mir=re.sub(r".*DBG_VALUE.*\n", "", r.case.mir)) for r in clean.values()]
    for case, output in compile_cases(command, cases):
        result = clean[case.name]
        if isinstance(output, Failure) or code_lines(output) != code_lines(result.output):
            result.findings["debug-differs"] = "debug values change the code"


def batch_results(options: argparse.Namespace, batch: Batch) -> list[Result]:
    cpu, pipeline, indices = batch
    realistic = PIPELINES[pipeline].realistic
    generator = RealisticGenerator if realistic else Generator
    cases = [generator(options.seed, cpu, family, pipeline, index).build()
             for family in families_for(cpu) if family in options.family for index in indices]
    command = options.llc + llc_arguments(cpu, pipeline)
    results = [result_of(cpu, pipeline, case, output, not realistic and not options.fast)
               for case, output in compile_cases(command, cases)]
    if pipeline == "debug":
        compare_without_debug_values(command, results)
    return results


def random_results(options: argparse.Namespace) -> Iterator[Result]:
    batches = [Batch(CPUS[name], pipeline, range(start, min(start + BATCH_SIZE, options.count)))
               for start in range(0, options.count, BATCH_SIZE)
               for name in options.mcpu for pipeline in options.pipeline]
    work = functools.partial(batch_results, options)
    with ProcessPoolExecutor() as pool:
        for results in pool.map(work, batches):
            yield from results


def file_results(options: argparse.Namespace) -> Iterator[Result]:
    """Hand-written MIR; each `# RUN: llc ...` line gives a CPU and passes to check it with."""
    for path in options.case:
        text = path.read_text()
        runs = re.findall(r"^# RUN: llc (.*-mcpu=(\w+).*?) -o - %s", text, re.M)
        if not runs or any(name not in CPUS for _, name in runs):
            raise OSError(f"{path}: needs `# RUN: llc ... -mcpu=<known CPU> ... -o - %s`")
        if not all(re.search("amdgpu-(check|verify)-lanes", arguments) for arguments, _ in runs):
            raise OSError(f"{path}: each RUN line must run the lane verifier")
        for arguments, name in runs:
            output = run_llc(options.llc + shlex.split(arguments), text)
            for function, mir in split_functions(text).items():
                yield result_of(CPUS[name], "", Case(function, "hand-written", "", mir),
                                split_functions(output).get(function, "")
                                if isinstance(output, str) else output, not options.fast)


def result_of(cpu: Cpu, pipeline: str, case: Case, output: str | Failure, scored: bool) -> Result:
    if isinstance(output, Failure):
        output = excuse(output, case.has_tiny_budget)
        return Result(cpu, pipeline, case, output.log, {output.kind: output.detail}, Counter())
    before, after = parse_function(case.mir), parse_function(output)
    is_allocated = not re.search(r"%\d", output.partition("body:")[2])
    return Result(cpu, pipeline, case, output, broken_rules(cpu, before, after),
                  score(cpu, before, after) if scored and is_allocated else Counter())
