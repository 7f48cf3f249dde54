//===----------------------------------------------------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "llvm/CodeGen/RematSlicer.h"
#include "RematSources.h"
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
      TRI(TII.getRegisterInfo()), LIS(LIS), VRM(VRM), TheDelegate(Delegate) {
  assert(TII.enableRematSlices() && "The target does not want slices");
}

/// Insert \p Piece as a def of Reg:SubReg. It gets no slot index yet.
MachineInstr &RematSlicer::emit(const RematPiece &Piece, Register Reg,
                                unsigned SubReg, InsertPoint Before,
                                const MachineOperand *Read) {
  MachineBasicBlock &MBB = Before.MBB;
  MachineBasicBlock::iterator I = Before.I;
  const RematSource &Source = Piece.Source;
  if (Source.Slot) {
    TII.loadSliceFromStackSlot(MBB, I, Reg, SubReg, *Source.Slot, Piece.Part);
    LLVM_DEBUG(dbgs() << "\treload slice: " << *std::prev(I));
    return *std::prev(I);
  }

  RematUse Use;
  Use.Lanes =
      TRI.reverseComposeSubRegIndexLaneMask(Source.SubReg, Source.Lanes);
  if (Read) {
    Use.MI = Read->getParent();
    Use.OpNo = Read->getOperandNo();
  }
  TII.reMaterialize(MBB, I, Reg, SubReg, *Source.MI, Piece.Part, Use);
  MachineInstr &New = *std::prev(I);
  // A load can fault or stall, which should be blamed on its own line.
  if (!New.mayLoad())
    New.setDebugLoc(MBB.findDebugLoc(I));

  // A slice may read less of a source than anything did before. The passes
  // before allocation count on subranges that are as fine as the operands.
  if (!VRM && Piece.Def.NarrowsSources) {
    for (const MachineOperand &MO : New.all_uses()) {
      if (!MO.getSubReg() || !LIS.getInterval(MO.getReg()).hasSubRanges())
        continue;
      LiveInterval &LI = LIS.getInterval(MO.getReg());
      LI.refineSubRanges(
          LIS.getVNInfoAllocator(), TRI.getSubRegIndexLaneMask(MO.getSubReg()),
          [](LiveInterval::SubRange &) {}, *LIS.getSlotIndexes(), TRI);
      // Some of the lanes may be undefined.
      LI.removeEmptySubRanges();
    }
  }
  LLVM_DEBUG(dbgs() << "\tremat slice: " << New);
  return New;
}

/// Insert and index all defs of \p Dest.
void RematSlicer::emitBefore(const RematDest &Dest, Register Reg,
                             InsertPoint Before,
                             ArrayRef<MachineOperand *> Operands) {
  for (const RematPiece &Piece : Dest.Pieces) {
    const auto *Read = find_if(Operands, [&](MachineOperand *MO) {
      return (getLanesRead(MO) & TRI.getSubRegIndexLaneMask(Piece.SubReg))
          .any();
    });
    MachineInstr &New =
        emit(Piece, Reg, *getRelativeSubReg(TRI, Dest.SubReg, Piece.SubReg),
             Before, Read == Operands.end() ? nullptr : *Read);
    if (&Piece != Dest.Pieces.begin())
      New.getOperand(0).setIsUndef(false);
    LIS.InsertMachineInstrInMaps(New);
  }
}

Register RematSlicer::createRegister(Register Wide, const RematDest &Dest) {
  // Cloning keeps the flags that the target has put on the register.
  Register Reg = MRI.cloneVirtualRegister(Wide);
  MRI.setRegClass(Reg, Dest.RC);
  if (VRM) {
    VRM->grow();
    if (!Dest.SubReg)
      VRM->setIsSplitFromReg(Reg, VRM->getOriginal(Wide));
  }
  return Reg;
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

LaneBitmask RematSlicer::getLanesRead(ArrayRef<MachineOperand *> Reads) const {
  LaneBitmask Lanes;
  for (const MachineOperand *MO : Reads) {
    // A bundle header names the whole register for any part that it contains.
    if (MO->isDef() || MO->isUndef() ||
        (MO->getParent()->isBundle() && !MO->getSubReg()))
      continue;
    Lanes |= TRI.getSubRegIndexLaneMask(MO->getSubReg()) &
             MRI.getMaxLaneMaskForVReg(MO->getReg());
  }
  return Lanes;
}

SmallVector<Register, 2>
RematSlicer::emitForOperands(ArrayRef<RematDest> Dests,
                             ArrayRef<MachineOperand *> Operands,
                             InsertPoint Before) {
  SmallVector<Register, 2> NewRegs;
  for (const RematDest &Dest : Dests) {
    NewRegs.push_back(createRegister(Operands.front()->getReg(), Dest));
    emitBefore(Dest, NewRegs.back(), Before, Operands);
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

void RematSlicer::redefine(MachineInstr &MI, const RematDest &Dest) {
  Register Reg = MI.getOperand(0).getReg();
  LaneBitmask Written =
      RematPlanner(TII, Dest.RC).getLanes(ArrayRef(Dest.Pieces));
  LaneBitmask OldLanes = AnalyzeVirtRegLanesInBundle(MI, Reg, MRI, TRI).second &
                         MRI.getMaxLaneMaskForVReg(Reg);
  bool KeepsInterval = Dest.Pieces.size() == 1 && Written == OldLanes &&
                       Dest.RC == MRI.getRegClass(Reg) &&
                       !Dest.Pieces.front().Def.IsEarlyClobber;
  if (TheDelegate && !KeepsInterval) {
    TheDelegate->LRE_WillShrinkVirtReg(Reg);
    // Lanes that are written but not needed may hold anything.
    LaneBitmask Needed;
    for (const RematPiece &Piece : Dest.Pieces)
      Needed |= Piece.Source.Lanes;
    TheDelegate->LRE_DidNarrowVirtReg(Reg, Needed | ~(OldLanes | Written), Reg,
                                      0);
  }

  MRI.setRegClass(Reg, Dest.RC);
  MachineInstrSpan Span(MI, MI.getParent());
  emitBefore(Dest, Reg, MI);
  if (MI.getOperand(0).readsReg())
    Span.begin()->getOperand(0).setIsUndef(false);
  MachineInstr &Last = *MI.getPrevNode();
  LIS.RemoveMachineInstrFromMaps(Last);
  LIS.ReplaceMachineInstrInMaps(MI, Last);
  MI.eraseFromParent();
  if (!KeepsInterval)
    LIS.recomputeVirtRegInterval(LIS.getInterval(Reg));
}

SmallVector<Register, 2>
RematSlicer::rematerializeForReads(const MachineInstr &Def,
                                   ArrayRef<MachineOperand *> Reads,
                                   InsertPoint Before) {
  const MachineOperand &DefMO = Def.getOperand(0);
  RematSource Source{&Def, DefMO.getSubReg(),
                     getLanesRead(Reads) &
                         TRI.getSubRegIndexLaneMask(DefMO.getSubReg())};
  if (Source.Lanes.none())
    return {};
  RematPlanner Planner(TII, MRI.getRegClass(DefMO.getReg()), Reads);
  return emitForOperands(Planner.planApart(Source), Reads, Before);
}

/// Return true if registers of \p RC could hold all the virtual operands of
/// \p MI, besides the physical registers that are live there.
static bool hasRoomAt(const MachineInstr &MI, const TargetRegisterClass &RC,
                      LiveIntervals &LIS) {
  const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  int64_t MissingBits = 0;
  for (const MachineOperand &MO : const_mi_bundle_ops(MI))
    if (MO.isReg() && MO.getReg().isVirtual())
      MissingBits += TRI.getRegSizeInBits(MO.getReg(), MRI);

  SlotIndex Idx = LIS.getInstructionIndex(MI);
  MCRegister Taken;
  for (MCRegister Reg : RC) {
    if (MRI.isReserved(Reg) || (Taken && TRI.regsOverlap(Reg, Taken)) ||
        any_of(TRI.regunits(Reg), [&](MCRegUnit Unit) {
          return LIS.getRegUnit(Unit).overlaps(Idx, Idx.getRegSlot());
        }))
      continue;
    Taken = Reg;
    MissingBits -= TRI.getRegSizeInBits(RC);
    if (MissingBits <= 0)
      return true;
  }
  return false;
}

bool RematSlicer::rematerializeForUse(const LiveInterval &LI,
                                      MachineInstr &MI) {
  SmallVector<MachineOperand *, 4> Reads;
  for (MachineOperand &MO : mi_bundle_ops(MI)) {
    if (!MO.isReg() || MO.getReg() != LI.reg())
      continue;
    if (MO.isDef() ? MO.readsReg() : MO.isTied() || MO.isInternalRead())
      return false;
    if (MO.isUse())
      Reads.push_back(&MO);
  }
  if (any_of(Reads, needsSameLanes))
    return false;

  SlotIndex Idx = LIS.getInstructionIndex(MI);
  LaneBitmask Lanes = getLanesRead(Reads) & LI.getLiveLanesAt(Idx);
  RematPlanner Planner(TII, MRI.getRegClass(LI.reg()), Reads);
  Planner.LIS = &LIS;
  SmallVector<RematDest, 2> Dests =
      Planner.planApart(findRematSources(LI.reg(), Lanes, Idx, LIS, *VRM));
  if (Dests.empty() || Dests.front().isWhole())
    return false;

  // The new registers cannot be spilled, and their defs bind them to a class.
  // If that is full, a reload may still find room in a larger one.
  if (any_of(Dests, [&](const RematDest &Dest) {
        return TRI.getLargestLegalSuperClass(Dest.RC, *MI.getMF()) != Dest.RC &&
               !hasRoomAt(MI, *Dest.RC, LIS);
      }))
    return false;

  SmallVector<Register, 2> NewRegs = emitForOperands(Dests, Reads, MI);
  for (MachineOperand *MO : Reads)
    MO->setIsKill(!MO->isUndef());

  // The allocator takes a range that spans no instruction to be unspillable.
  // These span each other's defs, but cannot be made any shorter either.
  for (Register Reg : drop_end(NewRegs))
    LIS.getInterval(Reg).markNotSpillable();
  return true;
}

/// If all that the destination of the split copy \p Copy does is to feed the
/// next instruction, another split copy, return that.
static MachineInstr *getNextSplitCopy(MachineInstr &Copy,
                                      const LiveIntervals &LIS) {
  MachineBasicBlock::iterator End = Copy.getParent()->end();
  auto Next = next_nodbg(MachineBasicBlock::iterator(Copy), End);
  if (Next == End || !LiveRangeEdit::getSplitCopyDest(*Next))
    return nullptr;
  Register Reg = Copy.getOperand(0).getReg();
  const LiveInterval &LI = LIS.getInterval(Reg);
  if (Next->getOperand(1).getReg() != Reg || !LI.containsOneValue() ||
      any_of(Copy.getMF()->getRegInfo().use_nodbg_operands(Reg),
             std::mem_fn(&MachineOperand::isUndef)) ||
      LI.size() != 1 ||
      LI.endIndex() != LIS.getInstructionIndex(*Next).getRegSlot())
    return nullptr;
  return &*Next;
}

bool RematSlicer::rematerializeIntoCopy(const LiveInterval &LI,
                                        MachineInstr &MI,
                                        ArrayRef<Register> RegsBeingSpilled) {
  // Splitting around single instructions also isolates earlier split copies.
  SmallVector<MachineInstr *, 2> Copies;
  Register Dst;
  for (MachineInstr *Copy = &MI; Copy; Copy = getNextSplitCopy(*Copy, LIS)) {
    Register Reg = LiveRangeEdit::getSplitCopyDest(*Copy);
    if (is_contained(RegsBeingSpilled, Reg) ||
        VRM->getOriginal(Reg) != VRM->getOriginal(LI.reg()))
      break;
    Copies.push_back(Copy);
    Dst = Reg;
  }
  if (!Dst)
    return false;

  LiveInterval &DstLI = LIS.getInterval(Dst);
  SlotIndex Idx = LIS.getInstructionIndex(MI);
  LaneBitmask Lanes =
      DstLI.getLiveLanesAt(
          LIS.getInstructionIndex(*Copies.back()).getDeadSlot()) &
      MRI.getMaxLaneMaskForVReg(Dst);
  RematPlanner Planner(TII, MRI.getRegClass(Dst));
  Planner.LIS = &LIS;
  std::optional<RematDest> Dest =
      Planner.planInPlace(findRematSources(LI.reg(), Lanes, Idx, LIS, *VRM));
  if (!Dest || Dest->isWhole())
    return false;

  // The copy may be there to let a reader have a register of a larger class.
  if (Dest->RC != MRI.getRegClass(Dst) &&
      any_of(MRI.use_nodbg_bundles(Dst), [&](const MachineInstr &Reader) {
        return !hasRoomAt(Reader, *Dest->RC, LIS);
      }))
    return false;

  // The destination may have been assigned already.
  if (TheDelegate) {
    TheDelegate->LRE_WillShrinkVirtReg(Dst);
    TheDelegate->LRE_DidNarrowVirtReg(Dst, Lanes, Dst, 0);
  }
  MRI.setRegClass(Dst, Dest->RC);
  emitBefore(*Dest, Dst, MI);
  for (MachineInstr *Copy : Copies) {
    Register Reg = Copy->getOperand(0).getReg();
    LIS.RemoveMachineInstrFromMaps(*Copy);
    Copy->eraseFromParent();
    if (Reg != Dst && TheDelegate && TheDelegate->LRE_CanEraseVirtReg(Reg))
      LIS.removeInterval(Reg);
  }
  LIS.recomputeVirtRegInterval(DstLI);
  return true;
}

MachineInstr *RematSlicer::rematerializeSubRegCopy(const MachineInstr &Def,
                                                   MachineInstr &Copy) {
  if (!Copy.isCopy() || Copy.getNumOperands() != 2 || !isRematSource(Def) ||
      mayReadLaterRound(Def, *Copy.getParent()))
    return nullptr;
  const MachineOperand &Dst = Copy.getOperand(0);
  const MachineOperand *Src = &Copy.getOperand(1);
  RematSource Source{&Def, Def.getOperand(0).getSubReg(),
                     TRI.getSubRegIndexLaneMask(Src->getSubReg())};
  if (!getRelativeSubReg(TRI, Source.SubReg, Src->getSubReg()).value_or(0))
    return nullptr;
  Source.Allowed = Source.Lanes;
  RematPlanner Planner(TII, MRI.getRegClass(Src->getReg()), Src);
  Planner.LIS = &LIS;
  Planner.MaySplit = false;
  RematPieces Pieces = Planner.cover(Source);

  // The destination keeps its live range, which starts at the register slot.
  if (Pieces.empty() || Pieces.front().Def.IsEarlyClobber)
    return nullptr;

  const TargetRegisterClass *DefRC = Pieces.front().Def.RC;
  if (Dst.getReg().isPhysical()) {
    if (!DefRC->contains(Dst.getReg()))
      return nullptr;
  } else {
    const TargetRegisterClass *RC = MRI.getRegClass(Dst.getReg());
    RC = Dst.getSubReg()
             ? TRI.getMatchingSuperRegClass(RC, DefRC, Dst.getSubReg())
             : TRI.getCommonSubClass(RC, DefRC);
    if (!RC)
      return nullptr;
    MRI.setRegClass(Dst.getReg(), RC);
  }

  MachineInstr &New =
      emit(Pieces.front(), Dst.getReg(), Dst.getSubReg(), Copy, Src);
  New.getOperand(0).setIsUndef(Dst.isUndef());
  New.getOperand(0).setIsDead(Dst.isDead());
  LIS.ReplaceMachineInstrInMaps(Copy, New);
  return &New;
}
