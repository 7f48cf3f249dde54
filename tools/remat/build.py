"""Applies the series to the cached LLVM tree, and builds programs from it."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import cache, series
from .cache import Workspace
from .process import PROJECT, Error, notice

QUICK = {"CMAKE_C_FLAGS_RELEASE": "-O1", "CMAKE_CXX_FLAGS_RELEASE": "-O1", "LLVM_ENABLE_ASSERTIONS": "ON"}
# The shared libLLVM holds what lld, clang and llc use. LLVM's default adds a JIT and more, a sixth of the build.
COMPONENTS = """
    ABI AMDGPU AggressiveInstCombine Analysis AsmParser AsmPrinter BinaryFormat BitReader BitWriter BitstreamReader
    CGData CodeGen CodeGenTypes Core Coroutines Coverage DTLTO DebugInfoCodeView DebugInfoDWARF DebugInfoDWARFLowLevel
    DebugInfoMSF DebugInfoPDB Demangle Extensions FrontendAtomic FrontendDirective FrontendDriver FrontendHLSL
    FrontendOffloading FrontendOpenMP GlobalISel HipStdPar IPO IRPrinter IRReader InstCombine Instrumentation LTO
    LibDriver Linker MC MCParser MIRParser ObjCARCOpts Object Option Passes Plugins ProfileData Remarks ScalarOpts
    SelectionDAG Support Symbolize Target TargetParser TextAPI TextAPIBinaryReader TransformUtils Vectorize
    WindowsDriver WindowsManifest""".split()
OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release", "CMAKE_EXPORT_COMPILE_COMMANDS": "ON", "LLVM_APPEND_VC_REV": "OFF",
    **{f"LLVM_INCLUDE_{part}": "OFF" for part in ("BENCHMARKS", "EXAMPLES", "DOCS")},
    **{f"LLVM_ENABLE_{part}": "OFF"
       for part in ("PLUGINS", "ZLIB", "ZSTD", "LIBXML2", "LIBEDIT", "LIBPFM", "BINDINGS")},
    # Only a toolchain links the shared library, but llc's objects are compiled so that it can be made of them.
    "LLVM_BUILD_LLVM_DYLIB": "ON", "LLVM_DYLIB_COMPONENTS": ";".join(COMPONENTS),
    **{f"CLANG_{part}": "OFF" for part in ("ENABLE_STATIC_ANALYZER", "INCLUDE_TESTS", "LINK_CLANG_DYLIB")},
}
# The first release whose precompiled headers LLVM trusts. They halve the build.
OLDEST_CLANG = 18


def find_clang() -> str | None:
    """Returns the newest clang++ on the PATH that is worth using."""
    versioned = (shutil.which(f"clang++-{major}") for major in range(30, OLDEST_CLANG - 1, -1))
    if found := next(filter(None, versioned), None):
        return found
    if plain := shutil.which("clang++"):
        version = subprocess.run([plain, "-dumpversion"], capture_output=True, text=True).stdout
        if (major := re.match(r"\d+", version)) and int(major[0]) >= OLDEST_CLANG:
            return plain
    return None


class Build:
    def __init__(self, workspace: Workspace, release: bool = False) -> None:
        self.tree = workspace.tree
        self.release = release
        self.back_ends = ["AMDGPU"]
        self.is_toolchain = False
        self.compiler = shutil.which(os.environ.get("CXX") or find_clang() or "g++") or ""
        if not self.compiler:
            raise Error(f"no C++ compiler: {os.environ.get('CXX') or 'g++'} is not on the PATH")
        self.is_clang = "clang++" in Path(self.compiler).name
        self.folder = workspace.folder / (("build-release" if release else "build-quick")
                                          + ("" if self.is_clang else "-gcc"))

    def arguments(self) -> list[str]:
        options = {**OPTIONS, "CMAKE_CXX_COMPILER": self.compiler}
        if not self.release:
            options.update(QUICK, CMAKE_PROJECT_LLVM_INCLUDE=f"{self.folder}/QuickBuild.cmake")
        linker = "ld.lld"
        if self.is_clang:
            name = Path(self.compiler).name
            options["CMAKE_C_COMPILER"] = str(
                Path(self.compiler).with_name(name.replace("clang++", "clang")))
            linker = name.replace("clang++", linker)
        if shutil.which(linker):
            options["LLVM_USE_LINKER"] = "lld"
        if ccache := shutil.which("ccache"):
            options["CMAKE_CXX_COMPILER_LAUNCHER"] = (
                f"env;CCACHE_DEPEND=1;CCACHE_SLOPPINESS=pch_defines,time_macros;{ccache}")
        return ["-G", "Ninja" if shutil.which("ninja") else "Unix Makefiles",
                *(f"-D{name}={value}" for name, value in options.items())]

    def selection(self) -> list[str]:
        """Returns the arguments that choose what is built. CMake changes them in place, and keeps the objects."""
        return [f"-DLLVM_TARGETS_TO_BUILD={';'.join(self.back_ends)}",
                f"-DLLVM_ENABLE_PROJECTS={'lld;clang' if self.is_toolchain else ''}",
                f"-DLLVM_LINK_LLVM_DYLIB={'ON' if self.is_toolchain else 'OFF'}"]

    def configure(self) -> None:
        # A copy, because the build outlives the clone that configured it.
        settings = (PROJECT / "cmake/QuickBuild.cmake").read_text()
        copy, stamp = self.folder / "QuickBuild.cmake", self.folder / "arguments.txt"
        self.folder.mkdir(exist_ok=True)
        if not copy.exists() or copy.read_text() != settings:
            copy.write_text(settings)
        # A fresh start loses every object, so it is only for what CMake cannot change in place.
        arguments = [*self.arguments(), *self.selection()]
        changed = set(arguments) ^ set(stamp.read_text().splitlines() if stamp.exists() else [])
        if not changed:
            return
        in_place = {argument.partition("=")[0] for argument in changed} <= {
            argument.partition("=")[0] for argument in self.selection()}

        notice(f"Configuring LLVM for {self.compiler} in {self.folder}")
        stamp.unlink(missing_ok=True)
        log = self.folder / "configure.log"
        with log.open("w") as output:
            command = ["cmake", *["--fresh"] * (not in_place), f"-S{self.tree}/llvm", f"-B{self.folder}", *arguments]
            if subprocess.run(command, stdout=output, stderr=subprocess.STDOUT).returncode:
                raise Error(f"configuring LLVM failed; from {log}:\n{log.read_text()[-2000:]}")
        stamp.write_text("\n".join(arguments))

    def make(self, targets: Sequence[str]) -> None:
        self.configure()
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        # New clangs warn about the inside of libstdc++ 12 at each use of stable_sort.
        env = {**os.environ, "MAKEFLAGS": "",
               "CCC_OVERRIDE_OPTIONS": "#+-Wno-deprecated-declarations"}
        if subprocess.run(["cmake", "--build", self.folder, "-j", jobs, "--target", *targets],
                          env=env).returncode:
            raise Error(f"building {' '.join(targets)} failed")

    def export(self, program: str, folder: Path) -> None:
        """Copies, so that a build from another clone does not change this one's programs."""
        built, target = self.folder / "bin" / program, folder / program
        if not built.is_file() or (
                target.exists() and target.stat().st_mtime_ns == built.stat().st_mtime_ns):
            return
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy2(built, target.with_suffix(".part")).replace(target)


def add_options(parser: argparse.ArgumentParser) -> None:
    cache.add_source_option(parser)
    parser.add_argument("--as-is", action="store_true",
                        help="use the cached tree as it stands, with the work in progress there")


def prepare(workspace: Workspace, args: argparse.Namespace, release: bool = False) -> Build:
    build = Build(workspace, release)
    if not args.as_is and series.apply(PROJECT, workspace.tree):
        notice(f"Applied the series to {workspace.tree}")
    return build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--bin", type=Path, default=PROJECT / "build/bin", metavar="DIR",
                        help="where to copy the programs (default: build/bin)")
    parser.add_argument("--release", action="store_true", help="optimize fully, and leave out assertions")
    parser.add_argument("targets", nargs="*", default=["llc", "FileCheck"], metavar="TARGET",
                        help="targets of LLVM's build (default: llc FileCheck)")
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        build = prepare(workspace, args, args.release)
        build.make(args.targets)
        for target in args.targets:
            build.export(target, args.bin)
