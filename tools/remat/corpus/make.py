"""Writes the corpus.

A file names no CPU, so it serves every `llc -mcpu`. It is for measuring code generation, not for
running: the front end saw gfx900 and wave64. A first line `; skip-cpus: REGEX` names the CPUs that
lack an instruction which the file needs.
"""

from __future__ import annotations

import re
from pathlib import Path

from ..process import Error
from .recipes import RECIPES, Unit
from .shaders import SHAPES, shader
from .workshop import Workshop

CDNA = r"gfx(90a|94\d|950|125\d)"
CPUS_LACKING = {"image": CDNA, "exp": CDNA, "interp": r"gfx1[1-9]\d\d"}
EXTERNAL_FUNCTION = re.compile(r"^declare [^@\n]*@(?!llvm\.)([\w.$]+)\(", re.M)
SKIP_CPUS = re.compile(r"; skip-cpus: (.+)")


def write_unit(unit: Unit, out: Path) -> None:
    path = out / f"{unit.name}.ll"
    if path.exists():
        return
    ir = unit.build()
    if external := EXTERNAL_FUNCTION.findall(ir):
        raise Error(f"calls functions that nothing defines: {', '.join(external)}")
    lacking = sorted({cpus for intrinsic, cpus in CPUS_LACKING.items() if f"@llvm.amdgcn.{intrinsic}." in ir})
    header = f"; skip-cpus: {'|'.join(lacking)}\n" if lacking else ""
    partial = path.with_suffix(".part")
    partial.write_text(header + ir)
    partial.rename(path)
    print(f"{path.name}: {len(re.findall(r'^define ', ir, re.M))} functions", flush=True)


def make(shop: Workshop, out: Path) -> None:
    """Files that exist are kept, so an interrupted run resumes."""
    (out / "synthetic").mkdir(parents=True, exist_ok=True)
    for name, (count, shape) in SHAPES.items():
        (out / f"synthetic/{name}.ll").write_text(f"; skip-cpus: {CDNA}\n{shader(count, shape)}")
    failures = []
    for folder, recipes in RECIPES.items():
        (out / folder).mkdir(exist_ok=True)
        for unit in (unit for recipe in recipes for unit in recipe(shop)):
            try:
                write_unit(unit, out / folder)
            except Error as error:
                failures.append(f"{unit.name}: {error}")
    if failures:
        raise Error("the corpus is incomplete:\n" + "\n".join(failures))


def suits(source: Path, cpu: str) -> bool:
    skip = SKIP_CPUS.match(source.read_text(errors="replace"))
    return not (skip and re.fullmatch(skip[1], cpu))
