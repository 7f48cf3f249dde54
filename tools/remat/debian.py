"""Downloads from Debian unstable, through the mirror that apt uses, and installs nothing."""

from __future__ import annotations

import getpass
import re
from pathlib import Path

from .process import Error, run

SOURCES = """\
Types: deb deb-src
URIs: {mirror}
Suites: {suites}
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
"""


class Sid:
    """A private apt state in `folder`. apt checks the index's signature and each download."""

    def __init__(self, folder: Path, experimental: bool = False) -> None:
        mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)",
                       "Origin: Debian", "Label: Debian"]).decode().split()
        if not mirrors:
            raise Error("apt knows no Debian mirror; on Debian, run 'apt-get update'")
        for name in ("parts", "lists/partial", "cache/archives/partial"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        suites = "sid experimental" if experimental else "sid"
        (folder / "parts/sid.sources").write_text(SOURCES.format(mirror=mirrors[0], suites=suites))
        self.options = [f"-o{option}" for option in (
            "Dir::Etc::SourceList=/dev/null", f"Dir::Etc::SourceParts={folder}/parts",
            f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}/cache",
            f"APT::Sandbox::User={getpass.getuser()}")]
        self.get("update", "--error-on=any")

    def get(self, *args: str, cwd: Path | None = None) -> None:
        run(["apt-get", "-qq", *self.options, *args], cwd=cwd)

    def source_versions(self, package: str) -> list[str]:
        listing = run(["apt-cache", *self.options, "showsrc", "--only-source", package]).decode()
        return re.findall(r"^Version: (\S+)", listing, re.M)
