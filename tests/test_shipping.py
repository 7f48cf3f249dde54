"""Exporting the series, and applying it to somebody else's checkout."""

import re
import shutil

from support import EDIT, FolderTest, commit, git, write, write_llvm

from remat import downstream, export, parts, series
from remat.process import PROJECT, Error

LINES = [f"line {n}\n" for n in range(1, 21)]
PARTS = """\
[first]
first = Edit line 10
summary = It comes first.
[second]
first = [AMDGPU] Add a file
needs = first
summary = It comes second.
[apart]
first = Edit the test
summary = It stands alone.
"""


def edited(changes):
    return "".join(changes.get(n, line) for n, line in enumerate(LINES, 1))


class ShippingTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.project, self.reference, self.tree = (self.folder / n for n in ("project", "reference", "my llvm"))
        self.old = self.tree / "llvm/lib/Old.cpp"
        write_llvm(self.reference)
        write(self.reference / "llvm/lib/Old.cpp", edited({}))
        git(self.reference, "init", "--quiet", "--initial-branch=main")
        commit(self.reference, "LLVM")
        shutil.copytree(self.reference, self.tree)

        series.apply(self.project, self.reference)
        for path, text, message in (("lib/Old.cpp", edited({10: "ten\n"}), "Edit line 10"),
                                    ("lib/New.cpp", "new\n", "[AMDGPU] Add a file"),
                                    ("test/old.ll", "; CHECK: b\n", "Edit the test")):
            write(self.reference / "llvm" / path, text)
            commit(self.reference, message)
        series.save(self.project, self.reference)
        write(self.project / parts.INDEX, PARTS)

    def assert_is_the_series(self):
        self.assertEqual(git(self.tree, "rev-parse", "HEAD^{tree}"), git(self.reference, "rev-parse", "HEAD^{tree}"))


class PartsTest(ShippingTest):
    def test_a_part_brings_what_it_needs(self):
        self.assertEqual([p.name for p in parts.select(parts.read(self.project), ["second"])], ["first", "second"])

    def test_unknown_part(self):
        with self.assertRaisesRegex(Error, "no part 'third'; the parts are first, second, apart"):
            parts.select(parts.read(self.project), ["third"])

    def test_bad_index(self):
        for old, new, message in (("Add a file", "Gone", "no patch has that subject"),
                                  ("Edit line 10", "Edit the test", "must be in order"),
                                  ("needs = first", "needs = apart", "no earlier part"),
                                  ("summary = It comes first.", "", "No option 'summary'")):
            write(self.project / parts.INDEX, PARTS.replace(old, new))
            with self.assertRaisesRegex(Error, message):
                parts.read(self.project)


class ExportTest(ShippingTest):
    def export(self):
        export.export(self.project, self.reference, self.folder / "out")
        return sorted((self.folder / "out").iterdir())

    def test_git_am_gives_the_same_tree(self):
        git(self.reference, "config", "diff.noprefix", "true")
        git(self.reference, "config", "diff.context", "0")
        documented = re.search(r"git -C \S+ (am .*?) *\"\$PWD", (PROJECT / "docs/downstream.md").read_text())[1]
        git(self.tree, *documented.split(), *(path for path in self.export() if path.suffix == ".patch"))
        self.assert_is_the_series()
        self.assertEqual(git(self.tree, "log", "--format=%s"), git(self.reference, "log", "--format=%s"))

    def test_damaged_record(self):
        files = self.export()
        for text in ("{", "7"):
            write(self.folder / "out.json", text)
            with self.assertRaisesRegex(Error, "out.json, the record of the last export, is damaged"):
                self.export()
        self.assertEqual(sorted((self.folder / "out").iterdir()), files)

    def test_cover_letter(self):
        cover = self.export()[0].read_text()
        self.assertIn(f"[PATCH 0/3] {export.SUBJECT}", " ".join(cover.split()))
        self.assertIn("second (2; needs first)\n  It comes second.", cover)
        self.assertNotIn("***", cover)

    def test_replaces_its_own_files_but_not_edits(self):
        self.assertEqual(self.export(), self.export())
        cover = self.export()[0]
        cover.write_text("mine")
        with self.assertRaisesRegex(Error, "edited or added since the last export: 0000-cover-letter.txt"):
            self.export()
        self.assertEqual(cover.read_text(), "mine")


class DownstreamTest(ShippingTest):
    def apply(self, *names, branch="ours"):
        all_parts = parts.read(self.project)
        chosen = parts.select(all_parts, names or ["second", "apart"])
        return downstream.apply([patch for part in chosen for patch in part.patches], self.tree, branch,
                                downstream.reference_versions(self.project, lambda: self.reference),
                                [patch for part in all_parts for patch in part.patches])

    def add_patch(self, path, text):
        write(self.reference / path, text)
        commit(self.reference, "Edit once more")
        series.save(self.project, self.reference)

    def state(self):
        return (git(self.tree, "for-each-ref"), git(self.tree, "status", "--porcelain", "--branch"),
                {path: path.read_bytes() for path in self.tree.glob("llvm/*/*")})

    def assert_refused(self, message):
        before = self.state()
        with self.assertRaisesRegex(Error, message):
            self.apply()
        self.assertEqual(self.state(), before)

    def drift(self, changes):
        write(self.old, edited(changes))
        commit(self.tree, "Drift")

    def test_applies_on_a_new_branch(self):
        main = git(self.tree, "rev-parse", "main")
        self.assertIn("Applied 3 patches", self.apply())
        self.assert_is_the_series()
        self.assertEqual(git(self.tree, "status", "--porcelain", "--branch"), "## ours")
        self.assertEqual(git(self.tree, "rev-parse", "main"), main)

    def test_needs_no_source_unless_it_has_to_merge(self):
        shutil.rmtree(self.reference)
        self.assertIn("Applied 3 patches", self.apply())

    def test_one_part_and_then_the_rest(self):
        self.apply("apart")
        self.assertEqual(self.old.read_text(), edited({}))
        self.assertIn("Applied 2 patches", self.apply(branch="more"))
        self.assert_is_the_series()

    def test_drift_in_the_context_is_merged(self):
        self.drift({8: "eight\n"})
        self.apply()
        self.assertEqual(self.old.read_text(), edited({8: "eight\n", 10: "ten\n"}))

    def test_a_patch_that_was_backported_is_skipped(self):
        self.drift({10: "ten\n"})
        self.assertIn("Applied 2 patches", self.apply())

    def test_conflict(self):
        self.drift({10: "mine\n"})
        self.assert_refused(r"(?s)0001-edit-line-10.patch.*in llvm/lib/Old.cpp, near line 10:.*mine.*ten.*unchanged")

    def test_conflict_in_the_last_patch(self):
        (self.tree / "llvm/test/old.ll").unlink()
        commit(self.tree, "Drift")
        self.assert_refused(r"(?s)0003-.*llvm/test/old.ll, which the checkout does not have")

    def test_dirty_tree(self):
        write(self.old, "mine\n")
        self.assert_refused("uncommitted changes.*\n M llvm/lib/Old.cpp")

    def test_untracked_or_ignored_file_in_the_way(self):
        write(self.tree / "llvm/lib/New.cpp", "mine\n")
        self.assert_refused("(?s)would be overwritten.*New.cpp")
        write(self.tree / ".git/info/exclude", "New.cpp\n")
        self.assert_refused("(?s)would be overwritten.*New.cpp")

    def test_second_run(self):
        self.apply()
        for branch in ("ours", "main"):
            git(self.tree, "switch", branch)
            before = self.state()
            self.assertIn("already", self.apply())
            self.assertEqual(self.state(), before)

    def test_second_run_after_a_squash(self):
        self.add_patch("llvm/lib/Old.cpp", edited({10: "TEN\n"}))
        self.apply()
        git(self.tree, "reset", "--soft", "main")
        commit(self.tree, "All of it")
        before = self.state()
        self.assertIn("already", self.apply(branch="again"))
        self.assertIn("already", self.apply("first", branch="again"))
        self.assertEqual(self.state(), before)

    def test_patch_that_undoes_part_of_an_earlier_one(self):
        write(self.reference / "llvm/lib/Old.cpp", edited({2: "two\n", 10: "ten\n", 19: "nineteen\n"}))
        commit(self.reference, "Edit two more lines")
        self.add_patch("llvm/lib/Old.cpp", edited({2: "two\n", 10: "ten\n"}))
        self.assertIn("Applied 5 patches", self.apply())
        self.assert_is_the_series()

    def test_tree_without_gn(self):
        write(self.project / "patches/0004-gn.patch", EDIT.replace("Adds: llvm/lib/New.cpp", "").replace(
            "llvm/lib/Old.cpp", "llvm/utils/gn/BUILD.gn"))
        self.assertIn("Applied 3 patches", self.apply())
        self.assert_is_the_series()

    def test_branch_name_is_a_folder_of_branches(self):
        git(self.tree, "branch", "ours/v2")
        self.assert_refused("'refs/heads/ours/v2' exists")

    def test_branch_name_is_taken(self):
        git(self.tree, "branch", "ours")
        self.assert_refused("a branch 'ours' with other contents")

    def test_crlf_in_the_working_files(self):
        git(self.tree, "config", "core.autocrlf", "true")
        self.old.unlink()
        git(self.tree, "checkout", ".")
        self.apply()
        self.assert_is_the_series()
        self.assertEqual(self.old.read_bytes(), edited({10: "ten\n"}).replace("\n", "\r\n").encode())

    def test_crlf_in_the_commits(self):
        self.old.write_bytes(edited({8: "eight\n"}).replace("\n", "\r\n").encode())
        commit(self.tree, "Windows")
        self.apply()
        self.assertEqual(self.old.read_bytes(), edited({8: "eight\n", 10: "ten\n"}).replace("\n", "\r\n").encode())
