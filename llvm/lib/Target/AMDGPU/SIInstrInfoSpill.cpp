//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Spills and reloads whole dwords of a spill slot. These are the usual spill
/// pseudos, with the size of the part and its offset in the slot.
///
//===----------------------------------------------------------------------===//

#include "GCNSubtarget.h"
#include "MCTargetDesc/AMDGPUMCTargetDesc.h"
#include "SIInstrInfo.h"
#include "SIRematDef.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<bool> EnableRestoreSlices(
    "amdgpu-restore-slices",
    cl::desc(
        "Spill and reload only the lanes of a spilled value that are read"),
    cl::init(true), cl::Hidden);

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
SIInstrInfo::getSpillSlice(const TargetRegisterClass *RC,
                           unsigned SlotIdx) const {
  unsigned Total = RI.getRegSizeInBits(*RC);
  unsigned Bits = SlotIdx ? RI.getSubRegIdxSize(SlotIdx) : Total;
  if (!EnableRestoreSlices || Total <= 32 || Bits % 32 ||
      (SlotIdx && RI.getSubRegIdxOffset(SlotIdx) % 32))
    return std::nullopt;

  unsigned Width = Bits / 32;
  unsigned Cost = AMDGPU::IssueCost *
                  AMDGPU::getSpillCost(*this, RC, Width, /*IsReload=*/true);
  const TargetRegisterClass *PartRC = SlotIdx ? getPartClass(RI, RC, Bits) : RC;
  if (!PartRC)
    return std::nullopt;
  return SliceDef{SlotIdx, PartRC, Cost + Width};
}

/// Return the class with which to spill \p SlotIdx of a slot from or to \p Reg.
static const TargetRegisterClass *getSpillClass(const SIRegisterInfo &TRI,
                                                const MachineBasicBlock &MBB,
                                                Register Reg,
                                                unsigned SlotIdx) {
  const TargetRegisterClass *RC =
      MBB.getParent()->getRegInfo().getRegClass(Reg);
  return SlotIdx ? getPartClass(TRI, RC, TRI.getSubRegIdxSize(SlotIdx)) : RC;
}

/// Make the new spill pseudo \p MI name \p SubIdx, and \p SlotIdx of its slot.
static void restrictTo(const SIInstrInfo &TII, MachineInstr &MI,
                       unsigned SubIdx, unsigned SlotIdx) {
  MachineOperand &Data = MI.getOperand(0);
  Data.setSubReg(SubIdx);
  Data.setIsUndef(SubIdx && Data.isDef());
  if (!SlotIdx)
    return;

  MachineFunction &MF = *MI.getMF();
  const SIRegisterInfo &TRI = TII.getRegisterInfo();
  unsigned Offset = TRI.getSubRegIdxOffset(SlotIdx) / 8;
  MI.setMemRefs(
      MF, MF.getMachineMemOperand(MI.memoperands().front(), Offset,
                                  LLT::scalar(TRI.getSubRegIdxSize(SlotIdx))));
  if (!TII.isSGPRSpill(MI))
    TII.getNamedOperand(MI, AMDGPU::OpName::offset)->setImm(Offset);
  else if (Offset)
    MI.addOperand(MachineOperand::CreateImm(Offset));
}

void SIInstrInfo::storeSliceToStackSlot(MachineBasicBlock &MBB,
                                        MachineBasicBlock::iterator MI,
                                        Register SrcReg, unsigned SubIdx,
                                        int FrameIndex,
                                        unsigned SlotIdx) const {
  storeRegToStackSlot(MBB, MI, SrcReg, /*isKill=*/false, FrameIndex,
                      getSpillClass(RI, MBB, SrcReg, SlotIdx), Register());
  restrictTo(*this, *std::prev(MI), SubIdx, SlotIdx);
}

void SIInstrInfo::loadSliceFromStackSlot(MachineBasicBlock &MBB,
                                         MachineBasicBlock::iterator MI,
                                         Register DestReg, unsigned SubIdx,
                                         int FrameIndex,
                                         unsigned SlotIdx) const {
  loadRegFromStackSlot(MBB, MI, DestReg, FrameIndex,
                       getSpillClass(RI, MBB, DestReg, SlotIdx), Register());
  restrictTo(*this, *std::prev(MI), SubIdx, SlotIdx);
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
