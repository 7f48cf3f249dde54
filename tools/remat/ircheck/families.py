"""Families of values that are cheap to compute again, and their readers."""

from __future__ import annotations

from .builder import THREAD, Value, vector
from .threads import Threads

Family = list[Value]


class Families(Threads):
    def root(self, uniform: bool) -> Value:
        """A sum is new in each round of a cycle. The thread id is often live anyway."""
        return self.rng.choice((self.sums[not uniform], self.take(1, uniform), *[THREAD] * (not uniform)))

    def member(self, value: Value) -> Value:
        self.values.append(value)
        self.describe(value)
        if self.rng.random() < 0.85:
            self.pin(value)
            if self.all_active and value.dwords == 1:
                self.in_all_threads.add(value.name)
        return value

    def derive(self, uniform: bool, count: int) -> Family:
        """Many values from a few, as a tiled kernel has them for its offsets and strides."""
        rng = self.rng
        dwords, family = [self.root(uniform) for _ in range(rng.randint(1, 2))], []
        for _ in range(count):
            base, roll = rng.choice(dwords[:4] if rng.random() < 0.7 else dwords), rng.random()
            other = rng.choice((str(rng.randrange(1, 300)), self.root(True).name, rng.choice(dwords).name))
            if roll < 0.2:
                wide = self.let(f"{rng.choice(('zext', 'sext'))} {base} to i64")
                if rng.random() < 0.3:
                    wide = self.let(f"mul i64 {wide}, {rng.choice((8, 72, 1000))}")
                start = self.cast(self.take(2, True), "i64") if rng.random() < 0.6 else f"i64 {rng.getrandbits(40)}"
                wide = self.let(f"{rng.choice(('add', 'sub'))} {start}, {wide}")
                family.append(self.member(Value(self.let(f"bitcast i64 {wide} to {vector(2)}"), 2, uniform)))
                continue
            if roll < 0.3:
                text = f"select i1 {self.let(f'icmp ult {base}, {other}')}, {base}, {rng.choice(dwords)}"
            elif roll < 0.45:
                text = f"select i1 {self.condition(uniform)}, i32 {rng.randrange(32)}, i32 {rng.randrange(32, 64)}"
            elif roll < 0.55:
                text = f"{rng.choice(('shl', 'lshr', 'ashr'))} {base}, {rng.randrange(1, 8)}"
            else:
                text = f"{rng.choice(('add', 'sub', 'mul', 'and', 'or', 'xor'))} {base}, {other}"
            dwords.append(self.member(Value(self.let(text), 1, uniform)))
            family.append(dwords[-1])
        return family

    def offsets(self, count: int) -> Family:
        return self.derive(False, count)

    def strides(self, count: int) -> Family:
        return self.derive(True, count)

    def wide_start(self) -> str:
        """A 64-bit value whose high half may come from a carry or a choice, and so from SCC."""
        if (roll := self.rng.random()) < 0.4:
            high = self.let(f"select i1 {self.test_mode()}, {self.take(1, True)}, {self.take(1, True)}")
            pair = self.let(f"insertelement {vector(2)} poison, {self.take()}, i32 0")
            return self.cast(Value(self.let(f"insertelement {vector(2)} {pair}, i32 {high}, i32 1"), 2, False), "i64")
        start = self.cast(self.take(2, True), "i64")
        if roll < 0.8:
            start = f"i64 {self.let(f'add {start}, ' + self.cast(self.take(2, True), 'i64').split()[1])}"
        return start

    def rows(self, count: int) -> Family:
        """Offsets of 64 bits, of which only the low half is read."""
        rng, family = self.rng, []
        root = THREAD if rng.random() < 0.7 else self.root(False)
        for _ in range(1 + count // 4):
            start = self.wide_start()
            row = self.let(f"{rng.choice(('zext', 'zext', 'sext'))} {root} to i64")
            stride = (f"i64 {self.let(f'zext {self.take(1, True)} to i64')}" if rng.random() < 0.7
                      else self.cast(self.take(2, True), "i64"))
            if rng.random() < 0.5:
                start = f"i64 {self.let(f'add {start}, {row}')}"
            wide = self.let(f"add {start}, {self.let(f'mul {stride}, {row}')}")
            if rng.random() < 0.1:
                wide = self.let(f"ashr i64 {self.let(f'shl i64 {wide}, 32')}, 31")
            family.append(Value(wide, 2, False, "i64"))
        self.values += family
        return family

    def bounds(self, count: int) -> Family:
        """Compares a few values in many ways, as a tiled kernel does for its masks. Later conditions use them."""
        rng, family = self.rng, []
        roots = rng.choice((self.root(False), THREAD)), self.root(True)
        for _ in range(count):
            root = rng.choices(roots, (3, 1))[0]
            limit = rng.choice((str(rng.randrange(64)), self.take(1, True).name))
            flag = self.let(f"icmp {rng.choice(('ult', 'sgt', 'ne'))} {root}, {limit}")
            if (flags := self.flags(root.uniform)) and rng.random() < 0.4:
                flag = self.let(f"{rng.choice(('and', 'and', 'or', 'xor'))} i1 {flag}, {rng.choice(flags[:2])}")
            family.append(Value(flag, 0, root.uniform, "i1"))
            self.values.append(family[-1])
            if rng.random() < 0.7:
                self.read(family[-1])
        return family

    def half(self) -> str:
        """The index of a 16-bit element. A function prefers one."""
        return f"i32 {self.mode % 2 if self.rng.random() < 0.85 else self.rng.randrange(4)}"

    def opaque(self, kind: str, computed: str) -> str:
        """A value that llc can neither move nor look into, where it need not be defined."""
        return self.let(computed if self.is_runnable else f'call {kind} asm sideeffect "; def $0", "=v"()')

    def halves(self, _: int) -> Family:
        """A tuple of 16-bit elements. Some of them, or whole dwords, are replaced in later blocks."""
        rng = self.rng
        dwords = rng.choice((2, 4, 4))
        kind, whole = f"<{2 * dwords} x i16>", vector(dwords)
        name = self.opaque(kind, f"bitcast {self.take(dwords, False)} to {kind}")
        self.read_halves(Value(name, dwords, False, kind), False)
        for is_half in (True, False, rng.random() < 0.5)[:rng.choice((1, 2, 2, 2, 3))]:
            self.assertion()
            if is_half:
                half = self.opaque("i16", f"mul i16 {self.let(f'trunc {self.sums[1]} to i16')}, 77")
                name = self.let(f"insertelement {kind} {name}, i16 {half}, {self.half()}")
            else:
                name = self.let(f"insertelement {whole} {self.let(f'bitcast {kind} {name} to {whole}')}, "
                                f"i32 {rng.randrange(99)}, i32 {rng.randrange(1, dwords)}")
                name = self.let(f"bitcast {whole} {name} to {kind}")
        self.values.append(value := Value(name, dwords, False, kind))
        return [value]

    def read_halves(self, value: Value, whole: bool) -> None:
        for _ in range(self.rng.randint(1, 2)):
            self.pin(half := Value(self.let(f"extractelement {value}, {self.half()}"), 1, False, "i16"))
        if whole:
            self.pin(value)
        if self.is_runnable:
            self.add_to_sum(Value(self.let(f"zext {half} to i32"), 1, False))

    def read(self, value: Value) -> None:
        """Each thread reads its own."""
        if value.special == "i1":
            value = Value(self.let(f"select {value}, {self.sums[1]}, {self.take()}"), 1, False)
        elif value.special == "i64":
            # Only instruction selection is to find that the high half is not needed.
            moved = self.let(f"xor {value}, {self.let(f'sext {self.sums[0]} to i64')}")
            value = Value(self.let(f"trunc i64 {moved} to i32"), 1, False)
        elif value.special:
            return self.read_halves(value, self.rng.random() < (0.1 if self.depth else 0.8))
        self.add_to_sum(value)

    def read_family(self, family: Family, across_threads: bool) -> None:
        """Reads most of the members that are in scope."""
        rng, names = self.rng, {value.name for value in family}
        members = [value for value in self.values if value.name in names]
        others = 3 * across_threads
        for value in rng.sample(members, (2 * len(members) + 2) // 3):
            if others and value == Value(value.name, 1, False):
                others -= 1
                rng.choice(self.thread_readers)(value)
            else:
                self.read(value)
