"""examples/triton_llc.py and sitecustomize.py, in real Triton. Debian's llc stands in for ours."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import write
from remat import cache, stock
from remat.corpus.make import TODAYS_PACKAGES
from remat.corpus.today.packages import Packages
from remat.process import PROJECT, run

# All compilations share one cache.
SCRIPT = r"""
import json, re, sys
import triton, triton.language as tl, triton_llc
from triton.backends.compiler import GPUTarget

@triton.jit
def square(p):
    tl.store(p, tl.load(p) * tl.load(p))

def compile(flush=False):
    kernel = triton.compile(triton.compiler.ASTSource(square, {"p": "*fp32"}), GPUTarget("hip", "gfx942", 64),
                            {"allow_flush_denorm": flush})
    modes = dict(re.findall(r"\.(amdhsa_float\w+|amdhsa_\w+_mode|uniform_work\w+):? +(\d+)", kernel.asm["amdgcn"]))
    return {"modes": modes, "calls": len(open(llc + ".log").readlines())}

llc = sys.argv[1]
results = {"own": compile(), "own flush": compile(True)}
triton_llc.use(llc)
results.update({"llc": compile(), "again": compile(), "llc flush": compile(True)})
triton_llc.use(llc, "-verify-machineinstrs")
results["other flags"] = compile()
with open(llc, "a") as file:
    file.write("# rebuilt\n")
triton_llc.use(llc)
results["other llc"] = compile()
results["upgraded"] = triton_llc.upgrade_attributes(
    'attributes #0 = { nounwind "denormal-fp-math"="dynamic,positive-zero" "uniform-work-group-size"="false" }')
results["inlined"] = triton_llc.force_inlining(
    "define void @a() #1 {\n}\ndefine void @b() #10 {\n}\n"
    "attributes #1 = { noinline }\nattributes #10 = { nounwind }")
print(json.dumps(results))
"""

# It knows nothing of llc, compiles in a worker in another folder as PyTorch does, and has a hook of its own.
UNCHANGED = r"""
import importlib.util, multiprocessing, os, sys

def work():
    os.chdir("/")
    assert "triton" not in sys.modules and importlib.util.find_spec("triton")
    import kernel, triton
    from triton.backends.compiler import GPUTarget
    triton.knobs.runtime.add_stages_inspection_hook = lambda *_: print("hook")
    triton.compile(triton.compiler.ASTSource(kernel.clear, {"p": "*fp32"}), GPUTarget("hip", "gfx1100", 32),
                   {"enable_fp_fusion": False})

if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""
KERNEL = "import triton, triton.language as tl\n@triton.jit\ndef clear(p):\n    tl.store(p, 0.0)\n"


def triton_python():
    return Packages(cache.root() / "corpus" / TODAYS_PACKAGES, False).triton_python()


def write_llc(folder):
    """It logs the arguments of each call."""
    llc = Path(folder, "llc")
    write(llc, f"#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec '{stock.unpack(cache.root() / 'stock')}/llc' \"$@\"\n")
    llc.chmod(0o755)
    write(llc.with_suffix(".log"), "")
    return llc


@unittest.skipUnless(shutil.which("micromamba"), "Triton comes from conda-forge")
class TritonTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as scratch:
            llc, script = write_llc(scratch), Path(scratch, "script.py")
            write(script, SCRIPT)
            cls.results = json.loads(run([triton_python(), "-B", script, llc], timeout=600, env={
                "PYTHONPATH": str(PROJECT / "examples"), "TRITON_CACHE_DIR": f"{scratch}/cache"}))

    def test_the_floating_point_modes_are_those_of_tritons_own_code(self):
        own, flushing = self.results["own"]["modes"], self.results["own flush"]["modes"]
        self.assertNotEqual(own, flushing)
        self.assertEqual(self.results["llc"]["modes"], own)
        self.assertEqual(self.results["llc flush"]["modes"], flushing)

    def test_the_cache_gives_only_what_the_same_llc_made_with_the_same_flags(self):
        self.assertEqual([self.results[step]["calls"]
                          for step in ("own", "llc", "again", "llc flush", "other flags", "other llc")],
                         [0, 2, 2, 4, 6, 8])

    def test_the_attributes_of_library_functions_are_upgraded_too(self):
        self.assertEqual(self.results["upgraded"], "attributes #0 = { nounwind denormal_fpenv(dynamic|positivezero) }")

    def test_only_noinline_keeps_a_function_from_being_inlined(self):
        self.assertIn("@a() #1 {", self.results["inlined"])
        self.assertIn("@b() alwaysinline #10 {", self.results["inlined"])


@unittest.skipUnless(shutil.which("micromamba"), "Triton comes from conda-forge")
class UnchangedScriptTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.log = write_llc(self.folder).with_suffix(".log")
        write(self.folder / "script.py", UNCHANGED)
        write(self.folder / "kernel.py", KERNEL)
        write(self.folder / "sitecustomize.py", "print('hidden')")

    def run_script(self, **variables):
        return subprocess.run([triton_python(), "-B", "script.py"], cwd=self.folder, capture_output=True, text=True,
                              timeout=600, env={**os.environ, "PYTHONPATH": f"{PROJECT / 'examples'}:{self.folder}",
                                                "TRITON_CACHE_DIR": str(self.folder / "cache"), **variables})

    def test_llc_gets_the_settings_of_tritons_own_code_generator(self):
        result = self.run_script(REMAT_LLC="./llc", REMAT_LLC_FLAGS="-verify-machineinstrs",
                                 DISABLE_LLVM_OPT="disable-lsr")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(self.log.read_text().splitlines()[0].split(), [
            "-O3", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mattr=-real-true16", "-relocation-model=pic",
            "-trap-unreachable", "-disable-lsr", "-verify-machineinstrs"])
        # Several processes print at once, so a line end may come late.
        self.assertEqual(set(re.findall(r"hidden|hook|\S", result.stdout)), {"hidden", "hook"})

    def test_without_the_variable_triton_is_as_it_was(self):
        self.assertEqual(self.run_script(REMAT_LLC="").returncode, 0)
        self.assertEqual(self.log.read_text(), "")

    def test_a_missing_llc_is_an_error(self):
        result = self.run_script(REMAT_LLC="./missing")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("missing is not a program", result.stderr)
