"""Debian's builds of unpatched LLVM. Release 23 is the baseline, and the front end for the corpus."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

from .debian import Sid
from .process import notice, run

LIBRARIES = "libc6 libstdc++6 libgcc-s1 libedit2 libffi8 libxml2-16 libz3-4 libzstd1 zlib1g libtinfo6 libbsd0 libmd0"


class Release(NamedTuple):
    major: int
    packages: str
    # The last one is there once all are.
    programs: tuple[str, ...]
    experimental: bool = False


BASELINE = Release(23, "llvm-23 libllvm23 lld-23 clang-23 libclang-cpp23 libclang-common-23-dev",
                   ("clang", "opt", "llc", "llvm-mc", "llvm-objcopy", "llvm-objdump", "ld.lld", "llvm-readelf",
                    "llvm-cxxfilt"))
MAIN = Release(24, "llvm-24 libllvm24 llvm-24-tools llvm-24-dev liblzma5",
               ("FileCheck", "count", "not", "llc"), experimental=True)


def unpack(folder: Path, release: Release = BASELINE) -> Path:
    """Returns a folder with the release's programs. They run on unstable's own C library."""
    programs, root = folder / "bin", folder / "root"
    if (programs / release.programs[-1]).exists():
        return programs

    notice(f"Downloading Debian's LLVM {release.major}")
    programs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        Sid(Path(scratch, "apt"), release.experimental).get(
            "download", *release.packages.split(), *LIBRARIES.split(), cwd=Path(scratch))
        for package in Path(scratch).glob("*.deb"):
            run(["dpkg-deb", "-x", package, root])
        (folder / "version").write_bytes(
            run(["dpkg-deb", "--field", next(Path(scratch).glob("libllvm*.deb")), "Version"]))

    loader, llvm = next(root.glob("usr/lib/*/ld-linux*.so.*")), root / f"usr/lib/llvm-{release.major}"
    for name in release.programs:
        command = [str(loader), "--library-path", f"{loader.parent}:{llvm}/lib",
                   f"{llvm}/bin/{name}"]
        if name == "clang":
            command += ["-no-canonical-prefixes", "-fintegrated-cc1",
                        "-resource-dir", f"{llvm}/lib/clang/{release.major}"]
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (programs / name).chmod(0o755)
    return programs
