"""Runs the formatter and the linters. LLVM is checked only on the lines that the series writes."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from . import build, cache, series
from .git import Git
from .process import PROJECT, Command

CLANG_VERSION = 22
# LLVM's own settings, except for names that LiveRangeEdit and FoldingSet dictate.
TIDY_CONFIG = json.dumps({"InheritParentConfig": True, "CheckOptions": {
    "readability-identifier-naming.FunctionIgnoredRegexp": "LRE_.*|Profile"}})
Ranges = list[tuple[int, int]]


def written_lines(git: Git) -> dict[str, Ranges]:
    diff = git("diff", "-U0", "--no-prefix", "--no-color", "--no-ext-diff",
               series.base_of(git), "--", "*.cpp", "*.h")
    files = {}
    for path, hunks in re.findall(r"(?ms)^\+\+\+ (\S+)$(.*?)(?=^diff |\Z)", diff):
        files[path] = [(int(first), int(first) + int(count or 1) - 1) for first, count
                       in re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", hunks) if count != "0"]
    return {path: ranges for path, ranges in files.items() if ranges}


def script_checks() -> dict[str, Command]:
    scripts = [path for path in sorted((PROJECT / "tools").iterdir()) if path.is_file()]
    return {"flake8": ["flake8", "--max-line-length=120", "tools", "tests", "examples", *scripts],
            "mypy": ["mypy", "--strict", "--cache-dir=build/mypy", "--scripts-are-modules",
                     "tools/remat", *scripts],
            "mypy examples": ["mypy", "--strict", "--cache-dir=build/mypy-examples", "--ignore-missing-imports",
                              "examples"],  # Triton need not be installed
            "shellcheck": ["shellcheck", ".ci/run"]}


def cpp_checks(llvm: build.Build) -> dict[str, Command]:
    written = written_lines(Git(llvm.tree))
    line_filter = json.dumps([{"name": path, "lines": ranges} for path, ranges in written.items()])
    checks: dict[str, Command] = {}
    for path, ranges in written.items():
        checks[f"clang-format {path}"] = [
            f"clang-format-{CLANG_VERSION}", "--dry-run", "--Werror",
            *(f"--lines={first}:{last}" for first, last in ranges), llvm.tree / path]
        # Other back ends are not built, so their generated headers are missing.
        if path.endswith(".cpp") and not re.match("llvm/lib/Target/(?!AMDGPU/)", path):
            checks[f"clang-tidy {path}"] = [
                f"clang-tidy-{CLANG_VERSION}", "--quiet", "--warnings-as-errors=*", f"--config={TIDY_CONFIG}",
                "--extra-arg=-Wno-deprecated-declarations",  # libstdc++ 12's own stable_sort
                "--header-filter=.*", f"--line-filter={line_filter}", f"-p={llvm.folder}",
                llvm.tree / path]
    return checks


def emulator_checks(llvm: build.Build) -> dict[str, Command]:
    folder = PROJECT / "emulator"
    checks: dict[str, Command] = {
        "clang-format emulator": [f"clang-format-{CLANG_VERSION}", "--dry-run", "--Werror",
                                  *folder.glob("*.cpp"), *folder.glob("*.h")]}
    for path in sorted(folder.glob("*.cpp")):
        checks[f"clang-tidy emulator/{path.name}"] = [
            f"clang-tidy-{CLANG_VERSION}", "--quiet", "--warnings-as-errors=*", "--header-filter=emulator/",
            "--checks=-llvm-header-guard",  # outside LLVM's tree, it wants the clone's path in the name
            f"--config-file={llvm.tree}/.clang-tidy", path, "--", "-std=c++20"]
    return checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    build.add_options(parser)
    parser.add_argument("--filter", default="", metavar="REGEX", help="run only matching checks")
    args = parser.parse_args()

    def passes(name: str) -> bool:
        done = subprocess.run(checks[name], cwd=PROJECT, capture_output=True, text=True)
        if done.returncode:
            print(f"FAILED {name}\n{done.stdout}{done.stderr}", flush=True)
        return not done.returncode

    with cache.open_workspace(args.source) as workspace:
        llvm = build.prepare(workspace, args)
        llvm.make(["llc"])  # clang-tidy needs the generated headers
        checks = {**script_checks(), **cpp_checks(llvm), **emulator_checks(llvm)}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(passes, (n for n in checks if re.search(args.filter, n))))
    print(f"lint: {results.count(True)} passed, {results.count(False)} failed")
    return int(not all(results))
