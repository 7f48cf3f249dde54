//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Works out the smallest def for a use. Its lanes choose the slice, and its
/// operand how that must be aligned and which bank it writes.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

using AMDGPU::RematDef;

#define DEBUG_TYPE "amdgpu-remat"

STATISTIC(NumNarrowed, "Number of narrowed defs");
STATISTIC(NumDwordsSaved, "Number of dwords saved by narrowing defs");

static cl::opt<bool> EnableRematSlices(
    "amdgpu-remat-slices",
    cl::desc("Rematerialize only the lanes of a value that are read"),
    cl::init(true), cl::Hidden);

/// Return the number of dwords that \p MO names.
static unsigned getWidth(const SIRegisterInfo &TRI, const MachineOperand &MO) {
  const MachineRegisterInfo &MRI = MO.getParent()->getMF()->getRegInfo();
  return divideCeil(
      MO.getSubReg() ? TRI.getSubRegIdxSize(MO.getSubReg())
                     : TRI.getRegSizeInBits(MO.getReg(), MRI).getFixedValue(),
      32);
}

/// Return the smallest part of the scalar load \p Orig that has its dwords from
/// \p First up to \p End, in registers that suit \p MO.
static std::optional<RematDef> findLoad(const SIInstrInfo &TII,
                                        const MachineInstr &Orig,
                                        unsigned First, unsigned End,
                                        const MachineOperand *MO) {
  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  unsigned Total = getWidth(TRI, Orig.getOperand(0));
  unsigned OpWidth = MO ? getWidth(TRI, *MO) : Total;
  for (unsigned Width : {1, 2, 3, 4, 8}) {
    if (Width >= Total)
      break;
    // One of the slice and the operand lies within the other, and an SGPR tuple
    // is aligned to its size, up to four. Memory need not be aligned.
    unsigned Step = std::min(bit_ceil(std::min(Width, OpWidth)), 4U);
    if (Width == OpWidth && Width == End - First)
      Step = 1;
    // Where the offset cannot be encoded, a prefix may still do.
    for (unsigned Start :
         {alignDown(First, bit_ceil(Width)),
          alignDown(std::min(First, Total - Width), Step), 0U}) {
      if (Start + Width < End || Start + Width > Total)
        continue;
      if (auto Def = AMDGPU::narrowScalarLoad(TII, Orig, Start, Width)) {
        Def->SubReg = SIRegisterInfo::getSubRegFromChannel(Start, Width);
        return Def;
      }
    }
  }
  return std::nullopt;
}

/// An inline constant costs the same in each bank, so if \p Def moves one, let
/// it write whatever vector register \p MO can be.
static void chooseBank(const SIInstrInfo &TII, RematDef &Def,
                       const MachineOperand &MO) {
  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  const TargetRegisterClass *RC =
      TRI.getRegClassForReg(MO.getParent()->getMF()->getRegInfo(), MO.getReg());
  const MachineOperand &Input = Def.Inputs.front();
  if (TII.get(Def.Opcode).isMoveImmediate() && Input.isImm() &&
      TII.isInlineConstant(APInt(32, Lo_32(Input.getImm()))) && RC &&
      TRI.hasVectorRegisters(RC))
    Def.Opcode = TRI.hasAGPRs(RC) ? AMDGPU::AV_MOV_B32_IMM_PSEUDO
                                  : AMDGPU::V_MOV_B32_e32;
}

/// Return the smallest def for \p Use, unless that is \p Orig itself.
static std::optional<RematDef> findSlice(const SIInstrInfo &TII,
                                         const MachineInstr &Orig,
                                         const RematUse &Use) {
  // Extra implicit operands mean something that a new instruction would lose.
  if (!EnableRematSlices || Use.Lanes.all() || Use.Lanes.none() ||
      Orig.getNumImplicitOperands() != Orig.getDesc().implicit_uses().size())
    return std::nullopt;

  // A dword has two lanes.
  unsigned First = countr_zero(Use.Lanes.getAsInteger()) / 2;
  unsigned End = Use.Lanes.getHighestLane() / 2 + 1;
  if (SIInstrInfo::isSMRD(Orig))
    return findLoad(TII, Orig, First, End, Use.MO);
  if (End - First != 1 ||
      getWidth(TII.getRegisterInfo(), Orig.getOperand(0)) != 2)
    return std::nullopt;

  unsigned Half = SIRegisterInfo::getSubRegFromChannel(First);
  std::optional<RematDef> Def = AMDGPU::narrowToHalf(TII, Orig, Half);
  if (!Def)
    return std::nullopt;
  Def->SubReg = Half;
  if (Use.MO)
    chooseBank(TII, *Def, *Use.MO);
  return Def;
}

bool SIInstrInfo::enableRematSlices() const { return EnableRematSlices; }

SliceDef SIInstrInfo::getSliceDef(const MachineInstr &Orig,
                                  const RematUse &Use) const {
  std::optional<RematDef> Def = findSlice(*this, Orig, Use);
  if (!Def)
    return {0, Orig.getRegClassConstraint(0, this, &RI),
            AMDGPU::IssueCost + getWidth(RI, Orig.getOperand(0)),
            Orig.getOperand(0).isEarlyClobber()};

  const MCInstrDesc &Desc = get(Def->Opcode);
  return {Def->SubReg, getRegClass(Desc, 0),
          AMDGPU::IssueCost + RI.getSubRegIdxSize(Def->SubReg) / 32,
          Desc.getOperandConstraint(0, MCOI::EARLY_CLOBBER) != -1,
          !isSMRD(Orig) &&
              any_of(Def->Inputs, std::mem_fn(&MachineOperand::isReg))};
}

void SIInstrInfo::reMaterialize(MachineBasicBlock &MBB,
                                MachineBasicBlock::iterator I, Register DestReg,
                                unsigned SubIdx, const MachineInstr &Orig,
                                const RematUse &Use) const {
  std::optional<RematDef> Def = findSlice(*this, Orig, Use);
  if (!Def) {
    TargetInstrInfo::reMaterialize(MBB, I, DestReg, SubIdx, Orig, Use);
    return;
  }

  MachineInstrBuilder New =
      BuildMI(MBB, I, Orig.getDebugLoc(), get(Def->Opcode))
          .addDef(DestReg, getUndefRegState(SubIdx), SubIdx)
          .add(Def->Inputs)
          .setMIFlags(Orig.getFlags());
  New->clearKillInfo();
  unsigned Bits = RI.getSubRegIdxSize(Def->SubReg);
  for (const MachineMemOperand *MMO : Orig.memoperands())
    New.addMemOperand(MBB.getParent()->getMachineMemOperand(
        MMO, RI.getSubRegIdxOffset(Def->SubReg) / 8, LLT::scalar(Bits)));
  ++NumNarrowed;
  NumDwordsSaved += getWidth(RI, Orig.getOperand(0)) - Bits / 32;
}

unsigned AMDGPU::getSpillCost(const SIInstrInfo &TII,
                              const TargetRegisterClass *RC, unsigned Dwords,
                              bool IsReload) {
  // An SGPR takes one v_readlane or v_writelane.
  if (SIRegisterInfo::isSGPRClass(RC))
    return Dwords;
  // Of the scratch instructions, only the flat ones take several dwords.
  const GCNSubtarget &ST = TII.getSubtarget();
  bool IsWide = ST.hasFlatScratchEnabled() &&
                (ST.hasGFX90AInsts() || !SIRegisterInfo::isAGPRClass(RC));
  unsigned Instrs = divideCeil(Dwords, IsWide ? 4 : 1);
  // The frames of all waves overflow the first cache. So a reload of one dword
  // takes the time of about 12 instructions that issue in four cycles, or 28
  // that issue in one. A quarter of that grows with its width. The second cache
  // takes stores at half the rate.
  unsigned Quarter = ST.getGeneration() < AMDGPUSubtarget::GFX10 ? 3 : 7;
  return Quarter * (3 * Instrs + Dwords) * (IsReload ? 1 : 2);
}
