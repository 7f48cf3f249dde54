"""Runs the reproducers that docs/stock-faults.md lists on an unpatched llc."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..process import Error, run

TIMEOUT = 120
# A RUN line with one of our own switches or passes says nothing about another llc.
OURS = re.compile("Unknown command line argument|is not registered|unknown (machine )?pass")


def reproducers(page: str) -> list[str]:
    return [name for row in page.splitlines() if row.startswith("|")
            for name in re.findall(r"`(\S+\.(?:mir|ll))`", row)]


def shows_fault(test: Path, programs: Sequence[Path]) -> bool:
    """Whether a RUN line fails with the programs in these folders."""
    path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as scratch:
        for line in re.findall(r"^[#;] RUN: (.*)", test.read_text(), re.M):
            command = line.replace("%s", shlex.quote(str(test))).replace("%t", shlex.quote(f"{scratch}/t"))
            try:
                run(["bash", "-o", "pipefail", "-c", f"ulimit -c 0; {command}"], env={"PATH": path}, timeout=TIMEOUT)
            except Error as error:
                if not OURS.search(str(error)):
                    return True
    return False


def verdict(test: Path, baseline: Path, main: Path) -> str:
    """Neither llc has assertions, so a test that passes on main proves a fix only if it fails on the baseline."""
    if shows_fault(test, [main]):
        return "fails"
    return "passes" if shows_fault(test, [baseline, main]) else "unknown"
