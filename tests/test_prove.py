from pathlib import Path
from unittest import mock

from support import FolderTest, commit, git, write, write_llvm

from remat import prove
from remat.git import Git
from remat.lit import TESTS
from remat.process import Error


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
        [failure] = prove.find_failures(self.folder, None, self.check)
        self.assertRegex(failure, r"^\w+ Write broken: building llc failed$")
        self.assertEqual(self.seen, ["first", "broken", "last"])
        self.assert_back()

    def test_range(self):
        self.assertEqual(prove.find_failures(self.folder, "base..HEAD~2", self.check), [])
        self.assertEqual(self.seen, ["first"])
        self.assert_back()

    def test_range_outside_the_series(self):
        for revisions in ("HEAD", "HEAD..HEAD"):
            with self.assertRaisesRegex(Error, "not a range within the series"):
                prove.find_failures(self.folder, revisions, self.check)
        self.assertEqual(self.seen, [])

    def test_interrupt(self):
        def interrupt(commit, following):
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            prove.find_failures(self.folder, None, interrupt)
        self.assert_back()

    def test_keeps_edits(self):
        write(self.file, "mine")
        with self.assertRaisesRegex(Error, "uncommitted changes"):
            prove.find_failures(self.folder, None, self.check)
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
        self.assertEqual(prove.find_failures(self.tree, None, lambda *commits: answers.append(ask(*commits))), [])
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
