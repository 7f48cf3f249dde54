import contextlib
import io
import os
from pathlib import Path
from unittest import mock

from support import FolderTest, commit, git, write, write_llvm

from remat import parts, prove, series
from remat.git import Git
from remat.lit import TESTS
from remat.process import Error


def find_failures(tree, revisions, check):
    return prove.find_failures(Git(tree), prove.list_commits(Git(tree), revisions), check)


class ProveTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "llvm/lib/Old.cpp"
        write_llvm(self.folder)
        git(self.folder, "init", "--quiet", "--initial-branch=work")
        commit(self.folder, "LLVM")
        git(self.folder, "tag", "base")
        for text in ("first", "broken", "last"):
            write(self.file, text)
            commit(self.folder, f"Write {text}")
        self.seen = []

    def check(self, commit, following):
        self.seen.append(self.file.read_text())
        if self.seen[-1] == "broken":
            raise Error("building llc failed")

    def assert_back(self):
        self.assertEqual(git(self.folder, "branch", "--show-current"), "work")
        self.assertEqual(self.file.read_text(), "last")

    def test_goes_on_after_a_failure_and_names_the_commit(self):
        [failure] = find_failures(self.folder, None, self.check)
        self.assertRegex(failure, r"^\w+ Write broken: building llc failed$")
        self.assertEqual(self.seen, ["first", "broken", "last"])
        self.assert_back()

    def test_range(self):
        self.assertEqual(find_failures(self.folder, "base..HEAD~2", self.check), [])
        self.assertEqual(self.seen, ["first"])
        self.assert_back()

    def test_range_outside_the_series(self):
        for revisions in ("HEAD", "HEAD..HEAD"):
            with self.assertRaisesRegex(Error, "not a range within the series"):
                find_failures(self.folder, revisions, self.check)
        self.assertEqual(self.seen, [])

    def test_interrupt(self):
        def interrupt(commit, following):
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            find_failures(self.folder, None, interrupt)
        self.assert_back()

    def test_next_command_comes_back_after_a_kill(self):
        for revision in ("work~2", "work~1"):
            series.visit(Git(self.folder), revision)
        series.open_clean(self.folder)
        self.assert_back()

    def test_commit_made_after_a_kill_stays_checked_out(self):
        series.visit(Git(self.folder), "work~2")
        write(self.file, "mine")
        commit(self.folder, "Mine")
        series.open_clean(self.folder)
        self.assertEqual(self.file.read_text(), "mine")


class SeriesTest(FolderTest):
    """The second commit changes only tests."""

    def setUp(self):
        super().setUp()
        self.tree = self.folder / "tree"
        write_llvm(self.tree)
        for name in ("early.ll", "late.ll", "never.ll"):
            write(self.tree / TESTS / name, "old")
        git(self.tree, "init", "--quiet")
        commit(self.tree, "LLVM")
        git(self.tree, "tag", "base")
        for paths in (["llvm/lib/Old.cpp", f"{TESTS}/ours.ll"], [f"{TESTS}/early.ll"],
                      ["llvm/lib/New.cpp", f"{TESTS}/late.ll", f"{TESTS}/ours-too.ll"]):
            for path in paths:
                write(self.tree / path, "new")
            commit(self.tree, "Edit")

    def for_each_commit(self, ask):
        answers = []
        self.assertEqual(find_failures(self.tree, None, lambda *commits: answers.append(ask(*commits))), [])
        return answers

    def test_each_version_of_a_test_runs_on_its_first_and_last_commit(self):
        found = self.for_each_commit(lambda *commits: prove.affected_tests(Git(self.tree), *commits))
        self.assertEqual([{path.name for path in paths} for paths in found],
                         [{"ours.ll", "early.ll"}, {"ours.ll", "early.ll", "late.ll"},
                          {"ours.ll", "ours-too.ll", "late.ll"}])

    def count_builds(self, keep):
        llvm = mock.Mock(tree=self.tree, folder=Path("build"))
        llvm.export.side_effect = lambda program, folder: write(folder / program, "")
        self.for_each_commit(lambda *commits: prove.get_llc(llvm, keep))
        return llvm.make.call_count

    def test_builds_each_commit(self):
        self.assertEqual(self.count_builds(None), 3)

    def test_builds_kept_sources_once(self):
        self.assertEqual(self.count_builds(self.folder / "kept"), 2)
        self.assertEqual(self.count_builds(self.folder / "kept"), 0)


class PartsTest(FolderTest):
    """Runs the command on a cache of its own, with stand-ins for the build and for lit."""

    def setUp(self):
        super().setUp()
        self.project, self.tree = self.folder / "project", self.folder / "llvm-project"
        write_llvm(self.tree)
        write(self.tree / TESTS / "theirs.ll", "old\n")
        git(self.tree, "init", "--quiet", "--initial-branch=work")
        commit(self.tree, "LLVM")
        git(self.tree, "tag", "base")
        write(self.project / parts.INDEX, "")
        series.apply(self.project, self.tree)
        self.index, self.built, self.ran, self.status = "", [], [], 0

    def add_part(self, name, settings, *changes):
        """Each change is a patch, and gives the text of its files by their paths under llvm/."""
        for number, change in enumerate(changes):
            for path, text in change.items():
                write(self.tree / "llvm" / path, text)
            commit(self.tree, f"{name} {number}")
        self.index += f"[{name}]\nfirst = {name} 0\nsummary = Text.\n{settings}\n"
        write(self.project / parts.INDEX, self.index)
        series.save(self.project, self.tree)

    def prove(self, *arguments):
        """Returns the exit status and the lines printed. The tree has to end as it began."""
        def make(targets):
            self.built.append({path.name for path in self.tree.glob("llvm/lib/*")})

        def run(llvm, tests, *options):
            self.ran.append({test.name for test in tests})
            self.options = options
            return self.status

        def state():
            return git(self.tree, "status", "--porcelain=2", "--branch"), git(self.tree, "for-each-ref")

        llvm, output, before = mock.Mock(tree=self.tree, folder=Path("build"), make=make), io.StringIO(), state()
        try:
            with (mock.patch.dict(os.environ, REMAT_CACHE=str(self.folder), REMAT_LLVM_SOURCE=""),
                  mock.patch("remat.build.Build", return_value=llvm), mock.patch("remat.lit.run", run),
                  mock.patch("remat.prove.PROJECT", self.project), mock.patch("remat.lit.PROJECT", self.project),
                  mock.patch("remat.build.PROJECT", self.project), mock.patch("sys.argv", ["prove", *arguments]),
                  contextlib.redirect_stdout(output)):
                return prove.main(), output.getvalue().splitlines()
        finally:
            self.assertEqual(state(), before)

    def add_three_parts(self):
        tests = TESTS.removeprefix("llvm/")
        self.add_part("low", "", {"lib/Low.cpp": "a\n", f"{tests}/low.ll": "a\n", f"{tests}/theirs.ll": "new\n"})
        self.add_part("other", "review = apart", {"lib/Other.cpp": "a\n", f"{tests}/other.ll": "a\n"})
        self.add_part("high", "needs = low", {"lib/Low.cpp": "b\n"}, {f"{tests}/high.ll": "a\n"})

    def test_builds_and_tests_only_the_parts_that_are_needed(self):
        self.add_three_parts()
        self.assertEqual(self.prove("--parts", "high"), (0, ["LLVM with low, high builds and passes its tests"]))
        self.assertEqual(set(map(frozenset, self.built)), {frozenset({"Old.cpp", "Low.cpp"})})
        self.assertEqual(self.ran, [{"low.ll", "high.ll", "theirs.ll"}])

    def test_leaves_out_a_test_of_llvm_that_an_omitted_part_has_edited(self):
        theirs = f"{TESTS.removeprefix('llvm/')}/theirs.ll"
        self.add_part("one", "", {"lib/One.cpp": "a\n", theirs: "with one\n"})
        self.add_part("two", "", {"lib/Two.cpp": "a\n", theirs: "with both\n"})
        self.assertEqual(self.prove("--applies")[0], 0)
        self.assertEqual(self.prove("--parts", "two")[0], 0)
        self.assertEqual(self.options[1:], (r"--filter-out=CodeGen/AMDGPU/theirs\.ll",))
        self.assertEqual(self.prove("--parts", "one")[0], 0)
        self.assertEqual(self.options[1:], ())

    def test_parts_whose_tests_fail(self):
        self.add_three_parts()
        self.status = 1
        status, [line] = self.prove("--parts", "low,other")
        self.assertEqual(status, 1)
        self.assertRegex(line, "other 0: tests fail$")

    def test_each_commit(self):
        self.add_three_parts()
        self.assertEqual(self.prove(), (0, ["Each commit builds and passes its tests"]))
        self.assertEqual(len(self.ran), 4)

    def test_bad_input_builds_nothing(self):
        self.add_three_parts()
        self.add_part("loose", "", {"lib/Low.cpp": "c\n"})
        for arguments, message in ((["--parts", "none"], "no part 'none'"), (["--parts", ""], "no part ''"),
                                   (["--parts", "loose"], "loose/0001-loose-0.patch does not apply"),
                                   (["HEAD"], "not a range")):
            with self.assertRaisesRegex(Error, message):
                self.prove(*arguments)
        for arguments in (["--parts=low", "HEAD~1..HEAD"], ["--parts=low", "--as-is"], ["--applies", "--all"]):
            with contextlib.redirect_stderr(io.StringIO()), self.assertRaisesRegex(SystemExit, "2"):
                self.prove(*arguments)
        self.assertEqual(self.built, [])

    def test_keeps_edits(self):
        self.add_three_parts()
        write(self.tree / "llvm/lib/Old.cpp", "mine")
        for arguments in ([], ["--as-is"], ["--parts=low"]):
            with self.assertRaisesRegex(Error, "uncommitted changes"):
                self.prove(*arguments)
        self.assertEqual(self.prove("--applies")[0], 0)
        self.assertEqual((self.tree / "llvm/lib/Old.cpp").read_text(), "mine")
        self.assertEqual(self.built, [])

    def test_a_part_that_needs_more_than_it_names(self):
        self.add_part("low", "", {"lib/Old.cpp": "a\n"})
        self.add_part("loose", "", {"lib/Old.cpp": "b\n", "lib/New.cpp": "a\n"}, {"lib/New.cpp": "b\n"},
                      {"lib/Old.cpp": "c\n"})
        self.add_part("high", "needs = loose", {"lib/New.cpp": "c\n"})
        self.assertEqual(self.prove("--applies"), (1, [
            f"patches/loose/{name}.patch does not apply with --parts loose: llvm/lib/Old.cpp"
            for name in ("0001-loose-0", "0003-loose-2")]))

    def test_only_a_fix_that_nothing_needs_has_to_apply_alone(self):
        for name, settings in (("needed", "review = apart"), ("needing", "review = apart\nneeds = needed"),
                               ("stacked", ""), ("free", "review = apart")):
            self.add_part(name, settings, {f"lib/{name}.cpp": "a\n"}, {f"lib/{name}.cpp": "b\n"})
        self.assertEqual(self.prove("--applies"),
                         (1, ["patches/free/0002-free-1.patch does not apply alone: llvm/lib/free.cpp"]))

    def test_a_patch_that_is_too_long(self):
        self.add_part("all", "", {"lib/A.cpp": "a\n" * 600, "test/a.ll": "a\n", "unittests/A.cpp": "a\n"},
                      {"lib/B.cpp": "++b;\n" * 600, "lib/Old.cpp": "one\nthree\n"})
        self.assertEqual(self.prove("--applies"),
                         (1, ["patches/all/0002-all-1.patch adds 601 lines outside the tests; the most is 600"]))
