"""Builds ld.lld, or clang as well, with the series. They link a shared libLLVM, as in a distribution."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import build, cache, source
from .process import PROJECT, run

# What lld, clang and llc use. LLVM's default adds a JIT and more, a sixth of the build.
COMPONENTS = """
    ABI AMDGPU AggressiveInstCombine Analysis AsmParser AsmPrinter BinaryFormat BitReader BitWriter BitstreamReader
    CGData CodeGen CodeGenTypes Core Coroutines Coverage DTLTO DebugInfoCodeView DebugInfoDWARF DebugInfoDWARFLowLevel
    DebugInfoMSF DebugInfoPDB Demangle Extensions FrontendAtomic FrontendDirective FrontendDriver FrontendHLSL
    FrontendOffloading FrontendOpenMP GlobalISel HipStdPar IPO IRPrinter IRReader InstCombine Instrumentation LTO
    LibDriver Linker MC MCParser MIRParser ObjCARCOpts Object Option Passes Plugins ProfileData Remarks ScalarOpts
    SelectionDAG Support Symbolize Target TargetParser TextAPI TextAPIBinaryReader TransformUtils Vectorize
    WindowsDriver WindowsManifest""".split()
LINKER = ["LLVM", "llc", "lld"]
PROGRAMS = {"lld": LINKER, "clang": [*LINKER, "clang", "clang-resource-headers"]}


class ToolchainBuild(build.Build):
    NAME = "toolchain"
    SETTINGS = {
        **build.OPTIONS, "LLVM_ENABLE_PROJECTS": "lld;clang", "LLVM_ENABLE_PIC": "ON", "LLVM_LINK_LLVM_DYLIB": "ON",
        "LLVM_DYLIB_COMPONENTS": ";".join(COMPONENTS), "LLVM_INCLUDE_TESTS": "OFF",
        "CLANG_ENABLE_STATIC_ANALYZER": "OFF", "CLANG_LINK_CLANG_DYLIB": "OFF",
    }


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
        llvm = build.prepare(workspace, args, args.release, ToolchainBuild)
        llvm.make(PROGRAMS[args.program])
        for component in PROGRAMS[args.program]:
            run(["cmake", "--install", llvm.folder, "--prefix", args.prefix.resolve(), "--component", component])
    print(f"The programs are in {args.prefix / 'bin'}")
