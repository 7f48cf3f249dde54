"""Writes what the person who submits the series upstream needs besides its patches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from .git import Git
from .parts import Part
from .patches import Patch
from .process import Error

TEXTS, FIGURES = "review", "docs/results.md"
# A line that the first table of that section of FIGURES replaces.
TABLE = re.compile(r"(?m)^<!-- table: (.*) -->$")
ORDER = "<!-- pull requests -->"
TESTS = "llvm/test/"


def functions_named(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\b(\w+)\(", text))


def added_lines(diff: bytes) -> bytes:
    return b"\n".join(re.findall(rb"(?m)^\+(?!\+\+)(.*)", diff))


def declared(index: Git, patch: Patch) -> set[bytes]:
    return {name for path, diff in patch.diffs.items() if path.endswith(".h")
            for name in functions_named(added_lines(diff))
            - functions_named((index.optional("cat-file", "blob", f":{path}") or "").encode())}


def dependencies(index: Git, patches: Sequence[Patch]) -> list[list[int]]:
    """For each patch, the positions of those whose lines it edits, or whose functions it calls.

    `index` holds unpatched LLVM.
    """
    functions = [declared(index, patch) for patch in patches]
    found = []
    for position, patch in enumerate(patches):
        edited = {path for path in patch.edited if not index.try_apply(patch.diffs[path], "--check")}
        called = functions_named(added_lines(b"".join(
            diff for path, diff in patch.diffs.items() if not path.startswith(TESTS))))
        found.append([earlier for earlier in range(position)
                      if called & functions[earlier] or edited & patches[earlier].diffs.keys()])
    return found


def list_part(part: Part, first: int, index: Git) -> list[str]:
    needs = f" All of it comes after {' and '.join(part.needs)}." * bool(part.needs)
    lines = [f"### {part.name}", "", part.summary + needs, "", "| Patch | After | Subject |", "|---|---|---|"]
    earlier = (dependencies(index, part.patches) if part.review == "apart"
               else [[position - 1] * (position > 0) for position in range(len(part.patches))])
    for position, patch in enumerate(part.patches):
        after = ", ".join(str(first + n) for n in earlier[position])
        lines.append(f"| {first + position} | {after} | {patch.subject} |")
    return [*lines, ""]


def pull_requests(all_parts: Sequence[Part], git: Git, base: str) -> str:
    lines, first = [], 1
    with git.scratch_index(base) as index:
        for part in all_parts:
            lines += list_part(part, first, index)
            first += len(part.patches)
    return "\n".join(lines).rstrip()


def write(project: Path, all_parts: Sequence[Part], git: Git, base: str) -> dict[str, bytes]:
    """Returns the texts in review/, with their tables filled in."""
    def table(wanted: re.Match[str]) -> str:
        section = re.search(rf"(?ms)^## {re.escape(wanted[1])}\n(.*?)(?=^## |\Z)",
                            (project / FIGURES).read_text("utf-8-sig"))
        if not (found := section and re.search(r"(?m)(^\|.*\n?)+", section[1])):
            raise Error(f"{TEXTS}/ quotes the table under '{wanted[1]}', but {FIGURES} has none there")
        return found[0].rstrip()

    order = pull_requests(all_parts, git, base)
    return {path.name: TABLE.sub(table, path.read_text("utf-8-sig")).replace(ORDER, order).encode()
            for path in sorted((project / TEXTS).glob("*.md"))}
