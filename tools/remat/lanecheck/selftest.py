"""Checks that the judge finds planted faults and passes ideal code."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from .generate import physical
from .isa import Cpu, MOVS, SPILL, load_opcode
from .judge import judge, narrowest_load
from .llc import Result
from .machine import Load, Trace, execute
from .mir import Inst, Reg
from .report import table


def replace_lines(text: str, lines: dict[Inst, str]) -> str:
    by_number = {inst.line: line for inst, line in lines.items()}
    return "\n".join(by_number.get(n, line) for n, line in enumerate(text.split("\n")))


def rewrite_load(cpu: Cpu, load: Load, first: int, width: int, form: str, shift: int = 0) -> str:
    """`load` cut down to `width` lanes from `first`, in place; `shift` moves the immediate."""
    target, *sources = [op.places for op in load.inst.explicit if isinstance(op, Reg)]
    memop = load.inst.memop
    assert memop
    operands = [physical(*p[0], len(p)) if p[0][0] == "sgpr" else "$vcc" + ("_lo", "_hi", "")[
        p[0][1] if len(p) == 1 else 2] for p in [target[first:first + width], *sources]]
    operands += [str((load.offset + 4 * first + shift) // cpu.offset_unit)] * ("IMM" in form)
    return (f"{operands[0]} = {load_opcode(load.address.buffer, width, form, load.ec)} "
            f"{', '.join(operands[1:])}, {load.address.policy} :: ({' '.join(memop.flags)} load "
            f"(s{32 * width}) from {memop.value} + {memop.offset + 4 * first}, align 4)")


def ideal_output(result: Result, trace: Trace) -> str:
    """What a perfect llc might print: narrowest loads, one mov or restore per needed lane."""
    loads = {load.inst: load for load in trace.loads}
    lines: dict[Inst, str] = {}
    for inst, values in trace.made.items():
        target, lanes = inst.operands[0], trace.lanes_read(inst)
        assert isinstance(target, Reg)
        bank, start = target.places[0]
        names = [physical(bank, start + n, 1) if bank != "vcc" else ("$vcc_lo", "$vcc_hi")[start + n]
                 for n in lanes]
        if inst in loads and lanes:
            lines[inst] = rewrite_load(result.cpu, loads[inst],
                                       *narrowest_load(result.cpu, loads[inst], trace.reads[inst]))
        elif inst.memop and SPILL.match(inst.opcode):
            slot = inst.memop.value
            lines[inst] = "\n".join(
                f"{name} = SI_SPILL_{'S' if bank in ('sgpr', 'vcc') else 'AV'}32_RESTORE {slot}, "
                f"{(at := inst.memop.offset + 4 * n)} :: (load (s32) from {slot} + {at})"
                for name, n in zip(names, lanes))
        else:
            opcode = {"vgpr": "V_MOV_B32_e32", "agpr": "AV_MOV_B32_IMM_PSEUDO"}.get(bank, "S_MOV_B32")
            lines[inst] = "\n".join(f"{name} = {opcode} {values[n]}" for name, n in zip(names, lanes))
    return replace_lines(result.output, lines)


def mutants(cpu: Cpu, before: Trace, trace: Trace) -> Iterator[tuple[str, str, Inst, str]]:
    """(name, finding it must cause, instruction, its faulty replacement)."""
    def edit(inst: Inst, pattern: str, new: str | Callable[[re.Match[str]], str]) -> tuple[Inst, str]:
        return inst, re.sub(pattern, new, inst.text, count=1)

    # A lane that no use expects can be wrong without harm.
    used = {value for reads in before.seen.values() for read in reads for value in read} - {None}
    live = {inst: lanes for inst, values in trace.made.items()
            if (lanes := [n for n in trace.lanes_read(inst) if values[n] in used])}
    for inst in live:
        yield "unknown opcode", "cannot-judge", *edit(inst, inst.opcode, "S_BREV_B32")
        if inst.opcode in MOVS:
            bit = 1 << 32 * live[inst][-1]
            yield "one constant bit", "wrong-value", *edit(
                inst, r"(?<= )-?\d+", lambda m: str(int(m[0]) ^ bit))
        if SPILL.match(inst.opcode):
            yield "other stack slot", "wrong-value", inst, re.sub(r"%stack\.\d+", "%stack.999", inst.text)
    for ident, inst in trace.uses.items():
        if widths := [len(seen[0]) for key, seen in trace.seen.items()
                      if key[1] == ident and seen and seen[0][0] is not None]:
            yield "use marked undef", "wrong-value", *edit(inst, "implicit ", "implicit undef ")
            yield "use deleted", "wrong-value", inst, ""
            yield "use reads an unset register", "wrong-value", *edit(
                inst, r"\$\w+", physical("agpr", 200, widths[0]))
    for load in trace.loads:
        inst, whole = load.inst, (cpu, load, 0, load.width, load.form)
        yield "memop size", "bad-memop", *edit(inst, r"load \(s\d+\)", "load (s2048)")
        yield "memop offset", "bad-memop", *edit(inst, r"(%ir\.p\d+)( \+ \d+)?", r"\1 + 1000")
        yield "memop alignment", "bad-memop", *edit(
            inst, r"(, align \d+)?(, basealign \d+)?, addrspace", ", align 128, addrspace")
        if "IMM" in load.form:
            high = cpu.offset_range(load.form, load.address.buffer)[1]
            yield "offset past the range", "bad-offset", inst, rewrite_load(
                *whole, high // 4 * 4 + 4 - load.offset)
            yield "load starts 64 bytes early", "over-read", inst, rewrite_load(*whole, -64)
            if inst in live:
                yield "offset + 4", "wrong-value", inst, rewrite_load(*whole, 4)
        if load.width > 3 and cpu.gen < 12:
            yield "DWORDX3 before gfx12", "bad-opcode", inst, rewrite_load(cpu, load, 0, 3, load.form)
        if load.form == "IMM" and cpu.gen != 7:
            yield "_ci off gfx7", "bad-opcode", inst, rewrite_load(cpu, load, 0, load.width, "IMM_ci")
        if load.address.scale > 4 and inst in live:
            yield "scale_offset load narrowed", "over-read", inst, rewrite_load(cpu, load, 0, 1, load.form)
        base = inst.explicit[1]
        if load.ec and isinstance(base, Reg) and base.places[0][0] == "sgpr":
            yield "_ec load overwrites its base", "lost-ec", *edit(
                inst, r"\$\w+", physical("sgpr", base.places[0][1], load.width))


def self_test(results: Iterator[Result]) -> int:
    """Faults planted in clean outputs must be found, and ideal rewrites must pass."""
    rng = random.Random(0)
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for result in results:
        trace = result.verdict.trace
        if result.verdict.findings or trace is None:
            continue
        ideal = judge(result.cpu, result.case.mir, ideal_output(result, trace))
        name = "ideal rewrite passes with def/min 1.00"
        tried[name] += 1
        right[name] += not ideal.findings and all(
            ideal.score[f"{kind}_def"] == ideal.score[f"{kind}_min"]
            for kind in ("original", "remat", "restore"))
        choices: dict[str, list[tuple[str, Inst, str]]] = defaultdict(list)
        for name, kind, inst, line in mutants(result.cpu, execute(result.cpu, result.case.mir), trace):
            choices[name].append((kind, inst, line))
        for name, candidates in choices.items():
            kind, inst, line = rng.choice(candidates)
            mutated = replace_lines(result.output, {inst: line})
            tried[name] += 1
            right[name] += kind in judge(result.cpu, result.case.mir, mutated).findings
    table([["control", "tried", "judged right"], *([n, tried[n], right[n]] for n in sorted(tried))])
    passed = bool(tried) and tried == right
    print(f"lanecheck self-test: {'PASS' if passed else 'FAIL'} {right.total()}/{tried.total()}")
    return int(not passed)
