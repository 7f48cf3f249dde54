//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A split copy takes all lanes that were live when it was made. If their
/// readers are later served by a reload or a rematerialization, the copy still
/// keeps them alive in its source, which is then saved and restored for
/// nothing. This removes such lanes from the copies.
///
//===----------------------------------------------------------------------===//

#include "RegAllocGreedy.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

/// Replace the split copy \p Copy with a bundle that copies \p SubRegs.
static void replaceCopy(MachineInstr &Copy, ArrayRef<unsigned> SubRegs,
                        LiveIntervals &LIS) {
  MachineInstr *First = nullptr;
  for (unsigned SubReg : SubRegs) {
    MachineInstr *New =
        BuildMI(*Copy.getParent(), MachineBasicBlock::iterator(Copy),
                Copy.getDebugLoc(), Copy.getDesc())
            .addDef(Copy.getOperand(0).getReg(),
                    First ? RegState::InternalRead : RegState::Undef, SubReg)
            .addReg(Copy.getOperand(1).getReg(), {}, SubReg)
            .setMIFlag(MachineInstr::LRSplit);
    if (First)
      New->bundleWithPred();
    else
      First = New;
  }
  LIS.ReplaceMachineInstrInMaps(Copy, *First);
  Copy.eraseFromParent();
}

/// If \p Copy is a split copy of lanes that are dead, leave those out and
/// return its source.
Register RAGreedy::trimSplitCopy(MachineInstr &Copy) {
  Register Dst = LiveRangeEdit::getSplitCopyDest(Copy);
  if (!Dst)
    return Register();
  Register Src = Copy.getOperand(1).getReg();
  if (Src == Dst)
    return Register();

  LiveInterval &DstLI = LIS->getInterval(Dst), &SrcLI = LIS->getInterval(Src);
  SlotIndex Idx = LIS->getInstructionIndex(Copy);
  LaneBitmask Copied =
      AnalyzeVirtRegLanesInBundle(Copy, Dst, *MRI, *TRI).second &
      MRI->getMaxLaneMaskForVReg(Dst);
  LaneBitmask Kept = Copied & DstLI.getLiveLanesAt(Idx.getDeadSlot());
  // A part of the copy must not be left reading only undefined lanes.
  if (Kept == Copied || Kept.none() || !SrcLI.hasSubRanges() ||
      (Kept & ~SrcLI.getLiveLanesAt(Idx)).any())
    return Register();
  const TargetRegisterClass *RC =
      TRI->getCommonSubClass(MRI->getRegClass(Dst), MRI->getRegClass(Src));
  SmallVector<unsigned, 8> SubRegs;
  if (!RC || !TRI->getCoveringSubRegIndexes(RC, Kept, SubRegs))
    return Register();

  SmallVector<std::pair<const LiveInterval *, MCRegister>, 2> Assigned;
  for (const LiveInterval *LI : {&DstLI, &SrcLI}) {
    if (MCRegister PhysReg = VRM->getPhys(LI->reg())) {
      Assigned.emplace_back(LI, PhysReg);
      Matrix->unassign(*LI);
    }
  }
  replaceCopy(Copy, SubRegs, *LIS);

  for (LiveInterval::SubRange &SR : DstLI.subranges())
    if (!SR.liveAt(Idx.getDeadSlot()))
      if (VNInfo *Dead = SR.getVNInfoAt(Idx.getRegSlot()))
        SR.removeValNo(Dead);
  DstLI.removeEmptySubRanges();

  SrcLI.refineSubRanges(
      LIS->getVNInfoAllocator(), Kept, [](LiveInterval::SubRange &) {},
      *Indexes, *TRI);
  // Any part of a refined subrange may lack the reader that the whole ended at.
  for (LiveInterval::SubRange &SR : SrcLI.subranges())
    LIS->shrinkToUses(SR, Src);
  SrcLI.removeEmptySubRanges();

  for (auto [LI, PhysReg] : Assigned)
    Matrix->assign(*LI, PhysReg);
  LRE_DidNarrowVirtReg(Dst, ~Copied | Kept, Dst, 0);
  // A reload of the source may go on to leave out the lanes that are now dead.
  if (SrcLI.containsOneValue())
    LRE_DidNarrowVirtReg(
        Src, SrcLI.getLiveLanesAt(SrcLI.beginIndex().getDeadSlot()), Src, 0);
  return Src;
}

void RAGreedy::trimSplitCopies() {
  if (!TII->enableRematSlices() || MF->getProperties().hasFailedRegAlloc())
    return;

  SmallSetVector<Register, 16> Worklist;
  for (unsigned I = 0, E = MRI->getNumVirtRegs(); I != E; ++I) {
    Register Reg = Register::index2VirtReg(I);
    if (VRM->hasPhys(Reg) && !MRI->reg_nodbg_empty(Reg) &&
        LIS->getInterval(Reg).hasSubRanges())
      Worklist.insert(Reg);
  }
  while (!Worklist.empty()) {
    const LiveInterval &LI = LIS->getInterval(Worklist.pop_back_val());
    for (const VNInfo *VNI : LI.vnis())
      if (!VNI->isUnused() && !VNI->isPHIDef())
        if (Register Src =
                trimSplitCopy(*LIS->getInstructionFromIndex(VNI->def)))
          Worklist.insert(Src);
  }
}
