"""Runs LLVM's regression tests on the patched tree."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import build, cache, parts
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
          "all": f"all of {TESTS}",
          "other-targets": "the tests of register allocation for X86, ARM and RISCV, which it builds"}
# X86 and ARM override reMaterialize, and RISCV tracks the liveness of subregisters.
OTHER_TARGETS = {"X86": ["X86"], "ARM": ["ARM", "Thumb", "Thumb2"], "RISCV": ["RISCV"]}
ALLOCATION = r"remat|spill|split|reload|regalloc|greedy|coalesc|subreg|sub-reg|live-?(range|interval)|^ra-"


def named(folder: Path, pattern: str) -> set[Path]:
    return {path for path in folder.rglob("*")
            if path.suffix in (".ll", ".mir") and re.search(pattern, path.name) and "Inputs" not in path.parts}


def select(suite: str, tree: Path) -> list[Path]:
    if suite == "all":
        return [tree / TESTS]
    if suite == "other-targets":
        return sorted(path for folders in OTHER_TARGETS.values() for folder in folders
                      for path in named(tree / "llvm/test/CodeGen" / folder, ALLOCATION))
    series = parts.patches_of(parts.read(PROJECT))
    added = {tree / path for patch in series for path in patch.added if path.startswith(TESTS)}
    if suite == "series":
        return sorted(added)
    changed = {tree / path for patch in series for path in patch.edited if path.startswith(TESTS)}
    return sorted((named(tree / TESTS, "remat|spill|split") | changed) - added)


def programs(suite: str) -> list[str]:
    return TOOLS + RARE_TOOLS * (suite in ("all", "other-targets"))


def run(llvm: build.Build, tests: Sequence[Path], *options: str) -> int:
    """Returns lit's exit status."""
    return subprocess.run([sys.executable, llvm.folder / "bin/llvm-lit", "-qv", "--no-progress-bar",
                           "--print-result-after=off", *options, *tests]).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("suite", choices=SUITES,
                        help="; ".join(f"{name}: {text}" for name, text in SUITES.items()))
    parser.add_argument("--filter", default=".", metavar="REGEX", help="run only matching tests")
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        llvm = build.prepare(workspace, args)
        if args.suite == "other-targets":
            llvm.back_ends += OTHER_TARGETS
        llvm.make(programs(args.suite))
        return run(llvm, select(args.suite, workspace.tree), f"--filter={args.filter}")
