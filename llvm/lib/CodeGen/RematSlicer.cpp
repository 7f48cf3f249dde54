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
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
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
                                unsigned SubReg, MachineInstr &Before) {
  TII.reMaterialize(*Before.getParent(), Before, Reg, SubReg, *Piece.Orig,
                    Piece.Use, Piece.Slice);
  MachineInstr &New = *Before.getPrevNode();
  New.setDebugLoc(Before.getDebugLoc());
  LLVM_DEBUG(dbgs() << "\tremat slice: " << New);
  return New;
}

/// Insert and index all defs of \p Dest.
void RematSlicer::emitBefore(const RematDest &Dest, Register Reg,
                             MachineInstr &MI) {
  for (const RematPiece &Piece : Dest.Pieces) {
    MachineInstr &New =
        emit(Piece, Reg,
             *getRelativeSubReg(TRI, Dest.SubReg, Piece.getSubReg()), MI);
    if (&Piece != Dest.Pieces.begin())
      New.getOperand(0).setIsUndef(false);
    LiveRangeEdit::joinBlockPrologue(New);
    LIS.InsertMachineInstrInMaps(New);
  }
}

/// Put \p New in the slot of \p Old. It reads the same registers, in order.
void RematSlicer::replace(MachineInstr &Old, MachineInstr &New) {
  SmallVector<Register, 2> ReadLess;
  for (auto [Was, Is] : zip(Old.all_uses(), New.all_uses()))
    if (Was.getSubReg() != Is.getSubReg())
      ReadLess.push_back(Is.getReg());
  LIS.ReplaceMachineInstrInMaps(Old, New);
  Old.eraseFromParent();

  for (Register Reg : ReadLess) {
    if (TheDelegate)
      TheDelegate->LRE_WillShrinkVirtReg(Reg);
    for (LiveInterval::SubRange &SR : LIS.getInterval(Reg).subranges())
      LIS.shrinkToUses(SR, Reg);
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
    if (MO->isUndef() || (MO->getParent()->isBundle() && !MO->getSubReg()))
      continue;
    Lanes |= TRI.getSubRegIndexLaneMask(MO->getSubReg()) &
             MRI.getMaxLaneMaskForVReg(MO->getReg());
  }
  return Lanes;
}

/// Return true if \p MO is the source of a copy that depends on the lanes of
/// source and destination lining up. A split copy is usually free because they
/// do, and the copies of a bundle may overwrite each other's sources if not.
static bool needsSameLanes(const MachineOperand *MO) {
  const MachineInstr &MI = *MO->getParent();
  return MI.isCopy() && (MI.isBundled() || MI.getFlag(MachineInstr::LRSplit));
}

/// Compute \p Dests before \p MI, and make \p Reads read them.
SmallVector<Register, 2>
RematSlicer::emitForReads(ArrayRef<RematDest> Dests,
                          ArrayRef<MachineOperand *> Reads, MachineInstr &MI) {
  SmallVector<Register, 2> NewRegs;
  for (const RematDest &Dest : Dests) {
    NewRegs.push_back(createRegister(Reads.front()->getReg(), Dest));
    emitBefore(Dest, NewRegs.back(), MI);
  }
  for (MachineOperand *MO : Reads)
    for (auto [Dest, Reg] : zip_equal(Dests, NewRegs))
      if (tryRewrite(*MO, Reg, Dest.SubReg))
        break;
  return NewRegs;
}

SmallVector<Register, 2>
RematSlicer::rematerializeForReads(const MachineInstr &Def,
                                   ArrayRef<MachineOperand *> Reads,
                                   MachineInstr &MI) {
  const MachineOperand &DefMO = Def.getOperand(0);
  RematSource Source{&Def, DefMO.getSubReg(),
                     getLanesRead(Reads) &
                         TRI.getSubRegIndexLaneMask(DefMO.getSubReg())};
  if (Source.Lanes.none())
    return {};
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(DefMO.getReg());
  Use.Reads = Reads;
  Use.MaySplit = true;
  return emitForReads(planRematForReads(Source, Use), Reads, MI);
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
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(LI.reg());
  Use.Reads = Reads;
  Use.LIS = &LIS;
  Use.MaySplit = true;
  SmallVector<RematDest, 2> Dests =
      planRematForReads(findRematSources(LI.reg(), Lanes, Idx, LIS, *VRM), Use);
  if (Dests.empty() ||
      (Dests.front().isWhole() && Dests.front().Pieces.size() == 1))
    return false;

  SmallVector<Register, 2> NewRegs = emitForReads(Dests, Reads, MI);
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
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(Dst);
  Use.LIS = &LIS;
  Use.MaySplit = true;
  std::optional<RematDest> Dest =
      planRematInPlace(findRematSources(LI.reg(), Lanes, Idx, LIS, *VRM), Use);
  if (!Dest || (Dest->isWhole() && Dest->Pieces.size() == 1))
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
  if (!Copy.isCopy() || Copy.getNumOperands() != 2 || !isRematSource(Def))
    return nullptr;
  const MachineOperand &Dst = Copy.getOperand(0);
  const MachineOperand *Src = &Copy.getOperand(1);
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(Src->getReg());
  Use.DefSubReg = Def.getOperand(0).getSubReg();
  Use.Lanes = TRI.getSubRegIndexLaneMask(Src->getSubReg());
  Use.Reads = Src;
  Use.LIS = &LIS;
  if (!getRelativeSubReg(TRI, Use.DefSubReg, Src->getSubReg()).value_or(0))
    return nullptr;

  // The destination keeps its live range, which starts at the register slot.
  RematSlice Slice = TII.getRematSlice(Def, Use);
  if (Slice.SubReg != Src->getSubReg() || Slice.IsEarlyClobber)
    return nullptr;

  if (Dst.getReg().isPhysical()) {
    if (!Slice.DefRC->contains(Dst.getReg()))
      return nullptr;
  } else {
    const TargetRegisterClass *RC = MRI.getRegClass(Dst.getReg());
    RC = Dst.getSubReg()
             ? TRI.getMatchingSuperRegClass(RC, Slice.DefRC, Dst.getSubReg())
             : TRI.getCommonSubClass(RC, Slice.DefRC);
    if (!RC)
      return nullptr;
    MRI.setRegClass(Dst.getReg(), RC);
  }

  MachineInstr &New =
      emit({&Def, Use, Slice}, Dst.getReg(), Dst.getSubReg(), Copy);
  New.getOperand(0).setIsUndef(Dst.isUndef());
  New.getOperand(0).setIsDead(Dst.isDead());
  LIS.ReplaceMachineInstrInMaps(Copy, New);
  return &New;
}

/// A reload cannot be repeated elsewhere, but it can be replaced where it is.
bool RematSlicer::canReplace(const MachineInstr &MI) const {
  int FI;
  if (VRM && !MI.isBundled() && TII.isLoadFromStackSlot(MI, FI))
    return MI.getMF()->getFrameInfo().isSpillSlotObjectIndex(FI);
  return isRematSource(MI);
}

/// Plan to replace each def of \p Reg with one piece.
SmallVector<RematDest, 2>
RematSlicer::planNarrowing(Register Reg,
                           ArrayRef<MachineOperand *> Reads) const {
  if (any_of(Reads, [&](const MachineOperand *MO) {
        return needsSameLanes(MO) ||
               MO->getParent()->definesRegister(Reg, /*TRI=*/nullptr);
      }))
    return {};

  // The defs must form one run that writes no lane twice. Then it is the same
  // for all readers which def a lane comes from.
  auto First = find_if(MRI.def_operands(Reg),
                       [](const MachineOperand &MO) { return !MO.readsReg(); });
  if (First == MRI.def_end())
    return {};
  SmallVector<RematSource, 2> Sources;
  LaneBitmask Read = getLanesRead(Reads), Written;
  const MachineInstr &FirstMI = *First->getParent();
  for (const MachineInstr &MI : instructionsWithoutDebug(
           FirstMI.getIterator(), FirstMI.getParent()->instr_end())) {
    if (!canReplace(MI) || MI.getOperand(0).getReg() != Reg)
      break;
    const MachineOperand &Def = MI.getOperand(0);
    LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(Def.getSubReg());
    if ((Lanes & Written).any() || (Lanes & Read).none() ||
        Def.readsReg() == Sources.empty())
      return {};
    Written |= Lanes;
    Sources.push_back({&MI, Def.getSubReg(), Lanes & Read});
  }
  if (Sources.size() != range_size(MRI.def_operands(Reg)))
    return {};

  RematUsePoint Use;
  Use.RC = MRI.getRegClass(Reg);
  Use.Reads = Reads;
  Use.LIS = &LIS;
  return planRematForReads(Sources, Use);
}

/// Move the defs and readers of the part \p Dest of \p Reg to a new register.
Register RematSlicer::narrowTo(Register Reg, const RematDest &Dest) {
  Register NewReg = createRegister(Reg, Dest);
  SlotIndex FirstIdx = LIS.getSlotIndexes()->getLastIndex();
  for (const RematPiece &Piece : Dest.Pieces)
    FirstIdx = std::min(FirstIdx, LIS.getInstructionIndex(*Piece.Orig));

  LaneBitmask Written;
  for (const RematPiece &Piece : Dest.Pieces) {
    SlotIndex Idx = LIS.getInstructionIndex(*Piece.Orig);
    MachineInstr &Old = *LIS.getInstructionFromIndex(Idx);
    MachineInstr &New =
        emit(Piece, NewReg,
             *getRelativeSubReg(TRI, Dest.SubReg, Piece.getSubReg()), Old);
    if (Idx != FirstIdx)
      New.getOperand(0).setIsUndef(false);
    replace(Old, New);
    Written |= TRI.getSubRegIndexLaneMask(Piece.getSubReg());
  }

  // A debug use must not name a lane that is no longer computed.
  for (MachineOperand &MO : make_early_inc_range(MRI.use_operands(Reg))) {
    LaneBitmask Lanes = TRI.getSubRegIndexLaneMask(MO.getSubReg());
    if (!MO.isDebug() || (Lanes & ~Written).none())
      tryRewrite(MO, NewReg, Dest.SubReg);
  }
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(Reg, Written, NewReg, Dest.SubReg);

  LiveInterval &NewLI = LIS.createAndComputeVirtRegInterval(NewReg);
  if (!LIS.getInterval(Reg).isSpillable())
    NewLI.markNotSpillable();
  return NewReg;
}

SmallVector<Register, 2> RematSlicer::narrowRegister(Register Reg) {
  LiveInterval &LI = LIS.getInterval(Reg);
  if (!LI.hasSubRanges() || MRI.def_empty(Reg) ||
      !canReplace(*MRI.def_instr_begin(Reg)))
    return {};

  SmallVector<MachineOperand *, 8> Reads(
      make_pointer_range(MRI.use_nodbg_operands(Reg)));
  SmallVector<RematDest, 2> Dests = planNarrowing(Reg, Reads);
  if (Dests.empty() || !Dests.front().SubReg)
    return {};

  SmallVector<Register, 2> NewRegs;
  for (const RematDest &Dest : Dests)
    NewRegs.push_back(narrowTo(Reg, Dest));
  for (MachineOperand &MO : make_early_inc_range(MRI.use_operands(Reg))) {
    assert(MO.isDebug() && "Each reader must have got a new register");
    MO.setReg(Register());
    MO.setSubReg(0);
  }
  LI.clear();
  LI.clearSubRanges();
  return NewRegs;
}

bool RematSlicer::narrowAllRegisters() {
  bool Changed = false;
  for (unsigned I = 0, E = MRI.getNumVirtRegs(); I != E; ++I) {
    Register Reg = Register::index2VirtReg(I);
    if (LIS.hasInterval(Reg) && MRI.hasOneDef(Reg) &&
        !narrowRegister(Reg).empty()) {
      LIS.removeInterval(Reg);
      Changed = true;
    }
  }
  return Changed;
}

/// Stop computing the dead \p Lanes that \p MI writes. Other lanes may pass
/// through it, so it stays as a def that emits no code.
void RematSlicer::retire(MachineInstr &MI, LaneBitmask Lanes) {
  if (MI.isImplicitDef())
    return;
  LiveRangeEdit::reduceToLiveness(MI);
  Register Reg = MI.getOperand(0).getReg();
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(Reg, ~Lanes, Reg, 0);
}

void RematSlicer::trimValue(LiveInterval &LI, const VNInfo &VNI,
                            LiveRegMatrix &Matrix) {
  MachineInstr &MI = *LIS.getInstructionFromIndex(VNI.def);
  if (!isRematSource(MI))
    return;

  const MachineOperand &Def = MI.getOperand(0);
  RematUsePoint Use;
  Use.RC = MRI.getRegClass(LI.reg());
  Use.DefSubReg = Def.getSubReg();
  LaneBitmask OldLanes =
      TRI.getSubRegIndexLaneMask(Use.DefSubReg) & Use.RC->getLaneMask();
  Use.Lanes = OldLanes & LI.getLiveLanesAt(VNI.def.getDeadSlot());
  if (Use.Lanes == OldLanes)
    return;
  if (Use.Lanes.none())
    return retire(MI, OldLanes);

  // It is too late to keep the result away from the sources.
  RematSlice Slice = TII.getRematSlice(MI, Use);
  if (!Slice || (Slice.IsEarlyClobber && !Def.isEarlyClobber()) ||
      TRI.getMatchingSuperRegClass(Use.RC, Slice.DefRC, Slice.SubReg) != Use.RC)
    return;

  MachineInstr &New = emit({&MI, Use, Slice}, LI.reg(), Slice.SubReg, MI);
  New.getOperand(0).setIsUndef(!Def.readsReg());
  New.getOperand(0).setIsEarlyClobber(Def.isEarlyClobber());
  replace(MI, New);

  LaneBitmask Dropped = OldLanes & ~TRI.getSubRegIndexLaneMask(Slice.SubReg);
  MCRegister PhysReg = VRM->getPhys(LI.reg());
  Matrix.unassign(LI);
  for (LiveInterval::SubRange &SR : LI.subranges())
    if ((SR.LaneMask & ~Dropped).none())
      if (VNInfo *Dead = SR.getVNInfoAt(VNI.def))
        SR.removeValNo(Dead);
  LI.removeEmptySubRanges();
  Matrix.assign(LI, PhysReg);
  if (TheDelegate)
    TheDelegate->LRE_DidNarrowVirtReg(LI.reg(), ~Dropped, LI.reg(), 0);
}

void RematSlicer::trimDeadLanes(LiveInterval &LI, LiveRegMatrix &Matrix) {
  for (const VNInfo *VNI : LI.vnis())
    if (!VNI->isUnused() && !VNI->isPHIDef())
      trimValue(LI, *VNI, Matrix);
}
