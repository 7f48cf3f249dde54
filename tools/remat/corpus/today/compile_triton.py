"""Reads a request from triton_kernels.py, and prints the kernel's LLVM IR. It runs in a Python that has Triton.

The first line of the output names the kernel's arguments, which Triton leaves without names. The second gives
the bytes of LDS that Triton asks for at the launch, which the IR does not show.
"""

from __future__ import annotations

import ast
import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

PRELUDE = """\
import triton
import triton.language as tl
"""


def import_kernels(module: Path, definitions: str, scratch: Path) -> Any:
    """Imports only the kernels of a module, as the rest needs PyTorch."""
    text = module.read_text()
    kernels = [f"@triton.jit\n{ast.get_source_segment(text, node)}\n" for node in ast.parse(text).body
               if isinstance(node, ast.FunctionDef)
               and any(ast.unparse(decorator).startswith("triton.jit") for decorator in node.decorator_list)]
    (scratch / module.name).write_text("\n".join([PRELUDE + definitions, *kernels]))
    sys.path.append(str(scratch))
    return importlib.import_module(module.stem)


def specialize(kernel: Any, values: dict[str, Any], backend: Any) -> Any:
    signature, constants, hints = {}, {}, {}
    for index, parameter in enumerate(kernel.params):
        value = values.get(parameter.name, "")
        if isinstance(value, str) and value.startswith("tl."):
            value = getattr(importlib.import_module("triton.language"), value[3:])
        if not isinstance(value, str):
            signature[parameter.name], constants[parameter.name] = "constexpr", value
        elif value.startswith("*"):
            signature[parameter.name] = "*" + value.lstrip("*")
            hints[index, ] = backend.parse_attr("D" if value.startswith("**") else "DS")
        else:
            signature[parameter.name] = parameter.annotation_type or value or "i32"
            hints[index, ] = backend.parse_attr("" if value else "D")
    return importlib.import_module("triton.compiler").ASTSource(kernel, signature, constants, hints)


def compile_kernel(request: dict[str, Any], scratch: Path) -> str:
    ir = importlib.import_module("triton._C.libtriton").ir
    target = importlib.import_module("triton.backends.compiler").GPUTarget("hip", request["cpu"], request["wave_size"])
    backend = importlib.import_module("triton.backends.amd.compiler").HIPBackend(target)
    options, context = backend.parse_options(request["options"]), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    kernels = import_kernels(Path(request["module"]), request["definitions"], scratch)
    source = specialize(getattr(kernels, request["kernel"]), request["parameters"], backend)
    module = source.make_ir(target, options, backend.get_codegen_implementation(options), backend.get_module_map(),
                            context)
    metadata: dict[str, Any] = {}
    for stage in (backend.make_ttir, backend.make_ttgir, backend.make_llir):
        module = stage(module, metadata, options)
    names = " ".join(name for name, kind in source.signature.items() if kind != "constexpr")
    text = module.replace(str(scratch), ".").replace(sys.prefix, ".")
    return f"; arguments: {names}\n; dynamic LDS: {metadata['shared']}\n{text}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(compile_kernel(json.load(sys.stdin), Path(folder)), end="")
