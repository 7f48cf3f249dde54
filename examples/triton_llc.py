"""Has Triton generate its code for AMD GPUs with an llc of your choice, in place of its own LLVM.

    import triton_llc
    triton_llc.use("build/bin/llc")

sitecustomize.py does that for a script that you cannot change.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Assembly(str):
    """Comes with its object file, since Triton's assembler is older than llc and need not understand its text."""

    code: bytes


def upgrade_attributes(ir: str) -> str:
    """LLVM 23 understands these attributes of older releases only in bitcode. In text, it silently misreads them."""
    def upgrade(group: re.Match[str]) -> str:
        old = r' "denormal-fp-math(-f32)?"="([^"]*)"'
        modes = {kind: mode.replace("-", "").replace(",", "|") for kind, mode in re.findall(old, group[1])}
        single = f", float: {modes['-f32']}" if "-f32" in modes else ""
        rest = re.sub(f'{old}| "uniform-work-group-size"="false"', "", group[1])
        return f"{rest} denormal_fpenv({modes.get('', 'ieee')}{single}) }}" if modes else f"{rest} }}"

    return re.sub(r"(?m)^(attributes #.*) \}$", upgrade, ir)


def force_inlining(ir: str) -> str:
    """Triton's code generator inlines each function that is not marked noinline."""
    kept = re.findall(r"(?m)^attributes (#\d+) = .* noinline ", ir)
    return re.sub(r"(?m)^(define .* )(#\d+)\b",
                  lambda line: line[0] if line[2] in kept else f"{line[1]}alwaysinline {line[2]}", ir)


def llc_options(triple: str, cpu: str, features: str, switches: Sequence[str], fuse: bool) -> list[str]:
    """Turns the arguments of Triton's code generator, and its fixed settings, into options."""
    disabled = os.environ.get("DISABLE_LLVM_OPT", "")
    optimize = disabled.lower() not in ("1", "on", "true")
    if optimize and disabled.lower() not in ("", "0", "off", "false"):
        switches = [*switches, *disabled.split(",")]
    return ["-O3" if optimize else "-O0", f"-mtriple={triple}", f"-mcpu={cpu}", f"-mattr={features}",
            "-relocation-model=pic", "-trap-unreachable", *["-fp-contract=fast"] * fuse,
            *(f"-{switch}" for switch in switches)]


@functools.cache
def own_functions() -> tuple[Any, ...]:
    """Returns those of Triton that use() replaces, as they were before its first call."""
    from triton._C.libtriton import amd, llvm
    from triton.backends.amd.compiler import HIPBackend
    return llvm.translate_to_asm, amd.assemble_amdgcn, HIPBackend.make_amdgcn, HIPBackend.hash


def use(llc: str, *flags: str) -> None:
    """Applies to the kernels that are compiled from now on."""
    if not (found := shutil.which(llc)):
        raise FileNotFoundError(f"{llc} is not a program, so Triton cannot use it as llc")
    program = Path(found).absolute()
    from triton._C.libtriton import amd, llvm
    from triton.backends.amd.compiler import HIPBackend
    own_translate, own_assemble, own_make, own_hash = own_functions()

    def translate(ir: str, triple: str, cpu: str, features: str, switches: Sequence[str], fuse: bool,
                  *rest: Any) -> Any:
        if triple != amd.TARGET_TRIPLE:
            return own_translate(ir, triple, cpu, features, switches, fuse, *rest)
        command = [str(program), *llc_options(triple, cpu, features, switches, fuse), *flags]
        module = force_inlining(upgrade_attributes(ir)).encode()
        assembly = Assembly(subprocess.check_output(command, input=module).decode())
        assembly.code = subprocess.check_output([*command, "-filetype=obj"], input=module)
        return assembly

    def make_amdgcn(*arguments: Any) -> Assembly:
        if not isinstance(assembly := own_make(*arguments), Assembly):
            raise RuntimeError(f"this release of Triton has generated its code without {program}")
        return assembly

    # Plain text is assembly that the user has put in the place of llc's.
    def assemble(assembly: str, *arguments: Any) -> Any:
        return assembly.code if isinstance(assembly, Assembly) else own_assemble(assembly, *arguments)

    # Triton's cache must not give out what another code generator has made.
    @functools.cache
    def key() -> list[str]:
        return [hashlib.sha256(file.read_bytes()).hexdigest() for file in (program, Path(__file__))] + list(flags)

    llvm.translate_to_asm, amd.assemble_amdgcn = translate, assemble
    HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
    HIPBackend.hash = lambda backend: f"{own_hash(backend)}-{key()}"
