"""Measures how code and compile time grow with the size of a kernel."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .compilers import Compiler
from .cost import SWITCHES_OFF, usage
from .measure import measure
from .memo import Memo
from .report import print_table
from .shapes import Shape

CPU = "gfx900"
FACTOR = 10


def measure_shape(shape: Shape, cpu: str, base: Compiler, llc: Sequence[str], scratch: Path) -> Sequence[str]:
    source, output = scratch / "kernel.ll", scratch / "kernel.s"

    def milliseconds(size: int, *switches: str) -> int:
        source.write_text(shape.kernel(size))
        return max(usage([*llc, *switches, f"-mcpu={cpu}", str(source), "-o", str(output)]).milliseconds, 1)

    large = FACTOR * shape.small
    times = [milliseconds(size, *switches) for switches in (SWITCHES_OFF, ()) for size in (shape.small, large)]
    before, after = (measure(assembly, cpu)["f"]["code_bytes"]
                     for assembly in (base.compile(shape.kernel(large), cpu, (), Memo()), output.read_text()))
    return (str(large), f"{after / before:.2f}",
            *(text for few, many in (times[:2], times[2:]) for text in (str(many), f"{many / few:.1f}x")))


def growth(shapes: Mapping[str, Shape], cpu: str, base: Compiler, llc: Sequence[str]) -> None:
    """One llc runs at a time, so that the times are undisturbed."""
    print(f"\n== {cpu}: code as a share of the base's; CPU time, and its growth from a size {FACTOR} times smaller")
    with tempfile.TemporaryDirectory() as scratch:
        print_table([("shape", "size", "code", "ms, off", "growth", "ms, on", "growth"),
                     *((name, *measure_shape(shape, cpu, base, llc, Path(scratch))) for name, shape in shapes.items())])
