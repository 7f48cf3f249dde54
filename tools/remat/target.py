"""What the scripts know of the GPUs."""

from __future__ import annotations

import re
from typing import NamedTuple

from .process import Error

# Of a compute unit on CDNA, and of a workgroup processor on RDNA.
SIMDS = 4


class TargetId(NamedTuple):
    cpu: str
    # As LLVM's back end spells them, such as -xnack.
    features: list[str]


def parse_target_id(text: str) -> TargetId:
    """Reads a CPU, which can have features as in gfx942:sramecc+:xnack-."""
    if not re.fullmatch(r"[-\w]+(:\w+[-+])*", text):
        raise Error(f"'{text}' is no CPU, such as gfx942 or gfx942:xnack-")
    cpu, *features = text.split(":")
    return TargetId(cpu, [feature[-1] + feature[:-1] for feature in features])


def wave_size(cpu: str) -> int:
    return 32 if re.match(r"gfx1\d\d\d", cpu) else 64


def triton_options(cpu: str, fuses: bool = True) -> list[str]:
    """What Triton tells its code generator besides the IR. `fuses` is its `enable_fp_fusion`."""
    return [*["-fp-contract=fast"] * fuses, *["-mattr=-real-true16"] * cpu.startswith("gfx11")]


def count_workgroups(cpu: str, occupancy: int, waves: int, lds: int) -> int:
    """How many workgroups of so many waves and bytes run at once on SIMDS.

    `occupancy` is llc's, which knows the registers, but no dynamic LDS, and counts parts of a workgroup too.
    """
    is_rdna = wave_size(cpu) == 32
    room, block = {"gfx950": (160, 1280), "gfx1250": (320, 2048)}.get(cpu, (128 if is_rdna else 64, 512))
    limits = [SIMDS * occupancy // waves]
    if lds:
        limits.append(1024 * room // (lds + -lds % block))
    if waves > 1:  # each takes a barrier
        limits.append(32 if is_rdna else 16)
    return min(limits)
