"""Lets the emulator launch a kernel that was compiled for the triple `amdgcn`, which has no OS."""

from __future__ import annotations

import re

from ..target import wave_size
from .irtypes import Types, align
from .launch import STACK_DESCRIPTOR

# The sizes of the grid come first.
FIRST_ARGUMENT = 36
COMPUTE_PGM_RSRC2 = 0xB84C
# Bits of a kernel descriptor's properties.
ARGUMENT_POINTER, WAVE32, DYNAMIC_STACK = 1 << 3, 1 << 10, 1 << 11
ADDITION = """
.section .rodata
.p2align 6
{kernel}.kd:
.long 0, {stack}
.zero 44
.long {resources}, {properties}, 0
.size {kernel}.kd, 64
/*
amdhsa.kernels:
  - .max_flat_workgroup_size: 256
    .symbol: {kernel}.kd
{arguments}*/
"""


def with_descriptor(assembly: str, cpu: str, types: Types) -> str:
    """Adds what a code object for HSA says of its kernel. There must be one, with no hidden inputs."""
    kernel, = re.findall(r"define amdgpu_kernel void @(\w+)", types.ir)
    before, _, after = assembly.partition(f"; -- Begin function {kernel}\n")
    resources = re.findall(rf"\.long\t{COMPUTE_PGM_RSRC2}\n\t\.long\t(.*)", before)[-1]
    offset, arguments = 0, ""
    for layout in types.parameters(kernel):
        offset = align(offset, layout.alignment)
        arguments += f"    .offset: {FIRST_ARGUMENT + offset} .size: {layout.size} .value_kind: by_value\n"
        offset += layout.size
    assembly = re.sub(r"SCRATCH_RSRC_DWORD(\d)", lambda dword: hex(STACK_DESCRIPTOR[int(dword[1])]), assembly)
    return re.sub(r"\t\.amd_amdgpu_isa .*", "", assembly) + ADDITION.format(
        kernel=kernel, stack=re.findall(r"; ScratchSize: (.*)", after)[0], resources=resources, arguments=arguments,
        properties=ARGUMENT_POINTER | DYNAMIC_STACK | WAVE32 * (wave_size(cpu) == 32))
