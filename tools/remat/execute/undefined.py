"""Variants of a file's IR, whose runs show what the file leaves undefined."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from ..process import run
from .codeobject import CodeObject
from .emulator import Emulator


class Variants(NamedTuple):
    """The base compiler's code."""
    # After `make_other_choices`. What it does otherwise is undefined.
    varied: CodeObject
    # After `check_bounds`. An input on which it traps proves nothing.
    checked: CodeObject


def make_other_choices(ir: str) -> str:
    """Moves each stack object, and gives each `undef` and `poison` outside the global variables a value."""
    def define(line: re.Match[str]) -> str:
        text = re.sub(r"\b(i\d+) (undef|poison)\b", r"\1 1", line[0])
        text = re.sub(r"\b(half|bfloat|float|double) (undef|poison)\b", r"\1 1.0", text)
        return re.sub(r" (undef|poison)\b", " zeroinitializer", text)

    def pad(_: re.Match[str]) -> str:
        name = f"%remat.pad.{next(numbers)}"
        return f"  {name} = alloca [4 x i32], addrspace(5)\n  store volatile i32 0, ptr addrspace(5) {name}\n"

    numbers = itertools.count()
    return re.sub(r"(?m)^(?= *%\S+ = alloca )", pad, re.sub(r"(?m)^(?! *@).*", define, ir))


def check_bounds(emulator: Emulator, ir: str) -> str:
    """Has an access trap that lies outside its object, where LLVM sees which object that is."""
    return run([emulator.tools / "opt", "-S", "-passes=bounds-checking<trap>"],
               ir.encode(errors="surrogateescape")).decode(errors="surrogateescape")
