from support import FolderTest, commit, git, write, write_llvm

from remat import prove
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

    def check(self):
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
        def interrupt():
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            prove.find_failures(self.folder, None, interrupt)
        self.assert_back()

    def test_keeps_edits(self):
        write(self.file, "mine")
        with self.assertRaisesRegex(Error, "uncommitted changes"):
            prove.find_failures(self.folder, None, self.check)
        self.assertEqual(self.file.read_text(), "mine")
