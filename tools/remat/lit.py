"""Runs LLVM's regression tests on the patched tree."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from pathlib import Path

from . import build, cache, patches
from .process import PROJECT

TESTS = "llvm/test/CodeGen/AMDGPU"
# lit's configuration needs the first five.
TOOLS = ["llc", "FileCheck", "count", "not", "llvm-config", "llvm-readobj", "llvm-readelf",
         "llvm-mc", "llvm-objdump", "opt", "split-file"]
RARE_TOOLS = ["llvm-as", "llvm-dis", "llvm-debuginfo-analyzer", "llvm-dwarfdump", "llvm-objcopy",
              "llvm-strip", "llvm-lto2"]
SUITES = {"series": "the tests that the series adds",
          "upstream": "LLVM's AMDGPU tests of rematerialization, spilling and splitting, and "
                      "those that the series changes",
          "all": f"all of {TESTS}"}


def select(suite: str, tree: Path) -> list[Path]:
    if suite == "all":
        return [tree / TESTS]
    series = patches.parse(patches.read_files(PROJECT))
    added = {tree / path for patch in series for path in patch.added if path.startswith(TESTS)}
    if suite == "series":
        return sorted(added)
    diffs = b"".join(patch.diff + patch.generated_diff for patch in series).decode()
    changed = {tree / path for path in re.findall(rf"^\+\+\+ b/({TESTS}/.*)", diffs, re.M)}
    related = {path for path in (tree / TESTS).rglob("*")
               if path.suffix in (".ll", ".mir") and re.search("remat|spill|split", path.name)}
    return sorted((related | changed) - added)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("suite", choices=SUITES,
                        help="; ".join(f"{name}: {text}" for name, text in SUITES.items()))
    parser.add_argument("--filter", default=".", metavar="REGEX", help="run only matching tests")
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        llvm = build.prepare(workspace, args)
        llvm.make(TOOLS + RARE_TOOLS * (args.suite == "all"))
        return subprocess.run([sys.executable, llvm.folder / "bin/llvm-lit", "-qv",
                               "--no-progress-bar", "--print-result-after=off",
                               f"--filter={args.filter}",
                               *select(args.suite, workspace.tree)]).returncode
