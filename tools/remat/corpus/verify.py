"""Checks llc's code for the corpus with the machine verifier and the lane verifier."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..failure import UNPROVEN_LANE
from ..process import Error, run
from .assembly import instructions
from .jobs import Output, attempt_all, compile_ir
from .make import File

SELECTED = "phi-node-elimination"
EXPRESSION = re.compile(r"!DIExpression\(.*?\)")
FIRST_FREE_NODE = 10**8
# SGPRs and VGPRs. A long kernel takes long to allocate with the first, and spills with the second anyway.
TIGHT_BUDGETS = ((40, 8), (40, 40), (104, 128))
SHORT_KERNEL_LINES = 1500
KERNEL = re.compile(r"(?ms)^(define [^@\n]*amdgpu_\w+ [^@\n]*@([^(]+)\([^\n]*\)(?: \w+_addr)?)( [^\n]*\{$.*?^\})")
OUT_OF_REGISTERS = re.compile(r"(?:out of registers|no registers from class|more registers).* function '(.*)'")


def tighten(ir: str, failures: Sequence[str] = ()) -> str:
    """Cuts the register budget of kernels and shaders. Other functions have a calling convention.

    A kernel gets the next budget for each time that `failures` names it.
    """
    def cut(kernel: re.Match[str]) -> str:
        step = failures.count(kernel[2]) + (kernel[3].count("\n") > SHORT_KERNEL_LINES)
        if step >= len(TIGHT_BUDGETS):
            raise Error(f"{kernel[2]} does not fit in the largest of the tight budgets")
        sgprs, vgprs = TIGHT_BUDGETS[step]
        return f'{kernel[1]} "amdgpu-num-sgpr"="{sgprs}" "amdgpu-num-vgpr"="{vgprs}"{kernel[3]}'

    return KERNEL.sub(cut, ir)


def compile_tightly(llc: Sequence[str], cpu: str, ir: str) -> tuple[str, Output]:
    """Returns the IR with the least budgets that its kernels fit in, and its code."""
    failures: list[str] = []
    while True:
        tight = tighten(ir, failures)
        try:
            return tight, compile_ir(llc, cpu, tight)
        except Error as error:
            full = set(OUT_OF_REGISTERS.findall(str(error))) & {kernel[2] for kernel in KERNEL.finditer(ir)}
            if not full:
                raise
            failures += full


def check_debug_info(llc: Sequence[str], opt: Path, cpu: str, ir: str, assembly: str) -> bool:
    """Requires the same instructions with debug info. Returns False if they are the same only from MIR on.

    LLVM's IR passes and instruction selection sometimes depend on debug info. What they made of it
    is then compiled with and without.
    """
    described = run([opt, "-S", "-passes=debugify"], ir.encode()).decode()
    if instructions(compile_ir(llc, cpu, described).assembly) == instructions(assembly):
        return True
    mir = compile_ir([*llc, f"-stop-after={SELECTED}"], cpu, described).assembly
    # llc copies all of the module's metadata to parse an expression in MIR, but not to look one up.
    module, _, functions = mir.partition("\n...\n")
    names = {text: f"!{FIRST_FREE_NODE + n}" for n, text in enumerate(sorted(set(EXPRESSION.findall(functions))))}
    module += "".join(f"\n  {name} = {text}" for text, name in names.items())
    functions = EXPRESSION.sub(lambda match: names[match[0]], functions)
    # In wave32, llc prints an implicit VCC as its low half, but parses only the whole.
    functions = re.sub(r"(implicit[-a-z ]* \$vcc)_lo", r"\1", functions)
    one, other = (
        instructions(compile_ir([*llc, "-x", "mir", f"-start-after={SELECTED}"], cpu,
                                f"{module}\n...\n{text}").assembly)
        for text in (functions, re.sub(r"(?m)^ +DBG_.*\n", "", functions)))
    if one != other:
        raise Error("debug info changes the code")
    return False


def verify(llc: Sequence[str], files: Sequence[File], tight: bool, opt: Path | None, jobs: int) -> bool:
    """The files are for one CPU. With `opt`, debug info must leave the instructions as they are."""
    def work(file: File) -> Counter[str]:
        ir, plain = file.path.read_text(), [*llc, *file.options]
        checking = [*plain, "-verify-machineinstrs", "-amdgpu-verify-lanes", "-stats"]
        ir, output = compile_tightly(checking, cpu, ir) if tight else (ir, compile_ir(checking, cpu, ir))
        differs_early = opt is not None and not check_debug_info(plain, opt, cpu, ir, output.assembly)
        kernels = [f for f in output.assembly.split("; -- Begin function")[1:] if "; Occupancy:" in f]
        counts = Counter(kernels=len(kernels), differs_early=int(differs_early),
                         spilling=sum(bool(re.search(r"v_writelane|-byte (Folded )?Spill", f)) for f in kernels))
        counts["reads"] = sum(map(int, re.findall(r"(\d+) amdgpu-verify-lanes +- Number of", output.log)))
        counts["unproven"] = len(UNPROVEN_LANE.findall(output.log))
        return counts

    cpu, total = files[0].cpu, Counter[str]()
    for file, result in attempt_all(File.largest_first(files), work, jobs):
        if isinstance(result, Error):
            print(f"FAILED {file}: {result}", flush=True)
            total["failed"] += 1
        else:
            total.update(result)
    # Only an llc with assertions counts them.
    reads = f"{total['reads']} register reads proven; " * bool(total["reads"])
    unproven = f"{total['unproven']} unproven lanes; " * bool(total["unproven"])
    print(f"{cpu}: {total['kernels']} kernels, {total['spilling']} spill; {reads}{unproven}"
          f"{total['failed']} files failed", flush=True)
    if total["differs_early"]:
        print(f"{cpu}: {total['differs_early']} files depend on debug info before {SELECTED}, but not after")
    return not total["failed"]
