"""Runs two compilers' code for a kernel on the same inputs, and compares what it does, bit by bit."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..process import Error
from .codeobject import CodeObject
from .emulator import LACKS, TRAPS, Emulator, Run
from .irtypes import Types
from .launch import Launch
from .undefined import Variants

# In instructions: the longest run that the search keeps, and all of its runs together.
LONGEST_RUN, SEARCH_BUDGET = 300_000, 2_000_000
# The other compiler's code may take so many times as long.
SLACK = 4
# The most runs of the base on one input. One may not show that a value is undefined: a sum hides a small addend.
GARBAGE_RUNS = 8
# With less of its code run, a kernel has done little but find that it has no work.
LEAST_SHARE = 0.1


class Share(NamedTuple):
    ran: int
    of: int

    def __str__(self) -> str:
        return f"{self.ran / self.of:.0%}" if self.of else "-"


class Verdict(NamedTuple):
    # Why it was not executed.
    obstacle: str = ""
    difference: str = ""
    # Of the new code.
    code: Share = Share(0, 0)
    spill_code: Share = Share(0, 0)
    # If the results are equal, the launch of the base, and the input on which it did the most.
    busiest: tuple[Launch, Path] | None = None
    # If they are not, that launch and the inputs on which they differ.
    witnesses: tuple[Launch, list[Path]] | None = None


class Pair(NamedTuple):
    input: Path
    base: Run
    new: Run
    difference: str


def find_difference(bases: Sequence[Run], new: Run) -> str:
    """Each of the base's runs had other garbage. What that changes is undefined, and is left out."""
    def lost(kind: Callable[[Run], Mapping[int, int]], others: Container[int]) -> list[int]:
        """The instructions of the base whose hashes are defined, and are not among `others`."""
        return [index for value, index in kind(base).items()
                if value not in others and all(value in kind(run) for run in bases)]

    if new.failure:
        return f"{new.failure}, at {new.code.describe(new.last)}"
    base = bases[0]
    for address, value in base.memory.items():
        if (found := new.memory.get(address)) != value and all(run.memory.get(address) == value for run in bases):
            if found is None:
                return f"the dword at {address:#x} is not written, as by the base's {base.writer(address)}"
            return f"the dword at {address:#x} is {found:#x}, not {value:#x}, from {new.writer(address)}"
    if (extra := new.memory.keys() - base.memory.keys()) and all(
            run.memory.keys() == base.memory.keys() for run in bases):
        return f"it writes to {min(extra):#x} as well, with {new.writer(min(extra))}"
    if missing := lost(lambda run: run.events, new.events):
        return (f"{len(missing)} comparisons or accesses have other operands, "
                f"first the base's {base.code.describe(missing[0])}")

    # A comparison that has moved to its use may run in fewer threads, but not on other operands.
    undefined = [value for value in base.comparisons if not all(value in run.comparisons for run in bases)]
    others = set(new.comparisons).difference(*(run.comparisons for run in bases))
    if (missing := lost(lambda run: run.comparisons, new.comparisons)) and len(others) > len(undefined):
        return (f"{len(others)} comparisons of single threads have other operands, "
                f"first the base's {base.code.describe(missing[0])}")
    return ""


def run_both(emulator: Emulator, base: Launch, new: Launch, limit: int, inputs: Sequence[Path],
             by_thread: bool = False, varied: Launch | None = None) -> list[Pair]:
    pairs = []
    for path, before, after in zip(inputs, emulator.run(base, limit, 1, inputs, by_thread),
                                   emulator.run(new, SLACK * limit, 2, inputs, by_thread)):
        bases = [before]
        if varied:
            bases += [run for run in emulator.run(varied, SLACK * limit, 1, [path], by_thread) if not run.failure]
        for garbage in (0, *range(2, GARBAGE_RUNS)):
            if after.failure or not find_difference(bases, after):
                break
            bases += emulator.run(base, limit, garbage, [path], by_thread)
        if (difference := find_difference(bases, after)) and not by_thread:
            difference = run_both(emulator, base, new, limit, [path], True, varied)[0].difference
        pairs.append(Pair(path, before, after, difference))
    return pairs


def look_again(emulator: Emulator, base: Launch, new: Launch, variants: Variants, pair: Pair) -> list[Pair]:
    """Returns nothing for an input that overruns an array, since the two compilers have other things beside it."""
    checked, = emulator.run(base.with_code(variants.checked), SLACK * LONGEST_RUN, 1, [pair.input])
    if checked.failure == TRAPS:
        return []
    return run_both(emulator, base, new, LONGEST_RUN, [pair.input], varied=base.with_code(variants.varied))


def compare_kernel(emulator: Emulator, types: Types, kernel: str, base: CodeObject, new: CodeObject,
                   budget: int = SEARCH_BUDGET, variants: Callable[[], Variants] | None = None) -> Verdict:
    """`variants` is called only after a difference."""
    try:
        launch = Launch(base, kernel)
        launch.invent_arguments(types)
    except Error as error:
        return Verdict(str(error))
    inputs, rejections = emulator.search(launch, LONGEST_RUN, budget)
    if not inputs:
        return Verdict(f"no input was found: {rejections.most_common(1)[0][0]}")

    other, pairs = launch.with_code(new), []
    for pair in run_both(emulator, launch, other, LONGEST_RUN, inputs):
        pairs += look_again(emulator, launch, other, variants(), pair) if pair.difference and variants else [pair]
    if not pairs:
        return Verdict("each input that was found overruns an array")
    reached = set().union(*(pair.new.reached for pair in pairs))
    # The kernel, and each function that it has called.
    extents = [extent for name in new.functions if (extent := new.extent(name)).start in reached]
    addresses = {address for extent in extents for address in new.addresses.intersection(extent)}
    code, spill_code = (Share(len(part & reached), len(part))
                        for part in (addresses, addresses & new.spill_code.keys()))

    if unequal := [pair for pair in pairs if pair.difference and not pair.new.failure.startswith(LACKS)]:
        return Verdict("", unequal[0].difference, code, spill_code,
                       witnesses=(launch, [pair.input for pair in unequal]))
    if lacking := [text for text in (*rejections, *(pair.new.failure for pair in pairs)) if text.startswith(LACKS)]:
        return Verdict(lacking[0])
    if code.ran < LEAST_SHARE * code.of:
        return Verdict(f"the inputs that were found reach only {code} of its code")
    return Verdict("", "", code, spill_code, (launch, max(pairs, key=lambda pair: pair.base.instructions).input))
