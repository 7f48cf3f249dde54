"""Reads the subset of MIR that the generator writes and llc prints for it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass


class CannotJudge(Exception):
    pass


Place = tuple[str, int]  # ("sgpr", 4), ("%7", lane) or ("%stack.0", dword)


@dataclass(frozen=True)
class Reg:
    places: tuple[Place, ...]
    is_def: bool
    undef: bool
    implicit: bool


Operand = Reg | int | str


@dataclass(frozen=True)
class MemOp:
    flags: frozenset[str]
    size: int
    value: str
    offset: int
    align: int


@dataclass(eq=False)
class Inst:
    line: int
    text: str
    opcode: str
    operands: list[Operand]
    memop: MemOp | None
    gap: tuple[int, int]  # block, and the id of the last S_NOP before it in that block

    @property
    def explicit(self) -> list[Operand]:
        return [op for op in self.operands if not (isinstance(op, Reg) and op.implicit)]


@dataclass
class Function:
    blocks: dict[int, list[Inst]]
    widths: dict[str, int]

    def successors(self, block: int) -> list[int]:
        insts = self.blocks[block]
        targets = {int(n) for i in insts for n in re.findall(r"%bb\.(\d+)", i.text)}
        if not insts or insts[-1].opcode not in ("S_BRANCH", "S_ENDPGM"):
            targets |= {block + 1} & self.blocks.keys()
        return sorted(targets)

    def paths(self, prefix: tuple[int, ...] = (0,)) -> Iterator[tuple[int, ...]]:
        successors = self.successors(prefix[-1])
        if not successors:
            yield prefix
        for block in successors:
            if prefix.count(block) < 2:
                yield from self.paths((*prefix, block))


def parse_operand(text: str, is_def: bool, widths: dict[str, int]) -> Operand:
    *flags, name = re.sub(r"\(tied-def \d+\)", "", text).split()
    if re.fullmatch(r"-?\d+", name):
        return int(name)
    places: list[Place]
    if virtual := re.fullmatch(r"(%\d+)(?:\.(sub\d+(?:_sub\d+)*))?(?::\w+)?", name):
        lanes = ([int(n) for n in re.findall(r"\d+", virtual[2])] if virtual[2]
                 else range(widths[virtual[1]]))
        places = [(virtual[1], lane) for lane in lanes]
    elif re.fullmatch(r"\$[sva]gpr\d+(_[sva]gpr\d+)*", name):
        places = [(bank, int(n)) for bank, n in re.findall(r"([sva]gpr)(\d+)", name)]
    elif re.fullmatch(r"\$(vcc|exec)", name):
        places = [(name[1:], 0), (name[1:], 1)]
    elif half := re.fullmatch(r"\$(vcc|exec)_(lo|hi)", name):
        places = [(half[1], int(half[2] == "hi"))]
    elif name in ("$m0", "$scc", "$sp_reg"):
        places = [(name[1:], 0)]
    else:
        return name
    return Reg(tuple(places), is_def or "implicit-def" in flags, "undef" in flags,
               "implicit" in flags or "implicit-def" in flags)


def parse_memop(text: str) -> MemOp | None:
    match = re.fullmatch(r"\(([a-z\" -]*)(?:load|store) \((?:<(\d+) x )?[sif](\d+)>?\)"
                         r"(?: (?:from|into) (`.*`|[^ ,)]+)(?: ([+-]) (\d+))?)?([^()]*)\)", text)
    if not match:
        return None
    size = int(match[2] or 1) * int(match[3]) // 8
    align = re.search(r", align (\d+)", match[7])
    return MemOp(frozenset(match[1].split()), size, match[4] or "",
                 int(match[5] + match[6]) if match[5] else 0, int(align[1]) if align else size)


def parse_function(text: str) -> Function:
    classes = (re.findall(r"id: (\d+), class: (\w+)", text)
               + re.findall(r"%(\d+)(?:\.\w+)?:(\w+)", text))
    widths = {f"%{n}": int(bits[1]) // 32 for n, name in classes
              if (bits := re.search(r"_(\d+)", name))}
    blocks: dict[int, list[Inst]] = {}
    block = marker = -1
    for number, raw in enumerate(text.split("\n")):
        line = raw.split(";")[0].strip().removesuffix(" {")
        if label := re.match(r"bb\.(\d+)", line):
            block, marker = int(label[1]), -1
            blocks[block] = []
        if label or block < 0 or line in ("", "}", "...") or \
                line.startswith(("successors:", "liveins:", "#")):
            continue
        head, _, memory = line.partition(" :: ")
        parts = re.fullmatch(r"(?:(.*) = )?(?:[a-z-]+ )*([A-Z]\w*) ?(.*)", head)
        if not parts:
            raise CannotJudge(f"unreadable: {line}")
        try:
            operands = [parse_operand(op, is_def, widths)
                        for is_def, group in ((True, parts[1]), (False, parts[3])) if group
                        for op in group.split(", ")]
        except KeyError:
            raise CannotJudge(f"register of unknown width: {line}") from None
        blocks[block].append(
            Inst(number, line, parts[2], operands, parse_memop(memory), (block, marker)))
        if parts[2] == "S_NOP" and isinstance(operands[0], int):
            marker = operands[0]
    return Function(blocks, widths)


def split_functions(module: str) -> dict[str, str]:
    documents = re.split(r"^---.*\n", module, flags=re.M)
    return {name[1]: doc for doc in documents if (name := re.search(r"^name: +(\S+)", doc, re.M))}
