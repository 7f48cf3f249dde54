"""Reads one function of llc's assembly output as blocks with frequencies."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field

from ..process import Error

# These make llc label the end of each block and list the blocks' frequencies. The code is the same.
FREQUENCY_OPTIONS = ["-basic-block-address-map", "-pgo-analysis-map=bb-freq"]
FREQUENCY = re.compile(r'^\t\.(?:byte\t(\d+)|ascii\t"(.*)") *; basic block frequency', re.M)


@dataclass
class Block:
    labels: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # instructions, with their comments
    in_loop: bool = False
    frequency: float = 1.0  # relative to the entry


def read_uleb128(byte: str, text: str) -> int:
    data = codecs.decode(text, "unicode_escape").encode("latin-1") if text else [int(byte)]
    return sum((value & 0x7F) << 7 * n for n, value in enumerate(data))


def read_blocks(function: str) -> list[Block]:
    blocks = [Block()]
    for line in function.partition("\n.Lfunc_end")[0].splitlines():
        if line.startswith(".LBB_END"):
            blocks.append(Block())
        elif label := re.match(r"(\.LBB\w+):", line):
            blocks[-1].labels.append(label[1])
        elif re.match(r"\t[a-z]", line):
            blocks[-1].lines.append(line.strip())
        blocks[-1].in_loop |= "in Loop:" in line or "Loop Header:" in line
    frequencies = [read_uleb128(*match) for match in FREQUENCY.findall(function)]
    if len(frequencies) != len(blocks) - 1:
        raise Error(f"llc gave {len(frequencies)} frequencies for {len(blocks) - 1} blocks")
    for block, frequency in zip(blocks, frequencies):
        block.frequency = frequency / frequencies[0]
    return blocks
