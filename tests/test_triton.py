"""examples/triton_llc.py, in real Triton. Debian's llc stands in for ours."""

import json
import shutil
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
print(json.dumps(results))
"""


@unittest.skipUnless(shutil.which("micromamba"), "Triton comes from conda-forge")
class TritonTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        python = Packages(cache.root() / "corpus" / TODAYS_PACKAGES, False).triton_python()
        with tempfile.TemporaryDirectory() as scratch:
            llc, script = Path(scratch, "llc"), Path(scratch, "script.py")
            write(llc, f"#!/bin/sh\necho >>\"$0.log\"\nexec '{stock.unpack(cache.root() / 'stock')}/llc' \"$@\"\n")
            llc.chmod(0o755)
            write(llc.with_suffix(".log"), "")
            write(script, SCRIPT)
            cls.results = json.loads(run([python, "-B", script, llc], timeout=600, env={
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
