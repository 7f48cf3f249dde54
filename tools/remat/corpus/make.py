"""Writes the corpus, as far as it is needed.

Today's kernels have a file for each CPU, and the others one for each size of wave. A first line
`; skip-cpus: REGEX` names the CPUs that lack an instruction which the file needs.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..process import Error, notice
from .recipes import Unit, earlier, held_out
from .shaders import SHAPES, shader
from .today.hip import HipKernels
from .today.packages import Packages
from .today.vllm import vllm_units
from .workshop import Workshop, wave_size

TITLES = TODAY, EARLIER, HELD_OUT, SYNTHETIC = (
    "today's kernels", "earlier kernels", "held-out kernels", "synthetic shaders")
TODAYS_PACKAGES = ".packages/today"
TODAYS_CPUS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
CDNA = r"gfx(90a|94\d|950|125\d)"
CPUS_LACKING = {"image": CDNA, "exp": CDNA, "interp": r"gfx1[1-9]\d\d"}
EXTERNAL_FUNCTION = re.compile(r"^declare [^@\n]*@(?!llvm\.)([\w.$]+)\(", re.M)
SKIP_CPUS = re.compile(r"; skip-cpus: (.+)")


class Group(NamedTuple):
    title: str
    files: list[Path]
    # For llc.
    options: list[str]


def write_unit(unit: Unit, out: Path) -> Path:
    """A file that exists is kept, so an interrupted run resumes."""
    path = out / f"{unit.name}.ll"
    if path.exists():
        return path
    try:
        ir = unit.build()
        if external := EXTERNAL_FUNCTION.findall(ir):
            raise Error(f"it calls functions that nothing defines: {', '.join(external)}")
    except Error as error:
        raise Error(f"cannot build {unit.name}: {error}") from None
    lacking = sorted({cpus for intrinsic, cpus in CPUS_LACKING.items() if f"@llvm.amdgcn.{intrinsic}." in ir})
    header = f"; skip-cpus: {'|'.join(lacking)}\n" if lacking else ""
    out.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    partial.write_text(header + ir)
    partial.rename(path)
    notice(f"Built {out.name}/{path.name}")
    return path


class Corpus:
    def __init__(self, folder: Path, stock: Path, tree: Path, unpinned: bool) -> None:
        self.folder, self.stock, self.tree = folder, stock, tree
        self.packages = Packages(folder / TODAYS_PACKAGES, unpinned)

    def units(self, title: str, cpu: str) -> tuple[str, Iterable[Unit]]:
        """Returns a folder, and what belongs in it."""
        if title == TODAY:
            units = [*vllm_units(self.packages, cpu), *HipKernels(self.stock / "clang", self.packages, cpu).units()]
            return cpu, units * (cpu in TODAYS_CPUS)
        if title == SYNTHETIC:
            return "synthetic", (Unit(name, functools.partial(shader, *shape)) for name, shape in SHAPES.items())
        shop = Workshop(self.stock, self.tree, self.folder / ".packages", wave_size(cpu))
        return f"wave{wave_size(cpu)}", (earlier if title == EARLIER else held_out)(shop)

    def group(self, title: str, cpu: str, only: str) -> Group:
        """The files for `cpu` whose title and name match `only`."""
        folder, units = self.units(title, cpu)
        files = (write_unit(unit, self.folder / folder) for unit in units if re.search(only, f"{title} {unit.name}"))
        return Group(title, [path for path in files if suits(path, cpu)], ["-O3"] * (title == TODAY))


def suits(source: Path, cpu: str) -> bool:
    skip = SKIP_CPUS.match(source.read_text(errors="replace"))
    return not (skip and re.fullmatch(skip[1], cpu))
