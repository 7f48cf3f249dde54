"""The generator of random IR, and how a failure is judged against stock LLVM."""

import argparse
import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import FolderTest, write
from remat import budgets, cache, stock
from remat.failure import Failure, excuse, run_llc, stock_shares, without_lane_verifier
from remat.ircheck.execute import references
from remat.ircheck.generate import CPUS, Generator
from remat.ircheck.main import check_stack_accesses, make_case
from remat.ircheck.runnable import RunnableGenerator
from remat.lanecheck import generate as lanecheck, isa
from remat.process import Error

IRCHECK = Path(__file__).resolve().parents[1] / "tools/ircheck"
FULL = "error: ran out of registers during register allocation"
BAD = "# After Greedy\n*** Bad machine code: Undefined register ***"


def failing(message):
    return [sys.executable, "-c", f"raise SystemExit({message!r})"]


class GeneratorTest(unittest.TestCase):
    def test_debug_info_adds_no_instruction(self):
        def instructions(debug):
            text = Generator("a", "gfx942", debug).module(12)
            return [re.sub(", !dbg .*", "", line) for line in re.findall(r"(?m)^  [^ ].*", text)]
        self.assertGreater(len(instructions(False)), 20)
        self.assertEqual(instructions(True), instructions(False))

    def test_a_seed_covers_the_targets_and_shapes(self):
        options = argparse.Namespace(seed=1, mcpu=CPUS, flags=[], unusual=False, execute=False, compare=False, size=12)
        cases = [make_case(options, index) for index in range(200)]
        text = "\n".join(" ".join(case.arguments) + case.ir for case in cases)
        for wanted in (*CPUS, "-global-isel", "iterative-minreg", "max-ilp", "amdgcn.mfma", "amdgcn.wmma",
                       "s.barrier", "store atomic", "inreg %a11", "[ poison,", "#dbg_value", "readlane", "update.dpp",
                       "permlane16", "ds.bpermute", "ds.swizzle", "image.sample", "amdgcn.wqm", "<8 x i16>",
                       "<i32 poison,", "norecurse", "\nearly", "\nfall", '"amdgcn"', "amdpal", "amdhsa"):
            self.assertIn(wanted, text)
        for case in cases:
            self.assertEqual(case.has_tiny_budget, "amdgpu-num-" in case.ir)
        self.assertLess(sum(case.has_tiny_budget for case in cases), len(cases) // 3)

    def test_llvm_accepts_the_functions_and_finds_each_kind_of_cycle(self):
        opt, cycles = stock.unpack(cache.root() / "stock") / "opt", ""
        for index in range(30):
            ir = (Generator, RunnableGenerator)[index % 2](f"c{index}", CPUS[index // 5], index % 3 == 0).module(12)
            cycles += subprocess.run([opt, "-disable-output", "-passes=print<cycles>,print<loops>"], input=ir,
                                     check=True, capture_output=True, text=True, timeout=60).stderr
        self.assertRegex(cycles, r"entries\(head\d+ head\d+\)")
        self.assertRegex(cycles, r"<latch>.*<latch>")

    def test_stock_gets_no_inreg_argument_where_it_misplaces_them(self):
        ir = "define amdgpu_kernel void @f(i32 inreg %n) {\n  call void @g(i32 inreg %n)"
        self.assertEqual(references(ir, "gfx942"), [ir])
        self.assertEqual(references(ir, "gfx90a"), [ir.replace("@g(i32 inreg", "@g(i32")])


class BudgetTest(unittest.TestCase):
    def test_the_vgprs_are_those_that_llvm_allows(self):
        llc = stock.unpack(cache.root() / "stock") / "llc"
        for cpu in isa.CPUS:
            most = budgets.register_file(cpu).most_waves
            for budget in (budgets.for_waves(cpu, most), budgets.for_waves(cpu, most - 3),
                           budgets.for_workgroup(cpu, 1024)):
                with self.subTest(cpu=cpu, budget=budget):
                    ir = (f'define amdgpu_kernel void @f() {budget.attributes} "amdgpu-agpr-alloc"="0" {{ call void '
                          f'asm sideeffect "; x", "~{{v{budget.vgprs - 1}}},~{{v{budget.vgprs}}}"() ret void }}')
                    done = subprocess.run([llc, "-mtriple=amdgcn", f"-mcpu={cpu}"], input=ir, capture_output=True,
                                          text=True, timeout=60)
                    self.assertIn(f"reserved registers: v{budget.vgprs}\n", done.stderr)

    def test_lanecheck_says_which_budgets_are_tiny(self):
        cases = [lanecheck.Generator(1, isa.CPUS["gfx900"], "mixed", "greedy", index).build() for index in range(20)]
        self.assertEqual({(case.has_tiny_budget, "amdgpu-num-" in case.header, "waves-per-eu" in case.header)
                          for case in cases}, {(True, True, False), (False, False, True)})

    def test_only_a_clear_error_under_a_tiny_budget_is_excused(self):
        def kind(message, is_tiny):
            return excuse(run_llc(failing(message), ""), is_tiny).kind
        self.assertEqual(kind(FULL, True), "tiny-budget")
        self.assertEqual(kind("error: register budget has no room for a copy of EXEC", True), "tiny-budget")
        self.assertEqual(kind(FULL, False), "no-registers")
        self.assertEqual(kind(f"{FULL}\nStack dump:", True), "no-registers")
        self.assertEqual(kind(BAD, True), "verifier")


class StockTest(unittest.TestCase):
    def shares(self, ours, unpatched):
        return stock_shares(run_llc(failing(ours), ""), failing(unpatched), [], "")

    def test_the_same_failure_is_shared(self):
        self.assertTrue(self.shares(FULL, FULL))
        self.assertTrue(self.shares(BAD, BAD))
        self.assertTrue(self.shares("error: illegal copy", f"{FULL}\nerror: illegal copy"))

    def test_another_failure_is_not(self):
        self.assertFalse(self.shares(FULL, BAD))
        self.assertFalse(self.shares(BAD, BAD.replace("Undefined", "Illegal")))
        self.assertFalse(self.shares("Assertion `x' failed", FULL))

    def test_a_clear_error_in_place_of_a_crash_is_shared(self):
        self.assertTrue(self.shares(FULL, "Stack dump:"))
        self.assertFalse(self.shares(f"{FULL}\nStack dump:", "Stack dump:"))

    def test_nothing_is_shared_if_stock_compiles(self):
        self.assertFalse(self.shares(FULL, 0))

    def test_a_wrong_lane_is_never_shared(self):
        wrong = "error: wrong lane in function 'f'\n  operand 1"
        self.assertFalse(self.shares(wrong, wrong))

    def test_an_llc_that_rejects_the_options_is_an_error(self):
        with self.assertRaisesRegex(Error, "rejects its options"):
            self.shares("Assertion `x' failed", "llc: Unknown command line argument '-x'")

    def test_stock_gets_the_pipeline_without_our_passes(self):
        self.assertEqual(
            without_lane_verifier(["-amdgpu-verify-lanes", "-run-pass=amdgpu-record-lanes-early,register-coalescer,"
                                   "amdgpu-check-lanes-early,amdgpu-record-lanes,greedy,amdgpu-check-lanes"]),
            ["-run-pass=register-coalescer,greedy"])


class IrcheckTest(FolderTest):
    def ircheck(self, unpatched, ours=f"sys.exit({BAD!r})"):
        """Our llc compiles the empty function, and runs `ours` for any other."""
        write(self.folder / "ours.py", f"import sys\nif 'table0' in sys.stdin.read(): {ours}")
        write(self.folder / "stock.py", f"raise SystemExit({unpatched!r})")
        return subprocess.run(
            [sys.executable, "-B", IRCHECK, "--count=2", f"--keep={self.folder}",
             *(f"--{option}='{sys.executable}' '{self.folder}/{name}.py'"
               for option, name in (("llc", "ours"), ("stock", "stock")))], capture_output=True, text=True)

    def test_a_failure_of_ours_alone_is_a_finding(self):
        done = self.ircheck(0)
        self.assertEqual(done.returncode, 1)
        self.assertIn("FAIL 2/2 failed; 0 fail with stock too", done.stdout)
        self.assertRegex((self.folder / "seed1-1.ll").read_text(), "^; RUN: llc -mcpu=gfx")

    def test_a_shared_failure_is_kept_apart(self):
        done = self.ircheck(BAD)
        self.assertEqual(done.returncode, 0)
        self.assertIn("PASS 0/2 failed; 2 fail with stock too", done.stdout)
        self.assertTrue((self.folder / "shared/seed1-1.ll").exists())

    def test_an_unproven_lane_is_no_finding(self):
        done = self.ircheck(0, "sys.stderr.write('warning: unproven lane in function f')")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, "PASS 0/2 failed; .* 2 have an unproven lane")

    def test_scratch_and_buffer_spills_do_not_mix(self):
        buffer = "\tbuffer_store_dword v1, off, s[0:3], 0 ; 4-byte Folded Spill\n"
        scratch = "\tscratch_store_dword off, v2, off ; 4-byte Folded Spill\n"
        self.assertIsNone(check_stack_accesses(buffer))
        self.assertIsNone(check_stack_accesses(scratch))
        self.assertIsInstance(check_stack_accesses(buffer + scratch), Failure)
