"""Applies the series, or parts of it, to your llvm-project checkout on a new branch.

The commits are made aside, and the checkout moves to them only once all are made. A patch that does
not apply as it is gets a three-way merge, for which LLVM's own source is fetched into the cache.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import hashlib
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from . import cache, parts, series, source
from .git import Git
from .patches import Patch
from .process import PROJECT, Error, notice, run

TRAILER = "Remat-Slices-Patch"
# How far back to look for patches that are applied already.
HISTORY = 10000
# A second build system, which many trees leave out.
OPTIONAL = "llvm/utils/gn/"
# Gives a file before and after a patch, on the LLVM that the series is for.
Versions = Callable[[Patch, str], "tuple[bytes, bytes]"]


class Conflict(Error):
    """Says where."""


def patch_id(patch: Patch) -> str:
    changes = (patch.diff, patch.generated_diff, sorted(patch.added.items()))
    return hashlib.sha256(repr(changes).encode()).hexdigest()[:16]


def reference_versions(project: Path, get_tree: Callable[[], Path]) -> Versions:
    @functools.cache
    def reference() -> tuple[Git, dict[str, str]]:
        git = Git(get_tree())
        patches = [patch for part in parts.read(project) for patch in part.patches]
        commits = series.make_commits(git, series.base_of(git), patches)
        return git, {patch.name: commit for patch, commit in zip(patches, commits)}

    def versions(patch: Patch, path: str) -> tuple[bytes, bytes]:
        git, commits = reference()
        commit = commits[patch.name]
        return git.raw("cat-file", "blob", f"{commit}^:{path}"), git.raw("cat-file", "blob", f"{commit}:{path}")

    return versions


def apply_diff(path: str, content: bytes, diff: bytes) -> bytes | None:
    """Returns None if the diff does not apply as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        try:
            run(["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"], diff, Path(scratch),
                {"GIT_CEILING_DIRECTORIES": str(Path(scratch).parent)})
        except Error:
            return None
        return file.read_bytes()


def merge(path: str, yours: bytes, before: bytes, after: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (("yours", yours), ("LLVM", before), ("patch", after)):
            Path(scratch, name).write_bytes(content)
        done = subprocess.run(["git", "merge-file", "-p", "--diff3", "yours", "LLVM", "patch"],
                              cwd=scratch, capture_output=True)
    if not done.returncode:
        return done.stdout
    conflict = re.search(rb"(?ms)^<{7} yours$.*?^>{7} patch$", done.stdout)
    if not conflict:
        raise Error(f"{path}: {done.stderr.decode(errors='replace').strip()}")
    # Git counts the conflicts in its exit status.
    line = done.stdout.count(b"\n", 0, conflict.start()) + 1
    others = f", and {done.returncode - 1} more in this file" if done.returncode > 1 else ""
    raise Conflict(f"{path}, near line {line}{others}:\n{conflict[0].decode(errors='replace')[:2000]}")


def commit_patch(index: Git, patch: Patch, parent: str, versions: Versions) -> str:
    """Returns `parent` if it has the patch's changes already."""
    diffs = patch.diffs_by_file()
    conflicts = []
    for path in (*diffs, *patch.added):
        mode, blob = (index("ls-files", "--stage", "--", path).split() or ["100644", ""])[:2]
        stored = index.raw("cat-file", "blob", blob) if blob else b""
        has_crlf = 0 < stored.count(b"\n") == stored.count(b"\r\n")
        yours = stored.replace(b"\r\n", b"\n") if has_crlf else stored
        try:
            if path in patch.added:
                new = merge(path, yours, b"", patch.added[path]) if blob else patch.added[path]
            elif blob:
                new = apply_diff(path, yours, diffs[path]) or merge(path, yours, *versions(patch, path))
            elif path.startswith(OPTIONAL):
                continue
            else:
                raise Conflict(f"{path}, which the checkout does not have")
        except Conflict as error:
            conflicts.append(f"in {error}")
            continue
        blob = index("hash-object", "-w", "--stdin", stdin=new.replace(b"\n", b"\r\n") if has_crlf else new)
        index("update-index", "--add", "--cacheinfo", f"{mode},{blob},{path}")
    if conflicts:
        raise Error("\n".join([f"patches/{patch.name} ('{patch.subject}') conflicts", *conflicts,
                               f"{index.tree} is unchanged."]))

    tree = index("write-tree")
    if tree == index("rev-parse", f"{parent}^{{tree}}"):
        return parent
    return index.commit_tree(tree, f"{patch.message}\n{TRAILER}: {patch_id(patch)}\n", parent)


def revertible(index: Git, patches: Sequence[Patch]) -> set[str]:
    """Takes the patches out of `index`, last first, and names those that it had, in whatever commits."""
    found = set()
    for patch in reversed(patches):
        has_files = all(index.optional("rev-parse", "--verify", f":{path}")
                        == index("hash-object", "--stdin", stdin=content) for path, content in patch.added.items())
        with contextlib.suppress(Error):
            if has_files:
                index("apply", "--cached", "--reverse", "--allow-empty", "--whitespace=nowarn",
                      f"--exclude={OPTIONAL}*", stdin=patch.diff + patch.generated_diff)
                found.add(patch.name)
    return found


def switch_to_new_branch(git: Git, branch: str, commit: str) -> None:
    # git switch --create changes the files before it finds that it cannot make the branch.
    git("branch", branch, commit)
    try:
        git("switch", "--no-overwrite-ignore", branch)
    except Error:
        git("branch", "--delete", "--force", branch)
        raise


def apply(patches: Sequence[Patch], checkout: Path, branch: str, versions: Versions,
          whole_series: Sequence[Patch] = ()) -> str:
    """Returns what happened. The other patches of `whole_series` may be in the checkout too."""
    git = Git(checkout)
    if not git.is_root():
        raise Error(f"{checkout} is not the top of a git checkout")
    if (version := source.read_version(checkout)) != source.VERSION:
        notice(f"{checkout} is LLVM {version}; the series is tested with {source.VERSION}")
    if changes := git("status", "--porcelain", "--untracked-files=no"):
        raise Error(f"{checkout} has uncommitted changes; commit or stash them:\n{changes}")
    if git.optional("check-ref-format", "--branch", branch) is None:
        raise Error(f"'{branch}' is not a valid branch name")

    start = head = git("rev-parse", "HEAD")
    applied = git("log", f"-{HISTORY}", f"--format=%(trailers:key={TRAILER},valueonly)").split()
    with tempfile.TemporaryDirectory() as scratch:
        index = Git(checkout, {"GIT_INDEX_FILE": f"{scratch}/index"})
        index("read-tree", start)
        present = revertible(index, whole_series or patches)
        index("read-tree", start)
        for patch in patches:
            # A patch that undoes part of an earlier one looks present until that one is applied.
            is_present = patch.name in present and not git("diff-tree", "-r", start, head, "--", *patch.diffs_by_file())
            if patch_id(patch) not in applied and not is_present:
                head = commit_patch(index, patch, head, versions)
    if head == start:
        return f"{checkout} has these patches already"

    if existing := git.optional("rev-parse", "--verify", f"refs/heads/{branch}^{{tree}}"):
        if existing != git("rev-parse", f"{head}^{{tree}}"):
            raise Error(f"{checkout} has a branch '{branch}' with other contents; name a new one with --branch")
        return f"The branch '{branch}' of {checkout} has these patches already"
    switch_to_new_branch(git, branch, head)
    return f"Applied {git('rev-list', '--count', f'{start}..{head}')} patches to {checkout} on the branch '{branch}'"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="the top of an llvm-project git checkout")
    parser.add_argument("--parts", type=lambda text: re.split(r"[,\s]+", text.strip()), metavar="LIST",
                        help=f"parts from {parts.INDEX}, each with those that it needs (default: all)")
    parser.add_argument("--branch", default="remat-slices", metavar="NAME", help="default: %(default)s")
    cache.add_source_option(parser)
    args = parser.parse_args()

    def get_tree() -> Path:
        notice(f"Merging with the help of LLVM {source.VERSION}'s source")
        with cache.open_workspace(args.source) as workspace:
            return workspace.tree

    all_parts = parts.read(PROJECT)
    chosen = parts.select(all_parts, args.parts) if args.parts else all_parts
    notice(f"Parts: {', '.join(part.name for part in chosen)}")
    notice(apply([patch for part in chosen for patch in part.patches], args.checkout.resolve(), args.branch,
                 reference_versions(PROJECT, get_tree), [patch for part in all_parts for patch in part.patches]))
