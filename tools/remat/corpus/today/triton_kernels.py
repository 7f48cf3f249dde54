"""Specializes the Triton kernels of a package from conda-forge."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from ...process import run
from ...target import wave_size
from ..recipes import Unit
from ..workshop import TIMEOUT_S
from .packages import Packages

# For each parameter, a constant or one of these. One that is not named is a multiple of 16, as most strides are.
#   *T      an aligned pointer into less than 2 GB
#   **T     one into more, such as a KV cache
#   i32, fp32
Parameters = dict[str, object]


def each(names: str, value: object) -> Parameters:
    return dict.fromkeys(names.split(), value)


class TritonKernels(NamedTuple):
    packages: Packages
    cpu: str
    package: str
    # Where the modules are, in site-packages.
    folder: str
    # Of the names of the units.
    prefix: str
    # Python code that stands in for the globals that the kernels read.
    definitions: str

    def unit(self, name: str, module: str, kernel: str, parameters: Parameters, **options: int) -> Unit:
        def build() -> str:
            path = self.packages.python_files(self.package) / self.folder / f"{module}.py"
            request = {"cpu": self.cpu, "wave_size": wave_size(self.cpu), "module": str(path), "kernel": kernel,
                       "definitions": self.definitions, "parameters": parameters, "options": options}
            return run([self.packages.triton_python(), "-I", Path(__file__).with_name("compile_triton.py")],
                       json.dumps(request).encode(), env={"MLIR_DISABLE_MULTITHREADING": "1"},
                       timeout=TIMEOUT_S).decode()

        return Unit(f"{self.prefix}-{name}", build)
