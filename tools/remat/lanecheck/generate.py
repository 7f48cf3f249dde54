"""Writes random functions that put wide values under register pressure."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass, field

from .. import budgets
from .isa import Cpu, MASK32, SCALE_OFFSET, load_opcode, sgpr_alignment, signed

FAMILIES = ("smov64", "vmov64", "avmov64", "sload", "sload-soffset", "sbuffer", "edge",
            "subdef", "tuple", "mixed")
DEBUG_INFO = """\
  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f", directory: "")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = !{}
  !4 = !DISubroutineType(types: !3)"""
INLINE_32 = [*range(-16, 65), 0x3F800000, 0xC0800000]  # ..., 1.0, -4.0
INLINE_64 = [-16, -2, 1, 37, 64, 0x3FF0 << 48, signed(0xC010 << 48, 64)]  # ..., 1.0, -4.0
TINY_SHARE = 0.4
# The functions reserve some of those above.
USABLE_SGPRS = 92
ADDRESS_INPUTS = {"%0": ("sgpr_64", 4, 2), "%1": ("sgpr_128", 0, 4), "%2": ("sgpr_32", 6, 1)}


def subreg(first: int, width: int) -> str:
    return "." + "_".join(f"sub{n}" for n in range(first, first + width))


def physical(bank: str, first: int, width: int) -> str:
    return "$" + "_".join(f"{bank}{n}" for n in range(first, first + width))


@dataclass
class Value:
    name: str
    bank: str  # "s", "v", "a" or "av"
    width: int
    defined: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    header: str  # its part of the IR module
    mir: str
    has_tiny_budget: bool = False


class Generator:
    """Builds one function. The same seed, CPU and name always give the same function."""

    spare_vgprs = 0

    def __init__(self, seed: int, cpu: Cpu, family: str, pipeline: str, index: int) -> None:
        self.cpu, self.family, self.pipeline = cpu, family, pipeline
        self.name = f"{family}_{pipeline}_{index}".replace("-", "_")
        self.random = random.Random(f"{seed} {cpu.name} {self.name}")
        self.lines: list[str] = []
        self.values: list[Value] = []
        self.inputs: set[str] = set()
        self.registers = len(ADDRESS_INPUTS)
        self.nops = self.loads = self.blocks = self.sgprs = self.vgprs = 0
        self.clobbers = self.is_roomy = False

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def emit(self, line: str) -> None:
        self.lines.append(f"    {line}")

    def nop(self, operands: list[str], indent: str = "") -> None:
        self.nops += 1
        self.emit(indent + ", ".join([f"S_NOP {self.nops}", *operands]))

    def new_value(self, bank: str, width: int) -> Value:
        self.registers += 1
        return Value(f"%{self.registers - 1}", bank, width)

    def target(self, value: Value, first: int, width: int) -> str:
        """The def operand for these lanes, which count as defined from now on."""
        bits, partial = 32 * value.width, width < value.width
        if value.bank == "s":
            name = {32: "sreg_32_xm0_xexec", 64: "sreg_64_xexec"}.get(bits, f"sgpr_{bits}")
        else:
            prefix = "av" if value.bank == "av" else value.bank + ("gpr" if bits == 32 else "reg")
            name = f"{prefix}_{bits}" + "_align2" * (self.cpu.even_vgprs and bits > 32)
        undef = "undef " * (partial and not value.defined)
        value.defined |= set(range(first, first + width))
        return f"{undef}{value.name}{subreg(first, width) * partial}:{name}"

    def alignment(self, bank: str, width: int) -> int:
        return sgpr_alignment(width) if bank == "s" else 2 if self.cpu.even_vgprs and width > 1 else 1

    def position(self, value: Value, width: int) -> int:
        step = 16 if width == 16 else self.alignment(value.bank, width)
        if value.width == 32:  # only some indices exist above sub15
            step = {3: 32, 4: 4, 8: 8}.get(width, step if width in (1, 2, 16) else 32)
            step = max(step, 2) if width == 2 else step
        return self.random.randrange(0, value.width - width + 1, step)

    # Definitions.

    def mov(self, value: Value, first: int, width: int) -> None:
        pick, bits = self.random.choice, self.random.getrandbits
        literal = pick([pick(INLINE_64), bits(31), signed(bits(64), 64) if self.cpu.gfx1250 else 99])
        anything = signed(pick([bits(64), bits(64), bits(32) << 32, bits(32), pick(INLINE_64)]), 64)
        if value.bank in ("a", "av"):
            low, high = (pick(INLINE_32) & MASK32 for _ in range(2))
            options = ([("AV_MOV_B32_IMM_PSEUDO", signed(low, 32))] if width == 1
                       else [("AV_MOV_B64_IMM_PSEUDO", signed(high << 32 | low, 64))])
        elif width == 1:
            options = [("S_MOV_B32" if value.bank == "s" else "V_MOV_B32_e32", signed(bits(32), 32))]
        elif value.bank == "s":
            options = [("S_MOV_B64", literal), ("S_MOV_B64_IMM_PSEUDO", anything)]
        else:
            options = [("V_MOV_B64_PSEUDO", anything)]
            if self.cpu.mov_b64:
                options += [("V_MOV_B64_e32", literal), ("V_MOV_B64_e64", pick(INLINE_64))]
        opcode, immediate = pick(options)
        self.emit(f"{self.target(value, first, width)} = {opcode} {immediate}"
                  + ", implicit $exec" * (value.bank != "s"))

    def load(self, value: Value, first: int, width: int, kind: str) -> None:
        cpu, pick = self.cpu, self.random.choice
        buffer = kind == "sbuffer" or kind == "edge" and self.chance(0.3)
        forms = [f for f in cpu.load_forms
                 if kind in ("sbuffer", "edge") or f.startswith("SGPR") == (kind == "sload-soffset")]
        form = "IMM" if "IMM" in forms and self.chance(0.4) else pick(forms)
        if form == "IMM_ci" and width == 3:
            form = "IMM"
        low, high = cpu.offset_range(form, buffer)
        offset = min(high, 4 * self.random.randrange(64)) if form != "IMM_ci" else 4 * pick([256, 9999])
        if kind == "edge" and high:
            inside = 4 * self.random.randrange(width + 1)
            offset = pick([low + inside, -inside]) if low and self.chance(0.4) else high // 4 * 4 - inside
        ec = cpu.gen >= 8 and width > 1 and self.chance(0.2)
        policy = int(cpu.gen >= 8 and self.chance(0.1))
        if cpu.gfx1250 and form == "SGPR_IMM" and not buffer and self.chance(0.25):
            policy |= SCALE_OFFSET
        operands = ["%1" if buffer else "%0"] + ["%2"] * form.startswith("SGPR")
        self.inputs.update(operands)
        operands += [str(offset // cpu.offset_unit)] * ("IMM" in form) + [str(policy)]
        shift = pick([0, 0, 64, 192])
        align = 4 if ec else pick([4, 16, 64])
        self.emit(f"{'early-clobber ' * ec}{self.target(value, first, width)} = "
                  f"{load_opcode(buffer, width, form, ec)} {', '.join(operands)} :: "
                  f"(dereferenceable invariant load (s{32 * width}) from %ir.p{self.loads}"
                  f"{f' + {shift}' * bool(shift)}, align {align}, addrspace 4)")
        self.loads += 1

    def define(self, kind: str) -> Value:
        pick = self.random.choice
        widths = [*self.cpu.load_widths[1:], 8, 16]
        if kind == "mixed":
            return self.define(pick([f for f in families_for(self.cpu) if f != "mixed"]))
        if kind.endswith("mov64"):
            value = self.new_value(pick(["av", "av", "a"]) if kind == "avmov64" else kind[0], 2)
            self.mov(value, 0, 2)
        elif kind == "subdef" and self.chance(0.4):
            value = self.new_value(pick("sv"), pick([3, 4, 4, 8]))
            self.mov(value, self.position(value, 2), 2)
        elif kind == "subdef":
            width = pick(widths)
            value = self.new_value("s", pick([w for w in (4, 8, 16, 32) if width < w <= 4 * width]))
            self.load(value, self.position(value, width), width, pick(["sload", "sload", "sbuffer"]))
        elif kind == "tuple":
            value, lane = self.new_value(pick("ssv"), pick([2, 3, 4, 4, 8])), 0
            while lane < value.width:
                pair = lane % 2 == 0 and lane + 2 <= value.width > 2 and self.chance(0.4)
                if not value.defined or self.chance(0.9):
                    self.mov(value, lane, 1 + pair)
                lane += 1 + pair
        else:
            value = self.new_value("s", pick(widths))
            self.load(value, 0, value.width, kind)
        return value

    # Uses.

    def piece(self, value: Value) -> tuple[str, int]:
        """A use operand that holds at least one defined lane, and its width."""
        while True:
            width = self.random.choice([1, 1, 1, 2, 2, 3, 4, 4, 4, 5, 6, 8, 8, 16])
            if width >= value.width:
                if self.chance(0.85):
                    continue
                return value.name, value.width
            first = self.position(value, width)
            lanes = set(range(first, first + width))
            if lanes <= value.defined or lanes & value.defined and self.chance(0.1):
                return value.name + subreg(first, width), width

    def use(self, value: Value, single: bool = False) -> None:
        operand, width = self.piece(value)
        operands = [operand]
        shape = self.random.choices(["one", "several", "pair", "bundle", "copy", "insert", "fixed"],
                                    [45, 18, 0 if single else 7, 7, 12, 5, 6])[0]
        if shape in ("several", "bundle"):
            operands += [self.piece(value)[0] for _ in range(self.random.choice([1, 1, 2]))]
        elif shape == "pair":
            other = self.random.choice(self.values)
            operands += [self.piece(other)[0]] * (other.width <= 2 and value.width <= 8)
        elif shape == "fixed" and width <= 8:
            operands = [physical("sgpr", 8, width) if value.bank == "s" else physical("vgpr", 0, width)]
            self.emit(f"{operands[0]} = COPY {operand}")
        elif shape in ("copy", "insert") and width <= 16:
            bank = "v" if width <= 2 and self.chance(0.2) else value.bank
            copy = self.new_value(bank, 2 * width if shape == "insert" and width in (1, 2, 4) else width)
            first = self.position(copy, width)
            self.emit(f"{self.target(copy, first, width)} = COPY {operand}")
            start = int(lane[1]) if (lane := re.search(r"sub(\d+)", operand)) else 0
            copy.defined = {first + n for n in range(width) if start + n in value.defined}
            if self.clobbers and self.chance(0.3):
                self.clobber()
            operands = [self.piece(copy)[0] if copy.width > 1 else copy.name]
        operands = [f"implicit {op}" for op in operands]
        if shape == "bundle":
            self.emit(f"BUNDLE {', '.join(operands)} {{")
            for op in operands:
                self.nop([op], "  ")
            self.emit("}")
        else:
            self.nop(operands)

    def clobber(self) -> None:
        """Like a call: leaves room for the load addresses only, and sometimes not even that."""
        if self.chance(0.08):
            self.nop(["csr_amdgpu_noregs"])
            return
        sgprs = [physical("sgpr", n, 4) for n in range(8 if self.inputs else 0, self.sgprs, 4)]
        vgprs = [physical("vgpr", n, 2) for n in range(0, self.vgprs, 2)]
        agprs = [physical("agpr", n, 2) for n in range(0, self.vgprs * self.cpu.agprs, 2)]
        vector = any(value.bank != "s" for value in self.values)
        self.nop([f"implicit-def dead {r}" for r in [*sgprs, "$vcc", *(vgprs + agprs) * vector]])

    def ballast(self, sgprs: int, vgprs: int) -> None:
        """Pressure that no remat relieves."""
        values = [self.new_value("s", 8) for _ in range(sgprs // 8)]
        values += [self.new_value("v", 8) for _ in range(vgprs // 8)]
        for value in values:
            self.nop([f"implicit-def {self.target(value, 0, value.width)}"])
        for value in values:
            self.nop([f"implicit {value.name}"])

    def fill_budget(self) -> None:
        """Leaves about as few registers as a tiny budget has."""
        vector = any(value.bank != "s" for value in self.values)
        self.ballast(self.sgprs - self.random.choice([8, 16, 24]), vector * (self.vgprs - self.random.choice([0, 8])))

    def statements(self) -> None:
        for _ in range(self.random.randint(1, 4)):
            if self.clobbers and self.chance(0.35):
                self.clobber()
            elif self.is_roomy and not self.clobbers and self.chance(0.15):
                self.fill_budget()
            value = self.random.choice(self.values)
            if self.chance(0.03):  # one lane changes, so the old def must not be repeated for it
                lane = self.random.choice(sorted(value.defined))
                self.nop([])
                self.mov(value, lane, 1)
                self.nop([])
                # Always read it: the stock scheduler mishandles dead partial defs, remat or not.
                self.nop([f"implicit {value.name}{subreg(lane, 1)}"])
            elif "%0" in self.inputs and self.chance(0.015):  # the base address changes
                self.nop(["implicit-def %0.sub0"])
            self.use(self.random.choice(self.values))

    # Control flow.

    def block(self) -> int:
        self.blocks += 1
        self.lines.append(f"  bb.{self.blocks}:")
        return self.blocks

    def branch_statements(self) -> None:
        self.statements()

    def join(self) -> None:
        self.block()

    def construct(self, shape: str) -> None:
        head = self.block()
        self.statements()
        if shape in ("diamond", "loop-diamond"):
            self.emit(f"S_CBRANCH_SCC1 %bb.{head + 2}, implicit undef $scc")
            self.block()
            self.branch_statements()
            self.emit(f"S_BRANCH %bb.{head + 3}")
            self.block()
            self.branch_statements()
            self.join()
        if shape.startswith("loop"):
            self.emit(f"S_CBRANCH_SCC1 %bb.{head}, implicit undef $scc")
            self.block()

    def choose_budget(self) -> budgets.Budget:
        """Sets the registers that the code uses up, and returns a budget that has them."""
        rng, cpu = self.random, self.cpu
        widest = {scalar: max((v.width for v in self.values if (v.bank == "s") == scalar), default=2)
                  for scalar in (True, False)}
        self.sgprs = max(widest[True], 8) + (48 if widest[True] == 32 else rng.choice([16, 20, 32]))
        self.vgprs = max(widest[False] + 4, 8) + rng.choice([0, 4])
        sgprs, vgprs = self.sgprs + 2, self.vgprs + self.spare_vgprs
        if self.chance(TINY_SHARE):
            return budgets.Budget(f'"amdgpu-num-sgpr"="{sgprs}" "amdgpu-num-vgpr"="{vgprs}"', sgprs, vgprs, True)
        budget = next(budget for waves in range(budgets.register_file(cpu.name).most_waves, 0, -1)
                      if (budget := budgets.for_waves(cpu.name, waves)).sgprs >= sgprs and budget.vgprs >= vgprs)
        self.sgprs = min(budget.sgprs, USABLE_SGPRS)
        self.vgprs = (budget.vgprs >> cpu.agprs) - self.spare_vgprs
        return budget

    def build(self) -> Case:
        rng = self.random
        # The scheduler only sinks a def that has one user, in another region.
        sink = self.pipeline in ("sched", "all") and self.chance(0.6)
        count = rng.randint(8, 28) if sink else rng.randint(3, 9)
        self.values = [self.define(self.family) for _ in range(count)]
        self.nop([])
        budget = self.choose_budget()
        limited = self.pipeline != "stress" and not (sink and self.chance(0.4))
        is_narrow = all(value.width <= 4 for value in self.values if value.bank == "s")
        self.clobbers = limited and not sink and self.chance(0.9 if is_narrow else 0.5)
        self.is_roomy = limited and not budget.is_tiny
        if sink:
            self.block()
        else:
            for _ in range(rng.randint(1, 3)):
                self.construct(rng.choice(["line", "line", "diamond", "loop", "loop-diamond"]))
        if sink and not limited:  # the scheduler aims at more waves, and may roll back
            self.ballast(rng.randint(48, 80), rng.randint(32, 80))
            self.block()
        elif self.is_roomy and not self.clobbers:
            self.fill_budget()
            self.block()
        for value in rng.sample(self.values, count):
            if sink and self.chance(0.2):
                self.block()
            self.use(value, single=sink)
        if self.chance(0.93):  # a load can only be repeated while its address is live
            self.nop([f"implicit {name}" for name in sorted(self.inputs)])
        self.emit("S_ENDPGM 0")

        inputs = [(name, *ADDRESS_INPUTS[name]) for name in sorted(self.inputs)]
        entry = [f"    {name}:{rc} = COPY {physical('sgpr', first, width)}"
                 for name, rc, first, width in inputs]
        arguments = ", ".join(f"ptr addrspace(4) %p{n}" for n in range(self.loads))
        limits = f" {budget.attributes}" * limited
        exec_copy = physical("sgpr", 94, 1 if self.cpu.gen >= 10 else 2)
        return Case(self.name, self.family,
                    f"  define amdgpu_kernel void @{self.name}({arguments}){limits} {{ ret void }}",
                    "\n".join([f"name: {self.name}", "tracksRegLiveness: true",
                               "machineFunctionInfo:", "  isEntryFunction: true",
                               "  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'",
                               "  stackPtrOffsetReg: '$sgpr100'",
                               f"  sgprForEXECCopy: '{exec_copy}'", "body: |", "  bb.0:",
                               "    liveins: $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr4_sgpr5, $sgpr6",
                               *entry, *self.lines, "...", ""]),
                    self.pipeline == "stress" or (limited and budget.is_tiny))


def families_for(cpu: Cpu) -> list[str]:
    return [family for family in FAMILIES if family != "avmov64" or cpu.agprs]


def module(cases: list[Case]) -> str:
    return "\n".join(["--- |", *(c.header for c in cases), DEBUG_INFO, "...", ""]) + "".join(
        "---\n" + c.mir for c in cases)
