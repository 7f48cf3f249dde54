"""Reads the subset of MIR that the generator writes and llc prints for it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from .isa import Cpu, LOAD, SCALE_OFFSET

Place = tuple[str, int]  # a dword: ("sgpr", 4) or ("%stack.0", 1)


class Reg(NamedTuple):
    places: tuple[Place, ...]  # none, unless the allocator can assign it
    is_def: bool
    undef: bool


class MemOp(NamedTuple):
    flags: frozenset[str]
    size: int
    value: str
    offset: int
    align: int


@dataclass(eq=False)
class Inst:
    text: str
    opcode: str
    registers: list[Reg]
    immediates: list[int]
    slot: str
    memop: MemOp | None
    gap: tuple[int, int]  # block, and the id of the last S_NOP before it in that block


class Load(NamedTuple):
    inst: Inst
    buffer: bool
    width: int
    form: str
    ec: bool
    offset: int  # in bytes
    scaled: bool


Blocks = dict[int, list[Inst]]


def parse_register(text: str, is_def: bool) -> Reg:
    *flags, name = re.sub(r"\(tied-def \d+\)", "", text).split()
    places = ({"$vcc": [("vcc", 0), ("vcc", 1)], "$vcc_lo": [("vcc", 0)], "$vcc_hi": [("vcc", 1)]}.get(name)
              or [(bank, int(n)) for bank, n in re.findall(r"[$_]([sva]gpr)(\d+)", name.partition(":")[0])])
    return Reg(tuple(places), is_def or "implicit-def" in flags, "undef" in flags)


def parse_memop(text: str) -> MemOp | None:
    match = re.fullmatch(r"\(([a-z\" -]*)(?:load|store) \((?:<(\d+) x )?[sif](\d+)>?\)"
                         r"(?: (?:from|into) (`.*`|[^ ,)]+)(?: ([+-]) (\d+))?)?([^()]*)\)", text)
    if not match:
        return None
    size = int(match[2] or 1) * int(match[3]) // 8
    align = re.search(r", align (\d+)", match[7])
    return MemOp(frozenset(match[1].split()), size, match[4] or "",
                 int(match[5] + match[6]) if match[5] else 0, int(align[1]) if align else size)


def parse_function(text: str) -> Blocks:
    blocks: Blocks = {}
    block = marker = -1
    for raw in text.split("\n"):
        line = raw.split(";")[0].strip().removesuffix(" {")
        head, _, memory = line.partition(" :: ")
        if label := re.match(r"bb\.(\d+)", line):
            block, marker = int(label[1]), -1
            blocks[block] = []
        elif blocks and (parts := re.fullmatch(r"(?:([^#]*) = )?(?:[a-z-]+ )*([A-Z]\w*) ?(.*)", head)):
            defs, rest = (group.split(", ") if group else [] for group in (parts[1], parts[3]))
            registers = [parse_register(op, True) for op in defs]
            registers += [parse_register(op, False) for op in rest if re.search(r"\$|%\d", op)]
            immediates = [int(op) for op in rest if re.fullmatch(r"-?\d+", op)]
            slot = next((op for op in rest if op.startswith("%stack.")), "")
            blocks[block].append(
                Inst(line, parts[2], registers, immediates, slot, parse_memop(memory), (block, marker)))
            if parts[2] == "S_NOP":
                marker = immediates[0]
    return blocks


def instructions(blocks: Blocks) -> list[Inst]:
    return [inst for insts in blocks.values() for inst in insts]


def as_load(cpu: Cpu, inst: Inst) -> Load | None:
    if not (match := LOAD.match(inst.opcode)):
        return None
    *offset, policy = inst.immediates
    return Load(inst, bool(match[1]), int(match[2] or 1), match[3], bool(match[4]),
                sum(offset) * cpu.offset_unit, bool(policy & SCALE_OFFSET))


def split_functions(module: str) -> dict[str, str]:
    documents = re.split(r"^---.*\n", module, flags=re.M)
    return {name[1]: doc for doc in documents if (name := re.search(r"^name: +(\S+)", doc, re.M))}
