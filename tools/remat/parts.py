"""The parts of the series, which patches/parts.ini describes."""

from __future__ import annotations

import configparser
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import patches
from .patches import Patch
from .process import Error

INDEX = "patches/parts.ini"
# How a part's patches go upstream: each after the one before, or each as soon as it can.
REVIEWS = ("stacked", "apart")


@dataclass(frozen=True)
class Part:
    name: str
    # The subject of its first patch.
    first: str
    summary: str
    needs: list[str]
    review: str
    patches: list[Patch] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return f"patches/{self.name}"


def read_index(project: Path) -> list[Part]:
    """Returns the parts without their patches."""
    index = configparser.ConfigParser(interpolation=None)
    parts: list[Part] = []
    try:
        index.read_string((project / INDEX).read_text(encoding="utf-8-sig"), INDEX)
        for name in index.sections():
            needs = index.get(name, "needs", fallback="").split()
            if unknown := set(needs) - {part.name for part in parts}:
                raise Error(f"{name} in {INDEX} needs {', '.join(sorted(unknown))}, which is no earlier part")
            if (review := index.get(name, "review", fallback=REVIEWS[0])) not in REVIEWS:
                raise Error(f"{name} in {INDEX} has 'review = {review}', which is none of {', '.join(REVIEWS)}")
            first, summary = (" ".join(index.get(name, key).split()) for key in ("first", "summary"))
            parts.append(Part(name, first, summary, needs, review))
    except (configparser.Error, UnicodeDecodeError) as error:
        raise Error(f"cannot read {INDEX}: {error}") from None
    return parts


def read(project: Path) -> list[Part]:
    parts = {part.folder: part for part in read_index(project)}
    for path, mail in patches.read_mails(project).items():
        if not (part := parts.get(path.rpartition("/")[0])):
            raise Error(f"{path} is not in the folder of a part that {INDEX} names")
        part.patches.append(patches.parse(path, mail))
    return list(parts.values())


def patches_of(parts: Sequence[Part]) -> list[Patch]:
    return [patch for part in parts for patch in part.patches]


def divide(parts: Sequence[Part], subjects: Sequence[str]) -> list[range]:
    """For each part, the positions of its subjects."""
    if missing := [part.first for part in parts if part.first not in subjects]:
        raise Error(f"{INDEX} starts a part at '{missing[0]}', but no commit has that subject")
    starts = [subjects.index(part.first) for part in parts]
    if starts[:1] != [0] or starts != sorted(set(starts)):
        raise Error(f"the parts in {INDEX} must be in order, and start with the first commit")
    return list(map(range, starts, [*starts[1:], len(subjects)]))


def select(parts: Sequence[Part], listed: str) -> list[Part]:
    """The parts in a list such as 'hook,fixes' and those that they need, in order."""
    names, known = re.split(r"[,\s]+", listed.strip()), [part.name for part in parts]
    if unknown := [name for name in names if name not in known]:
        raise Error(f"there is no part '{unknown[0]}'; the parts are {', '.join(known)}")
    wanted = set(names)
    for part in reversed(parts):
        if part.name in wanted:
            wanted.update(part.needs)
    return [part for part in parts if part.name in wanted]


def shared_tests(chosen: Sequence[Patch], whole_series: Sequence[Patch]) -> set[str]:
    """Those of LLVM's tests that a chosen patch edits after one that is left out. Such an edit holds only with both."""
    ours, paths = {path for patch in whole_series for path in patch.added}, {patch.path for patch in chosen}
    left_out: set[str] = set()
    shared: set[str] = set()
    for patch in whole_series:
        tests = {path for path in patch.edited - ours if path.startswith("llvm/test/")}
        if patch.path in paths:
            shared |= tests & left_out
        else:
            left_out |= tests
    return shared
