"""Debian's unpatched LLVM 23: the baseline, and the front end for the corpus."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path

from .debian import Sid
from .process import notice, run

PACKAGES = """llvm-23 libllvm23 lld-23 clang-23 libclang-cpp23 libclang-common-23-dev libc6 libstdc++6
    libgcc-s1 libedit2 libffi8 libxml2-16 libz3-4 libzstd1 zlib1g libtinfo6 libbsd0 libmd0""".split()
# The last one is there once all are.
PROGRAMS = ("clang", "opt", "llc", "llvm-mc", "llvm-objcopy", "llvm-objdump", "ld.lld")


def unpack(folder: Path) -> Path:
    """Returns a folder with the PROGRAMS. They run on unstable's own C library."""
    programs, root = folder / "bin", folder / "root"
    if (programs / PROGRAMS[-1]).exists():
        return programs

    notice("Downloading Debian's LLVM 23")
    programs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        Sid(Path(scratch, "apt")).get("download", *PACKAGES, cwd=Path(scratch))
        for package in Path(scratch).glob("*.deb"):
            run(["dpkg-deb", "-x", package, root])

    loader, llvm = next(root.glob("usr/lib/*/ld-linux*.so.*")), root / "usr/lib/llvm-23"
    for name in PROGRAMS:
        command = [str(loader), "--library-path", f"{loader.parent}:{llvm}/lib",
                   f"{llvm}/bin/{name}"]
        if name == "clang":
            command += ["-no-canonical-prefixes", "-fintegrated-cc1",
                        "-resource-dir", f"{llvm}/lib/clang/23"]
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (programs / name).chmod(0o755)
    return programs
