"""Checks the series against Debian's build of LLVM main, which has llc and the public headers but no source.

It merges our changes into those headers, compiles our generic files against them, and runs the reproducer of
each fault in docs/stock-faults.md. The exit status is 1 if a header or a file does not fit.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import textwrap
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import build, cache, series, stock
from ..git import Git
from ..lit import TESTS
from ..process import PROJECT
from . import faults, headers


def show(title: str, results: Iterable[tuple[str, str]]) -> bool:
    print(f"\n{title}")
    passed = True
    for name, problem in results:
        print(f"  {'FAILED' if problem else 'ok':<8} {name}", flush=True)
        if problem:
            print(textwrap.indent(problem, " " * 13))
            passed = False
    return passed


def check_code(llvm: build.Build, main_root: Path, pool: ThreadPoolExecutor) -> bool:
    git = Git(llvm.tree)
    base = series.base_of(git)
    theirs = [main_root / f"usr/include/{name}-{stock.MAIN.major}" for name in ("llvm", "llvm-c")]
    with tempfile.TemporaryDirectory() as scratch:
        merged = show("Headers", headers.merge(git, base, "HEAD", theirs[0], Path(scratch)))
        sources = headers.generic_sources(git, base, "HEAD")
        problems = pool.map(
            lambda path: headers.compile_problem(llvm.compiler, llvm.tree / path, [Path(scratch), *theirs]), sources)
        return show("Generic files", zip(sources, problems)) and merged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    build.add_options(parser)
    args = parser.parse_args()
    folder = cache.root() / "main"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        with cache.open_workspace(args.source) as workspace:
            baseline, programs = stock.unpack(cache.root() / "stock"), stock.unpack(folder, stock.MAIN)
            print(f"LLVM main: Debian's {(folder / 'version').read_text().strip()}")
            fits = check_code(build.prepare(workspace, args), folder / "root", pool)

        print("\nReproducers on main; 'unknown' passes on Debian's LLVM 23 too, which has no assertions either")
        names = faults.reproducers((PROJECT / "docs/stock-faults.md").read_text())
        verdicts = pool.map(lambda name: faults.verdict(PROJECT / TESTS / name, baseline, programs), names)
        for name, verdict in zip(names, verdicts):
            print(f"  {verdict:<8} {name}", flush=True)
    return int(not fits)
