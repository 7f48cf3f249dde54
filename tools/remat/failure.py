"""Runs llc on a generated input, names the way in which it fails, and tries that on stock LLVM."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from . import cache, stock
from .process import PROJECT, Error

TIMEOUT_S = 300
UNPROVEN_LANE = re.compile(r"warning: (unproven lane in function .*)")
NO_REGISTERS = re.compile(r"ran out of registers|no registers from class|inline assembly requires more registers|"
                          r"(cannot find|failed to find) enough VGPRs|register budget has no room for .*|"
                          r"error: .*vector registers for a workgroup.*")
# The outcomes that are no finding, and how a summary counts them.
APART = {"shared": "fail with stock too", "tiny-budget": "do not fit a tiny budget",
         "unproven": "have an unproven lane"}


class Failure(NamedTuple):
    kind: str
    detail: str
    log: str


def run_llc(command: Sequence[str], text: str, language: str = "mir") -> str | Failure:
    try:
        done = subprocess.run([*command, "-x", language, "-o", "-", "-"], input=text, text=True,
                              capture_output=True, timeout=TIMEOUT_S, errors="replace",
                              env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"})
    except subprocess.TimeoutExpired:
        return Failure("crash", f"no result in {TIMEOUT_S} s", "")
    log = done.stderr
    if wrong := re.search(r"wrong lane in .*\n *(.*)", log):
        return Failure("wrong-value", wrong[1], log)
    if done.returncode == 0 and (unchecked := re.search(r".* unchecked.*", log)):
        return Failure("cannot-judge", unchecked[0], log)
    if done.returncode == 0:
        return Failure("unproven", unproven[1], log) if (unproven := UNPROVEN_LANE.search(log)) else done.stdout
    if full := NO_REGISTERS.search(log):
        return Failure("no-registers", full[0], log)
    if bad := re.search(r"\*\*\* Bad machine code: (.*?) \*\*\*", log):
        after = re.search(r"^# After (.*)", log, re.M)
        return Failure("verifier", bad[1] + (f" (after {after[1]})" if after else ""), log)
    why = re.search(r"Assertion .*|LLVM ERROR.*|UNREACHABLE.*|error: .*|pass '[^']*'(?= on f)", log)
    return Failure("crash", f"status {done.returncode}" + (f", {why[0]}" if why else ""), log)


def is_clear_refusal(failure: Failure) -> bool:
    return failure.kind == "no-registers" and "Stack dump" not in failure.log


def excuse(failure: Failure, is_tiny: bool) -> Failure:
    """Below the budgets that users get, llc may run out of registers, if it says so and does not crash."""
    return failure._replace(kind="tiny-budget") if is_tiny and is_clear_refusal(failure) else failure


def add_compiler_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--stock", type=shlex.split, metavar="CMD",
                        help="an unpatched llc, to try each failing input on (default: Debian's)")


def without_lane_verifier(arguments: Sequence[str]) -> list[str]:
    """The same pipeline for an llc that lacks the series."""
    ends = {"-stop-after=amdgpu-check-lanes": "-stop-after=virtregrewriter,2"}
    lane_pass = r"amdgpu-(record|check)-lanes(-early)?"
    switch = r"--?amdgpu-(verify-lanes|remat-slices|restore-slices|reload-invariants|recompute)"
    return [re.sub(rf",{lane_pass}|{lane_pass},", "", ends.get(argument, argument)) for argument in arguments
            if not re.match(switch, argument)]


def stock_shares(failure: Failure, llc: Sequence[str] | None, arguments: Sequence[str], text: str,
                 language: str = "mir") -> bool:
    """Tells whether the unpatched `llc` fails in the same way. It cannot share what the lane verifier finds."""
    if failure.kind not in ("no-registers", "verifier", "crash"):
        return False
    command = [*(llc or [str(stock.unpack(cache.root() / "stock") / "llc")]), *without_lane_verifier(arguments)]
    if failure.kind == "no-registers":  # the machine verifier might stop it sooner
        command = [word for word in command if not word.startswith("-verify-")]
    other = run_llc(command, text, language)
    if not isinstance(other, Failure):
        return False
    if re.search("Unknown command line argument|not registered|unknown pass", other.log):
        raise Error(f"the unpatched llc rejects its options: {other.log.strip()}")
    if failure.kind == "no-registers":  # the series turns some crashes for want of registers into errors
        return other.kind == "no-registers" or (other.kind == "crash" and is_clear_refusal(failure))
    if failure.kind == "verifier":
        return failure[:2] == other[:2]
    if (reported := re.search("error: .*", failure.detail)) and reported[0] in other.log:
        return True
    # Without assertions, it gets past ours and fails later, if at all.
    return other.kind != "no-registers" if re.search("Assertion|UNREACHABLE", failure.log) else other.kind == "crash"
