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
    """One or more dwords. A value with a `special` type is no operand for just any statement."""
    name: str
    dwords: int
    uniform: bool
    special: str = ""

    def __str__(self) -> str:
        return f"{self.special or vector(self.dwords)} {self.name}"


THREAD = Value("%thread", 1, False)


class Builder:
    """The instructions are the same with and without `debug`."""

    # Whether the function must end, and use no undefined value.
    is_runnable = False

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
        self.undefined = "zeroinitializer" if self.is_runnable else "poison"
        self.mode = self.rng.randrange(8)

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
        name, all_uniform = self.undefined, True
        for lane in sorted(lanes):
            part = Value(str(rng.getrandbits(20)), 1, True) if rng.random() < 0.4 else self.take(1, uniform)
            name = self.let(f"insertelement {vector(dwords)} {name}, {part}, i32 {lane}")
            all_uniform &= part.uniform
        return self.keep(name, dwords, all_uniform)

    def take(self, dwords: int = 1, uniform: bool | None = None) -> Value:
        """Some dwords of an earlier value, or a tuple of single ones."""
        rng = self.rng
        fitting = [v for v in self.values if not v.special and v.dwords >= dwords and uniform in (None, v.uniform)]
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

    def add_to_sum(self, value: Value) -> None:
        """Makes a value live, through one of the two sums."""
        name = value.name
        if value.dwords > 1:
            name = self.let(f"extractelement {value}, i32 {self.rng.randrange(value.dwords)}")
        operation = self.rng.choice(("add", "xor", "sub"))
        self.sums[not value.uniform] = Value(self.let(f"{operation} {self.sums[not value.uniform]}, {name}"), 1,
                                             value.uniform)

    def accumulate(self, typed: str, dwords: int = 1, uniform: bool = False) -> None:
        """Makes a result live, and an operand for later statements."""
        self.add_to_sum(self.keep(self.let(f"bitcast {typed} to {vector(dwords)}"), dwords, uniform))

    def intrinsic(self, result: str, call: str) -> str:
        return f"{result} {self.let(f'call {result} @llvm.amdgcn.{call}')}"

    def pin(self, value: Value) -> None:
        """Reads a value here, so that llc cannot sink it to a later reader."""
        self.do(f'call void asm sideeffect "; pin $0", "{"s" if value.uniform else "v"}"({value})')

    def index(self, value: Value, length: int) -> Value:
        """Makes `value` an index for `length` elements. It need not be in range for code that never runs."""
        return Value(self.let(f"and {value}, {length - 1}"), 1, value.uniform) if self.is_runnable else value

    def address(self, space: str, base: str, index: Value | None, offset: int) -> str:
        if index:
            wide = self.let(f"zext {index} to i64")
            base = self.let(f"getelementptr inbounds i8, {space} {base}, i64 {wide}")
        return f"{space} {self.let(f'getelementptr inbounds i8, {space} {base}, i32 {offset}')}"

    def flags(self, uniform: bool) -> list[str]:
        return [value.name for value in self.values if value.special == "i1" and value.uniform == uniform]

    def test_mode(self) -> str:
        """Compares %n with the same constant each time. Only instruction selection sees through the spelling."""
        rng = self.rng
        shift = rng.randrange(1, 50)
        return self.let(f"icmp {rng.choice(('eq', 'ne'))} i32 {self.let(f'add i32 %n, {shift}')}, {self.mode + shift}")

    def condition(self, uniform: bool) -> str:
        rng, total = self.rng, self.sums[not uniform]
        if (flags := self.flags(uniform)) and rng.random() < 0.4:
            return rng.choice(flags)
        if uniform and rng.random() < 0.3:
            return self.test_mode()
        if rng.random() < 0.5:  # it splits the threads, whatever the inputs are
            return self.let(f"icmp ne i32 {self.let(f'and {total}, {rng.randint(1, 7)}')}, 0")
        return self.let(f"icmp {rng.choice(('ult', 'sgt', 'ne'))} {total}, {self.take(1, True).name}")
