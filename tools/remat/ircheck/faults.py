"""Plants one fault at a time in allocations of random IR, and counts those that the lane verifier reports.

It fails if the verifier rejects an allocation without a fault, misses a fault that is always wrong,
or never reports some other kind.
"""

from __future__ import annotations

import argparse
import functools
import random
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from ..failure import Failure, run_llc
from ..process import PROJECT, Error
from .generate import Generator
from .mutations import FAULTS

SIZE = 16


class SingleFunction(Generator):
    callees = "@near", "@far"


class Function(NamedTuple):
    header: str
    body: list[str]


class Verdict(NamedTuple):
    fault: str
    is_reported: bool
    place: str


def compile_until(llc: Sequence[str], text: str, language: str, *limits: str) -> str | None:
    output = run_llc([*llc, "-amdgpu-verify-lanes", "-simplify-mir", *limits], text, language)
    if not isinstance(output, Failure):
        return output
    # Instruction selection has faults of its own, which are for ircheck to judge.
    if output.kind in ("no-registers", "unproven") or (output.kind == "verifier" and language == "ir"):
        return None
    raise Error(f"llc fails without a planted fault: {output.detail}")


def allocate_until(llc: Sequence[str], mir: str, stop: str) -> Function | None:
    """Returns the machine function without references to its IR, and without flags of liveness."""
    if not (output := compile_until(llc, mir, "mir", "-start-before=amdgpu-record-lanes", stop)):
        return None
    text = output[output.index("\nname:"):].removesuffix("...\n")
    text = re.sub(r" (?:from|into) (?:%ir\.[^ ,)]+|`[^`]*`)(?: [+-] \d+)?|\b(?:renamable|killed) ", "", text)
    text = re.sub(r"(\bbb\.\d+|%stack\.\d+)\.[\w.]+|, name: \w+| \(%ir-block\.\w+\)", r"\1", text)
    header, _, body = re.sub(r"\nname: +f\n|tracksRegLiveness: true\n", "", text).partition("body:             |\n")
    return Function(header, [line for line in body.splitlines() if "liveins:" not in line])


def are_reported(llc: Sequence[str], ir: str, before: Function, allocations: Sequence[Function]) -> list[bool]:
    names = [f"m{n}" for n in range(len(allocations))]
    kind = re.findall(r"(?m)^define (\w+)", ir)[0]
    module = [*(line for line in ir.splitlines() if line.startswith(("target", "@", "declare"))),
              *(f'define {kind} void @{name}() "amdgpu-lanes-reference"="input" {{ ret void }}' for name in names),
              f"define {kind} void @input() {{ ret void }}"]
    text = "--- |\n" + "".join(f"  {line}\n" for line in module) + "...\n" + "".join(
        f"---\nname: {name}\n{function.header}body: |\n" + "\n".join([*function.body, "...\n"])
        for name, function in zip([*names, "input"], [*allocations, before]))
    output = run_llc([*llc, "-run-pass=amdgpu-check-lanes"], text)
    # The input comes last, and has no record of its own.
    if not isinstance(output, Failure) or "function 'input'" not in output.log:
        raise Error(f"the lane verifier did not finish: {output.log[:600] if isinstance(output, Failure) else ''}")
    return [f"wrong lane in function '{name}'" in output.log for name in names]


def plant_all(options: argparse.Namespace, index: int) -> list[Verdict]:
    name = f"seed{options.seed}-{index}"
    rng = random.Random(f"faults in {name}")
    cpu = rng.choice(("gfx900", "gfx942"))
    llc, ir = [*options.llc, f"-mcpu={cpu}"], SingleFunction(name, cpu, False).module(SIZE)
    # The reference is MIR, which does not say which lanes the coalescer has found undefined. So the
    # allocation starts from MIR too, or it could reuse those lanes.
    if not (mir := compile_until(llc, ir, "ir", "-verify-machineinstrs", "-stop-before=amdgpu-record-lanes")):
        return []
    before = allocate_until(llc, mir, "-stop-after=amdgpu-record-lanes")
    after = allocate_until(llc, mir, "-stop-before=amdgpu-check-lanes")
    if not before or not after:
        return []

    planted, mutants, body = [], [], after.body
    for title, fault in FAULTS.items():
        if places := [(n, new) for n in range(len(body) - 1) if (new := fault.plant(body[n], body[n + 1]))]:
            n, new = rng.choice(places)
            planted.append((title, f"{name}: {body[n].strip()[:160]}"))
            mutants.append(Function(after.header, [*body[:n], *new, *body[n + 2:]]))
    control, *reported = are_reported(llc, ir, before, [after, *mutants])
    if control:
        raise Error(f"the lane verifier rejects {name} without a planted fault")
    return [Verdict(title, is_reported, place) for (title, place), is_reported in zip(planted, reported)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--count", type=int, default=30, metavar="N", help="functions (default: %(default)s)")
    options = parser.parse_args()

    planted: Counter[str] = Counter()
    reported: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for verdicts in pool.map(functools.partial(plant_all, options), range(options.count)):
            for verdict in verdicts:
                planted[verdict.fault] += 1
                reported[verdict.fault] += verdict.is_reported
                if FAULTS[verdict.fault].always_wrong and not verdict.is_reported:
                    print(f"missed: {verdict.fault}: {verdict.place}", flush=True)

    print("| Fault | Always wrong | Planted | Reported |\n|---|---|---|---|")
    failed = []
    for title, fault in FAULTS.items():
        print(f"| {title} | {'yes' if fault.always_wrong else 'no'} | {planted[title]} | {reported[title]} |")
        if reported[title] < max(1, planted[title] * fault.always_wrong):
            failed.append(title)
    print(f"plant-faults: {'FAIL' if failed else 'PASS'} {sum(reported.values())}/{sum(planted.values())} reported"
          + "".join(f"; too few of '{title}'" for title in failed))
    return int(bool(failed))
