//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Offers and emits the defs that compute a part of another one's result.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/RematUse.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

#define DEBUG_TYPE "amdgpu-remat"

STATISTIC(NumNarrowed, "Number of narrowed defs");
STATISTIC(NumDwordsSaved, "Number of dwords saved by narrowing defs");

static cl::opt<bool> EnableRematSlices(
    "amdgpu-remat-slices",
    cl::desc("Rematerialize only the lanes of a value that are read"),
    cl::init(true), cl::Hidden);

static unsigned getResultWidth(const SIRegisterInfo &TRI,
                               const MachineInstr &MI) {
  const MachineOperand &Def = MI.getOperand(0);
  return divideCeil(
      Def.getSubReg()
          ? TRI.getSubRegIdxSize(Def.getSubReg())
          : TRI.getRegSizeInBits(Def.getReg(), MI.getMF()->getRegInfo())
                .getFixedValue(),
      32);
}

static std::optional<AMDGPU::RematDef>
getDef(const SIInstrInfo &TII, const MachineInstr &Orig, unsigned Part) {
  // Extra implicit operands mean something that a new instruction would lose.
  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  std::optional<AMDGPU::DwordRange> Range = AMDGPU::getDwords(TRI, Part);
  if (!EnableRematSlices || !Range ||
      Orig.getNumImplicitOperands() != Orig.getDesc().implicit_uses().size())
    return std::nullopt;
  if (SIInstrInfo::isSMRD(Orig))
    return AMDGPU::narrowScalarLoad(TII, Orig, Range->First, Range->Width);
  if (getResultWidth(TRI, Orig) != 2)
    return std::nullopt;
  return AMDGPU::narrowToHalf(TII, Orig, Part);
}

bool SIInstrInfo::enableRematSlices() const { return EnableRematSlices; }

std::optional<SliceDef> SIInstrInfo::getSliceDef(const MachineInstr &Orig,
                                                 unsigned Part) const {
  if (!Part)
    return SliceDef{Orig.getRegClassConstraint(0, this, &RI),
                    AMDGPU::IssueCost + getResultWidth(RI, Orig),
                    Orig.getOperand(0).isEarlyClobber()};

  std::optional<AMDGPU::RematDef> Def = getDef(*this, Orig, Part);
  if (!Def)
    return std::nullopt;
  const MCInstrDesc &Desc = get(Def->Opcode);
  return SliceDef{getRegClass(Desc, 0),
                  AMDGPU::IssueCost + RI.getSubRegIdxSize(Part) / 32,
                  Desc.getOperandConstraint(0, MCOI::EARLY_CLOBBER) != -1,
                  !isSMRD(Orig) && any_of(Def->Sources,
                                          std::mem_fn(&MachineOperand::isReg))};
}

void SIInstrInfo::reMaterialize(MachineBasicBlock &MBB,
                                MachineBasicBlock::iterator I, Register DestReg,
                                unsigned SubIdx, const MachineInstr &Orig,
                                unsigned Part, const RematUse &Use) const {
  if (!Part) {
    TargetInstrInfo::reMaterialize(MBB, I, DestReg, SubIdx, Orig, Part, Use);
    return;
  }

  std::optional<AMDGPU::RematDef> Def = getDef(*this, Orig, Part);
  assert(Def && "Not a slice that getSliceDef offers");
  MachineInstrBuilder New =
      BuildMI(MBB, I, Orig.getDebugLoc(), get(Def->Opcode))
          .addDef(DestReg, getUndefRegState(SubIdx), SubIdx)
          .add(Def->Sources)
          .setMIFlags(Orig.getFlags());
  New->clearKillInfo();
  auto [First, Width] = *AMDGPU::getDwords(RI, Part);
  for (const MachineMemOperand *MMO : Orig.memoperands())
    New.addMemOperand(MBB.getParent()->getMachineMemOperand(
        MMO, 4 * First, LLT::scalar(32 * Width)));

  // Of the slices for one use, that of its last lane stands for the whole def.
  ++NumNarrowed;
  if (Use.Lanes.any() && (RI.getSubRegIndexLaneMask(Part) &
                          LaneBitmask::getLane(Use.Lanes.getHighestLane()))
                             .any())
    NumDwordsSaved += getResultWidth(RI, Orig);
  NumDwordsSaved -= Width;
}
