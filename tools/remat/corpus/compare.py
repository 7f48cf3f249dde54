"""Compares the code that two compilers emit for the corpus."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..process import Error
from .jobs import compile_ir, each_file
from .measure import HIGHER_IS_BETTER, METRICS, OPTIONS, Functions, measure

WORST_SHOWN = 3
CHARTED = 8
CHART_WIDTH = 40


def print_totals(base: Functions, new: Functions) -> None:
    print(f"{'metric':<15}{'base':>13}{'new':>13}{'change':>9}{'affected':>10}{'helped':>8}{'hurt':>6}")
    worst = []
    for metric in METRICS:
        sign = 1 if metric in HIGHER_IS_BETTER else -1
        gains = sorted((sign * (new[name][metric] - base[name][metric]), name) for name in base)
        helped, hurt = sum(gain > 0 for gain, _ in gains), sum(gain < 0 for gain, _ in gains)
        before, after = (sum(f[metric] for f in side.values()) for side in (base, new))
        change = f"{(after - before) / before:+.1%}" if before else "n/a"
        print(f"{metric:<15}{before:>13}{after:>13}{change:>9}"
              f"{(helped + hurt) / len(base):>10.0%}{helped:>8}{hurt:>6}")
        worst += [f"  {metric:<16}{f'{base[name][metric]} -> {new[name][metric]}':<26} {name[:72]}"
                  for gain, name in gains[:WORST_SHOWN] if gain < 0]
    if worst:
        print("Hurt most:", *worst, sep="\n")


def print_chart(base: Functions, new: Functions) -> None:
    def most(name: str) -> int:
        return max(base[name]["spill_insts"], new[name]["spill_insts"])

    names = sorted(filter(most, base), key=most, reverse=True)[:CHARTED]
    if names:
        print("Most spill instructions, base (-) and new (#):")
    for name in names:
        for label, side, mark in ((name[:44], base, "-"), ("", new, "#")):
            count = side[name]["spill_insts"]
            print(f"  {label:<45}{mark * round(CHART_WIDTH * count / most(names[0]))} {count}")


def compare(base_llc: Sequence[str], new_llc: Sequence[str], cpu: str, title: str,
            sources: Sequence[Path]) -> bool:
    """A file that either side cannot compile is listed and left out of both."""
    def work(ir: str) -> list[Functions]:
        sides = [measure(compile_ir([*llc, *OPTIONS], cpu, ir).assembly, cpu) for llc in (base_llc, new_llc)]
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
    if base:
        print(f"\n== {cpu}, {title}: {len(base)} functions")
        print_totals(base, new)
        print_chart(base, new)
    return passed
