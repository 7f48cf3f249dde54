"""A thin wrapper for the git commands that act on an LLVM tree."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .process import Error, run

FALLBACK_IDENTITY = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
                     for field, value in (("NAME", "remat-slices"), ("EMAIL", "series@invalid"))}
APPLY = ("apply", "--whitespace=nowarn", "--allow-empty")


class Git:
    def __init__(self, tree: Path, env: dict[str, str] | None = None) -> None:
        self.tree = tree
        self.env = env or {}

    def raw(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        return run(["git", "-C", self.tree, *args], stdin, env=self.env)

    def __call__(self, *args: str | Path, stdin: bytes = b"") -> str:
        return self.raw(*args, stdin=stdin).decode().rstrip("\n")

    def optional(self, *args: str, stdin: bytes = b"") -> str | None:
        try:
            return self(*args, stdin=stdin)
        except Error:
            return None

    @contextmanager
    def scratch_index(self, start: str) -> Iterator[Git]:
        """Holds the files of `start`. What is applied to it leaves the tree as it is."""
        with tempfile.TemporaryDirectory() as scratch:
            index = Git(self.tree, {"GIT_INDEX_FILE": f"{scratch}/index"})
            index("read-tree", start)
            yield index

    def try_apply(self, diff: bytes, *options: str) -> bool:
        """Changes only the index, and nothing if it fails."""
        return self.optional(*APPLY, "--cached", *options, stdin=diff) is not None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.optional("merge-base", "--is-ancestor", older, newer) is not None

    def is_root(self) -> bool:
        top = self.optional("rev-parse", "--show-toplevel") if self.tree.is_dir() else None
        return top is not None and Path(top).samefile(self.tree)

    def with_identity(self) -> Git:
        """The user's, if there is one."""
        return self if self.optional("var", "GIT_COMMITTER_IDENT") else Git(self.tree, FALLBACK_IDENTITY)

    def commit_tree(self, tree: str, message: str, *parents: str) -> str:
        return self.with_identity()("commit-tree", tree, *(f"-p{parent}" for parent in parents), stdin=message.encode())
