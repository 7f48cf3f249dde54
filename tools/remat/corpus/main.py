"""Compiles real GPU kernels, which it first builds into the cache from Debian's and conda-forge's packages."""

from __future__ import annotations

import argparse

from .. import cache, stock
from ..execute.workloads import WORKLOADS
from ..process import Error
from . import compare
from .cost import cost, scaling
from .jobs import each_file
from .make import EARLIER, TITLES, TODAY, TODAYS_CPUS, Corpus, Group
from .report import report
from .verify import compile_tightly, verify

# The CPUs for all but today's kernels, by command.
MEASURED_CPUS = ("gfx942", "gfx1100", "gfx900")
CPUS = {"verify": (*MEASURED_CPUS, "gfx90a", "gfx950"), "compare": MEASURED_CPUS, "cost": MEASURED_CPUS}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=CPUS,
                        help="run both verifiers, compare the code and its execution with another llc's, or "
                             "measure compile time and memory")
    compare.add_options(parser)
    parser.add_argument("--cpus", type=lambda text: text.split(","), metavar="LIST",
                        help=f"default: {','.join(TODAYS_CPUS)} for today's kernels, and {','.join(MEASURED_CPUS)} "
                             "for the others, to which verify adds gfx90a,gfx950")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="use only files whose group or name matches, such as today or held-out")
    parser.add_argument("--tight", action="store_true",
                        help="verify or compare with so few registers that most kernels spill")
    parser.add_argument("--debug-info", action="store_true",
                        help="verify also that debug info leaves the code as it is")
    parser.add_argument("--instructions", action="store_true",
                        help="let cost count instructions too, with valgrind, 50 times slower")
    parser.add_argument("--unpinned", action="store_true",
                        help="build today's kernels from the current versions of their packages")
    cache.add_source_option(parser)
    return parser.parse_args()


def compare_group(compilers: compare.Compilers, cpu: str, group: Group, tight: bool) -> bool:
    def work(name: str, ir: str) -> compare.Comparison:
        if tight:
            ir = compile_tightly([*compilers.base, *group.options], cpu, ir)[0]
        return compilers.compare(ir, cpu, group.options, [w for w in WORKLOADS if w.file == name])

    return report(cpu, group.title, each_file(group.files, work))


def main() -> int:
    args = parse_options()
    titles = [EARLIER] if args.command == "cost" else TITLES
    with cache.open_workspace(args.source) as workspace:
        programs = stock.unpack(cache.root() / "stock")
        corpus = Corpus(cache.root() / "corpus", programs, workspace.tree, args.unpinned)
        groups = [(cpu, group) for title in titles
                  for cpu in args.cpus or (TODAYS_CPUS if title == TODAY else CPUS[args.command])
                  if (group := corpus.group(title, cpu, args.only)).files]
    if not groups:
        raise Error(f"no file of the corpus matches '{args.only}'")

    if args.command == "cost":
        for cpu, group in groups:
            cost(args.llc, cpu, group.files, args.instructions)
        scaling(args.llc)
        return 0
    if args.command == "verify":
        opt = programs / "opt" if args.debug_info else None
        passed = [verify([*args.llc, *group.options], cpu, group, args.tight, opt) for cpu, group in groups]
    else:
        compilers = compare.Compilers(args, programs)
        print(compilers.describe())
        passed = [compare_group(compilers, cpu, group, args.tight) for cpu, group in groups]
    return int(not all(passed))
