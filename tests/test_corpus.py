"""What the corpus scripts read from llc's output."""

import contextlib
import io
import re
import sys
import unittest

from support import FolderTest, write
from remat import cache, stock
from remat.corpus.assembly import classify, mark_each_spill
from remat.corpus.compilers import CONTRACT, Compiler
from remat.corpus.jobs import attempt_all, compile_ir
from remat.corpus.make import PROGRAMS, File
from remat.corpus.measure import measure
from remat.corpus.memo import Memo
from remat.corpus.verify import tighten, verify
from remat.process import Error
from remat.target import count_workgroups

ASSEMBLY = """\
; -- Begin function k
\tv_writelane_b32 v1, s4, 0
\tv_writelane_b32 v1, s5, 1
.LBB0_1: ; =>This Inner Loop Header: Depth=1
\tv_readlane_b32 s4, v1, 0
\tv_readlane_b32 s5, v1, 1
\ts_load_dword s6, s[0:1], 0x0
\ts_cmp_eq_u32 s4, s6
\ts_cbranch_scc1 .LBB0_1
; %bb.2:
\ts_endpgm
.Lfunc_end0:
; codeLenInByte = 52
; Occupancy: 8
"""
# It has nothing on its stack but spills.
SPILLING = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-num-vgpr"="40" "amdgpu-agpr-alloc"="0" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <32 x i32>, ptr addrspace(1) %p, i32 %id
  %value = call <32 x i32> asm sideeffect "", "=v"()
  %other = call <32 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v"(<32 x i32> %value)
  call void asm sideeffect "", "v"(<32 x i32> %other)
  store i32 0, ptr addrspace(1) %at
  ret void
}
"""


class CounterTest(unittest.TestCase):
    def test_counts_each_instruction_of_a_clause(self):
        llc = [str(stock.unpack(cache.root() / "stock") / "llc")]
        for cpu in ("gfx900", "gfx942", "gfx1100", "gfx1201"):
            with self.subTest(cpu):
                # On gfx942 the attribute counts twice.
                assembly = compile_ir(llc, cpu, SPILLING.replace("40", "20" if cpu == "gfx942" else "40")).assembly
                accesses = re.findall(r"(?m)^\t(?:scratch|buffer)_(?:load|store)", assembly)
                self.assertGreaterEqual(len(accesses), 16)
                self.assertEqual(cpu.startswith("gfx1"), bool(re.search("s_clause.*Folded", assembly)))
                self.assertEqual(measure(assembly, cpu)["k"]["scratch_insts"], len(accesses))

    def test_a_clause_can_access_an_array_too(self):
        lines = ["\ts_clause 0x2 ; 12-byte Folded Reload", "\tscratch_load_b32 v1, v0, off", "\t.loc 1 2 3",
                 "\tscratch_load_b64 v[2:3], off, off offset:8", "\tscratch_load_b32 v4, off, s32",
                 "\tscratch_load_b32 v5, off, off"]
        self.assertEqual([classify(line) for line in mark_each_spill("\n".join(lines)).split("\n")],
                         [None, None, None, "scratch", "scratch", None])


class OccupancyTest(unittest.TestCase):
    def test_only_whole_workgroups_run(self):
        self.assertEqual([count_workgroups("gfx942", waves, 8, 0) for waves in (2, 3, 4)], [1, 1, 2])

    def test_lds_limits_them(self):
        self.assertEqual([count_workgroups(cpu, 3, 4, 32 << 10) for cpu in ("gfx942", "gfx950", "gfx1100")], [2, 3, 3])


class MeasureTest(unittest.TestCase):
    def test_counts_a_restore_that_nothing_reads(self):
        figures = measure(ASSEMBLY, "gfx900")["k"]
        self.assertEqual((figures["lane_insts"], figures["sgpr_restored"], figures["sgpr_unread"]), (4, 2, 1))

    def test_a_loop_ends_with_its_blocks(self):
        figures = measure(ASSEMBLY, "gfx900")["k"]
        self.assertEqual((figures["loop_insts"], figures["lane_in_loops"], figures["sloads_in_loops"]), (5, 2, 1))

    def test_rejects_output_that_is_not_assembly(self):
        with self.assertRaisesRegex(Error, "no commented AMDGPU assembly"):
            measure("\x7fELF", "gfx900")

    def test_tightens_kernels_only(self):
        self.assertIn("amdgpu-num-sgpr", tighten("define amdgpu_kernel void @k(i32 %x) #0 {\n}"))
        self.assertNotIn("amdgpu-num-sgpr", tighten("define void @f(i32 %x) #0 {\n}"))

    def test_a_kernel_that_does_not_fit_gets_more_vgprs(self):
        ir = "define amdgpu_kernel void @a() {\n}\ndefine amdgpu_kernel void @b() {\n}\n"
        self.assertRegex(tighten(ir, ["b"]), r'(?s)@a.*vgpr"="8".*@b.*vgpr"="40"')
        with self.assertRaisesRegex(Error, "b does not fit"):
            tighten(ir, ["b"] * 3)


class PeerTest(FolderTest):
    ECHO = [sys.executable, "-c", "import sys, time; print(sys.stdin.read(), *sys.argv[1:], time.time_ns())"]

    def test_triton_contracts(self):
        self.assertEqual([CONTRACT in File(program, "gfx942", self.folder).options for program in PROGRAMS[:3]],
                         [True, True, False])

    def test_main_gets_bitcode_with_flags_in_place_of_the_option(self):
        writer = [sys.executable, "-c", "print('bitcode of', input())"]
        output = Compiler("main", self.ECHO, "", writer).compile("  %1 = fmul nnan float", "gfx942", [CONTRACT], Memo())
        self.assertRegex(output, r"bitcode of +%1 = fmul contract nnan float\s+-mcpu=gfx942 \d")

    def test_only_the_code_of_a_package_is_kept(self):
        def outputs(*runs):
            return len({Compiler("c", self.ECHO, version).compile(ir, "gfx942", [], Memo(self.folder))
                        for version, ir in runs})

        self.assertEqual(outputs(("1", "a"), ("1", "a")), 1)
        self.assertEqual(outputs(("1", "a"), ("2", "a"), ("1", "b"), ("", "a"), ("", "a")), 5)

    def test_a_fault_with_one_file_loses_no_other(self):
        (_, first), (_, second) = attempt_all([0, 4], lambda number: 8 // number, 2)
        self.assertEqual((type(first), second), (Error, 2))


class VerifyTest(FolderTest):
    def verify(self, script):
        source = self.folder / "k.ll"
        write(source, "")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            passed = verify([sys.executable, "-c", script], [File(PROGRAMS[-1], "gfx900", source)], False, None, 1)
        return passed, output.getvalue()

    def test_needs_no_statistics(self):
        self.assertEqual(self.verify(f"print({ASSEMBLY!r})"),
                         (True, "gfx900: 1 kernels, 1 spill; 0 files failed\n"))

    def test_runs_both_verifiers(self):
        passed, output = self.verify("import sys; sys.exit(' '.join(sys.argv))")
        self.assertFalse(passed)
        self.assertIn("-verify-machineinstrs -amdgpu-verify-lanes", output)

    def test_counts_unproven_lanes_apart(self):
        self.assertEqual(self.verify("import sys; sys.stderr.write('warning: unproven lane in function k\\n' * 2)"),
                         (True, "gfx900: 0 kernels, 0 spill; 2 unproven lanes; 0 files failed\n"))

    def test_names_the_file_that_fails(self):
        passed, output = self.verify("raise SystemExit('error: wrong lane')")
        self.assertFalse(passed)
        self.assertIn("FAILED gfx900 k: error: wrong lane", output)
