"""Has git apply one patch to an index whose files may differ from those that the patch was made for."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from .git import APPLY, Git
from .patches import Patch
from .process import Error

# Gives a file as it is before a patch, on the LLVM that the series is for.
Ancestor = Callable[[Patch, str], bytes]


class Conflict(Error):
    """Says where."""


def mergeable_diff(git: Git, patch: Patch, ancestor: Ancestor) -> bytes:
    """Stores the common ancestor of each file in the repository, and names it in the diff, as --3way needs."""
    diffs = dict(patch.diffs)
    for path in patch.edited:
        blob = git("hash-object", "-w", "--stdin", stdin=ancestor(patch, path))
        diffs[path] = re.sub(rb"(?m)^index \w+", f"index {blob}".encode(), diffs[path])
    return b"".join(diffs.values())


def describe(path: str, text: str) -> str:
    found = list(re.finditer(r"(?ms)^<{7} ours$.*?^>{7} theirs$", text))
    line = text.count("\n", 0, found[0].start()) + 1
    others = f", and {len(found) - 1} more in this file" if found[1:] else ""
    return f"in {path}, near line {line}{others}:\n{found[0][0][:2000]}"


def merge(index: Git, diff: bytes) -> None:
    # Git writes the conflicts into a work tree, which must not be the user's.
    with tempfile.TemporaryDirectory() as scratch:
        aside = Git(Path(scratch), {**index.env, "GIT_DIR": index("rev-parse", "--absolute-git-dir"),
                                    "GIT_WORK_TREE": scratch})
        try:
            aside("-c", "merge.conflictStyle=diff3", "-c", "rerere.enabled=false", *APPLY, "--3way", stdin=diff)
        except Error as error:
            unmerged = aside("diff", "--name-only", "--diff-filter=U").splitlines()
            raise Conflict("\n".join(describe(path, Path(scratch, path).read_text(errors="replace"))
                                     for path in unmerged) or str(error)) from None


def replace_line_ends(index: Git, paths: Iterable[str], old: bytes, new: bytes) -> None:
    for path in paths:
        mode, blob = index("ls-files", "--stage", "--", path).split()[:2]
        blob = index("hash-object", "-w", "--stdin", stdin=index.raw("cat-file", "blob", blob).replace(old, new))
        index("update-index", "--cacheinfo", f"{mode},{blob},{path}")


def apply(index: Git, patch: Patch, ancestor: Ancestor) -> None:
    """`ancestor` is called only if the patch does not apply as it is."""
    listing = index("ls-files", "--eol", "--", *patch.diffs)
    line_ends = {line.split("\t")[1]: line.split()[0] for line in listing.splitlines()}
    if missing := sorted(patch.edited - line_ends.keys()):
        raise Conflict("\n".join(f"in {path}, which the checkout does not have" for path in missing))

    with_crlf = [path for path, ends in line_ends.items() if ends == "i/crlf"]
    replace_line_ends(index, with_crlf, b"\r\n", b"\n")
    if not index.try_apply(patch.diff):
        merge(index, mergeable_diff(index, patch, ancestor))
    replace_line_ends(index, with_crlf, b"\n", b"\r\n")
