"""Prints what llc makes of an example with narrowing off and on."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from .process import PROJECT, run

EXAMPLE = PROJECT / "examples/one-dword.mir"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llc", type=Path, default=PROJECT / "build/bin/llc")
    llc = parser.parse_args().llc
    print(f"\n{EXAMPLE.relative_to(PROJECT)}, after the point where it runs out of registers:")
    for switch in ("false", "true"):
        option = f"-amdgpu-remat-slices={switch}"
        mir = run([llc, "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=greedy", option, EXAMPLE,
                   "-o", "-"], timeout=60).decode()
        print(f"\n  llc -run-pass=greedy {option}")
        for line in re.split(r"S_NOP 1,.*\n", mir)[1].splitlines():
            if "S_ENDPGM" in line:
                break
            print(re.sub(r" ::.*|renamable ", "", line))
