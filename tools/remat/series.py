"""Applies the series to an LLVM git tree as commits, and writes those commits back.

The tree remembers, in its git configuration, the commit below the series, the commit that was last
applied or saved with its branch, and a digest of the project's patches at that time. Comparing with these
tells which side holds work that the other lacks, and neither command overwrites such work.
"""

from __future__ import annotations

import argparse
import io
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import cache, parts, patches, source
from .git import APPLY, FALLBACK_IDENTITY, Git
from .patches import Files, Patch
from .process import PROJECT, Error, notice

# Whatever the user's git configuration says, these are plain patches.
FORMAT = ("-c", "diff.noprefix=false", "format-patch", "--quiet", "--full-index", "--unified=3",
          "--diff-algorithm=myers", "--no-signature", "--no-signoff", "--no-thread", "--no-attach", "--no-base",
          "--no-renames", "--subject-prefix=PATCH", "--suffix=.patch")
# A stored patch does not change with who saves it, or when. The date is the one in git's own first line.
STORED_AUTHOR = {**FALLBACK_IDENTITY, "GIT_AUTHOR_DATE": "2001-09-17T00:00:00Z"}


def recall(git: Git, key: str) -> str | None:
    return git.optional("config", "--local", f"series.{key}")


def base_of(git: Git) -> str:
    """The commit of unpatched LLVM in the cached tree."""
    return recall(git, "base") or "base"


def remember(git: Git, **values: str) -> None:
    for key, value in values.items():
        git("config", "--local", f"series.{key}", value)


def visit(git: Git, commit: str) -> None:
    """Checks `commit` out until `come_back`. If the process is killed before that, the next command comes back."""
    start = recall(git, "start") or git("branch", "--show-current") or git("rev-parse", "HEAD")
    remember(git, start=start)
    git("checkout", "--quiet", "--detach", commit)
    remember(git, visited=git("rev-parse", "HEAD"))


def come_back(git: Git) -> None:
    """Leaves the tree as it is if the user has moved on from the visited commit."""
    if start := recall(git, "start"):
        if git("rev-parse", "HEAD") == recall(git, "visited") and not git("branch", "--show-current"):
            git("checkout", "--quiet", start, "--")
        remember(git, start="")


def open_clean(tree: Path) -> Git:
    git = Git(tree)
    if not git.is_root():
        raise Error(f"{tree} is not the top of a git checkout")
    if changes := git("status", "--porcelain", "--untracked-files=normal"):
        raise Error(f"{tree} has uncommitted changes:\n{changes}\n"
                    "Commit them and run 'tools/series save', or stash them.")
    come_back(git)
    return git


def make_commits(git: Git, base: str, series: Sequence[Patch]) -> list[str]:
    """Returns `base`, and then a commit for each patch. The tree stays as it is."""
    commits = [base]
    with git.scratch_index(base) as index:
        for patch in series:
            try:
                index(*APPLY, "--cached", stdin=patch.diff)
            except Error as error:
                raise Error(f"{patch.path} does not apply to {git.tree}, which is unchanged: {error}") from None
            commits.append(git.commit_tree(index("write-tree"), patch.message, commits[-1]))
    return commits


def changed_files(git: Git, old: str, new: str, kinds: str) -> Files:
    """`kinds` is for git's --diff-filter."""
    paths = git("diff-tree", "-r", "-z", "--name-only", f"--diff-filter={kinds}", old, new).split("\0")[:-1]
    blobs = io.BytesIO(git.raw("cat-file", "--batch=%(objectsize)",
                               stdin="".join(f"{new}:{path}\n" for path in paths).encode()))
    try:
        return {path: blobs.read(int(blobs.readline()) + 1)[:-1] for path in paths}
    except ValueError as error:
        raise Error(f"{new} in {git.tree} has a submodule, or something else that is no file: {error}") from None


def differing(one: Files, other: Files) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


def apply(project: Path, tree: Path) -> bool:
    """Returns whether the tree changed. Files whose contents stay keep their time stamps."""
    git = open_clean(tree)
    digest = patches.digest(patches.read_mails(project))
    head, base = git("rev-parse", "HEAD"), recall(git, "base")
    if base is None or git.is_ancestor(head, base):
        source.check_version(tree)
        base = head
    elif head != recall(git, "head"):
        raise Error(f"{tree} has commits that are not in the project. Run 'tools/series save' to "
                    f"keep them, or 'git reset --keep {base[:12]}' there to drop them.")

    is_stale = base == head or digest != recall(git, "digest")
    if is_stale:
        head = make_commits(git, base, parts.patches_of(parts.read(project)))[-1]
        git("reset", "--keep", head)
        remember(git, base=base, head=head, branch=git("branch", "--show-current"), digest=digest)
    if paths := differing(patches.read_shown(project), changed_files(git, base, head, "A")):
        raise Error(f"llvm/ and the patches differ in: {', '.join(sorted(paths))}. If you have edited a file there, "
                    f"commit it in {tree}. 'tools/series save' then writes both anew.")
    return is_stale


def check_commit(git: Git, commit: str, message: str) -> None:
    subject = message.splitlines()[0]
    if re.match(r"(fixup|squash|amend)! ", subject):
        raise Error(f"'{subject}' has to be squashed first: run 'git rebase -i --autosquash'")
    if re.search(r"^---$", message, re.M):
        raise Error(f"the message of '{subject}' has a '---' line; reword it")
    if not git("diff-tree", f"{commit}^", commit):
        raise Error(f"'{subject}' changes nothing; drop it")
    for path, content in changed_files(git, f"{commit}^", commit, "d").items():
        if b"\r\n" in content or b"\0" in content:
            raise Error(f"{path} in '{subject}' is not a text file with LF line ends")
    for path in changed_files(git, f"{commit}^", commit, "A"):
        if not path.startswith("llvm/") or Path(path).name.startswith("."):
            raise Error(f"'{subject}' adds {path}; only visible files under llvm/ can be added")


def write_mails(git: Git, commits: Sequence[str], all_parts: Sequence[parts.Part]) -> Files:
    stored, subjects = [f"{commits[0]}^"], []
    for commit in commits:
        message = git("show", "-s", "--format=%B", commit).strip() + "\n"
        check_commit(git, commit, message)
        subjects.append(message.splitlines()[0])
        stored.append(Git(git.tree, STORED_AUTHOR).commit_tree(f"{commit}^{{tree}}", message, stored[-1]))
    with tempfile.TemporaryDirectory() as scratch:
        for part, positions in zip(all_parts, parts.divide(all_parts, subjects)):
            git(*FORMAT, "--zero-commit", "--no-numbered", "--no-cover-letter", "-o", Path(scratch, part.folder),
                f"{stored[positions.start]}..{stored[positions.stop]}")
        return patches.read_mails(Path(scratch))


def holds_series(git: Git, base: str) -> bool:
    """Whether HEAD continues or rewrites what was last applied or saved."""
    last = recall(git, "head") or base
    if git.is_ancestor(last, "HEAD") or recall(git, "branch") == git("branch", "--show-current") != "":
        return True
    # Elsewhere, a missing patch is no sign that the user wants it gone.
    before, after = (set(git("log", "--format=%s", f"{base}..{tip}").splitlines()) for tip in (last, "HEAD"))
    return before <= after


def save(project: Path, tree: Path) -> bool:
    """Returns whether the project changed."""
    git = open_clean(tree)
    base = recall(git, "base")
    if base is None or not git.is_ancestor(base, "HEAD"):
        raise Error(f"the series is not applied in {tree}; run 'tools/series apply' first")
    if git("rev-list", "--merges", f"{base}..HEAD"):
        raise Error(f"{tree} has merge commits on top of LLVM; rebase them away")

    commits = git("rev-list", "--reverse", f"{base}..HEAD").split()
    if not commits:
        raise Error(f"{tree} has no commits on top of LLVM; saving would empty the series")
    if not holds_series(git, base):
        raise Error(f"{tree} lacks patches of the series, and is not on a branch that it was applied to or saved "
                    "from. Switch back. To drop or rename patches, first save the whole series from a branch.")
    old_mails, new_mails = patches.read_mails(project), write_mails(git, commits, parts.read_index(project))
    old_shown, new_shown = patches.read_shown(project), changed_files(git, base, "HEAD", "A")
    edits = (old_shown.keys() & differing(old_shown, new_shown)
             & differing(old_shown, changed_files(git, base, recall(git, "head") or base, "A")))
    if patches.digest(old_mails) != recall(git, "digest"):
        edits |= differing(old_mails, new_mails)
    if edits:
        raise Error(f"the series in {project} has changed since it was applied to {tree}, and "
                    f"saving would overwrite that. They differ in: {', '.join(sorted(edits))}")

    old, new = old_mails | old_shown, new_mails | new_shown
    for path in old.keys() - new.keys():
        (project / path).unlink()
    for path, content in new.items():
        if old.get(path) != content:
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_bytes(content)
    remember(git, head=git("rev-parse", "HEAD"), branch=git("branch", "--show-current"),
             digest=patches.digest(new_mails))
    return old != new


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=("apply", "save", "path"),
                        help="apply the series, write the tree's commits back, or print its path")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--tree", type=Path, metavar="DIR",
                       help="an llvm-project git checkout to use instead of the cached tree")
    cache.add_source_option(where)
    args = parser.parse_args()

    def act(tree: Path) -> None:
        if args.command == "path":
            print(tree)
        elif args.command == "apply":
            notice(f"{'Applied to' if apply(PROJECT, tree) else 'Already applied to'} {tree}")
        else:
            notice("Saved the series" if save(PROJECT, tree) else "Nothing to save")

    if args.tree:
        act(args.tree.resolve())
    else:
        with cache.open_workspace(args.source) as workspace:
            act(workspace.tree)
