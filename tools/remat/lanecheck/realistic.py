"""Functions that are closer to real code, for the pipelines that are not scored.

They add readers that demand a register class, defs with register sources, tuples with opaque or
copied lanes, 16-bit reads, EXEC restores and debug values.
"""

from __future__ import annotations

from dataclasses import replace

from .generate import FAMILIES, INLINE_64, Case, Generator, Value, subreg
from .isa import Cpu


class RealisticGenerator(Generator):
    spare_vgprs = 4  # for the lanes that hold SGPR spills

    def __init__(self, seed: int, cpu: Cpu, family: str, pipeline: str, index: int) -> None:
        super().__init__(seed, cpu, family, pipeline, index)
        # Metadata is numbered across the module, and each function has three nodes.
        self.scope = 10 + 3 * (index * len(FAMILIES) + FAMILIES.index(family))

    def defined_piece(self, value: Value, width: int) -> str | None:
        if width > value.width:
            return None
        first = self.position(value, width)
        if not set(range(first, first + width)) <= value.defined:
            return None
        return value.name + subreg(first, width) * (width < value.width)

    def derive(self, source: Value) -> Value:
        """A 64-bit scalar operation, on `source` where that is possible."""
        pick = self.random.choice
        pair = self.defined_piece(source, 2) if source.bank == "s" and self.chance(0.6) else None
        a, b = pair or str(pick([*INLINE_64, 123456789])), pick(INLINE_64[:5])
        options = [f"S_MOV_B64 {a}", f"S_BREV_B64 {a}", f"S_BFM_B64 {pick([7, 40])}, {pick([0, 9])}"]
        if self.cpu.gen >= 9:
            options.append(f"S_BITREPLICATE_B64_B32 {self.random.getrandbits(31)}")
        if self.cpu.gen >= 12:
            options += [f"{opcode} {a}, {b}" for opcode in (
                "S_ADD_U64", "S_SUB_U64", "S_MUL_U64", "S_MUL_U64_U32_PSEUDO",
                "S_MUL_I64_I32_PSEUDO")]
        value = self.new_value("s", 2)
        self.emit(f"{self.target(value, 0, 2)} = {pick(options)}")
        return value

    def mix(self, source: Value) -> Value:
        """A tuple of constants, lanes of `source` and lanes that cannot be recomputed."""
        value = self.new_value("s" if source.bank == "s" else "v", self.random.choice([2, 3, 4]))
        for lane in self.random.sample(range(value.width), value.width):
            if self.chance(0.4) and (piece := self.defined_piece(source, 1)):
                self.emit(f"{self.target(value, lane, 1)} = COPY {piece}")
            elif self.chance(0.3):
                self.nop([f"implicit-def {self.target(value, lane, 1)}"])
            else:
                self.mov(value, lane, 1)
        return value

    def describe(self, value: Value) -> None:
        operand = self.defined_piece(value, 1) if self.chance(0.5) else None
        self.emit(f"DBG_VALUE {operand or value.name}, $noreg, !{self.scope + 1}, !DIExpression(), "
                  f"debug-location !{self.scope + 2}")

    def demanding_use(self, value: Value) -> bool:
        """Reads `value` with an instruction whose operand has a class. False if none suits."""
        load = ":: (load (s32), addrspace 4)"
        readers = {
            "s": [(1, "s", "S_ADD_U32 {}, 1, implicit-def dead $scc"),
                  (2, "s", f"S_LOAD_DWORD_IMM {{}}, 0, 0 {load}"),
                  (4, "s", f"S_BUFFER_LOAD_DWORD_IMM {{}}, 0, 0 {load}"),
                  (1, "v", "V_NOT_B32_e32 {}, implicit $exec")],
            "v": [(1, "v", "V_XOR_B32_e32 1, {}, implicit $exec"),
                  (1, "s", "V_READFIRSTLANE_B32 {}, implicit $exec"),
                  (2, "v", "V_CVT_F32_F64_e32 {}, implicit $mode, implicit $exec")],
            "a": [(1, "v", "V_ACCVGPR_READ_B32_e64 {}, implicit $exec")],
        }.get(value.bank)
        if not readers:
            return False
        width, bank, text = self.random.choice(readers)
        if not (operand := self.defined_piece(value, width)):
            return False
        result = self.new_value(bank, 1)
        self.emit(f"{self.target(result, 0, 1)} = {text.format(operand)}")
        self.nop([f"implicit {result.name}"])
        return True

    def use(self, value: Value, single: bool = False) -> None:
        if self.chance(0.3):
            self.describe(value)
        if self.chance(0.08) and value.bank == "v" and (dword := self.defined_piece(value, 1)):
            half = f"{dword}_{self.random.choice(['lo16', 'hi16'])}"
            self.nop([f"implicit {half.replace('.sub0_', '.')}"])
        elif not (self.chance(0.3) and self.demanding_use(value)):
            super().use(value, single)
        if self.chance(0.1):
            self.describe(value)

    def statements(self) -> None:
        if self.chance(0.3):
            self.values.append(self.random.choice([self.derive, self.mix])(
                self.random.choice(self.values)))
        super().statements()

    def branch_statements(self) -> None:
        """What one arm of a branch defines is not available after it."""
        count = len(self.values)
        self.statements()
        del self.values[count:]

    def join(self) -> None:
        self.block()
        value = self.random.choice(self.values)
        width, opcode, mask = (1, "S_OR_B32", "$exec_lo") if self.cpu.gen >= 10 else (
            2, "S_OR_B64", "$exec")
        if value.bank == "s" and (saved := self.defined_piece(value, width)):
            self.emit(f"{mask} = {opcode} {mask}, {saved}, implicit-def dead $scc")

    def build(self) -> Case:
        case, scope = super().build(), self.scope
        return replace(case, header="\n".join([
            case.header.replace("{ ret void }", f"!dbg !{scope} {{ ret void }}"),
            f'  !{scope} = distinct !DISubprogram(name: "f", unit: !0, type: !4, '
            "spFlags: DISPFlagDefinition)",
            f'  !{scope + 1} = !DILocalVariable(name: "v", scope: !{scope})',
            f"  !{scope + 2} = !DILocation(line: 1, scope: !{scope})"]))
