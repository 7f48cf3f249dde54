"""Writes the series as git format-patch files with a cover letter and the texts for their review."""

from __future__ import annotations

import argparse
import json
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

from . import cache, parts, review, series, source
from .git import Git
from .parts import Part
from .process import PROJECT, Error, notice

SUBJECT = "[AMDGPU] Rematerialize and reload only the lanes that are read"
OPENING = f"""\
When the register allocator rematerializes or reloads a wide value, it produces
all of it, even for a use that reads one lane. This series lets a target
narrow such defs, and uses that to cut the spill code of AMDGPU kernels.

It applies to LLVM {source.VERSION}, in parts that can be reviewed one after another.
Nothing was run on a GPU."""
# With the suffix of the others, `git am *.patch` would stop at it.
COVER = "0000-cover-letter.txt"


def blurb(all_parts: Sequence[Part]) -> str:
    paragraphs, first = [OPENING], 1
    for part in all_parts:
        last = first + len(part.patches) - 1
        numbers = f"{first}-{last}" if last > first else str(first)
        needs = f"; needs {', '.join(part.needs)}" if part.needs else ""
        paragraphs.append(f"{part.name} ({numbers}{needs})\n"
                          + textwrap.fill(part.summary, 75, initial_indent="  ", subsequent_indent="  "))
        first = last + 1
    return "\n\n".join(paragraphs)


def format_patches(project: Path, tree: Path) -> dict[str, bytes]:
    all_parts, git = parts.read(project), Git(tree).with_identity()
    base = series.base_of(git)
    head = series.make_commits(git, base, parts.patches_of(all_parts))[-1]
    with tempfile.TemporaryDirectory() as scratch:
        git(*series.FORMAT, "--cover-letter", "--numbered", "-o", scratch, f"{base}..{head}")
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
    files[COVER] = (files.pop("0000-cover-letter.patch").replace(b"*** SUBJECT HERE ***", SUBJECT.encode())
                    .replace(b"*** BLURB HERE ***", blurb(all_parts).encode()))
    return files | review.write(project, all_parts, git, base)


def export(project: Path, tree: Path, out: Path) -> int:
    """Replaces what an earlier export wrote to `out`, and returns the number of patches."""
    record = out.with_name(out.name + ".json")
    try:
        written = dict(json.loads(record.read_bytes())) if record.exists() else {}
    except (ValueError, TypeError):
        raise Error(f"{record}, the record of the last export, is damaged. "
                    f"Move any edits out of {out}, and delete both.") from None
    old = sorted(out.iterdir()) if out.exists() else []
    if edited := [p.name for p in old if not p.is_file() or written.get(p.name) != source.file_digest(p)]:
        raise Error(f"{out} has files that were edited or added since the last export: "
                    f"{', '.join(edited)}. Move them away first.")

    files = format_patches(project, tree)
    out.mkdir(parents=True, exist_ok=True)
    for path in old:
        path.unlink()
    for name, content in files.items():
        (out / name).write_bytes(content)
    record.write_text(json.dumps({name: source.file_digest(out / name) for name in files}))
    return sum(name.endswith(".patch") for name in files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PROJECT / "build/series", metavar="DIR",
                        help="default: build/series")
    cache.add_source_option(parser)
    args = parser.parse_args()
    with cache.open_workspace(args.source) as workspace:
        count = export(PROJECT, workspace.tree, args.out.resolve())
    notice(f"Wrote {count} patches, {COVER} and the texts for review to {args.out}")
