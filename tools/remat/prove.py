"""Checks that each commit of the series builds, and passes its tests, without the commits after it."""

from __future__ import annotations

import argparse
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


def find_failures(tree: Path, revisions: str | None, check: Callable[[], None]) -> list[str]:
    """Calls `check` with each commit checked out, oldest first. The tree then returns to where it was."""
    git = series.open_clean(tree)
    commits = list_commits(git, revisions)
    start = git("branch", "--show-current") or git("rev-parse", "HEAD")
    failures = []
    try:
        for number, commit in enumerate(commits, 1):
            title = git("show", "-s", "--format=%h %s", commit)
            notice(f"[{number}/{len(commits)}] {title}")
            git("checkout", "--quiet", "--detach", commit)
            try:
                check()
            except Error as error:
                failures.append(f"{title}: {error}")
    finally:
        git("checkout", "--quiet", start, "--")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("--all", action="store_true",
                        help=f"run {lit.SUITES['all']}, not only the suites 'series' and 'upstream' of tools/lit")
    parser.add_argument("range", nargs="?", help="commits of the cached tree, such as HEAD~3..HEAD (default: all)")
    args = parser.parse_args()
    suites = ["all"] if args.all else ["upstream", "series"]
    with cache.open_workspace(args.source) as workspace:
        llvm = build.prepare(workspace, args)

        def check() -> None:
            # This includes the tests that a later commit updates, since this one may be what changes them.
            tests = [test for suite in suites for test in lit.select(suite, workspace.tree) if test.exists()]
            if lit.run(llvm, suites[0], tests):
                raise Error("tests fail")

        failures = find_failures(workspace.tree, args.range, check)
    print("\n".join(failures) or "Each commit builds and passes its tests")
    return 1 if failures else 0
