"""Checks llc's code for the corpus with the lane verifier."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..process import Error, run
from .jobs import compile_ir, each_file

LEAST_CHECKED = 0.99
TIGHT_BUDGET = '"amdgpu-num-sgpr"="40" "amdgpu-num-vgpr"="32"'


def tighten(ir: str) -> str:
    """Cuts the register budget of kernels and shaders. Other functions have a calling convention."""
    return re.sub(r"(?m)^(define [^@]*amdgpu_\w+ [^@]*@.*\)(?: \w+_addr)?)( .*\{)$",
                  rf"\1 {TIGHT_BUDGET}\2", ir)


def instructions(assembly: str) -> list[str]:
    return re.findall(r"(?m)^\t([a-z][^;\n]*?)\s*(?:;.*)?$", assembly)


def verify(llc: Sequence[str], cpu: str, sources: Sequence[Path], tight: bool,
           opt: Path | None) -> bool:
    """With `opt`, also adds debug info and requires that the instructions stay the same."""
    def work(ir: str) -> Counter[str]:
        ir = tighten(ir) if tight else ir
        output = compile_ir([*llc, "-amdgpu-verify-lanes", "-stats"], cpu, ir)
        if opt:
            described = run([opt, "-S", "-passes=debugify"], ir.encode()).decode()
            if instructions(compile_ir(llc, cpu, described).assembly) != instructions(
                    output.assembly):
                raise Error("debug info changes the code")
        functions = output.assembly.split("; -- Begin function")[1:]
        counts = Counter(functions=len(functions),
                         spilling=sum(bool(re.search(r"v_writelane|-byte (Folded )?Spill", f)) for f in functions))
        for count, rest in re.findall(r"(\d+) amdgpu-verify-lanes +- Number of (.*)", output.log):
            counts["unchecked" if "unchecked" in rest else "reads"] = int(count)
        return counts

    total: Counter[str] = Counter()
    for source, result in each_file(sources, cpu, work):
        if isinstance(result, Error):
            print(f"FAILED {cpu} {source.name}: {result}", flush=True)
            total["failed"] += 1
        else:
            total.update(result)
    checked = 1 - total["unchecked"] / total["reads"] if total["reads"] else 0
    print(f"{cpu}: {total['functions']} functions, {total['spilling']} spill; {checked:.3%} of "
          f"{total['reads']} register reads checked; {total['failed']} files failed", flush=True)
    return not total["failed"] and checked >= LEAST_CHECKED
