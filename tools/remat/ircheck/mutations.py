"""Faults to plant in printed MIR after allocation."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, Optional

# What the instructions have that were there before allocation.
TAG = "debug-instr-number"
# Gives the lines that replace a line and the next one, or None if the fault does not fit there.
Mutation = Callable[[str, str], Optional[list[str]]]
Replacement = Callable[["re.Match[str]"], str]


class Fault(NamedTuple):
    plant: Mutation
    # Otherwise it can be harmless: a register may hold the right value anyway, or never be read.
    always_wrong: bool = True


def flip(bits: int) -> Replacement:
    return lambda match: f"{match[1]}{int(match[2]) ^ bits}"


def edit(old: bool, pattern: str, new: str | Replacement) -> Mutation:
    def plant(line: str, following: str) -> list[str] | None:
        if (TAG in line) != old or line.lstrip().startswith("dead ") or not re.search(pattern, line):
            return None
        return [re.sub(pattern, new, line, count=1), following]
    return plant


def delete(old: bool, pattern: str) -> Mutation:
    return lambda line, following: [following] if (TAG in line) == old and re.search(pattern, line) else None


def insert_before(pattern: str, text: str) -> Mutation:
    def plant(line: str, following: str) -> list[str] | None:
        match = re.search(pattern, line) if TAG in line else None
        return ["    " + match.expand(text), line, following] if match else None
    return plant


def move_below_reader(line: str, following: str) -> list[str] | None:
    match = re.match(r"\s+(\$[sv]gpr\d+) = ", line)
    is_pair = match and TAG in line and TAG in following and re.search(rf"= .*\{match[1]}\b", following)
    return [following, line] if is_pair else None


def repeat_store(line: str, following: str) -> list[str] | None:
    return [line, re.sub(rf", {TAG} \d+", "", line), following] if re.match(r"\s+GLOBAL_STORE", line) else None


LOAD_OFFSET = r"(S_LOAD_DWORD\w*?(?<!SGPR)_IMM\w* \S+ )(\d+)"
CONSTANT = r"(_MOV_B32\w* )(\d+)"
STORE = r"^\s+GLOBAL_STORE"
FAULTS = {
    "old load: offset": Fault(edit(True, LOAD_OFFSET, flip(4))),
    "old move: constant": Fault(edit(True, CONSTANT, flip(1))),
    "old instruction: opcode": Fault(edit(True, r"_XOR_B32", "_OR_B32")),
    # The first source of a DPP instruction is tied to its result, and MIR in which they differ does not parse.
    "old instruction: register": Fault(edit(True, r"(= [SV]_\w+(?<!_dpp) \$[sv]gpr)(\d+)\b", flip(1)), False),
    "old store: deleted": Fault(delete(True, STORE)),
    "old store: repeated": Fault(repeat_store),
    "old def: below its reader": Fault(move_below_reader),
    "new load: offset": Fault(edit(False, LOAD_OFFSET, flip(4))),
    "new load: deleted": Fault(delete(False, r"= S_(BUFFER_)?LOAD"), False),
    "new move: constant": Fault(edit(True, rf"{CONSTANT}(.*?), {TAG} \d+", lambda match: flip(1)(match) + match[3])),
    "new PC-relative address: offset": Fault(edit(
        True, rf"(SI_PC_ADD_REL_OFFSET.*?@\w+)(?: [+-] (\d+))?(.*?), {TAG} \d+",
        lambda match: f"{match[1]} + {int(match[2] or 0) + 4}{match[3]}")),
    "SGPR restore: lane": Fault(edit(False, r"(SI_RESTORE_S32_FROM_VGPR \S+ )(\d+)", flip(1)), False),
    "SGPR restore: deleted": Fault(delete(False, "SI_RESTORE_S32_FROM_VGPR"), False),
    "SGPR save: deleted": Fault(delete(False, "SI_SPILL_S32_TO_VGPR"), False),
    "VGPR restore: deleted": Fault(delete(False, r"SI_SPILL_A?V\d+_RESTORE"), False),
    "VGPR save: deleted": Fault(delete(False, r"SI_SPILL_A?V\d+_SAVE"), False),
    "whole-wave save: active threads only": Fault(edit(False, r"SI_SPILL_WWM_(A?V32_SAVE)", r"SI_SPILL_\1"), False),
    "copy: source": Fault(edit(False, r"(= COPY \$[sv]gpr)(\d+)\b", flip(1)), False),
    "SCC clobbered by a PC-relative address": Fault(insert_before(
        r"= S_(?:CSELECT_B32|ADDC_U32) .*implicit \$scc",
        "$ttmp0_ttmp1 = SI_PC_ADD_REL_OFFSET @table1, @table1, implicit-def dead $scc")),
    "operand clobbered by a move": Fault(insert_before(r"= [SV]_\w+ (\$sgpr\d+)\b", r"\1 = S_MOV_B32 12345"), False),
    "operand clobbered by an addition": Fault(insert_before(
        r"= V_\w+ (\$vgpr\d+)\b", r"\1 = V_ADD_U32_e32 1, \1, implicit $exec"), False),
    "EXEC set to all threads": Fault(insert_before(STORE, "$exec_lo = S_MOV_B32 -1")),
    "EXEC changed by an operation": Fault(insert_before(STORE, "$exec_lo = S_BREV_B32 $exec_lo")),
}
