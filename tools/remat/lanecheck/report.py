"""Prints findings and scores, and keeps the inputs that failed."""

from __future__ import annotations

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..failure import APART, Failure, stock_shares
from .generate import module
from .llc import Result, llc_arguments

KINDS = ("wrong-value", "bad-offset", "bad-opcode", "over-read", "bad-memop", "lost-ec",
         "verifier", "crash", "no-registers", "debug-differs", "cannot-judge")


def keep(directory: Path, seed: int, result: Result) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    stem = directory / f"seed{seed}-{result.cpu.name}-{result.case.name}"
    notes = "".join(f"# {kind}: {detail}\n" for kind, detail in result.findings.items())
    run = " ".join(llc_arguments(result.cpu, result.pipeline))
    stem.with_suffix(".mir").write_text(f"# RUN: llc {run} -o - %s\n{notes}{module([result.case])}")
    stem.with_suffix(".out").write_text(result.output)


def is_shared(options: argparse.Namespace, result: Result) -> bool:
    return not options.case and any(
        stock_shares(Failure(kind, detail, result.output), options.stock,
                     llc_arguments(result.cpu, result.pipeline), module([result.case]))
        for kind, detail in result.findings.items())


def ratio(total: Counter[str], over: str, kinds: tuple[str, ...] = ("remat", "reload")) -> str:
    below = sum(total[f"{kind}_{over}"] for kind in kinds)
    return f"{sum(total[f'{kind}_def'] for kind in kinds) / below:.2f}" if below else "-"


def table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(row[n])) for row in rows) for n in range(len(rows[0]))]
    for first, *rest in rows:
        print(str(first).ljust(widths[0]), *(str(c).rjust(w + 1) for c, w in zip(rest, widths[1:])))
    print()


def report(options: argparse.Namespace, results: Iterator[Result]) -> int:
    started = time.monotonic()
    by_family: dict[str, Counter[str]] = defaultdict(Counter)
    by_cpu: dict[str, Counter[str]] = defaultdict(Counter)
    total: Counter[str] = Counter()
    for result in results:
        findings = result.findings
        if apart := "shared" if is_shared(options, result) else next((k for k in findings if k in APART), ""):
            print(f"{apart}: {result.cpu.name} {result.case.name}: {', '.join(findings.values())}", flush=True)
            total[apart] += 1
            continue
        for kind, detail in findings.items():
            if total[kind] < 3 or options.case:
                print(f"{kind}: {result.cpu.name} {result.case.name}: {detail}", flush=True)
        for counter in (total, by_family[result.case.family], by_cpu[result.cpu.name]):
            counter.update(result.score)
            counter.update(["functions", *findings, *["failed"] * bool(findings)])
        if findings and not options.case:
            keep(options.keep, options.seed, result)
    if not total["functions"]:
        raise OSError("no chosen family exists on a chosen CPU")
    found = [kind for kind in KINDS if total[kind]]
    print()
    table([["cpu", "functions", "failed", *found]]
          + [[name, *(c[k] for k in ("functions", "failed", *found))] for name, c in by_cpu.items()])
    columns = ["functions", "failed", "remats", "remat_def", "remat_read", "remat_min",
               "reloads", "reload_def", "reload_read", "spills", "spill_def"]
    table([["family", *columns, "def/read", "def/min", "original def/min"]]
          + [[name, *(c[k] for k in columns), ratio(c, "read"), ratio(c, "min"),
              ratio(c, "min", ("original",))] for name, c in [*by_family.items(), ("total", total)]])
    print(f"lanecheck: {'FAIL' if found else 'PASS'} {total['failed']}/{total['functions']} failed"
          + "".join(f", {kind} {total[kind]}" for kind in found)
          + "".join(f"; {total[kind]} more {text}" for kind, text in APART.items())
          + f"; def/read {ratio(total, 'read')}, def/min {ratio(total, 'min')}"
          f" (remats alone {ratio(total, 'min', ('remat',))}),"
          f" {total['remat_def'] + total['reload_def']} dwords, {total['spills']} spills,"
          f" {total['reloads']} reloads; {time.monotonic() - started:.0f} s")
    if found and not options.case:
        print(f"lanecheck: the seed was {options.seed}; the inputs are in {options.keep}")
    return int(bool(found))
