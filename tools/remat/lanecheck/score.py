"""Counts the dwords that an allocated function writes, against the least that the ISA allows."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from .isa import Cpu, MOVS, SPILL, sgpr_alignment
from .mir import Blocks, Inst, Load, Place, as_load, instructions

# For each live dword: its position in each operand that reads it, and that operand's width.
Live = dict[Place, set[tuple[int, int]]]
# The same for a def, with the lane of the def first.
Reads = set[tuple[int, int, int]]


def successors(blocks: Blocks, block: int) -> set[int]:
    insts = blocks[block]
    targets = {int(n) for inst in insts for n in re.findall(r"%bb\.(\d+)", inst.text)}
    if not insts or insts[-1].opcode not in ("S_BRANCH", "S_ENDPGM"):
        targets |= {block + 1} & blocks.keys()
    return targets


def step_back(inst: Inst, live: Live) -> Reads:
    """Moves `live` from after `inst` to before it. Returns the reads of its result."""
    if inst.opcode in ("BUNDLE", "DBG_VALUE", "KILL") or not inst.registers:
        return set()
    first, *rest = inst.registers
    target = first.places if first.is_def else ()
    source: tuple[Place, ...] = ()
    if SPILL.match(inst.opcode):
        slot = tuple((inst.slot, sum(inst.immediates) // 4 + n) for n in range(len(first.places)))
        target, source = (target, slot) if first.is_def else (slot, () if first.undef else first.places)
    elif inst.opcode == "COPY" or inst.opcode in MOVS:
        source = () if inst.immediates or not rest or rest[0].undef else rest[0].places
    wanted = [live.pop(place, set()) for place in target]
    for place, readers in zip(source, wanted):
        live[place] = live.get(place, set()) | readers
    # The implicit operands of the others only tell about liveness.
    if not (SPILL.match(inst.opcode) or inst.opcode in ("COPY", "IMPLICIT_DEF", *MOVS)):
        for register in sorted(rest if first.is_def else inst.registers, key=lambda r: not r.is_def):
            for position, place in enumerate(register.places):
                if register.is_def:
                    live.pop(place, None)
                elif not register.undef:
                    live[place] = live.get(place, set()) | {(position, len(register.places))}
    return {(lane, *reader) for lane, readers in enumerate(wanted) for reader in readers}


def find_reads(blocks: Blocks) -> dict[Inst, Reads]:
    """Liveness, in which a copy, spill or reload keeps a dword alive only if its result is read."""
    reads: dict[Inst, Reads] = {}
    live_in: dict[int, Live] = defaultdict(dict)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live: Live = {}
            for successor in successors(blocks, block):
                for place, readers in live_in[successor].items():
                    live[place] = live.get(place, set()) | readers
            for inst in reversed(blocks[block]):
                reads[inst] = step_back(inst, live)
            changed |= live != live_in[block]
            live_in[block] = live
    return reads


def narrowest_load(cpu: Cpu, load: Load, reads: Reads) -> int:
    """The width of the narrowest single load that serves `reads`."""
    ranges = [cpu.offset_range(form, load.buffer) for form in cpu.load_forms if form[:3] == load.form[:3]]
    for width in () if load.scaled else cpu.load_widths:
        for first in range(load.width - width + 1):
            if any(low <= load.offset + 4 * first <= high for low, high in ranges) and all(
                    first <= lane < first + width and (lane - first - position) % sgpr_alignment(size) == 0
                    for lane, position, size in reads):
                return width
    return load.width


def score(cpu: Cpu, before: Blocks, after: Blocks) -> Counter[str]:
    def is_source(inst: Inst) -> bool:
        return bool(as_load(cpu, inst) or inst.opcode in MOVS and inst.immediates)

    total: Counter[str] = Counter()
    original_gaps = {inst.gap for inst in instructions(before) if is_source(inst)}
    for inst, reads in find_reads(after).items():
        if spill := SPILL.match(inst.opcode):
            kind = "spill" if spill[1] == "SAVE" else "reload"
        elif is_source(inst):
            kind = "original" if inst.gap in original_gaps else "remat"
        else:
            continue
        read = least = len({lane for lane, _, _ in reads})
        if read and (load := as_load(cpu, inst)):
            least = narrowest_load(cpu, load, reads)
        total.update({f"{kind}s": 1, f"{kind}_def": len(inst.registers[0].places), f"{kind}_read": read,
                      f"{kind}_min": least})
    return total
