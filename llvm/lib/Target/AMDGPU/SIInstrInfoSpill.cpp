//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Saves and restores whole dwords of a spill slot. These are the usual spill
/// pseudos, with the size of the part and its offset in the slot.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "llvm/CodeGen/RematUse.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<bool> EnableRestoreSlices(
    "amdgpu-restore-slices",
    cl::desc(
        "Save and restore only the lanes of a spilled value that are read"),
    cl::init(true), cl::Hidden);

/// WriteVMEM has this latency in the scheduling model for gfx6 to gfx9, where
/// an ALU instruction has 1.
static constexpr unsigned ScratchLatency = 80;

/// Return the class of \p Bits bits of a register of class \p RC.
static const TargetRegisterClass *getPartClass(const SIRegisterInfo &TRI,
                                               const TargetRegisterClass *RC,
                                               unsigned Bits) {
  if (TRI.isSGPRClass(RC))
    return TRI.getSGPRClassForBitWidth(Bits);
  if (TRI.isVectorSuperClass(RC))
    return TRI.getVectorSuperClassForBitWidth(Bits);
  return TRI.isAGPRClass(RC) ? TRI.getAGPRClassForBitWidth(Bits)
                             : TRI.getVGPRClassForBitWidth(Bits);
}

std::optional<SliceDef>
SIInstrInfo::getSpillSlice(const TargetRegisterClass *RC, unsigned Part) const {
  unsigned Bits = RI.getRegSizeInBits(*RC);
  std::optional<AMDGPU::DwordRange> Range =
      Part ? AMDGPU::getDwords(RI, Part) : AMDGPU::DwordRange{0, Bits / 32};
  if (!EnableRestoreSlices || Bits <= 32 || !Range)
    return std::nullopt;

  // An SGPR takes one v_readlane or v_writelane. Of the scratch instructions,
  // only the flat ones take several dwords.
  unsigned Cost = Range->Width * AMDGPU::IssueCost;
  if (!RI.isSGPRClass(RC)) {
    bool HasWideAccess = ST.hasFlatScratchEnabled() &&
                         (ST.hasGFX90AInsts() || !RI.isAGPRClass(RC));
    Cost = divideCeil(Range->Width, HasWideAccess ? 4 : 1) * ScratchLatency *
           AMDGPU::IssueCost;
  }
  const TargetRegisterClass *PartRC =
      Part ? getPartClass(RI, RC, 32 * Range->Width) : RC;
  if (!PartRC)
    return std::nullopt;
  return SliceDef{PartRC, Cost + Range->Width};
}

/// Return the class with which to spill \p Part of a slot from or to \p Reg.
static const TargetRegisterClass *getSpillClass(const SIRegisterInfo &TRI,
                                                const MachineBasicBlock &MBB,
                                                Register Reg, unsigned Part) {
  const TargetRegisterClass *RC =
      MBB.getParent()->getRegInfo().getRegClass(Reg);
  return Part ? getPartClass(TRI, RC, TRI.getSubRegIdxSize(Part)) : RC;
}

/// Make the new spill pseudo \p MI name \p SubIdx, and \p Part of its slot.
static void restrictTo(const SIInstrInfo &TII, MachineInstr &MI,
                       unsigned SubIdx, unsigned Part) {
  MachineOperand &Data = MI.getOperand(0);
  Data.setSubReg(SubIdx);
  Data.setIsUndef(SubIdx && Data.isDef());
  if (!Part)
    return;

  MachineFunction &MF = *MI.getMF();
  auto [First, Width] = *AMDGPU::getDwords(TII.getRegisterInfo(), Part);
  MI.setMemRefs(MF, MF.getMachineMemOperand(MI.memoperands().front(), 4 * First,
                                            LLT::scalar(32 * Width)));
  if (!TII.isSGPRSpill(MI))
    TII.getNamedOperand(MI, AMDGPU::OpName::offset)->setImm(4 * First);
  else if (First)
    MI.addOperand(MachineOperand::CreateImm(4 * First));
}

void SIInstrInfo::storeSliceToStackSlot(MachineBasicBlock &MBB,
                                        MachineBasicBlock::iterator MI,
                                        Register SrcReg, unsigned SubIdx,
                                        int FrameIndex, unsigned Part) const {
  storeRegToStackSlot(MBB, MI, SrcReg, /*isKill=*/false, FrameIndex,
                      getSpillClass(RI, MBB, SrcReg, Part), Register());
  restrictTo(*this, *std::prev(MI), SubIdx, Part);
}

void SIInstrInfo::loadSliceFromStackSlot(MachineBasicBlock &MBB,
                                         MachineBasicBlock::iterator MI,
                                         Register DestReg, unsigned SubIdx,
                                         int FrameIndex, unsigned Part) const {
  loadRegFromStackSlot(MBB, MI, DestReg, FrameIndex,
                       getSpillClass(RI, MBB, DestReg, Part), Register());
  restrictTo(*this, *std::prev(MI), SubIdx, Part);
}

unsigned SIInstrInfo::getSpillOffset(const MachineInstr &MI) const {
  if (!isSGPRSpill(MI))
    return getNamedOperand(MI, AMDGPU::OpName::offset)->getImm();
  unsigned OpNo = MI.getDesc().getNumOperands();
  return MI.getNumExplicitOperands() > OpNo ? MI.getOperand(OpNo).getImm() : 0;
}

LaneBitmask SIInstrInfo::getStackAccessLanes(const MachineInstr &MI) const {
  if (!isSpill(MI))
    return LaneBitmask::getAll();
  // A dword has two lanes.
  unsigned Lanes = RI.getRegSizeInBits(*getRegClass(MI.getDesc(), 0)) / 16;
  unsigned First = getSpillOffset(MI) / 2;
  if (First + Lanes > LaneBitmask::BitWidth)
    return LaneBitmask::getAll();
  return LaneBitmask(maskTrailingOnes<LaneBitmask::Type>(Lanes) << First);
}
