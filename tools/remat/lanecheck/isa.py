"""What each CPU can encode, written down apart from LLVM's tables."""

from __future__ import annotations

import re
from dataclasses import dataclass

MASK32 = 0xFFFFFFFF
SCALE_OFFSET = 1 << 11  # gfx1250 cache policy bit: soffset is multiplied by the load's size


@dataclass(frozen=True)
class Cpu:
    name: str
    gen: int
    agprs: bool = False
    even_vgprs: bool = False  # vector tuples start at an even register
    mov_b64: bool = False
    gfx1250: bool = False  # 64-bit literals and scale_offset

    @property
    def load_widths(self) -> tuple[int, ...]:
        return (1, 2, 3, 4, 8, 16) if self.gen >= 12 else (1, 2, 4, 8, 16)

    @property
    def load_forms(self) -> tuple[str, ...]:
        if self.gen >= 12:
            return ("IMM", "SGPR_IMM")
        if self.gen >= 9:
            return ("IMM", "SGPR", "SGPR_IMM")
        return ("IMM", "SGPR", "IMM_ci") if self.gen == 7 else ("IMM", "SGPR")

    @property
    def offset_unit(self) -> int:
        return 4 if self.gen <= 7 else 1

    def offset_range(self, form: str, buffer: bool) -> tuple[int, int]:
        """Lowest and highest legal immediate of a scalar load, in bytes."""
        if form == "SGPR":
            return 0, 0
        if self.gen <= 7:
            return 0, 4 * (MASK32 if form == "IMM_ci" else 255)
        limit = 1 << (23 if self.gen >= 12 else 20)
        # A negative immediate needs an soffset to bring the sum back to zero or above.
        signed = self.gen >= 9 and not buffer and form == "SGPR_IMM"
        return (-limit if signed else 0), limit - 1


CPUS = {cpu.name: cpu for cpu in (
    Cpu("tahiti", 6), Cpu("bonaire", 7), Cpu("fiji", 8), Cpu("gfx900", 9),
    Cpu("gfx90a", 9, agprs=True, even_vgprs=True),
    Cpu("gfx942", 9, agprs=True, even_vgprs=True, mov_b64=True),
    Cpu("gfx1030", 10), Cpu("gfx1100", 11), Cpu("gfx1201", 12),
    Cpu("gfx1250", 12, even_vgprs=True, mov_b64=True, gfx1250=True))}

MOVS = {"S_MOV_B32", "V_MOV_B32_e32", "V_MOV_B32_e64", "AV_MOV_B32_IMM_PSEUDO", "V_ACCVGPR_WRITE_B32_e64",
        "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B64_PSEUDO", "V_MOV_B64_e32", "V_MOV_B64_e64",
        "AV_MOV_B64_IMM_PSEUDO"}
LOAD = re.compile(r"S_(BUFFER_)?LOAD_DWORD(?:X(\d+))?_(IMM_ci|SGPR_IMM|IMM|SGPR)(_ec)?$")
SPILL = re.compile(r"SI_SPILL_(?:S|V|A|AV)\d+_(SAVE|RESTORE)$")


def load_opcode(buffer: bool, width: int, form: str, ec: bool) -> str:
    return (f"S_{'BUFFER_' * buffer}LOAD_DWORD{f'X{width}' * (width > 1)}_{form}"
            + "_ec" * (ec and width > 1))


def sgpr_alignment(width: int) -> int:
    return width if width <= 2 else 4


def signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)
