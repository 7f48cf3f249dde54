"""Reads a request from vllm.py, and prints the kernel's LLVM IR. It runs in a Python that has Triton.

The first line of the output names the kernel's arguments, which Triton leaves without names.
"""

from __future__ import annotations

import ast
import importlib
import json
import re
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

PRELUDE = """\
import triton
import triton.language as tl
exp = tl.exp
class float8_info: min, max = -224.0, 224.0
"""


def import_kernels(module: str, scratch: Path) -> Any:
    """Imports only the kernels of a module of vLLM, as the rest needs PyTorch."""
    text = Path(sysconfig.get_path("purelib"), "vllm", f"{module}.py").read_text()
    kernels = [f"@triton.jit\n{ast.get_source_segment(text, node)}\n" for node in ast.parse(text).body
               if isinstance(node, ast.FunctionDef)
               and any(ast.unparse(decorator).startswith("triton.jit") for decorator in node.decorator_list)]
    (scratch / f"{Path(module).name}.py").write_text("\n".join([PRELUDE, *kernels]))
    sys.path.append(str(scratch))
    return importlib.import_module(Path(module).name)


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
    source = specialize(getattr(import_kernels(request["module"], scratch), request["kernel"]),
                        request["parameters"], backend)
    module = source.make_ir(target, options, backend.get_codegen_implementation(options), backend.get_module_map(),
                            context)
    metadata: dict[str, Any] = {}
    for stage in (backend.make_ttir, backend.make_ttgir, backend.make_llir):
        module = stage(module, metadata, options)
    if request["cpu"].startswith("gfx11"):  # Triton gives its code generator this feature
        module = re.sub(r'(?m)^(attributes .*)(?="amdgpu-flat)', r'\1"target-features"="-real-true16" ', module)
    names = " ".join(name for name, kind in source.signature.items() if kind != "constexpr")
    return f"; arguments: {names}\n{module.replace(str(scratch), '.').replace(sys.prefix, '.')}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(compile_kernel(json.load(sys.stdin), Path(folder)), end="")
