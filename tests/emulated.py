"""What the tests that need build/bin/emulator share."""

import os
from pathlib import Path

from support import FolderTest
from remat import cache, stock
from remat.corpus.jobs import compile_ir
from remat.execute.emulator import DEFAULT, Emulator
from remat.execute.images import write_image
from remat.execute.launch import Launch
from remat.execute.workloads.host import Host

PROGRAM = Path(os.environ.get("REMAT_EMULATOR", DEFAULT))
TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'
# Each thread takes the square root of the input of the thread opposite, through LDS, the stack and a call.
MIRROR = TRIPLE + """
@shared = addrspace(3) global [128 x float] poison
define float @root(float %x) noinline {
  %root = call float @llvm.sqrt(float %x)
  ret float %root
}
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %slot = alloca float, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %value = load float, ptr addrspace(1) %from
  %mine = getelementptr float, ptr addrspace(3) @shared, i32 %id
  store float %value, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = sub i32 127, %id
  %theirs = getelementptr float, ptr addrspace(3) @shared, i32 %other
  %mirrored = load float, ptr addrspace(3) %theirs
  store volatile float %mirrored, ptr addrspace(5) %slot
  %again = load volatile float, ptr addrspace(5) %slot
  %root = call float @root(float %again)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %root, ptr addrspace(1) %to
  ret void
}
"""


class EmulatorTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.emulator = Emulator(PROGRAM, stock.unpack(cache.root() / "stock"))

    def compile(self, ir, cpu):
        return compile_ir([str(self.emulator.tools / "llc")], cpu, ir).assembly

    def link(self, name, ir, cpu="gfx942"):
        return self.emulator.link(self.compile(ir, cpu), cpu, self.folder / name)

    def run_on_host(self, assembly, cpu, prepare):
        """Leaves the launch in `self.launch`, and its input in the file `input`."""
        host = Host(Launch(self.emulator.link(assembly, cpu, self.folder / "k"), "k"), "")
        prepare(host)
        self.launch = host.launch
        write_image(self.folder / "input", host.memory)
        run, = self.emulator.run(host.launch, 100_000, 1, [self.folder / "input"])
        return run, run.failure or host.find_error(run.memory)

    def run_code(self, lines, expected=(), cpu="gfx942", threads=1):
        """Runs the lines, and then the last active thread stores v10 to v13. s[24:25] points there."""
        text = r"\0A\09".join(lines)
        ir = TRIPLE + f"""define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %result = call <4 x i32> asm sideeffect "{text}",
            "={{v[10:13]}},{{s[24:25]}},{{v0}},~{{s[20:23]}},~{{vcc}}"(ptr addrspace(1) %out, i32 %id)
          store <4 x i32> %result, ptr addrspace(1) %out
          ret void
        }}"""

        def prepare(host):
            host.launch.threads = threads, 1, 1
            host.launch.set_arguments([out := host.buffer()])
            if expected:
                host.expect(out, "I", expected)

        return self.run_on_host(self.compile(ir, cpu), cpu, prepare)
