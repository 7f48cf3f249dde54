"""Has Triton generate its code for AMD GPUs with an llc of your choice, in place of its own LLVM.

    import triton_llc
    triton_llc.use("build/bin/llc")
"""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from triton import knobs
from triton._C.libtriton import amd
from triton.backends.amd.compiler import HIPBackend

OWN_HASH = HIPBackend.hash


def upgrade_attributes(ir: str) -> str:
    """LLVM 23 understands these attributes of older releases only in bitcode. In text, it silently misreads them."""
    def upgrade(group: re.Match[str]) -> str:
        old = r' "denormal-fp-math(-f32)?"="([^"]*)"'
        modes = {kind: mode.replace("-", "").replace(",", "|") for kind, mode in re.findall(old, group[1])}
        single = f", float: {modes['-f32']}" if "-f32" in modes else ""
        rest = re.sub(f'{old}| "uniform-work-group-size"="false"', "", group[1])
        return f"{rest} denormal_fpenv({modes.get('', 'ieee')}{single}) }}" if modes else f"{rest} }}"

    return re.sub(r"(?m)^(attributes #.*) \}$", upgrade, ir)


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
            module = upgrade_attributes(ir)
            metadata["name"], = re.findall(r"define amdgpu_kernel void @(\w+)", ir)
            return subprocess.check_output(command, input=module, text=True)

        # Triton's assembler is older than llc, and need not understand its text.
        def make_code_object(assembly: str, metadata: dict[str, Any]) -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([*command, "-filetype=obj", "-o", f"{folder}/o"], input=module, text=True, check=True)
                amd.link_hsaco(f"{folder}/o", f"{folder}/hsaco")
                return Path(folder, "hsaco").read_bytes()

        if "amdgcn" in stages:
            stages.update(amdgcn=make_assembly, hsaco=make_code_object)

    # Triton's cache must not give out what another code generator has made.
    files = (Path(shutil.which(llc) or llc), Path(__file__))
    key = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files] + list(flags)
    HIPBackend.hash = lambda backend: f"{OWN_HASH(backend)}-{key}"
    knobs.runtime.add_stages_inspection_hook = replace_stages
