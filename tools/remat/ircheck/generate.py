"""Writes one seeded random function. It is only for compiling: addresses and trip counts are arbitrary."""

from __future__ import annotations

from collections.abc import Sequence

from .builder import CONSTANT, CONSTANT32, GLOBAL, Value, vector
from .statements import Statements

CPUS = ("gfx900", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
NO_INPUTS = " ".join(f'"amdgpu-no-{name}"' for name in (
    "dispatch-ptr", "queue-ptr", "implicitarg-ptr", "dispatch-id", "workgroup-id-y", "workgroup-id-z",
    "cluster-id-y", "cluster-id-z", "workitem-id-y", "workitem-id-z", "lds-kernel-id"))
PREAMBLE = """\
@table0 = internal addrspace(4) constant [64 x i32] [{words}], align 64
@table1 = external hidden addrspace(4) constant [256 x i32], align 16
@table2 = external addrspace(4) constant [256 x i32], align 4
declare hidden {cc} i32 @near(i32, i32 inreg, <4 x i32> inreg)
declare {cc} i32 @far(i32, i32 inreg, <4 x i32> inreg)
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


class Generator(Statements):
    def join(self, block: str, edges: Sequence[tuple[str, list[Value]]], uniform: bool) -> list[Value]:
        """Starts `block`, with a phi for each value that the edges carry. The first two are the sums."""
        self.start(block)
        merged = []
        for column in zip(*(values for _, values in edges)):
            inputs = ", ".join(f"[ {value.name}, %{source} ]" for value, (source, _) in zip(column, edges))
            merged.append(Value(self.let(f"phi {vector(column[0].dwords)} {inputs}"), column[0].dwords,
                                uniform and all(value.uniform for value in column)))
        self.sums = merged[:2]
        if not merged[0].uniform:
            self.sums[0] = Value(self.let(f"call i32 @llvm.amdgcn.readfirstlane({merged[0]})"), 1, True)
        return [self.keep(value.name, value.dwords, value.uniform) for value in merged[2:]]

    def branch(self, size: int, depth: int) -> None:
        rng = self.rng
        uniform, arms = rng.random() < 0.5, [self.fresh("arm") for _ in range(rng.choice((1, 1, 2, 2, 3)))]
        end, dwords = self.fresh("join"), rng.choice((1, 2, 4, 8))
        edges = [(self.block, [*self.sums, self.take(dwords, True)])] if len(arms) == 1 else []
        if len(arms) == 3:
            self.do(f"switch {self.sums[not uniform]}, label %{arms[0]} "
                    f"[ i32 3, label %{arms[1]} i32 9, label %{arms[2]} ]")
        else:
            self.do(f"br i1 {self.condition(uniform)}, label %{arms[0]}, label %{(*arms, end)[1]}")
        scope, sums = len(self.values), self.sums
        for arm in arms:
            self.start(arm)
            self.sums = list(sums)
            self.sequence(max(1, size // len(arms)), depth + 1)
            result = self.take(dwords, True) if rng.random() < 0.9 else Value("poison", dwords, True)
            edges.append((self.block, [*self.sums, result]))
            self.do(f"br label %{end}")
            del self.values[scope:]
        self.join(end, edges, uniform)

    def repeats(self, uniform: bool, before: str, header: str) -> str:
        """The condition for another trip round the loop that is entered from the block `before`."""
        return self.condition(uniform)

    def loop(self, size: int, depth: int) -> None:
        uniform = self.rng.random() < 0.65
        header, latch, end = self.fresh("loop"), self.fresh("latch"), self.fresh("exit")
        carried = self.take(self.rng.choice((1, 2, 4, 8)))
        first = [*self.sums, carried]
        again = [Value(self.fresh(), value.dwords, value.uniform) for value in first]
        self.do(f"br label %{header}")
        scope, before = len(self.values), self.block
        carried, = self.join(header, [(before, first), (latch, again)], True)
        self.sequence(size - size // 2, depth + 1)
        exits = []
        if self.rng.random() < 0.3:
            exits.append((self.block, [*self.sums, carried]))
            rest = self.fresh("rest")
            self.do(f"br i1 {self.condition(uniform)}, label %{end}, label %{rest}")
            self.start(rest)
        self.sequence(size // 2, depth + 1)
        self.do(f"br label %{latch}")
        self.start(latch)
        step = self.take(1, True)
        for new, old in zip(again, self.sums):
            self.do(f"{new.name} = add {old}, {step.name}")
        if carried.dwords == 1:
            self.do(f"{again[2].name} = xor {carried}, {step.name}")
        else:
            self.do(f"{again[2].name} = insertelement {carried}, {again[0]}, i32 1")
        self.sums = again[:2]
        self.do(f"br i1 {self.repeats(uniform, before, header)}, label %{header}, label %{end}")
        del self.values[scope:]
        self.join(end, [*exits, (latch, again)], uniform)

    def sequence(self, size: int, depth: int) -> None:
        rng = self.rng
        while size > 0:
            if depth < 4 and size > 1 and rng.random() < 0.3:
                part = rng.randint(2, max(2, size * 2 // 3))
                rng.choice((self.branch, self.loop))(part, depth)
                size -= part
            else:
                self.statement()
                size -= 1

    def budget(self, few_vgprs: bool) -> str:
        rng, attributes = self.rng, []
        if rng.random() < 0.7:
            attributes.append(f'"amdgpu-num-sgpr"="{rng.choice((40, 42, 44, 48, 48, 56, 64, 80))}"')
        roll, vgprs, waves = rng.random(), rng.choice((24, 32, 40, 48, 64)), rng.choice((6, 8))
        if few_vgprs:
            # On CDNA, the attribute grants as many AGPRs again.
            attributes.append(f'"amdgpu-num-vgpr"="{rng.choice((24, 32)) - 8 * self.is_cdna}"')
        elif roll < 0.4:
            attributes.append(f'"amdgpu-num-vgpr"="{vgprs}"')
        elif roll < 0.6:
            attributes.append(f'"amdgpu-waves-per-eu"="{waves},{waves}"')
        return " ".join(attributes)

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
        scalar = "inreg " if not is_kernel or (self.cpu in ("gfx942", "gfx950") and rng.random() < 0.3) else ""
        space = CONSTANT32 if self.is_pal and rng.random() < 0.4 else rng.choice((CONSTANT, CONSTANT, GLOBAL))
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

    def body(self, size: int, returned: str, has_offsets: bool) -> None:
        rng = self.rng
        if any(action == self.stack for action, _ in self.menu):
            self.do("%frame = alloca [32 x i32], addrspace(5)")
        if self.kind == "amdgpu_kernel":
            self.do("%thread = call i32 @llvm.amdgcn.workitem.id.x()")
        self.sums = [Value("%n", 1, True), self.keep("%thread", 1, False)]
        if rng.random() < 0.6:
            self.read_record()
        for _ in range(rng.randint(4, 14)):
            self.load()
        for _ in range(rng.choice((0, 0, 3, 6))):
            self.vector_load()
        if has_offsets:
            self.offsets()
        if has_scalars := rng.random() < 0.4:
            self.strides()
            self.bounds()
            self.menu.append((self.gather_scalars, 2))
        self.sequence(size, 0)
        if has_scalars:
            self.gather_scalars()
        if has_offsets:
            self.gather_sum()
        for _ in range(rng.randint(1, 6)):
            self.arithmetic()
        total = self.let(f"add {self.sums[0]}, {self.sums[1].name}")
        self.do(f"store volatile i32 {total}, {GLOBAL} %out")
        if returned == "i32" and rng.random() < 0.3:
            total = self.let(f"tail {self.call_text(False)}")
        self.do("ret void" if returned == "void" else f"ret i32 {total}")

    def preamble(self) -> str:
        return PREAMBLE.format(words=table(64), cc=self.callee_cc)

    def module(self, size: int) -> str:
        """`size` counts statements."""
        rng = self.rng
        returned = "i32" if self.kind == self.callee_cc else "void"
        self.start("entry")
        self.signature = ", ".join(self.parameters())
        has_offsets = rng.random() < 0.4
        self.body(size, returned, has_offsets)
        # Without a small budget, offsets may stand in the way of a wave.
        few_vgprs = has_offsets and rng.random() < 0.75
        budget = self.budget(few_vgprs) if few_vgprs or rng.random() < 2 / 3 else ""
        inputs = NO_INPUTS if rng.random() < 0.6 else ""
        return "\n".join([
            f'target triple = "amdgcn-amd-{"amdpal" if self.is_pal else "amdhsa"}"',
            self.preamble(),
            f"define {self.kind} {returned} @f({self.signature}) #0 {'!dbg !5 ' * bool(self.debug_rng)}{{",
            *self.lines, "}",
            f'attributes #0 = {{ nounwind "amdgpu-flat-work-group-size"="1,256" {budget} {inputs} }}',
            "!0 = !{}", *([DEBUG_INFO, *self.variables] if self.debug_rng else []), ""])
