"""Executes a random kernel, as an unpatched llc and ours compile it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..execute.bare import with_descriptor
from ..execute.codeobject import CodeObject
from ..execute.emulator import Emulator, Run
from ..execute.equality import LONGEST_RUN, SLACK, compare_kernel
from ..execute.irtypes import Types
from ..execute.launch import Launch
from ..failure import Failure, run_llc
from ..process import Error
from .generate import BARE
from .runnable import MISPLACES_INREG

# In instructions. A random kernel has few paths.
SEARCH_BUDGET = 50_000
REGISTER_BUDGET = re.compile(r'"amdgpu-(num-[sv]gpr|waves-per-eu)"="[^"]*"')


def references(ir: str, cpu: str) -> list[str]:
    """What stock LLVM compiles. It has faults of its own under pressure, so its second try has no budget.

    Nor has that an internal callee, which stock LLVM lets overwrite the scratch descriptor.
    """
    if cpu in MISPLACES_INREG:
        ir = re.sub(r"(?m)^(?!define amdgpu_kernel).*", lambda line: line[0].replace("inreg ", ""), ir)
    relaxed = REGISTER_BUDGET.sub("", ir).replace('"1,1024"', '"1,256"').replace("define internal", "define hidden")
    return list(dict.fromkeys((ir, relaxed)))


def is_outvoted(emulator: Emulator, base: Launch, inputs: Sequence[Path], new: CodeObject, third: CodeObject) -> bool:
    """Whether `third` writes to memory what `new` does on each input, and `base` something else."""
    def run(code: CodeObject) -> list[Run]:
        # Code from -O0 runs several times as many instructions.
        return emulator.run(base.with_code(code), SLACK * SLACK * LONGEST_RUN, 1, inputs)

    return all(not ours.failure and not other.failure and ours.memory == other.memory != theirs.memory
               for theirs, ours, other in zip(run(base.code), run(new), run(third)))


def execute(emulator: Emulator, stock: Sequence[str], ir: str, cpu: str, assembly: str) -> Failure | None:
    """`assembly` is ours."""
    def link(code: str, stem: Path) -> CodeObject:
        return emulator.link(with_descriptor(code, cpu, Types(ir)) if f'"{BARE}"' in ir else code, cpu, stem)

    with tempfile.TemporaryDirectory() as scratch:
        first = None
        for text in references(ir, cpu):
            if isinstance(output := run_llc(stock, text, "ir"), Failure):
                first = first or Failure("not-executed", f"the unpatched llc fails: {output.detail}", output.log)
                continue
            try:
                base = link(output, Path(scratch, "base"))
            except Error as error:
                first = first or Failure("not-executed", f"the unpatched llc's output is rejected: {error}", output)
                continue
            new = link(assembly, Path(scratch, "new"))
            verdict = compare_kernel(emulator, Types(ir), base.kernels[0], base, new, SEARCH_BUDGET)
            if verdict.obstacle:
                first = first or Failure("not-executed", verdict.obstacle, output)
            elif verdict.difference:
                first = Failure("different", verdict.difference, assembly)
                # Some of stock's faults do not depend on the budget.
                plain = run_llc([*(word for word in stock if not word.startswith("-O")), "-O0"], text, "ir")
                if verdict.witnesses and not isinstance(plain, Failure) and is_outvoted(
                        emulator, *verdict.witnesses, new, link(plain, Path(scratch, "plain"))):
                    return first._replace(kind="stock-wrong")
            else:
                return first._replace(kind="stock-wrong") if first and first.kind == "different" else None
        return first
