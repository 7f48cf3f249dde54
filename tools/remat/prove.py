"""Checks that each commit of the series builds, and passes its tests, without the commits after it.

With --parts or --applies, it checks that parts need no more than patches/parts.ini says.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import build, cache, lit, parts, series
from .git import Git
from .parts import Part
from .patches import Patch
from .process import PROJECT, Error, notice

# The most lines that one patch may add outside the folders of tests.
MOST_LINES, TEST_FOLDERS = 600, ("llvm/test/", "llvm/unittests/")


def count_added_lines(patch: Patch) -> int:
    return sum(diff.partition(b"\n@@")[2].count(b"\n+")
               for path, diff in patch.diffs.items() if not path.startswith(TEST_FOLDERS))


def find_misfits(git: Git, patches: Sequence[Patch]) -> Iterator[tuple[Patch, str]]:
    """Applies to stock LLVM all that applies, and yields each patch with the files for which it does not."""
    # Git rewrites the index for each patch, so it holds only the files that matter.
    paths = {path for patch in patches for path in patch.diffs}
    with git.scratch_index("--empty") as index:
        index("update-index", "--index-info", stdin=git.raw("ls-tree", "-r", series.base_of(git), "--", *paths))
        for patch in patches:
            if not index.try_apply(patch.diff):
                yield patch, ", ".join(path for path, diff in patch.diffs.items() if not index.try_apply(diff))


def stand_alone(stack: Sequence[Part], all_parts: Sequence[Part]) -> tuple[list[Patch], set[str]]:
    """Returns the patches of `stack` without the tests that it shares with other parts, and those tests."""
    shared = parts.shared_tests(parts.patches_of(stack), parts.patches_of(all_parts))
    return [patch.without(shared) for patch in parts.patches_of(stack)], shared


def check_patches(git: Git, all_parts: Sequence[Part]) -> list[str]:
    """Names a patch that does not apply only once, though it is tried for each part that needs it."""
    needed = {name for part in all_parts for name in part.needs}
    misfits: dict[str, str] = {}
    for part in all_parts:
        trials = [(f"with --parts {part.name}", stand_alone(parts.select(all_parts, part.name), all_parts)[0])]
        if part.review == "apart" and not part.needs and part.name not in needed:
            trials += [("alone", [patch]) for patch in part.patches]
        for how, patches in trials:
            for patch, files in find_misfits(git, patches):
                misfits.setdefault(patch.path, f"{patch.path} does not apply {how}: {files}")
    return [*misfits.values(),
            *(f"{patch.path} adds {count} lines outside the tests; the most is {MOST_LINES}"
              for patch in parts.patches_of(all_parts) if (count := count_added_lines(patch)) > MOST_LINES)]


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


def find_failures(git: Git, commits: Sequence[str], check: Callable[[str, str], None]) -> list[str]:
    """Checks each commit out, oldest first, and calls `check` with it and the next one, or with the last one twice.

    The tree then returns to where it was.
    """
    failures = []
    try:
        for number, (commit, following) in enumerate(zip(commits, [*commits[1:], commits[-1]]), 1):
            title = git("show", "-s", "--format=%h %s", commit)
            notice(f"[{number}/{len(commits)}] {title}")
            series.visit(git, commit)
            try:
                check(commit, following)
            except Error as error:
                failures.append(f"{title}: {error}")
    finally:
        series.come_back(git)
    return failures


def prove(llvm: build.Build, args: argparse.Namespace, stack: Sequence[Part]) -> list[str]:
    """Checks each commit of the range, or else stock LLVM with the parts in `stack`."""
    git = series.open_clean(llvm.tree)
    programs = lit.programs("all" if args.all else "upstream")
    shared: set[str] = set()
    if stack:
        patches, shared = stand_alone(stack, parts.read(PROJECT))
        commits = series.make_commits(git, series.base_of(git), patches)[-1:]
    else:
        commits = list_commits(git, args.range)
        llvm.make(programs)  # The series changes what llc does, and no other program.

    def check(commit: str, following: str) -> None:
        if stack:
            llvm.make(programs)
        tests = lit.select("all", git.tree) if args.all else affected_tests(git, commit, following)
        if commit == following and not args.all:
            tests += [test for test in lit.select("upstream", git.tree) if test.exists() and test not in tests]
        stale = [f"--filter-out={'|'.join(re.escape(path.removeprefix('llvm/test/')) for path in shared)}"]
        if lit.run(llvm, tests, f"-Dllc={shlex.quote(str(get_llc(llvm, args.keep)))}", *stale * bool(shared)):
            raise Error("tests fail")

    return find_failures(git, commits, check)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("--all", action="store_true", help=f"run {lit.SUITES['all']} on each commit")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep each commit's llc there, and take it from there if only tests have changed since")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--parts", metavar="LIST",
                      help="build and test stock LLVM with only these parts and those that they need")
    what.add_argument("--applies", action="store_true",
                      help="build nothing; check that each part applies on what it needs, that each fix that "
                           f"nothing needs applies alone, and that no patch adds over {MOST_LINES} lines of code")
    what.add_argument("range", nargs="?", help="commits of the cached tree, such as HEAD~3..HEAD (default: all)")
    args = parser.parse_args()
    if args.as_is and (args.applies or args.parts is not None):
        parser.error("--parts and --applies read patches/, so run 'tools/series save' in place of --as-is")
    if args.applies and (args.all or args.keep):
        parser.error("--applies builds nothing, so it takes neither --all nor --keep")
    stack = [] if args.parts is None else parts.select(parts.read(PROJECT), args.parts)

    with cache.open_workspace(args.source) as workspace:
        if args.applies:
            failures = check_patches(Git(workspace.tree), parts.read(PROJECT))
            success = "Each patch applies on what it needs, and none is too long"
        else:
            failures = prove(build.prepare(workspace, args), args, stack)
            subject = f"LLVM with {', '.join(part.name for part in stack)}" if stack else "Each commit"
            success = f"{subject} builds and passes its tests"
    print("\n".join(failures) or success)
    return 1 if failures else 0
