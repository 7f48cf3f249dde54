//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tuples can share registers where only one of them has live lanes, but a def
/// also writes the lanes that are dead. So a few wide registers that cannot be
/// spilled may fit nowhere, though little of them is read. Before it gives up,
/// the greedy allocator removes such lanes, however many instructions it takes,
/// and spills what keeps those registers from moving out of each other's way.
///
//===----------------------------------------------------------------------===//

#include "AllocationOrder.h"
#include "RegAllocGreedy.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

bool RAGreedy::tryDropDeadLanes(const LiveInterval &VirtReg,
                                SmallVectorImpl<Register> &NewVRegs) {
  if (tryNarrow(VirtReg, NewVRegs, /*SlotsAreSplit=*/true,
                /*IsLastResort=*/true))
    return true;

  SmallVector<SlotIndex, 8> Within;
  for (const LiveRange::Segment &Seg : VirtReg)
    for (SlotIndex Idx = Seg.start.getBaseIndex(); Idx < Seg.end;
         Idx = Indexes->getNextNonNullIndex(Idx))
      Within.push_back(Idx);

  // A copy that takes fewer lanes leaves more of a reload above it dead.
  RematSlicer Slicer(*MF, *LIS, VRM, this);
  bool Changed = false;
  for (SlotIndex Idx : reverse(Within))
    if (MachineInstr *MI = LIS->getInstructionFromIndex(Idx))
      Changed |= trimSplitCopy(*MI) || Slicer.splitReload(*MI);
  if (Changed)
    NewVRegs.push_back(VirtReg.reg());
  return Changed;
}

/// Empty the interval of \p VirtReg, which no operand names any more.
void RAGreedy::retire(const LiveInterval &VirtReg) {
  aboutToRemoveInterval(VirtReg);
  LiveInterval &LI = LIS->getInterval(VirtReg.reg());
  LI.clear();
  LI.clearSubRanges();
}

/// If \p VirtReg is a split copy or a reload of the only subregister that is
/// read, replace it with a register of that size. The copy is then seldom free.
bool RAGreedy::tryLeaveTuple(const LiveInterval &VirtReg,
                             SmallVectorImpl<Register> &NewVRegs) {
  Register Reg = VirtReg.reg();
  MachineOperand *Def = MRI->getOneDef(Reg);
  if (!Def || !Def->getSubReg() || !VRM->getPreSplitReg(Reg))
    return false;
  int FI;
  const MachineInstr &MI = *Def->getParent();
  if (!(MI.isCopy() && MI.getFlag(MachineInstr::LRSplit)) &&
      !TII->isLoadFromStackSlot(MI, FI))
    return false;
  unsigned SubReg = Def->getSubReg();
  const TargetRegisterClass *RC =
      TRI->getSubRegisterClass(MRI->getRegClass(Reg), SubReg);
  if (!RC || !RC->isAllocatable() ||
      any_of(MRI->reg_nodbg_operands(Reg), [&](const MachineOperand &MO) {
        return MO.getSubReg() != SubReg || MO.getParent()->isBundled();
      }))
    return false;

  Register Narrow = MRI->cloneVirtualRegister(Reg);
  MRI->setRegClass(Narrow, RC);
  VRM->grow();
  LRE_DidNarrowVirtReg(Reg, TRI->getSubRegIndexLaneMask(SubReg), Narrow,
                       SubReg);
  Def->setIsUndef(false);
  for (MachineOperand &MO : make_early_inc_range(MRI->reg_operands(Reg))) {
    MO.setReg(MO.getSubReg() == SubReg ? Narrow : Register());
    MO.setSubReg(0);
  }

  LiveInterval &NarrowLI = LIS->createAndComputeVirtRegInterval(Narrow);
  if (!VirtReg.isSpillable())
    NarrowLI.markNotSpillable();
  VRAI->calculateSpillWeightAndHint(NarrowLI);
  ExtraInfo->setStage(Narrow, ExtraInfo->getStage(Reg));
  NewVRegs.push_back(Narrow);
  retire(VirtReg);
  return true;
}

/// Spill \p LI, which is assigned or still in the queue.
void RAGreedy::spillOther(const LiveInterval &LI,
                          SmallVectorImpl<Register> &NewVRegs) {
  if (VRM->hasPhys(LI.reg()))
    Matrix->unassign(LI);
  auto Order = AllocationOrder::create(LI.reg(), *VRM, RegClassInfo, Matrix);
  SmallVector<Register, 4> Products;
  spill(LI, Order, Products);
  append_range(NewVRegs, Products);
}

/// Recoloring gives up if it would have to split an interference, or to spill
/// more than one. Spill all that could be in the way of \p VirtReg.
bool RAGreedy::trySpillInterferences(const LiveInterval &VirtReg,
                                     SmallVectorImpl<Register> &NewVRegs) {
  Matrix->invalidateVirtRegs();
  SmallSetVector<Register, 8> Interferences;
  for (MCRegister PhysReg :
       RegClassInfo.getOrder(MRI->getRegClass(VirtReg.reg())))
    for (MCRegUnit Unit : TRI->regunits(PhysReg))
      for (const LiveInterval *LI :
           Matrix->query(VirtReg, Unit).interferingVRegs())
        if (LI->isSpillable() && ExtraInfo->getStage(*LI) < RS_Done)
          Interferences.insert(LI->reg());
  if (Interferences.empty())
    return false;

  NewVRegs.push_back(VirtReg.reg());
  // Spilling one may erase or shrink a later one.
  for (Register Reg : Interferences)
    if (VRM->hasPhys(Reg))
      spillOther(LIS->getInterval(Reg), NewVRegs);
  return true;
}

/// If \p VirtReg is a split copy that is only made to be saved, save its source
/// instead, and spill that. A slot that they share then needs no save here.
bool RAGreedy::trySpillSource(const LiveInterval &VirtReg,
                              SmallVectorImpl<Register> &NewVRegs) {
  Register Reg = VirtReg.reg();
  MachineInstr *Save = MRI->getOneNonDBGUser(Reg);
  int FI;
  if (!Save || !VirtReg.containsOneValue() ||
      TII->isStoreToStackSlot(*Save, FI) != Reg ||
      Save->findRegisterUseOperand(Reg, TRI)->getSubReg())
    return false;
  MachineInstr *Copy = LIS->getInstructionFromIndex(VirtReg.beginIndex());
  if (!Copy || LiveRangeEdit::getSplitCopyDest(*Copy) != Reg ||
      next_nodbg(MachineBasicBlock::iterator(Copy), Copy->getParent()->end()) !=
          MachineBasicBlock::iterator(Save))
    return false;
  const LiveInterval &Source = LIS->getInterval(Copy->getOperand(1).getReg());
  if (!Source.isSpillable() || ExtraInfo->getStage(Source) >= RS_Done ||
      MRI->getRegClass(Source.reg()) != MRI->getRegClass(Reg))
    return false;

  // At the index of the copy, the save is within the range of the source.
  Save->substituteRegister(Reg, Source.reg(), 0, *TRI);
  Save->clearKillInfo();
  LIS->RemoveMachineInstrFromMaps(*Save);
  LIS->ReplaceMachineInstrInMaps(*Copy, *Save);
  Copy->eraseFromParent();
  retire(VirtReg);
  spillOther(Source, NewVRegs);
  return true;
}

/// \p VirtReg fits nowhere. Return true if something has changed, and
/// \p NewVRegs has the registers that need another try.
bool RAGreedy::tryLastResort(const LiveInterval &VirtReg,
                             SmallVectorImpl<Register> &NewVRegs) {
  if (!TII->enableRematSlices() || MF->getProperties().hasFailedRegAlloc())
    return false;
  return tryDropDeadLanes(VirtReg, NewVRegs) ||
         trySpillInterferences(VirtReg, NewVRegs) ||
         tryLeaveTuple(VirtReg, NewVRegs) || trySpillSource(VirtReg, NewVRegs);
}
