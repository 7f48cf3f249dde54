"""Builds ld.lld, or clang as well, with the series. They link a shared libLLVM, as in a distribution."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import build, cache, source
from .process import PROJECT, run

LINKER = ["LLVM", "llc", "lld"]
PROGRAMS = {"lld": LINKER, "clang": [*LINKER, "clang", "clang-resource-headers"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("--prefix", type=Path, default=PROJECT / "build/toolchain", metavar="DIR",
                        help="where to install (default: build/toolchain)")
    parser.add_argument("--release", action="store_true", help="optimize fully, and leave out assertions")
    parser.add_argument("program", choices=PROGRAMS)
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        source.add_toolchain(workspace.tree, args.source)
        llvm = build.prepare(workspace, args, args.release)
        llvm.is_toolchain = True
        llvm.make(PROGRAMS[args.program])
        for component in PROGRAMS[args.program]:
            run(["cmake", "--install", llvm.folder, "--prefix", args.prefix.resolve(), "--component", component])
    print(f"The programs are in {args.prefix / 'bin'}")
