"""Check an llc's AMDGPU rematerialization on random MIR, and score its slices.

Generates seeded functions and runs them through llc, with the machine verifier
and the lane verifier on. A few rules then check the loads, spills and opcodes of
the output. The pipelines three-stage, basic, new-pm and debug get richer
functions, and are not scored.

Findings (any one gives exit status 1; 2 means llc could not be used at all):
  wrong-value   the lane verifier reports a wrong lane
  bad-offset    a scalar load's offset cannot be encoded on this CPU
  bad-opcode    the instruction does not exist on this CPU
  over-read     a load reads a byte that the original load did not
  bad-memop     the memory operand's offset, size, alignment or flags are untrue
  lost-ec       a multi-dword load made from an _ec load overwrites its address
  verifier, crash, no-registers   llc failed
  debug-differs the code changes when the debug values are left out
  cannot-judge  the lane verifier leaves a function unchecked

These are counted apart: an input on which an unpatched llc fails in the same way,
one that does not fit a budget below those that users get, and one with a lane
that llc's verifier leaves unproven.

Scores are static counts of dwords, summed over the functions llc compiled:
  def   written by remats and reloads. A mov or load is a remat unless it stands
        between the same two S_NOPs as in the input, so one that the scheduler
        moved counts too
  read  of those, how many reach a use on some path
  min   the least that one instruction in each one's place could write, given
        this CPU's load widths, offset range and register alignment
"""

from __future__ import annotations

import argparse
import resource
from pathlib import Path

from ..failure import Failure, add_compiler_options, run_llc
from ..process import PROJECT
from .generate import FAMILIES
from .isa import CPUS
from .llc import PIPELINES, file_results, llc_arguments, random_results
from .report import report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add_compiler_options(parser)
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--count", type=int, default=4, metavar="N",
                        help="functions per CPU, family and pipeline (default 4)")
    lists = {"mcpu": list(CPUS), "family": list(FAMILIES), "pipeline": list(PIPELINES)}
    for name, known in lists.items():
        parser.add_argument(f"--{name}", type=lambda s: s.split(","), default=known, metavar="LIST",
                            help="default: " + ", ".join(known))
    parser.add_argument("--keep", type=Path, default=PROJECT / "build/lanecheck", metavar="DIR",
                        help="where to save failing inputs and outputs (default: build/lanecheck)")
    parser.add_argument("--fast", action="store_true", help="score nothing")
    parser.add_argument("--case", type=Path, nargs="+", metavar="MIR",
                        help="check these files, by their RUN lines, instead of random ones")
    options = parser.parse_args()
    for name, known in lists.items():
        if unknown := set(getattr(options, name)) - set(known):
            parser.error(f"unknown --{name}: {', '.join(sorted(unknown))}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        probe = run_llc(options.llc + llc_arguments(CPUS["gfx900"], "greedy"),
                        "---\nname: probe\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n")
        if isinstance(probe, Failure):
            raise OSError(f"llc cannot compile an empty function: {probe.detail}")
        results = file_results(options) if options.case else random_results(options)
        return report(options, results)
    except OSError as error:
        print(f"lanecheck: ERROR {error}")
        return 2
