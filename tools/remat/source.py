"""Gets LLVM's source, checks it, and makes it the first commit of a git tree."""

from __future__ import annotations

import hashlib
import http.client
import os
import re
import shutil
import tempfile
import urllib.request
from pathlib import Path
from typing import NamedTuple

from .debian import Sid
from .git import Git
from .process import Error, notice, run

VERSION = "23.1.1"
DEBIAN_PACKAGE = "llvm-toolchain-23"
DEBIAN_SHA256 = "0a5838b993f406534db7e6dc7df66e295354a1e9a23bb21e5739cf5df5bc7689"
RELEASE_URL = (f"https://github.com/llvm/llvm-project/releases/download/llvmorg-{VERSION}/"
               f"llvm-project-{VERSION}.src.tar.xz")
# Archives of one release differ in their packing, so this pins what is in them: see code_digest.
CODE_SHA256 = "5fa8126d3a7602db294a17b078431ea02f0c355ec117a5ca7b86334d50d2c58a"
CODE_SUFFIXES = (".c", ".cpp", ".h", ".def", ".inc", ".td", ".cmake", "CMakeLists.txt")
# What a build of llc reads, and the formatting and lint settings.
PARTS = ("llvm", "cmake", "libc", "third-party", ".clang-format", ".clang-format-ignore",
         ".clang-tidy", "LICENSE.TXT")
# What a build of lld and clang reads besides. The series changes none of it.
TOOLCHAIN_PARTS = ("libunwind", "lld", "clang")
TOOLCHAIN_SHA256 = "c68477f00742dc566e4ae64fe494560602b21845e04411d37381f66c2b293964"


class Selection(NamedTuple):
    """Some top-level folders of llvm-project, and their code_digest in the pinned release."""

    parts: tuple[str, ...]
    sha256: str


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def code_digest(tree: Path) -> str:
    """A checksum of the names and contents of the C++, TableGen and CMake files, less tests."""
    lines = []
    for folder, subfolders, names in os.walk(tree):
        subfolders[:] = [name for name in subfolders if name not in (".git", "test", "docs")]
        for path in (Path(folder, name) for name in names if name.endswith(CODE_SUFFIXES)):
            lines.append(f"{path.relative_to(tree).as_posix()} {file_digest(path)}\n")
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def read_version(tree: Path, origin: object = None) -> str:
    path = tree / "cmake/Modules/LLVMVersion.cmake"
    text = path.read_text() if path.is_file() else ""
    version = ".".join(re.findall(r"set\(LLVM_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)", text))
    if not version:
        raise Error(f"{origin or tree} is not a recent llvm-project: cmake/Modules/LLVMVersion.cmake "
                    "is missing or gives no version")
    return version


def check_version(tree: Path, origin: object = None) -> str:
    version = read_version(tree, origin)
    if version.rpartition(".")[0] != VERSION.rpartition(".")[0]:
        raise Error(f"{origin or tree} is LLVM {version}, but the series is for {VERSION}")
    if version != VERSION:
        notice(f"Using LLVM {version}; the series is tested with {VERSION}")
    return version


def unpack(archive: Path, tree: Path, parts: tuple[str, ...]) -> None:
    notice(f"Unpacking {archive.name}")
    with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
        try:
            run(["tar", "-xf", archive, "-C", scratch, "--strip-components=1", "--no-same-owner"])
        except Error as error:
            raise Error(f"{archive} is broken or incomplete: {error}") from None
        for part in parts:
            if Path(scratch, part).exists():
                Path(scratch, part).rename(tree / part)


def unpack_pinned(archive: Path, tree: Path, allow_other_versions: bool, wanted: Selection) -> None:
    unpack(archive, tree, wanted.parts)
    if check_version(tree, archive) != VERSION and allow_other_versions:
        return
    if (found := code_digest(tree)) != wanted.sha256:
        raise Error(f"bad checksum: the code in {archive} is not that of LLVM {VERSION} "
                    f"(SHA-256 {found}, not {wanted.sha256})")


def copy_checkout(checkout: Path, tree: Path, parts: tuple[str, ...]) -> None:
    """Copies the working files, so that the user's checkout is only ever read."""
    check_version(checkout)
    notice(f"Copying {checkout}")
    for part in (checkout / name for name in parts):
        if part.is_dir():
            shutil.copytree(part, tree / part.name, symlinks=True)
        elif part.exists():
            shutil.copy(part, tree)


def download_from_debian(folder: Path) -> Path:
    sid = Sid(folder / "apt")
    offered = {match[1]: match[0] for version in sid.source_versions(DEBIAN_PACKAGE)
               if (match := re.fullmatch(r"(?:\d+:)?(23\.1\.\d+)-.*", version))}
    if not offered:
        raise Error(f"Debian has no 23.1 release of {DEBIAN_PACKAGE}")
    version = VERSION if VERSION in offered else min(offered, key=lambda v: int(v.split(".")[2]))
    notice(f"Downloading LLVM {version} from Debian")
    sid.get("source", "--download-only", "--tar-only", f"{DEBIAN_PACKAGE}={offered[version]}",
            cwd=folder)
    return folder / f"{DEBIAN_PACKAGE}_{version}.orig.tar.xz"


def download_release(folder: Path) -> Path:
    notice(f"Downloading {RELEASE_URL}")
    archive = folder / RELEASE_URL.rpartition("/")[2]
    try:
        urllib.request.urlretrieve(RELEASE_URL, archive)
    except (OSError, http.client.HTTPException) as error:
        raise Error(f"cannot download {RELEASE_URL}: {error}") from None
    return archive


def download(folder: Path, tree: Path, wanted: Selection) -> None:
    try:
        archive = download_from_debian(folder)
    except Error as debian_error:
        try:
            archive = download_release(folder)
        except Error as release_error:
            raise Error(f"no LLVM source could be had.\n  From Debian: {debian_error}\n"
                        f"  From LLVM: {release_error}\n"
                        "Name a checkout or tarball in REMAT_LLVM_SOURCE.") from None
        unpack_pinned(archive, tree, allow_other_versions=False, wanted=wanted)
        return
    if f"_{VERSION}." in archive.name and (found := file_digest(archive)) != DEBIAN_SHA256:
        raise Error(f"bad checksum: {archive.name} has SHA-256 {found}, not {DEBIAN_SHA256}")
    unpack_pinned(archive, tree, allow_other_versions=True, wanted=wanted)


def stage(scratch: Path, source: Path | None, wanted: Selection) -> Path:
    """Returns a new folder within `scratch` that holds the wanted parts."""
    staged = scratch / "llvm-project"
    staged.mkdir()
    if source is None:
        download(scratch, staged, wanted)
    elif source.is_dir():
        copy_checkout(source, staged, wanted.parts)
    else:
        unpack_pinned(source, staged, allow_other_versions=True, wanted=wanted)
    return staged


def create_tree(tree: Path, source: Path | None) -> None:
    """The tree appears under its name only when it is complete."""
    with tempfile.TemporaryDirectory(dir=tree.parent, prefix="incomplete-") as scratch:
        staged = stage(Path(scratch), source, Selection(PARTS, CODE_SHA256))
        notice("Committing the source to a git tree")
        git = Git(staged)
        git("init", "-q")
        for key, value in (("core.looseCompression", "1"), ("core.autocrlf", "false"),
                           ("gc.auto", "0")):
            git("config", key, value)
        (staged / ".git/info").mkdir(exist_ok=True)
        (staged / ".git/info/exclude").write_text("__pycache__/\n")
        git("add", "--all", "--force")
        git("update-ref", "HEAD", git.commit_tree(git("write-tree"), "LLVM\n"))
        git("tag", "--no-sign", "base")
        staged.rename(tree)


def add_toolchain(tree: Path, source: Path | None) -> None:
    """Puts the sources of lld and clang into the tree, hidden from git."""
    missing = [part for part in TOOLCHAIN_PARTS if not (tree / part).exists()]
    if not missing:
        return
    with tempfile.TemporaryDirectory(dir=tree.parent, prefix="incomplete-") as scratch:
        staged = stage(Path(scratch), source, Selection(("cmake", *TOOLCHAIN_PARTS), TOOLCHAIN_SHA256))
        if absent := [part for part in missing if not (staged / part).is_dir()]:
            raise Error(f"{source or 'the download'} lacks {', '.join(absent)}")
        if (found := read_version(staged)) != (needed := read_version(tree)):
            raise Error(f"lld and clang are at {found}, but {tree} is LLVM {needed}; "
                        "name a source that has both in REMAT_LLVM_SOURCE")
        for part in missing:
            with (tree / ".git/info/exclude").open("a") as exclude:
                exclude.write(f"/{part}/\n")
            (staged / part).rename(tree / part)
