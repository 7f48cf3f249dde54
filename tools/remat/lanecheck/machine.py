"""Executes a function symbolically along each of its paths."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from .isa import Cpu, LOAD, MASK32, MOVS, NO_EFFECT, SCALE_OFFSET, SPILL
from .mir import CannotJudge, Function, Inst, Operand, Place, Reg, parse_function


class Address(NamedTuple):
    """Everything that selects a scalar load's memory, except its immediate."""
    buffer: bool
    base: tuple[Hashable, ...]
    soffset: Hashable
    scale: int
    policy: int


class Memory(NamedTuple):
    address: Address
    byte: int


class Lane(NamedTuple):
    value: Hashable  # None (undefined), a constant, a Memory or an opaque name
    makers: tuple[tuple[Inst, int], ...] = ()  # the def and restores it came through


UNDEFINED = Lane(None)


@dataclass(frozen=True)
class Load:
    inst: Inst
    address: Address
    offset: int
    width: int
    form: str
    ec: bool
    overwrites_address: bool


@dataclass
class Trace:
    """What one function did, over all its paths."""
    paths: list[tuple[int, ...]]
    seen: dict[tuple[tuple[int, ...], int, int], list[list[Hashable]]] = field(default_factory=dict)
    uses: dict[int, Inst] = field(default_factory=dict)
    loads: dict[Load, None] = field(default_factory=dict)  # a set, in a stable order
    made: dict[Inst, list[Hashable]] = field(default_factory=dict)
    saves: dict[Inst, int] = field(default_factory=dict)
    # Per maker: (its lane, that lane's place in the reading operand, the operand's width).
    reads: dict[Inst, set[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(set))

    def lanes_read(self, inst: Inst) -> list[int]:
        return sorted({lane for lane, _, _ in self.reads[inst]})


class Machine:
    """Executes one path."""

    def __init__(self, cpu: Cpu, function: Function, path: tuple[int, ...], trace: Trace) -> None:
        self.cpu, self.function, self.path, self.trace = cpu, function, path, trace
        self.state: dict[Place, Lane] = {("sgpr", n): Lane(f"entry.s{n}") for n in range(16)}
        self.visits: Counter[int] = Counter()

    def run(self) -> None:
        for block in self.path:
            for inst in self.function.blocks[block]:
                try:
                    self.step(inst)
                except (CannotJudge, ValueError) as error:  # ValueError: wrong operand count
                    raise CannotJudge(f"{error}: {inst.text}") from None

    def read(self, op: Operand) -> list[Lane]:
        if not isinstance(op, Reg):
            raise CannotJudge("expected a register")
        return [UNDEFINED if op.undef else self.state.get(p, UNDEFINED) for p in op.places]

    def consume(self, op: Operand) -> list[Hashable]:
        lanes = self.read(op)
        for position, lane in enumerate(lanes):
            for maker, index in lane.makers:
                self.trace.reads[maker].add((index, position, len(lanes)))
        return [lane.value for lane in lanes]

    def write(self, op: Operand, lanes: list[Lane]) -> None:
        if not isinstance(op, Reg) or len(op.places) != len(lanes):
            raise CannotJudge(f"expected a register of {len(lanes)} dwords")
        name = op.places[0][0]
        if op.undef:  # `undef %0.sub1 = ...` discards the other lanes
            for lane in range(self.function.widths.get(name, 0)):
                self.state.pop((name, lane), None)
        self.state.update(zip(op.places, lanes))

    def make(self, inst: Inst, lanes: list[Lane]) -> None:
        self.trace.made[inst] = [lane.value for lane in lanes]
        self.write(inst.operands[0], [Lane(lane.value, (*lane.makers, (inst, n)))
                                      for n, lane in enumerate(lanes)])

    def step(self, inst: Inst) -> None:
        if inst.opcode == "S_NOP":
            self.use(inst)
        elif inst.opcode == "COPY":
            target, source = inst.explicit
            self.write(target, self.read(source))
        elif inst.opcode == "IMPLICIT_DEF":
            self.write(inst.operands[0], [UNDEFINED] * len(self.read(inst.operands[0])))
        elif inst.opcode == "KILL":  # emits no code, so no physical register changes
            for op in inst.operands:
                if isinstance(op, Reg) and op.is_def and op.places[0][0].startswith("%"):
                    self.write(op, [UNDEFINED] * len(op.places))
        elif inst.opcode in MOVS:
            _, source = inst.explicit
            if isinstance(source, int):
                self.make(inst, [Lane(source >> 32 * n & MASK32) for n in range(MOVS[inst.opcode])])
            else:
                self.write(inst.operands[0], self.read(source))
        elif match := LOAD.match(inst.opcode):
            self.load(inst, bool(match[1]), int(match[2] or 1), match[3], bool(match[4]))
        elif match := SPILL.match(inst.opcode):
            self.spill(inst, int(match[2]) // 32, match[3] == "SAVE")
        elif inst.opcode not in NO_EFFECT:
            raise CannotJudge("unknown instruction")

    def use(self, inst: Inst) -> None:
        ident, *operands = inst.operands
        if not isinstance(ident, int):
            raise CannotJudge("no id")
        visit = self.visits[ident]
        self.visits[ident] += 1
        self.trace.uses[ident] = inst
        if "csr_amdgpu_noregs" in operands:  # a call that preserves nothing
            operands.remove("csr_amdgpu_noregs")
            self.state = {p: lane for p, lane in self.state.items() if p[0].startswith("%")}
        defs = [op for op in operands if isinstance(op, Reg) and op.is_def]
        self.trace.seen[self.path, ident, visit] = [
            self.consume(op) for op in operands if op not in defs]
        for number, op in enumerate(defs):
            self.write(op, [Lane(f"nop{ident}.visit{visit}.def{number}.{lane}")
                            for lane in range(len(op.places))])

    def load(self, inst: Inst, buffer: bool, width: int, form: str, ec: bool) -> None:
        target, base, *offsets, policy = inst.explicit
        sources = [base] + ([offsets.pop(0)] if form.startswith("SGPR") else [])
        (immediate,) = offsets if "IMM" in form else [0, *offsets]
        if not (isinstance(immediate, int) and isinstance(policy, int) and isinstance(target, Reg)):
            raise CannotJudge("unexpected operands")
        values = [tuple(self.consume(op)) for op in sources]
        address = Address(buffer, values[0], values[1] if len(values) > 1 else 0,
                          4 * width if policy & SCALE_OFFSET else 1, policy)
        offset = immediate * self.cpu.offset_unit
        overlap = any(isinstance(op, Reg) and set(op.places) & set(target.places) for op in sources)
        self.trace.loads[Load(inst, address, offset, width, form, ec, overlap)] = None
        self.make(inst, [Lane(Memory(address, offset + 4 * n)) for n in range(width)])

    def spill(self, inst: Inst, width: int, save: bool) -> None:
        register, slot, *rest = inst.explicit
        immediates = [op for op in rest if isinstance(op, int)]
        if not (isinstance(slot, str) and inst.memop and inst.memop.value == slot):
            raise CannotJudge("no stack slot")
        # A partial access must state its offset twice: in the memory operand, and as an immediate.
        offset = inst.memop.offset
        if offset % 4 or (immediates or [0]) != [offset]:
            raise CannotJudge("slot offset is unclear")
        places = [(slot, offset // 4 + n) for n in range(width)]
        if save:
            self.trace.saves[inst] = width
            self.state.update(zip(places, self.read(register), strict=True))
        else:
            self.make(inst, [self.state.get(place, UNDEFINED) for place in places])


@functools.lru_cache(maxsize=2)  # the self-test judges many outputs against one input
def execute(cpu: Cpu, mir: str) -> Trace:
    function = parse_function(mir)
    trace = Trace(list(function.paths()) if function.blocks else [])
    for path in trace.paths:
        Machine(cpu, function, path, trace).run()
    return trace
