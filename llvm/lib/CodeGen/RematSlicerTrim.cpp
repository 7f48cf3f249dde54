//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes a def stop writing lanes that have died, because splitting or spilling
/// has taken their readers away:
///
///   %1 = COPY %0                    undef %1.sub2 = COPY %0.sub2
///   USE %1.sub2               =>    USE %1.sub2
///
//===----------------------------------------------------------------------===//

#include "RematPlan.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

#define DEBUG_TYPE "regalloc"

STATISTIC(NumTrimmedCopies, "Number of split copies that lost dead lanes");

bool RematSlicer::hasDeadLanes(const LiveInterval &LI) {
  return any_of(LI.subranges(), [](const LiveInterval::SubRange &SR) {
    return any_of(SR,
                  [](const LiveRange::Segment &S) { return S.end.isDead(); });
  });
}

/// Record that the def at \p Def no longer writes the dead \p Lanes of \p LI.
void RematSlicer::forgetLanes(LiveInterval &LI, SlotIndex Def,
                              LaneBitmask Lanes) {
  if (TheDelegate) {
    TheDelegate->LRE_WillShrinkVirtReg(LI.reg());
    TheDelegate->LRE_DidNarrowVirtReg(LI.reg(), ~Lanes, LI.reg(), 0);
  }
  LI.refineSubRanges(
      LIS.getVNInfoAllocator(), Lanes,
      [&](LiveInterval::SubRange &SR) {
        if (VNInfo *VNI = SR.Query(Def).valueDefined())
          SR.removeValNo(VNI);
      },
      *LIS.getSlotIndexes(), TRI);
  LI.removeEmptySubRanges();
}

/// Replace the split copy \p Copy with one of just \p Lanes, if that is safe.
bool RematSlicer::trimCopy(MachineInstr &Copy, LaneBitmask Lanes) {
  Register Dst = Copy.getOperand(0).getReg(), Src = Copy.getOperand(1).getReg();
  const LiveInterval &SrcLI = LIS.getInterval(Src);
  const TargetRegisterClass *RC =
      TRI.getCommonSubClass(MRI.getRegClass(Dst), MRI.getRegClass(Src));

  // No copy of the bundle may read only undefined lanes. And the lanes must be
  // fit to be saved alone, in case the destination is spilled.
  SmallVector<unsigned, 8> SubRegs;
  if (Src == Dst || !RC ||
      (Lanes & ~SrcLI.getLiveLanesAt(LIS.getInstructionIndex(Copy))).any() ||
      !TRI.getCoveringSubRegIndexes(RC, Lanes, SubRegs) ||
      !all_of(SubRegs,
              [&](unsigned SubReg) { return TII.getSpillSlice(RC, SubReg); }))
    return false;

  MachineInstr *First = nullptr;
  for (unsigned SubReg : SubRegs) {
    MachineInstr *New =
        BuildMI(*Copy.getParent(), MachineBasicBlock::iterator(Copy),
                Copy.getDebugLoc(), Copy.getDesc())
            .addDef(Dst, First ? RegState::InternalRead : RegState::Undef,
                    SubReg)
            .addReg(Src, {}, SubReg)
            .setMIFlag(MachineInstr::LRSplit);
    if (First)
      New->bundleWithPred();
    else
      First = New;
  }
  LIS.ReplaceMachineInstrInMaps(Copy, *First);
  Copy.eraseFromParent();
  ++NumTrimmedCopies;
  return true;
}

bool RematSlicer::trimDef(LiveInterval &LI, MachineInstr &MI, bool IsFinal) {
  Register Reg = LI.reg();
  const TargetRegisterClass *RC = MRI.getRegClass(Reg);
  SlotIndex Idx = LIS.getInstructionIndex(MI);
  LaneBitmask Written =
      AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second & RC->getLaneMask();
  LaneBitmask Live = Written & LI.getLiveLanesAt(Idx.getDeadSlot());
  if (Live == Written)
    return false;

  if (LiveRangeEdit::getSplitCopyDest(MI) == Reg) {
    if (IsFinal || Live.none() || !trimCopy(MI, Live))
      return false;
    forgetLanes(LI, Idx, Written & ~Live);
    return true;
  }

  std::optional<RematSource> Source = getReplaceable(MI);
  if (!Source || MI.isImplicitDef())
    return false;

  // Other lanes may pass through the def, so it stays as one that emits no
  // code.
  if (Live.none()) {
    LiveRangeEdit::reduceToLiveness(MI);
    if (TheDelegate)
      TheDelegate->LRE_DidNarrowVirtReg(Reg, ~Written, Reg, 0);
    return true;
  }

  Source->Lanes = Live;
  RematPlanner Planner(TII, RC);
  Planner.MaySplit = Source->Slot && !IsFinal;
  std::optional<RematDest> Dest = Planner.planInPlace(*Source);
  if (!Dest || Dest->RC != RC || Planner.getLanes(Dest->Pieces) == Written)
    return false;
  if (Dest->Pieces.size() > 1) {
    redefine(MI, *Dest);
    return true;
  }

  // The result keeps its range, so it may share a register with a source.
  const RematPiece &Piece = Dest->Pieces.front();
  const MachineOperand &Def = MI.getOperand(0);
  if (Piece.Def.IsEarlyClobber && !Def.isEarlyClobber())
    return false;
  MachineInstr &New = emit(Piece, Reg, Piece.SubReg, MI);
  New.getOperand(0).setIsUndef(!Def.readsReg());
  New.getOperand(0).setIsEarlyClobber(Def.isEarlyClobber());
  replace(MI, New);
  forgetLanes(LI, Idx, Written & ~Planner.getLanes(Piece));
  return true;
}

void RematSlicer::trimDeadLanes(LiveInterval &LI, LiveRegMatrix &Matrix) {
  if (!hasDeadLanes(LI))
    return;
  MCRegister PhysReg = VRM->getPhys(LI.reg());
  Matrix.unassign(LI);
  for (const VNInfo *VNI : LI.vnis())
    if (!VNI->isUnused() && !VNI->isPHIDef())
      trimDef(LI, *LIS.getInstructionFromIndex(VNI->def), /*IsFinal=*/true);
  Matrix.assign(LI, PhysReg);
}
