"""The statements in which a thread reads the registers of others."""

from __future__ import annotations

from collections.abc import Callable

from .builder import Value, vector
from .statements import Statements

# Two permutations of a quad, a shift of a row, and its mirror.
DPP_CONTROLS = (0xB1, 0x4E, 0x111, 0x140)
SWIZZLES = (0x80B1, 0x041F, 0x401F)


class Threads(Statements):
    """Each reader takes a dword that differs between threads."""

    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        super().__init__(seed, cpu, debug)
        # The names of values that all threads have computed.
        self.in_all_threads: set[str] = set()
        self.has_images = cpu not in ("gfx942", "gfx950", "gfx1250")
        self.has_derivatives = self.kind == "amdgpu_ps" and self.has_images and not self.is_cdna
        self.thread_readers: list[Callable[[Value], None]] = [
            self.read_lane, self.read_lane, self.shuffle, self.matrix,
            *[self.image] * (self.has_images + 5 * self.has_derivatives)]

    def may_read_inactive(self, value: Value) -> bool:
        return not self.is_runnable or self.all_active or value.name in self.in_all_threads

    def read_lane(self, value: Value) -> None:
        rng, call = self.rng, f"readfirstlane({value})"
        if self.may_read_inactive(value) and rng.random() < 0.8:
            lane = self.index(self.take(1, True), 32) if rng.random() < 0.3 else f"i32 {rng.randrange(32)}"
            call = f"readlane({value}, {lane})"
        self.accumulate(self.intrinsic(vector(value.dwords), call), value.dwords, True)

    def vote(self) -> None:
        self.read_lane(self.take(self.rng.choice((1, 2, 4)), False))
        self.accumulate(self.intrinsic("i64", f"ballot(i1 {self.condition(False)})"), 2, True)

    def shuffle(self, value: Value) -> None:
        rng = self.rng
        calls = [f"ds.swizzle({value}, i32 {rng.choice(SWIZZLES)})"]
        if self.cpu != "gfx700":
            calls += [f"update.dpp({self.sums[1]}, {value}, i32 {rng.choice(DPP_CONTROLS)}, i32 15, i32 15, "
                      f"i1 {rng.randrange(2)})", f"ds.{rng.choice(('permute', 'bpermute'))}({self.sums[1]}, {value})"]
        if self.cpu.startswith("gfx1"):
            calls += [f"{name}({self.sums[1]}, {value}, {self.sums[0]}, i32 {rng.getrandbits(31)}, "
                      f"i1 {int(self.may_read_inactive(value))}, i1 0)" for name in ("permlane16", "permlanex16")]
        moved = self.intrinsic("i32", rng.choice(calls))
        if self.kind == "amdgpu_ps":  # a derivative
            moved = self.intrinsic("i32", f"wqm(i32 {self.let(f'sub {moved}, {value.name}')})")
        self.accumulate(moved)

    def whole_wave(self) -> None:
        name = self.let(f"call i32 @llvm.amdgcn.set.inactive({self.take(1, False)}, i32 0)")
        moved = self.let(f"call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {name}, i32 273, i32 15, i32 15, i1 false)")
        # All that an operand depends on runs in whole-wave mode too, so this one is a parameter.
        name = self.let(f"add i32 {self.let(f'add i32 {name}, {moved}')}, %n")
        self.accumulate(self.intrinsic("i32", f"strict.wwm(i32 {name})"))

    def matrix(self, value: Value) -> None:
        """It writes all threads too, so it can be executed only where they are active."""
        if not (self.is_cdna or self.cpu in ("gfx1100", "gfx1201")) or (self.is_runnable and not self.all_active):
            return self.shuffle(value)
        dwords = self.rng.choice((4, 4, 16)) if self.is_cdna else 8
        kind = f"<{dwords} x float>"
        addend = f"{kind} zeroinitializer" if self.rng.random() < 0.3 else self.cast(self.take(dwords), kind)
        if self.is_cdna:
            a, b = self.cast(value, "float"), self.cast(self.take(), "float")
            call = f"mfma.f32.{dwords}x{dwords}x1f32({a}, {b}, {addend}, i32 0, i32 0, i32 0)"
        else:
            width = 8 if self.cpu == "gfx1100" else 4
            row = Value(self.let(f"insertelement {self.take(width)}, {value}, i32 0"), width, False)
            a, b = (self.cast(factor, f"<{2 * width} x half>") for factor in (row, self.take(width)))
            call = f"wmma.f32.16x16x16.f16({a}, {b}, {addend})"
        self.accumulate(self.intrinsic(kind, call), dwords)

    def image(self, value: Value) -> None:
        """A descriptor that differs between threads needs a waterfall loop."""
        descriptor = self.take(8, self.rng.random() < (0.5 if self.has_derivatives else 0.9))
        if self.has_derivatives:
            call = (f"sample.2d(i32 15, {self.cast(value, 'float')}, {self.cast(self.take(), 'float')}, "
                    f"{descriptor}, {self.take(4, True)}, i1 false, i32 0, i32 0)")
        else:
            call = f"load.2d(i32 15, {value}, {self.take()}, {descriptor}, i32 0, i32 0)"
        self.accumulate(self.intrinsic("<4 x float>", f"image.{call}"), 4)

    def read_other_threads(self) -> None:
        self.rng.choice(self.thread_readers)(self.take(1, False))
