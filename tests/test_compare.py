"""tools/compare and tools/hip, as their users call them."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

from emulated import MIRROR, PROGRAM, TRIPLE, EmulatorTest
from support import write
from remat.corpus.compare import changed_functions
from remat.own import read_source

TOOLS = Path(__file__).resolve().parents[1] / "tools"
PRODUCT = TRIPLE + """define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) #0 {
  %product = fmul float %a, %b
  %sum = fadd float %product, %a
  store float %sum, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
"""


class CompareTest(EmulatorTest):
    def command(self, *arguments):
        """The new llc is the unpatched one without optimization, so that the code differs."""
        return [sys.executable, "-B", TOOLS / "compare", f"--emulator={PROGRAM}", "--flags=",
                f"--llc='{self.emulator.tools}/llc' -O0", *arguments]

    def compare(self, *arguments, stdin=subprocess.DEVNULL, **options):
        done = subprocess.run(self.command(*arguments), stdin=stdin, capture_output=True, encoding="utf-8", timeout=300,
                              **options)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def functions(self, *arguments):
        self.compare(*arguments, f"--json={self.folder}/report")
        return json.loads((self.folder / "report").read_text())["functions"]

    def file(self, name, text):
        write(self.folder / name, text)
        return self.folder / name


class InputTest(CompareTest):
    def test_finds_each_cpu_and_goes_on_after_a_bad_file(self):
        self.file("cache/A/attn.llir", MIRROR)
        self.file("cache/A/attn.json", '{"target": {"backend": "hip", "arch": "gfx1100"}, "arch": "gfx1100"}')
        named = self.file("named.txt", MIRROR.replace("%out) {", '%out) "target-cpu"="gfx942" {'))
        subprocess.run([self.emulator.tools / "opt", named, "-o", self.folder / "b.bc"], check=True)
        self.file("triple.ll", MIRROR.replace("amdgcn-amd", "amdgpu9.0a-amd"))
        self.file("broken.ll", MIRROR.replace("%out) {", '%out) "target-cpu"="gfx942" {\n%x = add i32 %x, 1'))
        self.file("unnamed.ll", MIRROR)
        done = self.compare(self.folder)
        self.assertEqual(done.returncode, 1)
        for wanted in ("== gfx1100: 2 functions", "== gfx942: 2 functions", "== gfx90a: 2 functions",
                       "broken.ll: the base llc rejects it: ", "unnamed.ll: it names no CPU"):
            self.assertIn(wanted, done.stdout)
        self.assertEqual(done.stdout.count("1 equal, 0 different, 0 not executed"), 3)

    def test_what_is_no_ir_is_called_so(self):
        files = {"empty.ll": "", "k.s": "\ts_endpgm\n", "k.hip": "#include <hip/hip_runtime.h>\n"}
        output = self.compare(*(self.file(name, text) for name, text in files.items()), self.folder / "gone.ll").stdout
        for wanted in ("empty.ll: it defines no function", "k.s: it is not LLVM IR (1:",
                       "k.hip: it is not LLVM IR; clang makes", "No such file"):
            self.assertIn(wanted, output)

    def test_a_comment_chooses_no_cpu(self):
        path = self.file("k.ll", f'; was "target-cpu"="gfx900"\n{MIRROR}')
        self.assertIn("== gfx1100", self.compare(path, "--mcpu=gfx1100", "--static").stdout)

    def test_an_attribute_of_an_older_release_keeps_its_meaning(self):
        path = self.file("k.llir", MIRROR.replace("%out) {", '%out) "denormal-fp-math-f32"="preserve-sign" {'))
        ir = read_source(path, self.emulator.tools / "opt").ir
        self.assertIn(".amdhsa_float_denorm_mode_32 0", self.compile(ir, "gfx942"))

    def test_crlf_and_a_bom_change_nothing(self):
        path = self.file("k.ll", MIRROR)
        clean = self.compare(path, "--mcpu=gfx90a", "--static")
        path.write_text(MIRROR, "utf-8-sig", newline="\r\n")
        self.assertEqual((clean.returncode, self.compare(path, "--mcpu=gfx90a", "--static").stdout), (0, clean.stdout))

    def test_closed_input_is_not_asked(self):
        done = self.compare(self.file("k.ll", MIRROR), preexec_fn=lambda: os.close(0))
        self.assertIn("it names no CPU", done.stdout)

    def test_the_end_of_input_at_the_prompt_loses_no_other_file(self):
        self.file("a.ll", MIRROR)
        self.file("b.ll", MIRROR.replace("%out) {", '%out) "target-cpu"="gfx942" {'))
        ours, theirs = pty.openpty()
        with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:
            keyboard.write(b"\x04")
            output = self.compare(self.folder, "--static", stdin=terminal).stdout
        for wanted in ("Which CPU", "a.ll: it names no CPU", "== gfx942"):
            self.assertIn(wanted, output)

    def test_a_message_need_not_fit_the_locale(self):
        path = self.file("k.ll", PRODUCT.replace("ret void", 'call void asm "größe", "?"()\nret void'))
        other = self.file("other.ll", PRODUCT.replace("@k", '@"größe"'))
        locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        output = self.compare(path, other, self.file("bad.ll", "größe"), "--mcpu=gfx942", env=locale).stdout
        for wanted in ("FAILED", r"other: gr\xf6\xdfe", "== gfx942"):
            self.assertIn(wanted, output)


class OptionsTest(CompareTest):
    def assembly(self, *arguments):
        done = self.compare(*arguments, "--static", "--jobs=1", "--keep", self.folder / "kept")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return (self.folder / "kept/gfx942/k.base.s").read_text()

    def test_flags_can_start_with_a_dash(self):
        path = self.file("k.ll", PRODUCT)
        self.assertNotEqual(*(self.assembly(path, "--mcpu=gfx942", "--flags", level) for level in ("-O0", "-O2")))

    def test_a_target_id(self):
        self.assertIn("gfx942:xnack-", self.assembly(self.file("k.ll", PRODUCT), "--mcpu=gfx942:xnack-"))

    def test_tritons_ir_is_contracted_unless_triton_would_not(self):
        for fuses in (True, False):
            self.file("k.json", json.dumps({"arch": "gfx942", "enable_fp_fusion": fuses}))
            self.assertEqual("v_fma" in self.assembly(self.file("k.llir", PRODUCT)), fuses)

    def test_a_terminal_shows_progress(self):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "w") as terminal:
            subprocess.run(self.command(self.file("k.ll", PRODUCT), "--mcpu=gfx942", "--static"),
                           stdout=subprocess.DEVNULL, stderr=terminal, timeout=300)
            self.assertIn(b"[1/1]", screen.read(4096))

    def test_a_report_that_cannot_be_written_is_refused_first(self):
        done = self.compare(self.file("k.ll", PRODUCT), f"--json={self.folder}/no/report")
        self.assertEqual((done.stdout, "its folder does not exist" in done.stderr), ("", True))


class ReportTest(CompareTest):
    def test_any_name_is_shown(self):
        """LLVM cannot assemble its own output for the second."""
        names = {"k$x": ("k$x", "equal"), "it's a {0} %s": ("it's a {0} %s", "not executed"),
                 "_Z5scaleIfEvPT_": ("scale<float>", "equal")}
        for number, symbol in enumerate(names):
            self.file(f"{number}.ll", PRODUCT.replace("@k", f'@"{symbol}"'))
        rows = self.functions(self.folder, "--mcpu=gfx942")
        self.assertEqual({row["symbol"]: (row["name"], row["result"]) for row in rows}, names)

    def test_occupancy_counts_tritons_dynamic_lds(self):
        self.file("k.json", '{"arch": "gfx942", "shared": 32768}')
        row, = self.functions(self.file("k.llir", PRODUCT), "--static")
        self.assertEqual([row["figures"]["base"][name] for name in ("occupancy", "resident_waves")], [8, 2 * 4])

    def test_a_longer_loop_shows_as_a_loss(self):
        path = self.file("k.ll", PRODUCT.replace("  %product", "  br label %loop\nloop:\n  %product").replace(
            "  ret void", "  %on = load volatile i1, ptr addrspace(1) %out\n  br i1 %on, label %loop, label %end\n"
                          "end:\n  ret void"))
        output = self.compare(path, "--mcpu=gfx942").stdout
        self.assertRegex(output, r" ~\d+ \+\d+\.\d% .* k: k\n~ marks a time on invented inputs")
        self.assertRegex(output, r"loop_insts \d+ -> \d+  k: k")
        self.assertRegex(output, r"Worse than the base: 1\nworse: k: k: .*_insts \d+ -> \d+")

    def test_a_function_changes_with_one_that_it_calls(self):
        assembly = self.compile(MIRROR, "gfx942")
        self.assertEqual(changed_functions(assembly, assembly), set())
        self.assertEqual(changed_functions(assembly, assembly.replace("v_sqrt_f32", "v_rsq_f32")), {"root", "k"})


class HipTest(CompareTest):
    def test_a_target_id_reaches_the_code_object(self):
        """Debian's linker stands in for ours."""
        (self.folder / "bin").mkdir()
        for name in ("lld", "ld.lld"):
            (self.folder / "bin" / name).symlink_to(self.emulator.tools / "ld.lld")
        source = self.file("k.hip", "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }\n")
        subprocess.run([sys.executable, "-B", TOOLS / "hip", "--toolchain", self.folder, "--mcpu", "gfx942:xnack-",
                        "--mllvm", "-amdgpu-use-amdgpu-trackers", source, "-o", self.folder / "k"], check=True)
        self.assertIn(b"gfx942:xnack-", (self.folder / "k").read_bytes())
