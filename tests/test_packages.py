"""Getting the packages that today's kernels come from, with a stand-in for micromamba."""

import io
import json
import os
import sys
import tarfile
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from unittest import mock

from support import FolderTest, write
from remat.corpus.today.flash_attn import flash_attn_units
from remat.corpus.today.packages import PINS, Packages
from remat.corpus.today.vllm import vllm_units
from remat.process import Error

# Triton gets a newer Python than any other package is built for. That Python prints the module it is asked about.
MICROMAMBA = r'''
import json, os, sys
from pathlib import Path

def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)

command, wanted = sys.argv[1], sys.argv[-1]
with open(sys.argv[0] + ".log", "a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
if command == "search":
    found = [] if "NO_PACKAGES" in os.environ else [{"url": "address/" + wanted.partition("=")[0]}]
    sys.exit(print(json.dumps({"result": {"pkgs": found}})))
prefix = Path(sys.argv[sys.argv.index("-p") + 1])
files = prefix / "lib/python3.11/site-packages"
if wanted == "address/vllm":
    write(files / "vllm/attention/ops/triton_flash_attention.py", "vLLM's kernel")
elif wanted == "address/flash-attn":
    write(files / "flash_attn/flash_attn_triton_amd/fwd_prefill.py", "flash-attn's kernel")
else:
    write(prefix / "conda-meta/triton-9.json", "")
    write(prefix / "lib/python3.99/site-packages/triton/__init__.py", "")
    write(prefix / "bin/python", f"#!{sys.executable}\nimport json, sys\n"
                                 "print(open(json.load(sys.stdin)['module']).read(), end='')")
'''


class PackagesTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.program = self.folder / "bin/micromamba"
        write(self.program, f"#!{sys.executable}\n{MICROMAMBA}")
        self.program.chmod(0o755)
        stack = ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(mock.patch.dict(os.environ, PATH=f"{self.program.parent}:{os.environ['PATH']}"))
        stack.enter_context(redirect_stderr(io.StringIO()))

    def packages(self, unpinned=False):
        return Packages(self.folder / "packages", unpinned)

    def build(self, units, unpinned=False):
        return next(units(self.packages(unpinned), "gfx942")).build()

    def calls(self):
        return [json.loads(line) for line in self.program.with_suffix(".log").read_text().splitlines()]

    def test_the_kernels_need_not_be_built_for_tritons_python(self):
        self.assertEqual(self.build(vllm_units, unpinned=True), "vLLM's kernel")
        self.assertEqual(self.build(flash_attn_units, unpinned=True), "flash-attn's kernel")
        self.assertFalse([call for call in self.calls() if "=" in call[-1]])

    def test_only_the_pinned_packages_that_a_kernel_needs_are_fetched_and_only_once(self):
        list(flash_attn_units(self.packages(), "gfx942"))
        self.build(vllm_units)
        self.build(vllm_units)
        self.assertCountEqual([call[-1] for call in self.calls()],
                              [f"triton={PINS['triton']}", f"vllm={PINS['vllm']}", "address/vllm"])
        for call in self.calls():
            self.assertIn("--override-channels -c conda-forge", " ".join(call))

    def test_a_version_that_is_gone_is_named_and_leaves_nothing_behind(self):
        with mock.patch.dict(os.environ, NO_PACKAGES="1"):
            with self.assertRaisesRegex(Error, r"(?s)cannot get flash-attn=.*--unpinned"):
                self.build(flash_attn_units)
        self.assertEqual(self.build(flash_attn_units), "flash-attn's kernel")

    def test_a_source_archive_may_have_a_folder_around_its_files_or_none(self):
        write(self.folder / "tree/lib/kernel", "text")
        write(self.folder / "tree/README", "")
        for name, top in (("ggml", "ggml-1"), ("lammps", ".")):
            def download(*_, cwd):
                with tarfile.open(Path(cwd, f"{name}.orig.tar.gz"), "w:gz") as archive:
                    archive.add(self.folder / "tree", top)

            with self.subTest(name), mock.patch.object(Packages, "sid", mock.Mock(get=download)):
                self.assertEqual((self.packages().source(name) / "lib/kernel").read_text(), "text")
