import codecs

from support import EDIT, FolderTest, commit, git, write, write_llvm

from remat import parts, patches, series
from remat.process import Error


class SeriesTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.project, self.tree = self.folder / "project", self.folder / "llvm-project"
        self.patch = self.project / "patches/all/0001-Edit-the-spiller.patch"
        self.new, self.old = self.project / "llvm/lib/New.cpp", self.tree / "llvm/lib/Old.cpp"
        write(self.patch, EDIT)
        write(self.new, "new\n")
        self.start_at("Edit the spiller")
        write_llvm(self.tree)
        git(self.tree, "init", "--quiet")
        commit(self.tree, "LLVM")

    def start_at(self, subject):
        write(self.project / parts.INDEX, f"[all]\nfirst = {subject}\nsummary = All.\n")

    def apply(self):
        return series.apply(self.project, self.tree)

    def save(self):
        return series.save(self.project, self.tree)

    def assert_refused(self, action, message):
        """The action fails for the given reason, and changes neither side."""
        def state():
            return (git(self.tree, "rev-parse", "HEAD"), git(self.tree, "status", "--porcelain"),
                    self.old.read_text(), patches.read_files(self.project, "**/*"))

        before = state()
        with self.assertRaisesRegex(Error, message):
            action()
        self.assertEqual(state(), before)

    def test_apply_makes_commits(self):
        self.assertTrue(self.apply())
        self.assertEqual(git(self.tree, "show", "-s", "--format=%B"), "Edit the spiller\n\nIt needed it.")
        self.assertEqual(self.old.read_text(), "one\nthree\n")
        self.assertEqual((self.tree / "llvm/lib/New.cpp").read_text(), "new\n")
        self.assertEqual(git(self.tree, "status", "--porcelain"), "")

    def test_applying_twice_does_nothing(self):
        self.apply()
        head = git(self.tree, "rev-parse", "HEAD")
        self.assertFalse(self.apply())
        self.assertEqual(git(self.tree, "rev-parse", "HEAD"), head)

    def test_a_change_touches_only_its_file(self):
        self.apply()
        stamp = self.old.stat().st_mtime_ns
        write(self.new, "newer\n")
        write(self.patch, EDIT.replace("+new", "+newer"))
        self.assertTrue(self.apply())
        self.assertEqual((self.tree / "llvm/lib/New.cpp").read_text(), "newer\n")
        self.assertEqual(self.old.stat().st_mtime_ns, stamp)
        self.assertEqual(git(self.tree, "rev-list", "--count", "HEAD"), "2")

    def test_windows_line_ends_and_byte_order_mark(self):
        self.patch.write_bytes(codecs.BOM_UTF8 + EDIT.replace("\n", "\r\n").encode())
        self.apply()
        self.assertEqual(self.old.read_bytes(), b"one\nthree\n")
        self.assertEqual(git(self.tree, "show", "-s", "--format=%s"), "Edit the spiller")

    def test_dirty_tree(self):
        write(self.old, "mine\n")
        self.assert_refused(self.apply, "uncommitted changes:\n M llvm/lib/Old.cpp")

    def test_untracked_file_in_the_way(self):
        write(self.tree / "llvm/lib/New.cpp", "mine\n")
        self.assert_refused(self.apply, "uncommitted changes")

    def test_conflict(self):
        write(self.old, "drifted\n")
        commit(self.tree, "Drift")
        self.assert_refused(self.apply, r"0001-Edit-the-spiller.patch does not apply.*llvm/lib/Old.cpp:1")

    def test_wrong_version(self):
        write_llvm(self.tree, "22.1.8")
        commit(self.tree, "Older")
        self.assert_refused(self.apply, "is LLVM 22.1.8, but the series is for 23.1.1")

    def test_file_that_no_patch_adds(self):
        self.apply()
        write(self.project / "llvm/lib/Stray.cpp", "")
        for action in (self.apply, self.save):
            self.assert_refused(action, "differ in: llvm/lib/Stray.cpp")

    def test_patch_outside_the_parts(self):
        write(self.project / "patches/0002-stray.patch", EDIT)
        self.assert_refused(self.apply, "patches/0002-stray.patch is not in the folder of a part")

    def test_leftovers_of_a_merge_are_ignored_and_kept(self):
        stray = self.new.with_name("New.cpp.orig")
        write(stray, "old\n")
        self.assertTrue(self.apply())
        self.save()
        self.assertTrue(stray.exists())

    def test_missing_file(self):
        self.apply()
        self.new.unlink()
        self.assert_refused(self.apply, "differ in: llvm/lib/New.cpp")
        self.save()
        self.assertEqual(self.new.read_text(), "new\n")

    def test_unsaved_commits_are_kept(self):
        self.apply()
        write(self.old, "mine\n")
        commit(self.tree, "Mine")
        self.assert_refused(self.apply, "commits that are not in the project")

    def test_save_round_trip(self):
        self.apply()
        self.save()
        git(self.tree, "commit", "--amend", "--no-edit", "--date=2020-01-01", "--author=other <other@invalid>")
        self.assertFalse(self.save())
        write(self.old, "one\nthree\nfour\n")
        write(self.tree / "llvm/test/new.mir", "test\n")
        write(self.tree / "llvm/test/old.ll", "; NOTE: Assertions have been autogenerated by a script\n; CHECK: b\n")
        commit(self.tree, "[AMDGPU] Count to four")
        self.assertTrue(self.save())

        written = (self.project / "patches/all/0002-AMDGPU-Count-to-four.patch").read_text()
        self.assertRegex(written, r"(?s)Subject: \[PATCH] \[AMDGPU] Count to four\n.*\+four.*\+test.*\+; CHECK: b")
        self.assertEqual((self.project / "llvm/test/new.mir").read_text(), "test\n")
        self.assertFalse(self.apply())

        saved = git(self.tree, "rev-parse", "HEAD^{tree}")
        git(self.tree, "reset", "--keep", "HEAD~2")
        self.assertTrue(self.apply())
        self.assertEqual(git(self.tree, "rev-parse", "HEAD^{tree}"), saved)

    def test_an_edit_under_llvm_is_kept_until_the_tree_has_it(self):
        self.apply()
        write(self.new, "mine\n")
        for action in (self.apply, self.save):
            self.assert_refused(action, "differ in: llvm/lib/New.cpp")
        write(self.tree / "llvm/lib/New.cpp", "mine\n")
        git(self.tree, "commit", "--all", "--amend", "--no-edit")
        self.assertTrue(self.save())
        self.assertIn("+mine", self.patch.read_text())
        self.assertFalse(self.apply())

    def test_save_keeps_an_edited_patch(self):
        self.apply()
        write(self.patch, EDIT.replace("needed", "wanted"))
        self.assert_refused(self.save, "would overwrite that. They differ in: patches/all/0001-Edit")

    def test_save_from_another_branch(self):
        self.apply()
        for switch in (["--create", "other"], ["--detach"]):
            git(self.tree, "switch", *switch, "HEAD^")
            write(self.old, "mine\n")
            commit(self.tree, "Something else")
            self.assert_refused(self.save, "lacks patches of the series")

    def test_save_a_renamed_patch(self):
        self.apply()
        git(self.tree, "commit", "--amend", "--message", "Count to three")
        self.assert_refused(self.save, "starts a part at 'Edit the spiller', but no commit has that subject")
        self.start_at("Count to three")
        self.assertTrue(self.save())
        self.assertEqual([path.name for path in self.project.glob("patches/*/*")], ["0001-Count-to-three.patch"])

    def test_llvm_shows_our_files_as_the_last_patch_leaves_them(self):
        self.apply()
        write(self.tree / "llvm/lib/New.cpp", "no line end")
        commit(self.tree, "Edit our file")
        self.save()
        self.assertEqual(self.new.read_text(), "no line end")
        git(self.tree, "reset", "--keep", "HEAD~2")
        self.assertTrue(self.apply())
        (self.tree / "llvm/lib/New.cpp").unlink()
        commit(self.tree, "Delete it")
        self.save()
        self.assertFalse(self.new.exists())

    def test_a_file_from_git_format_patch(self):
        self.apply()
        message = "[AMDGPU] Größe: a subject that is so long that git format-patch has to fold it\n\nFür alle."
        write(self.old, "four\n")
        write(self.tree / "llvm/lib/Other.cpp", "other\n")
        write(self.project / "llvm/lib/Other.cpp", "other\n")
        commit(self.tree, message)
        tree = git(self.tree, "rev-parse", "HEAD^{tree}")
        git(self.tree, "format-patch", "--start-number=2", "-1", "-o", self.patch.parent)
        git(self.tree, "reset", "--keep", "HEAD^")
        self.apply()
        self.assertEqual(git(self.tree, "show", "-s", "--format=%T %B"), f"{tree} {message}")

    def test_patch_without_a_subject(self):
        write(self.patch, EDIT.replace("Subject: ", ""))
        self.assert_refused(self.apply, "does not start with the headers of a mail")

    def test_save_wants_fixups_squashed(self):
        self.apply()
        write(self.old, "fixed\n")
        commit(self.tree, "fixup! Edit the spiller")
        self.assert_refused(self.save, "autosquash")

    def test_save_refuses_what_a_patch_file_cannot_hold(self):
        self.apply()
        for path, text, message in (("llvm/lib/Old.cpp", "one\r\n", "Old.cpp in 'Bad' is not a text file"),
                                    ("llvm/lib/Data", "\0", "Data in 'Bad' is not a text file"),
                                    ("cmake/New.cmake", "", "adds cmake/New.cmake; only visible files"),
                                    ("llvm/.hidden", "", "adds llvm/.hidden; only visible files")):
            write(self.tree / path, text)
            commit(self.tree, "Bad")
            self.assert_refused(self.save, message)
            git(self.tree, "reset", "--keep", "HEAD^")
        git(self.tree, "commit", "--allow-empty", "--message", "Empty")
        self.assert_refused(self.save, "'Empty' changes nothing")

    def test_save_refuses_a_submodule(self):
        self.apply()
        git(self.tree, "init", "--quiet", "llvm/inner")
        git(self.tree / "llvm/inner", "commit", "--allow-empty", "--message", "Inner")
        commit(self.tree, "Nest")
        self.assert_refused(self.save, "has a submodule.*llvm/inner")

    def test_save_before_apply(self):
        self.assert_refused(self.save, "not applied")
