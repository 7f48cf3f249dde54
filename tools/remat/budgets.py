"""The register budgets that users get from amdgpu-waves-per-eu and from the size of a workgroup."""

from __future__ import annotations

import re
from typing import NamedTuple

# VCC, FLAT_SCRATCH and XNACK_MASK come out of the budget.
SPECIAL_SGPRS = 6


class Budget(NamedTuple):
    attributes: str
    # Those for values, roughly. The vector registers include the AGPRs of CDNA.
    sgprs: int
    vgprs: int
    # No number of waves gives so few, so it is no fault to run out of them.
    is_tiny: bool = False


class RegisterFile(NamedTuple):
    most_waves: int
    vgprs: int
    vgpr_block: int
    # From gfx10 on, each wave has its own SGPRs.
    sgprs: int = 0
    sgpr_block: int = 16


FILES = {"tahiti|bonaire|gfx700": RegisterFile(10, 256, 4, 512, 8),
         "fiji|gfx803|gfx900|gfx908": RegisterFile(10, 256, 4, 800),
         "gfx90a|gfx942|gfx950": RegisterFile(8, 512, 8, 800),
         "gfx1030|gfx1150|gfx1250": RegisterFile(16, 1024, 16),
         "gfx1100|gfx1201": RegisterFile(16, 1536, 24)}


def register_file(cpu: str) -> RegisterFile:
    return next(file for names, file in FILES.items() if re.fullmatch(names, cpu))


def for_waves(cpu: str, waves: int) -> Budget:
    file = register_file(cpu)
    sgprs = file.sgprs // waves // file.sgpr_block * file.sgpr_block - SPECIAL_SGPRS
    vgprs = file.vgprs // waves // file.vgpr_block * file.vgpr_block
    return Budget(f'"amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="{waves}"',
                  min(sgprs, 102) if file.sgprs else 106, min(vgprs, file.vgprs if file.sgprs else 256))


def for_workgroup(cpu: str, threads: int) -> Budget:
    """Its waves are spread over four SIMDs."""
    wave_size = 64 if register_file(cpu).sgprs else 32
    return for_waves(cpu, max(1, threads // wave_size // 4))._replace(
        attributes=f'"amdgpu-flat-work-group-size"="1,{threads}"')
