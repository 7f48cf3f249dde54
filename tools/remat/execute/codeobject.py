"""Reads what the emulator needs from a code object, or from llc's output once it has linked that."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ..corpus.assembly import classify, is_instruction, mark_each_spill
from ..process import run

# Data has the same addresses whichever compiler made the code.
DATA, TEXT = 0x2000_0000_0000, 0x2000_0100_0000
LINKER_SCRIPT = f"""SECTIONS {{
  . = {DATA}; .data : {{ *(.rodata .rodata.* .data .data.* .bss .bss.*) LONG(0) *(.got) }}
  . = {TEXT}; .text : {{ *(.text .text.*) }}
}}"""
LISTING = ("--syms", "--disassemble", "--disassemble-zeroes")
MARK = "remat.mark."
HALF_REGISTER = re.compile(r"\bv\d+\.[lh]\b")


class Symbol(NamedTuple):
    address: int
    size: int


def mark_spill_code(assembly: str) -> str:
    """Only the assembly tells which instructions are spill code. Labels carry that into the object."""
    return "\n".join(f"{MARK}{kind}.{number}:\n{line}" if is_instruction(line) and (kind := classify(line)) else line
                     for number, line in enumerate(mark_each_spill(assembly).split("\n")))


class CodeObject:
    def __init__(self, listing: str, data: bytes, metadata: str, cpu: str, stem: Path) -> None:
        """`data` is the memory from DATA on. The files that are written start with `stem`."""
        self.data, self.metadata, self.cpu, self.stem = data, metadata, cpu, stem
        self.listing = self.file("listing")
        self.listing.write_text(listing, "utf-8", "surrogateescape")
        table = re.findall(r"(?m)^([0-9a-f]{16}) .{6}(.) \S+\t([0-9a-f]{16}) (?:\.\w+ )?(.+)$", listing)
        self.symbols = {name: Symbol(int(address, 16), int(size, 16)) for address, _, size, name in table}
        self.functions: list[str] = [name for _, kind, _, name in sorted(table) if kind == "F"]
        self.kernels = [name for name in self.functions if f"{name}.kd" in self.symbols]
        # As the emulator numbers them.
        self.instructions = [(int(address, 16), text.rstrip())
                             for text, address in re.findall(r"(?m)^\t(.*)// ([0-9A-F]{12}):", listing)]
        self.addresses = {address for address, _ in self.instructions}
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

    def describe(self, index: int) -> str:
        address, text = self.instructions[index]
        starts = [self.symbols[name].address for name in self.functions if address in self.extent(name)]
        return f"'{text}' (offset {address - min(starts, default=TEXT):#x} of its function)"


def assemble(assembly: str, cpu: str, programs: Path, stem: Path) -> CodeObject:
    """`programs` has LLVM's tools."""
    script, unlinked, linked = (Path(f"{stem}.{suffix}") for suffix in ("ld", "o", "elf"))
    script.write_text(LINKER_SCRIPT)
    # There are two ways to write a 16-bit operand, and the assembly does not declare which it uses.
    syntax = [f"-mattr={'+' if HALF_REGISTER.search(assembly) else '-'}real-true16"] * cpu.startswith("gfx1")
    run([programs / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", *syntax, "-filetype=obj",
         "-o", unlinked], mark_spill_code(assembly).encode(errors="surrogateescape"))
    run([programs / "ld.lld", "-static", "--entry=0", "--strip-debug", "-T", script, unlinked, "-o", linked])
    return CodeObject(run([programs / "llvm-objdump", *LISTING, linked]).decode(errors="surrogateescape"),
                      run([programs / "llvm-objcopy", "-O", "binary", "--only-section=.data", linked, "-"]),
                      assembly.partition("\namdhsa.kernels:")[2], cpu, stem)


def load(path: Path, cpu: str, programs: Path, stem: Path) -> CodeObject:
    """Places a finished code object at DATA. Only its read-only data is loaded, and nothing is relocated."""
    headers = run([programs / "llvm-readelf", "--notes", "--program-headers", path]).decode()
    size = int(re.findall(r"LOAD +0x0+ +\S+ +\S+ +(\S+)", headers)[0], 16)
    return CodeObject(run([programs / "llvm-objdump", *LISTING, f"--adjust-vma={DATA}", path]).decode(),
                      path.read_bytes()[:size], headers.partition("\namdhsa.kernels:")[2], cpu, stem)
