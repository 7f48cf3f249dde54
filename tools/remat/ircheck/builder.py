"""Writes lines of IR, and finds operands among the values so far."""

from __future__ import annotations

import random
from dataclasses import dataclass

CONSTANT, GLOBAL, CONSTANT32 = "ptr addrspace(4)", "ptr addrspace(1)", "ptr addrspace(6)"
# Lower numbers are those of the module's own metadata.
FIRST_VARIABLE = 10


def vector(dwords: int) -> str:
    return "i32" if dwords == 1 else f"<{dwords} x i32>"


@dataclass(frozen=True)
class Value:
    """One or more dwords."""
    name: str
    dwords: int
    uniform: bool

    def __str__(self) -> str:
        return f"{vector(self.dwords)} {self.name}"


class Builder:
    """The instructions are the same with and without `debug`."""

    def __init__(self, seed: str, debug: bool) -> None:
        self.rng = random.Random(seed)
        self.debug_rng = random.Random(seed) if debug else None
        self.lines: list[str] = []
        self.variables: list[str] = []
        self.count = 0
        self.block = "entry"
        # What dominates the current point.
        self.values: list[Value] = []
        # Two running results, one uniform and one divergent, that keep the others live.
        self.sums: list[Value] = []
        # Conditions from the entry block: the divergent ones, and the uniform ones.
        self.flags: tuple[list[str], list[str]] = [], []

    def fresh(self, prefix: str = "%v") -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def location(self) -> str:
        return f"!DILocation(line: {self.count}, scope: !5)"

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}, !dbg {self.location()}" if self.debug_rng else f"  {text}")

    def let(self, text: str) -> str:
        name = self.fresh()
        self.do(f"{name} = {text}")
        return name

    def describe(self, value: Value) -> None:
        if self.debug_rng and self.debug_rng.random() < 0.7:
            variable = FIRST_VARIABLE + len(self.variables)
            self.variables.append(
                f'!{variable} = !DILocalVariable(name: "d{variable}", scope: !5, file: !2, type: '
                f'!DIBasicType(name: "w{value.dwords}", size: {32 * value.dwords}, encoding: DW_ATE_unsigned))')
            self.lines.append(f"    #dbg_value({value}, !{variable}, !DIExpression(), {self.location()})")

    def keep(self, name: str, dwords: int, uniform: bool) -> Value:
        self.values.append(value := Value(name, dwords, uniform))
        self.describe(value)
        return value

    def start(self, block: str) -> None:
        self.block = block
        self.lines.append(f"{block}:")

    def gather(self, dwords: int, uniform: bool | None) -> Value:
        """A new tuple of constants and single dwords. Some tuples have undefined lanes."""
        rng = self.rng
        lanes = rng.sample(range(dwords), rng.randint(1, dwords) if rng.random() < 0.3 else dwords)
        name, all_uniform = "poison", True
        for lane in sorted(lanes):
            part = Value(str(rng.getrandbits(20)), 1, True) if rng.random() < 0.4 else self.take(1, uniform)
            name = self.let(f"insertelement {vector(dwords)} {name}, {part}, i32 {lane}")
            all_uniform &= part.uniform
        return self.keep(name, dwords, all_uniform)

    def take(self, dwords: int = 1, uniform: bool | None = None) -> Value:
        """Some dwords of an earlier value, or a tuple of single ones."""
        rng = self.rng
        fitting = [v for v in self.values if v.dwords >= dwords and uniform in (None, v.uniform)]
        if dwords > 1 and (not fitting or rng.random() < 0.15):
            return self.gather(dwords, uniform)
        source = rng.choices(fitting, [v.dwords + 1 for v in fitting])[0]
        if source.dwords == dwords:
            return source
        first = rng.randrange(source.dwords - dwords + 1)
        if dwords == 1:
            part = Value(self.let(f"extractelement {source}, i32 {first}"), 1, source.uniform)
        else:
            first -= first % dwords if rng.random() < 0.8 else 0
            mask = ", ".join(f"i32 {first + lane}" for lane in range(dwords))
            part = Value(self.let(f"shufflevector {source}, {vector(source.dwords)} poison, "
                                  f"{vector(dwords)} <{mask}>"), dwords, source.uniform)
        self.describe(part)
        return part

    def cast(self, value: Value, to: str) -> str:
        return f"{to} {self.let(f'bitcast {value} to {to}')}"

    def accumulate(self, typed: str, dwords: int = 1, uniform: bool = False) -> None:
        """Makes a result live, through one of the two sums."""
        value = self.keep(self.let(f"bitcast {typed} to {vector(dwords)}"), dwords, uniform)
        name = value.name
        if dwords > 1:
            name = self.let(f"extractelement {value}, i32 {self.rng.randrange(dwords)}")
        old = self.sums[not uniform]
        operation = self.rng.choice(("add", "xor", "mul"))
        self.sums[not uniform] = Value(self.let(f"{operation} {old}, {name}"), 1, uniform)

    def address(self, space: str, base: str, index: Value | None, offset: int) -> str:
        if index:
            wide = self.let(f"zext {index} to i64")
            base = self.let(f"getelementptr inbounds i8, {space} {base}, i64 {wide}")
        return f"{space} {self.let(f'getelementptr inbounds i8, {space} {base}, i32 {offset}')}"

    def condition(self, uniform: bool) -> str:
        if self.flags[uniform] and self.rng.random() < 0.5:
            return self.rng.choice(self.flags[uniform])
        predicate = self.rng.choice(("ult", "sgt", "ne"))
        return self.let(f"icmp {predicate} {self.sums[not uniform]}, {self.take(1, True).name}")
