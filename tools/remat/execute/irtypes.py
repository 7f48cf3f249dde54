"""Lays out the types of LLVM IR as AMDGPU does, to learn what each byte of an argument is."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..process import Error

SCALAR = re.compile(r"ptr(?: addrspace\((\d+)\))?|i(\d+)|float|double|half|bfloat")
SIZES = {"float": 4, "double": 8, "half": 2, "bfloat": 2}
# What follows the type of a parameter, which can have two levels of parentheses.
ATTRIBUTES = re.compile(r'(?:"[^"]*"|[^,()]|\((?:[^()]|\([^()]*\))*\))*')


class Layout(NamedTuple):
    size: int
    alignment: int
    # The scalars by their offsets: "pointer", "shared", "float", "double", "i32" and so on.
    scalars: dict[int, str]


def align(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


class Types:
    def __init__(self, ir: str) -> None:
        self.ir = ir
        self.named = dict(re.findall(r"(?m)^(%.*?) = type (.*)", ir))

    def parse_structure(self, text: str, packed: bool) -> tuple[Layout, str]:
        size, alignment, scalars = 0, 1, {}
        while not text.lstrip().startswith("}"):
            field, text = self.parse(text)
            if not packed:
                size, alignment = align(size, field.alignment), max(alignment, field.alignment)
            scalars.update({size + offset: kind for offset, kind in field.scalars.items()})
            size += field.size
        return Layout(align(size, alignment), alignment, scalars), text.lstrip()[1 + packed:]

    def parse(self, text: str) -> tuple[Layout, str]:
        """Returns the type that `text` starts with, and the rest."""
        text = text.lstrip(" ,")
        if match := re.match(r'%("[^"]*"|[-\w.$]+)', text):
            return self.parse(self.named[match[0]])[0], text[match.end():]
        if match := re.match(r"<?\{", text):
            return self.parse_structure(text[match.end():], match[0] != "{")
        if match := re.match(r"([\[<])(\d+) x ", text):
            (item, rest), count = self.parse(text[match.end():]), int(match[2])
            scalars = {n * item.size + offset: kind for n in range(count) for offset, kind in item.scalars.items()}
            size = item.size * count if match[1] == "[" else item.size << (count - 1).bit_length()
            return Layout(size, item.alignment if match[1] == "[" else size, scalars), rest[1:]
        if not (match := SCALAR.match(text)):
            raise Error(f"cannot lay out the type of '{text[:40]}'")
        if match[0].startswith("ptr"):
            kind, size = ("shared", 4) if match[1] in ("3", "5") else ("pointer", 8)
        else:
            kind, size = match[0], SIZES.get(match[0]) or (int(match[2]) + 7) // 8
        return Layout(size, size, {0: kind}), text[match.end():]

    def parameters(self, function: str) -> list[Layout]:
        found = re.search(rf'(?m)^define [^@\n]*@"?{re.escape(function)}"?\((.*)', self.ir)
        if not found:
            raise Error(f"the IR does not define {function}")
        text, layouts = found[1], []
        while not text.startswith(")"):
            layout, rest = self.parse(text)
            attributes = next(ATTRIBUTES.finditer(rest))[0]
            text = rest[len(attributes):]
            layouts.append(self.parse(attributes.partition("byref(")[2])[0] if "byref(" in attributes else layout)
        return layouts

    def set_by_host(self) -> dict[str, Layout]:
        """The global structures and pointers that the host fills before a launch."""
        pattern = r"(?m)^@([\w.$]+) = .*externally_initialized \w+ (%.*(?= zeroinitializer)|ptr(?= null))"
        return {name: self.parse(text)[0] for name, text in re.findall(pattern, self.ir)}
