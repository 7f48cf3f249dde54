"""Runs two compilers' code for a kernel on the same inputs, and compares what it does, bit by bit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..process import Error
from .codeobject import CodeObject
from .emulator import Emulator, Run
from .irtypes import Types
from .launch import Launch

# In instructions: the longest run that the search keeps, and all of its runs together.
LONGEST_RUN, SEARCH_BUDGET = 300_000, 2_000_000
# The other compiler's code may take so many times as long.
SLACK = 4
# The most runs of the base on one input. One may not show that a value is undefined: a sum hides a small addend.
GARBAGE_RUNS = 8


class Share(NamedTuple):
    ran: int
    of: int

    def __str__(self) -> str:
        return f"{self.ran / self.of:.0%}" if self.of else "-"


class Verdict(NamedTuple):
    kernel: str
    # Why it was not executed.
    obstacle: str = ""
    difference: str = ""
    inputs: int = 0
    # Of the new code.
    code: Share = Share(0, 0)
    spill_code: Share = Share(0, 0)


class Pair(NamedTuple):
    base: Run
    new: Run
    difference: str


def define_constants(ir: str) -> str:
    """Gives each `undef` and `poison` outside the global variables a value: 1 for a typed scalar, else zero."""
    def define(line: re.Match[str]) -> str:
        text = re.sub(r"\b(i\d+) (undef|poison)\b", r"\1 1", line[0])
        text = re.sub(r"\b(half|bfloat|float|double) (undef|poison)\b", r"\1 1.0", text)
        return re.sub(r" (undef|poison)\b", " zeroinitializer", text)

    return re.sub(r"(?m)^(?! *@).*", define, ir)


def find_difference(bases: Sequence[Run], new: Run) -> str:
    """Each of the base's runs had other garbage. What that changes is undefined, and is left out."""
    if new.failure:
        return new.failure
    base = bases[0]
    for address, value in base.memory.items():
        if (found := new.memory.get(address)) != value and all(run.memory.get(address) == value for run in bases):
            return f"the dword at {address:#x} is {'not written' if found is None else hex(found)}, not {value:#x}"
    if (extra := new.memory.keys() - base.memory.keys()) and all(
            run.memory.keys() == base.memory.keys() for run in bases):
        return f"it writes to {min(extra):#x} as well"
    if missing := set.intersection(*(run.events for run in bases)) - new.events:
        return f"{len(missing)} comparisons or accesses have other operands"

    # A comparison that has moved to its use may run in fewer threads, but not on other operands.
    defined = base.comparisons.intersection(*(run.comparisons for run in bases))
    others = new.comparisons.difference(*(run.comparisons for run in bases))
    if defined - new.comparisons and len(others) > len(base.comparisons - defined):
        return f"{len(others)} comparisons of single threads have other operands"
    return ""


def run_both(emulator: Emulator, base: Launch, new: Launch, limit: int, inputs: Sequence[Path],
             by_thread: bool = False, defined: Launch | None = None) -> list[Pair]:
    pairs = []
    for path, before, after in zip(inputs, emulator.run(base, limit, 1, inputs, by_thread),
                                   emulator.run(new, SLACK * limit, 2, inputs, by_thread)):
        bases = [before]
        if defined:
            bases += [run for run in emulator.run(defined, limit, 1, [path], by_thread) if not run.failure]
        for garbage in (0, *range(2, GARBAGE_RUNS)):
            if after.failure or not find_difference(bases, after):
                break
            bases += emulator.run(base, limit, garbage, [path], by_thread)
        if (difference := find_difference(bases, after)) and not by_thread:
            difference = run_both(emulator, base, new, limit, [path], True, defined)[0].difference
        pairs.append(Pair(before, after, difference))
    return pairs


def compare_kernel(emulator: Emulator, types: Types, kernel: str, base: CodeObject, new: CodeObject,
                   budget: int = SEARCH_BUDGET, defined: CodeObject | None = None) -> Verdict:
    """`defined` is the base compiler's code after `define_constants`. What it does otherwise is undefined too."""
    try:
        launch = Launch(base, kernel)
        launch.invent_arguments(types)
    except Error as error:
        return Verdict(kernel, obstacle=str(error))
    inputs, rejections = emulator.search(launch, LONGEST_RUN, budget)
    if not inputs:
        return Verdict(kernel, obstacle=f"no input was found: {rejections.most_common(1)[0][0]}")

    pairs = run_both(emulator, launch, launch.with_code(new), LONGEST_RUN, inputs,
                     defined=launch.with_code(defined) if defined else None)
    differences = [pair.difference for pair in pairs if pair.difference]
    if lacking := [text for text in differences if text.startswith("the emulator lacks")]:
        return Verdict(kernel, obstacle=lacking[0])
    reached = set().union(*(pair.new.reached for pair in pairs))
    # The kernel, and each function that it has called.
    extents = [extent for name in new.functions if (extent := new.extent(name)).start in reached]
    code = {address for extent in extents for address in new.addresses.intersection(extent)}
    spill_code = code & new.spill_code.keys()
    return Verdict(kernel, "", "".join(differences[:1]), len(inputs), Share(len(code & reached), len(code)),
                   Share(len(spill_code & reached), len(spill_code)))
