//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "llvm/CodeGen/RematSlicer.h"
#include "RematPlan.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

#define DEBUG_TYPE "regalloc"

RematSlicer::RematSlicer(MachineFunction &MF, LiveIntervals &LIS,
                         VirtRegMap *VRM, LiveRangeEdit::Delegate *Delegate)
    : MRI(MF.getRegInfo()), TII(*MF.getSubtarget().getInstrInfo()),
      TRI(TII.getRegisterInfo()), LIS(LIS), VRM(VRM), TheDelegate(Delegate) {}

/// A slice may read less of an input than anything did before. The passes
/// before allocation count on subranges that are as fine as the operands.
void RematSlicer::refineInputs(const MachineInstr &MI) {
  for (const MachineOperand &MO : MI.all_uses()) {
    if (!MO.getSubReg())
      continue;
    LiveInterval &LI = LIS.getInterval(MO.getReg());
    LI.refineSubRanges(
        LIS.getVNInfoAllocator(), TRI.getSubRegIndexLaneMask(MO.getSubReg()),
        [](LiveInterval::SubRange &) {}, *LIS.getSlotIndexes(), TRI);
    // Some of the lanes may be undefined.
    LI.removeEmptySubRanges();
  }
}

/// Insert and index the defs of \p Dest, which write \p Reg.
void RematSlicer::emit(const RematDest &Dest, Register Reg,
                       MachineInstr &Before) {
  MachineBasicBlock &MBB = *Before.getParent();
  for (const RematPiece &Piece : Dest.Pieces) {
    const RematSource &Source = Piece.Source;
    unsigned SubReg = *getRelativeSubReg(TRI, Dest.SubReg, Piece.SubReg);
    if (Source.Slot)
      TII.loadSliceFromStackSlot(MBB, Before, Reg, SubReg, *Source.Slot,
                                 Piece.SubReg);
    else
      TII.reMaterialize(MBB, Before, Reg, SubReg, *Source.MI, Piece.Use);

    // A clone still has the subregister and the flags of the original's def.
    MachineInstr &New = *Before.getPrevNode();
    MachineOperand &Def = New.getOperand(0);
    Def.setSubReg(SubReg);
    Def.setIsUndef(SubReg && &Piece == Dest.Pieces.begin());
    Def.setIsDead(false);
    // A load can fault or stall, which should be blamed on its own line.
    if (!New.mayLoad())
      New.setDebugLoc(Before.getDebugLoc());
    LIS.InsertMachineInstrInMaps(New);
    if (!VRM && Piece.Def.NarrowsInputs)
      refineInputs(New);
    LLVM_DEBUG(dbgs() << "\tslice: " << New);
  }
}

/// Give the place of \p MI to the slice before it, since the ranges of their
/// inputs may end there.
void RematSlicer::eraseReplaced(MachineInstr &MI) {
  MachineInstr &Last = *MI.getPrevNode();
  LIS.RemoveMachineInstrFromMaps(Last);
  LIS.ReplaceMachineInstrInMaps(MI, Last);
  MI.eraseFromParent();
}

/// \p Reg stands for the part \p SubReg of the register of \p MO. If that
/// contains what \p MO names, make it name \p Reg.
bool RematSlicer::tryRewrite(MachineOperand &MO, Register Reg,
                             unsigned SubReg) const {
  std::optional<unsigned> Relative =
      getRelativeSubReg(TRI, SubReg, MO.getSubReg());
  if (!Relative)
    return false;
  // The class was chosen without regard to debug uses.
  if (MO.isDebug() && *Relative &&
      !TRI.isSubRegValidForRegClass(MRI.getRegClass(Reg), *Relative))
    return false;
  MO.setReg(Reg);
  MO.setSubReg(*Relative);
  return true;
}

SmallVector<Register, 2> RematSlicer::serve(ArrayRef<RematDest> Dests,
                                            ArrayRef<MachineOperand *> Operands,
                                            MachineInstr &MI) {
  Register Wide = Operands.front()->getReg();
  SmallVector<Register, 2> NewRegs;
  for (const RematDest &Dest : Dests) {
    // Cloning keeps the flags that the target has put on the register.
    Register Reg = NewRegs.emplace_back(MRI.cloneVirtualRegister(Wide));
    MRI.setRegClass(Reg, Dest.RC);
    if (VRM) {
      VRM->grow();
      if (!Dest.SubReg)
        VRM->setIsSplitFromReg(Reg, VRM->getOriginal(Wide));
    }
    emit(Dest, Reg, MI);
  }
  for (MachineOperand *MO : Operands) {
    for (auto [Dest, Reg] : zip_equal(Dests, NewRegs)) {
      if (!tryRewrite(*MO, Reg, Dest.SubReg))
        continue;
      // Only what has just been emitted can pass through a subregister def.
      if (MO->isDef() && !MO->isInternalRead())
        MO->setIsUndef(MO->getSubReg() &&
                       (MO->isUndef() || Dest.Pieces.empty()));
      break;
    }
  }
  return NewRegs;
}

void RematSlicer::replace(MachineInstr &MI, const RematDest &Dest) {
  const MachineOperand &Old = MI.getOperand(0);
  Register Reg = Old.getReg();
  bool KeepsInterval =
      Dest.Pieces.size() == 1 &&
      Dest.Pieces.front().Def.IsEarlyClobber == Old.isEarlyClobber();
  if (Reg.isVirtual()) {
    LaneBitmask Written = RematPlanner(TII, Dest.RC).getLanes(Dest.Pieces);
    LaneBitmask OldLanes =
        AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
        MRI.getMaxLaneMaskForVReg(Reg);
    KeepsInterval &= Written == OldLanes;
    if (TheDelegate) {
      // The register may have been assigned already.
      if (!KeepsInterval || Dest.RC != MRI.getRegClass(Reg))
        TheDelegate->LRE_WillShrinkVirtReg(Reg);
      // Lanes that are written but not needed may hold anything.
      LaneBitmask Lost = OldLanes | Written;
      for (const RematPiece &Piece : Dest.Pieces)
        Lost &= ~Piece.Source.Lanes;
      TheDelegate->LRE_DidLoseLanes(Reg, Lost);
    }
    MRI.setRegClass(Reg, Dest.RC);
  }

  MachineInstrSpan Span(MI, MI.getParent());
  emit(Dest, Reg, MI);
  MachineOperand &First = Span.begin()->getOperand(0);
  if (Old.readsReg())
    First.setIsUndef(false);
  First.setIsDead(KeepsInterval && Old.isDead());
  eraseReplaced(MI);
  if (!KeepsInterval)
    LIS.recomputeVirtRegInterval(LIS.getInterval(Reg));
}

SmallVector<Register, 2> RematSlicer::narrow(Register Reg, bool MaySplit) {
  MachineInstr *MI = MRI.getUniqueVRegDef(Reg);
  if (!MI || !isRematSource(*MI) || MI->getOperand(0).readsReg())
    return {};
  SmallVector<MachineOperand *, 8> Reads(
      make_pointer_range(MRI.use_nodbg_operands(Reg)));
  unsigned SubReg = MI->getOperand(0).getSubReg();
  LaneBitmask Written =
      TRI.getSubRegIndexLaneMask(SubReg) & MRI.getMaxLaneMaskForVReg(Reg);
  RematSource Source{MI, SubReg, getLanesRead(Reads) & Written};
  if (Source.Lanes.none() || (Source.Lanes == Written && !VRM) ||
      any_of(Reads, needsSameLanes))
    return {};

  // Siblings rematerialize from the defs of the original.
  if (VRM && LIS.getInterval(VRM->getOriginal(Reg))
                 .Query(LIS.getInstructionIndex(*MI))
                 .valueDefined())
    return {};

  // A smaller class for the same def frees no lane. It helps only to assign.
  SmallVector<RematDest, 2> Dests =
      RematPlanner(TII, MRI.getRegClass(Reg), nullptr, MaySplit)
          .planApart(Source, Reads);
  if (Dests.empty() ||
      !(VRM ? Dests.front().SubReg : Dests.front().Pieces.front().Def.SubReg))
    return {};

  SmallVector<Register, 2> NewRegs = serve(Dests, Reads, *MI);
  eraseReplaced(*MI);
  for (auto [Dest, NewReg] : zip_equal(Dests, NewRegs)) {
    // A debug use must not name a lane that is no longer computed.
    LaneBitmask Lost =
        ~RematPlanner(TII, MRI.getRegClass(Reg)).getLanes(Dest.Pieces);
    for (MachineOperand &MO : make_early_inc_range(MRI.use_operands(Reg)))
      if ((TRI.getSubRegIndexLaneMask(MO.getSubReg()) & Lost).none())
        tryRewrite(MO, NewReg, Dest.SubReg);
    LIS.createAndComputeVirtRegInterval(NewReg);
  }
  MRI.markUsesInDebugValueAsUndef(Reg);
  if (LIS.hasInterval(Reg))
    LIS.removeInterval(Reg);
  return NewRegs;
}
