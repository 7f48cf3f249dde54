"""Compiles real GPU kernels, which it first builds from Debian 12 packages into the cache."""

from __future__ import annotations

import argparse
import re
import shlex

from .. import cache, stock
from ..process import PROJECT, Error
from .compare import compare
from .make import make
from .verify import verify
from .workshop import Workshop


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("verify", "compare"),
                        help="run the lane verifier, or compare static figures with another llc")
    parser.add_argument("--llc", type=shlex.split, default=[str(PROJECT / "build/bin/llc")],
                        metavar="CMD", help="default: build/bin/llc")
    parser.add_argument("--base", type=shlex.split, metavar="CMD",
                        help="what to compare with (default: Debian's unpatched llc)")
    parser.add_argument("--cpus", default="gfx942,gfx1100,gfx900", help="default: %(default)s")
    parser.add_argument("--only", default="", metavar="REGEX", help="use only matching files")
    parser.add_argument("--tight", action="store_true",
                        help="verify with so few registers that most kernels spill")
    parser.add_argument("--debug-info", action="store_true",
                        help="verify also that debug info leaves the code as it is")
    cache.add_source_option(parser)
    args = parser.parse_args()

    folder = cache.root() / "corpus"
    with cache.open_workspace(args.source) as workspace:
        programs = stock.unpack(cache.root() / "stock")
        make(Workshop(programs, workspace.tree, folder / ".packages"), folder)
    real, synthetic = ([path for path in folder.glob(pattern) if re.search(args.only, path.stem)]
                       for pattern in ("*.ll", "synthetic/*.ll"))
    if not real + synthetic:
        raise Error(f"no file in {folder} matches '{args.only}'")

    cpus = args.cpus.split(",")
    if args.command == "verify":
        opt = programs / "opt" if args.debug_info else None
        passed = [verify(args.llc, cpu, real + synthetic, args.tight, opt) for cpu in cpus]
    else:
        passed = [compare(args.base or [str(programs / "llc")], args.llc, cpu, title, sources)
                  for title, sources in (("real kernels", real), ("synthetic shaders", synthetic)) for cpu in cpus]
    return int(not all(passed))
