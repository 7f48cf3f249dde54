"""Compares what the input and the output compute, and scores the waste."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from .isa import Cpu, SPILL, sgpr_alignment
from .machine import Load, Memory, Trace, execute
from .mir import CannotJudge

KINDS = ("wrong-value", "bad-offset", "bad-opcode", "over-read", "bad-memop", "lost-ec",
         "verifier", "crash", "no-registers", "debug-differs", "cannot-judge")


@dataclass
class Verdict:
    findings: dict[str, str] = field(default_factory=dict)  # kind -> first example
    score: Counter[str] = field(default_factory=Counter)
    trace: Trace | None = None


def describe(value: Hashable) -> str:
    if isinstance(value, Memory):
        scale = f"*{value.address.scale}" * (value.address.scale > 1)
        return f"mem[{value.address.base[0]}{'+soff' * bool(value.address.soffset)}{scale}" \
               f"{value.byte:+}]"
    return "undefined" if value is None else hex(value) if isinstance(value, int) else str(value)


def check_values(before: Trace, after: Trace) -> Iterator[tuple[str, str]]:
    if not before.seen:
        yield "cannot-judge", "the input has no S_NOP use on a path that ends"
    for key, wanted in before.seen.items():
        path, ident, _ = key
        where = f"use {ident} on path {'>'.join(map(str, path))}"
        got = after.seen.get(key)
        if got is None or [len(op) for op in got[:len(wanted)]] != [len(op) for op in wanted]:
            yield "wrong-value", f"{where} is gone, or its operands changed width"
            continue
        for number, (want_lanes, got_lanes) in enumerate(zip(wanted, got)):
            for lane, (want, have) in enumerate(zip(want_lanes, got_lanes)):
                if want is not None and want != have:
                    yield "wrong-value", (f"{where}, operand {number} lane {lane}: "
                                          f"{describe(have)}, not {describe(want)}")


def check_against_original(load: Load, original: Load) -> Iterator[str]:
    shift = load.offset - original.offset
    if load.address != original.address or not 0 <= shift <= 4 * (original.width - load.width):
        yield "over-read"
    new, old = load.inst.memop, original.inst.memop
    if old and not (new and (new.value, new.flags) == (old.value, old.flags)
                    and new.size == 4 * load.width
                    and (new.offset == old.offset + shift or not (new.value or new.offset))
                    and new.align <= old.align and shift % min(new.align, old.align) == 0):
        yield "bad-memop"
    if (original.ec or load.ec) and load.width > 1 and load.overwrites_address:
        yield "lost-ec"


def check_instructions(cpu: Cpu, before: Trace, after: Trace) -> Iterator[tuple[str, str]]:
    for inst in after.made:
        if (inst.opcode.startswith("V_MOV_B64_e") and not cpu.mov_b64
                or inst.opcode.startswith("V_ACCVGPR") and not cpu.agprs):
            yield "bad-opcode", inst.text
    for load in after.loads:
        text = re.sub(r"(sgpr\d+)(?:_sgpr\d+)+_(sgpr\d+)", r"\1..\2", load.inst.text)
        if load.width not in cpu.load_widths or load.form not in cpu.load_forms:
            yield "bad-opcode", text
        low, high = cpu.offset_range(load.form, load.address.buffer)
        if not low <= load.offset <= high:
            yield "bad-offset", text
        # Each generated load names its own IR value, which identifies it among overlapping ones.
        memop = load.inst.memop
        originals = [o for o in before.loads
                     if memop and o.inst.memop and o.inst.memop.value == memop.value]
        faults = [list(check_against_original(load, o)) for o in originals or before.loads]
        for kind in min(faults, key=lambda f: ("over-read" in f, len(f)), default=["over-read"]):
            yield kind, text


def narrowest_load(cpu: Cpu, load: Load, reads: set[tuple[int, int, int]]) -> tuple[int, int, str]:
    """First lane, width and form of the narrowest single load that serves `reads`."""
    forms = [load.form] + [f for f in cpu.load_forms if f[:3] == load.form[:3]]
    for width in cpu.load_widths if load.address.scale == 1 else ():
        for first in range(load.width - width + 1):
            if all(first <= lane < first + width
                   and (lane - first - position) % sgpr_alignment(size) == 0
                   for lane, position, size in reads):
                for form in forms:
                    low, high = cpu.offset_range(form, load.address.buffer)
                    if low <= load.offset + 4 * first <= high:
                        return first, width, form
    return 0, load.width, load.form


def score(cpu: Cpu, before: Trace, after: Trace) -> Counter[str]:
    total: Counter[str] = Counter(scored=1, saves=len(after.saves),
                                  save_def=sum(after.saves.values()))
    original_gaps = {inst.gap for inst in before.made}
    loads = {load.inst: load for load in after.loads}
    for inst, values in after.made.items():
        kind = ("restore" if SPILL.match(inst.opcode)
                else "original" if inst.gap in original_gaps else "remat")
        read = least = len(after.lanes_read(inst))
        if read and inst in loads:
            least = narrowest_load(cpu, loads[inst], after.reads[inst])[1]
        total.update({f"{kind}s": 1, f"{kind}_def": len(values), f"{kind}_read": read,
                      f"{kind}_min": least})
    return total


def judge(cpu: Cpu, source: str, output: str) -> Verdict:
    try:
        before, after = execute(cpu, source), execute(cpu, output)
        if before.paths != after.paths:
            raise CannotJudge("the control flow changed")
    except CannotJudge as error:
        return Verdict({"cannot-judge": str(error)})
    verdict = Verdict(score=score(cpu, before, after), trace=after)
    for kind, detail in (*check_values(before, after), *check_instructions(cpu, before, after)):
        verdict.findings.setdefault(kind, detail)
    return verdict
