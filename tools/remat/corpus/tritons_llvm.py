"""Stands in for llc, and generates code with Triton's own LLVM. It runs in a Python that has Triton.

Of llc's options it reads only -mcpu, since Triton sets the others itself.
"""

from __future__ import annotations

import importlib
import sys


def compile_ir(ir: str, cpu: str) -> str:
    importlib.import_module("triton._C.libtriton").llvm.init_targets()
    amd = importlib.import_module("triton.backends.amd.compiler")
    return str(amd.HIPBackend.make_amdgcn(ir, {}, amd.HIPOptions(arch=cpu)))


if __name__ == "__main__":
    if "--version" in sys.argv:
        print(f"The LLVM of Triton {importlib.import_module('triton').__version__}")
    else:
        print(compile_ir(sys.stdin.read(), sys.argv[-1].removeprefix("-mcpu=")), end="")
