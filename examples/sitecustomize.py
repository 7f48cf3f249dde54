"""Has Triton use the llc in REMAT_LLC, with the options in REMAT_LLC_FLAGS, in a script that knows nothing of it.

Python runs this at its start if this folder is in PYTHONPATH, and so do the processes that it starts. Triton is not
imported until the script does that.
"""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from types import ModuleType


class BackEndLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        import triton_llc
        triton_llc.use(os.environ["REMAT_LLC"], *shlex.split(os.environ.get("REMAT_LLC_FLAGS", "")))


class BackEndFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "triton.backends.amd.compiler" else None
        if spec and spec.origin:
            spec.loader = BackEndLoader(name, spec.origin)
        return spec


if llc := os.environ.get("REMAT_LLC"):
    # A worker may run in another folder.
    if os.sep in llc:
        os.environ["REMAT_LLC"] = os.path.abspath(llc)
    sys.meta_path.insert(0, BackEndFinder())

# This file hides the installation's own of the same name.
others = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(os.path.abspath(__file__))]
if __name__ == "sitecustomize" and (hidden := PathFinder.find_spec(__name__, others)) and hidden.loader:
    hidden.loader.exec_module(module_from_spec(hidden))
