"""Compiles your kernels with an unpatched llc and with ours, and prints how the code differs.

It takes LLVM IR (.ll, .bc), Triton's .llir, and folders that hold them, such as ~/.triton/cache. Kernels
whose code differs are executed on invented inputs. The exit status is 1 if a file fails, or results differ.
"""

from __future__ import annotations

import argparse
import re
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import cache, stock
from .corpus import compare
from .corpus.jobs import attempt_all
from .corpus.report import report
from .process import Error, run

SUFFIXES = (".ll", ".bc", ".llir")
# LLVM 23 upgrades these attributes of older releases only when it reads bitcode. Triton writes them.
OLD_ATTRIBUTE = re.compile(r'"(denormal-fp-math(-f32)?|uniform-work-group-size|amdgpu-unsafe-fp-atomics)"="')
CPU = r"gfx[0-9a-f]{3,4}"


class Source(NamedTuple):
    path: Path
    ir: str


def find_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(p for p in path.rglob("*") if p.suffix in SUFFIXES and p.is_file()) if path.is_dir() else [path]
        if not found:
            raise Error(f"{path} holds no {', '.join(SUFFIXES)} file")
        yield from found


def read_source(path: Path, opt: Path) -> Source:
    try:
        ir = (run([opt, "-S", path]).decode(errors="surrogateescape") if path.suffix == ".bc"
              else path.read_text("utf-8-sig", "surrogateescape"))
    except OSError as error:
        raise Error(error.strerror) from None
    if (triple := re.search(r'(?m)^target triple = "(.*)"', ir)) and not triple[1].startswith(("amdgcn", "amdgpu")):
        raise Error(f"it is for {triple[1]}")
    if OLD_ATTRIBUTE.search(ir):
        ir = run([opt, "-S"], run([opt], ir.encode(errors="surrogateescape"))).decode(errors="surrogateescape")
    return Source(path, ir)


def find_cpu(source: Source) -> str | None:
    """Triton names the CPU in a file beside the IR."""
    cpus = set(re.findall(r'"target-cpu"="([-\w]+)"', source.ir))
    if not cpus and (metadata := source.path.with_suffix(".json")).is_file():
        cpus = set(re.findall(rf'"arch": "({CPU})', metadata.read_text(errors="replace")))
    if len(cpus) > 1:
        raise Error(f"it names several CPUs: {', '.join(sorted(cpus))}")
    return cpus.pop() if cpus else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH")
    parser.add_argument("--mcpu", metavar="CPU", help="for the files that name none")
    parser.add_argument("--flags", type=shlex.split, default=["-O3"], metavar="TEXT",
                        help="options for both llcs (default: -O3)")
    compare.add_options(parser)
    args = parser.parse_args()
    files = list(dict.fromkeys(find_files(args.paths)))
    programs = stock.unpack(cache.root() / "stock")
    compilers = compare.Compilers(args, programs)
    print(compilers.describe())

    passed, stems = True, Counter(path.stem for path in files)
    by_cpu: dict[str, dict[str, Source]] = defaultdict(dict)
    for path in files:
        try:
            source = read_source(path, programs / "opt")
            if not (named := find_cpu(source)) and not args.mcpu and sys.stdin.isatty():
                args.mcpu = input(f"Which CPU is {path} for, and any other file that names none? ").strip()
            if not (named or args.mcpu):
                raise Error("it names no CPU; give one with --mcpu")
            by_cpu[named or args.mcpu][path.stem if stems[path.stem] == 1 else str(path)] = source
        except Error as error:
            print(f"FAILED {path}: {error}")
            passed = False

    for cpu, sources in sorted(by_cpu.items()):
        def work(name: str) -> compare.Comparison:
            path, ir = sources[name]
            # Triton gives its code generator this feature.
            features = ["-mattr=-real-true16"] * (path.suffix == ".llir" and cpu.startswith("gfx11"))
            triple = ["-mtriple=amdgcn-amd-amdhsa"] * ("target triple" not in ir)
            return compilers.compare(ir, cpu, [*args.flags, *features, *triple])

        passed &= report(cpu, "your kernels", attempt_all(list(sources), work))
    return int(not passed)
