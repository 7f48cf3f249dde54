"""Assembles and links llc's output, and reads what the emulator needs from it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ..corpus.measure import classify
from ..process import run

# Data has the same addresses whichever compiler made the code.
DATA, TEXT = 0x2000_0000_0000, 0x2000_0100_0000
LINKER_SCRIPT = f"""SECTIONS {{
  . = {DATA}; .data : {{ *(.rodata .rodata.* .data .data.* .bss .bss.*) LONG(0) *(.got) }}
  . = {TEXT}; .text : {{ *(.text .text.*) }}
}}"""
MARK = "remat.mark."
HALF_REGISTER = re.compile(r"\bv\d+\.[lh]\b")


class Symbol(NamedTuple):
    address: int
    size: int


def mark_spill_code(assembly: str) -> str:
    """Only the assembly tells which instructions are spill code. Labels carry that into the object."""
    return "".join(f"{MARK}{kind}.{number}:\n{line}" if line.startswith("\t") and (kind := classify(line)) else line
                   for number, line in enumerate(assembly.splitlines(keepends=True)))


class CodeObject:
    def __init__(self, assembly: str, cpu: str, programs: Path, stem: Path) -> None:
        """`programs` has LLVM's tools. The files that are written start with `stem`."""
        self.assembly, self.cpu, self.stem = assembly, cpu, stem
        self.kernels: list[str] = re.findall(r"(?m)^\t\.amdhsa_kernel (\S+)", assembly)
        self.functions: list[str] = re.findall(r"(?m)^\t\.type\t(\S+),@function", assembly)
        script, unlinked, linked, data, self.listing = (
            self.file(name) for name in ("ld", "o", "elf", "data", "listing"))
        script.write_text(LINKER_SCRIPT)
        # There are two ways to write a 16-bit operand, and the assembly does not declare which it uses.
        syntax = [f"-mattr={'+' if HALF_REGISTER.search(assembly) else '-'}real-true16"] * cpu.startswith("gfx1")
        run([programs / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", *syntax, "-filetype=obj",
             "-o", unlinked], mark_spill_code(assembly).encode(errors="surrogateescape"))
        run([programs / "ld.lld", "-static", "--entry=0", "--strip-debug", "-T", script, unlinked, "-o", linked])
        run([programs / "llvm-objcopy", "-O", "binary", "--only-section=.data", linked, data])
        self.data = data.read_bytes()

        listing = run([programs / "llvm-objdump", "--syms", "--disassemble", "--disassemble-zeroes", linked]).decode()
        self.listing.write_text(listing)
        self.symbols = {name: Symbol(int(address, 16), int(size, 16)) for address, size, name
                        in re.findall(r"(?m)^([0-9a-f]{16}) .{7} \S+\t([0-9a-f]{16}) (?:\.\w+ )?(\S+)$", listing)}
        self.addresses = {int(address, 16) for address in re.findall(r"(?m)^\t.*// ([0-9A-F]{12}):", listing)}
        # The kind of each spill instruction, by its address.
        self.spill_code = {symbol.address: name[len(MARK):].partition(".")[0]
                           for name, symbol in self.symbols.items() if name.startswith(MARK)}

    def file(self, suffix: str) -> Path:
        return Path(f"{self.stem}.{suffix}")

    def contents(self, name: str) -> bytes:
        address, size = self.symbols[name]
        return self.data[address - DATA:address - DATA + size]

    def extent(self, function: str) -> range:
        address, size = self.symbols[function]
        return range(address, address + size)
