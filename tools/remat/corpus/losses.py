"""The ways in which our code for a function is worse than the base's. docs/measuring.md explains the rules."""

from __future__ import annotations

from collections.abc import Iterator

from .measure import Figures

# The model's noise is about 2%.
MOST_TIME = 1.03
# Renumbering the virtual registers alone moves one function's spill code by so much.
MOST_SCRATCH = 1.3
MOST_LOOP_LENGTH = 1.01
# So many more instructions are no loss, whatever share they are.
FEW = 2


def find_losses(base: Figures, new: Figures, time: float | None = None) -> Iterator[str]:
    """`time` is ours on real inputs, as a share of the base's."""
    def exceeds(metric: str, factor: float) -> bool:
        return new[metric] > max(factor * base[metric], base[metric] + FEW)

    def change(metric: str) -> str:
        return f"{metric} {base[metric]} -> {new[metric]}"

    if time and time > MOST_TIME:
        yield f"time {time - 1:+.1%}"
    if new["occupancy"] < base["occupancy"]:
        yield change("occupancy")
    may_pay = base["scratch_in_loops"] or base["lane_in_loops"] or new["resident_waves"] > base["resident_waves"]
    if exceeds("loop_insts", MOST_LOOP_LENGTH) and not may_pay:
        yield change("loop_insts")
    if exceeds("scratch_insts", MOST_SCRATCH) and not (time and time < 1):
        yield change("scratch_insts")
