"""Prints how two compilers' code differs, for one CPU. docs/measuring.md defines the figures."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence

from ..execute.equality import Share, Verdict
from ..execute.speed import Speed
from ..process import Error
from .compare import Comparison
from .measure import HEADLINES, HIGHER_IS_BETTER, KINDS, METRICS, Functions

WORST_SHOWN = 3
CHARTED = 8
CHART_WIDTH = 40
NAME_WIDTH = 72
TIMES = ("instructions", "cycles_alone", "cycles_shared")


def print_totals(base: Functions, new: Functions) -> None:
    print(f"{'metric':<17}{'base':>11}{'new':>13}{'change':>9}{'affected':>10}{'helped':>8}{'hurt':>6}")
    worst = []
    for metric in METRICS:
        sign = 1 if metric in HIGHER_IS_BETTER else -1
        gains = sorted((sign * (new[name][metric] - base[name][metric]), name) for name in base)
        helped, hurt = sum(gain > 0 for gain, _ in gains), sum(gain < 0 for gain, _ in gains)
        before, after = (sum(f[metric] for f in side.values()) for side in (base, new))
        change = f"{(after - before) / before:+.1%}" if before else "n/a"
        print(f"{metric:<17}{before:>11}{after:>13}{change:>9}"
              f"{(helped + hurt) / len(base):>10.0%}{helped:>8}{hurt:>6}")
        if metric == HEADLINES[-1]:
            print()
        worst += [f"  {metric:<18}{f'{base[name][metric]} -> {new[name][metric]}':<24} {name[:NAME_WIDTH]}"
                  for gain, name in gains[:WORST_SHOWN] if gain < 0]
    if worst:
        print("Hurt most:", *worst, sep="\n")


def print_chart(base: Functions, new: Functions, kind: str) -> None:
    def most(name: str) -> int:
        return max(base[name][f"{kind}_insts"], new[name][f"{kind}_insts"])

    names = sorted(filter(most, base), key=most, reverse=True)[:CHARTED]
    if names:
        print(f"Most {kind} instructions, base (-) and new (#):")
    for name in names:
        for label, side, mark in ((name[:44], base, "-"), ("", new, "#")):
            count = side[name][f"{kind}_insts"]
            print(f"  {label:<45}{mark * round(CHART_WIDTH * count / most(names[0]))} {count}")


def total(shares: Iterable[Share]) -> Share:
    return Share(*map(sum, zip(*shares)))


def print_verdicts(verdicts: Sequence[Verdict]) -> None:
    ran = [verdict for verdict in verdicts if not verdict.obstacle]
    print(f"Changed kernels on invented inputs: {sum(not verdict.difference for verdict in ran)} equal, "
          f"{sum(bool(verdict.difference) for verdict in ran)} different, {len(verdicts) - len(ran)} not executed")
    if ran:
        print(f"  {'inputs':>6}{'code run':>10}{'spill code run':>16}")
        summary = Verdict("all", inputs=sum(v.inputs for v in ran), code=total(v.code for v in ran),
                          spill_code=total(v.spill_code for v in ran))
        for name, _, _, inputs, code, spill_code in (*ran, summary):
            print(f"  {inputs:>6}{code!s:>10}{spill_code!s:>16}  {name[:NAME_WIDTH]}")
    for verdict in verdicts:
        if verdict.obstacle or verdict.difference:
            print(f"{'not executed' if verdict.obstacle else 'DIFFERENT'}: {verdict.kernel[:NAME_WIDTH]}: "
                  f"{verdict.obstacle or verdict.difference}")


def print_speeds(speeds: Sequence[Speed]) -> None:
    right = [speed for speed in speeds if not speed.error]
    print(f"{'Executed on real inputs':<26}", *(f"{name:>18}" for name in (*KINDS, *TIMES)), sep="")
    for name, _, base, new in right:
        print(f"  {name:<24}", *(f"{f'{base[kind]} -> {new[kind]}':>18}" for kind in KINDS),
              *(f"{base[time]:>11}{new[time] / base[time] - 1:>+7.1%}" for time in TIMES), sep="")
    if right:
        means = (statistics.geometric_mean(s.new[time] / s.base[time] for s in right) for time in TIMES)
        print(f"  {'geometric mean':<{24 + 18 * len(KINDS)}}", *(f"{mean - 1:>+18.1%}" for mean in means), sep="")
    for speed in speeds:
        if speed.error:
            print(f"WRONG: {speed.workload}: {speed.error}")


def report(cpu: str, title: str, results: Iterable[tuple[str, Comparison | Error]]) -> bool:
    """Returns whether all went well. A file that has failed is named, and left out of both sides."""
    whole = Comparison({}, {}, [], [])
    passed = True
    for file, result in results:
        if isinstance(result, Error):
            print(f"FAILED {cpu} {file}: {result}", flush=True)
            passed = False
            continue
        for side, functions in ((whole.base, result.base), (whole.new, result.new)):
            side.update({f"{file}:{name}": figures for name, figures in functions.items()})
        whole.verdicts.extend(verdict._replace(kernel=f"{file}:{verdict.kernel}") for verdict in result.verdicts)
        whole.speeds.extend(result.speeds)

    if whole.base:
        print(f"\n== {cpu}, {title}: {len(whole.base)} functions")
        print_totals(whole.base, whole.new)
        for kind in ("scratch", "lane"):
            print_chart(whole.base, whole.new, kind)
    if whole.verdicts:
        print_verdicts(sorted(whole.verdicts))
    if whole.speeds:
        print_speeds(sorted(whole.speeds, key=lambda speed: speed.workload))
    print(end="", flush=True)
    return passed and not any(v.difference for v in whole.verdicts) and not any(s.error for s in whole.speeds)
