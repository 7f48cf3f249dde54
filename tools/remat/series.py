"""Applies the series to an LLVM git tree as commits, and writes those commits back.

The tree remembers, in its git configuration, the commit below the series, the commit that was last
applied or saved with its branch, and a digest of the project's files at that time. Comparing with these
tells which side holds work that the other lacks, and neither command overwrites such work.
"""

from __future__ import annotations

import argparse
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import cache, patches, source
from .git import Git
from .patches import Patch
from .process import PROJECT, Error, notice

DIFF = ("diff-tree", "-p", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/")


def recall(git: Git, key: str) -> str | None:
    return git.optional("config", "--local", f"series.{key}")


def base_of(git: Git) -> str:
    """The commit of unpatched LLVM in the cached tree."""
    return recall(git, "base") or "base"


def remember(git: Git, **values: str) -> None:
    for key, value in values.items():
        git("config", "--local", f"series.{key}", value)


def open_clean(tree: Path) -> Git:
    git = Git(tree)
    if not git.is_root():
        raise Error(f"{tree} is not the top of a git checkout")
    if changes := git("status", "--porcelain", "--untracked-files=normal"):
        raise Error(f"{tree} has uncommitted changes:\n{changes}\n"
                    "Commit them and run 'tools/series save', or stash them.")
    return git


def commit_patch(index: Git, patch: Patch, parent: str) -> str:
    new_files = b"".join(patches.creation(*file) for file in patch.added.items())
    try:
        index("apply", "--cached", "--allow-empty", "--whitespace=nowarn",
              stdin=new_files + patch.diff + patch.generated_diff)
    except Error as error:
        raise Error(f"patches/{patch.name} does not apply to {index.tree}, which is unchanged: {error}") from None
    return index.commit_tree(index("write-tree"), patch.message, parent)


def make_commits(git: Git, base: str, series: Sequence[Patch]) -> list[str]:
    """Returns a commit for each patch. They are made in a scratch index, so the tree stays as it is."""
    commits = [base]
    with tempfile.TemporaryDirectory() as scratch:
        index = Git(git.tree, {"GIT_INDEX_FILE": f"{scratch}/index"})
        index("read-tree", base)
        for patch in series:
            commits.append(commit_patch(index, patch, commits[-1]))
    return commits[1:] or commits


def apply(project: Path, tree: Path) -> bool:
    """Returns whether the tree changed. Files whose contents stay keep their time stamps."""
    git = open_clean(tree)
    files = patches.read_files(project)
    head, base = git("rev-parse", "HEAD"), recall(git, "base")
    if base is None or git.optional("merge-base", "--is-ancestor", head, base) is not None:
        source.check_version(tree)
        base = head
    elif head != recall(git, "head"):
        raise Error(f"{tree} has commits that are not in the project. Run 'tools/series save' to "
                    f"keep them, or 'git reset --keep {base[:12]}' there to drop them.")
    elif patches.digest(files) == recall(git, "digest"):
        return False

    head = make_commits(git, base, patches.parse(files))[-1]
    git("reset", "--keep", head)
    remember(git, base=base, head=head, branch=git("branch", "--show-current"), digest=patches.digest(files))
    return True


def read_commit(git: Git, commit: str, number: int, owners: dict[str, str]) -> Patch:
    """`owners` maps the files that the series adds to the commits that do so."""
    message = git("show", "-s", "--format=%B", commit).strip() + "\n"
    subject = message.splitlines()[0]
    if re.match(r"(fixup|squash|amend)! ", subject):
        raise Error(f"'{subject}' has to be squashed first: run 'git rebase -i --autosquash'")
    if re.search(r"^---$", message, re.M):
        raise Error(f"the message of '{subject}' has a '---' line; reword it")

    added, written, generated = {}, b"", b""
    entries = git("diff-tree", "-r", "-z", "--no-renames", "--name-status", f"{commit}^", commit)
    fields = entries.split("\0")
    for status, path in zip(fields[::2], fields[1::2]):
        if path in owners and status == "D":
            raise Error(f"'{subject}' deletes {path}, which '{owners[path]}' adds; remove it from that commit")
        content = b"" if status == "D" else git.raw("cat-file", "blob", f"{commit}:{path}")
        if b"\r\n" in content or b"\0" in content:
            raise Error(f"{path} in '{subject}' is not a text file with LF line ends")
        if status == "A":
            if not path.startswith("llvm/") or Path(path).name.startswith("."):
                raise Error(f"'{subject}' adds {path}; only visible files under llvm/ can be added")
            added[path], owners[path] = content, subject
            continue
        diff = re.sub(rb"(?m)^index .*\n", b"", git.raw(*DIFF, f"{commit}^", commit, "--", path))
        if b"Assertions have been autogenerated" in content[:300]:
            generated += diff
        else:
            written += diff
    return Patch(patches.patch_name(number, message), message, added, written, generated)


def holds_series(git: Git, base: str) -> bool:
    """Whether HEAD continues or rewrites what was last applied or saved."""
    last = recall(git, "head") or base
    if git.optional("merge-base", "--is-ancestor", last, "HEAD") is not None:
        return True
    if recall(git, "branch") == git("branch", "--show-current") != "":
        return True
    # Elsewhere, a missing patch is no sign that the user wants it gone.
    before, after = (set(git("log", "--format=%s", f"{base}..{tip}").splitlines()) for tip in (last, "HEAD"))
    return before <= after


def save(project: Path, tree: Path) -> bool:
    """Returns whether the project changed."""
    git = open_clean(tree)
    base = recall(git, "base")
    if base is None or git.optional("merge-base", "--is-ancestor", base, "HEAD") is None:
        raise Error(f"the series is not applied in {tree}; run 'tools/series apply' first")
    if git("rev-list", "--merges", f"{base}..HEAD"):
        raise Error(f"{tree} has merge commits on top of LLVM; rebase them away")

    owners: dict[str, str] = {}
    commits = git("rev-list", "--reverse", f"{base}..HEAD").split()
    if not commits:
        raise Error(f"{tree} has no commits on top of LLVM; saving would empty the series")
    if not holds_series(git, base):
        raise Error(f"{tree} lacks patches of the series, and is not on a branch that it was applied to or saved "
                    "from. Switch back. To drop or rename patches, first save the whole series from a branch.")
    new = patches.serialize([read_commit(git, commit, number, owners)
                             for number, commit in enumerate(commits, 1)])
    old = patches.read_files(project)
    if old != new and patches.digest(old) != recall(git, "digest"):
        differing = sorted(p for p in old.keys() | new.keys() if old.get(p) != new.get(p))
        raise Error(f"the series in {project} has changed since it was applied to {tree}, and "
                    f"saving would overwrite that. They differ in: {', '.join(differing)}")

    for path in old.keys() - new.keys():
        (project / path).unlink()
    for path, content in new.items():
        if old.get(path) != content:
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_bytes(content)
    remember(git, head=git("rev-parse", "HEAD"), branch=git("branch", "--show-current"), digest=patches.digest(new))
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
