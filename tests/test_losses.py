"""The checks for code that is worse than the base's."""

import contextlib
import io
import re
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

from support import FolderTest, write
from remat import cache, stock
from remat.corpus.compilers import Compiler
from remat.corpus.jobs import compile_ir
from remat.corpus.losses import find_losses
from remat.corpus.memo import Memo
from remat.corpus.regression_tests import compare_tests, find_runs
from remat.corpus.shapes import SHAPES
from remat.ircheck.compare import compare
from remat.process import Error

CORPUS = Path(__file__).resolve().parents[1] / "tools/corpus"
# It spills nothing with the budget of its workgroup.
KERNEL = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k() {
  %a = call <16 x i32> asm sideeffect "", "=v"()
  %b = call <16 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v"(<16 x i32> %a)
  call void asm sideeffect "", "v"(<16 x i32> %b)
  ret void
}
"""
SQUEEZED = KERNEL.replace("@k()", '@k() "amdgpu-num-vgpr"="24"')


def stock_llc():
    return str(stock.unpack(cache.root() / "stock") / "llc")


class RulesTest(unittest.TestCase):
    def losses(self, base, new, time=None):
        return list(find_losses(Counter(base), Counter(new), time))

    def test_time_beyond_the_noise(self):
        self.assertEqual([self.losses({}, {}, time) for time in (1.03, 1.04)], [[], ["time +4.0%"]])

    def test_a_lost_wave(self):
        self.assertEqual(self.losses({"occupancy": 8}, {"occupancy": 7}, 0.5), ["occupancy 8 -> 7"])

    def test_a_loop_may_grow_by_a_percent_or_two_instructions(self):
        for before, most in ((10, 12), (1000, 1010)):
            self.assertEqual(self.losses({"loop_insts": before}, {"loop_insts": most}), [])
            self.assertEqual(self.losses({"loop_insts": before}, {"loop_insts": most + 1}),
                             [f"loop_insts {before} -> {most + 1}"])

    def test_a_loop_may_pay_for_a_spill_or_for_a_wave_that_runs(self):
        for base, new in (({"scratch_in_loops": 1}, {}), ({"lane_in_loops": 1}, {}), ({}, {"resident_waves": 4})):
            self.assertEqual(self.losses(base, {"loop_insts": 50, **new}), [])
        self.assertEqual(self.losses({}, {"loop_insts": 50, "occupancy": 1}), ["loop_insts 0 -> 50"])

    def test_more_scratch_counts_beyond_the_noise_unless_it_is_faster(self):
        for before, after, time, count in ((100, 130, None, 0), (100, 131, None, 1), (0, 2, None, 0), (0, 3, 1.0, 1),
                                           (100, 200, 0.99, 0)):
            self.assertEqual(len(self.losses({"scratch_insts": before}, {"scratch_insts": after}, time)), count)


class RandomModuleTest(unittest.TestCase):
    def test_more_spill_code_is_named(self):
        ours = compile_ir([stock_llc()], "gfx900", SQUEEZED).assembly
        result = compare([stock_llc(), "-mcpu=gfx900"], KERNEL, "gfx900", ours)
        self.assertEqual((result.spills, result.spills_more), (True, True))
        self.assertRegex(result.losses, r"^spill_insts 0 -> \d+, k: scratch_insts 0 -> ")
        self.assertEqual(compare([stock_llc(), "-mcpu=gfx900"], SQUEEZED, "gfx900", ours)[:3], (True, False, ""))

    def test_nothing_is_compared_if_stock_fails(self):
        self.assertIsNone(compare(["false"], KERNEL, "gfx900", ""))


class LlvmTestsTest(FolderTest):
    def report(self, text, ours):
        """Our llc is the unpatched one, after the Python expression `ours` has changed the text `ir`."""
        write(self.folder / "a.ll", text)
        script = (f"import subprocess, sys; ir = sys.stdin.read(); "
                  f"sys.exit(subprocess.run([{stock_llc()!r}, *sys.argv[1:]], input={ours}, text=True).returncode)")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            passed = compare_tests([self.folder / "a.ll"], Compiler("base", [stock_llc()]),
                                   Compiler("new", [sys.executable, "-c", script]), Memo(), 1)
        return passed, output.getvalue()

    def test_takes_the_run_lines_that_yield_assembly(self):
        write(self.folder / "a.ll", """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -verify-machineinstrs < %s | FileCheck %s
;RUN: llc -O1 -mtriple=amdgpu9.0a-amd-amdhsa \\
; RUN:   -o - %s | FileCheck %s
; RUN: llc -mtriple=amdgcn < %s | FileCheck %s
; RUN: not llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=greedy < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %t/b.ll | FileCheck %s
; RUN: llc -mtriple=r600 -mcpu=redwood < %s | FileCheck %s
""")
        self.assertEqual([run[1:] for run in find_runs(self.folder / "a.ll")],
                         [("gfx900", ("-mtriple=amdgcn",)), ("gfx90a", ("-O1", "-mtriple=amdgpu9.0a-amd-amdhsa"))])

    def test_lists_a_function_that_gets_worse(self):
        lines = "".join(f"; RUN: llc -mcpu=gfx900 {option} < %s | FileCheck %s\n" for option in ("", "", "-unknown"))
        passed, output = self.report(lines + KERNEL, repr(SQUEEZED))
        self.assertTrue(passed)
        self.assertIn("2 runs of llc, of which the base rejects 1. 1 functions differ", output)
        self.assertRegex(output, r"Worse than the base: 1\nworse: k in a.ll -mcpu=gfx900: scratch_insts 0 -> ")
        self.assertIn("Worse than the base: 0", self.report(lines + KERNEL, "ir")[1])

    def test_a_test_that_only_ours_rejects_is_a_failure(self):
        passed, output = self.report(f"; RUN: llc -mcpu=gfx900 < %s | FileCheck %s\n{KERNEL}", "'no IR'")
        self.assertFalse(passed)
        self.assertIn("FAILED a.ll -mcpu=gfx900: the new llc rejects it", output)

    def test_no_test_is_an_error(self):
        self.assertRaisesRegex(Error, "none of those tests", self.report, KERNEL, "ir")


class GrowthTest(FolderTest):
    def growth(self, *arguments):
        return subprocess.run([sys.executable, "-B", CORPUS, "growth", *arguments], capture_output=True, text=True,
                              timeout=300)

    def test_each_shape_compiles_and_grows(self):
        for name, shape in SHAPES.items():
            with self.subTest(name):
                few, many = (compile_ir([stock_llc()], "gfx900", shape.kernel(size)).assembly for size in (1, 4))
                self.assertLess(few.count("\n"), many.count("\n"))

    def test_reports_larger_code(self):
        script = self.folder / "llc.py"
        write(script, "import os, sys\n"
                      f"os.execv({stock_llc()!r}, ['llc', '-O0', *(a for a in sys.argv[1:] if '=false' not in a)])")
        done = self.growth("--only=^peepholes", f"--llc='{sys.executable}' '{script}'")
        self.assertGreater(float(re.search(r"(?m)^peepholes +300 +(\S+)", done.stdout)[1]), 1.1)

    def test_an_unknown_shape_is_an_error(self):
        done = self.growth("--only=circle")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("no shape matches 'circle'; they are rounds, ", done.stderr)
