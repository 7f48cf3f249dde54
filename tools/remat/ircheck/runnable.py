"""Writes a random kernel that can be executed: it ends, and uses no value that is undefined."""

from __future__ import annotations

import re

from .builder import Value, vector
from .generate import Generator, table

MOST_TRIPS = 3
# The functions really overwrite some of the registers that a call may.
CALLEE = """\
define {linkage} i32 @{name}(i32 %x, i32 {inreg} %y, <4 x i32> {inreg} %z) noinline nounwind {{
  call void asm sideeffect "s_mov_b64 s[{first}:{last}], -7\\0Av_mov_b32 v{first}, -9", \
"~{{s{first}}},~{{s{last}}},~{{v{first}}}"()
  %part = extractelement <4 x i32> %z, i32 {lane}
  %product = mul i32 %x, %y
  %result = xor i32 %product, %part
  ret i32 %result
}}
"""
CALLER = """\
define amdgpu_kernel void @caller({parameters}) "amdgpu-flat-work-group-size"="1,256" {{
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call i32 @f({arguments})
  store volatile i32 %result, ptr addrspace(1) %out
  ret void
}}
"""


class RunnableGenerator(Generator):
    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        # Without flat scratch, LLVM's instruction selection has a kernel pass inreg arguments from s0 on,
        # where the callee expects the scratch descriptor. No result of such a call could be compared.
        self.inreg = "" if cpu in ("gfx900", "gfx90a") else "inreg"
        self.kinds = ("amdgpu_kernel", "amdgpu_kernel", *["ccc"] * bool(self.inreg))
        super().__init__(seed, cpu, debug)

    def index(self, value: Value, length: int) -> Value:
        return Value(self.let(f"and {value}, {length - 1}"), 1, value.uniform)

    def repeats(self, uniform: bool, before: str, header: str) -> str:
        trips, more = self.fresh(), self.fresh()
        self.lines.insert(self.lines.index(f"{header}:") + 1,
                          f"  {trips} = phi i32 [ 1, %{before} ], [ {more}, %{self.block} ]")
        self.do(f"{more} = add i32 {trips}, 1")
        limit = self.let(f"select i1 {self.condition(uniform)}, i32 {MOST_TRIPS}, i32 {MOST_TRIPS - 1}")
        return self.let(f"icmp ult i32 {trips}, {limit}")

    def cross_lane(self) -> None:
        """Any thread but the first active one may hold garbage."""
        value = self.take(self.rng.choice((1, 1, 2, 4)), False)
        kind = vector(value.dwords)
        self.accumulate(f"{kind} {self.let(f'call {kind} @llvm.amdgcn.readfirstlane({value})')}", value.dwords, True)

    def matrix(self) -> None:
        """It reads all threads, and only in the first block are they sure to be active."""
        if self.block == "entry":
            super().matrix()
        else:
            self.floats()

    def call_text(self, may_diverge: bool) -> str:
        callee = self.rng.choice(("@near", "@far", ""))
        if not callee:
            uniform = not may_diverge or self.rng.random() < 0.7
            callee = self.let(f"select i1 {self.condition(uniform)}, ptr @near, ptr @far")
        return (f"call i32 {callee}({self.sums[1]}, i32 {self.inreg} {self.take(1, True).name}, "
                f"<4 x i32> {self.inreg} {self.take(4, True).name})")

    def preamble(self) -> str:
        return "".join([
            *(f"@table{n} = weak {visibility} addrspace(4) constant [256 x i32] [{table(256)}], align {64 >> 2 * n}\n"
              for n, visibility in enumerate(("hidden", "hidden", "default"))),
            CALLEE.format(linkage="weak hidden", name="near", first=4, last=5, lane=1, inreg=self.inreg),
            CALLEE.format(linkage="weak", name="far", first=18, last=19, lane=3, inreg=self.inreg)])

    def module(self, size: int) -> str:
        # The assembly does nothing, so its result is defined only if that is tied to the source.
        text = re.sub(r'"=&(\w),\w"', r'"=\1,0"', super().module(size)).replace("poison", "zeroinitializer")
        if self.kind != "amdgpu_kernel":
            text += CALLER.format(parameters=self.signature.replace("inreg ", "").removesuffix(", i32 %thread"),
                                  arguments=self.signature)
        return text
