"""The series as the project stores it: what git format-patch writes, in a folder of patches/ for each part.

llvm/ shows the files that the series adds, as they are after the last patch.
"""

from __future__ import annotations

import email.policy
import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from .process import Error

# What editors, patch and git mergetool leave behind.
LEFTOVERS = ("~", ".orig", ".rej")
Files = dict[str, bytes]


@dataclass(frozen=True)
class Patch:
    path: str
    message: str
    # By the path of the file.
    diffs: Files

    @property
    def subject(self) -> str:
        return self.message.splitlines()[0]

    @property
    def diff(self) -> bytes:
        return b"".join(self.diffs.values())

    @property
    def added(self) -> set[str]:
        return {path for path, diff in self.diffs.items() if re.match(rb".*\nnew file mode ", diff)}

    @property
    def edited(self) -> set[str]:
        return self.diffs.keys() - self.added

    def without(self, paths: set[str]) -> Patch:
        return replace(self, diffs={path: diff for path, diff in self.diffs.items() if path not in paths})


def read_files(project: Path, pattern: str) -> Files:
    """With the line ends that LLVM uses."""
    return {path.relative_to(project).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
            for path in sorted(project.glob(pattern))
            if path.is_file() and not path.name.startswith(".") and not path.name.endswith(LEFTOVERS)}


def read_mails(project: Path) -> Files:
    return read_files(project, "patches/**/*.patch")


def read_shown(project: Path) -> Files:
    return read_files(project, "llvm/**/*")


def digest(files: Files) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()


def parse(path: str, mail: bytes) -> Patch:
    head, rule, rest = mail.partition(b"\n---\n")
    if not rule:
        raise Error(f"{path} has no '---' line after its message")
    try:
        parsed = email.message_from_string(head.decode("utf-8-sig"), policy=email.policy.default)
    except UnicodeDecodeError:
        raise Error(f"the message of {path} is not UTF-8") from None
    if not parsed["Subject"]:
        raise Error(f"{path} does not start with the headers of a mail, with a 'Subject:' line")
    subject = re.sub(r"^\[PATCH[^]]*\] *", "", parsed["Subject"])
    diffs = re.split(rb"\n(?=diff --git )", b"\n" + rest.removesuffix(b"\n"))[1:]
    return Patch(path, f"{subject}\n\n{parsed.get_payload()}".strip() + "\n",
                 {diff.split()[2].decode().removeprefix("a/"): diff + b"\n" for diff in diffs})
