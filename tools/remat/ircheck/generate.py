"""Writes one seeded random function. It is only for compiling: addresses and trip counts are arbitrary."""

from __future__ import annotations

from .builder import CONSTANT, CONSTANT32, GLOBAL, THREAD, Value, vector
from .flow import Step
from .pressure import Pressure

CPUS = ("gfx900", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
NO_INPUTS = " ".join(f'"amdgpu-no-{name}"' for name in (
    "dispatch-ptr", "queue-ptr", "implicitarg-ptr", "dispatch-id", "workgroup-id-y", "workgroup-id-z",
    "cluster-id-y", "cluster-id-z", "workitem-id-y", "workitem-id-z", "lds-kernel-id"))
HSA, PAL, BARE = "amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn"
PREAMBLE = """\
@table0 = internal addrspace(4) constant [64 x i32] [{words}], align 64
@table1 = external hidden addrspace(4) constant [256 x i32], align 16
@table2 = external addrspace(4) constant [256 x i32], align 4
declare hidden {cc} i32 @near(i32, i32 {inreg}, <4 x i32> {inreg})
declare {cc} i32 @far(i32, i32 {inreg}, <4 x i32> {inreg})
"""
CALLEE = """\
define {linkage} {cc} i32 @{name}(i32 %x, i32 {inreg}%y, <4 x i32> {inreg}%z) noinline nounwind {attributes} {{
{body}
  %part = extractelement <4 x i32> %z, i32 {lane}
  %product = mul i32 %x, %y
  %result = xor i32 %product, %part
  ret i32 %result
}}
"""
DEBUG_INFO = """\
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, isOptimized: true, emissionKind: FullDebug)
!2 = !DIFile(filename: "f.c", directory: ".")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !DISubroutineType(types: !0)
!5 = distinct !DISubprogram(name: "f", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition | DISPFlagOptimized)"""
# With the pointers and %n, these stay below the stack pointer in s32.
MOST_SGPR_ARGUMENTS = 24


def table(length: int) -> str:
    return ", ".join(f"i32 {n * n * 7919}" for n in range(length))


class Generator(Pressure):
    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        super().__init__(seed, cpu, debug)
        self.triple = self.rng.choice(self.triples())
        self.returned = "i32" if self.kind == self.callee_cc else "void"
        self.signature = ""

    def triples(self) -> tuple[str, ...]:
        return (PAL, PAL, PAL, BARE) if self.is_graphics else (HSA, HSA, HSA, BARE, BARE, PAL)

    def argument_sizes(self) -> list[int]:
        rng = self.rng
        if self.kind == "amdgpu_kernel":
            return rng.choices((1, 1, 2, 3, 4, 8, 16), k=rng.randint(0, 14))
        sizes = rng.choices((1, 1, 2, 4), k=rng.choice((rng.randint(0, 2), MOST_SGPR_ARGUMENTS)))
        while sum(sizes) > MOST_SGPR_ARGUMENTS:
            sizes.pop()
        return sizes

    def parameters(self) -> list[str]:
        rng = self.rng
        is_kernel = self.kind == "amdgpu_kernel"
        scalar = "inreg " if not is_kernel or (self.is_cdna and rng.random() < 0.6) else ""
        space = CONSTANT32 if self.is_graphics and rng.random() < 0.4 else rng.choice((CONSTANT, CONSTANT, GLOBAL))
        known = "dereferenceable(4096) " if rng.random() < 0.8 else ""
        result = [f"{GLOBAL} {scalar}%out", f"{space} {scalar}{known}%data", f"i32 {scalar}%n",
                  f"{GLOBAL} {scalar}{known}%record"]
        self.bases += [(space, "%data")] * 3 + [(CONSTANT, f"@table{n}") for n in range(3) if rng.random() < 0.4]
        self.keep("%n", 1, True)
        for number, dwords in enumerate(self.argument_sizes()):
            result.append(f"{vector(dwords)} {scalar}%a{number}")
            self.keep(f"%a{number}", dwords, True)
        if not is_kernel:
            result.append("i32 %thread")
        elif rng.random() < 0.4:
            result.append(f"{CONSTANT} byref([256 x i32]) align 64 %struct")
            self.bases += [(CONSTANT, "%struct")] * 2
        return result

    def leave(self) -> None:
        total = self.let(f"add {self.sums[0]}, {self.sums[1].name}")
        index = THREAD if self.rng.random() < 0.85 else None
        self.do(f"store volatile i32 {total}, {self.address(GLOBAL, '%out', index, 0)}")
        if self.returned == "i32" and self.rng.random() < 0.3:
            total = self.let(f"tail {self.call_text(False)}")
        self.do("ret void" if self.returned == "void" else f"ret i32 {total}")

    def steps(self, size: int) -> list[Step]:
        """Episodes, which may overlap, with `size` other statements among them at most."""
        rng = self.rng
        # Each function has only some of the features, so that each of them can dominate.
        optional: list[tuple[Step, int]] = [
            (self.load, 3), (self.wide_constant, 2), (self.buffer, 3), (self.assembly, 3), (self.vote, 1),
            (self.whole_wave, 1), (self.read_other_threads, 3), (self.call, 3), (self.bytes, 2), (self.reshape, 2),
            (self.vector_load, 2), (self.look_up, 1), (self.stack, 1), (self.floats, 1), (self.overwrite, 2),
            (self.synchronize, 1)]
        actions, weights = zip((self.arithmetic, 4), (self.store, 2), *(one for one in optional if rng.random() < 0.5))
        steps: list[Step] = []
        for _ in range(rng.randint(1, 3)):
            at = len(steps) if rng.random() < 0.7 else rng.randint(0, len(steps))
            steps[at:at] = self.episode()
        for step in rng.choices(actions, weights, k=rng.choice((size // 4, size))):
            steps.insert(rng.randint(0, len(steps)), step)
        return steps

    def body(self, size: int) -> None:
        rng, steps = self.rng, self.steps(size)
        if self.stack in steps:
            self.do("%frame = alloca [32 x i32], addrspace(5)")
        if self.kind == "amdgpu_kernel":
            self.do("%thread = call i32 @llvm.amdgcn.workitem.id.x()")
        self.sums = [Value("%n", 1, True), self.keep("%thread", 1, False)]
        if rng.random() < 0.6:
            self.read_record()
        for _ in range(rng.randint(2, 14)):
            self.load()
        for _ in range(rng.choice((0, 0, 0, 3, 6))):
            self.vector_load()
        self.nest(steps)
        for _ in range(rng.randint(1, 6)):
            self.arithmetic()
        self.leave()

    def callee(self, linkage: str, name: str, attributes: str, body: str) -> str:
        return CALLEE.format(linkage=linkage, cc=self.callee_cc, name=name, inreg=self.inreg, attributes=attributes,
                             body=body, lane=self.rng.randrange(4))

    def inner(self) -> str:
        """llc knows which registers this callee takes, and has it save none. It takes up to all SGPRs."""
        pairs = range(self.rng.choice((2, 20, 50, 50, 50)))
        return self.callee("internal", "inner", "norecurse #1", "\n".join([
            *(f'  %p{n} = call i64 asm sideeffect "s_mov_b64 $0, -7", "=s"()' for n in pairs),
            *(f'  call void asm sideeffect "; pin $0", "s"(i64 %p{n})' for n in pairs)]))

    def preamble(self) -> str:
        return PREAMBLE.format(words=table(64), cc=self.callee_cc, inreg=self.inreg)

    def lacks_inputs(self) -> bool:
        return self.rng.random() < 0.6

    def module(self, size: int) -> str:
        self.start("entry")
        self.signature = ", ".join(self.parameters())
        self.body(size)
        inputs = NO_INPUTS * self.lacks_inputs()
        return "\n".join([
            f'target triple = "{self.triple}"', self.preamble(),
            f"define {self.kind} {self.returned} @f({self.signature}) #0 {'!dbg !5 ' * bool(self.debug_rng)}{{",
            *self.lines, "}", self.inner() * any("@inner" in line for line in self.lines),
            f"attributes #0 = {{ nounwind {self.budget.attributes} {inputs} }}",
            f"attributes #1 = {{ {self.budget.attributes.split()[0]} {inputs} }}",
            "!0 = !{}", *([DEBUG_INFO, *self.variables] if self.debug_rng else []), ""])
