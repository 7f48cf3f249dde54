"""Measures what the series costs llc: instructions executed, peak memory, and the verifier's time."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..process import Error, run
from .jobs import TIMEOUT_S, attempt_all
from .make import File

SWITCHES_OFF = [f"-amdgpu-{name}=false" for name in ("remat-slices", "restore-slices", "reload-invariants")]


class Usage(NamedTuple):
    milliseconds: int
    peak_kib: int


def usage(command: Sequence[str]) -> Usage:
    with subprocess.Popen(["timeout", str(TIMEOUT_S), *command]) as process:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Error(f"llc exited with status {process.returncode}")
    return Usage(round(1000 * (used.ru_utime + used.ru_stime)), used.ru_maxrss)


def count_instructions(command: Sequence[str], scratch: Path) -> int:
    counts = scratch / "counts"
    run(["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}", *command],
        timeout=TIMEOUT_S)
    return int(re.findall(r"(?m)^summary: (\d+)", counts.read_text())[0])


def cost(llc: Sequence[str], sources: Sequence[File], instructions: bool, jobs: int) -> None:
    """The files are for one CPU."""
    def work(file: File) -> Counter[tuple[str, str]]:
        figures: Counter[tuple[str, str]] = Counter()
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            on = [*llc, *file.options, f"-mcpu={file.cpu}", str(file.path), "-o", str(scratch / "output.s")]
            for side, command in (("off", [*on, *SWITCHES_OFF]), ("on", on)):
                figures["CPU ms", side], figures["peak KiB", side] = usage(command)
                if instructions:
                    figures["instructions", side] = count_instructions(command, scratch)
            figures["verifier ms", "off"] = figures["CPU ms", "on"]
            figures["verifier ms", "on"] = usage([*on, "-amdgpu-verify-lanes"]).milliseconds
        return figures

    files = {}
    for file, result in attempt_all(File.largest_first(sources), work, jobs):
        if isinstance(result, Error):
            raise Error(f"{file}: {result}")
        files[file.path.stem] = result

    print(f"\n== {sources[0].cpu}: sums over {len(files)} files\n{'':<14}{'off':>16}{'on':>16}{'change':>9}  worst")
    for metric in ("CPU ms", "peak KiB", "verifier ms", *["instructions"] * instructions):
        off, on = (sum(figures[metric, side] for figures in files.values()) for side in ("off", "on"))
        ratio, name = max((f[metric, "on"] / max(f[metric, "off"], 1), name) for name, f in files.items())
        print(f"{metric:<14}{off:>16}{on:>16}{on / off - 1:>+9.2%}  {ratio - 1:+.1%} {name}", flush=True)
