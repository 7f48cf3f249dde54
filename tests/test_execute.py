"""The emulator, and the comparison of two compilers' code with it."""

import math
import re
import unittest

from emulated import MIRROR, TRIPLE, EmulatorTest
from remat.execute.bare import with_descriptor
from remat.execute.emulator import CPUS
from remat.execute.equality import compare_kernel
from remat.execute.irtypes import Types
from remat.execute.undefined import Variants, check_bounds, make_other_choices
from remat.ircheck.execute import is_outvoted
from remat.ircheck.generate import NO_INPUTS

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

    def test_packed_atomics_add_each_half(self):
        descriptor = ["s_mov_b64 s[20:21], s[24:25]", "s_mov_b32 s22, 64", "s_mov_b32 s23, 0"]
        for atomic in ("global_atomic_pk_add_bf16 v0, v1, s[24:25]", "buffer_atomic_pk_add_bf16 v1, off, s[20:23], 0"):
            with self.subTest(atomic):
                # 1 and -2, three times
                lines = [*descriptor, "v_mov_b32 v1, 0xc0003f80", *[atomic] * 3, "global_load_dword v10, v0, s[24:25]",
                         "s_waitcnt vmcnt(0)"]
                self.assertEqual(self.run_code(lines, [0xc0c04040], "gfx950")[1], "")

    def test_a_swap_of_rows_heeds_inactive_threads(self):
        """Thread 0 swaps its v11 for the v10 of the next row, where no thread is active."""
        for row in (16, 32):
            for modifiers, v11 in (("", 100), ("bound_ctrl:1", 0), ("fi:1", row), ("bound_ctrl:1 fi:1", row)):
                with self.subTest(row=row, modifiers=modifiers):
                    lines = ["v_mov_b32 v10, v0", "v_add_u32 v11, 100, v0", "s_mov_b64 exec, 1",
                             f"v_permlane{row}_swap_b32_e64 v10, v11 {modifiers}"]
                    self.assertEqual(self.run_code(lines, [0, v11], "gfx950", threads=64)[1], "")

    def test_a_swap_of_rows_with_all_threads(self):
        for row in (16, 32):
            lines = ["v_mov_b32 v10, v0", "v_add_u32 v11, 100, v0", f"v_permlane{row}_swap_b32 v10, v11"]
            self.assertEqual(self.run_code(lines, [163 - row, 163], "gfx950", threads=64)[1], "")

    def test_xf32_has_ten_bits_of_mantissa(self):
        # 1 + 2^-10 + 2^-11 counts as 1 + 2^-10. Eight products with 1 give 8 + 2^-7.
        lines = ["v_mov_b32 v2, 0x3f803000", "v_mov_b32 v3, v2", "v_mov_b32 v4, 1.0", "v_mov_b32 v5, v4",
                 "v_mfma_f32_16x16x8_xf32 v[10:13], v[2:3], v[4:5], 0"]
        self.assertEqual(self.run_code(lines, [0x41002000] * 4, threads=64)[1], "")


class WaitTest(EmulatorTest):
    LOADS = ["global_load_dword v10, v0, s[24:25]", "global_load_dword v11, v0, s[24:25]"]

    def test_loads_return_in_order(self):
        self.assertEqual(self.run_code([*self.LOADS, "s_waitcnt vmcnt(1)", "v_mov_b32 v12, v10",
                                        "s_waitcnt vmcnt(0)"])[1], "")
        for early in ("v_mov_b32_e32 v12, v11", "v_mov_b32_e32 v11, 0"):
            run, error = self.run_code([*self.LOADS, "s_waitcnt vmcnt(1)", early, "s_waitcnt vmcnt(0)"])
            self.assertEqual(error, "a wait is missing")
            self.assertIn(early, run.code.describe(run.last))

    def test_scalar_loads_do_not(self):
        lines = ["s_load_dword s20, s[24:25], 0", "s_load_dword s21, s[24:25], 0", "s_waitcnt lgkmcnt(1)",
                 "v_mov_b32 v10, s20", "s_waitcnt lgkmcnt(0)"]
        self.assertEqual(self.run_code(lines)[1], "a wait is missing")


class PlantedFaultTest(EmulatorTest):
    """These faults arise in frame lowering or later, or concern threads, so the lane verifier cannot see them."""

    def difference(self, pattern, replacement):
        right = self.compile(SPILLING, "gfx942")
        wrong, count = re.subn(pattern, replacement, right, 1)
        self.assertEqual(count, 1, right)
        base, self.new = (self.emulator.link(text, "gfx942", self.folder / name)
                          for name, text in (("base", right), ("new", wrong)))
        verdict = compare_kernel(self.emulator, Types(SPILLING), "k", base, self.new, budget=5000)
        self.assertEqual(verdict.obstacle, "")
        return verdict

    def test_a_harmless_change_is_equal_and_all_of_it_runs(self):
        verdict = self.difference("\ts_endpgm", "\ts_nop 0\n\ts_endpgm")
        self.assertEqual((verdict.difference, str(verdict.code), str(verdict.spill_code)), ("", "100%", "100%"))

    def test_a_wrong_exec(self):
        self.assertRegex(self.difference(r"\ts_or_b64 exec, .*\n", "").difference,
                         r"not written, as by the base's 'global_store_dwordx2 .*' \(offset 0x\w+ of")

    def test_a_third_compiler_tells_which_code_is_wrong(self):
        launch, inputs = self.difference(r"\ts_or_b64 exec, .*\n", "").witnesses
        right, wrong = launch.code, self.new
        self.assertTrue(is_outvoted(self.emulator, launch.with_code(wrong), inputs, right, right))
        self.assertFalse(is_outvoted(self.emulator, launch, inputs, wrong, right))
        self.assertFalse(is_outvoted(self.emulator, launch, inputs, right, right))

    def test_a_wrong_frame_offset(self):
        verdict = self.difference(r"(scratch_load_dword\w* .*?off, off)( offset:\d+)?", r"\1 offset:2")
        self.assertRegex(verdict.difference, "the dword at|outside the stack frame")

    def test_a_stale_load(self):
        self.assertRegex(self.difference(r"(?s)(\ts_and_saveexec.*?)(\tglobal_load_dword [^\n]*\n)",
                                         r"\2\1").difference, "is 0x[0-9a-f]+, not 0x4d, from 'global_store")


class VerdictTest(EmulatorTest):
    def verdict(self, ir, base, new, has_variants=True):
        """`base` and `new` are what two compilers might make of `ir`."""
        def variants():
            return Variants(self.link("varied", make_other_choices(ir)),
                            self.link("checked", check_bounds(self.emulator, ir)))

        return compare_kernel(self.emulator, Types(ir), "k", self.link("base", base), self.link("new", new), 20_000,
                              variants if has_variants else None)


class NotExecutedTest(VerdictTest):
    def obstacle(self, condition, lines):
        body = r"\0A".join(lines)
        ir = TRIPLE + f"""define amdgpu_kernel void @k(i32 %n) {{
          %work = icmp {condition}
          br i1 %work, label %body, label %end
        body:
          call void asm sideeffect "{body}", "~{{v1}}"()
          br label %end
        end:
          ret void
        }}"""
        return self.verdict(ir, ir, ir).obstacle

    def test_a_kernel_that_leaves_at_once(self):
        work = ["v_mov_b32 v1, 0"] * 200
        self.assertEqual(self.obstacle("ne i32 %n, 0", work), "")
        self.assertRegex(self.obstacle("eq i32 %n, 123456789", work), r"reach only \d% of its code")

    def test_a_kernel_that_ends_only_where_it_avoids_what_the_emulator_lacks(self):
        self.assertIn("lacks 'v_cubeid", self.obstacle("ne i32 %n, 0", ["v_cubeid_f32 v1, v0, v0, v0"]))


class StackTest(VerdictTest):
    """A compiler may put the array anywhere, and anything beside it."""
    IR = TRIPLE + """define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
      ; before
      %array = alloca [4 x i32], addrspace(5)
      %beside = alloca [8 x i32], addrspace(5)
      store volatile <4 x i32> splat (i32 1), ptr addrspace(5) %array
      store volatile <8 x i32> splat (i32 7), ptr addrspace(5) %beside
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %index = and i32 %id, 3
      %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
      %value = load i32, ptr addrspace(5) %at
      %is.first = icmp ule ptr addrspace(5) %at, %array
      %result = select i1 %is.first, i32 %value, i32 %n
      %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
      store i32 %result, ptr addrspace(1) %to
      %next = getelementptr i32, ptr addrspace(1) %to, i32 1
      store i32 %value, ptr addrspace(1) %next
      ret void
    }"""
    MOVED = IR.replace("; before", "%pad = alloca [16 x i32], addrspace(5)\n"
                                   "store volatile i32 0, ptr addrspace(5) %pad")

    def test_addresses_are_left_out(self):
        self.assertIn("other operands", self.verdict(self.IR, self.IR, self.MOVED, has_variants=False).difference)
        self.assertEqual(self.verdict(self.IR, self.IR, self.MOVED)[:2], ("", ""))

    def test_contents_are_not(self):
        wrong = self.MOVED.replace("splat (i32 1)", "splat (i32 2)")
        self.assertIn("is 0x2, not 0x1", self.verdict(self.IR, self.IR, wrong).difference)

    def test_an_overrun_proves_nothing(self):
        ir = self.IR.replace("%id, 3", "%id, 7")
        other = ir.replace("splat (i32 7)", "splat (i32 8)")
        self.assertIn("is 0x8, not 0x7", self.verdict(ir, ir, other, has_variants=False).difference)
        self.assertEqual(self.verdict(ir, ir, other)[:2], ("each input that was found overruns an array", ""))


class UndefinedConstantTest(VerdictTest):
    """A compiler may store anything in place of `undef`, such as the same register in each run."""
    IR = TRIPLE + """@lds = addrspace(3) global i32 poison
define amdgpu_kernel void @k(ptr addrspace(1) noundef %out) {
      %pair = insertelement <2 x i32> poison, i32 5, i32 0
      %both = insertelement <2 x i32> %pair, i32 undef, i32 1
      store <2 x i32> %both, ptr addrspace(1) %out
      ret void
    }"""

    def difference(self, first, defined):
        verdict = self.verdict(self.IR, self.IR.replace("i32 undef", "i32 7"),
                               self.IR.replace("i32 undef", "i32 8").replace("i32 5", f"i32 {first}"), defined)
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
            return ir, self.link(name, ir)

        (ir, base), (_, new) = kernel("base", self.COMPARE), kernel("new", r"\0A".join(lines))
        verdict = compare_kernel(self.emulator, Types(ir), "k", base, new, budget=100)
        self.assertEqual(verdict.obstacle, "")
        return verdict.difference

    def test_fewer_threads_are_equal(self):
        self.assertEqual(self.difference("s_mov_b64 exec, 5", self.COMPARE), "")

    def test_another_operand_is_not(self):
        self.assertIn("other operands, first the base's 'v_cmp_lt_u32_e32 vcc, 7, v0'",
                      self.difference(self.COMPARE.replace("7", "8")))
        self.assertIn("other operands", self.difference("s_mov_b64 exec, 1", self.COMPARE.replace("7", "8")))


class TypesTest(unittest.TestCase):
    def test_lays_out_arguments(self):
        types = Types('%pair = type { i8, [2 x double] }\ndefine void @k(ptr addrspace(3) align 4 %a, <3 x i32> %b, '
                      'ptr addrspace(4) byref(%pair) initializes((0, 8)) %c) {')
        self.assertEqual([(layout.size, layout.scalars) for layout in types.parameters("k")], [
            (4, {0: "shared"}), (16, {0: "i32", 4: "i32", 8: "i32"}), (24, {0: "i8", 8: "double", 16: "double"})])
