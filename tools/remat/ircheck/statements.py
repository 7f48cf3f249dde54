"""The statements of a random function, apart from control flow."""

from __future__ import annotations

from collections.abc import Callable

from .builder import CONSTANT, GLOBAL, Builder, Value, vector

# Calling conventions, repeated by their weight.
KINDS = ("amdgpu_kernel",) * 5 + ("ccc", "ccc", "amdgpu_gfx", "amdgpu_ps", "amdgpu_cs")


class Statements(Builder):
    kinds: tuple[str, ...] = KINDS

    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        super().__init__(seed, debug)
        self.cpu = cpu
        self.kind = self.rng.choice(self.kinds)
        self.is_cdna = cpu in ("gfx90a", "gfx942", "gfx950")
        self.has_images = cpu not in ("gfx942", "gfx950")
        self.is_pal = self.kind in ("amdgpu_gfx", "amdgpu_ps", "amdgpu_cs")
        self.callee_cc = "amdgpu_gfx" if self.is_pal else "ccc"
        # The address spaces and names of the pointers to data that never changes.
        self.bases: list[tuple[str, str]] = []
        # The pointers to the fields of %record that do change, with their sizes.
        self.mutable: list[tuple[str, int]] = []

        # Each function has only some of the features, so that each of them can dominate.
        optional: list[tuple[Callable[[], None], int]] = [
            (self.load, 3), (self.wide_constant, 2), (self.buffer, 3), (self.assembly, 3), (self.cross_lane, 1),
            (self.whole_wave, 1), (self.matrix, 1), (self.call, 1), (self.bytes, 2), (self.reshape, 2),
            (self.vector_load, 2), (self.image, 2), (self.stack, 1), (self.floats, 1), (self.overwrite, 2),
            (self.synchronize, 1), (self.offsets, 2), (self.gather_sum, 3), (self.strides, 2)]
        self.menu = [(self.arithmetic, 5), (self.store, 2), *(item for item in optional if self.rng.random() < 0.5)]

    def statement(self) -> None:
        actions, weights = zip(*self.menu)
        self.rng.choices(actions, weights)[0]()

    def index(self, value: Value, length: int) -> Value:
        """Makes `value` an index for `length` elements. It need not be in range for code that never runs."""
        return value

    def read_record(self) -> None:
        """Loads adjacent fields of global memory, which llc may merge. Only some are invariant."""
        rng = self.rng
        offset, usual = 16 * rng.randrange(4), rng.choice((1, 2, 4, 4, 8))
        for _ in range(rng.randint(2, 8)):
            dwords = usual if rng.random() < 0.8 else rng.choice((1, 2, 4, 8))
            pointer = self.address(GLOBAL, "%record", None, offset)
            load = f"load {vector(dwords)}, {pointer}, align {4 if offset % 16 else 16}"
            if rng.random() < 0.6:
                load += ", !invariant.load !0"
            else:
                self.mutable.append((pointer, dwords))
            self.keep(self.let(load), dwords, self.kind == "amdgpu_kernel" or "!invariant" in load)
            offset += 4 * dwords

    def overwrite(self) -> None:
        if not self.mutable:
            return self.store()
        pointer, dwords = self.rng.choice(self.mutable)
        self.do(f"store {self.take(self.rng.choice((1, dwords)))}, {pointer}, align 4")

    def synchronize(self) -> None:
        """After this, another thread may have freed the record."""
        if self.rng.random() < 0.5:
            self.do(f"store atomic {self.take()}, {GLOBAL} %out release, align 4")
            return
        self.do('fence syncscope("workgroup") release')
        self.do("call void @llvm.amdgcn.s.barrier()")
        self.do('fence syncscope("workgroup") acquire')

    def load(self) -> None:
        rng = self.rng
        space, base = rng.choice(self.bases)
        if rng.random() < 0.15:
            space, base = CONSTANT, self.let(f"inttoptr {self.cast(self.take(2, True), 'i64')} to {CONSTANT}")
        dwords, align = rng.choice((1, 2, 3, 4, 4, 8, 8, 16, 16)), rng.choice((4, 4, 16, 64))
        is_known = base == "@table0"
        offset = align * rng.randrange(3 if is_known else 12)
        if not is_known and rng.random() < 0.1:
            offset = rng.choice((0xfffc0, 0xfffe0, 0xffff0, 0x7fffe0, -64, -16))
        index = self.take(1, True) if is_known or rng.random() < 0.2 else None
        invariant = ", !invariant.load !0" if rng.random() < 0.85 else ""
        pointer = self.address(space, base, index, offset)
        self.keep(self.let(f"load {vector(dwords)}, {pointer}, align {align}{invariant}"), dwords, True)

    def vector_load(self) -> None:
        dwords = self.rng.choice((2, 3, 4, 4, 8, 16))
        pointer = self.address(GLOBAL, "%out", self.take(1, False), 16 * self.rng.randrange(64))
        self.keep(self.let(f"load volatile {vector(dwords)}, {pointer}, align 16"), dwords, False)

    def store(self) -> None:
        value = self.take(self.rng.choice((1, 1, 2, 4)))
        self.do(f"store volatile {value}, {self.address(GLOBAL, '%out', self.sums[1], 0)}, align 4")

    def arithmetic(self) -> None:
        for _ in range(self.rng.randint(1, 4)):
            a, b = self.take(), self.take(1, True)
            operation = self.rng.choice(("add", "sub", "mul", "and", "or", "xor"))
            if self.rng.random() < 0.2:
                text = f"select i1 {self.condition(a.uniform)}, {a}, {b}"
            else:
                text = f"{operation} {a}, {b.name}"
            self.accumulate(f"i32 {self.let(text)}", 1, a.uniform)

    def offsets(self) -> None:
        """Derives many values from a few, as a tiled kernel does its addresses from the thread id."""
        rng = self.rng
        family = [self.take(1, False) for _ in range(rng.randint(1, 2))]
        for _ in range(rng.randint(6, 30)):
            base, roll = rng.choice(family[:4] if rng.random() < 0.7 else family), rng.random()
            other = rng.choice((str(rng.randrange(1, 300)), self.take(1, True).name, rng.choice(family).name))
            if roll < 0.1:
                value = self.tile_row(base)
            elif roll < 0.3:
                wide = self.let(f"{rng.choice(('zext', 'sext'))} {base} to i64")
                if rng.random() < 0.5:
                    wide = self.let(f"mul i64 {wide}, {rng.choice((8, 72, 1000))}")
                wide = self.let(f"{rng.choice(('add', 'sub'))} {self.cast(self.take(2, True), 'i64')}, {wide}")
                value = self.keep(self.let(f"bitcast i64 {wide} to {vector(2)}"), 2, False)
            else:
                if roll < 0.4:
                    text = f"select i1 {self.let(f'icmp ult {base}, {other}')}, {base}, {rng.choice(family)}"
                elif roll < 0.5:
                    text = f"{rng.choice(('shl', 'lshr', 'ashr'))} {base}, {rng.randrange(1, 8)}"
                else:
                    text = f"{rng.choice(('add', 'sub', 'mul', 'or', 'xor'))} {base}, {other}"
                family.append(value := self.keep(self.let(text), 1, False))
            if rng.random() < 0.8:
                self.do(f'call void asm sideeffect "; pin $0", "v"({value})')

    def tile_row(self, row: Value) -> Value:
        """Computes an offset in 64 bits and returns its low half. Whether the high one is read is left to chance."""
        rng = self.rng
        wide = self.let(f"{rng.choice(('zext', 'sext'))} {row} to i64")
        wide = self.let(f"mul {self.cast(self.take(2, True), 'i64')}, {wide}")
        for _ in range(rng.randint(1, 2)):
            wide = self.let(f"add {self.cast(self.take(2), 'i64')}, {wide}")
        if rng.random() < 0.3:
            wide = self.let(f"ashr i64 {self.let(f'shl i64 {wide}, 32')}, 31")
        self.keep(self.let(f"bitcast i64 {wide} to {vector(2)}"), 2, False)
        return Value(self.let(f"trunc i64 {wide} to i32"), 1, False)

    def strides(self) -> None:
        """Derives many uniform values from a few, with operations that write and read SCC."""
        rng = self.rng
        family = [self.take(1, True) for _ in range(rng.randint(1, 3))]
        for _ in range(rng.randint(6, 24)):
            base, roll = rng.choice(family[:4] if rng.random() < 0.7 else family), rng.random()
            other = rng.choice((str(rng.randrange(1, 300)), rng.choice(family[:4]).name))
            if roll < 0.25:
                wide = self.let(f"{rng.choice(('zext', 'sext'))} {base} to i64")
                wide = self.let(f"{rng.choice(('add', 'sub'))} i64 {wide}, {rng.getrandbits(40)}")
                value = self.keep(self.let(f"bitcast i64 {wide} to {vector(2)}"), 2, True)
            else:
                if roll < 0.4:
                    text = f"select i1 {self.let(f'icmp ult {base}, {other}')}, {base}, {rng.choice(family)}"
                elif roll < 0.55:
                    text = f"{rng.choice(('shl', 'lshr', 'ashr'))} {base}, {rng.randrange(1, 8)}"
                else:
                    text = f"{rng.choice(('add', 'sub', 'mul', 'and', 'xor'))} {base}, {other}"
                family.append(value := self.keep(self.let(text), 1, True))
            if rng.random() < 0.8:
                self.do(f'call void asm sideeffect "; pin $0", "s"({value})')

    def bounds(self) -> None:
        """Compares a few values in many ways, as a tiled kernel does for its masks. Later conditions use them."""
        rng = self.rng
        roots = self.take(1, False), self.take(1, True)
        for _ in range(rng.randint(6, 30)):
            root = rng.choices(roots, (3, 1))[0]
            limit = rng.choice((str(rng.randrange(64)), self.take(1, True).name))
            flag = self.let(f"icmp {rng.choice(('ult', 'sgt', 'ne'))} {root}, {limit}")
            flags = self.flags[root.uniform]
            if flags and rng.random() < 0.5:
                flag = self.let(f"{rng.choice(('and', 'and', 'or', 'xor'))} i1 {flag}, {rng.choice(flags[:2])}")
            flags.append(flag)
            if rng.random() < 0.8:
                self.choose(flag)

    def choose(self, flag: str) -> None:
        self.accumulate(f"i32 {self.let(f'select i1 {flag}, {self.sums[1]}, {self.take()}')}")
        self.values.pop()

    def gather_scalars(self) -> None:
        """Reads most of the uniform dwords and pairs that are in scope, and of the conditions."""
        rng = self.rng
        for value in [v for v in self.values if v.uniform and v.dwords <= 2 and rng.random() < 0.6][:30]:
            self.accumulate(str(value), value.dwords, True)
            self.values.pop()
        for flag in sum(self.flags, []):
            if rng.random() < 0.6:
                self.choose(flag)

    def gather_sum(self) -> None:
        """Reads most of the divergent values that are in scope."""
        for value in [v for v in self.values if not v.uniform and self.rng.random() < 0.7][:40]:
            self.accumulate(str(value), value.dwords)
            self.values.pop()

    def wide_constant(self) -> None:
        rng = self.rng
        constant = rng.choice((0x123456789abcdef, -0x12345678, 0x7fffffff80000000, 1 << 40, -17, 0xffffffff,
                               0x4009_21fb_0000_0000, rng.getrandbits(63)))
        value = self.take(2)
        operand = self.cast(value, "i64")
        text = rng.choice((f"mul {operand}, {constant}", f"add {operand}, {constant}", f"xor {operand}, {constant}",
                           f"call i64 @llvm.bitreverse({operand})", f"lshr {operand}, 13"))
        self.accumulate(f"i64 {self.let(text)}", 2, value.uniform)
        if rng.random() < 0.3:
            self.do(f'call void asm sideeffect "; use $0", "{rng.choice("sv")}"(i64 {constant})')

    def floats(self) -> None:
        kind, dwords = self.rng.choice((("float", 1), ("double", 2)))
        addend = self.rng.choice(("10.0", "1234.5", "0.15625"))
        for _ in range(self.rng.randint(1, 3)):
            a, b = self.cast(self.take(dwords, False), kind), self.cast(self.take(dwords), kind)
            self.accumulate(f"{kind} {self.let(f'call {kind} @llvm.fmuladd({a}, {b}, {kind} {addend})')}", dwords)

    def bytes(self) -> None:
        rng = self.rng
        bits = rng.choice((8, 16))
        shifted = self.let(f"lshr {self.take(1, False)}, {bits * rng.randrange(32 // bits)}")
        part = self.let(f"trunc i32 {shifted} to i{bits}")
        wide = self.let(f"{rng.choice(('zext', 'zext', 'sext'))} i{bits} {part} to i64")
        for _ in range(rng.randint(1, 3)):
            operation = rng.choice(("add", "add", "sub", "xor"))
            self.accumulate(f"i64 {self.let(f'{operation} ' + self.cast(self.take(2), 'i64') + f', {wide}')}", 2)

    def reshape(self) -> None:
        rng = self.rng
        whole, part = self.take(rng.choice((4, 8, 16))), self.take()
        uniform = whole.uniform and part.uniform
        if (roll := rng.random()) < 0.6:
            self.keep(self.let(f"insertelement {whole}, {part}, i32 {rng.randrange(whole.dwords)}"),
                      whole.dwords, uniform)
        elif roll < 0.85:
            self.accumulate(f"i32 {self.let(f'extractelement {whole}, {self.index(part, whole.dwords)}')}", 1, uniform)
        else:
            index = self.index(self.take(1, True), whole.dwords)
            self.keep(self.let(f"insertelement {whole}, {part}, {index}"), whole.dwords, uniform)

    def buffer(self) -> None:
        rng = self.rng
        descriptor = self.take(4, rng.random() < 0.92)
        if descriptor.uniform and rng.random() < 0.4:
            dwords = rng.choice((1, 2, 4, 8, 16))
            offset = self.take(1, True) if rng.random() < 0.4 else f"i32 {4 * rng.randrange(64)}"
            self.keep(self.let(f"call {vector(dwords)} @llvm.amdgcn.s.buffer.load({descriptor}, {offset}, i32 0)"),
                      dwords, True)
        else:
            result = self.let(f"call <2 x i32> @llvm.amdgcn.raw.buffer.load({descriptor}, {self.sums[1]}, "
                              f"{self.take(1, True)}, i32 0)")
            self.accumulate(f"<2 x i32> {result}", 2)

    def image(self) -> None:
        if not self.has_images:
            return self.buffer()
        descriptor = self.take(8, self.rng.random() < 0.95)
        if self.kind == "amdgpu_ps" and not self.is_cdna:
            text = (f"sample.2d(i32 15, {self.cast(self.sums[1], 'float')}, {self.cast(self.take(), 'float')}, "
                    f"{descriptor}, {self.take(4, True)}, i1 false, i32 0, i32 0)")
        else:
            text = f"load.2d(i32 15, {self.sums[1]}, {self.take()}, {descriptor}, i32 0, i32 0)"
        self.accumulate(f"<4 x float> {self.let(f'call <4 x float> @llvm.amdgcn.image.{text}')}", 4)

    def assembly(self) -> None:
        rng = self.rng
        bank = rng.choice("sssva" if self.is_cdna else "sssv")
        value = self.take(rng.choice((1, 1, 2, 4, 8)), True if bank == "s" else None)
        roll, kind = rng.random(), vector(value.dwords)
        if roll < 0.45:
            self.do(f'call void asm sideeffect "; use $0 $1", "{bank},s"({value}, {self.take(1, True)})')
        elif roll < 0.7:
            constraints = f"={bank},0" if rng.random() < 0.5 else f"=&{bank},{bank}"
            self.keep(self.let(f'call {kind} asm sideeffect "; update $0 $1", "{constraints}"({value})'),
                      value.dwords, bank == "s")
        elif roll < 0.8 and value.dwords > 1:
            self.do(f'call void asm sideeffect "; fixed $0", "{{{bank}[8:{7 + value.dwords}]}}"({value})')
        else:
            first = rng.randrange(12)
            clobbers = [f"~{{{bank}{n}}}" for n in range(first, first + rng.randint(1, 12))]
            self.do(f'call void asm sideeffect "; clobber", "{",".join(clobbers)},~{{vcc}},~{{scc}}"()')

    def cross_lane(self) -> None:
        value = self.take(self.rng.choice((1, 1, 2, 4)), False)
        text = self.rng.choice((f"readfirstlane({value})", f"readlane({value}, {self.take(1, True)})"))
        kind = vector(value.dwords)
        self.accumulate(f"{kind} {self.let(f'call {kind} @llvm.amdgcn.{text}')}", value.dwords, True)
        self.accumulate(f"i64 {self.let(f'call i64 @llvm.amdgcn.ballot(i1 {self.condition(False)})')}", 2, True)

    def whole_wave(self) -> None:
        name = self.let(f"call i32 @llvm.amdgcn.set.inactive({self.take(1, False)}, i32 0)")
        moved = self.let(f"call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {name}, i32 273, i32 15, i32 15, i1 false)")
        # All that an operand depends on runs in whole-wave mode too, so this one is a parameter.
        name = self.let(f"add i32 {self.let(f'add i32 {name}, {moved}')}, %n")
        self.accumulate(f"i32 {self.let(f'call i32 @llvm.amdgcn.strict.wwm(i32 {name})')}")

    def matrix(self) -> None:
        if self.cpu == "gfx900":
            return self.floats()
        dwords = self.rng.choice((4, 4, 16)) if self.is_cdna else 8
        kind = f"<{dwords} x float>"
        addend = f"{kind} zeroinitializer" if self.rng.random() < 0.3 else self.cast(self.take(dwords), kind)
        if self.is_cdna:
            a, b = (self.cast(self.take(), "float") for _ in "ab")
            text = f"mfma.f32.{dwords}x{dwords}x1f32({a}, {b}, {addend}, i32 0, i32 0, i32 0)"
        else:
            width = 8 if self.cpu == "gfx1100" else 4
            a, b = (self.cast(self.take(width), f"<{2 * width} x half>") for _ in "ab")
            text = f"wmma.f32.16x16x16.f16({a}, {b}, {addend})"
        self.accumulate(f"{kind} {self.let(f'call {kind} @llvm.amdgcn.{text}')}", dwords)

    def call_text(self, may_diverge: bool) -> str:
        callee = self.rng.choice(("@near", "@far", ""))
        if not callee:
            target = self.take(2, not may_diverge or self.rng.random() < 0.7)
            callee = self.let(f"inttoptr {self.cast(target, 'i64')} to ptr")
        return (f"call {self.callee_cc} i32 {callee}({self.sums[1]}, i32 inreg {self.take(1, True).name}, "
                f"<4 x i32> inreg {self.take(4, True).name})")

    def call(self) -> None:
        self.accumulate(f"i32 {self.let(self.call_text(True))}")

    def stack(self) -> None:
        slot = self.let(f"getelementptr i32, ptr addrspace(5) %frame, {self.index(self.take(), 32)}")
        self.do(f"store volatile {self.take()}, ptr addrspace(5) {slot}")
