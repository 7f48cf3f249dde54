"""Compares our code for a random module with an unpatched llc's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..corpus.losses import find_losses
from ..corpus.measure import measure
from ..failure import Failure, run_llc


class Comparison(NamedTuple):
    # With either llc.
    spills: bool
    spills_more: bool
    # Empty if our code is no worse.
    losses: str
    assembly: str


def compare(stock: Sequence[str], ir: str, cpu: str, assembly: str) -> Comparison | None:
    """`assembly` is ours. Returns None if the unpatched llc fails."""
    if isinstance(output := run_llc(stock, ir, "ir"), Failure):
        return None
    base, new = measure(output, cpu), measure(assembly, cpu)
    before, after = (sum(figures["spill_insts"] for figures in side.values()) for side in (base, new))
    losses = [f"spill_insts {before} -> {after}"] * (after > before)
    losses += (f"{name}: {loss}" for name in base for loss in find_losses(base[name], new[name]))
    return Comparison(bool(before or after), after > before, ", ".join(losses), assembly if losses else "")
