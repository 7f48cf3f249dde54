"""Kernels of LAMMPS's GPU package, as its CMake build compiles them for HIP, in the default mixed precision."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..recipes import Unit
from ..workshop import run
from .hip import AS_HIPCC, SHIM, front_end
from .packages import Packages

FILES = {"amoeba": "lal_amoeba.cu", "hippo": "lal_hippo.cu", "gayberne": "lal_gayberne.cu",
         "resquared": "lal_re_squared.cu"}


def lammps_units(clang: Path, packages: Packages, cpu: str) -> Iterator[Unit]:
    def build(file: str) -> str:
        return run([*front_end(clang, packages, cpu), *AS_HIPCC, f"-I{packages.source('lammps')}/lib/gpu", "-DUSE_HIP",
                    "-D_SINGLE_DOUBLE", "-DLAMMPS_SMALLBIG", "-w", "-S", "-emit-llvm", "-o", "-", "-"],
                   f'{SHIM}#include "{file}"\n')

    for name, file in FILES.items():
        yield Unit(f"lammps-{name}", partial(build, file))
