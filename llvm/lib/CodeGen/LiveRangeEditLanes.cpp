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
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/RematSlicer.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

bool LiveRangeEdit::hasDeadLanes(const LiveInterval &LI) {
  return any_of(LI.subranges(), [](const LiveInterval::SubRange &SR) {
    return any_of(SR,
                  [](const LiveRange::Segment &S) { return S.end.isDead(); });
  });
}

void LiveRangeEdit::refineToUses(LiveInterval &LI) {
  const TargetRegisterInfo &TRI = TII.getRegisterInfo();
  for (const MachineOperand &MO : MRI.use_nodbg_operands(LI.reg())) {
    if (!MO.getSubReg() || !MO.readsReg())
      continue;
    if (!LI.hasSubRanges())
      LI.createSubRangeFrom(LIS.getVNInfoAllocator(),
                            MRI.getMaxLaneMaskForVReg(LI.reg()), LI);
    LI.refineSubRanges(
        LIS.getVNInfoAllocator(), TRI.getSubRegIndexLaneMask(MO.getSubReg()),
        [](LiveInterval::SubRange &) {}, *LIS.getSlotIndexes(), TRI);
  }
}

/// Replace the split copy \p Copy with one of just \p Lanes, if that is safe.
bool LiveRangeEdit::narrowCopy(MachineInstr &Copy, LaneBitmask Lanes) {
  const TargetRegisterInfo &TRI = TII.getRegisterInfo();
  Register Dst = Copy.getOperand(0).getReg(), Src = Copy.getOperand(1).getReg();
  const LiveInterval &SrcLI = LIS.getInterval(Src);
  const TargetRegisterClass *RC =
      TRI.getCommonSubClass(MRI.getRegClass(Dst), MRI.getRegClass(Src));

  // No copy of the bundle may read only undefined lanes. And the lanes must be
  // fit to be spilled alone, in case the destination is spilled.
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
  return true;
}

/// Siblings rematerialize from the defs of the original register. If \p MI is
/// one, leave them a dead clone of it, like a def that has lost all its
/// readers.
void LiveRangeEdit::keepOriginalDef(MachineInstr &MI) {
  Register Reg = MI.getOperand(0).getReg();
  LiveInterval &OrigLI = LIS.getInterval(VRM->getOriginal(Reg));
  const VNInfo *VNI = OrigLI.Query(LIS.getInstructionIndex(MI)).valueDefined();
  if (!VNI || OrigLI.reg() == Reg)
    return;

  Register Dummy = createEmptyIntervalFrom(Reg, false).reg();
  pop_back();
  TII.reMaterialize(*MI.getParent(), MI, Dummy, 0, MI);
  MachineInstr &Clone = *MI.getPrevNode();
  Clone.clearKillInfo();
  Clone.setRegisterDefReadUndef(Dummy);
  SlotIndex Old = VNI->def;
  SlotIndex New =
      LIS.InsertMachineInstrInMaps(Clone).getRegSlot(Old.isEarlyClobber());
  LIS.recomputeVirtRegInterval(LIS.getInterval(Dummy));
  DeadRemats->insert(&Clone);

  auto MoveDef = [&](LiveRange &LR) {
    LiveRange::iterator S = LR.find(Old);
    if (S == LR.end() || S->valno->def != Old)
      return;
    S->start = S->valno->def = New;
    if (S != LR.begin())
      std::prev(S)->end = std::min(std::prev(S)->end, New);
  };
  MoveDef(OrigLI);
  for_each(OrigLI.subranges(), MoveDef);
}

/// If \p MI is rematerializable or a reload, let it write only \p Live, or at
/// least less than \p Written.
void LiveRangeEdit::narrowDef(MachineInstr &MI, LaneBitmask Written,
                              LaneBitmask Live) {
  int FI;
  bool IsReload = !MI.isBundled() && TII.isLoadFromStackSlot(MI, FI) &&
                  MI.getMF()->getFrameInfo().isSpillSlotObjectIndex(FI);
  // A register that is narrower than the slot has its lanes elsewhere.
  if (IsReload ? TII.getStackAccessLanes(MI) != Written
               : !isRematSource(MI) || MI.isImplicitDef())
    return;

  // Other lanes pass through the def, so it stays as one that emits no code.
  Register Reg = MI.getOperand(0).getReg();
  if (Live.none()) {
    if (!IsReload)
      keepOriginalDef(MI);
    reduceToLiveness(MI);
    if (TheDelegate)
      TheDelegate->LRE_DidLoseLanes(Reg, Written);
    return;
  }

  RematSource Source{&MI, MI.getOperand(0).getSubReg(), Live};
  if (IsReload)
    Source.Slot = FI;
  const TargetRegisterClass *RC = MRI.getRegClass(Reg);
  RematPlanner Planner(TII, RC, nullptr, /*MaySplit=*/false);
  std::optional<RematDest> Dest = Planner.planInPlace(Source);
  if (!Dest || Dest->RC != RC || Planner.getLanes(Dest->Pieces) == Written)
    return;
  if (!IsReload)
    keepOriginalDef(MI);
  RematSlicer(*MI.getMF(), LIS, VRM, TheDelegate).replace(MI, *Dest);
}

void LiveRangeEdit::narrowDefs(LiveInterval &LI, ToShrinkSet &ToShrink) {
  if (!hasDeadLanes(LI))
    return;
  SmallVector<MachineInstr *, 8> Defs;
  for (const VNInfo *VNI : LI.vnis())
    if (!VNI->isUnused() && !VNI->isPHIDef() &&
        LI.liveAt(VNI->def.getDeadSlot()))
      Defs.push_back(LIS.getInstructionFromIndex(VNI->def));

  Register Reg = LI.reg();
  const TargetRegisterInfo &TRI = TII.getRegisterInfo();
  for (MachineInstr *MI : Defs) {
    SlotIndex Idx = LIS.getInstructionIndex(*MI);
    LaneBitmask Written =
        AnalyzeVirtRegLanesInBundle(*MI, Reg, MRI, TRI).second &
        MRI.getMaxLaneMaskForVReg(Reg);
    LaneBitmask Live = Written & LI.getLiveLanesAt(Idx.getDeadSlot());
    if (Live == Written)
      continue;
    if (getSplitCopyDest(*MI) != Reg) {
      narrowDef(*MI, Written, Live);
      continue;
    }

    LiveInterval &SrcLI = LIS.getInterval(MI->getOperand(1).getReg());
    if (Live.none() || !narrowCopy(*MI, Live))
      continue;
    ToShrink.insert(&SrcLI);
    if (TheDelegate)
      TheDelegate->LRE_DidLoseLanes(Reg, Written & ~Live);
    LI.refineSubRanges(
        LIS.getVNInfoAllocator(), Written & ~Live,
        [&](LiveInterval::SubRange &SR) {
          if (VNInfo *VNI = SR.Query(Idx).valueDefined())
            SR.removeValNo(VNI);
        },
        *LIS.getSlotIndexes(), TRI);
    LI.removeEmptySubRanges();
  }
}
