"""Static figures of each function in llc's assembly output. docs/measuring.md defines them."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ..process import Error
from .assembly import FREQUENCY_OPTIONS, read_blocks
from .restores import count_restores

OPTIONS = FREQUENCY_OPTIONS
Functions = dict[str, Counter[str]]
# The kinds of spill code. Each is counted in all, and in loops.
KINDS = ("scratch", "lane", "accvgpr")
HEADLINES = (*(f"{kind}_{where}" for kind in KINDS for where in ("insts", "in_loops")), "occupancy")
METRICS = (*HEADLINES, "sloads", "sloads_in_loops", "vgpr_spills", "spill_insts", "sgpr_restored", "sgpr_unread",
           "vgpr_restored", "vgpr_unread", "scratch", "sgprs", "vgprs", "code_bytes", "weighted_cost")
HIGHER_IS_BETTER = {"occupancy"}
COMMENT_FIELDS = {"scratch": "ScratchSize", "sgprs": "TotalNumSgprs", "vgprs": "(?:Total)?NumVgprs",
                  "occupancy": "Occupancy", "code_bytes": "codeLenInByte"}
FUNCTION_START = re.compile(r"; -- Begin function (\S+)")
SCRATCH_ACCESS = re.compile(r"; (\d+)-byte (?:Folded )?(Spill|Reload)")


class Latencies(NamedTuple):
    """In cycles, from LLVM's SISchedule.td."""
    lane: int
    salu: int
    smem: int
    vmem: int


def latencies(cpu: str) -> Latencies:
    return Latencies(5, 2, 20, 320) if re.match(r"gfx1\d\d\d", cpu) else Latencies(1, 1, 5, 80)


def classify(line: str) -> str | None:
    """Returns the kind of spill code that a line of assembly is."""
    if match := re.match(r"\s*v_(?:(accvgpr)_|(?:read|write)(lane)_b32)", line):
        return match[1] or match[2]
    return "scratch" if SCRATCH_ACCESS.search(line) else None


def measure_function(text: str, latency: Latencies) -> Counter[str]:
    blocks = read_blocks(text)
    figures = count_restores(blocks, returns_registers="; return to shader part" in text)
    cost = 0.0
    for block in blocks:
        for line in block.lines:
            if kind := classify(line):
                figures.update({f"{kind}_insts": 1, f"{kind}_in_loops": block.in_loop})
            if kind == "lane":
                figures.update(spill_insts=1)
                cost += block.frequency * latency.lane
            elif kind == "scratch" and (access := SCRATCH_ACCESS.search(line)):
                figures.update(spill_insts=1, vgpr_spills=(int(access[1]) + 3) // 4 * (access[2] == "Spill"))
                cost += block.frequency * latency.vmem
            elif re.match(r"s_(buffer_)?load_", line):
                figures.update(sloads=1, sloads_in_loops=block.in_loop)
                cost += block.frequency * latency.smem
            elif line.startswith("s_getpc"):  # and the two additions that follow it
                cost += block.frequency * 3 * latency.salu
    figures["weighted_cost"] = round(cost)
    for metric, label in COMMENT_FIELDS.items():
        # Zero where llc prints none (the occupancy of a callee) or an unresolved expression.
        figures[metric] = max(map(int, re.findall(rf"^; {label}(?::| =) (\d+)$", text, re.M)), default=0)
    return figures


def measure(assembly: str, cpu: str) -> Functions:
    """llc must have been given OPTIONS."""
    pieces = FUNCTION_START.split(assembly)
    functions = {name: measure_function(text, latencies(cpu)) for name, text in zip(pieces[1::2], pieces[2::2])}
    if not any(figures["code_bytes"] for figures in functions.values()):
        raise Error("the output holds no commented AMDGPU assembly")
    return functions
