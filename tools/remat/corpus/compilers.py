"""The compilers whose code is measured: the base, ours, its peers, and ours with a switch off."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .. import cache, stock
from ..process import Error, run
from .jobs import compile_ir
from .memo import Memo

BASE, NEW = "base", "new"
# A user picks among the base and these for each kernel.
PEERS = ("base+trackers", "main", "main+trackers")
TRITON = "triton"
TRACKERS, CONTRACT = "-amdgpu-use-amdgpu-trackers", "-fp-contract=fast"
SWITCHES = (*(f"{name}=false" for name in (
    "remat-slices", "restore-slices", "reload-invariants", "recompute", "remat-scalar-ops", "fold-add-of-zero",
    "sdwa-through-copies", "sdwa-carry-users", "fold-shared-addends")), "recompute-wave-cost=0")


class Compiler(NamedTuple):
    name: str
    command: list[str]
    # That of its package, if it has one. Then its code is kept for the next run.
    version: str = ""
    # For LLVM main: the command that writes the IR as bitcode, since older text is not upgraded.
    to_bitcode: Sequence[str] = ()

    def describe(self) -> str:
        if self.version:
            return self.version
        release = re.search(r".*LLVM version .*", run([*self.command, "--version"]).decode())
        return f"{shlex.join(self.command)}, {release[0].strip() if release else 'of an unknown release'}"

    def compile(self, ir: str, cpu: str, options: Sequence[str], memo: Memo) -> str:
        def translate() -> str:
            module = ir
            if self.to_bitcode:
                module = run(self.to_bitcode, ir.encode(errors="surrogateescape")).decode(errors="surrogateescape")
            return compile_ir(command, cpu, module).assembly

        # LLVM main has no option to contract, and reads only the flags of each instruction.
        if self.to_bitcode and CONTRACT in options:
            ir = re.sub(r"(?m)^( +%\S+ = f(?:add|sub|mul)) ", r"\1 contract ", ir)
            options = [option for option in options if option != CONTRACT]
        command = [*self.command, *options]
        try:
            return (memo if self.version else Memo()).get([self.version, command[1:], cpu, ir], translate)
        except Error as error:
            raise Error(f"the {self.name} llc rejects it: {str(error).strip()}") from None


def debians(name: str, folder: str, release: stock.Release, *options: str) -> Compiler:
    programs = stock.unpack(cache.root() / folder, release)
    version = " ".join(["Debian's LLVM", (programs.parent / "version").read_text().strip(), *options])
    to_bitcode = [str(stock.unpack(cache.root() / "stock") / "opt")] if release == stock.MAIN else []
    return Compiler(name, [str(programs / "llc"), *options], version, to_bitcode)


def base(command: list[str] | None) -> Compiler:
    return Compiler(BASE, command) if command else debians(BASE, "stock", stock.BASELINE)


def peers() -> list[Compiler]:
    return [debians(PEERS[0], "stock", stock.BASELINE, TRACKERS),
            debians(PEERS[1], "main", stock.MAIN),
            debians(PEERS[2], "main", stock.MAIN, TRACKERS)]


def tritons(python: Path) -> Compiler:
    command = [str(python), "-I", str(Path(__file__).with_name("tritons_llvm.py"))]
    return Compiler(TRITON, command, run([*command, "--version"]).decode().strip())


def switched_off(llc: Sequence[str]) -> list[Compiler]:
    return [Compiler(switch, [*llc, f"-amdgpu-{switch}"]) for switch in SWITCHES]
