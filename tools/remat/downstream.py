"""Applies the series, or parts of it, to your llvm-project checkout on a new branch.

The commits are made aside, and the checkout moves to them only once all are made. A patch that does
not apply as it is gets a three-way merge, for which LLVM's own source is fetched into the cache.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import re
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from . import cache, merging, parts, series, source
from .git import Git
from .merging import Conflict, Versions
from .patches import Patch, mail, split_diff
from .process import PROJECT, Error, notice

TRAILER = "Remat-Slices-Patch"
# How far back to look for patches that are applied already.
HISTORY = 10000
# A second build system, which many trees leave out.
OPTIONAL = "llvm/utils/gn/"


def patch_id(git: Git, patch: Patch) -> str:
    """A merge changes a commit's own patch id, so the trailer keeps the original's."""
    return git("patch-id", "--stable", stdin=b"".join(patch.all_diffs().values())).partition(" ")[0]


def message(git: Git, patch: Patch) -> str:
    return git("interpret-trailers", "--where=end", f"--trailer={TRAILER}: {patch_id(git, patch)}",
               stdin=patch.message.encode()) + "\n"


def fit(git: Git, patches: Sequence[Patch], generated: bool) -> list[Patch]:
    """Takes out the changes that the checkout has no use for."""
    optional = git("ls-files", "--", OPTIONAL).splitlines()
    return [replace(patch, generated_diff=patch.generated_diff * generated,
                    diff=b"".join(diff for path, diff in split_diff(patch.diff).items()
                                  if path in optional or not path.startswith(OPTIONAL)))
            for patch in patches]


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


def commit_patch(index: Git, patch: Patch, parent: str, versions: Versions) -> str:
    """Returns `parent` if it has the patch's changes already."""
    merging.apply(index, patch, versions)
    tree = index("write-tree")
    if tree == index("rev-parse", f"{parent}^{{tree}}"):
        return parent
    return index.commit_tree(tree, message(index, patch), parent)


def revertible(index: Git, patches: Sequence[Patch]) -> set[str]:
    """Takes the patches out of `index`, last first, and names those that it had, in whatever commits."""
    found = set()
    for patch in reversed(patches):
        with contextlib.suppress(Error):
            index(*merging.APPLY, "--cached", "--reverse", stdin=b"".join(patch.all_diffs().values()))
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


def hand_over(git: Git, patches: Sequence[Patch], versions: Versions, branch: str, head: str, problem: str) -> str:
    """Starts `git am` on a new branch at `head`, so that the user can go on with git alone."""
    git = git.with_identity()
    author = git("var", "GIT_AUTHOR_IDENT").rpartition(">")[0]
    headers = f"From: {author}>\nContent-Type: text/plain; charset=UTF-8\n"
    mails = b"".join(mail(message(git, patch), merging.mergeable_diff(git, patch, versions), headers)
                     for patch in patches)
    switch_to_new_branch(git, branch, head)
    try:
        git("am", "--3way", "--keep-non-patch", "--whitespace=nowarn", stdin=mails)
    except Error:
        raise Error(f"{problem}The branch '{branch}' has the patches before it. Resolve it in {git.tree}, "
                    "'git add' the files, and run 'git am --continue' for the rest.") from None
    # Unlike git apply, git am follows a file that was renamed.
    return f"Applied the patches to {git.tree} on the branch '{branch}'"


def open_checkout(checkout: Path, branch: str) -> Git:
    git = Git(checkout)
    if not git.is_root():
        raise Error(f"{checkout} is not the top of a git checkout")
    if (version := source.read_version(checkout)) != source.VERSION:
        notice(f"{checkout} is LLVM {version}; the series is tested with {source.VERSION}")
    if changes := git("status", "--porcelain", "--untracked-files=no"):
        raise Error(f"{checkout} has uncommitted changes; commit or stash them:\n{changes}")
    if git.optional("check-ref-format", "--branch", branch) is None:
        raise Error(f"'{branch}' is not a valid branch name")
    if (checkout / git("rev-parse", "--git-path", "rebase-apply")).exists():
        raise Error(f"{checkout} is in the middle of 'git am'; finish that first, or abort it")
    return git


def apply(patches: Sequence[Patch], checkout: Path, branch: str, versions: Versions,
          whole_series: Sequence[Patch] = (), generated: bool = True, stop_at_conflict: bool = False) -> str:
    """Returns what happened. The other patches of `whole_series` may be in the checkout too."""
    git = open_checkout(checkout, branch)
    patches, whole_series = fit(git, patches, generated), fit(git, whole_series, generated)
    start = head = git("rev-parse", "HEAD")
    applied = git("log", f"-{HISTORY}", f"--format=%(trailers:key={TRAILER},valueonly)").split()
    with tempfile.TemporaryDirectory() as scratch:
        index = Git(checkout, {"GIT_INDEX_FILE": f"{scratch}/index"})
        index("read-tree", start)
        present = revertible(index, whole_series or patches)
        index("read-tree", start)
        pending = [patch for patch in patches if patch.all_diffs() and patch_id(git, patch) not in applied]
        for number, patch in enumerate(pending):
            # A patch that undoes part of an earlier one looks present until that one is applied.
            if patch.name in present and not git("diff-tree", "-r", start, head, "--", *patch.all_diffs()):
                continue
            try:
                head = commit_patch(index, patch, head, versions)
            except Conflict as conflict:
                problem = f"patches/{patch.name} ('{patch.subject}') conflicts\n{conflict}\n"
                if not stop_at_conflict:
                    raise Error(f"{problem}{checkout} is unchanged. See --stop-at-conflict.") from None
                return hand_over(git, pending[number:], versions, branch, head, problem)
    if head == start:
        return f"{checkout} has these patches already"

    if existing := git.optional("rev-parse", "--verify", f"refs/heads/{branch}^{{tree}}"):
        if existing != git("rev-parse", f"{head}^{{tree}}"):
            raise Error(f"{checkout} has a branch '{branch}' with other contents; name a new one with --branch")
        return f"The branch '{branch}' of {checkout} has these patches already"
    switch_to_new_branch(git, branch, head)
    return f"Applied {git('rev-list', '--count', f'{start}..{head}')} patches to {checkout} on the branch '{branch}'"


def regeneration(patches: Sequence[Patch], checkout: Path) -> str:
    """Returns the command that writes the CHECK lines that the patches would have changed, if there are any."""
    tests = sorted({path for patch in patches for path in split_diff(patch.generated_diff)
                    if (checkout / path).exists()})
    return shlex.join(["llvm/utils/update_any_test_checks.py", "--path", "BUILD/bin", *tests]) if tests else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="the top of an llvm-project git checkout")
    parser.add_argument("--parts", type=lambda text: re.split(r"[,\s]+", text.strip()), metavar="LIST",
                        help=f"parts from {parts.INDEX}, each with those that it needs (default: all)")
    parser.add_argument("--branch", default="remat-slices", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--skip-generated", action="store_true",
                        help="leave out the changes to generated CHECK lines, and print the command that makes them")
    parser.add_argument("--stop-at-conflict", action="store_true",
                        help="leave a conflict in the checkout, for you to resolve and run 'git am --continue'")
    cache.add_source_option(parser)
    args = parser.parse_args()

    def get_tree() -> Path:
        notice(f"Merging with the help of LLVM {source.VERSION}'s source")
        with cache.open_workspace(args.source) as workspace:
            return workspace.tree

    all_parts = parts.read(PROJECT)
    chosen = parts.select(all_parts, args.parts) if args.parts else all_parts
    notice(f"Parts: {', '.join(part.name for part in chosen)}")
    patches = [patch for part in chosen for patch in part.patches]
    # It comes first, because it is needed after a conflict too.
    if args.skip_generated and (command := regeneration(patches, args.checkout)):
        notice("Once llc is built, run this in the checkout, with your build folder for BUILD:")
        print(command, flush=True)
    notice(apply(patches, args.checkout.resolve(), args.branch, reference_versions(PROJECT, get_tree),
                 [patch for part in all_parts for patch in part.patches],
                 not args.skip_generated, args.stop_at_conflict))
