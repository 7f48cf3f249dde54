"""Reads llc's assembly output: its functions, their blocks, their spill code, and the metadata of kernels."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..process import Error

FUNCTION_START = re.compile(r"; -- Begin function (.+)")
SPILL_MARK = re.compile(r"; (\d+)-byte (?:Folded )?(Spill|Reload)")
MARKED_CLAUSE = re.compile(rf"\ts_clause (\w+) *{SPILL_MARK.pattern}")
SCRATCH_BITS = re.compile(r"\tscratch_\w+_[biu](\d+)\b|\tscratch_\w+_dword(?:x(\d))?\b")


@dataclass
class Block:
    labels: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # instructions, with their comments
    in_loop: bool = False


def is_instruction(line: str) -> bool:
    return line.startswith("\t") and line[1:2].islower()


def split_functions(assembly: str) -> dict[str, str]:
    pieces = FUNCTION_START.split(assembly)
    return dict(zip(pieces[1::2], pieces[2::2]))


def instructions(assembly: str) -> list[str]:
    return [line.partition(";")[0].strip() for line in assembly.split("\n") if is_instruction(line)]


def mark_each_spill(assembly: str) -> str:
    """llc marks a clause once, with the bytes of all its spills. This moves the mark to the instructions.

    A clause can access a stack array too. Then those with a constant address are the first to be taken for spills.
    """
    lines = assembly.split("\n")
    for start, line in enumerate(lines):
        if not (clause := MARKED_CLAUSE.match(line)):
            continue
        lines[start], left, members = f"\ts_clause {clause[1]}", int(clause[2]), []
        for at in range(start + 1, len(lines)):
            members += [at] * is_instruction(lines[at])
            if len(members) > int(clause[1], 0) & 63:
                break
        for at in sorted(members, key=lambda at: not re.search(r"\boff,", lines[at])):
            if left > 0 and (access := SCRATCH_BITS.match(lines[at])):
                size = int(access[1]) // 8 if access[1] else 4 * int(access[2] or 1)
                lines[at] = f"{lines[at].partition(';')[0]} ; {size}-byte Folded {clause[3]}"
                left -= size
    return "\n".join(lines)


def classify(line: str) -> str | None:
    """Returns the kind of spill code that an instruction is, after `mark_each_spill`."""
    if match := re.match(r"\s*v_(?:(accvgpr)_|(?:read|write)(lane)_b32)", line):
        return match[1] or match[2]
    return "scratch" if SPILL_MARK.search(line) else None


def read_blocks(function: str) -> list[Block]:
    """The last block is empty, and stands for what follows the function."""
    blocks = [Block()]
    for line in function.partition("\n.Lfunc_end")[0].split("\n"):
        if is_instruction(line):
            blocks[-1].lines.append(line.strip())
            continue
        if label := re.match(r"(\.LBB\w+|; %bb\.\d+):", line):
            blocks.append(Block([label[1]]))
        blocks[-1].in_loop |= "in Loop:" in line or "Loop Header:" in line
    return [*blocks, Block()]


def kernel_metadata(metadata: str) -> dict[str, str]:
    """Takes the YAML after `amdhsa.kernels:`, and returns the entry of each kernel."""
    entries = {}
    for entry in re.split(r"(?m)^  - ", metadata)[1:]:
        if symbol := re.search(r"""(?m)\.symbol: +(['"]?)(.*)\.kd\1$""", entry):
            entries[symbol[2]] = entry
    return entries


def most_threads(entry: str) -> int:
    if not (size := re.search(r"max_flat_workgroup_size: +(\d+)", entry)):
        raise Error("the metadata gives no size of a workgroup")
    return int(size[1])
