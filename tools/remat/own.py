"""Compiles your kernels with an unpatched llc and with ours, and prints how the code differs.

It takes LLVM IR (.ll, .bc), Triton's .llir, and folders that hold them, such as ~/.triton/cache. Kernels
are executed and timed on invented inputs. The exit status is 1 if a file fails, or results differ.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from . import cache, stock
from .corpus import compare, compilers
from .corpus.jobs import attempt_all
from .corpus.memo import Memo
from .corpus.report import report
from .process import Error, attach_values, run
from .target import parse_target_id, triton_options

SUFFIXES = (".ll", ".bc", ".llir")
# LLVM 23 upgrades these attributes of older releases only when it reads bitcode. Triton writes them.
OLD_ATTRIBUTE = re.compile(r'"(denormal-fp-math(-f32)?|uniform-work-group-size|amdgpu-unsafe-fp-atomics)"="')


class Source(NamedTuple):
    ir: str
    triple: str
    # Empty if the file names none.
    cpu: str
    # What Triton has written beside the IR.
    metadata: dict[str, Any]


def find_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(p for p in path.rglob("*") if p.suffix in SUFFIXES and p.is_file()) if path.is_dir() else [path]
        if not found:
            raise Error(f"{path} holds no {', '.join(SUFFIXES)} file")
        yield from found


def read_metadata(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        metadata = json.loads(path.read_bytes())
    except ValueError as error:
        raise Error(f"{path.name} is not JSON: {error}") from None
    return metadata if isinstance(metadata, dict) else {}


def read_source(path: Path, opt: Path) -> Source:
    """The IR is as LLVM prints it, so no comment of the user's is left in it."""
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        printed = run([opt, "-S", "-disable-verify"], data).decode(errors="surrogateescape")
    except Error as error:
        hint = "; clang makes that with -S -emit-llvm --cuda-device-only" * (path.suffix == ".hip")
        cause = str(error).splitlines()[0].rpartition("<stdin>")[2].lstrip(": ")
        raise Error(f"it is not LLVM IR{hint} ({cause})") from None
    triple = "".join(re.findall(r'(?m)^target triple = "(.*)"', printed))
    if triple and not triple.startswith(("amdgcn", "amdgpu")):
        raise Error(f"it is for {triple}")
    if not re.search(r"(?m)^define ", printed):
        raise Error("it defines no function")
    attributes = "\n".join(re.findall(r"(?m)^attributes .*", printed))
    if OLD_ATTRIBUTE.search(attributes):
        printed = run([opt, "-S"], run([opt], data)).decode(errors="surrogateescape")

    metadata = read_metadata(path.with_suffix(".json"))
    cpus = set(re.findall(r'"target-cpu"="([-\w]+)"', attributes))
    if len(cpus) > 1:
        raise Error(f"it names several CPUs: {', '.join(sorted(cpus))}")
    in_triple = re.match(r"amdgpu(\d+)\.(\w\w)\b", triple)
    cpu = cpus.pop() if cpus else f"gfx{in_triple[1]}{in_triple[2]}" if in_triple else metadata.get("arch", "")
    return Source(printed, triple, cpu, metadata)


def ask_for_cpu(path: Path) -> str:
    if sys.stdin and sys.stdin.isatty():
        with contextlib.suppress(EOFError):
            return input(f"Which CPU is {path} for, and any other file that names none? ").strip()
        print()
    return ""


def make_subject(path: Path, name: str, source: Source, target_id: str, flags: list[str]) -> compare.Subject:
    if not target_id:
        raise Error("it names no CPU; give one with --mcpu")
    cpu, features = parse_target_id(target_id)
    options = [*["-mtriple=amdgcn-amd-amdhsa"] * (not source.triple), *(f"-mattr={feature}" for feature in features)]
    if path.suffix == ".llir":
        options += triton_options(cpu, bool(source.metadata.get("enable_fp_fusion", True)))
    return compare.Subject(cpu, "your kernels", name, source.ir, [*options, *flags], source.metadata.get("shared", 0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH")
    parser.add_argument("--mcpu", metavar="CPU", help="for the files that name none, such as gfx942 or gfx942:xnack-")
    parser.add_argument("--flags", type=shlex.split, default=["-O3"], metavar="TEXT",
                        help="options for both llcs (default: -O3)")
    compare.add_options(parser)
    args = parser.parse_args(attach_values("--flags"))
    files = list(dict.fromkeys(find_files(args.paths)))
    programs = stock.unpack(cache.root() / "stock")
    bench = compare.Bench(args, programs, Memo())
    both = [compilers.base(args.base), compilers.Compiler(compilers.NEW, args.llc)]
    descriptions = {compiler.name: compiler.describe() for compiler in both}

    subjects, failures, stems = {}, {}, Counter(path.stem for path in files)
    for path, source in attempt_all(files, lambda path: read_source(path, programs / "opt"), args.jobs):
        try:
            if isinstance(source, Error):
                raise source
            if not source.cpu and args.mcpu is None:
                args.mcpu = ask_for_cpu(path)
            name = path.stem if stems[path.stem] == 1 else str(path)
            subjects[path] = make_subject(path, name, source, source.cpu or args.mcpu, args.flags)
        except Error as error:
            failures[str(path)] = str(error)

    rows = []
    for path, result in attempt_all(list(subjects), lambda path: bench.compare(subjects[path], both, "all"), args.jobs):
        if isinstance(result, Error):
            failures[str(path)] = str(result)
        else:
            rows += result
    return int(not report(descriptions, rows, failures, programs / "llvm-cxxfilt", args.json))
