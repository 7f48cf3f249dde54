"""The rules that lanecheck adds to llc's verifiers, and its score."""

import subprocess
import sys
import unittest
from pathlib import Path

from support import FolderTest, write
from remat.lanecheck.isa import CPUS
from remat.lanecheck.mir import parse_function
from remat.lanecheck.rules import broken_rules
from remat.lanecheck.score import score

LANECHECK = Path(__file__).resolve().parents[1] / "tools/lanecheck"
WIDE = "%1:sgpr_128 = S_LOAD_DWORDX4_IMM %0, 16, 0 :: (invariant load (s128) from %ir.p0, addrspace 4)"
SLICE = "$sgpr8_sgpr9 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 24, 0 :: (invariant load (s64) from %ir.p0 + 8, addrspace 4)"
RELOAD = "$sgpr8 = SI_SPILL_S32_RESTORE %stack.0, 4, implicit $exec :: (load (s32) from %stack.0 + 4, addrspace 5)"


def function(*lines):
    return parse_function("\n".join(["bb.0:", *lines]))


class RulesTest(unittest.TestCase):
    def faults(self, after, before=WIDE, cpu="gfx900"):
        return set(broken_rules(CPUS[cpu], function(before), function(after)))

    def test_right_code_passes(self):
        self.assertEqual(self.faults(SLICE) | self.faults(RELOAD), set())

    def test_an_offset_that_does_not_encode(self):
        for cpu, wide, narrow in (("bonaire", 254, 256), ("gfx900", 0xFFFF8, 0x100000), ("gfx1201", -12, -4)):
            with self.subTest(cpu):
                self.assertEqual(self.faults(SLICE.replace(" 24,", f" {narrow},"), WIDE.replace(" 16,", f" {wide},"),
                                             cpu), {"bad-offset"})

    def test_an_opcode_of_another_cpu(self):
        three = ("$sgpr8_sgpr9_sgpr10 = S_LOAD_DWORDX3_IMM $sgpr4_sgpr5, 16, 0 :: "
                 "(invariant load (s96) from %ir.p0, align 16, addrspace 4)")
        for line, has_it in ((three, "gfx1201"), ("$vgpr0_vgpr1 = V_MOV_B64_e32 1, implicit $exec", "gfx942"),
                             ("$agpr0 = V_ACCVGPR_WRITE_B32_e64 1, implicit $exec", "gfx90a")):
            with self.subTest(line):
                self.assertEqual(self.faults(line), {"bad-opcode"})
                self.assertEqual(self.faults(line, cpu=has_it), set())
        self.assertEqual(self.faults(SLICE.replace("_IMM", "_IMM_ci")), {"bad-opcode"})

    def test_a_load_outside_the_original(self):
        for offset, memop in ((12, "- 4, align 4"), (28, "+ 12, align 4")):
            self.assertEqual(self.faults(SLICE.replace(" 24,", f" {offset},").replace("+ 8", memop)), {"over-read"})

    def test_a_narrowed_load_with_scale_offset(self):
        after, before = (line.replace(", 0 ::", ", 2048 ::") for line in (SLICE, WIDE))
        self.assertEqual(self.faults(after, before, "gfx1250"), {"over-read"})

    def test_an_untrue_memory_operand(self):
        for line, right, wrong in ((SLICE, "s64", "s32"), (SLICE, " + 8", ""), (SLICE, "+ 8", "+ 8, align 16"),
                                   (SLICE, "invariant", "dereferenceable invariant"), (SLICE, "p0", "p1"),
                                   (SLICE, " :: ", " ; "), (RELOAD, " + 4", ""), (RELOAD, "0 + 4", "1 + 4")):
            with self.subTest(right=right, wrong=wrong):
                self.assertEqual(self.faults(line.replace(right, wrong)), {"bad-memop"})

    def test_a_slice_of_an_early_clobber_overwrites_its_address(self):
        early, overwriting = WIDE.replace("_IMM", "_IMM_ec"), SLICE.replace("$sgpr8_sgpr9", "$sgpr4_sgpr5")
        self.assertEqual(self.faults(overwriting, early), {"lost-ec"})
        self.assertEqual(self.faults(overwriting) | self.faults(SLICE, early), set())


class ScoreTest(unittest.TestCase):
    LOAD = "$sgpr8_sgpr9_sgpr10_sgpr11 = S_LOAD_DWORDX4_IMM $sgpr4_sgpr5, 16, 0"

    def dwords(self, *lines, kind="remat", cpu="gfx900"):
        """Written, read and the minimum."""
        total = score(CPUS[cpu], function(WIDE), function("S_NOP 1", *lines))
        return [total[f"{kind}_{column}"] for column in ("def", "read", "min")]

    def test_the_minimum_is_a_load_that_the_cpu_has(self):
        use = "S_NOP 2, implicit $sgpr8, implicit $sgpr10"
        self.assertEqual(self.dwords(self.LOAD, use), [4, 2, 4])
        self.assertEqual(self.dwords(self.LOAD, use, cpu="gfx1201"), [4, 2, 3])

    def test_the_minimum_has_an_offset_that_encodes(self):
        use = "S_NOP 2, implicit $sgpr11"
        self.assertEqual(self.dwords(self.LOAD, use), [4, 1, 1])
        self.assertEqual(self.dwords(self.LOAD.replace(" 16,", f" {0xFFFFC},"), use), [4, 1, 4])

    def test_a_copy_spill_or_reload_is_no_reader(self):
        lines = ("$sgpr0_sgpr1 = S_MOV_B64 1", "$vcc = COPY $sgpr0_sgpr1", "SI_SPILL_S64_SAVE $vcc, %stack.0, 8",
                 "$sgpr2_sgpr3 = SI_SPILL_S64_RESTORE %stack.0, 8", "S_NOP 2, implicit $sgpr3")
        self.assertEqual(self.dwords(*lines), [2, 1, 1])
        self.assertEqual(self.dwords(*lines, kind="reload"), [2, 1, 1])

    def test_a_read_in_the_next_round_counts_unless_the_dword_is_overwritten(self):
        self.assertEqual(self.dwords("bb.1:", "S_NOP 2, implicit $sgpr0_sgpr1", "$sgpr0_sgpr1 = S_MOV_B64 1",
                                     "S_NOP 3, implicit-def $sgpr1", "S_CBRANCH_SCC1 %bb.1"), [2, 1, 1])


class CommandTest(FolderTest):
    def lanecheck(self, program, *options):
        """Our llc is `program`, which has its input in `text`."""
        write(self.folder / "llc.py", f"import re, sys\ntext = sys.stdin.read()\n{program}")
        return subprocess.run(
            [sys.executable, "-B", LANECHECK, f"--llc='{sys.executable}' '{self.folder}/llc.py'", "--mcpu=gfx900",
             "--family=sload", "--pipeline=greedy", "--count=1", f"--keep={self.folder}", *options],
            capture_output=True, text=True, timeout=60)

    def test_a_broken_rule_fails_and_its_input_can_be_run_again(self):
        faulty = "print(text.replace('invariant ', ''))"
        self.assertIn("FAIL 1/1 failed, bad-memop 1", self.lanecheck(faulty, "--fast").stdout)
        kept = f"--case={self.folder}/seed1-gfx900-sload_greedy_0.mir"
        self.assertEqual(self.lanecheck(faulty, kept).returncode, 1)
        self.assertEqual(self.lanecheck("print(text)", kept).returncode, 0)

    def test_a_wrong_lane_fails(self):
        done = self.lanecheck("if 'S_NOP' in text: sys.exit('error: wrong lane in function f\\n  operand 1')")
        self.assertIn("FAIL 1/1 failed, wrong-value 1", done.stdout)

    def test_a_case_must_run_the_lane_verifier(self):
        write(self.folder / "case.mir", "# RUN: llc -mcpu=gfx900 -run-pass=greedy -o - %s\n")
        done = self.lanecheck("print(text)", f"--case={self.folder}/case.mir")
        self.assertEqual(done.returncode, 2)
        self.assertIn("must run the lane verifier", done.stdout)
