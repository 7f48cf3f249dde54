import os
import tarfile
from unittest import mock

from support import FolderTest, commit, git, write, write_llvm

from remat import cache, source
from remat.process import Error


class SourceTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.checkout, self.cache = self.folder / "checkout", self.folder / "cache"
        write_llvm(self.checkout)
        self.patch(mock.patch.dict(os.environ, REMAT_CACHE=str(self.cache)))
        self.patch(mock.patch.object(source, "CODE_SHA256", source.code_digest(self.checkout)))
        self.notice = self.patch(mock.patch.object(source, "notice"))
        # No test may reach a server.
        self.debian = self.patch(mock.patch.object(source, "download_from_debian", side_effect=Error("no apt")))
        self.patch(mock.patch.object(source, "RELEASE_URL", (self.folder / "release.tar.xz").as_uri()))

    def patch(self, patcher):
        self.addCleanup(patcher.stop)
        return patcher.start()

    def pack(self, name):
        with tarfile.open(self.folder / name, "w:xz") as archive:
            archive.add(self.checkout, "llvm-project")
        return self.folder / name

    def from_debian(self, version):
        self.debian.side_effect = None
        self.debian.return_value = self.pack(f"llvm-toolchain-23_{version}.orig.tar.xz")
        return self.debian.return_value

    def fetch(self, named=None):
        with cache.open_workspace(named) as workspace:
            return git(workspace.tree, "show", "base:llvm/lib/Old.cpp")

    def assert_refused(self, named, message):
        with self.assertRaisesRegex(Error, message):
            self.fetch(named)
        self.assertEqual([path for path in self.cache.rglob("*") if path.name != "lock"
                          and not path.name.startswith("source-")], [])

    def test_checkout_is_copied_again_when_it_changes(self):
        git(self.checkout, "init", "--quiet")
        commit(self.checkout, "LLVM")
        self.assertEqual(self.fetch(self.checkout), "one\ntwo")
        self.assertEqual(git(self.checkout, "status", "--porcelain"), "")
        write(self.checkout / "llvm/lib/Old.cpp", "mine\n")
        self.assertEqual(self.fetch(self.checkout), "mine")

    def test_tarball(self):
        self.assertEqual(self.fetch(self.pack("mine.tar.xz")), "one\ntwo")

    def test_missing_source(self):
        self.assert_refused(self.folder / "nothing", "nothing does not exist")

    def test_wrong_version(self):
        write_llvm(self.checkout, "24.0.0")
        self.assert_refused(self.pack("mine.tar.xz"), "mine.tar.xz is LLVM 24.0.0")

    def test_truncated_tarball(self):
        archive = self.pack("mine.tar.xz")
        archive.write_bytes(archive.read_bytes()[:200])
        self.assert_refused(archive, "broken or incomplete")

    def test_debian(self):
        with mock.patch.object(source, "DEBIAN_SHA256", source.file_digest(self.from_debian("23.1.1"))):
            self.assertEqual(self.fetch(), "one\ntwo")
        self.fetch()
        self.debian.assert_called_once()

    def test_debian_with_bad_checksum(self):
        self.from_debian("23.1.1")
        self.assert_refused(None, "bad checksum: llvm-toolchain-23_23.1.1.orig.tar.xz")

    def test_later_release_from_debian(self):
        write_llvm(self.checkout, "23.1.4")
        self.from_debian("23.1.4")
        self.fetch()
        self.notice.assert_any_call("Using LLVM 23.1.4; the series is tested with 23.1.1")

    def test_release_page(self):
        self.pack("release.tar.xz")
        self.assertEqual(self.fetch(), "one\ntwo")

    def test_release_page_with_other_code(self):
        write(self.checkout / "llvm/lib/Old.cpp", "changed\n")
        self.pack("release.tar.xz")
        self.assert_refused(None, "bad checksum: the code in")

    def add_toolchain(self):
        with cache.open_workspace(None) as workspace:
            source.add_toolchain(workspace.tree, self.checkout)
            return workspace.tree

    def write_toolchain(self):
        self.pack("release.tar.xz")
        for part in source.TOOLCHAIN_PARTS:
            write(self.checkout / part / "Main.cpp", "theirs")

    def test_toolchain_is_added_once_and_hidden_from_git(self):
        self.write_toolchain()
        tree = self.add_toolchain()
        self.assertEqual(git(tree, "status", "--porcelain"), "")
        write(tree / "lld/Main.cpp", "mine")
        self.add_toolchain()
        self.assertEqual([(tree / part / "Main.cpp").read_text() for part in ("lld", "clang")], ["mine", "theirs"])

    def test_source_without_the_toolchain(self):
        self.pack("release.tar.xz")
        with self.assertRaisesRegex(Error, "checkout lacks libunwind, lld, clang"):
            self.add_toolchain()

    def test_toolchain_of_another_release(self):
        self.write_toolchain()
        write_llvm(self.checkout, "23.1.4")
        with self.assertRaisesRegex(Error, "lld and clang are at 23.1.4, but .* is LLVM 23.1.1"):
            self.add_toolchain()

    def test_toolchain_with_other_code(self):
        self.write_toolchain()
        with cache.open_workspace(None) as workspace, self.assertRaisesRegex(Error, "bad checksum: the code in"):
            source.add_toolchain(workspace.tree, self.pack("mine.tar.xz"))

    def test_no_download_works(self):
        self.assert_refused(None, "From Debian: no apt\n  From LLVM: cannot download")
