"""Counts the restored dwords that nothing reads, by a liveness analysis of the assembly.

An operand is taken to be read unless its instruction is known to write it, and a call or return
reads every register. The count of unread dwords is therefore a lower bound.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .assembly import Block

BANKS = {"s": 0, "v": 128, "a": 1152}
EVERYTHING = (1 << 1408) - 1
REGISTER = re.compile(r"\b([sva])(?:(\d+)|\[(\d+):(\d+)\])|\b(vcc)(_lo|_hi)?\b")
WRITES_FIRST = re.compile(r"v_|ds_(read|load)|\w+_load_|image_(sample|gather)|"
                          r"s_(?!cmp|bitcmp|set|cbranch|send|store|buffer_store)")
KEEPS_FIRST = re.compile(r"mac|writelane|swap|d16|_[bfiu]16|sdwa|dpp|_[acm]\w*k_|"
                         r"cmov|bitset|movrel|dot\dc|cmpx|permlane|\blds\b")


class Effect(NamedTuple):
    written: int
    read: int
    restores: str | None  # "sgpr" or "vgpr"


def registers(text: str) -> int:
    """A set of registers, as bits."""
    bits = 0
    for bank, single, first, last, vcc, half in REGISTER.findall(text):
        if vcc:
            bits |= {"": 3, "_lo": 1, "_hi": 2}[half] << 106
        else:
            low, high = int(single or first), int(single or last)
            bits |= (1 << high - low + 1) - 1 << BANKS[bank] + low
    return bits


def describe(line: str, lane_vgprs: int) -> Effect:
    code, _, comment = line.partition(";")
    mnemonic, _, operands = code.partition(" ")
    if re.match(r"s_(swappc|setpc|call)|[sv]_movrel|s_set_gpr_idx", mnemonic):
        return Effect(0, EVERYTHING, None)
    implied = registers("vcc") if re.search(r"vcc|div_fmas", mnemonic) else 0
    if not WRITES_FIRST.match(mnemonic) or KEEPS_FIRST.search(code):
        return Effect(0, registers(operands) | implied, None)
    first, _, rest = operands.partition(",")
    is_lane = mnemonic == "v_readlane_b32" and registers(rest) & lane_vgprs
    return Effect(registers(first), registers(rest) | implied,
                  "sgpr" if is_lane else "vgpr" if "Reload" in comment else None)


def successors(blocks: list[Block]) -> Iterator[list[int]]:
    numbers = {label: n for n, block in enumerate(blocks) for label in block.labels}
    for n, block in enumerate(blocks):
        targets = [numbers[label] for line in block.lines if "branch" in line
                   for label in re.findall(r"\.LBB\w+", line)]
        ends = block.lines and re.match(r"s_(branch|endpgm)", block.lines[-1])
        yield targets + [n + 1] * (not ends and n + 1 < len(blocks))


def count_restores(blocks: list[Block], returns_registers: bool) -> Counter[str]:
    lines = [line for block in blocks for line in block.lines]
    lane_vgprs = 0
    for line in lines:
        if line.startswith("v_writelane"):
            lane_vgprs |= registers(line.partition(",")[0])
    if not lane_vgprs and not any("Reload" in line for line in lines):
        return Counter()

    effects = [[describe(line, lane_vgprs) for line in reversed(block.lines)] for block in blocks]
    edges = list(successors(blocks))
    live_in = [0] * (len(blocks) - 1) + [EVERYTHING * returns_registers]
    while True:
        counts: Counter[str] = Counter()
        before = list(live_in)
        for n in reversed(range(len(blocks) - 1)):
            live = 0
            for successor in edges[n]:
                live |= live_in[successor]
            for effect in effects[n]:
                if effect.restores:
                    counts[f"{effect.restores}_restored"] += bin(effect.written).count("1")
                    counts[f"{effect.restores}_unread"] += bin(effect.written & ~live).count("1")
                live = live & ~effect.written | effect.read
            live_in[n] = live
        if live_in == before:
            return counts
