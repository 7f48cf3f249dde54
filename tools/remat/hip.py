"""Compiles the device code of a HIP source to a code object, with the series' back end.

Debian's clang is the front end, and our ld.lld generates the code by LTO. The headers and device libraries are
Debian's too, and are downloaded into the cache. Options after -- go to clang.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import cache, stock
from .corpus.make import TODAYS_PACKAGES
from .corpus.today.hip import SHIM, front_end
from .corpus.today.packages import Packages
from .process import PROJECT, Error, attach_values, run
from .target import parse_target_id


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mcpu", default="gfx942", metavar="CPU",
                        help="a target ID such as gfx942:xnack- works too (default: %(default)s)")
    parser.add_argument("--toolchain", type=Path, default=PROJECT / "build/toolchain", metavar="DIR",
                        help="default: build/toolchain")
    parser.add_argument("--unpinned", action="store_true",
                        help="download the current versions of the packages, if the tested ones are gone")


def packages(options: argparse.Namespace) -> Packages:
    return Packages(cache.root() / "corpus" / TODAYS_PACKAGES, options.unpinned)


def find_programs(options: argparse.Namespace, needed: str) -> Path:
    programs: Path = options.toolchain.resolve() / "bin"
    if not (programs / needed).is_file():
        raise Error(f"{programs / needed} does not exist; 'cmake --workflow --preset {needed}' builds it")
    return programs


def compile_hip(options: argparse.Namespace, source: Path, output: Path, own_clang: bool,
                switches: Sequence[str], flags: Sequence[str] = ()) -> None:
    """`switches` are for the back end, and `flags` for clang."""
    def call(*command: str | Path) -> None:
        if subprocess.run(command).returncode:
            raise Error(f"{Path(command[0]).name} cannot compile {source}")

    cpu, features = parse_target_id(options.mcpu)
    programs = find_programs(options, "clang" if own_clang else "lld")
    debians = stock.unpack(cache.root() / "stock") / "clang"
    clang = programs / "clang" if own_clang else debians
    back_end = [word for switch in switches for word in ("-mllvm", switch)]
    with tempfile.TemporaryDirectory() as scratch:
        shim, bitcode = Path(scratch, "shim.h"), Path(scratch, "device.bc")
        shim.write_text(SHIM)
        command = [*front_end(clang, packages(options), options.mcpu), "-include", shim, "--no-gpu-bundle-output",
                   *flags, source]
        if own_clang:
            # Ours has no back end for the host, and so no default triple by which to find its headers.
            call(*command, f"--target={run([debians, '-dumpmachine']).decode().strip()}", *back_end, "-o", output)
            return
        call(*command, "-foffload-lto", "-emit-llvm", "-c", "-o", bitcode)
        # These are the options that clang's driver gives its linker.
        call(programs / "ld.lld", "-shared", "--no-undefined", "-plugin-opt=-amdgpu-internalize-symbols",
             f"-plugin-opt=mcpu={cpu}", *(f"-plugin-opt=-mattr={feature}" for feature in features), "-plugin-opt=O3",
             "--lto-CGO3", *back_end, bitcode, "-o", output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    parser.add_argument("--own-clang", action="store_true", help="use the toolchain's clang, and no LTO")
    parser.add_argument("--mllvm", action="append", default=[], metavar="SWITCH",
                        help="for the back end, as in --mllvm=-amdgpu-recompute=false")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    parser.add_argument("source", type=Path)
    parser.add_argument("flags", nargs="*", metavar="CLANG_OPTION")
    args = parser.parse_intermixed_args(attach_values("--mllvm"))
    compile_hip(args, args.source, args.output, args.own_clang, args.mllvm, args.flags)
