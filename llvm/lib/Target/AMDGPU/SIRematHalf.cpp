//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Computes one half of a 64-bit move or scalar operation. None of the new
/// instructions writes SCC, which may be live at the use.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"

using namespace llvm;

using AMDGPU::RematDef;

namespace {

class HalfBuilder {
  const SIInstrInfo &TII;
  const MachineInstr &MI;

  bool isHighHalfKnown(int64_t Imm) const;
  std::optional<MachineOperand> getHalf(const MachineOperand &Src,
                                        unsigned Half) const;

public:
  HalfBuilder(const SIInstrInfo &TII, const MachineInstr &MI)
      : TII(TII), MI(MI) {}

  std::optional<uint64_t> foldScalarOp() const;
  std::optional<RematDef> applyToHalves(unsigned Opcode, unsigned Half) const;
};

} // end anonymous namespace

/// A real instruction may encode only the low half of a literal, and whether
/// that is sign-extended depends on the instruction. The pseudo moves are
/// exact.
bool HalfBuilder::isHighHalfKnown(int64_t Imm) const {
  switch (MI.getOpcode()) {
  case AMDGPU::S_MOV_B64_IMM_PSEUDO:
  case AMDGPU::V_MOV_B64_PSEUDO:
  case AMDGPU::AV_MOV_B64_IMM_PSEUDO:
    return true;
  case AMDGPU::S_MOV_B64:
  case AMDGPU::V_MOV_B64_e32:
    // Only a negative 32-bit literal is in doubt: the pseudos expand to these
    // for any unsigned one.
    if (Imm >= 0 || !isInt<32>(Imm))
      return true;
    break;
  default:
    break;
  }
  return isUInt<31>(Imm) || TII.isInlineConstant(APInt(64, Imm)) ||
         TII.getSubtarget().has64BitLiterals();
}

std::optional<MachineOperand> HalfBuilder::getHalf(const MachineOperand &Src,
                                                   unsigned Half) const {
  if (Src.isImm()) {
    if (Half == AMDGPU::sub1 && !isHighHalfKnown(Src.getImm()))
      return std::nullopt;
    return MachineOperand::CreateImm(
        *SIInstrInfo::extractSubregFromImm(Src.getImm(), Half));
  }

  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  if (!Src.isReg() || !Src.getReg().isVirtual() || Src.isUndef() ||
      TRI.hasAGPRs(MI.getMF()->getRegInfo().getRegClass(Src.getReg())))
    return std::nullopt;

  MachineOperand MO = MachineOperand::CreateReg(Src.getReg(), /*isDef=*/false);
  MO.setSubReg(TRI.composeSubRegIndices(Src.getSubReg(), Half));
  return MO;
}

/// Return \p Opcode applied to the same half of each source.
std::optional<RematDef> HalfBuilder::applyToHalves(unsigned Opcode,
                                                   unsigned Half) const {
  RematDef Def{Opcode, {}};
  for (const MachineOperand &Src : MI.explicit_uses()) {
    std::optional<MachineOperand> MO = getHalf(Src, Half);
    if (!MO)
      return std::nullopt;
    Def.Inputs.push_back(*MO);
  }

  // An instruction has room for one literal. Half of a 64-bit inline constant
  // can be another.
  auto IsLiteral = [&](const MachineOperand &MO) {
    return MO.isImm() && !TII.isInlineConstant(APInt(32, Lo_32(MO.getImm())));
  };
  if (count_if(Def.Inputs, IsLiteral) > 1 &&
      !Def.Inputs.front().isIdenticalTo(Def.Inputs.back()))
    return std::nullopt;
  return Def;
}

/// Return the result of a scalar operation on immediates.
std::optional<uint64_t> HalfBuilder::foldScalarOp() const {
  SmallVector<uint64_t, 2> Srcs;
  for (const MachineOperand &Src : MI.explicit_uses()) {
    if (!Src.isImm() || (TII.getOpSize(MI, Src.getOperandNo()) == 8 &&
                         !isHighHalfKnown(Src.getImm())))
      return std::nullopt;
    Srcs.push_back(Src.getImm());
  }

  switch (MI.getOpcode()) {
  case AMDGPU::S_BREV_B64:
    return reverseBits(Srcs[0]);
  case AMDGPU::S_BFM_B64:
    return maskTrailingOnes<uint64_t>(Srcs[0] & 63) << (Srcs[1] & 63);
  case AMDGPU::S_BITREPLICATE_B64_B32:
    return APIntOps::ScaleBitMask(APInt(32, Lo_32(Srcs[0])), 64).getZExtValue();
  case AMDGPU::S_ADD_U64:
    return Srcs[0] + Srcs[1];
  case AMDGPU::S_SUB_U64:
    return Srcs[0] - Srcs[1];
  case AMDGPU::S_MUL_U64:
  case AMDGPU::S_MUL_U64_U32_PSEUDO:
  case AMDGPU::S_MUL_I64_I32_PSEUDO:
    return Srcs[0] * Srcs[1];
  default:
    llvm_unreachable("Not a foldable operation");
  }
}

/// Return the half of a scalar operation that has a register source.
static std::optional<RematDef> narrowScalarOp(const HalfBuilder &Builder,
                                              unsigned Opcode, unsigned Half) {
  bool IsLow = Half == AMDGPU::sub0;
  switch (Opcode) {
  case AMDGPU::S_BREV_B64:
    return Builder.applyToHalves(AMDGPU::S_BREV_B32,
                                 IsLow ? AMDGPU::sub1 : AMDGPU::sub0);
  case AMDGPU::S_MUL_U64:
    if (!IsLow)
      return std::nullopt;
    return Builder.applyToHalves(AMDGPU::S_MUL_I32, AMDGPU::sub0);
  case AMDGPU::S_MUL_U64_U32_PSEUDO:
    return Builder.applyToHalves(
        IsLow ? AMDGPU::S_MUL_I32 : AMDGPU::S_MUL_HI_U32, AMDGPU::sub0);
  case AMDGPU::S_MUL_I64_I32_PSEUDO:
    return Builder.applyToHalves(
        IsLow ? AMDGPU::S_MUL_I32 : AMDGPU::S_MUL_HI_I32, AMDGPU::sub0);
  default:
    return std::nullopt;
  }
}

std::optional<RematDef> AMDGPU::narrowToHalf(const SIInstrInfo &TII,
                                             const MachineInstr &MI,
                                             unsigned Half) {
  HalfBuilder Builder(TII, MI);
  switch (MI.getOpcode()) {
  case S_MOV_B64:
  case S_MOV_B64_IMM_PSEUDO:
    return Builder.applyToHalves(S_MOV_B32, Half);
  case V_MOV_B64_PSEUDO:
  case V_MOV_B64_e32:
  case V_MOV_B64_e64:
    return Builder.applyToHalves(V_MOV_B32_e32, Half);
  case AV_MOV_B64_IMM_PSEUDO:
    // Both halves are inline constants, as the 32-bit pseudo requires.
    return Builder.applyToHalves(AV_MOV_B32_IMM_PSEUDO, Half);
  case S_BREV_B64:
  case S_BFM_B64:
  case S_BITREPLICATE_B64_B32:
  case S_ADD_U64:
  case S_SUB_U64:
  case S_MUL_U64:
  case S_MUL_U64_U32_PSEUDO:
  case S_MUL_I64_I32_PSEUDO:
    if (std::optional<uint64_t> Value = Builder.foldScalarOp())
      return RematDef{
          S_MOV_B32,
          {MachineOperand::CreateImm(*SIInstrInfo::extractSubregFromImm(
              static_cast<int64_t>(*Value), Half))}};
    return narrowScalarOp(Builder, MI.getOpcode(), Half);
  default:
    return std::nullopt;
  }
}
