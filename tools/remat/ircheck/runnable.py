"""Writes a random kernel that can be executed: it ends, and uses no value that is undefined."""

from __future__ import annotations

from .generate import BARE, HSA, Generator, table

# Without flat scratch, stock LLVM has a kernel pass inreg arguments from s0 on, where the callee expects the
# scratch descriptor.
MISPLACES_INREG = ("gfx900", "gfx90a")
# The callees really overwrite some of the registers that a call may.
OVERWRITE = ('  call void asm sideeffect "s_mov_b64 s[{0}:{1}], -7\\0Av_mov_b32 v{0}, -9", '
             '"~{{s{0}}},~{{s{1}}},~{{v{0}}}"()')
CALLER = """\
define amdgpu_kernel void @caller({parameters}) #1 {{
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call i32 @f({arguments})
  store volatile i32 %result, ptr addrspace(1) %out
  ret void
}}
"""


class RunnableGenerator(Generator):
    is_runnable = True

    def __init__(self, seed: str, cpu: str, debug: bool) -> None:
        self.kinds = ("amdgpu_kernel",) * 3 + ("ccc",) * (cpu not in MISPLACES_INREG)
        super().__init__(seed, cpu, debug)

    def triples(self) -> tuple[str, ...]:
        return HSA, BARE

    def lacks_inputs(self) -> bool:
        """Without an OS, nothing tells which inputs a kernel expects."""
        return self.triple == BARE or super().lacks_inputs()

    def preamble(self) -> str:
        """The callees keep all hidden inputs. Stock's code for an indirect call passes inreg arguments above those,
        where a callee without them would read garbage."""
        return "".join([
            *(f"@table{n} = weak {visibility} addrspace(4) constant [256 x i32] [{table(256)}], align {64 >> 2 * n}\n"
              for n, visibility in enumerate(("hidden", "hidden", "default"))),
            self.callee("weak hidden", "near", "", OVERWRITE.format(4, 5)),
            self.callee("weak", "far", "", OVERWRITE.format(18, 19))])

    def module(self, size: int) -> str:
        text = super().module(size)
        if self.kind != "amdgpu_kernel":
            text += CALLER.format(parameters=self.signature.replace("inreg ", "").removesuffix(", i32 %thread"),
                                  arguments=self.signature)
        return text
