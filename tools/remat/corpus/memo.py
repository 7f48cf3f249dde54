"""Keeps results that take long to get, under a hash of all that they depend on."""

from __future__ import annotations

import gzip
import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

T = TypeVar("T")


def digest_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


class Memo(NamedTuple):
    # Without one, it keeps nothing.
    folder: Path | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        """The key and the result are of JSON's types."""
        if not self.folder:
            return compute()
        path = self.folder / hashlib.sha256(json.dumps(key).encode()).hexdigest()
        if path.exists():
            return cast(T, json.loads(gzip.decompress(path.read_bytes())))
        result = compute()
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as partial:
            partial.write(gzip.compress(json.dumps(result).encode(), 1))
        Path(partial.name).rename(path)
        return result
