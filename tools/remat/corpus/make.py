"""Writes the corpus, as far as it is needed.

A current program has a file for each CPU, and one of Debian 12 for each size of wave. A first line
`; skip-cpus: REGEX` names the CPUs that lack an instruction which the file needs.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..process import Error, notice
from ..target import triton_options, wave_size
from . import recipes
from .recipes import Unit
from .shaders import SHAPES, shader
from .today.flash_attn import flash_attn_units
from .today.hip import HipKernels
from .today.lammps import lammps_units
from .today.packages import Packages
from .today.vllm import vllm_units
from .workshop import Workshop

TODAYS_PACKAGES = ".packages/today"
CURRENT_CPUS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
DEBIAN_12_CPUS = ("gfx942", "gfx1100", "gfx900")
CDNA = r"gfx(90a|94\d|950|125\d)"
CPUS_LACKING = {"image": CDNA, "exp": CDNA, "interp": r"gfx1[1-9]\d\d"}
EXTERNAL_FUNCTION = re.compile(r"^declare [^@\n]*@(?!llvm\.)([\w.$]+)\(", re.M)
SKIP_CPUS = re.compile(r"; skip-cpus: (.+)")


class Program(NamedTuple):
    name: str
    cpus: tuple[str, ...]
    units: Callable[[Corpus, str], Iterable[Unit]]
    is_triton: bool = False


class File(NamedTuple):
    program: Program
    cpu: str
    path: Path

    def __str__(self) -> str:
        return f"{self.cpu} {self.path.stem}"

    @property
    def options(self) -> list[str]:
        """Those of the program's own code generator."""
        return ["-O3", *triton_options(self.cpu) * self.program.is_triton]

    @staticmethod
    def largest_first(files: Iterable[File]) -> list[File]:
        return sorted(files, key=lambda file: -file.path.stat().st_size)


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
        self.folder, self.stock, self.clang, self.tree = folder, stock, stock / "clang", tree
        self.packages = Packages(folder / TODAYS_PACKAGES, unpinned)

    def files(self, program: Program, cpu: str, only: re.Pattern[str]) -> list[File]:
        """Those for `cpu` whose program and name match `only`."""
        is_current = program.cpus == CURRENT_CPUS
        if is_current and cpu not in CURRENT_CPUS:
            return []
        out = self.folder / (f"for-{cpu}" if is_current else f"wave{wave_size(cpu)}")
        paths = (write_unit(unit, out) for unit in program.units(self, cpu)
                 if only.search(f"{program.name} {unit.name}"))
        return [File(program, cpu, path) for path in paths if suits(path, cpu)]


def suits(source: Path, cpu: str) -> bool:
    skip = SKIP_CPUS.match(source.read_text(errors="replace"))
    return not (skip and re.fullmatch(skip[1], cpu))


def of_debian_12(name: str, recipe: Callable[[Workshop], Iterable[Unit]]) -> Program:
    return Program(name, DEBIAN_12_CPUS, lambda corpus, cpu: recipe(
        Workshop(corpus.stock, corpus.tree, corpus.folder / ".packages", wave_size(cpu))))


PROGRAMS = (
    Program("vLLM", CURRENT_CPUS, lambda corpus, cpu: vllm_units(corpus.packages, cpu), is_triton=True),
    Program("flash-attn", CURRENT_CPUS, lambda corpus, cpu: flash_attn_units(corpus.packages, cpu), is_triton=True),
    Program("ggml", CURRENT_CPUS, lambda corpus, cpu: HipKernels(corpus.clang, corpus.packages, cpu).ggml_units()),
    Program("rocSOLVER", CURRENT_CPUS,
            lambda corpus, cpu: [Unit("rocsolver", HipKernels(corpus.clang, corpus.packages, cpu).rocsolver)]),
    Program("LAMMPS", CURRENT_CPUS, lambda corpus, cpu: lammps_units(corpus.clang, corpus.packages, cpu)),
    of_debian_12("Cycles", recipes.cycles), of_debian_12("CLBlast", recipes.clblast),
    of_debian_12("darktable", recipes.darktable), of_debian_12("hashcat", recipes.hashcat),
    of_debian_12("rocPRIM", recipes.rocprim), of_debian_12("sasmodels", recipes.sasmodels),
    of_debian_12("LLVM's shaders", recipes.shaders),
    of_debian_12("synthetic shaders",
                 lambda _: (Unit(name, functools.partial(shader, *shape)) for name, shape in SHAPES.items())))
