"""Fetches the programs that today's kernels come from, in the versions that the figures are for."""

from __future__ import annotations

import functools
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...debian import Sid
from ...process import Error, notice, run

CONDA = {"triton": "3.6.0=cuda130py311h280606b_1", "vllm": "0.10.2=cuda129_py311h8746ef1_1",
         "flash-attn": "2.8.3=py311ha762dbf_3"}
HEADERS = {"libamdhip64-dev": "6.4.3-5", "rocm-device-libs-21": "7.0.2+dfsg-3", "librocblas-dev": "6.4.4-4",
           "libhipblas-dev": "6.4.4-1", "libhipblas-common-dev": "7.1.0-1+b1", "libfmt-dev": "11.1.1+ds1-2"}
RUNTIME = {"libamdhip64-6": HEADERS["libamdhip64-dev"]}
SOURCES = {"ggml": "0.27.0-1", "rocsolver": "6.4.3-2", "lammps": "20260704+dfsg-2"}
PINS = {**CONDA, **HEADERS, **RUNTIME, **SOURCES}


def require_micromamba() -> None:
    if not shutil.which("micromamba"):
        raise Error("Triton's kernels come from conda-forge, so micromamba must be on the PATH. "
                    "--only can leave them out.")


def micromamba(command: str, *arguments: str | Path) -> bytes:
    return run(["micromamba", command, "--override-channels", "-c", "conda-forge", *arguments])


class Packages:
    """With `unpinned`, a package that is not yet in `folder` is taken in its current version."""

    def __init__(self, folder: Path, unpinned: bool) -> None:
        self.folder, self.unpinned = folder, unpinned

    @functools.cached_property
    def sid(self) -> Sid:
        return Sid(self.folder / "apt")

    @contextmanager
    def fetching(self, name: str) -> Iterator[str]:
        """Yields what to ask the package manager for."""
        wanted = name if self.unpinned else f"{name}={PINS[name]}"
        notice(f"Downloading {wanted}")
        try:
            yield wanted
        except Error as error:
            advice = "" if self.unpinned else (
                "\nIf that version is gone, --unpinned takes the current one, and the figures may move. "
                "--only can leave out the kernels that need it.")
            raise Error(f"cannot get {wanted}: {error}{advice}") from None

    @contextmanager
    def filling(self, target: Path) -> Iterator[Path]:
        """Yields a scratch folder. What is in its subfolder `root` at the end becomes `target`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            Path(scratch, "root").mkdir()
            yield Path(scratch)
            Path(scratch, "root").rename(target)

    def headers(self) -> Path:
        return self.unpack("headers", HEADERS)

    def runtime(self) -> Path:
        return self.unpack("runtime", RUNTIME)

    def unpack(self, folder: str, names: Iterable[str]) -> Path:
        if not (root := self.folder / folder).is_dir():
            with self.filling(root) as scratch:
                for name in names:
                    with self.fetching(name) as wanted:
                        self.sid.get("download", wanted, cwd=scratch)
                for package in scratch.glob("*.deb"):
                    run(["dpkg-deb", "-x", package, scratch / "root"])
        return root

    def source(self, name: str) -> Path:
        if not (root := self.folder / name).is_dir():
            with self.filling(root) as scratch:
                with self.fetching(name) as wanted:
                    self.sid.get("source", "--download-only", "--tar-only", wanted, cwd=scratch)
                (unpacked := scratch / "unpacked").mkdir()
                run(["tar", "xf", next(scratch.glob("*.orig.tar.*"))], cwd=unpacked)
                # Most archives have one folder around everything. LAMMPS's has none.
                first, *others = unpacked.iterdir()
                (unpacked if others else first).rename(scratch / "root")
        return root

    def triton_python(self) -> Path:
        """Returns a Python that has Triton."""
        prefix = self.folder / "conda"
        if not any(prefix.glob("conda-meta/triton-*")):
            require_micromamba()
            with self.fetching("triton") as wanted:
                micromamba("create", "-y", "-q", "-p", prefix, wanted)
        return prefix / "bin/python"

    def python_files(self, name: str) -> Path:
        """Returns the site-packages of one package. They are only read, so a build for any Python serves."""
        if not (root := self.folder / name).is_dir():
            require_micromamba()
            with self.filling(root) as scratch, self.fetching(name) as wanted:
                if not (found := json.loads(micromamba("search", "--json", wanted))["result"]["pkgs"]):
                    raise Error("conda-forge has no such package")
                # Given its address, a package comes without PyTorch and the rest that it depends on.
                micromamba("create", "-y", "-q", "-p", scratch / "prefix", found[0]["url"])
                next(scratch.glob("prefix/lib/python*/site-packages")).rename(scratch / "root")
        return root
