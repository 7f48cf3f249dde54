"""Has Triton generate its code for AMD GPUs with an llc of your choice, in place of its own LLVM.

    import triton_llc
    triton_llc.use("build/bin/llc")

Triton's cache does not know which compiler made an entry, so give TRITON_CACHE_DIR a folder for each.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from triton import knobs
from triton._C.libtriton import amd


def use(llc: str, *flags: str) -> None:
    """Applies to the kernels that are compiled from now on."""
    def replace_stages(backend: Any, stages: dict[str, Any], options: Any, *_: Any) -> None:
        # These are the settings of Triton's own code generator.
        command = [llc, "-O3", f"-mtriple={amd.TARGET_TRIPLE}", f"-mcpu={options.arch}", *flags,
                   *["-mattr=-real-true16"] * options.arch.startswith("gfx11"),
                   *["-fp-contract=fast"] * options.enable_fp_fusion]
        module = ""

        def make_assembly(ir: str, metadata: dict[str, Any]) -> str:
            nonlocal module
            module = ir
            metadata["name"], = re.findall(r"define amdgpu_kernel void @(\w+)", ir)
            return subprocess.check_output(command, input=ir, text=True)

        # Triton's assembler is older than llc, and need not understand its text.
        def make_code_object(assembly: str, metadata: dict[str, Any]) -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([*command, "-filetype=obj", "-o", f"{folder}/o"], input=module, text=True, check=True)
                amd.link_hsaco(f"{folder}/o", f"{folder}/hsaco")
                return Path(folder, "hsaco").read_bytes()

        if "amdgcn" in stages:
            stages.update(amdgcn=make_assembly, hsaco=make_code_object)

    knobs.runtime.add_stages_inspection_hook = replace_stages
