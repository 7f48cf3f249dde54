"""The generator of random IR, and how a failure is judged against stock LLVM."""

import argparse
import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import FolderTest, write
from remat.failure import Failure, run_llc, stock_shares, without_lane_verifier
from remat.ircheck.generate import CPUS, Generator
from remat.ircheck.main import check_stack_accesses, make_case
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
        options = argparse.Namespace(seed=1, mcpu=CPUS, flags=[], unusual=False, execute=False, size=12)
        cases = [make_case(options, index) for index in range(200)]
        text = "\n".join(" ".join(case.arguments) + case.ir for case in cases)
        for wanted in (*CPUS, "-global-isel", "iterative-minreg", "max-ilp", "amdgcn.mfma", "amdgcn.wmma",
                       "s.barrier", "store atomic", "inreg %a11", "[ poison,", "#dbg_value"):
            self.assertIn(wanted, text)


class StockTest(unittest.TestCase):
    def shares(self, ours, stock):
        return stock_shares(run_llc(failing(ours), ""), failing(stock), [], "")

    def test_the_same_failure_is_shared(self):
        self.assertTrue(self.shares(FULL, FULL))
        self.assertTrue(self.shares(BAD, BAD))
        self.assertTrue(self.shares("error: illegal copy", f"{FULL}\nerror: illegal copy"))

    def test_another_failure_is_not(self):
        self.assertFalse(self.shares(FULL, BAD))
        self.assertFalse(self.shares(BAD, BAD.replace("Undefined", "Illegal")))
        self.assertFalse(self.shares("Assertion `x' failed", FULL))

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
    def ircheck(self, stock):
        """Our llc compiles the empty function only."""
        write(self.folder / "ours.py", f"import sys\nsys.exit({FULL!r} if 'table0' in sys.stdin.read() else 0)")
        write(self.folder / "stock.py", f"raise SystemExit({stock!r})")
        return subprocess.run(
            [sys.executable, "-B", IRCHECK, "--count=2", f"--keep={self.folder}",
             *(f"--{option}='{sys.executable}' '{self.folder}/{name}.py'"
               for option, name in (("llc", "ours"), ("stock", "stock")))], capture_output=True, text=True)

    def test_a_failure_of_ours_alone_is_a_finding(self):
        done = self.ircheck(stock=0)
        self.assertEqual(done.returncode, 1)
        self.assertIn("FAIL 2/2 failed; 0 fail with stock too", done.stdout)
        self.assertRegex((self.folder / "seed1-1.ll").read_text(), "^; RUN: llc -mcpu=gfx")

    def test_a_shared_failure_is_kept_apart(self):
        done = self.ircheck(stock=FULL)
        self.assertEqual(done.returncode, 0)
        self.assertIn("PASS 0/2 failed; 2 fail with stock too", done.stdout)
        self.assertTrue((self.folder / "shared/seed1-1.ll").exists())

    def test_scratch_and_buffer_spills_do_not_mix(self):
        buffer = "\tbuffer_store_dword v1, off, s[0:3], 0 ; 4-byte Folded Spill\n"
        scratch = "\tscratch_store_dword off, v2, off ; 4-byte Folded Spill\n"
        self.assertIsNone(check_stack_accesses(buffer))
        self.assertIsNone(check_stack_accesses(scratch))
        self.assertIsInstance(check_stack_accesses(buffer + scratch), Failure)
