"""Running programs, and reporting failures that the user can act on."""

from __future__ import annotations

import io
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

PROJECT = Path(__file__).resolve().parents[2]
Command = Sequence["str | Path"]


class Error(Exception):
    """A failure whose message names the cause."""


def run(command: Command, stdin: bytes = b"", cwd: Path | None = None,
        env: Mapping[str, str] | None = None, timeout: float | None = None) -> bytes:
    """Returns the command's output. `env` adds to the environment."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, input=stdin, cwd=cwd, env={**os.environ, **(env or {})},
                              capture_output=True, timeout=timeout, check=False)
    except FileNotFoundError as error:
        raise Error(f"cannot run {name}: {error.filename} does not exist") from None
    except subprocess.TimeoutExpired:
        raise Error(f"{name} did not finish in {timeout} s") from None
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip()[:3000]
        raise Error(f"{name} failed: {detail or f'exit status {done.returncode}'}")
    return done.stdout


def attach_values(*options: str) -> list[str]:
    """Returns the command line. argparse takes a value that starts with a dash only if it is attached."""
    words = iter(sys.argv[1:])
    return [f"{word}={next(words, '')}" if word in options else word for word in words]


def notice(message: str) -> None:
    print(f"-- {message}", file=sys.stderr, flush=True)


def exit_with(main: Callable[[], int | None]) -> NoReturn:
    # The user's names and llc's messages can hold what the locale lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(main())
    except (Error, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
