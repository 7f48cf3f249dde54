"""The checks against LLVM main, with a miniature tree and stand-ins for its programs."""

import re
import shutil

from support import FolderTest, commit, git, write

from remat import parts
from remat.git import Git
from remat.lit import TESTS
from remat.process import PROJECT
from remat.upstream import faults, headers

HEADER = "int first;\n\n\nint middle;\n\n\nint last;\n"


class Headers(FolderTest):
    def merge(self, theirs):
        tree = self.folder / "tree"
        write(tree / "llvm/include/llvm/Old.h", HEADER)
        git(tree, "init", "--quiet")
        commit(tree, "base")
        write(tree / "llvm/include/llvm/Old.h", HEADER.replace("last", "ours"))
        write(tree / "llvm/include/llvm/New.h", "int added;\n")
        commit(tree, "series")
        if theirs:
            write(self.folder / "main/llvm/Old.h", theirs)
        return dict(headers.merge(Git(tree), "HEAD^", "HEAD", self.folder / "main", self.folder / "out"))

    def test_a_file_sees_the_changes_of_both_sides(self):
        self.assertEqual(self.merge(HEADER.replace("first", "theirs")), {"llvm/New.h": "", "llvm/Old.h": ""})
        source, compiler = self.folder / "use.cpp", shutil.which("g++")
        write(source, '#include "llvm/New.h"\n#include "llvm/Old.h"\nint sum = added + ours + theirs;\n')
        self.assertEqual(headers.compile_problem(compiler, source, [self.folder / "out"]), "")
        write(source, '#include "llvm/Old.h"\nint sum = first;\n')
        self.assertIn("first", headers.compile_problem(compiler, source, [self.folder / "out"]))

    def test_a_conflict_is_named(self):
        self.assertIn("conflicts", self.merge(HEADER.replace("last", "theirs"))["llvm/Old.h"])

    def test_a_header_that_main_lacks_is_named(self):
        self.assertIn("gone", self.merge(None)["llvm/Old.h"])


class Reproducers(FolderTest):
    def verdict(self, baseline, main):
        for name, body in (("baseline", baseline), ("main", main)):
            write(self.folder / name / "llc", f'#!/bin/sh\ntest -f "$1" || exit 1\n{body}\n')
            (self.folder / name / "llc").chmod(0o755)
        write(self.folder / "test.mir", "# RUN: llc %s | cat\n")
        return faults.verdict(self.folder / "test.mir", self.folder / "baseline", self.folder / "main")

    def test_only_a_test_that_fails_on_the_baseline_can_pass(self):
        self.assertEqual(self.verdict("exit 1", "exit 1"), "fails")
        self.assertEqual(self.verdict("exit 1", "exit 0"), "passes")
        self.assertEqual(self.verdict("exit 0", "exit 0"), "unknown")

    def test_a_switch_of_ours_is_no_fault(self):
        self.assertEqual(self.verdict("exit 1", "echo 'Unknown command line argument' >&2; exit 1"), "passes")

    def test_each_listed_reproducer_exists(self):
        names = faults.reproducers((PROJECT / "docs/stock-faults.md").read_text())
        self.assertIn("spill-partial-sibling.mir", names)
        self.assertEqual([name for name in names if not (PROJECT / TESTS / name).exists()], [])

    def test_each_listed_patch_adds_a_reproducer_of_its_faults(self):
        tests = {}
        for row in (PROJECT / "docs/stock-faults.md").read_text().splitlines():
            if number := re.search(r"\| `(\S+/\d{4})` \|", row):
                tests.setdefault(f"patches/{number[1]}", set()).update(
                    f"{TESTS}/{name}" for name in faults.reproducers(row))
        added = {re.sub(r"(/\d{4})-.*", r"\1", patch.path): patch.added
                 for patch in parts.patches_of(parts.read(PROJECT))}
        self.assertIn("patches/hook-fixes/0001", tests)
        self.assertEqual([patch for patch in tests if not tests[patch] & added.get(patch, set())], [])
