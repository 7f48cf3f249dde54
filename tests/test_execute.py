"""The emulator, and the comparison of two compilers' code with it. These need build/bin/emulator."""

import math
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import FolderTest, write
from remat import cache, stock
from remat.corpus.compare import changed_kernels
from remat.corpus.jobs import compile_ir
from remat.execute.bare import with_descriptor
from remat.execute.emulator import CPUS, DEFAULT, Emulator
from remat.execute.equality import compare_kernel, define_constants
from remat.execute.images import write_image
from remat.execute.irtypes import Types
from remat.execute.launch import Launch
from remat.execute.workloads.host import Host
from remat.ircheck.generate import NO_INPUTS
from remat.own import read_source

PROGRAM = Path(os.environ.get("REMAT_EMULATOR", DEFAULT))
COMPARE = Path(__file__).resolve().parents[1] / "tools/compare"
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
# It reads a dword, has some threads overwrite it, spills two values, and reads the dword again.
SPILLING = TRIPLE + """
define amdgpu_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %out) "amdgpu-agpr-alloc"="0" #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %old = load volatile i32, ptr addrspace(1) %at
  %odd = trunc i32 %id to i1
  br i1 %odd, label %change, label %join
change:
  store volatile i32 77, ptr addrspace(1) %at
  br label %join
join:
  %new = load volatile i32, ptr addrspace(1) %at
  call void asm sideeffect "", "~{v[0:7]}"()
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  %first = insertelement <2 x i32> poison, i32 %old, i32 0
  %both = insertelement <2 x i32> %first, i32 %new, i32 1
  store <2 x i32> %both, ptr addrspace(1) %to
  ret void
}
attributes #0 = { "amdgpu-num-vgpr"="4" }
"""


class EmulatorTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.emulator = Emulator(PROGRAM, stock.unpack(cache.root() / "stock"))

    def compile(self, ir, cpu):
        return compile_ir([str(self.emulator.tools / "llc")], cpu, ir).assembly

    def run_on_host(self, assembly, cpu, prepare):
        host = Host(Launch(self.emulator.link(assembly, cpu, self.folder / "k"), "k"), "")
        prepare(host)
        write_image(self.folder / "input", host.memory)
        run, = self.emulator.run(host.launch, 10_000, 1, [self.folder / "input"])
        return run, run.failure or host.find_error(run.memory)

    def run_code(self, lines, expected=(), cpu="gfx942"):
        """Runs the lines in one thread, and then stores v10 to v13."""
        text = r"\0A".join(lines)
        ir = TRIPLE + f"""define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
          %result = call <4 x i32> asm sideeffect "{text}", "={{v[10:13]}},~{{s[20:23]}},~{{vcc}}"()
          store <4 x i32> %result, ptr addrspace(1) %out
          ret void
        }}"""

        def prepare(host):
            host.launch.threads = 1, 1, 1
            host.launch.set_arguments([out := host.buffer()])
            if expected:
                host.expect(out, "I", expected)

        return self.run_on_host(self.compile(ir, cpu), cpu, prepare)


class ExecutionTest(EmulatorTest):
    def test_waves_share_lds_at_a_barrier_and_call_a_function(self):
        def prepare(host):
            host.launch.threads = 128, 1, 1
            host.launch.set_arguments([host.buffer("f", range(128)), out := host.buffer()])
            host.expect(out, "f", [math.sqrt(127 - n) for n in range(128)], 1e-6)

        for cpu in CPUS:
            with self.subTest(cpu):
                self.assertEqual(self.run_on_host(self.compile(MIRROR, cpu), cpu, prepare)[1], "")

    def test_a_kernel_without_an_os_finds_its_arguments_and_its_stack(self):
        ir = f"""target triple = "amdgcn"
define amdgpu_kernel void @k(i32 inreg %n, ptr addrspace(1) inreg %out) {NO_INPUTS} {{
          %slot = alloca i32, addrspace(5)
          store volatile i32 %n, ptr addrspace(5) %slot
          %again = load volatile i32, ptr addrspace(5) %slot
          store i32 %again, ptr addrspace(1) %out
          ret void
        }}"""

        def prepare(host):
            host.launch.set_arguments([77, out := host.buffer()])
            host.expect(out, "I", [77])

        for cpu in CPUS:
            with self.subTest(cpu):
                assembly = with_descriptor(self.compile(ir, cpu), cpu, Types(ir))
                self.assertEqual(self.run_on_host(assembly, cpu, prepare)[1], "")

    def test_modifiers_select_and_round(self):
        self.assertEqual(self.run_code([
            "v_mov_b32 v10, 0x12f45678",
            "v_mov_b32_sdwa v10, sext(v10) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2",
            "v_mov_b32 v11, 0x40003c00", "v_pk_add_f16 v11, v11, v11 op_sel:[1,0] op_sel_hi:[1,1] neg_hi:[0,1]",
            "v_cvt_f16_f32 v12, 0x477ff000", "v_mul_f32_e64 v13, -|2.0|, -4.0 clamp"],
            [0xfff45678, 0x00004200, 0x7c00, 0x3f800000])[1], "")

    def test_both_halves_of_a_dual_instruction_read_first(self):
        lines = ["v_mov_b32 v10, 1", "v_mov_b32 v11, 2", "v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10"]
        self.assertEqual(self.run_code(lines, [2, 1], "gfx1100")[1], "")

    def test_a_wrong_result_is_an_error(self):
        self.assertRegex(self.run_code(["v_mov_b32 v10, 1"], [2])[1], "is 1, and on the host 2")

    def test_what_it_lacks_is_named(self):
        self.assertIn("lacks 'v_cubeid_f32 v10, v0, v0, v0': unknown opcode",
                      self.run_code(["v_cubeid_f32 v10, v0, v0, v0"])[1])
        self.assertIn("unknown modifier idxen", self.run_code(["buffer_load_dword v10, v0, s[20:23], 0 idxen"])[1])

    def test_a_lone_wave_waits_for_a_load_unless_other_work_hides_it(self):
        load, wait, work = "ds_read_b32 v10, v0", "s_waitcnt lgkmcnt(0)", ["v_mov_b32 v1, 0"] * 5
        early, late = (self.run_code(lines)[0].figures for lines in ([load, *work, wait], [load, wait, *work]))
        self.assertEqual(late["cycles_alone"] - early["cycles_alone"], 5 * 4)
        self.assertEqual(late["cycles_shared"], early["cycles_shared"])


class PlantedFaultTest(EmulatorTest):
    """These faults arise in frame lowering or later, or concern threads, so the lane verifier cannot see them."""

    def difference(self, pattern, replacement):
        right = self.compile(SPILLING, "gfx942")
        wrong, count = re.subn(pattern, replacement, right, 1)
        self.assertEqual(count, 1, right)
        base, new = (self.emulator.link(text, "gfx942", self.folder / name)
                     for name, text in (("base", right), ("new", wrong)))
        verdict = compare_kernel(self.emulator, Types(SPILLING), "k", base, new, budget=5000)
        self.assertEqual(verdict.obstacle, "")
        return verdict

    def test_a_harmless_change_is_equal_and_all_of_it_runs(self):
        verdict = self.difference("\ts_endpgm", "\ts_nop 0\n\ts_endpgm")
        self.assertEqual((verdict.difference, str(verdict.code), str(verdict.spill_code)), ("", "100%", "100%"))

    def test_a_wrong_exec(self):
        self.assertRegex(self.difference(r"\ts_or_b64 exec, .*\n", "").difference, "not written")

    def test_a_wrong_frame_offset(self):
        verdict = self.difference(r"(scratch_load_dword\w* .*?off, off)( offset:\d+)?", r"\1 offset:2")
        self.assertRegex(verdict.difference, "the dword at|outside the stack frame")

    def test_a_stale_load(self):
        self.assertRegex(self.difference(r"(?s)(\ts_and_saveexec.*?)(\tglobal_load_dword [^\n]*\n)",
                                         r"\2\1").difference, "is 0x[0-9a-f]+, not 0x4d")


class UndefinedConstantTest(EmulatorTest):
    """A compiler may store anything in place of `undef`, such as the same register in each run."""
    IR = TRIPLE + """@lds = addrspace(3) global i32 poison
define amdgpu_kernel void @k(ptr addrspace(1) noundef %out) {
      %pair = insertelement <2 x i32> poison, i32 5, i32 0
      %both = insertelement <2 x i32> %pair, i32 undef, i32 1
      store <2 x i32> %both, ptr addrspace(1) %out
      ret void
    }"""

    def difference(self, first, defined):
        def link(name, ir):
            return self.emulator.link(self.compile(ir, "gfx942"), "gfx942", self.folder / name)

        base = link("base", self.IR.replace("i32 undef", "i32 7"))
        new = link("new", self.IR.replace("i32 undef", "i32 8").replace("i32 5", f"i32 {first}"))
        verdict = compare_kernel(self.emulator, Types(self.IR), "k", base, new, 100,
                                 link("defined", define_constants(self.IR)) if defined else None)
        self.assertEqual(verdict.obstacle, "")
        return verdict.difference

    def test_garbage_alone_does_not_show_it(self):
        self.assertIn("is 0x8, not 0x7", self.difference(5, defined=False))

    def test_is_left_out(self):
        self.assertEqual(self.difference(5, defined=True), "")

    def test_does_not_hide_its_neighbour(self):
        self.assertIn("is 0x6, not 0x5", self.difference(6, defined=True))


class MovedComparisonTest(EmulatorTest):
    """The kernel writes nothing that depends on its comparison."""
    COMPARE = "v_cmp_lt_u32 vcc, 7, v0"

    def difference(self, *lines):
        def kernel(name, body):
            ir = TRIPLE + f"""define amdgpu_kernel void @k() {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              call void asm sideeffect "{body}", "{{v0}},~{{vcc}}"(i32 %id)
              ret void
            }}"""
            return ir, self.emulator.link(self.compile(ir, "gfx942"), "gfx942", self.folder / name)

        (ir, base), (_, new) = kernel("base", self.COMPARE), kernel("new", r"\0A".join(lines))
        verdict = compare_kernel(self.emulator, Types(ir), "k", base, new, budget=100)
        self.assertEqual(verdict.obstacle, "")
        return verdict.difference

    def test_fewer_threads_are_equal(self):
        self.assertEqual(self.difference("s_mov_b64 exec, 5", self.COMPARE), "")

    def test_another_operand_is_not(self):
        self.assertIn("other operands", self.difference(self.COMPARE.replace("7", "8")))
        self.assertIn("other operands", self.difference("s_mov_b64 exec, 1", self.COMPARE.replace("7", "8")))


class TypesTest(unittest.TestCase):
    def test_lays_out_arguments(self):
        types = Types('%pair = type { i8, [2 x double] }\ndefine void @k(ptr addrspace(3) align 4 %a, <3 x i32> %b, '
                      'ptr addrspace(4) byref(%pair) initializes((0, 8)) %c) {')
        self.assertEqual([(layout.size, layout.scalars) for layout in types.parameters("k")], [
            (4, {0: "shared"}), (16, {0: "i32", 4: "i32", 8: "i32"}), (24, {0: "i8", 8: "double", 16: "double"})])


class OwnKernelsTest(EmulatorTest):
    def compare(self, *arguments):
        """The new llc is the unpatched one without optimization, so that the code differs."""
        return subprocess.run([sys.executable, "-B", COMPARE, f"--emulator={PROGRAM}", "--flags=",
                               f"--llc='{self.emulator.tools}/llc' -O0", *arguments],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def test_finds_each_cpu_and_goes_on_after_a_bad_file(self):
        write(self.folder / "cache/A/attn.llir", MIRROR)
        write(self.folder / "cache/A/attn.json", '{"target": {"backend": "hip", "arch": "gfx1100"}}')
        write(self.folder / "named.txt", MIRROR.replace("%out) {", '%out) "target-cpu"="gfx942" {'))
        subprocess.run([self.emulator.tools / "opt", self.folder / "named.txt", "-o", self.folder / "b.bc"], check=True)
        write(self.folder / "broken.ll", 'define "target-cpu"="gfx942"')
        write(self.folder / "unnamed.ll", MIRROR)
        done = self.compare(self.folder)
        self.assertEqual(done.returncode, 1)
        for wanted in ("== gfx1100, your kernels: 2 functions", "== gfx942, your kernels: 2 functions",
                       "FAILED gfx942 broken: the base llc rejects it: ", "unnamed.ll: it names no CPU"):
            self.assertIn(wanted, done.stdout)
        self.assertEqual(done.stdout.count("1 equal, 0 different, 0 not executed"), 2)

    def test_an_attribute_of_an_older_release_keeps_its_meaning(self):
        write(self.folder / "k.llir", MIRROR.replace("%out) {", '%out) "denormal-fp-math-f32"="preserve-sign" {'))
        ir = read_source(self.folder / "k.llir", self.emulator.tools / "opt").ir
        self.assertIn(".amdhsa_float_denorm_mode_32 0", self.compile(ir, "gfx942"))

    def test_crlf_and_a_bom_change_nothing(self):
        path = self.folder / "k.ll"
        path.write_text(MIRROR)
        clean = self.compare(path, "--mcpu=gfx90a", "--static")
        path.write_text(MIRROR, "utf-8-sig", newline="\r\n")
        self.assertEqual((clean.returncode, self.compare(path, "--mcpu=gfx90a", "--static").stdout), (0, clean.stdout))

    def test_a_kernel_changes_with_a_function_that_it_calls(self):
        assembly = self.compile(MIRROR, "gfx942")
        self.assertEqual(changed_kernels(assembly, assembly), [])
        self.assertEqual(changed_kernels(assembly, assembly.replace("v_sqrt_f32", "v_rsq_f32")), ["k"])
