"""The folder, outside any clone, that holds the LLVM tree and its objects."""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import source
from .git import Git
from .process import Error, notice


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def tree(self) -> Path:
        return self.folder / "llvm-project"


def root() -> Path:
    if named := os.environ.get("REMAT_CACHE"):
        return Path(named).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "remat-slices"


def add_source_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--source", default=os.environ.get("REMAT_LLVM_SOURCE"), metavar="PATH",
                        type=lambda text: Path(text).resolve() if text else None,
                        help="an llvm-project checkout or tarball to copy instead of downloading "
                             "LLVM (default: $REMAT_LLVM_SOURCE)")


def source_key(path: Path) -> str:
    """Changes with the source, so that a copy of an earlier state is not taken for it."""
    if not path.exists():
        raise Error(f"the LLVM source {path} does not exist")
    git = Git(path)
    if path.is_file():
        state = source.file_digest(path).encode()
    elif git.is_root():
        state = git.raw("rev-parse", "HEAD") + git.raw("diff", "HEAD", "--", *source.PARTS)
    else:
        source.check_version(path)
        state = source.code_digest(path / "llvm").encode()
    return hashlib.sha256(state).hexdigest()[:12]


@contextmanager
def open_workspace(llvm_source: Path | None) -> Iterator[Workspace]:
    """Holds a lock, so that clones which share the cache take turns."""
    workspace = Workspace(root() / f"source-{source_key(llvm_source)}" if llvm_source else root())
    workspace.folder.mkdir(parents=True, exist_ok=True)
    with (workspace.folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            notice(f"Waiting for another process that uses {workspace.folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not workspace.tree.exists():
            source.create_tree(workspace.tree, llvm_source)
        yield workspace
