"""The plain statements of a random function."""

from __future__ import annotations

from .builder import CONSTANT, GLOBAL, Value, vector
from .flow import Flow

# Calling conventions, repeated by their weight.
KINDS = ("amdgpu_kernel",) * 6 + ("ccc", "ccc", "amdgpu_gfx", "amdgpu_cs") + ("amdgpu_ps",) * 3


class Statements(Flow):
    kinds: tuple[str, ...] = KINDS
    callees: tuple[str, ...] = ("@near", "@far", "@inner", "@inner")

    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        super().__init__(seed, debug)
        self.cpu = cpu
        self.kind = self.rng.choice(self.kinds)
        self.is_cdna = cpu in ("gfx90a", "gfx942", "gfx950")
        self.is_graphics = self.kind in ("amdgpu_gfx", "amdgpu_ps", "amdgpu_cs")
        self.callee_cc = "amdgpu_gfx" if self.is_graphics else "ccc"
        self.inreg = self.rng.choice(("inreg ", "inreg ", ""))
        # The address spaces and names of the pointers to data that never changes.
        self.bases: list[tuple[str, str]] = []
        # The pointers to the fields of %record that do change, with their sizes.
        self.mutable: list[tuple[str, int]] = []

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

    def look_up(self) -> None:
        """Indexes a constant table by a variable. Some even elements are poison, and the index is odd."""
        rng = self.rng
        length, uniform = rng.choice((4, 8, 16, 16)), rng.random() < 0.8
        elements = ", ".join(f"i32 {'poison' if n % 2 == 0 and rng.random() < 0.6 else rng.randrange(999)}"
                             for n in range(length))
        index = self.let(f"or {self.index(self.sums[not uniform], length)}, 1")
        element = self.let(f"extractelement {vector(length)} <{elements}>, i32 {index}")
        self.add_to_sum(Value(element, 1, uniform and rng.random() < 0.3))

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

    def assembly(self) -> None:
        rng = self.rng
        bank = rng.choice("sssva" if self.is_cdna else "sssv")
        value = self.take(rng.choice((1, 1, 2, 4, 8)), True if bank == "s" else None)
        roll, kind = rng.random(), vector(value.dwords)
        if roll < 0.45:
            self.do(f'call void asm sideeffect "; use $0 $1", "{bank},s"({value}, {self.take(1, True)})')
        elif roll < 0.7:
            # The assembly does nothing, so its result is defined only if that is tied to the source.
            constraints = f"={bank},0" if self.is_runnable or rng.random() < 0.5 else f"=&{bank},{bank}"
            self.keep(self.let(f'call {kind} asm sideeffect "; update $0 $1", "{constraints}"({value})'),
                      value.dwords, bank == "s")
        elif roll < 0.8 and value.dwords > 1:
            self.do(f'call void asm sideeffect "; fixed $0", "{{{bank}[8:{7 + value.dwords}]}}"({value})')
        else:
            first = rng.randrange(12)
            clobbers = [f"~{{{bank}{n}}}" for n in range(first, first + rng.randint(1, 12))]
            self.do(f'call void asm sideeffect "; clobber", "{",".join(clobbers)},~{{vcc}},~{{scc}}"()')

    def call_text(self, may_diverge: bool) -> str:
        callee = self.rng.choice((*self.callees, ""))
        uniform = not may_diverge or self.rng.random() < 0.7
        if not callee and self.is_runnable:
            callee = self.let(f"select i1 {self.condition(uniform)}, ptr @near, ptr @far")
        elif not callee:
            callee = self.let(f"inttoptr {self.cast(self.take(2, uniform), 'i64')} to ptr")
        return (f"call {self.callee_cc} i32 {callee}({self.sums[1]}, i32 {self.inreg}{self.take(1, True).name}, "
                f"<4 x i32> {self.inreg}{self.take(4, True).name})")

    def call(self) -> None:
        self.accumulate(f"i32 {self.let(self.call_text(True))}")

    def stack(self) -> None:
        slot = self.let(f"getelementptr i32, ptr addrspace(5) %frame, {self.index(self.take(), 32)}")
        self.do(f"store volatile {self.take()}, ptr addrspace(5) {slot}")
