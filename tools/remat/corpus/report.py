"""Prints how the compilers' code differs, and writes it as JSON. docs/measuring.md defines the figures."""

from __future__ import annotations

import itertools
import json
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ..execute.equality import Share
from ..process import run
from ..target import SIMDS
from .compare import Row
from .compilers import BASE, NEW, PEERS, TRITON
from .losses import find_losses
from .measure import HEADLINES, HIGHER_IS_BETTER, METRICS

WORST_SHOWN = 3
CHART_WIDTH = 40
NAME_WIDTH = 110
BEST = "best peer"
SIZES = ("scratch_insts", "lane_insts", "loop_insts")


def demangle(symbols: Iterable[str], cxxfilt: Path) -> dict[str, str]:
    mangled = sorted({symbol for symbol in symbols if symbol.startswith("_Z") and symbol.isidentifier()})
    return dict(zip(mangled, run([cxxfilt, "--no-params"], "\n".join(mangled).encode()).decode().splitlines()))


def print_table(rows: Sequence[Sequence[object]], text_column: int = 0) -> None:
    """All other columns are aligned to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    print()
    for row in cells:
        print("  ".join(cell.ljust(width) if n == text_column % len(row) else cell.rjust(width)
                        for n, (cell, width) in enumerate(zip(row, widths))).rstrip())


def pair(before: object, after: object) -> str:
    return str(before) if before == after else f"{before} -> {after}"


def figure(row: Row, compiler: str, metric: str) -> int | None:
    """None if that compiler has no such figure. The best peer has the least of each."""
    if compiler == BEST:
        return min((value for name in (BASE, *PEERS) if (value := figure(row, name, metric)) is not None), default=None)
    if compiler not in row.figures or (metric in ("cycles", "floor") and not row.figures[compiler][metric]):
        return None
    return row.figures[compiler][metric]


def share_of_time(row: Row, compiler: str, metric: str = "cycles") -> float | None:
    time, whole = figure(row, compiler, metric), figure(row, BASE, "cycles")
    return time / whole if time and whole else None


def mean(shares: Iterable[float | None]) -> float | None:
    known = [share for share in shares if share]
    return statistics.geometric_mean(known) if known else None


def show(share: float | None) -> str:
    return f"{share:.2f}" if share else "-"


def total(shares: Iterable[Share]) -> Share:
    return Share(*map(sum, zip(*shares)))


def result(row: Row) -> str:
    if row.verdict and row.verdict.difference or BASE in row.errors or NEW in row.errors:
        return "different"
    if not row.is_changed:
        return "same code"
    return "equal" if row.workload or row.verdict and not row.verdict.obstacle else "not executed"


def losses(row: Row) -> list[str]:
    return list(find_losses(row.figures[BASE], row.figures[NEW], share_of_time(row, NEW) if row.workload else None))


class Page:
    """The report for one CPU."""

    def __init__(self, rows: Sequence[Row], label: Callable[[Row], str]) -> None:
        self.rows, self.label = rows, label
        self.kernels = [row for row in rows if row.is_kernel]
        self.timed = sorted((row for row in rows if row.workload and share_of_time(row, NEW)),
                            key=lambda row: row.workload)
        self.others = [*dict.fromkeys(name for row in rows for name in row.figures if name not in (BASE, NEW))]
        if PEERS[0] in self.others:
            self.others.insert(len(self.others) - (TRITON in self.others), BEST)

    def print_rows(self) -> None:
        table: list[Sequence[object]] = [("scratch", "lane", "in loops", "waves", "cycles", "floor", "results", "name")]
        for row in self.rows:
            base, new = row.figures[BASE], row.figures[NEW]
            mark = "" if row.workload else "~"
            times = (f"{mark}{base['cycles']} {share - 1:+.1%}", f"{mark}{show(share_of_time(row, NEW, 'floor'))}"
                     ) if (share := share_of_time(row, NEW)) else ("", "")
            ran = f" {row.verdict.code}" if row.verdict and result(row) == "equal" else ""
            waves = pair(*(f"{side['resident_waves'] / SIMDS:g}" for side in (base, new))) * bool(base["occupancy"])
            table.append((*(pair(base[metric], new[metric]) for metric in SIZES), waves, *times,
                          (result(row) + ran) * row.is_kernel, self.label(row)))
        print_table(table, text_column=-1)
        if any(share_of_time(row, NEW) and not row.workload for row in self.rows):
            print("~ marks a time on invented inputs, whose trip counts are not those of a real run.")

    def print_totals(self) -> None:
        table: list[Sequence[object]] = [("metric", BASE, NEW, "change", "helped", "hurt")]
        worst = []
        for metric in METRICS:
            sign = 1 if metric in HIGHER_IS_BETTER else -1
            values = [(row.figures[BASE][metric], row.figures[NEW][metric], self.label(row)) for row in self.rows]
            gains = sorted((sign * (new - base), base, new, name) for base, new, name in values)
            hurt = [gain for gain in gains if gain[0] < 0]
            before, after = (sum(row.figures[side][metric] for row in self.rows) for side in (BASE, NEW))
            table.append((metric, before, after, f"{after / before - 1:+.1%}" if before else "-",
                          sum(gain[0] > 0 for gain in gains), len(hurt)))
            if metric in HEADLINES:
                worst += [(f"{metric} {base} -> {new}", name) for _, base, new, name in hurt[:WORST_SHOWN]]
        print_table(table)
        if worst:
            print_table([("", "hurt most"), *worst], text_column=-1)

    def print_programs(self, metric: str) -> None:
        """A compiler that has no code for some function of a program gets no sum."""
        def sums(name: str, rows: Sequence[Row]) -> Sequence[object]:
            columns = ([figure(row, compiler, metric) for row in rows] for compiler in compilers)
            return name, *("-" if None in column else sum(filter(None, column)) for column in columns)

        compilers = (BASE, NEW, *self.others)
        programs = itertools.groupby(self.rows, lambda row: row.program)
        print_table([(metric, *compilers), *(sums(name, list(rows)) for name, rows in programs),
                     sums("all", self.rows)])

    def print_times(self) -> None:
        def shares(row: Row) -> list[float | None]:
            return [share_of_time(row, NEW), share_of_time(row, NEW, "floor"),
                    *(share_of_time(row, name) for name in self.others)]

        def means(name: str, rows: Sequence[Row]) -> Sequence[object]:
            return name, "", *(show(mean(column)) for column in zip(*map(shares, rows)))

        spilling = [row for row in self.timed if row.figures[BASE]["scratch_in_loops"]]
        print_table([("time on real inputs", f"{BASE} cycles", NEW, "floor", *self.others),
                     *((row.workload, row.figures[BASE]["cycles"], *map(show, shares(row))) for row in self.timed),
                     means("geometric mean", self.timed),
                     *[means("where the base spills in a loop", spilling)] * bool(spilling)])
        bars = {BASE: "-", BEST: "=", NEW: "#"}
        chart = [(row.workload * (name == BASE), f"{name:<9} {mark * round(CHART_WIDTH * share)} {share:.2f}")
                 for row in spilling for name, mark in bars.items()
                 if (name != BEST or BEST in self.others) and (share := share_of_time(row, name))]
        if chart:
            print_table(chart, text_column=-1)

    def print_losses(self) -> None:
        worse = [f"worse: {self.label(row)}: {text}" for row in self.rows if (text := ", ".join(losses(row)))]
        print(f"\nWorse than the base: {len(worse)}", *worse, sep="\n")

    def print_results(self) -> None:
        counts = Counter(map(result, self.kernels))
        print(f"\nChanged kernels: {counts['equal']} equal, {counts['different']} different, "
              f"{counts['not executed']} not executed")
        if ran := [row.verdict for row in self.kernels if row.verdict and row.is_changed and not row.verdict.obstacle]:
            print(f"Invented inputs ran {total(verdict.code for verdict in ran)} of their code, "
                  f"and {total(verdict.spill_code for verdict in ran)} of its spill code")
        for row in self.kernels:
            if row.verdict and row.verdict.difference:
                print(f"DIFFERENT: {self.label(row)}: {row.verdict.difference}")
            elif row.verdict and row.verdict.obstacle and not row.workload:
                print(f"not executed: {self.label(row)}: {row.verdict.obstacle}")
            for compiler, error in row.errors.items():
                print(f"{'WRONG' if compiler in (BASE, NEW) else 'left out'}: {self.label(row)}, {compiler}: "
                      f"{error.splitlines()[0]}")

    def print(self) -> None:
        print(f"\n== {self.rows[0].cpu}: {len(self.rows)} functions")
        self.print_rows()
        self.print_totals()
        if self.others or len({row.program for row in self.rows}) > 1:
            for metric in SIZES:
                self.print_programs(metric)
        if self.timed:
            self.print_times()
        self.print_losses()
        self.print_results()


def as_json(row: Row, name: str) -> Mapping[str, object]:
    verdict = row.verdict
    return {"cpu": row.cpu, "program": row.program, "file": row.file, "symbol": row.symbol, "name": name,
            "kernel": row.is_kernel, "result": result(row) if row.is_kernel else None,
            "reason": verdict and (verdict.difference or verdict.obstacle) or None, "errors": row.errors,
            "losses": losses(row),
            "code_run": verdict and verdict.code, "spill_code_run": verdict and verdict.spill_code,
            "inputs": row.workload or ("invented" if share_of_time(row, NEW) else None),
            "figures": {compiler: {**dict.fromkeys(METRICS, 0), **figures}
                        for compiler, figures in row.figures.items()}}


def report(compilers: Mapping[str, str], rows: Sequence[Row], failures: Mapping[str, str], cxxfilt: Path,
           json_path: Path | None) -> bool:
    """`compilers` has their descriptions, and `failures` the reason for each file that has no rows.

    Returns whether all went well.
    """
    def label(row: Row) -> str:
        return f"{row.file}: {names.get(row.symbol, row.symbol)[:NAME_WIDTH]}"

    names = demangle((row.symbol for row in rows), cxxfilt)
    if json_path:
        functions = [as_json(row, names.get(row.symbol, row.symbol)) for row in rows]
        whole = {"compilers": compilers, "failures": failures, "functions": functions}
        json_path.write_text(json.dumps(whole, indent=1))
    for name, description in compilers.items():
        print(f"{name}: {description}")
    for cpu in dict.fromkeys(row.cpu for row in rows):
        Page([row for row in rows if row.cpu == cpu], label).print()
    for file, reason in failures.items():
        print(f"FAILED {file}: {reason}")
    return not failures and all(result(row) != "different" for row in rows)
