"""Checks that each commit of the series builds, and passes its tests, without the commits after it."""

from __future__ import annotations

import argparse
import hashlib
import shlex
from collections.abc import Callable
from pathlib import Path

from . import build, cache, lit, series
from .git import Git
from .process import Error, notice


def list_commits(git: Git, revisions: str | None) -> list[str]:
    whole = f"{series.base_of(git)}..HEAD"
    commits = git("rev-list", "--reverse", revisions or whole, "--").split()
    if not commits or not set(commits) <= set(git("rev-list", whole).split()):
        raise Error(f"'{revisions or whole}' is not a range within the series in {git.tree}; try 'HEAD~3..HEAD'")
    return commits


def affected_tests(git: Git, commit: str, following: str) -> list[Path]:
    """The series' own tests, and those of LLVM that `commit` or `following` changes.

    So each version of a test runs on the first and on the last commit that has it. If a commit changes the output of
    a test and leaves the update to a later one, the commit just before that update fails.
    """
    added = git("diff", "--name-only", "--diff-filter=A", series.base_of(git), commit, "--", lit.TESTS)
    changed = git("log", "--name-only", "--format=", f"{commit}^..{following}", "--", lit.TESTS)
    return sorted(path for name in {*added.splitlines(), *changed.splitlines()} if (path := git.tree / name).is_file())


def hash_sources(git: Git) -> str:
    """Is the same for commits that differ only in their tests and messages."""
    entries = [entry for entry in git("ls-tree", "HEAD", ".", "llvm/").splitlines()
               if not entry.endswith("\tllvm/test")]
    return hashlib.sha256("\n".join(entries).encode()).hexdigest()[:16]


def get_llc(llvm: build.Build, keep: Path | None) -> Path:
    """Builds llc from the commit that is checked out, unless `keep` has it."""
    if not keep:
        llvm.make(["llc"])
        return llvm.folder.resolve() / "bin/llc"
    folder = keep / llvm.folder.name / hash_sources(Git(llvm.tree))
    if not (folder / "llc").exists():
        llvm.make(["llc"])
        llvm.export("llc", folder)
    return folder.resolve() / "llc"


def find_failures(tree: Path, revisions: str | None, check: Callable[[str, str], None]) -> list[str]:
    """Checks each commit out, oldest first, and calls `check` with it and the next one, or with the last one twice.

    The tree then returns to where it was.
    """
    git = series.open_clean(tree)
    commits = list_commits(git, revisions)
    start = git("branch", "--show-current") or git("rev-parse", "HEAD")
    failures = []
    try:
        for number, (commit, following) in enumerate(zip(commits, [*commits[1:], commits[-1]]), 1):
            title = git("show", "-s", "--format=%h %s", commit)
            notice(f"[{number}/{len(commits)}] {title}")
            git("checkout", "--quiet", "--detach", commit)
            try:
                check(commit, following)
            except Error as error:
                failures.append(f"{title}: {error}")
    finally:
        git("checkout", "--quiet", start, "--")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("--all", action="store_true", help=f"run {lit.SUITES['all']} on each commit")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep each commit's llc there, and take it from there if only tests have changed since")
    parser.add_argument("range", nargs="?", help="commits of the cached tree, such as HEAD~3..HEAD (default: all)")
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        llvm = build.prepare(workspace, args)
        git = series.open_clean(workspace.tree)
        list_commits(git, args.range)  # reports a bad range before the long build
        # The series changes what llc does, and no other program.
        llvm.make(lit.programs("all" if args.all else "upstream"))

        def check(commit: str, following: str) -> None:
            tests = lit.select("all", git.tree) if args.all else affected_tests(git, commit, following)
            if commit == following and not args.all:
                tests += [test for test in lit.select("upstream", git.tree) if test.exists() and test not in tests]
            if lit.run(llvm, tests, f"-Dllc={shlex.quote(str(get_llc(llvm, args.keep)))}"):
                raise Error("tests fail")

        failures = find_failures(workspace.tree, args.range, check)
    print("\n".join(failures) or "Each commit builds and passes its tests")
    return 1 if failures else 0
