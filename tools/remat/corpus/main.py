"""Compiles real GPU kernels, which it first builds from Debian 12 packages into the cache."""

from __future__ import annotations

import argparse
import re
import shlex

from .. import cache, stock
from ..process import PROJECT, Error
from .compare import compare
from .cost import cost, scaling
from .make import make
from .verify import verify
from .workshop import Workshop

MEASURED_CPUS = "gfx942,gfx1100,gfx900"
VERIFIED_CPUS = f"{MEASURED_CPUS},gfx90a,gfx950"
GROUPS = {"real kernels": "*.ll", "held-out kernels": "held-out/*.ll", "synthetic shaders": "synthetic/*.ll"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("verify", "compare", "cost"),
                        help="run the lane verifier, compare static figures with another llc, or "
                             "measure compile time and memory")
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--base", type=shlex.split, metavar="CMD",
                        help="what to compare with (default: Debian's unpatched llc)")
    parser.add_argument("--cpus", help=f"default: {MEASURED_CPUS}; for verify, {VERIFIED_CPUS}")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="use only files whose group or name matches, such as held-out")
    parser.add_argument("--tight", action="store_true",
                        help="verify with so few registers that most kernels spill")
    parser.add_argument("--debug-info", action="store_true",
                        help="verify also that debug info leaves the code as it is")
    parser.add_argument("--instructions", action="store_true",
                        help="let cost count instructions too, with valgrind, 50 times slower")
    cache.add_source_option(parser)
    args = parser.parse_args()

    folder = cache.root() / "corpus"
    with cache.open_workspace(args.source) as workspace:
        programs = stock.unpack(cache.root() / "stock")
        make(Workshop(programs, workspace.tree, folder / ".packages"), folder)
    groups = {title: [path for path in folder.glob(pattern) if re.search(args.only, f"{title} {path.stem}")]
              for title, pattern in GROUPS.items()}
    everything = [path for sources in groups.values() for path in sources]
    if not everything:
        raise Error(f"no file in {folder} matches '{args.only}'")

    cpus = (args.cpus or (VERIFIED_CPUS if args.command == "verify" else MEASURED_CPUS)).split(",")
    if args.command == "verify":
        opt = programs / "opt" if args.debug_info else None
        passed = [verify(args.llc, cpu, everything, args.tight, opt) for cpu in cpus]
    elif args.command == "cost":
        for cpu in cpus:
            cost(args.llc, cpu, groups["real kernels"], args.instructions)
        scaling(args.llc)
        return 0
    else:
        passed = [compare(args.base or [str(programs / "llc")], args.llc, cpu, title, sources)
                  for title, sources in groups.items() for cpu in cpus]
    return int(not all(passed))
