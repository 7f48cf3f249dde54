"""Finds the faults that leave every value right, and that llc's verifiers therefore pass.

The assembler would reject only some of the offsets and opcodes. It reads text, in which gfx7's two
forms of a load look the same, and it accepts a negative offset without an soffset.
"""

from __future__ import annotations

from collections.abc import Iterator

from .isa import Cpu, SPILL
from .mir import Blocks, Load, as_load, instructions


def check_against_original(load: Load, original: Load) -> Iterator[str]:
    shift = load.offset - original.offset
    if not 0 <= shift <= 4 * (original.width - load.width) or (original.scaled and load.width != original.width):
        yield "over-read"
    new, old = load.inst.memop, original.inst.memop
    if old and not (new and (new.value, new.flags) == (old.value, old.flags)
                    and new.size == 4 * load.width
                    and (new.offset == old.offset + shift or not (new.value or new.offset))
                    and new.align <= old.align and shift % min(new.align, old.align) == 0):
        yield "bad-memop"
    target, *sources = load.inst.registers
    if (original.ec or load.ec) and load.width > 1 and any(
            set(target.places) & set(source.places) for source in sources if not source.is_def):
        yield "lost-ec"


def check_load(cpu: Cpu, load: Load, originals: list[Load]) -> Iterator[str]:
    if load.width not in cpu.load_widths or load.form not in cpu.load_forms:
        yield "bad-opcode"
    low, high = cpu.offset_range(load.form, load.buffer)
    if not low <= load.offset <= high:
        yield "bad-offset"
    # Each generated load names its own IR value, which identifies it among overlapping ones.
    memop = load.inst.memop
    named = [o for o in originals if memop and o.inst.memop and o.inst.memop.value == memop.value]
    faults = [list(check_against_original(load, o)) for o in named or originals]
    yield from min(faults, key=lambda f: ("over-read" in f, len(f)), default=["over-read"])


def broken_rules(cpu: Cpu, before: Blocks, after: Blocks) -> dict[str, str]:
    """The first instruction with each kind of fault."""
    originals = [load for inst in instructions(before) if (load := as_load(cpu, inst))]
    findings: dict[str, str] = {}
    for inst in instructions(after):
        if load := as_load(cpu, inst):
            for kind in check_load(cpu, load, originals):
                findings.setdefault(kind, inst.text)
        elif SPILL.match(inst.opcode):
            if not inst.memop or (inst.memop.value, inst.memop.offset) != (inst.slot, sum(inst.immediates)):
                findings.setdefault("bad-memop", inst.text)
        elif (inst.opcode.startswith("V_MOV_B64_e") and not cpu.mov_b64
              or inst.opcode.startswith("V_ACCVGPR") and not cpu.agprs):
            findings.setdefault("bad-opcode", inst.text)
    return findings
