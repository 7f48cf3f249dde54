"""What the corpus scripts read from llc's output."""

import contextlib
import io
import sys
import unittest

from support import FolderTest, write
from remat.corpus.make import Group
from remat.corpus.measure import measure
from remat.corpus.verify import tighten, verify
from remat.process import Error

ASSEMBLY = """\
; -- Begin function k
\tv_writelane_b32 v1, s4, 0
\tv_writelane_b32 v1, s5, 1
.LBB_END0_0:
.LBB0_1: ; =>This Inner Loop Header: Depth=1
\tv_readlane_b32 s4, v1, 0
\tv_readlane_b32 s5, v1, 1
\ts_load_dword s6, s[0:1], 0x0
\ts_cmp_eq_u32 s4, s6
\ts_cbranch_scc1 .LBB0_1
.LBB_END0_1:
\ts_endpgm
.LBB_END0_2:
.Lfunc_end0:
\t.byte\t2 ; basic block frequency
\t.byte\t20 ; basic block frequency
\t.byte\t2 ; basic block frequency
; codeLenInByte = 52
; Occupancy: 8
"""


class MeasureTest(unittest.TestCase):
    def test_counts_a_restore_that_nothing_reads(self):
        figures = measure(ASSEMBLY, "gfx900")["k"]
        self.assertEqual((figures["lane_insts"], figures["sgpr_restored"], figures["sgpr_unread"]), (4, 2, 1))

    def test_weights_cost_by_frequency(self):
        figures = measure(ASSEMBLY, "gfx900")["k"]
        self.assertEqual(figures["sloads_in_loops"], 1)
        self.assertEqual(figures["weighted_cost"], 2 + 10 * (2 + 5))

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


class VerifyTest(FolderTest):
    def verify(self, script):
        source = self.folder / "k.ll"
        write(source, "")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            passed = verify([sys.executable, "-c", script], "gfx900", Group("some", [source], []), False, None)
        return passed, output.getvalue()

    def test_needs_no_statistics(self):
        self.assertEqual(self.verify(f"print({ASSEMBLY!r})"),
                         (True, "gfx900, some: 1 kernels, 1 spill; 0 files failed\n"))

    def test_runs_both_verifiers(self):
        passed, output = self.verify("import sys; sys.exit(' '.join(sys.argv))")
        self.assertFalse(passed)
        self.assertIn("-verify-machineinstrs -amdgpu-verify-lanes", output)

    def test_counts_unproven_lanes_apart(self):
        self.assertEqual(self.verify("import sys; sys.stderr.write('warning: unproven lane in function k\\n' * 2)"),
                         (True, "gfx900, some: 0 kernels, 0 spill; 2 unproven lanes; 0 files failed\n"))

    def test_names_the_file_that_fails(self):
        passed, output = self.verify("raise SystemExit('error: wrong lane')")
        self.assertFalse(passed)
        self.assertIn("FAILED gfx900 k.ll: error: wrong lane", output)
