"""Judge an llc's AMDGPU rematerialization, one 32-bit lane at a time.

Generates seeded random MIR, runs it through llc, executes input and output
symbolically along every path (each loop once and twice) and compares what each
`S_NOP <id>, implicit ...` sees. It shares no code or tables with LLVM.
llc's own lane verifier judges every function as well. It alone judges the
pipelines three-stage, basic, new-pm and debug, whose functions are richer.

Findings (any one gives exit status 1; 2 means llc could not be used at all):
  wrong-value   a use sees another value than in the input
  bad-offset    a scalar load's offset cannot be encoded on this CPU
  bad-opcode    the instruction does not exist on this CPU
  over-read     a load reads a byte that the original load did not
  bad-memop     the memory operand's offset, size, alignment or flags are untrue
  lost-ec       a multi-dword load made from an _ec load overwrites its address
  verifier, crash, no-registers   llc failed
  debug-differs the code changes when the debug values are left out
  cannot-judge  the output holds something that a judge does not model

These are counted apart: an input on which an unpatched llc fails in the same way,
one that does not fit a budget below those that users get, and one with a lane
that llc's verifier leaves unproven.

Scores are static counts of dwords, summed over the functions llc compiled:
  def   written by remats and restores. A mov or load is a remat unless it stands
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
from .selftest import self_test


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
    parser.add_argument("--fast", action="store_true",
                        help="leave the judging to llc's lane verifier, and score nothing")
    parser.add_argument("--case", type=Path, nargs="+", metavar="MIR",
                        help="judge these files, by their RUN lines, instead of random ones")
    parser.add_argument("--self-test", action="store_true", help="check that this tool can fail")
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
        return self_test(results) if options.self_test else report(options, results)
    except OSError as error:
        print(f"lanecheck: ERROR {error}")
        return 2
