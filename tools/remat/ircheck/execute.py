"""Executes a random kernel, as an unpatched llc and ours compile it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..execute.emulator import Emulator
from ..execute.equality import compare_kernel
from ..execute.irtypes import Types
from ..failure import Failure, run_llc
from ..process import Error

# In instructions. A random kernel has few paths.
SEARCH_BUDGET = 50_000
REGISTER_BUDGET = re.compile(r'"amdgpu-(num-[sv]gpr|waves-per-eu)"="[^"]*"')


def execute(emulator: Emulator, stock: Sequence[str], ir: str, cpu: str, assembly: str) -> Failure | None:
    """`assembly` is ours. Stock LLVM has faults of its own under a small budget, so it gets a second try without."""
    with tempfile.TemporaryDirectory() as scratch:
        first = None
        for text in dict.fromkeys((ir, REGISTER_BUDGET.sub("", ir))):
            if isinstance(output := run_llc(stock, text, "ir"), Failure):
                first = first or Failure("not-executed", f"the unpatched llc fails: {output.detail}", output.log)
                continue
            try:
                base = emulator.link(output, cpu, Path(scratch, "base"))
            except Error as error:
                first = first or Failure("not-executed", f"the unpatched llc's output is rejected: {error}", output)
                continue
            new = emulator.link(assembly, cpu, Path(scratch, "new"))
            verdict = compare_kernel(emulator, Types(ir), base.kernels[0], base, new, SEARCH_BUDGET)
            if verdict.obstacle:
                first = first or Failure("not-executed", verdict.obstacle, output)
            elif verdict.difference:
                first = Failure("different", verdict.difference, assembly)
            else:
                return first._replace(kind="stock-wrong") if first and first.kind == "different" else None
        return first
