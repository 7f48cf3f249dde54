"""Divides the series into the parts that patches/parts.ini names."""

from __future__ import annotations

import configparser
from collections.abc import Sequence
from dataclasses import dataclass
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
    summary: str
    needs: list[str]
    patches: list[Patch]
    review: str = REVIEWS[0]


def read(project: Path) -> list[Part]:
    series = patches.parse(patches.read_files(project))
    subjects = [patch.subject for patch in series]
    index = configparser.ConfigParser(interpolation=None)
    parts: list[Part] = []
    try:
        index.read_string((project / INDEX).read_text(encoding="utf-8-sig"), INDEX)
        firsts = [" ".join(index.get(name, "first").split()) for name in index.sections()]
        if missing := [first for first in firsts if first not in subjects]:
            raise Error(f"{INDEX} starts a part at '{missing[0]}', but no patch has that subject")
        starts = [subjects.index(first) for first in firsts]
        if starts[:1] != [0] or starts != sorted(set(starts)):
            raise Error(f"the parts in {INDEX} must be in order, and start with the first patch")
        for name, start, end in zip(index.sections(), starts, [*starts[1:], len(series)]):
            needs = index.get(name, "needs", fallback="").split()
            if unknown := set(needs) - {part.name for part in parts}:
                raise Error(f"{name} in {INDEX} needs {', '.join(sorted(unknown))}, which is no earlier part")
            if (review := index.get(name, "review", fallback=REVIEWS[0])) not in REVIEWS:
                raise Error(f"{name} in {INDEX} has 'review = {review}', which is none of {', '.join(REVIEWS)}")
            parts.append(Part(name, " ".join(index.get(name, "summary").split()), needs, series[start:end], review))
    except (configparser.Error, UnicodeDecodeError) as error:
        raise Error(f"cannot read {INDEX}: {error}") from None
    return parts


def select(parts: Sequence[Part], names: Sequence[str]) -> list[Part]:
    """The named parts and those that they need, in order."""
    known = [part.name for part in parts]
    if unknown := [name for name in names if name not in known]:
        raise Error(f"there is no part '{unknown[0]}'; the parts are {', '.join(known)}")
    wanted = set(names)
    for part in reversed(parts):
        if part.name in wanted:
            wanted.update(part.needs)
    return [part for part in parts if part.name in wanted]
