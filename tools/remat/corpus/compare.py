"""Compares the code that two compilers emit for the corpus."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..process import Error
from .jobs import compile_ir, each_file
from .measure import HIGHER_IS_BETTER, METRICS, Functions, measure

WORST_SHOWN = 3


def print_report(base: Functions, new: Functions) -> None:
    print(f"{'metric':<14}{'base':>10}{'new':>10}{'change':>9}{'helped':>8}{'hurt':>7}")
    worst = []
    for metric in METRICS:
        sign = 1 if metric in HIGHER_IS_BETTER else -1
        gains = sorted((sign * (new[name][metric] - base[name][metric]), name) for name in base)
        before, after = (sum(f[metric] for f in side.values()) for side in (base, new))
        change = f"{(after - before) / before:+.2%}" if before else "n/a"
        print(f"{metric:<14}{before:>10}{after:>10}{change:>9}"
              f"{sum(gain > 0 for gain, _ in gains):>8}{sum(gain < 0 for gain, _ in gains):>7}")
        worst += [f"  hurt: {metric} {base[name][metric]} -> {new[name][metric]} {name[:80]}"
                  for gain, name in gains[:WORST_SHOWN] if gain < 0]
    print(*worst, sep="\n", flush=True)


def compare(base_llc: Sequence[str], new_llc: Sequence[str], cpu: str,
            sources: Sequence[Path]) -> bool:
    """A file that either side cannot compile is listed and left out of both."""
    def work(ir: str) -> list[Functions]:
        sides = [measure(compile_ir(llc, cpu, ir).assembly) for llc in (base_llc, new_llc)]
        if sides[0].keys() != sides[1].keys():
            raise Error("the compilers emit different sets of functions")
        return sides

    base: Functions = {}
    new: Functions = {}
    passed = True
    for source, result in each_file(sources, cpu, work):
        if isinstance(result, Error):
            print(f"FAILED {cpu} {source.name}: {result}")
            passed = False
            continue
        for side, functions in zip((base, new), result):
            side.update({f"{source.stem}:{name}": figures for name, figures in functions.items()})
    print(f"== {cpu}: {len(base)} functions")
    print_report(base, new)
    return passed
