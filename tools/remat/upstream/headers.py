"""Merges our changes to LLVM's public headers into another release's, and compiles our generic files with them."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..git import Git
from ..process import Error, run

INCLUDE = "llvm/include/"


def merge(git: Git, base: str, head: str, theirs: Path, out: Path) -> Iterator[tuple[str, str]]:
    """Writes the headers that differ from `theirs` to `out`. Yields each with its problem, if it has one."""
    for line in git("diff", "--no-renames", "--name-status", base, head, "--", INCLUDE).splitlines():
        status, path = line.split("\t")
        name = path.removeprefix(INCLUDE)
        merged, ancestor, ours = (out / f"{name}{suffix}" for suffix in ("", ".base", ".ours"))
        merged.parent.mkdir(parents=True, exist_ok=True)
        ours.write_bytes(git.raw("cat-file", "blob", f"{head}:{path}"))
        if status == "A":
            ours.rename(merged)
            yield name, ""
        elif not (theirs / name).exists():
            yield name, "the file is gone"
        else:
            shutil.copyfile(theirs / name, merged)
            ancestor.write_bytes(git.raw("cat-file", "blob", f"{base}:{path}"))
            conflicts = git.optional("merge-file", str(merged), str(ancestor), str(ours)) is None
            yield name, "our change conflicts" * conflicts


def compile_problem(compiler: str, source: Path, includes: Iterable[Path]) -> str:
    """Returns the compiler's errors."""
    try:
        run([compiler, "-std=c++17", "-fsyntax-only", "-fno-exceptions", "-w",
             *(f"-I{folder}" for folder in includes), source])
    except Error as error:
        return "\n".join(line for line in str(error).splitlines() if "error" in line) or str(error)
    return ""


def generic_sources(git: Git, base: str, head: str) -> Sequence[str]:
    """The files that we edit are left out: their other lines are those of our release."""
    return git("diff", "--no-renames", "--name-only", "--diff-filter=A", base, head,
               "--", "llvm/lib/CodeGen/*.cpp").splitlines()
